// The tuned joins: triangles, 4-cycles and neighbourhoods over adjacency lists.
#pragma once

#include "engine/operators/context.hpp"
#include "engine/storage/sink.hpp"
#include "planner/plan/query_plan.hpp"

namespace xlog {

// For a plan that has a pattern.
Status run_pattern(Context& context, const QueryPlan& plan, const Inputs& inputs, Sink& out, Effort& effort);

}  // namespace xlog
