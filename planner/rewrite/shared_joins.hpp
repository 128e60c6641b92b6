// Joins once what several rules have in common.
//
//   calls(i, m)  :- site(i, o), type(o, t), lookup(t, m).
//   reachable(m) :- site(i, o), type(o, t), lookup(t, m).
//
// becomes
//
//   shared(i, m) :- site(i, o), type(o, t), lookup(t, m).
//   calls(i, m)  :- shared(i, m).
//   reachable(m) :- shared(_, m).
//
// The common part is always the whole body of one rule, and keeps only what that rule's head needs. So no join is made,
// and no row is stored, that the program did not ask for.
#pragma once

#include "planner/rewrite/workspace.hpp"

namespace xlog::lowering {

// The program must be stratified, and must be stratified again if this returns true.
bool share_joins(Workspace& workspace);

}  // namespace xlog::lowering
