// The parts of a body that share no variable with the head or with the rest. Each only has to have a match:
//
//   a(x + 1) :- a(x), b(y), c(y).     a(x + 1) :- a(x).   if   b(y), c(y).
#pragma once

#include <functional>

#include "planner/plan/query.hpp"

namespace xlog {

// Moves whatever mentions one of the variables from the query into a new one.
Query take_part(Query& query, const std::vector<bool>& variables);

// Takes out of the query each such part that reads only inputs which are `fixed`. They keep the inputs' numbers.
std::vector<Query> detach_parts(Query& query, const std::function<bool(std::size_t input)>& fixed);

}  // namespace xlog
