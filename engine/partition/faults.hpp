// The errors that only a run can find in a recursive count or sum: a negative term, and a cycle in the data.
#pragma once

#include "engine/partition/routes.hpp"

namespace xlog {

// Derives a relation that is a Fault, and throws a ProgramError if it has a row. The SCC has its bounds.
void check_fault(Database& database, const Scc& scc, const SccRunner& run);

}  // namespace xlog
