// A growing sum is monotone in the integers, but not in a machine word. These keep its meaning free of the order of
// evaluation where a term is negative or a value is too large.
#pragma once

#include "planner/rewrite/recursion/cycles.hpp"
#include "planner/rewrite/workspace.hpp"

namespace xlog::lowering {

// What the rule computes from the group's counts and sums stops at the ends of its type, so a test that holds stays so.
void saturate_tests(checked::Rule& rule, const Recursion& recursion);

// The faults for a negative term and for an overflow, given all the core rules of one sum. Their bodies read only rows
// that stay, so when the recursion has ended they still have every binding that they ever had.
void add_growth_checks(Workspace& workspace, const std::vector<const Rule*>& rules, std::vector<Rule>& added);

}  // namespace xlog::lowering
