#include "engine/io/row_order.hpp"

#include <algorithm>
#include <atomic>
#include <compare>

#include "engine/base/parallel.hpp"

namespace xlog {
namespace {

std::strong_ordering compare_rows(const HostTable& table, std::uint64_t a, std::uint64_t b) {
  for (const HostColumn& column : table.columns) {
    if (column[a] != column[b]) return column[a] <=> column[b];
  }
  return std::strong_ordering::equal;
}

template <class Test>
bool holds_after_first_row(const HostTable& table, const Test& test) {
  constexpr std::uint64_t task_rows = 1 << 16;
  std::atomic<bool> holds = true;
  for_each_index((table.rows + task_rows - 1) / task_rows, true, [&](std::size_t task) {
    if (!holds) return;
    const std::uint64_t end = std::min(table.rows, (task + 1) * task_rows);
    for (std::uint64_t row = std::max<std::uint64_t>(task * task_rows, 1); row < end; ++row) {
      if (!test(row)) return holds.store(false);
    }
  });
  return holds;
}

bool shows_distinct(const HostTable& table, const HostColumn& key) {
  constexpr std::uint64_t longest_run = 16;  // Each pair of a run is compared.
  return holds_after_first_row(table, [&](std::uint64_t row) {
    for (std::uint64_t back = 1; back <= row && key[row - back] == key[row]; ++back) {
      if (back == longest_run || std::is_eq(compare_rows(table, row - back, row))) return false;
    }
    return key[row - 1] <= key[row];
  });
}

}  // namespace

RowOrder order_of_rows(const HostTable& table) {
  if (table.rows < 2) return RowOrder::Unknown;
  if (holds_after_first_row(table, [&](std::uint64_t row) { return std::is_lt(compare_rows(table, row - 1, row)); }))
    return RowOrder::Ascending;
  const auto is_key = [&](const HostColumn& column) { return shows_distinct(table, column); };
  return std::ranges::any_of(table.columns, is_key) ? RowOrder::Distinct : RowOrder::Unknown;
}

}  // namespace xlog
