// Which variable of a join can travel as words of 64 values, from one atom to the head's word column.
#pragma once

#include "planner/plan/order.hpp"

namespace xlog {

struct BitmapRoute {
  std::size_t atom = 0;
  bool regroups = false;  // The atom is not read as it is, but through an index or a root that is sorted into words.
  std::vector<const Atom*> asked;  // The other atoms and the negations that answer for a whole word from their bitmaps.
};

// The variable may also stand in filters, which then work on the words.
std::optional<BitmapRoute> bitmap_route(const Query& query, const Order& order, std::span<const InputProfile> inputs,
                                        VariableId variable);

bool mentions(const Condition& condition, VariableId variable);

}  // namespace xlog
