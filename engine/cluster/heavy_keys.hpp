// Measures the work behind each value of a rule's pivot, and shares out the keys that would overload their rank.
#pragma once

#include "engine/cluster/placement.hpp"

namespace xlog {

// Collective. Sets `heavy` and `atom` in each pivot where some rank would have over a tenth more work than the mean.
// The work of a key is the number of bindings of two atoms that are no members, counted on a sample.
void find_heavy_keys(Database& database, const Unit& unit, Division& division, Placement& placement);

}  // namespace xlog
