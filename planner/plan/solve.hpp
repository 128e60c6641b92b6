// Solves a condition for one variable, so that it can bind the variable or limit its range:
//
//   x + 1 = y + 2    gives   y = (x + 1) - 2
//   t - s <= 5       gives   t <= 5 + s,   and   t - 5 <= s
//   4 * i = a        gives   i = a / 4,   if that leaves no remainder
//
// Integers wrap around, which changes nothing for an equality of sums. An inequality or a product is solved only where
// bounds rule that out.
#pragma once

#include <memory>

#include "planner/plan/bounds.hpp"

namespace xlog {

// It points into the condition, or else owns what was derived from it.
using Solution = std::shared_ptr<const Expression>;

// If the condition can bind a variable, given those that are bound: the variable and the expression that gives it.
struct Assignment {
  VariableId variable = 0;
  Solution value;
};
std::optional<Assignment> as_assignment(const Condition& condition, const std::vector<bool>& bound);

// An inequality that limits `variable` from one side by what is bound already.
struct Limit {
  Solution value;
  bool is_upper = false;
  bool strict = false;
};
std::optional<Limit> as_limit(const Condition& condition, VariableId variable, const std::vector<bool>& bound);

// Whether it is an integer of which no sum or difference comes near wrapping around.
bool is_far_from_overflow(const Expression& e, const BoundsInference& inference);

// A condition must not vouch for itself, so these bounds come only from the inputs and from definitions.
BoundsInference infer_from_definitions(const Query& query, const KnownBounds& known);

// Sets Condition::never_wraps and factors_move. The query then holds only for inputs within these bounds.
void mark_safe_arithmetic(Query& query, const KnownBounds& known);

}  // namespace xlog
