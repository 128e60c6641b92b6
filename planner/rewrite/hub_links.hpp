// A rule of an `eqrel` that links all the values on one side of a key to all those on the other need only link each of
// them to one, the hub. That takes time for each value, and not for each pair.
//
//   same(a, b) :- name(a, k), alias(b, k).
//
// becomes
//
//   hub(k, min b) :- alias(b, k).
//   same(a, h) :- name(a, k), hub(k, h).
//   same(b, h) :- alias(b, k), hub(k, h), name(_, k).
#pragma once

#include "planner/rewrite/workspace.hpp"

namespace xlog::lowering {

// The program must be stratified, and must be stratified again if this returns true.
bool link_through_hubs(Workspace& workspace);

}  // namespace xlog::lowering
