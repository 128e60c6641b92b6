#include "planner/plan/bit_matrix.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace xlog {

Columns matrix_order(const RowBounds& bounds, const Columns& passing, bool may_reorder) {
  Columns order = first_columns(bounds.size());
  const auto fills_bitmaps = [&](std::uint32_t c) { return (c != 0 || may_reorder) && bounds[c].span() >= 64; };
  if (const auto last = std::find_if(passing.rbegin(), passing.rend(), fills_bitmaps); last != passing.rend()) {
    std::rotate(order.begin() + *last, order.begin() + *last + 1, order.end());
    return order;
  }
  if (bounds.size() < 3 || bounds.back().span() >= 64) return order;
  const auto widest = std::max_element(order.begin() + 1, order.end(), [&](std::uint32_t a, std::uint32_t b) {
    return bounds[a].span() < bounds[b].span();
  });
  if (bounds[*widest].span() >= 2 * bounds.back().span()) std::rotate(widest, widest + 1, order.end());
  return order;
}

double matrix_bytes(const RowBounds& bounds, const Columns& passing, bool may_reorder) {
  constexpr int most_bits = 48;
  const Columns order = matrix_order(bounds, passing, may_reorder);
  double words = 1;
  int bits = 0;
  for (const std::uint32_t c : order) {
    const Bounds column = bounds[c].empty() ? Bounds{0, 0} : bounds[c];
    const Value distance = column.high - (c == order.back() ? column.low / 64 * 64 : column.low);
    const int width = std::max<int>(std::bit_width(distance), c == order.back() ? 6 : 0);
    bits += width;
    words *= c == order.back() ? std::floor(distance / 64.0) + 1 : c == order[0] ? column.span() : std::exp2(width);
  }
  return order.empty() || bits > most_bits ? INFINITY : words * (2 + 1.0 / 16) * sizeof(Value);
}

}  // namespace xlog
