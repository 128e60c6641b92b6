// The shape of a body as a hypergraph, whose edges are the variables of its atoms.
#pragma once

#include "planner/plan/query.hpp"

namespace xlog {

struct BodyShape {
  bool cyclic = false;    // No tree of its atoms keeps those that share a variable together.
  bool connected = true;  // Shared variables and equalities link all the atoms that have variables.
};

BodyShape body_shape(const Query& query);

}  // namespace xlog
