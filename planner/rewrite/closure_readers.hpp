// Answers some questions about a transitive closure from its steps, so that the closure need not be made.
//
//   reach(x, y), reach(y, x)          becomes   class(x, c), class(y, c), over the strong components
//   r(x, min y) :- reach(x, y).       becomes   r(x, min y) :- best(x, y), where best is a recursive min
//   reach(x, _)                       becomes   step(x, _)
//   reach(x, y), bad(y)               becomes   leads(x), which goes back along the steps from each bad(y)
//   r(s, z) :- r(s, y), reach(y, z).  becomes   r(s, z) :- r(s, y), step(y, z).
#pragma once

#include "planner/rewrite/workspace.hpp"

namespace xlog::lowering {

// The program must be stratified, and must be stratified again if this returns true.
bool answer_from_steps(Workspace& workspace, const std::vector<RelationId>& results);

}  // namespace xlog::lowering
