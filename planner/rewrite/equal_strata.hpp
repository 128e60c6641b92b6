// Common subexpression elimination for whole strata, by value numbering. Instances of one component often repeat each
// other's work.
//
//   a.path(x, z) :- a.path(x, y), edge(y, z).   a.path(x, y) :- edge(x, y).
//   b.path(x, z) :- b.path(x, y), edge(y, z).   b.path(x, y) :- edge(x, y).
//
// Rules that read b.path then read a.path. A stratum with one of the `results` stays, since a copy of a compact
// relation may cost far more than its evaluation.
#pragma once

#include "planner/rewrite/workspace.hpp"

namespace xlog::lowering {

// The program must be stratified, and must be stratified again if this returns true.
bool merge_equal_strata(Workspace& workspace, const std::vector<RelationId>& results);

}  // namespace xlog::lowering
