// Counts and sums over acyclic data, by Kahn's topological sort. A plain recursion finds the groups, each counts the
// bindings that feed it, and it is final once that many have come:
//
//   cost(a, sum(q * c)) :- uses(a, b, q), cost(b, c).
//
//   keys(a) :- uses(a, b, q), keys(b).                 partial(a, sum(q * c), sum(1)) :- uses(a, b, q), cost(b, c).
//   need(a, sum(1)) :- uses(a, b, q), keys(b).         cost(a, c) :- partial(a, c, n), need(a, n).
//
// A group that never becomes final lies on a cycle, or behind one.
#pragma once

#include "planner/rewrite/recursion/cycles.hpp"
#include "planner/rewrite/workspace.hpp"

namespace xlog::lowering {

std::optional<Obstacle> obstacle_to_acyclic_sums(const RecursiveGroup& group);

void rewrite_acyclic_sums(Workspace& workspace, const Recursion& recursion);

}  // namespace xlog::lowering
