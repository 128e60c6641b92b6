// Takes a linear rule apart into a step, which knows nothing of the source, and a guard.
#pragma once

#include "planner/plan/closure.hpp"

namespace xlog {

// A rule with one recursive atom, taken out of its body.
struct LinearRule {
  RuleQuery rest;
  Atom recursive;
  std::size_t from = 0;  // The members that it reads and derives.
  std::size_t to = 0;
  RowBounds bounds;  // Of the recursive atom. Empty if they are unknown.
};

// Fills in the steps and the guard for the members' columns. False if the rules do not come apart that way.
bool add_steps(Closure& closure, const std::vector<LinearRule>& rules);

}  // namespace xlog
