// Operations on whole tables.
#pragma once

#include <map>
#include <mutex>
#include <span>
#include <tuple>

#include "engine/storage/table.hpp"
#include "planner/ir/expression.hpp"

namespace xlog {

Table allocate_table(Backend& backend, SharedLayout layout, std::uint64_t count, bool is_bitmap = false);

// All the parts as one new table in the given layout. Column c of the result is column `from[c]` of the parts, or the
// same column if `from` is empty. A `no_column` has the `filler`, or else its field stays zero.
inline constexpr std::uint32_t no_column = UINT32_MAX;
Table gather_tables(Backend& backend, std::span<const Table> parts, const SharedLayout& layout, bool is_bitmap = false,
                    const Columns& from = {}, std::optional<Value> filler = {});

// Sorts and removes repeats. The table's data must not be shared, since it is used as scratch space.
Table sort_owned(Backend& backend, Table table, bool may_repeat = true);

// The parts, which share no row, as one sorted table.
Table sorted_copy(Backend& backend, std::span<const Table> parts, const SharedLayout& layout, bool is_bitmap = false);

// Of rows that are in order.
Table without_repeats(Backend& backend, const Table& table);

// For these two, both tables are sorted and packed alike.
Table merge(Backend& backend, const Table& a, const Table& b);  // A plain row that both hold stays twice.
Table subtract(Backend& backend, const Table& rows, const Table& known);

Table expand_bitmaps(Backend& backend, const Table& table);
std::uint64_t count_rows(Backend& backend, const Table& table);

struct TableColumn {
  Table table;
  std::uint32_t column = 0;
};
std::vector<Bounds> measure_columns(Backend& backend, std::span<const TableColumn> columns);
inline Bounds measure_column(Backend& backend, const Table& table, std::uint32_t column) {
  const TableColumn only{table, column};
  return measure_columns(backend, {&only, 1})[0];
}

// Distinct random rows, or all of a small table, one after another.
std::vector<Value> sample_rows(Backend& backend, const Table& table);

// A sorted table with the directory that speeds up searches in it.
class Index {
 public:
  Index(Backend& backend, Table table);
  // With the tree and the hashed level that the key asks for.
  Index(Backend& backend, Table table, const IndexKey& key);

  const Table& table() const { return table_; }
  // Of all but its table.
  std::uint64_t directory_bytes() const;
  SortedView view() const {
    return {table_.view(), directory_.get(), buckets_, shift_, first_bucket_, tree_.get(), hashed_.get()};
  }

  // A column as a level of a trie: 32 bits for each row, counted from `low`. It is made when first asked for. A vector
  // may be loaded from any row. A key may keep some of the bits that lie `below` it in its word.
  Array<std::uint32_t> narrow_keys(Backend& backend, std::uint32_t column, Value low, std::uint32_t below = 0) const;
  // Whether two rows agree in all columns up to that one.
  bool repeats(Backend& backend, std::uint32_t column) const;

 private:
  struct Trie {
    std::mutex mutex;
    std::map<std::tuple<std::uint32_t, Value, std::uint32_t>, Array<std::uint32_t>> keys;
    std::map<std::uint32_t, bool> repeats;
  };

  std::shared_ptr<Trie> trie_ = std::make_shared<Trie>();  // Its copies share that too.
  Table table_;
  Array<std::uint32_t> directory_;
  Array<Value> tree_;
  Array<std::uint32_t> hashed_;
  std::uint64_t buckets_ = 0;
  std::uint32_t shift_ = 0;
  Value first_bucket_ = 0;
};

// Of two columns, in their own order.
struct EdgeFacts {
  EdgeShape shape = EdgeShape::Directed;
  bool may_have_loops = true;
};
EdgeFacts check_edges(Backend& backend, const Index& edges);

}  // namespace xlog
