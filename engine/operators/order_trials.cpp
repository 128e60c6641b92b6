// Learns a query's order from measured work, since estimates can be wrong by any factor.
//
// A query has an allowance of work that would repay a trial. Before it passes that, or once a run has and is stopped,
// each rival order runs on a sample of its root, under a limit. The allowance then grows, so trials and stopped runs
// stay a bounded share of all the work.
#include <algorithm>
#include <cmath>

#include "engine/operators/query_runner.hpp"
#include "engine/operators/streamed_join.hpp"

namespace xlog {

double QueryRunner::expected_work(const Inputs& inputs) const {
  if (plan_->order.empty()) return 0;
  const IndexedRows& root = root_of(inputs);
  if (measured_work_per_root_ != 0) return measured_work_per_root_ * static_cast<double>(root.size());
  const double spared = takes_streams(*plan_, inputs) ? plan_->streamed->work_per_root : 0;
  return (plan_->work_per_root - spared * (1 - context_.backend().model().streams.work_per_key / 2)) * root.entries();
}

double QueryRunner::allowance(const Inputs& inputs) const {
  const CostModel::Trials& model = context_.backend().model().trials;
  double rows = 0;
  for (const Atom& atom : query_.atoms) rows += inputs[atom.relation]->entries();
  return std::max({model.least_work, model.work_per_row * rows, tried_until_});
}

// A compact input is too costly to sample or to index in another way, unless it is bitmaps.
bool QueryRunner::has_rivals(const Inputs& inputs) const {
  if (!may_try_ || plan_->order.size() < 2 || query_.atoms.size() < (query_.root ? 3 : 2)) return false;
  if (takes_streams(*plan_, inputs) && plan_->streamed->is_whole_join) return false;
  return std::ranges::none_of(query_.atoms, [&](const Atom& atom) {
    const Rows& rows = inputs[atom.relation]->rows();
    return rows.entries() == UINT64_MAX || (rows.compact() && !rows.is_bitmap());
  });
}

// The work that the order would take for all of its root. The trial takes at most `limit`, and stops where that would
// pass `to_beat`. It then ends as OverLimit, with the work that is known so far.
std::pair<Status, double> QueryRunner::try_order(const Order& order, const Inputs& inputs, Output out, double limit,
                                                 double to_beat) const {
  Backend& backend = context_.backend();
  QueryRunner trial(context_, query_, incremental_);
  trial.may_try_ = trial.remembers_ = trial.may_merge_sets_ = false;
  trial.is_trial_ = true;
  trial.measured_order_ = order;
  // What a trial derives is true, but only a set can take it again.
  const std::unique_ptr<Sink> scratch =
      out.sink.takes_repeats()
          ? nullptr
          : make_sink(backend, plan_sink(query_, context_.head_bounds(query_, inputs), backend.model()));
  Sink& sink = scratch ? *scratch : out.sink;

  const std::size_t root = query_.atoms[order[0].atoms[0]].relation;
  const Rows& rows = inputs[root]->rows();
  const double share = std::max(
      1.0 / 256, static_cast<double>(backend.model().trials.sampled_roots) / static_cast<double>(rows.entries()));
  IndexedRows sample(backend, inputs[root]->bounds(), sample_entries(backend, rows, share));
  Inputs sampled = inputs;
  sampled[root] = &sample;
  const double scale = static_cast<double>(rows.size()) / static_cast<double>(sample.size());
  for (;;) {
    sink.expect(0);
    QueryPlan plan = trial.plan(inputs, sink);
    plan.least_split_roots /= scale;
    if (plan.streamed) plan.streamed->work_per_root *= scale;
    trial.plan_ = std::make_shared<QueryPlan>(std::move(plan));
    Effort effort{.limit = static_cast<std::uint64_t>(std::min({limit, to_beat / scale + 1, 0x1p62}))};
    const Status status = trial.run_plan(sampled, {sink, effort});
    if (status.code == Status::Code::Full || (status.code == Status::Code::NeedsIds && context_.dictionary().grow()))
      continue;
    return {status, scale * static_cast<double>(effort.work + 1)};
  }
}

// The current order is known to take at least `least_work`.
Status QueryRunner::try_rivals(const Inputs& inputs, Output out, double least_work) {
  constexpr double handicap = 1.3;  // A rival may need indexes that then have to be kept up.
  const double allowed = std::max(allowance(inputs), least_work);
  std::vector<Order> orders = rival_orders(*plan_, statistics(inputs, out.sink), context_.backend().model());
  orders.insert(orders.begin(), plan_->order);
  double best = CostModel::never;
  for (const Order& order : orders) {
    const bool is_current = &order == orders.data();
    auto [status, work] = try_order(order, inputs, out, allowed / 8, best);
    const bool was_stopped = status.code == Status::Code::OverLimit;
    if (!status.done() && !was_stopped) return status;
    // A rival that was stopped may be worse by any factor. It gets more room in the next trial.
    if (was_stopped && !is_current) continue;
    if (is_current) work = std::max((was_stopped ? 4 : 1) * work, 2 * least_work);
    if ((is_current ? 1 : handicap) * work >= best) continue;
    best = work;
    if (!is_current) planned_forms_.clear();
    measured_order_ = order;
    measured_work_per_root_ = work / static_cast<double>(inputs[query_.atoms[order[0].atoms[0]].relation]->size());
  }
  tried_until_ = 4 * (std::max(allowed, work_->steps) + best);
  return {};
}

}  // namespace xlog
