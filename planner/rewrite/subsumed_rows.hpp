// A Pareto front outside a recursion needs no rounds. It becomes a negation, whose join the planner is free to rewrite:
//
//   r(a, b) :- p(a, b).
//   r(a, b) <= r(c, d) :- c <= a, d <= b.
//
// becomes
//
//   all(a, b) :- p(a, b).
//   subsumed(a, b) :- all(a, b), all(c, d), c < a, d <= b.
//   subsumed(a, b) :- all(a, b), all(a, d), d < b.
//   r(a, b) :- all(a, b), !subsumed(a, b).
#pragma once

#include "planner/rewrite/workspace.hpp"

namespace xlog::lowering {

// The program must be stratified, and must be stratified again if this returns true.
bool negate_subsumed_rows(Workspace& workspace);

}  // namespace xlog::lowering
