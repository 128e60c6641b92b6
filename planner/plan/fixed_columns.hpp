// Constant propagation from bounds. A column with one value, such as the context in a context-insensitive analysis,
// would otherwise be joined like any other, in indexes that differ only in its place.
//
//   to(c, y, o) :- to(c, x, o), move(x, y).    becomes   to(0, y, o) :- to(0, x, o), move(x, y).
#pragma once

#include <span>

#include "planner/plan/cardinality.hpp"

namespace xlog {

// The result holds only for inputs within these bounds.
Query with_fixed_columns(Query query, const KnownBounds& known);

// Whether the term is a constant that every row of the atom's input has.
bool is_fixed(const Query& query, std::span<const InputProfile> inputs, const Atom& atom, std::size_t column);

}  // namespace xlog
