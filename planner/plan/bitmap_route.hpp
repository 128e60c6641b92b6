// Which variable of a join can travel as words of 64 values, from the one atom that gives them to the end of the body.
#pragma once

#include "planner/plan/order.hpp"

namespace xlog {

struct BitmapRoute {
  VariableId variable = 0;
  std::size_t atom = 0;
  bool regroups = false;  // The atom is not read as it is, but through an index or a root that is sorted into words.
  std::vector<const Atom*> asked;  // The other atoms and the negations that answer for a whole word from their bitmaps.
  bool reaches_sink = false;
};

// `taken` is the term of which the head's sink takes words, or a wildcard.
std::optional<BitmapRoute> choose_route(const Query& query, const Order& order, std::span<const InputProfile> inputs,
                                        Term taken);

// An order that scans a large matrix as words of one variable, and only asks the other atoms that hold it.
std::optional<Order> order_by_words(const Query& query, std::span<const InputProfile> inputs);

// Min or Max, if the head only needs that extreme of the variable. Else None.
Aggregate extreme_of(const Query& query, VariableId variable);

}  // namespace xlog
