// Which strata can follow changes, and which must be computed again.
#pragma once

#include "planner/plan/scc.hpp"

namespace xlog::live {

// Why the SCC is always computed again, or null.
const char* why_recomputed(const Program& program, const Scc& scc);

// Whether it draws from the one counter that all uses of `autoinc` share.
bool uses_counter(const Program& program, const Scc& scc);

// A negation with a `_` changes only when the first row of its kind comes or the last goes. In the strata that can be
// maintained, it gets a relation that has just those changes:
//
//   leaf(x) :- node(x), !edge(x, _).    becomes    some(x) :- edge(x, _).    leaf(x) :- node(x), !some(x).
void project_negations(Program& program);

}  // namespace xlog::live
