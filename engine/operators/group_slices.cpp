// A sum with many groups, such as the common neighbours of all pairs, goes through its root in slices that share no
// group. Each slice's table stays in the caches, and one that fills costs only that slice a fresh start.
#include <algorithm>

#include "engine/base/monitor.hpp"
#include "engine/operators/query_runner.hpp"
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
std::optional<std::uint32_t> QueryRunner::slicing_column(const Inputs& inputs, const Sink& out) const {
  if (!out.seals() || query_.root || plan_->pattern || plan_->order.size() < 2) return std::nullopt;
  const Atom& root = plan_->query.atoms[plan_->order[0].atoms[0]];
  const Rows& rows = inputs[root.relation]->rows();
  if (rows.compact() || rows.is_bitmap()) return std::nullopt;
  std::vector<bool> grouped(query_.variables);
  for (std::size_t c = 0; c < query_.head.size(); ++c) {
    if (query_.aggregates[c] == Aggregate::None && query_.head[c].is_variable()) grouped[query_.head[c].id()] = true;
  }
  const auto key =
      std::ranges::find_if(root.terms, [&](Term term) { return term.is_variable() && grouped[term.id()]; });
  // Groups that the root alone decides are no more than its rows.
  if (key == root.terms.end() || all_bound(Atom{0, listed(grouped)}, variables_of(root, query_.variables)))
    return std::nullopt;
  return key - root.terms.begin();
}

Status QueryRunner::run_by_groups(std::uint32_t column, const Inputs& inputs, Output out) {
  Backend& backend = context_.backend();
  const std::size_t root = plan_->join.readers[0].input;
  Columns order = first_columns(inputs[root]->bounds().size());
  std::rotate(order.begin(), order.begin() + column, order.begin() + column + 1);
  const Table rows = inputs[root]->index({order})[0].table();
  const auto wanted = static_cast<double>(backend.model().sinks.sealed_groups);
  const Workload workload(backend.options().monitor, rows.count);
  double step = wanted / std::max(1.0, plan_->bindings_per_root);
  Inputs sliced = inputs;
  for (std::uint64_t at = 0; at < rows.count;) {
    const Table slice = rows.slice({at, next_key(backend, rows, at + 1 + static_cast<std::uint64_t>(step))});
    IndexedRows piece(backend, inputs[root]->bounds(), std::make_shared<TableRows>(slice));
    sliced[root] = &piece;
    if (const Status status = fill([&] { return run_plan(sliced, out); }); !status.done()) return status;
    step = static_cast<double>(slice.count) * std::min(4.0, wanted / static_cast<double>(out.sink.seal() + 1));
    at += slice.count;
    workload.advance(slice.count);
  }
  return {};
}

}  // namespace xlog
