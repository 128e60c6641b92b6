// Makes a transitive rule linear where it is part of a larger recursion. Each path is then derived once for each of its
// first steps, and not once for each of its nodes.
//
//   a(x, z) :- a(x, y), a(y, z).    becomes   a(x, z) :- step(x, y), a(y, z).    a(x, y) :- step(x, y).
//   a(x, y) :- <other bodies>.                step(x, y) :- <other bodies>.
//
// Those bodies may read `a` itself. One that only extends a path at its start stays a rule of `a`, and one that extends
// it at its end extends a step instead. The two ends change parts if more rules can then stay.
//
// A relation of the recursion that is closed under those paths need only be closed under their steps.
//
//   v(x, z) :- v(x, y), a(y, z).    becomes   v(x, z) :- v(x, y), step(y, z).
#pragma once

#include "planner/rewrite/workspace.hpp"

namespace xlog::lowering {

// Whether the rule only moves one column of its own relation from one end of the path to the other.
bool moves_along(const Rule& rule, const Atom& path, const std::vector<std::size_t>& ends);

// The program must be stratified, and must be stratified again if this returns true.
bool make_squares_linear(Workspace& workspace);

}  // namespace xlog::lowering
