// An aggregate with many groups, such as the common neighbours of all pairs, goes through its root in slices that share
// no group. Each slice's table stays in the caches, and one that fills costs only that slice a fresh start. On the CPU
// such a slice may be a single value of the root, with an array for its table.
#include <algorithm>

#include "engine/base/monitor.hpp"
#include "engine/base/parallel.hpp"
#include "engine/operators/query_runner.hpp"
#include "engine/operators/streamed_join.hpp"
#include "planner/plan/literals.hpp"

namespace xlog {
namespace {

// The first row from `at` on whose value in the leading column differs from that of the row before, or else the end.
std::uint64_t next_key(Backend& backend, const Table& rows, std::uint64_t at) {
  const Field key = rows.field(rows.layout->order()[0]);
  for (std::uint64_t window = 256; at < rows.count; window *= 4) {
    const std::uint64_t count = std::min(window, rows.count - at);
    const std::vector<Value> words = backend.to_host(rows.view()[at - 1], (count + 1) * rows.stride());
    for (std::uint64_t i = 1; i <= count; ++i, ++at) {
      if (key.get(&words[i * rows.stride()]) != key.get(words.data())) return at;
    }
  }
  return rows.count;
}

}  // namespace

// A column of the root that is a part of the group.
std::optional<std::uint32_t> QueryRunner::slicing_column(const Inputs& inputs) const {
  if (query_.aggregates.empty() || query_.root || plan_->order.size() < 2) return std::nullopt;
  const Atom& root = plan_->query.atoms[plan_->order[0].atoms[0]];
  const Rows& rows = inputs[root.relation]->rows();
  if (rows.compact() || rows.is_bitmap()) return std::nullopt;
  std::vector<bool> grouped(plan_->query.variables);
  for (std::size_t c = 0; c < plan_->query.head.size(); ++c) {
    if (query_.aggregates[c] == Aggregate::None && plan_->query.head[c].is_variable())
      grouped[plan_->query.head[c].id()] = true;
  }
  const auto key =
      std::ranges::find_if(root.terms, [&](Term term) { return term.is_variable() && grouped[term.id()]; });
  // Groups that the root alone decides are no more than its rows.
  if (key == root.terms.end() || all_bound(Atom{0, listed(grouped)}, variables_of(root, plan_->query.variables)))
    return std::nullopt;
  return key - root.terms.begin();
}

// Each value needs enough work to pay for its start, and none so much that its thread would keep the others waiting.
bool QueryRunner::suits_private_groups(std::uint32_t column, const Inputs& inputs) const {
  const CostModel::Sinks& model = context_.backend().model().sinks;
  const double work = expected_work(inputs);
  if (!context_.backend().is_host() || plan_->split || incremental_ || plan_->join.readers[0].index.is_bitmap ||
      work < model.least_private_work || takes_streams(*plan_, inputs))
    return false;
  const Cardinality& root = *inputs[plan_->join.readers[0].input]->profile().cardinality;
  const Cardinality::Keys values = root.keys({column});
  return work >= model.private_work_per_value * values.distinct &&
         values.fan_out * model.private_values_per_thread * static_cast<double>(thread_count()) <= root.rows();
}

Status QueryRunner::run_by_groups(std::uint32_t column, const Inputs& inputs, Output out) {
  const Term term = plan_->query.atoms[plan_->order[0].atoms[0]].terms[column];
  std::uint32_t key_column = 0;
  for (std::size_t c = 0; plan_->query.head[c] != term || query_.aggregates[c] != Aggregate::None; ++c)
    key_column += query_.aggregates[c] == Aggregate::None ? 1 : 0;
  const bool is_private = suits_private_groups(column, inputs) && out.sink.begin_private_groups(key_column);
  if (!is_private && !out.sink.seals(expected_work(inputs))) return run_plan(inputs, out);

  IndexedRows& root = *inputs[plan_->join.readers[0].input];
  Columns order = first_columns(root.bounds().size());
  std::rotate(order.begin(), order.begin() + column, order.begin() + column + 1);
  const Table rows = root.index({order})[0].table();
  if (!is_private) return run_sealing(rows, inputs, {out.sink, out.effort});
  const Status status = run_root(rows, indexes_of(inputs), {out.sink, out.effort});
  out.sink.end_private_groups(status.done());
  return status;
}

Status QueryRunner::run_sealing(const Table& rows, const Inputs& inputs, Output out) {
  Backend& backend = context_.backend();
  const std::size_t root = plan_->join.readers[0].input;
  const auto wanted = static_cast<double>(backend.model().sinks.sealed_groups);
  const Workload workload(backend.options().monitor, rows.count);
  double step = wanted / std::max(1.0, plan_->bindings_per_root);
  Inputs sliced = inputs;
  // A minimum keeps the rows of a join that was given up, but a group must be in only one slice.
  const bool keeps_rows = out.sink.takes_repeats();
  if (keeps_rows) out.sink.discard();
  for (std::uint64_t at = 0; at < rows.count;) {
    const Table slice = rows.slice({at, next_key(backend, rows, at + 1 + static_cast<std::uint64_t>(step))});
    IndexedRows piece(backend, inputs[root]->bounds(), std::make_shared<TableRows>(slice));
    sliced[root] = &piece;
    // A table that fills loses only this slice. A half that is given up loses the sealed ones too.
    const std::uint64_t sealed = out.sink.sealed();
    Status status = run_plan(sliced, out);
    while (status.asks_for(Status::Redo::AllQueries) && out.sink.sealed() == sealed) status = run_plan(sliced, out);
    if (!status.done() && keeps_rows) out.sink.discard();
    if (!status.done()) return status;
    out.sink.seal();
    const auto groups = static_cast<double>(out.sink.sealed() - sealed);
    step = static_cast<double>(slice.count) * std::min(4.0, wanted / (groups + 1));
    at += slice.count;
    workload.advance(slice.count);
  }
  return {};
}

}  // namespace xlog
