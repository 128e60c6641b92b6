// Puts a constant in the place of a loop's counter, so that a rule costs only what it does in that iteration.
//
//   r@now(y) :- r@iteration(t), i = t - 1, i < 20, r@before(x), e(x, y).    becomes   r@now(y) :- r@before(x), e(x, y).
//
// Where an atom is looked up by the counter, its one row stays in the rule. A join can start from that and search an
// index, where it would scan for a constant.
#pragma once

#include <optional>

#include "planner/ir/program.hpp"

namespace xlog::lowering {

// Nothing if the rule cannot match in that iteration.
std::optional<Rule> at_iteration(const Program& program, const Rule& general, RelationId counter, Value iteration);

// The shape that it has in an iteration where it can, which is good only for planning. Its variables keep their ids.
Rule at_some_iteration(Rule rule, RelationId counter);

}  // namespace xlog::lowering
