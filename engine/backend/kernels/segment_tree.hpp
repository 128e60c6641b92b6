// A sum, a minimum or a maximum of one column over any range of a table's rows, in logarithmic time.
//
// With n rows, node n + i is row i, and each node i below n combines the nodes 2i and 2i + 1.
#pragma once

#include "engine/backend/kernels/rows.hpp"
#include "planner/ir/arithmetic_power.hpp"
#include "planner/ir/expression.hpp"

namespace xlog {

struct SegmentTree {
  RowsView rows;
  Field column;
  Value* nodes = nullptr;
  Op op = Op::Add;
  Kind kind = Kind::Signed;  // A sum is of integers.

  XLOG_INLINE Value at(std::uint64_t node) const {
    return node < rows.count ? nodes[node] : column.get(rows[node - rows.count]);
  }
  XLOG_INLINE Value zero() const { return kind == Kind::Signed ? sign_bit : 0; }
  XLOG_INLINE Value combine(Value a, Value b) const {
    return op == Op::Add ? a + b + zero() : op == Op::Min ? least(a, b) : greatest(a, b);
  }
};

// The nodes from `first` on, whose children are done.
struct FillTree {
  SegmentTree tree;
  std::uint64_t first = 0;

  XLOG_INLINE void operator()(std::uint64_t item) const {
    const std::uint64_t node = first + item;
    tree.nodes[node] = tree.combine(tree.at(2 * node), tree.at(2 * node + 1));
  }
};

XLOG_HD XLOG_OUT_OF_LINE inline Value summarize(const SegmentTree tree, Range rows) {
  Value result = tree.op == Op::Add ? tree.zero() : tree.op == Op::Min ? ~Value{0} : 0;
  for (rows = {rows.begin + tree.rows.count, rows.end + tree.rows.count}; !rows.empty();
       rows = {rows.begin / 2, rows.end / 2}) {
    if (rows.begin % 2 != 0) result = tree.combine(result, tree.at(rows.begin++));
    if (rows.end % 2 != 0) result = tree.combine(result, tree.at(--rows.end));
  }
  return result;
}

// In a tree of maxima: the first of the rows whose value is at least `bound`, or else their end.
XLOG_HD XLOG_OUT_OF_LINE inline std::uint64_t first_reaching(const SegmentTree tree, Range rows, Value bound) {
  const std::uint64_t leaves = tree.rows.count;
  std::uint64_t node = 0;  // The leftmost so far that covers only rows of the range, and reaches the bound.
  for (Range nodes{rows.begin + leaves, rows.end + leaves}; !nodes.empty();
       nodes = {(nodes.begin + 1) / 2, nodes.end / 2}) {
    if (nodes.end % 2 != 0 && tree.at(nodes.end - 1) >= bound) node = nodes.end - 1;
    if (nodes.begin % 2 != 0 && tree.at(nodes.begin) >= bound) {
      node = nodes.begin;
      break;
    }
  }
  if (node == 0) return rows.end;
  while (node < leaves) node = 2 * node + (tree.at(2 * node) >= bound ? 0 : 1);
  return node - leaves;
}

}  // namespace xlog
