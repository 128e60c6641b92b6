// The arithmetic of a mean, which is finite even where its sum is not.
#pragma once

#include "planner/ir/expression.hpp"

namespace xlog::lowering {

// A float at a scale at which no sum overflows.
Expression scaled_down(Expression term);
Expression is_finite_or_nan(Expression sum);

// `count` is an unsigned, and `scaled` the sum of the terms scaled down.
Expression mean_of(Expression sum, Expression count);
Expression mean_of_scaled(Expression scaled, Expression count);
// Whichever of the two the sum calls for.
Expression mean_of(const Expression& sum, const Expression& count, Expression scaled);

}  // namespace xlog::lowering
