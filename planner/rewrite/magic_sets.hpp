// Computes only the rows of a recursion that its readers ask for.
#pragma once

#include "planner/rewrite/workspace.hpp"

namespace xlog::lowering {

// Restricts each recursion, each view of one and each join, all of whose readers fix a column, and each join that is
// asked only about the rows of one atom. A restricted relation holds only true rows, and all those asked for. The
// `results` stay whole. The program must be stratified, and must be stratified again if this returns true.
bool apply_magic_sets(Workspace& workspace, const std::vector<RelationId>& results);

}  // namespace xlog::lowering
