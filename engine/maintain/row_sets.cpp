#include "engine/maintain/row_sets.hpp"

#include "engine/storage/table_ops.hpp"
#include "engine/storage/transfer.hpp"

namespace xlog::live {
namespace {

// A table that is packed alike is shared, but its own bounds may be too narrow for what is merged into it.
Table sorted_in(Backend& backend, std::span<const Table> parts, const SharedLayout& layout) {
  Table table = sorted_copy(backend, parts, layout);
  table.layout = layout;
  return table;
}

std::pair<Table, Table> packed_alike(Backend& backend, const Table& a, const Table& b) {
  RowBounds bounds = a.layout->bounds();
  if (bounds == b.layout->bounds() && a.layout->packs_like(*b.layout)) return {a, b};
  widen(bounds, b.layout->bounds());
  const SharedLayout layout = make_layout(std::move(bounds));
  return {sorted_in(backend, {&a, 1}, layout), sorted_in(backend, {&b, 1}, layout)};
}

}  // namespace

Table no_table(RowBounds bounds) { return {.layout = make_layout(std::move(bounds)), .sorted = true}; }

SharedRows indexed(Backend& backend, const Table& rows) {
  return std::make_shared<IndexedRows>(backend, rows.layout->bounds(), std::make_shared<TableRows>(rows));
}

Table row_set(Backend& backend, std::span<const Table> parts, RowBounds usual) {
  std::vector<Table> plain;
  for (const Table& part : parts) {
    if (part.count == 0) continue;
    const Table& rows = plain.emplace_back(expand_bitmaps(backend, part));
    for (std::uint32_t c = 0; c < usual.size(); ++c) {
      const Bounds known = rows.layout->bounds()[c];
      if ((usual[c] | known) != usual[c])
        usual[c] = usual[c] | (known.low == known.high ? known : measure_column(backend, rows, c));
    }
  }
  return plain.empty() ? no_table(std::move(usual)) : sorted_in(backend, plain, make_layout(std::move(usual)));
}

Table row_set(Backend& backend, std::span<const HostTable> parts, RowBounds usual) {
  std::vector<StagedTable> staged;
  for (const HostTable& part : parts) {
    if (part.rows != 0) staged.push_back(stage(backend, part));
  }
  if (staged.empty()) return no_table(std::move(usual));
  const Table rows = sort_owned(backend, pack(backend, std::exchange(staged, {}), usual.size()));
  return row_set(backend, {&rows, 1}, std::move(usual));
}

Table difference(Backend& backend, const Table& rows, const Table& others) {
  if (rows.count == 0 || others.count == 0) return rows;
  const auto [left, right] = packed_alike(backend, rows, others);
  const Table rest = subtract(backend, left, right);
  return rest.count == rows.count ? rows : rest;
}

Table united(Backend& backend, const Table& rows, const Table& others) {
  if (rows.count == 0 || others.count == 0) return others.count == 0 ? rows : others;
  const auto [left, right] = packed_alike(backend, rows, others);
  return merge(backend, left, right);
}

Edit Edit::then(Backend& backend, const Edit& next) const {
  // The next edit is the smaller, and mostly undoes nothing.
  const Table more_gained = next.gains_unseen ? next.gained : difference(backend, next.gained, lost);
  const Table more_lost = difference(backend, next.lost, gained);
  const Table still_gained = more_lost.count == next.lost.count ? gained : difference(backend, gained, next.lost);
  const Table still_lost = more_gained.count == next.gained.count ? lost : difference(backend, lost, next.gained);
  return {united(backend, still_gained, more_gained), united(backend, still_lost, more_lost)};
}

}  // namespace xlog::live
