#include "engine/show/relation_graph.hpp"

#include <map>
#include <set>

#include "planner/plan/scc.hpp"

namespace xlog {

std::string declared_name(const std::string& relation) { return relation.substr(0, relation.find('@')); }

RelationGraph relation_graph(const Program& program) {
  RelationGraph graph;
  std::map<std::string, std::size_t> places;
  std::map<RelationId, std::size_t> nodes;
  std::map<RelationId, const Stratum*> strata;
  for (const Stratum& stratum : program.strata) {
    for (const RelationId id : members_of(stratum)) {
      const auto [place, is_new] = places.try_emplace(declared_name(program.relations[id].name), graph.nodes.size());
      if (is_new) graph.nodes.push_back({place->first});
      nodes[id] = place->second;
      strata[id] = &stratum;
    }
  }
  for (const Directive& directive : program.schema.directives) {
    if (!nodes.contains(directive.relation)) continue;
    RelationGraph::Node& node = graph.nodes[nodes[directive.relation]];
    (directive.action == Directive::Action::Input ? node.input : node.output) = true;
  }
  std::set<RelationGraph::Edge> edges;
  const auto link = [&](RelationId from, RelationId to, bool negated) {
    if (!nodes.contains(from) || !nodes.contains(to)) return;
    const std::optional<LoopPart>& part = program.relations[from].loop;
    const bool recursive =
        (strata[from] == strata[to] && strata[to]->recursive) || (part && part->role == LoopPart::Role::Earlier);
    if (nodes[from] != nodes[to] || recursive) edges.insert({nodes[from], nodes[to], negated});
  };
  for (const Rule& rule : program.rules) {
    for (const Atom& atom : rule.atoms) link(atom.relation, rule.head.relation, false);
    for (const Atom& atom : rule.negations) link(atom.relation, rule.head.relation, true);
  }
  graph.edges.assign(edges.begin(), edges.end());
  return graph;
}

}  // namespace xlog
