// Intervals that hold every value of a column. They decide how few bits a row packs into, so they must be sound.
#pragma once

#include <algorithm>
#include <functional>
#include <vector>

#include "planner/plan/query.hpp"

namespace xlog {

struct Bounds {
  Value low = ~Value{0};
  Value high = 0;

  static Bounds all() { return {0, ~Value{0}}; }
  static Bounds ids() { return {0, UINT32_MAX}; }  // Any symbol or record.

  bool empty() const { return low > high; }
  double span() const { return empty() ? 0 : static_cast<double>(high - low) + 1; }
  Bounds operator|(Bounds other) const {
    if (empty() || other.empty()) return empty() ? other : *this;
    return {std::min(low, other.low), std::max(high, other.high)};
  }
  Bounds operator&(Bounds other) const { return {std::max(low, other.low), std::min(high, other.high)}; }
  bool operator==(const Bounds&) const = default;
};

using RowBounds = std::vector<Bounds>;

void widen(RowBounds& bounds, const RowBounds& other);
bool holds(const RowBounds& outer, const RowBounds& inner);

struct KnownBounds {
  std::function<const RowBounds&(std::size_t input)> input;
  const std::vector<Bounds>* domains = nullptr;  // Of the values behind each domain's dense ids.
  Bounds symbols = Bounds::ids();                // That a join may make.
  Bounds records = Bounds::ids();
};

// Interval analysis of a query's variables.
class BoundsInference {
 public:
  BoundsInference(const Query& query, const KnownBounds& known);

  Bounds of(Term term) const { return term.is_variable() ? variables_[term.id()] : Bounds{term.value, term.value}; }
  Bounds of(const Expression& expression) const;

 private:
  void narrow(VariableId variable, Bounds bounds) { variables_[variable] = variables_[variable] & bounds; }
  void apply(const Condition& condition);

  const KnownBounds& known_;
  std::vector<Bounds> variables_;
};

// False where an atom's input is empty, or cannot hold one of its constants.
bool may_match(const Query& query, const KnownBounds& known);
// Bounds for the rows that the query derives. A sum may be anything.
RowBounds head_bounds(const Query& query, const KnownBounds& known);

}  // namespace xlog
