// Numbers the nodes of a graph by their degree, for a pattern whose count cannot tell.
#include <algorithm>
#include <set>

#include "planner/ir/expressions.hpp"
#include "planner/plan/body_shape.hpp"
#include "planner/plan/rewrites/motif.hpp"
#include "planner/plan/rewrites/query_rewrite.hpp"

namespace xlog {
namespace {

bool orders_texts(const Condition& condition) { return condition.left.op == Op::Rank; }

// Where every inequality compares the texts of symbols of one domain: the query with their ids in that place.
Query ordered_by_ids(const Query& query) {
  Query result = query;
  std::set<std::optional<Value>> domains;
  for (Condition& condition : result.conditions) {
    if (condition.comparison < Comparison::Less) continue;
    if (!orders_texts(condition)) return query;
    for (Expression* side : {&condition.left, &condition.right}) {
      const Expression symbol = side->operands[0];
      const bool is_dense = symbol.op == Op::Decode;
      domains.insert(is_dense ? std::optional(symbol.value) : std::nullopt);
      *side = is_dense ? symbol.operands[0] : symbol;
    }
  }
  return domains.size() == 1 ? result : query;
}

Expression word(VariableId v) { return Expression::variable(v, Kind::Unsigned); }
Expression compute(Op op, Expression a, Expression b) {
  return lowering::apply_to(op, Kind::Unsigned, {std::move(a), std::move(b)});
}
Atom pair_of(RelationId input, VariableId a, VariableId b) { return {input, {Term::variable(a), Term::variable(b)}}; }

//   degree(x, sum 1) :- edge(x, _).
//   key(x, k)        :- degree(x, n), k = n * span + (x - low).
//   rank(x, r)       :- key(x, k), r = count : { key(_, j), j <= k }.
//   part(r, s)       :- edge(x, y), rank(x, r), rank(y, s).
std::vector<std::vector<Query>> renumbered(const RewriteInput& input, Bounds ids, bool is_symmetric, bool hubs_first) {
  const RelationId edge = input.query.atoms[0].relation;
  std::vector<Query> degrees{{.head = {Term::variable(0), Term::constant(1)},
                              .kinds = {Kind::Unsigned, Kind::Unsigned},
                              .aggregates = {Aggregate::None, Aggregate::Sum},
                              .atoms = {pair_of(edge, 0, 1)},
                              .variables = 2}};
  if (!is_symmetric) degrees.emplace_back(Query(degrees[0])).atoms = {pair_of(edge, 1, 0)};

  const auto constant = [](Value value) { return Expression::constant(value, Kind::Unsigned); };
  const auto derive = [&](std::size_t from, Expression value) {
    return Query{.head = pair_of(0, 0, 2).terms,
                 .atoms = {pair_of(input.input_of_part(from), 0, 1)},
                 .conditions = {lowering::equality(word(2), std::move(value))},
                 .variables = 3};
  };
  const Query keys = derive(0, compute(Op::Add, compute(Op::Multiply, word(1), constant(ids.high - ids.low + 1)),
                                       compute(Op::Subtract, word(0), constant(ids.low))));
  Query ranks = derive(1, {Op::Summary, Kind::Unsigned, 0, {word(1)}});
  Summary& count = ranks.summaries.emplace_back(Summary{input.input_of_part(1), {1, 0}});
  (hubs_first ? count.lower : count.upper) = Comparison::LessEqual;

  Query edges{
      .head = pair_of(0, 2, 3).terms,
      .atoms = {pair_of(edge, 0, 1), pair_of(input.input_of_part(2), 0, 2), pair_of(input.input_of_part(2), 1, 3)},
      .variables = 6,
      .root = 0,
      .is_injective = true};
  if (!is_symmetric) {
    edges.head = pair_of(0, 4, 5).terms;
    edges.conditions = {lowering::equality(word(4), compute(Op::Min, word(2), word(3))),
                        lowering::equality(word(5), compute(Op::Max, word(2), word(3)))};
  }
  return {degrees, {keys}, {ranks}, {edges}};
}

}  // namespace

std::optional<QueryRewrite> order_by_degree(const RewriteInput& input) {
  if (input.query.ordered_by_degree || !input.query.counts_bindings() || input.query.atoms.size() < 3)
    return std::nullopt;
  const bool has_texts = std::ranges::any_of(input.query.conditions, orders_texts);
  const Query query = has_texts ? ordered_by_ids(input.query) : input.query;
  std::optional<Motif> motif = as_motif(query, input.inputs);
  if (!motif || !body_shape(query).cyclic) return std::nullopt;
  const InputProfile& graph = input.inputs[query.atoms[0].relation];
  const Bounds ids = graph.cardinality->bounds()[0] | graph.cardinality->bounds()[1];
  if (ids.span() > 0x1p31 || graph.rows >= most_edges || graph.shape() == EdgeShape::Directed) return std::nullopt;

  // An ascending relation is an undirected graph, with a comparison on each edge.
  const bool is_symmetric = graph.shape() == EdgeShape::Symmetric;
  if (has_texts && !is_symmetric) return std::nullopt;
  for (const auto& [a, b] : motif->edges) {
    if (!is_symmetric) motif->comparisons.push_back({a, b, Comparison::Less});
  }
  const auto orders = [](VariablePair pair) { return pair.comparison >= Comparison::Less; };
  if (std::ranges::none_of(motif->comparisons, orders) || !ignores_order(motif->census(false)) ||
      !input.is_costly(input.model.ordered_work_per_row) || (!ignores_order(motif->census(true)) && graph.has_loops()))
    return std::nullopt;

  // Intersections want few neighbours above a node. A count of paths wants few below the middle of each.
  QueryRewrite result{"the nodes are ordered by degree, since the comparisons only break a symmetry",
                      renumbered(input, ids, is_symmetric, !motif->has_triangle()), query};
  for (Atom& atom : result.rest.atoms) atom.relation = input.input_of_part(3);
  result.rest.ordered_by_degree = true;
  result.shape_of_last_part = graph.shape();
  return result;
}

}  // namespace xlog
