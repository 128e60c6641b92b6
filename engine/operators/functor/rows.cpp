#include "engine/operators/functor/rows.hpp"

#include <tbb/parallel_sort.h>

#include <bit>
#include <numeric>

#include "engine/base/content_ranks.hpp"
#include "engine/base/dictionary.hpp"
#include "engine/base/radix_sort.hpp"
#include "engine/operators/functor/record_depths.hpp"

namespace xlog::host {
namespace {

// `before` decides between two different values of a column.
template <class Before>
RowNumbers order_by(const HostTable& table, const Before& before) {
  RowNumbers order(table.rows);
  std::iota(order.begin(), order.end(), 0);
  const auto is_before = [&](std::uint64_t a, std::uint64_t b) {
    for (std::size_t c = 0; c < table.columns.size(); ++c) {
      const Value left = table.columns[c][a];
      const Value right = table.columns[c][b];
      if (left != right) return before(c, left, right);
    }
    return false;
  };
  if (!std::ranges::is_sorted(order, is_before)) tbb::parallel_sort(order.begin(), order.end(), is_before);
  return order;
}

// The same rows with each symbol or record replaced by its place in the column, so that each is compared with others
// only once. Nothing where a cast has made an id.
std::optional<HostTable> with_ranks(HostTable table, const Schema& schema, const Dictionary& dictionary,
                                    std::span<const Attribute> columns) {
  for (std::size_t c = 0; c < columns.size(); ++c) {
    if (schema.kind(columns[c]) < Kind::Symbol) continue;
    const HostColumn ids = table.columns[c];
    ContentRanks ranks(schema, dictionary, columns[c].type);
    for (std::uint64_t row = 0; row < table.rows; ++row) {
      if (!ranks.add(ids[row])) return std::nullopt;
    }
    ranks.sort();
    table.columns[c] = HostColumn(table.rows, 0, ranks.size() - 1);
    for (std::uint64_t row = 0; row < table.rows; ++row) table.columns[c].set(row, ranks.rank(ids[row]));
  }
  return table;
}

}  // namespace

// Where a row and its number fit one word, a radix sort does it.
RowNumbers order_by_value(const HostTable& table) {
  const auto width = [](const HostColumn& column) { return std::bit_width(column.high() - column.low()); };
  const auto number_bits = std::bit_width(table.rows);
  std::size_t bits = number_bits;
  for (const HostColumn& column : table.columns) bits += width(column);
  if (bits < 64 && table.rows > 256) {
    RowNumbers order(table.rows);
    for (const HostColumn& column : table.columns) {
      for (std::uint64_t row = 0; row < table.rows; ++row)
        order[row] = order[row] << width(column) | (column[row] - column.low());
    }
    for (std::uint64_t row = 0; row < table.rows; ++row) order[row] = order[row] << number_bits | row;
    radix_sort(order, 1);
    for (std::uint64_t& entry : order) entry &= (Value{1} << number_bits) - 1;
    return order;
  }
  return order_by(table, [](std::size_t, Value left, Value right) { return left < right; });
}

RowNumbers order_by_content(const HostTable& table, const Schema& schema, const Dictionary& dictionary,
                            std::span<const Attribute> columns) {
  // Ranking starts with a bit for each id of the dictionary.
  if (table.rows > 256 + (dictionary.symbols.size() + dictionary.records.size()) / 512) {
    if (const std::optional<HostTable> ranked = with_ranks(table, schema, dictionary, columns))
      return order_by_value(*ranked);
  }
  return order_by(table, [&](std::size_t column, Value left, Value right) {
    const int order = compare_values(schema, dictionary, columns[column].type, left, right);
    return order != 0 ? order < 0 : left < right;
  });
}

RowNumbers order_for_choice(const HostTable& table, const Schema& schema, const Dictionary& dictionary,
                            std::span<const Attribute> columns, RecordDepths& depths) {
  for (std::size_t c = 0; c < table.columns.size(); ++c) {
    if (schema.kind(columns[c]) != Kind::Record) continue;
    for (std::uint64_t row = 0; row < table.rows; ++row)
      depths.measure(schema, dictionary, columns[c].type, table.columns[c][row]);
  }
  return order_by(table, [&](std::size_t column, Value left, Value right) {
    const TypeId type = columns[column].type;
    if (depths.of(type, left) != depths.of(type, right)) return depths.of(type, left) < depths.of(type, right);
    const int order = compare_values(schema, dictionary, type, left, right);
    return order != 0 ? order < 0 : left < right;
  });
}

HostTable pick_rows(const HostTable& table, const RowNumbers& rows) {
  HostTable picked{.rows = rows.size()};
  for (const HostColumn& from : table.columns) {
    HostColumn& to = picked.columns.emplace_back(rows.size(), from.low(), from.high());
    for (std::uint64_t i = 0; i < rows.size(); ++i) to.set(i, from[rows[i]]);
  }
  return picked;
}

HostColumn to_column(std::span<const Value> values) {
  return HostTable::from_rows(1, values.size(), values).columns[0];
}

}  // namespace xlog::host
