// An aggregate over one atom under inequalities goes into the rules that read it, which then take it from an index.
//
//   count(s, sum 1) :- keys(s), score(_, t), s < t.
//   count(s, sum 0) :- keys(s).
//   top(x) :- score(x, s), count(s, n), n < 100.
//
// becomes
//
//   top(x) :- score(x, s), n = count : { score(_, t), s < t }, n < 100.
#pragma once

#include "planner/rewrite/workspace.hpp"

namespace xlog::lowering {

// The program must be stratified, and must be stratified again if this returns true. No other rewrite may follow.
bool inline_range_aggregates(Workspace& workspace);

}  // namespace xlog::lowering
