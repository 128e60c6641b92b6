#include "planner/plan/body_shape.hpp"

#include <algorithm>
#include <set>

namespace xlog {
namespace {

using Hyperedge = std::set<VariableId>;

// Graham, Yu and Ozsoyoglu: drop variables that stand in one edge, and edges that lie within another.
bool has_cycle(std::vector<Hyperedge> edges, std::size_t variables) {
  for (std::size_t before = SIZE_MAX; std::exchange(before, edges.size()) != edges.size();) {
    std::vector<std::uint32_t> uses(variables);
    for (const Hyperedge& edge : edges) {
      for (const VariableId v : edge) ++uses[v];
    }
    for (Hyperedge& edge : edges) std::erase_if(edge, [&](VariableId v) { return uses[v] == 1; });
    for (auto edge = edges.begin(); edge != edges.end();) {
      const auto covers = [&](const Hyperedge& other) {
        return &other != &*edge && std::ranges::includes(other, *edge);
      };
      edge = std::ranges::any_of(edges, covers) ? edges.erase(edge) : edge + 1;
    }
  }
  return edges.size() > 1;
}

bool links_all(std::vector<Hyperedge> atoms, std::vector<Hyperedge> equalities) {
  if (atoms.empty()) return true;
  Hyperedge reached = atoms[0];
  const auto absorb = [&](const Hyperedge& edge) {
    const bool meets = std::ranges::any_of(edge, [&](VariableId v) { return reached.contains(v); });
    if (meets) reached.insert(edge.begin(), edge.end());
    return meets;
  };
  while (std::erase_if(atoms, absorb) + std::erase_if(equalities, absorb) > 0) {
  }
  return atoms.empty();
}

}  // namespace

BodyShape body_shape(const Query& query) {
  std::vector<Hyperedge> atoms;
  for (const Atom& atom : query.atoms) {
    Hyperedge edge;
    for_each_variable(atom.terms, [&](VariableId v) { edge.insert(v); });
    if (!edge.empty()) atoms.push_back(std::move(edge));
  }
  std::vector<Hyperedge> equalities;
  for (const Condition& condition : query.conditions) {
    if (condition.comparison != Comparison::Equal) continue;
    Hyperedge& edge = equalities.emplace_back();
    for_each_variable(condition, [&](VariableId v) { edge.insert(v); });
  }
  return {has_cycle(atoms, query.variables), links_all(atoms, std::move(equalities))};
}

}  // namespace xlog
