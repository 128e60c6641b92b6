// Brings out the closures that a recursion spreads over several relations, or hides in one behind a constant.
// The program must be stratified, and must be stratified again if one of these returns true.
#pragma once

#include "planner/rewrite/workspace.hpp"

namespace xlog::lowering {

// A copy inside a recursion gives way to what it copies, or else to that relation's rules.
//
//   a(x, z) :- b(x, y), b(y, z).   b(x, y) :- a(x, y).    become   a(x, z) :- a(x, y), a(y, z).   b(x, y) :- a(x, y).
bool skip_copies(Workspace& workspace, const std::vector<RelationId>& results);

// Of two relations that call each other, one may only filter the other, as in a dataflow analysis. It then leaves the
// recursion, and its base rules derive `gen`.
//
//   out(s, d) :- in(s, d), !kill(s, d).    give   in(t, d) :- in(s, d), !kill(s, d), next(s, t).
//   in(t, d) :- out(s, d), next(s, t).            in(t, d) :- gen(s, d), next(s, t).
bool skip_filters(Workspace& workspace);

// A relation that is only made symmetric and transitive is the closure of its steps in both directions.
//
//   r(y, x) :- r(x, y).    becomes   r(y, x) :- step(x, y).   r(x, y) :- step(x, y).    The base rules derive `step`.
bool mirror_steps(Workspace& workspace);

// Where a rule joins a relation with itself under constants, the rows with each of those become a relation.
//
//   t(c, "sub", e) :- t(c, "sub", d), t(d, "sub", e).    becomes   sub(c, e) :- sub(c, d), sub(d, e).
bool split_by_constants(Workspace& workspace);

}  // namespace xlog::lowering
