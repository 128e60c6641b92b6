// Finds the iteration column of a recursive group: one integer column of each relation, which every rule copies or
// raises by a constant, so that what the rules read within one iteration is stratified. This is temporal, or XY,
// stratification.
#pragma once

#include "planner/rewrite/recursion/group.hpp"

namespace xlog::lowering {

// How far back a rule may read.
inline constexpr std::int64_t longest_lag = INT32_MAX;

struct IterationColumns {
  std::map<RelationId, std::size_t> columns;
  std::optional<Obstacle> obstacle;  // Of the choice that came nearest, if none fits.
  bool is_attempted = false;         // Some rule shifts a column by a constant, and that looks meant as an iteration.
};

IterationColumns find_iteration_columns(const RecursiveGroup& group);

}  // namespace xlog::lowering
