// Runs the parts of a rewritten query, and then its rest.
#include <algorithm>
#include <deque>
#include <set>

#include "engine/operators/query_runner.hpp"
#include "engine/storage/transfer.hpp"

namespace xlog {
namespace {

// Rows of a symbol and its place in byte order.
IndexedRows ranked(Context& context, const Rows& symbols) {
  Backend& backend = context.backend();
  std::vector<std::uint32_t> ids;
  symbols.scan(backend, [&](const Table& table) {
    const HostTable found = unpack(backend, table);
    for (std::uint64_t row = 0; row < found.rows; ++row) ids.push_back(found.columns[0][row]);
  });
  context.dictionary().sort_symbols(ids);
  std::vector<Value> pairs;
  for (Value rank = 0; rank < ids.size(); ++rank) pairs.insert(pairs.end(), {ids[rank], rank});
  const Table table = upload_rows(backend, HostTable::from_rows(2, ids.size(), pairs));
  return {backend, table.layout->bounds(), std::make_shared<TableRows>(table)};
}

}  // namespace

// A runner puts slices and samples in the place of one atom's input, so no two atoms may share one. It also lasts for
// this run alone, so it must not ask to be run again for the sake of a better order.
Status QueryRunner::run_piece(Query query, Inputs inputs, Output out, bool is_part) {
  std::set<RelationId> taken;
  for (const Summary& summary : query.summaries) taken.insert(summary.input);
  for (Atom& atom : query.atoms) {
    if (taken.insert(atom.relation).second) continue;
    inputs.push_back(inputs[atom.relation]);
    atom.relation = inputs.size() - 1;
  }
  QueryRunner runner(context_, std::move(query));
  runner.may_try_ = may_try_ && out.sink.takes_repeats();
  const Status status = runner.run(inputs, {out.sink, out.effort});
  if (!is_part) op_ = std::max(op_, runner.op());
  return status;
}

Status QueryRunner::run_rewrite(const QueryRewrite& rewrite, Inputs inputs, Output out) {
  Backend& backend = context_.backend();
  if (rewrite.least_bindings != 0) {
    Query plain = query_;
    plain.has_short_ranges = true;
    const auto bindings = count_bindings(context_, plain, inputs, CostModel::unlimited, CostModel::never);
    if (bindings && static_cast<double>(*bindings) < rewrite.least_bindings)
      return run_piece(plain, inputs, out, false);
  }
  std::deque<IndexedRows> parts;
  for (const std::vector<Query>& terms : rewrite.parts) {
    RowBounds bounds(terms[0].head.size());
    for (const Query& term : terms) widen(bounds, context_.head_bounds(term, inputs));
    SinkPlan plan = plan_sink(terms[0], bounds, backend.model());
    plan.distinct = plan.aggregates.empty() && terms.size() == 1 && terms[0].keeps_every_variable();
    plan.has_one_query = terms.size() == 1;
    for (const Atom& atom : terms[0].atoms)
      plan.expected_rows = std::max(plan.expected_rows, plan.aggregates.empty() ? 0 : inputs[atom.relation]->size());
    const std::unique_ptr<Sink> sink = make_sink(backend, plan);
    const Status status = fill([&] {
      Status each;
      for (const Query& term : terms) each = each.done() ? run_piece(term, inputs, {*sink, out.effort}, true) : each;
      return each;
    });
    if (!status.done()) return status;
    sink->publish();
    auto rows = std::make_shared<TableRows>();
    sink->finish()->scan(backend, [&](const Table& table) { rows->add(table, count_rows(backend, table)); });
    const bool is_ranked = rewrite.ranks_first_part && parts.empty();
    inputs.push_back(&parts.emplace_back(
        is_ranked ? ranked(context_, *rows) : IndexedRows(backend, measured_bounds(backend, *rows, bounds), rows)));
  }
  if (rewrite.shape_of_last_part) parts.back().set_edge_shape(*rewrite.shape_of_last_part);
  return run_piece(rewrite.rest, inputs, out, false);
}

}  // namespace xlog
