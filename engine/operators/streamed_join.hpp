// Runs a general join that has a streamed level: the levels above it, the streams, and then the rest.
#pragma once

#include "engine/operators/query_runner.hpp"

namespace xlog {

// Whether the plan has such a level, and the inputs give it enough work.
bool takes_streams(const QueryPlan& plan, const Inputs& inputs);

Status run_streamed(Context& context, const QueryPlan& plan, const Inputs& inputs, Output out);

}  // namespace xlog
