// A view that lists the pairs under an inequality, or those that share a key, gives way to its body, where each reader
// only aggregates it or asks for some of its columns. An index can then answer those without the pairs.
//
//   less(x, y) :- n(x), n(y), x < y.
//   rank(y, sum 1) :- less(x, y).         becomes   rank(y, sum 1) :- n(x), n(y), x < y.
//   first(y) :- n(y), !less(_, y).        becomes   first(y) :- n(y), !some(y).   some(y) :- n(x), n(y), x < y.
#pragma once

#include "planner/rewrite/workspace.hpp"

namespace xlog::lowering {

// The program must be stratified, and must be stratified again if this returns true.
bool unfold_pair_views(Workspace& workspace, const std::vector<RelationId>& results);

}  // namespace xlog::lowering
