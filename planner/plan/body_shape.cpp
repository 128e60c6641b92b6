#include "planner/plan/body_shape.hpp"

#include <algorithm>
#include <set>
#include <utility>

namespace xlog {
namespace {

using Hyperedge = std::set<VariableId>;

std::vector<std::vector<std::size_t>> edges_by_variable(const std::vector<Hyperedge>& edges, std::size_t variables) {
  std::vector<std::vector<std::size_t>> holders(variables);
  for (std::size_t e = 0; e < edges.size(); ++e) {
    for (const VariableId v : edges[e]) holders[v].push_back(e);
  }
  return holders;
}

// Tarjan and Yannakakis: always take the edge with the most variables that are met already. Without a cycle, these all
// lie in the edge that brought the latest of them.
bool has_cycle(const std::vector<Hyperedge>& edges, std::size_t variables) {
  const std::vector<std::vector<std::size_t>> holders = edges_by_variable(edges, variables);
  std::vector<std::size_t> met(edges.size());
  std::vector<std::size_t> latest(edges.size());
  std::vector<bool> is_met(variables);
  std::set<std::pair<std::size_t, std::size_t>> waiting;
  for (std::size_t e = 0; e < edges.size(); ++e) waiting.emplace(0, e);
  while (!waiting.empty()) {
    const std::size_t taken = waiting.extract(std::prev(waiting.end())).value().second;
    for (const VariableId v : edges[taken]) {
      if (is_met[v] && !edges[latest[taken]].contains(v)) return true;
      if (is_met[v]) continue;
      is_met[v] = true;
      for (const std::size_t e : holders[v]) {
        if (waiting.erase({met[e], e}) == 0) continue;
        waiting.emplace(++met[e], e);
        latest[e] = taken;
      }
    }
  }
  return false;
}

// The first `atoms` edges are those of atoms.
bool links_all(const std::vector<Hyperedge>& edges, std::size_t atoms, std::size_t variables) {
  std::vector<std::vector<std::size_t>> holders = edges_by_variable(edges, variables);
  std::vector<bool> reached(edges.size());
  std::vector<std::size_t> queue(atoms == 0 ? 0 : 1);
  for (std::size_t next = 0; next < queue.size(); ++next) {
    if (reached[queue[next]]) continue;
    reached[queue[next]] = true;
    for (const VariableId v : edges[queue[next]])
      std::ranges::copy(std::exchange(holders[v], {}), std::back_inserter(queue));
  }
  reached.resize(atoms);
  return std::find(reached.begin(), reached.end(), false) == reached.end();
}

}  // namespace

BodyShape body_shape(const Query& query) {
  std::vector<Hyperedge> edges;
  for (const Atom& atom : query.atoms) {
    Hyperedge edge;
    for_each_variable(atom.terms, [&](VariableId v) { edge.insert(v); });
    if (!edge.empty()) edges.push_back(std::move(edge));
  }
  const bool cyclic = has_cycle(edges, query.variables);
  const std::size_t atoms = edges.size();
  for (const Condition& condition : query.conditions) {
    if (condition.comparison != Comparison::Equal) continue;
    Hyperedge& edge = edges.emplace_back();
    for_each_variable(condition, [&](VariableId v) { edge.insert(v); });
  }
  return {cyclic, links_all(edges, atoms, query.variables)};
}

}  // namespace xlog
