// The tuned join of 4-cycles, over adjacency lists.
#pragma once

#include "engine/operators/query_runner.hpp"

namespace xlog {

// For a plan that has a cycle.
Status run_four_cycle(Context& context, const QueryPlan& plan, const Inputs& inputs, Output out);

}  // namespace xlog
