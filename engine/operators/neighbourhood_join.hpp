// Runs a join whose first levels work on the bit matrices of neighbourhoods, and then its rest.
#pragma once

#include "engine/operators/query_runner.hpp"

namespace xlog {

// For a plan that has a neighbourhood.
Status run_neighbourhood(Context& context, const QueryPlan& plan, const Inputs& inputs, Output out);

}  // namespace xlog
