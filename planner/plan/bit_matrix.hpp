// The shape of a set that is held as one bit for each row that its bounds allow.
#pragma once

#include "planner/plan/cardinality.hpp"

namespace xlog {

// The last column is that of the bitmaps. One that is `passing` through the set's rules takes its place, since its
// bitmaps go through joins whole. Else a narrow one gives way to a wider. The first column stays first, unless it
// `may_reorder`.
Columns matrix_order(const RowBounds& bounds, const Columns& passing = {}, bool may_reorder = false);

// With its published copy and its log. Infinite if the rows are too wide to address one.
double matrix_bytes(const RowBounds& bounds, const Columns& passing = {}, bool may_reorder = false);

}  // namespace xlog
