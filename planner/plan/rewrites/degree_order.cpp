// Numbers the nodes of a graph by their degree, for a pattern whose count cannot tell.
#include <algorithm>
#include <array>
#include <bit>
#include <map>
#include <set>

#include "planner/ir/arithmetic.hpp"
#include "planner/ir/expressions.hpp"
#include "planner/plan/body_shape.hpp"
#include "planner/plan/literals.hpp"
#include "planner/plan/rewrites/query_rewrite.hpp"

namespace xlog {
namespace {

constexpr std::uint32_t most_nodes = 6;

// A pattern over one undirected graph, with its variables numbered from 0.
struct Motif {
  std::uint32_t nodes = 0;
  std::vector<std::pair<std::uint32_t, std::uint32_t>> edges;
  std::vector<VariablePair> comparisons;

  bool has_triangle() const {
    const auto linked = [&](auto a, auto b) {
      return std::ranges::count(edges, std::pair(a, b)) + std::ranges::count(edges, std::pair(b, a)) != 0;
    };
    return std::ranges::any_of(edges, [&](const auto& edge) {
      return std::ranges::any_of(first_columns(nodes),
                                 [&](auto v) { return linked(v, edge.first) && linked(v, edge.second); });
    });
  }
};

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

std::optional<Motif> as_motif(const RewriteInput& input, const Query& query) {
  const std::vector<Term> variables = listed(variables_of_body(query));
  const auto place = [&](VariableId v) -> std::uint32_t {
    return std::ranges::find(variables, Term::variable(v)) - variables.begin();
  };
  Motif motif{static_cast<std::uint32_t>(variables.size())};
  if (motif.nodes > most_nodes || !query.negations.empty() || !std::ranges::all_of(query.head, &Term::is_constant))
    return std::nullopt;
  for (const Atom& atom : query.atoms) {
    if (atom.terms.size() != 2 || !std::ranges::all_of(atom.terms, &Term::is_variable) ||
        input.inputs[atom.relation].cardinality != input.inputs[query.atoms[0].relation].cardinality)
      return std::nullopt;
    motif.edges.emplace_back(place(atom.terms[0].id()), place(atom.terms[1].id()));
  }
  for (const Condition& condition : query.conditions) {
    const std::optional<VariablePair> pair = as_variable_pair(condition);
    if (!pair) return std::nullopt;
    motif.comparisons.push_back({place(pair->left), place(pair->right), pair->comparison});
  }
  return motif;
}

// A match gives the variables the ranks 0 to m - 1 among the m nodes that it meets, and so asks for a set of edges
// among those ranks. The count is the same in every order if swapping two neighbouring ranks leaves these sets as they
// were.
bool ignores_order(const Motif& motif) {
  const auto bit = [](std::uint32_t a, std::uint32_t b) { return Value{1} << (8 * std::min(a, b) + std::max(a, b)); };
  // How many more matches ask for a set than would after a swap, by the number of ranks and the swap.
  std::map<std::tuple<std::uint32_t, std::uint32_t, Value>, int> surplus;
  for (std::array<std::uint32_t, most_nodes + 1> rank{}; rank[motif.nodes] == 0;) {
    std::uint32_t taken = 0;
    for (std::uint32_t v = 0; v < motif.nodes; ++v) taken |= 1U << rank[v];
    const auto passes = [&](VariablePair pair) { return holds(pair.comparison, rank[pair.left], rank[pair.right]); };
    const bool matches = std::has_single_bit(taken + 1) && std::ranges::all_of(motif.comparisons, passes);
    for (std::uint32_t swap = 1; matches && taken >> swap != 0; ++swap) {
      const auto after = [&](std::uint32_t v) {
        return rank[v] == swap ? swap - 1 : rank[v] + 1 == swap ? swap : rank[v];
      };
      std::array<Value, 2> edges{};
      for (const auto& [a, b] : motif.edges) edges[0] |= bit(rank[a], rank[b]), edges[1] |= bit(after(a), after(b));
      ++surplus[{taken, swap, edges[0]}];
      --surplus[{taken, swap, edges[1]}];
    }
    for (std::uint32_t v = 0; ++rank[v] == motif.nodes && v < motif.nodes; ++v) rank[v] = 0;
  }
  return std::ranges::all_of(surplus, [](const auto& entry) { return entry.second == 0; });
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
  std::optional<Motif> motif = as_motif(input, query);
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
  if (std::ranges::none_of(motif->comparisons, orders) || !ignores_order(*motif) ||
      !input.is_costly(input.model.ordered_work_per_row))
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
