#include "engine/operators/set_merger.hpp"

#include <algorithm>

namespace xlog {
namespace {

template <class Run>
std::pair<Status, double> within(double limit, Output out, const Run& run) {
  Effort effort = out.effort.part(limit);
  const Status status = run(Output{out.sink, effort, out.batch});
  out.effort.add(effort);
  return {status, static_cast<double>(effort.work)};
}

}  // namespace

// Of a plain run. Estimates are often far too high, and a recursion can wait for a measurement.
double SetMerger::expected_work(const QueryRunner& runner, const Inputs& inputs) const {
  constexpr double doubt = 8;
  if (roots_ == 0) return runner.incremental_ && model_.races ? 0 : runner.expected_work(inputs) / doubt;
  return (runner.work_->steps - steps_before_) / roots_ * runner.root_of(inputs).entries();
}

Status SetMerger::run(QueryRunner& runner, const Inputs& inputs, Output out) {
  const double expected = expected_work(runner, inputs);
  double rows = 0;
  for (const Atom& atom : runner.query_.atoms) rows += static_cast<double>(inputs[atom.relation]->size());
  const double work = runner.work_->steps + merged_work_ + (leaders_win_ ? 0 : expected);
  // A step into a whole bit matrix takes a fraction of the time.
  const bool is_matrix = out.sink.takes_bitmaps() && out.sink.bytes() == 0;
  const bool is_race_due = work >= std::max(next_race_, (is_matrix ? 16 : 1) * model_.work_per_row * rows);
  std::optional<Leaders> leaders;
  if (expected >= model_.least_work && (leaders_win_ || is_race_due)) {
    leaders = leaders_worth_trying(runner, inputs, out.sink, expected, is_race_due);
    if (!leaders && is_race_due) next_race_ = 2 * work;
  }
  if (!leaders) return run_plainly(runner, inputs, out);
  if (is_race_due && model_.races) return race(runner, *leaders, inputs, {out.sink, out.effort});
  const auto run = [&](Output counted) { return run_on(*leaders, runner.context_, inputs, counted); };
  return within(CostModel::never, out, run).first;
}

// Unless it `compares` all the ways, it takes the last one again if that still merges enough.
std::optional<Leaders> SetMerger::leaders_worth_trying(QueryRunner& runner, const Inputs& inputs, const Sink& out,
                                                       double work, bool compares) {
  std::vector<EqualSets> plans =
      plan_equal_sets(runner.query_, runner.plan_->join, runner.statistics(inputs, out).inputs, model_.least_set_rows);
  std::erase_if(plans, [&](const EqualSets& plan) {
    const IndexedRows& input = *inputs[plan.input];
    // Joined keys are better merged in the half that joins them.
    return (!plan.keys_pass && runner.splits(inputs)) ||
           work < model_.work_per_entry * (plan.expands ? static_cast<double>(input.size()) / 2 : input.entries());
  });
  const auto was_taken = [&](const EqualSets& plan) {
    return halves_ && plan.input == halves_->plan.input && plan.keys_pass == halves_->plan.keys_pass;
  };
  std::ranges::stable_partition(plans, was_taken);
  std::optional<Leaders> best;
  const EqualSets* best_plan = nullptr;
  double least_share = model_.most_leading_share;
  for (const EqualSets& plan : plans) {
    const Table all = inputs[plan.input]->index(plan.index)[0].table();
    Leaders leaders = find_leaders(runner.context_.backend(), all, plan.keys);
    const auto entries = static_cast<double>(all.count);
    // Joining a key's leader is as much work as one entry of its set.
    const double share =
        static_cast<double>(leaders.sets.count + (plan.keys_pass ? 0 : leaders.of_keys.count)) / entries;
    if (share > least_share) continue;
    least_share = share;
    best = std::move(leaders);
    best_plan = &plan;
    if (!compares && share <= 2 * share_) break;
  }
  if (!best) return best;
  share_ = least_share;
  prepare_halves(runner, *best_plan);
  return best;
}

// Plans hold for the bounds that they were made for, which stay only through one recursion.
void SetMerger::prepare_halves(const QueryRunner& runner, const EqualSets& plan) {
  if (halves_ && runner.remembers_ && halves_->plan.input == plan.input && halves_->plan.index == plan.index &&
      halves_->plan.keys_pass == plan.keys_pass && halves_->plan.first.head == plan.first.head)
    return;
  halves_ = std::make_unique<Halves>(Halves{
      plan, {runner.context_, plan.first, runner.incremental_}, {runner.context_, plan.second, runner.incremental_}});
  for (QueryRunner* half : {&halves_->first, &halves_->second}) {
    half->remembers_ = half->may_merge_sets_ = false;
    half->may_try_ = runner.may_try_;
  }
}

Status SetMerger::run_plainly(QueryRunner& runner, const Inputs& inputs, Output out) {
  // An earlier lap of a race may have planned again, and a rewrite has no root.
  roots_ = may_merge_sets(*runner.plan_) ? runner.root_of(inputs).entries() : 0;
  steps_before_ = runner.work_->steps;
  return within(CostModel::never, out, [&](Output counted) { return runner.run_plainly(inputs, counted); }).first;
}

Status SetMerger::run_on(const Leaders& leaders, Context& context, Inputs inputs, Output out) {
  Backend& backend = context.backend();
  const EqualSets& plan = halves_->plan;
  const std::uint64_t before = out.effort.work;
  out.effort.work += static_cast<std::uint64_t>(model_.work_per_entry / 2) * leaders.hashed_entries;
  IndexedRows of_keys(backend, leaders.of_keys.layout->bounds(), std::make_shared<TableRows>(leaders.of_keys));
  IndexedRows sets(backend, inputs[plan.input]->bounds(),
                   std::make_shared<TableRows>(leaders.sets, count_rows(backend, leaders.sets)));
  inputs.insert(inputs.end(), {&of_keys, &sets});
  const RowBounds bounds = context.head_bounds(plan.first, inputs);
  if (std::ranges::any_of(bounds, &Bounds::empty)) return {};
  // A leader stands for many keys, so it gets many rows.
  const std::unique_ptr<Sink> part = make_part_sink(
      backend, plan.first, bounds, plan.first_gives_bitmaps ? 16 * backend.model().sinks.least_hash_rows : 0);
  Status status = fill([&] { return halves_->first.run(inputs, {*part, out.effort}); });
  if (status.done()) {
    const Delta delta = part->publish();
    IndexedRows middle(backend, bounds, std::make_shared<TableRows>(delta.table, delta.rows));
    status = halves_->second.run({&middle, &of_keys, &sets}, {out.sink, out.effort});
  }
  merged_work_ += static_cast<double>(out.effort.work - before);
  return status;
}

// The last winner runs under a limit, and the other way gets half as much work as that took. The limit grows until one
// of them ends.
Status SetMerger::race(QueryRunner& runner, const Leaders& leaders, const Inputs& inputs, Output out) {
  const auto run = [&](bool on_leaders, double most) {
    return within(most, out, [&](Output limited) {
      return on_leaders ? run_on(leaders, runner.context_, inputs, limited) : run_plainly(runner, inputs, limited);
    });
  };
  const auto was_stopped = [&](Status status) {
    return status.code == Status::Code::OverLimit && out.effort.left() != 0;
  };
  for (double limit = 2 * model_.work_per_entry * static_cast<double>(leaders.hashed_entries) + model_.least_work;;
       limit *= 4) {
    const auto [own, work] = run(leaders_win_, limit);
    if (!own.done() && !was_stopped(own)) return own;
    const Status rival = run(!leaders_win_, work / 2).first;
    if (!rival.done() && !was_stopped(rival)) return rival;
    next_race_ = 4 * (runner.work_->steps + merged_work_);
    leaders_win_ = leaders_win_ != rival.done();
    if (own.done() || rival.done()) return {};
  }
}

}  // namespace xlog
