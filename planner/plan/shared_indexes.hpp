// A join searches by sets of columns, so several orders of an index may serve it. One that is there saves the memory of
// another, and the work of keeping that up to date.
#pragma once

#include "planner/plan/join_plan.hpp"

namespace xlog {

// Lets each atom and negation read an index that its input has already, where one serves as well.
void share_indexes(JoinPlan& plan, const Query& query, std::span<const InputProfile> inputs);

}  // namespace xlog
