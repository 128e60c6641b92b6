// Finds the sums over a triangle's labels that need no visit to each triangle.
//
//   r(x, sum(p + q + s + 1)) :- e(x, y, p), e(x, z, q), e(y, z, s).    becomes   r(x, sum(t + n)) :- root(x, y, n, t).
#pragma once

#include "planner/plan/patterns.hpp"

namespace xlog {

// The pattern's rest has no root yet. The new one gets `root` as its input.
std::optional<Pattern::LabelSum> find_label_sum(const Pattern& triangle, RelationId root);

}  // namespace xlog
