// A limit on the distance between two points implies one on each coordinate, which an index can serve:
//
//   (x - u) * (x - u) + (y - v) * (y - v) <= 25    gains   x - u <= 5, u - x <= 5, y - v <= 5, v - y <= 5
#pragma once

#include "planner/plan/bounds.hpp"

namespace xlog {

// A limit on `abs(a - b)` is two limits. So is one on `a - b` of floats.
void open_distances(Query& query);

// For a sum of such absolute values or of squares, also through the variables that name its parts. A sum of integers
// could wrap around, so the query then holds only for inputs within these bounds.
void limit_coordinates(Query& query, const KnownBounds& known);

}  // namespace xlog
