// Orders a core program's relations into strata and stages.
#pragma once

#include "planner/ir/program.hpp"

namespace xlog {

// Replaces program.strata. The program must have no negation or sum through a cycle, other than those that lowering
// makes. A declared relation that was in no stratum stays in none, and so does an auxiliary one that no rule or result
// reads, unless it is a fault. A stratum runs in plain rounds if one of its relations did before.
void stratify(Program& program);

}  // namespace xlog
