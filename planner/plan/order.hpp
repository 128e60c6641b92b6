// Chooses the order in which a join binds its variables, from the data alone.
#pragma once

#include <span>
#include <vector>

#include "planner/plan/cardinality.hpp"
#include "planner/plan/cost_model.hpp"
#include "planner/plan/solve.hpp"

namespace xlog {

// One level of a join: one atom gives one or more variables, or several atoms agree on one.
struct Move {
  std::vector<std::size_t> atoms;
  std::vector<VariableId> variables;
  double work = 0;      // Estimated, for each binding before the move.
  double bindings = 0;  // Estimated, for each binding before the move, after the filters that it enables.
  double merged = 1;    // How many of those, at least, agree in the variables that are still needed.
  // The first variable is limited from above and the second from below, as the ends of intervals that hold a point are.
  bool scans_intervals = false;

  bool operator==(const Move& other) const { return atoms == other.atoms && variables == other.variables; }
};

// The first move scans a whole atom. There is none where the query has no atom.
using Order = std::vector<Move>;

// A label is a variable that only one atom holds. If it is scanned before that atom's key is intersected, the
// intersection is repeated for each of its values, and a triangle with two such labels takes their product.
enum class LabelOrder : std::uint8_t {
  Any,
  WindowsEarly,  // Only one that is limited on both sides may come before the key.
  KeysFirst,
};

struct OrderOptions {
  bool pairwise = false;         // Never intersect: join one whole atom at a time.
  std::span<const Move> script;  // The first moves.
  std::span<const RelationId>
      sequence;  // If set, whole atoms are joined in the order of these inputs, and then as written.
  double greedy_cost =
      0;  // The greedy order is taken if it costs no more, since a wider search could not repay itself.
  const CostModel::Streams* streams = nullptr;  // If set, long intersections of two ranges are priced as streams.
  LabelOrder labels = LabelOrder::Any;
};

Order choose_order(const Query& query, std::span<const InputProfile> inputs, OrderOptions options = {});

// The estimated work of the best order, with its indexes and its early projections.
double order_cost(const Query& query, std::span<const InputProfile> inputs);

// Orders to try beside `chosen`, since estimates can be far out: the author's, that with the keys of a cyclic body
// first, and at most `most` that are the best of those which leave it in one of its first moves.
std::vector<Order> rival_orders(const Query& query, std::span<const InputProfile> inputs, const Order& chosen,
                                std::size_t most);

// The estimated work of the moves from `first` on, for each binding that reaches it.
double work_from(const Order& order, std::size_t first);

// Binds the variables, and then all that equalities give.
void bind_variables(const Query& query, std::span<const VariableId> variables, std::vector<bool>& bound);

}  // namespace xlog
