#include "planner/plan/rewrites/motif.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "planner/ir/arithmetic.hpp"

namespace xlog {
namespace {

constexpr std::uint32_t most_nodes = 6;

Value edge_bit(std::uint32_t a, std::uint32_t b) { return Value{1} << (8 * std::min(a, b) + std::max(a, b)); }

// With the ranks `rank - 1` and `rank` in each other's place.
Value with_swapped_ranks(Value edges, std::uint32_t rank) {
  const auto after = [&](std::uint32_t r) { return r == rank ? r - 1 : r + 1 == rank ? rank : r; };
  Value result = 0;
  for (; edges != 0; edges &= edges - 1)
    result |= edge_bit(after(std::countr_zero(edges) / 8), after(std::countr_zero(edges) % 8));
  return result;
}

}  // namespace

bool Motif::has_triangle() const {
  const auto linked = [&](auto a, auto b) {
    return std::ranges::count(edges, std::pair(a, b)) + std::ranges::count(edges, std::pair(b, a)) != 0;
  };
  return std::ranges::any_of(edges, [&](const auto& edge) {
    return std::ranges::any_of(first_columns(nodes),
                               [&](auto v) { return linked(v, edge.first) && linked(v, edge.second); });
  });
}

Motif::Census Motif::census(bool has_loops) const {
  Census found;
  for (std::array<std::uint32_t, most_nodes + 1> rank{}; rank[nodes] == 0;) {
    std::uint32_t taken = 0;
    for (std::uint32_t v = 0; v < nodes; ++v) taken |= 1U << rank[v];
    const auto passes = [&](VariablePair pair) { return holds(pair.comparison, rank[pair.left], rank[pair.right]); };
    const auto is_loop = [&](const auto& edge) { return rank[edge.first] == rank[edge.second]; };
    if (std::has_single_bit(taken + 1) && std::ranges::all_of(comparisons, passes) &&
        (has_loops || std::ranges::none_of(edges, is_loop))) {
      Value asked = 0;
      for (const auto& [a, b] : edges) asked |= edge_bit(rank[a], rank[b]);
      ++found[{std::popcount(taken), asked}];
    }
    for (std::uint32_t v = 0; ++rank[v] == nodes && v < nodes; ++v) rank[v] = 0;
  }
  return found;
}

std::optional<Motif> as_motif(const Query& query, std::span<const InputProfile> inputs) {
  const std::vector<Term> variables = listed(variables_of_body(query));
  const auto place = [&](VariableId v) -> std::uint32_t {
    return std::ranges::find(variables, Term::variable(v)) - variables.begin();
  };
  Motif motif{static_cast<std::uint32_t>(variables.size())};
  if (motif.nodes > most_nodes || !query.negations.empty() || !std::ranges::all_of(query.head, &Term::is_constant))
    return std::nullopt;
  for (const Atom& atom : query.atoms) {
    if (atom.terms.size() != 2 || !std::ranges::all_of(atom.terms, &Term::is_variable) ||
        inputs[atom.relation].cardinality != inputs[query.atoms[0].relation].cardinality)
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

// Swaps of neighbouring ranks make every order.
bool ignores_order(const Motif::Census& census) {
  for (const auto& [image, ways] : census) {
    for (std::uint32_t rank = 1; rank < image.first; ++rank) {
      const auto swapped = census.find({image.first, with_swapped_ranks(image.second, rank)});
      if (swapped == census.end() || swapped->second != ways) return false;
    }
  }
  return true;
}

}  // namespace xlog
