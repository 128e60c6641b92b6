// A pair has nothing in between if it ends no later than the nearest witness, so the pairs need not be listed.
//
//   between(x, z) :- n(x), n(y), n(z), x < y, y < z.
//   next(x, z) :- n(x), n(z), x < z, !between(x, z).
//
// becomes
//
//   nearest(x, min y) :- n(x), n(y), x < y.
//   next(x, z) :- n(x), n(z), x < z, nearest(x, y), z <= y.
//   next(x, z) :- n(x), n(z), x < z, !nearest(x, _).
//
// A count of zero stands for the negation, and a view such as `less(x, y) :- n(x), n(y), x < y.` for its body.
#pragma once

#include "planner/rewrite/workspace.hpp"

namespace xlog::lowering {

// The program must be stratified, and must be stratified again if this returns true.
bool bound_by_nearest_witnesses(Workspace& workspace, const std::vector<RelationId>& results);

}  // namespace xlog::lowering
