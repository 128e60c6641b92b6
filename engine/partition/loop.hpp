// Runs a recursion with an iteration column, one iteration after another.
//
// An iteration is an ordinary stratified program, whose SCCs take the usual routes. The relations from before the loop
// keep their indexes, rules keep their plans, and an iteration's rows are freed once no later one can read them.
#pragma once

#include "engine/partition/routes.hpp"

namespace xlog {

// `run` takes an SCC with its bounds. Afterwards only the histories have rows.
void run_loop(Database& database, const Scc& loop, RuleLog& log, const SccRunner& run);

}  // namespace xlog
