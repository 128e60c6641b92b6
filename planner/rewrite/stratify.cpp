#include "planner/rewrite/stratify.hpp"

#include <algorithm>
#include <queue>
#include <set>
#include <tuple>

#include "planner/rewrite/graph.hpp"

namespace xlog {
namespace {

using lowering::Graph;
using Groups = std::vector<std::vector<RelationId>>;

// From each relation to those that it reads.
std::vector<Graph::Edge> reads_of(const Program& program) {
  std::vector<Graph::Edge> edges;
  for (const Rule& rule : program.rules) {
    for (const auto* atoms : {&rule.atoms, &rule.negations}) {
      for (const Atom& atom : *atoms) {
        if (!program.relations[atom.relation].mirrors_records) edges.emplace_back(rule.head.relation, atom.relation);
      }
    }
  }
  for (RelationId id = 0; id < program.relations.size(); ++id) {
    if (const auto& host = program.relations[id].host) edges.emplace_back(id, host->source);
  }
  return edges;
}

// These tie all of a loop into one component: its counter, and whatever depends on that and feeds the loop.
std::vector<Graph::Edge> with_loops(const Program& program, std::vector<Graph::Edge> edges) {
  for (RelationId id = 0; id < program.relations.size(); ++id) {
    if (const auto& part = program.relations[id].loop)
      edges.insert(edges.end(), {{id, part->counter}, {part->counter, id}, {part->counter, part->source}});
  }
  return edges;
}

// What the user sees as one round ends with these relations. The classes stand in for a declared equivalence.
bool ends_round(const Relation& relation) {
  return !relation.auxiliary || relation.stands_in ||
         (relation.host && relation.host->action == HostStep::Action::Equivalence);
}

// For each auxiliary relation, the longest chain of others in its stratum that leads to it within a round.
std::vector<std::uint32_t> stage_depths(const Program& program, std::vector<Graph::Edge> edges,
                                        const StrongComponents& strata) {
  std::erase_if(edges, [&](const Graph::Edge& edge) {
    return strata.component[edge.first] != strata.component[edge.second] || ends_round(program.relations[edge.second]);
  });
  const Graph graph(program.relations.size(), edges);
  const StrongComponents knots = graph.components();
  std::vector<std::uint32_t> depths(graph.size());
  for (const auto& knot : lowering::members_of(knots)) {
    std::uint32_t depth = 0;
    for (const RelationId id : knot) {
      for (const RelationId read : graph.targets(id)) {
        if (knots.component[read] != knots.component[id]) depth = std::max(depth, depths[read] + 1);
      }
    }
    for (const RelationId id : knot) depths[id] = depth;
  }
  return depths;
}

Groups stages_of(const Program& program, const std::vector<RelationId>& members,
                 const std::vector<std::uint32_t>& depths) {
  std::uint32_t last = 0;
  for (const RelationId id : members) last = std::max(last, depths[id] + 1);
  Groups stages(last + 1);
  for (const RelationId id : members) stages[ends_round(program.relations[id]) ? last : depths[id]].push_back(id);
  std::erase_if(stages, [](const auto& stage) { return stage.empty(); });
  return stages;
}

// Host steps hand out numbers, so their order must not change when rules are split. A group with one therefore waits
// until nothing else can run, and then the step with the lowest id goes first. A fault is looked for as soon as can be,
// so that no later rule fails for its sake.
std::vector<std::uint32_t> evaluation_order(const Program& program, const std::vector<Graph::Edge>& edges,
                                            const StrongComponents& components, const Groups& groups) {
  std::vector<Graph::Edge> readers;
  std::vector<std::uint32_t> waiting(components.count);
  std::vector<bool> urgent(components.count);
  for (const auto& [reader, read] : edges) {
    if (program.relations[reader].fault)
      urgent[components.component[reader]] = urgent[components.component[read]] = true;
    if (components.component[reader] == components.component[read]) continue;
    readers.emplace_back(components.component[read], components.component[reader]);
    ++waiting[components.component[reader]];
  }
  const Graph graph(components.count, readers);

  using Entry = std::tuple<std::uint64_t, std::uint32_t>;
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> ready;
  const auto push = [&](std::uint32_t group) {
    const auto host = std::ranges::find_if(groups[group], [&](RelationId id) { return !!program.relations[id].host; });
    ready.emplace(host != groups[group].end() ? std::uint64_t{*host} + 2 : urgent[group] ? 0 : 1, group);
  };
  for (std::uint32_t group = 0; group < components.count; ++group) {
    if (waiting[group] == 0) push(group);
  }
  std::vector<std::uint32_t> order;
  while (!ready.empty()) {
    order.push_back(std::get<1>(ready.top()));
    ready.pop();
    for (const std::uint32_t reader : graph.targets(order.back())) {
      if (--waiting[reader] == 0) push(reader);
    }
  }
  return order;
}

}  // namespace

void stratify(Program& program) {
  std::vector<RelationId> roots;
  for (const Directive& directive : program.schema.directives) {
    if (directive.action != Directive::Action::Input) roots.push_back(directive.relation);
  }
  std::vector<bool> plain(program.relations.size());
  for (const Stratum& stratum : program.strata) {
    for (const auto& stage : stratum.stages) {
      for (const RelationId id : stage) {
        if (!program.relations[id].auxiliary || program.relations[id].fault) roots.push_back(id);
        plain[id] = stratum.plain_rounds;
      }
    }
  }

  const std::vector<Graph::Edge> edges = reads_of(program);
  const Graph graph(program.relations.size(), edges);
  const StrongComponents components = graph.components();
  const Groups groups = lowering::members_of(components);
  const std::vector<std::uint32_t> depths = stage_depths(program, edges, components);

  // A unit is one stratum, or all those of a loop.
  const std::vector<Graph::Edge> all_edges = with_loops(program, edges);
  const Graph whole(program.relations.size(), all_edges);
  const std::vector<bool> needed = whole.reachable(std::move(roots));
  const StrongComponents units = whole.components();
  const Groups unit_members = lowering::members_of(units);
  program.strata.clear();
  for (const std::uint32_t unit : evaluation_order(program, all_edges, units, unit_members)) {
    if (!needed[unit_members[unit][0]]) continue;
    std::set<std::uint32_t> in_order;
    std::optional<RelationId> loop;
    for (const RelationId id : unit_members[unit]) {
      in_order.insert(components.component[id]);
      if (const auto& part = program.relations[id].loop) loop = part->counter;
    }
    for (const std::uint32_t group : in_order) {
      const std::vector<RelationId>& members = groups[group];
      program.strata.push_back(
          {.stages = stages_of(program, members, depths),
           .recursive = members.size() > 1 || std::ranges::count(graph.targets(members[0]), members[0]) > 0,
           .plain_rounds = std::ranges::any_of(members, [&](RelationId id) { return plain[id]; }),
           .loop = loop});
    }
  }
}

}  // namespace xlog
