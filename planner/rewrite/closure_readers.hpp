// Answers some questions about a transitive closure from its steps, so that the closure need not be made.
//
//   reach(x, y), reach(y, x)          becomes   class(x, c), class(y, c), over the strong components
//   r(x, min y) :- reach(x, y).       becomes   r(x, min y) :- best(x, y), where best is a recursive min
//   the same with `min v` and `value(y, v)`, where best starts from the steps' values
//   reach(x, _)                       becomes   step(x, _)
//   r(s, z) :- r(s, y), reach(y, z).  becomes   r(s, z) :- r(s, y), step(y, z).
#pragma once

#include "planner/rewrite/workspace.hpp"

namespace xlog::lowering {

// If the rules of one relation, which has no given rows, make the transitive closure of their base rules: those.
std::optional<std::vector<Rule>> transitive_steps(const std::vector<Rule>& rules);

// The same closure, by linear rules that carry that column unchanged.
std::vector<Rule> closure_carrying(std::vector<Rule> steps, std::size_t column);

// The program must be stratified, and must be stratified again if this returns true.
bool answer_from_steps(Workspace& workspace);

}  // namespace xlog::lowering
