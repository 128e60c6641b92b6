// What hangs on one end of a path in a rule's body. The rest of the rule needs only a summary of it for each value of
// the other end:
//
//   r(x) :- path(x, y), bad(y).                            that there is one
//   r(x, min v) :- path(x, y), value(y, v).                the least v
//   r(x) :- value(x, u), path(x, y), value(y, v), u < v.   the greatest v
//   r(x, l) :- path(x, y), label(y, l).                    each l
#pragma once

#include "planner/ir/body.hpp"

namespace xlog::lowering {

struct PathEnd {
  Body body;
  Rule rest;  // Without that body and the path.
  // What the rest reads of the body. A best value stands alone.
  std::vector<Term> read;
  std::vector<Attribute> columns;
  Aggregate best = Aggregate::None;

  bool has_labels() const { return !read.empty() && best == Aggregate::None; }
};

// For that column of that atom, in a rule without a sum whose literals are movable.
std::optional<PathEnd> path_end(const Program& program, const Rule& rule, std::size_t atom, std::size_t column);

}  // namespace xlog::lowering
