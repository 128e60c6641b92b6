// Predicate pushdown into the reading of an input: which of its rows any rule could match.
#pragma once

#include "planner/ir/program.hpp"

namespace xlog {

// The encoded values of a numeric column from `low` to `high`, or one symbol, whose id is both.
struct ColumnRange {
  std::size_t column = 0;
  Value low = 0;
  Value high = UINT64_MAX;
};

// A row is wanted if it lies in all the ranges of some alternative. Without alternatives, every row is.
using RowFilter = std::vector<std::vector<ColumnRange>>;

// Leaving out the other rows of the relation changes no result. Each atom that reads it gives one alternative, from its
// constants and from the comparisons of its variables with constants.
RowFilter row_filter(const Program& program, RelationId input);

}  // namespace xlog
