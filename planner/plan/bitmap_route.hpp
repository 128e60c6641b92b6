// Which variable of a join can travel as words of 64 values, from the one atom that gives them to the end of the body.
#pragma once

#include "planner/plan/order.hpp"

namespace xlog {

struct BitmapRoute {
  VariableId variable = 0;
  std::size_t atom = 0;
  bool regroups = false;  // The atom is not read as it is, but through an index or a root that is sorted into words.
  std::vector<const Atom*> asked;  // The other atoms and the negations that answer for a whole word from their bitmaps.
};

// Into the head, whose sink takes words of the variable. It may also stand in filters, which then work on the words.
std::optional<BitmapRoute> route_to_sink(const Query& query, const Order& order, std::span<const InputProfile> inputs,
                                         VariableId variable);

// For a variable of a large bit matrix, whose words no sink takes. At the end they are counted, or only have to hold a
// member, or are taken apart for the head.
std::optional<BitmapRoute> route_through_body(const Query& query, const Order& order,
                                              std::span<const InputProfile> inputs);

bool mentions(const Condition& condition, VariableId variable);

}  // namespace xlog
