// Runs the parts of a rewritten query, and then its rest.
#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <set>

#include "engine/backend/kernels/table_kernels.hpp"
#include "engine/operators/query_runner.hpp"
#include "engine/storage/leaders.hpp"
#include "engine/storage/transfer.hpp"

namespace xlog {
namespace {

std::shared_ptr<const Rows> stored(Backend& backend, const Rows& rows) {
  auto tables = std::make_shared<TableRows>();
  rows.scan(backend, [&](const Table& table) { tables->add(table, count_rows(backend, table)); });
  return tables;
}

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

// The rows in order, each with its place in one more column.
IndexedRows numbered(Backend& backend, const Rows& rows, RowBounds bounds) {
  Columns from = first_columns(bounds.size());
  from.push_back(no_column);
  bounds.push_back({0, rows.size()});
  const Table table =
      sort_owned(backend, gather_tables(backend, rows.tables(backend), make_layout(bounds), false, from), false);
  backend.for_each(table.count, NumberRows{table.data.get(), table.stride(), table.field(bounds.size() - 1)});
  return {backend, bounds, std::make_shared<TableRows>(table)};
}

// Adds each key of a binary matrix with its leader, and the rows of the leaders, unless those are too many. Sets are
// merged within each slice, so the matrix is never copied whole.
bool add_leaders(Backend& backend, const IndexedRows& matrix, std::deque<IndexedRows>& parts) {
  constexpr std::uint64_t bytes_per_indexed_row = 32;
  if (!matrix.rows().scans_whole_sets()) return false;
  const double share = backend.model().rewrites.most_leading_share;
  const std::uint64_t most = std::min(static_cast<std::uint64_t>(share * static_cast<double>(matrix.size())),
                                      backend.available() / bytes_per_indexed_row);
  const auto of_keys = std::make_shared<TableRows>();
  const auto sets = std::make_shared<TableRows>();
  matrix.scan([&](const Table& slice) {
    if (sets->size() > most) return;
    const Leaders leaders = find_leaders(backend, slice, 1);
    of_keys->add(leaders.of_keys, leaders.of_keys.count);
    sets->add(leaders.sets, count_rows(backend, leaders.sets));
  });
  if (sets->size() > most) return false;
  backend.options().log(fmt::format("equal sets leave {} of {} pairs to visit", sets->size(), matrix.size()));
  parts.emplace_back(backend, RowBounds(2, matrix.bounds()[matrix.rows().bitmap_column() == 0U ? 1 : 0]), of_keys);
  parts.emplace_back(backend, matrix.bounds(), sets);
  return true;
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

// The parts outlast a rest that must start again, as one does whose sum has outgrown its table.
Status QueryRunner::run_rewrite(const QueryRewrite& rewrite, Inputs inputs, Output out) {
  const auto run_as = [&](bool Query::*finding) {
    Query plain = query_;
    plain.*finding = true;
    return run_piece(std::move(plain), inputs, out, false);
  };
  std::unique_ptr<Parts> parts = kept_parts_ ? std::move(kept_parts_) : std::make_unique<Parts>();
  if (parts->empty()) {
    for (Query counted : rewrite.counted) {
      counted.has_short_ranges = true;
      const auto bindings = count_bindings(context_, counted, inputs, CostModel::unlimited, CostModel::never);
      if (bindings && static_cast<double>(*bindings) < rewrite.least_bindings) return run_as(&Query::has_short_ranges);
    }
    if (rewrite.merged_input && !add_leaders(context_.backend(), *inputs[*rewrite.merged_input], *parts))
      return run_as(&Query::has_distinct_sets);
    if (const Status status = add_parts(rewrite, inputs, out.effort, *parts); !status.done()) return status;
  }
  for (IndexedRows& part : *parts) inputs.push_back(&part);
  const Status status = run_piece(rewrite.rest, inputs, out, false);
  if (status.code == Status::Code::Full) kept_parts_ = std::move(parts);
  return status;
}

Status QueryRunner::add_parts(const QueryRewrite& rewrite, Inputs inputs, Effort& effort, Parts& parts) {
  Backend& backend = context_.backend();
  for (IndexedRows& part : parts) inputs.push_back(&part);
  for (const std::vector<Query>& terms : rewrite.parts) {
    RowBounds bounds(terms[0].head.size());
    for (const Query& term : terms) widen(bounds, context_.head_bounds(term, inputs));
    SinkPlan plan = plan_sink(terms[0], bounds, backend.model());
    // A root of partial results may repeat its rows.
    plan.distinct = plan.aggregates.empty() && terms.size() == 1 && !query_.root && terms[0].keeps_every_variable();
    plan.has_one_query = terms.size() == 1;
    for (const Atom& atom : terms[0].atoms)
      plan.expected_rows = std::max(plan.expected_rows, plan.aggregates.empty() ? 0 : inputs[atom.relation]->size());
    const std::unique_ptr<Sink> sink = make_sink(backend, plan);
    const Status status = fill([&] {
      Status each;
      for (const Query& term : terms) each = each.done() ? run_piece(term, inputs, {*sink, effort}, true) : each;
      return each;
    });
    if (!status.done()) return status;
    sink->publish();
    const std::shared_ptr<const Rows> rows =
        rewrite.keeps_parts_compact ? sink->finish() : stored(backend, *sink->finish());
    const bool is_ranked = rewrite.ranks_first_part && parts.empty();
    const bool is_numbered = std::ranges::count(rewrite.numbered_parts, &terms - rewrite.parts.data()) != 0;
    IndexedRows& part = parts.emplace_back(is_ranked     ? ranked(context_, *rows)
                                           : is_numbered ? numbered(backend, *rows, bounds)
                                                         : IndexedRows(backend, bounds, rows));
    part.set_bounds(measured_bounds(backend, &part));
    inputs.push_back(&part);
  }
  if (rewrite.shape_of_last_part) parts.back().set_edge_shape(*rewrite.shape_of_last_part);
  return {};
}

}  // namespace xlog
