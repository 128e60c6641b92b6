// Sums the labels of an intersection's matches in place:
//
//   r(x, sum p * q * s) :- e(x, y, p), e(x, z, q), e(y, z, s).    goes on as    r(x, sum p * t) :- found(x, p, n, t).
#pragma once

#include "planner/plan/streamed_level.hpp"

namespace xlog {

// For a plan whose rest has no root yet, and needs the level's `own` variable and its labels only in the sum or the
// product that one column sums. Makes it yield sums, and returns the variables of the count and the sum. Else nothing.
// The levels above have `bound` some variables.
std::vector<Term> sum_labels(StreamPlan& plan, const std::vector<bool>& bound, VariableId own);

}  // namespace xlog
