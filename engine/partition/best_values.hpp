// Subsumption that keeps the rows with the best value, whatever else they carry, runs as a min or a max:
//
//   best(y, d + w, x) :- best(x, d, _), road(x, y, w).
//   best(x, d, _) <= best(x, e, _) :- e < d.
//
// becomes
//
//   least(y, min(d + w)) :- least(x, d), road(x, y, w).
//   best(y, d + w, x) :- least(x, d), road(x, y, w), least(y, d + w).
//
// That needs rules that are monotone in the value, and arithmetic that cannot wrap, which only the bounds can tell.
#pragma once

#include "engine/partition/rewrites.hpp"

namespace xlog {

std::optional<Rewritten> with_best_values(Database& database, const Scc& scc);

}  // namespace xlog
