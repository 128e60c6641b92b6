// Supplementary relations. A recursive rule may store the join of all its atoms but one:
//
//   points(y, w) :- load(y, x), points(x, z), points(z, w).
//
//   part(y, z)   :- load(y, x), points(x, z).
//   points(y, w) :- part(y, z), points(z, w).
//
// As written, each new points(z, w) visits every x that points to z, though few of those are loaded from, and no order
// of the three atoms avoids that. The two queries are also products of matrices. But the part may be far larger than
// any input, so only the data can tell whether it pays.
#pragma once

#include <span>

#include "planner/plan/query.hpp"

namespace xlog {

struct Supplement {
  Query part;
  Query rest;  // Its first atom reads the part, as the input after the original query's last. Its second is the last
               // atom.
  std::size_t near = 0;  // The recursive input of the part that leads to that atom.
};

// `last` is among the `recursive` inputs of a query of sets, which has so many `inputs`. Nothing unless another
// recursive atom leads from it to variables that further atoms select from, and that the part can drop.
std::optional<Supplement> find_supplement(const Query& query, std::span<const std::size_t> recursive, std::size_t last,
                                          std::size_t inputs);

}  // namespace xlog
