// Makes a core rule as plain as its meaning allows.
#pragma once

#include "planner/ir/program.hpp"

namespace xlog::lowering {

// Substitutes away `x = y` and `x = constant`, folds constants, drops repeated literals and unused definitions, and
// numbers the variables densely. The number of matches stays the same. Returns false if the body can never hold.
//
//   r(x, z) :- a(x, y), y = 2, z = y + 1.   becomes   r(x, 3) :- a(x, 2).
bool simplify(Rule& rule);

// Replaces each variable by its entry in `terms`.
void replace_variables(Rule& rule, const std::vector<Term>& terms);

}  // namespace xlog::lowering
