// Monotonic aggregation: counts and sums that only grow, and that their recursion uses only in tests that growth can
// turn from false to true. A passing value then derives nothing that the final one would not. Such a sum stays in its
// sink over the rounds, and each round adds the bindings that are new.
#pragma once

#include "planner/rewrite/recursion/cycles.hpp"
#include "planner/rewrite/workspace.hpp"

namespace xlog::lowering {

std::optional<Obstacle> obstacle_to_growth(const RecursiveGroup& group);

// Those that the body binds, other than the group's aggregated values and what is computed from them.
std::vector<VariableId> fixed_variables(checked::Rule rule, const Recursion& recursion);

void rewrite_growing_sums(Workspace& workspace, const Recursion& recursion);

// On the core rules. Has each binding count once, and adds the faults of growth_checks.hpp.
void finish_growing_sums(Workspace& workspace);

}  // namespace xlog::lowering
