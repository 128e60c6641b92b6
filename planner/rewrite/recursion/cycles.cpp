#include "planner/rewrite/recursion/cycles.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "planner/ir/body.hpp"
#include "planner/rewrite/recursion/acyclic_sums.hpp"
#include "planner/rewrite/recursion/growing_sums.hpp"
#include "planner/rewrite/recursion/iteration_column.hpp"
#include "planner/rewrite/walk.hpp"

namespace xlog::lowering {
namespace {

using checked::Function;

// An atom that plain stratification would refuse.
struct Offence {
  const checked::Rule* rule = nullptr;
  const checked::Atom* atom = nullptr;
  const char* treatment = "";
  bool needs_iterations = false;  // Neither of the other forms has a place for it.
  bool is_extreme = false;
  bool sums_values = false;  // What it gives goes into the term of a sum.
};

bool feeds(const checked::Atom& atom, const std::vector<Function>& functions, const Expression& term) {
  const Variables used = Variables::of(term);
  const bool has_values = std::ranges::any_of(functions, adds_up);
  for (std::size_t c = 0; c < functions.size(); ++c) {
    if ((!has_values || adds_up(functions[c])) && used.meets(atom.arguments[c])) return true;
  }
  return false;
}

std::vector<Offence> offences_of(const RecursiveGroup& group) {
  std::vector<Offence> found;
  for (const checked::Rule* rule : group.rules) {
    for (const checked::Atom& atom : rule->body.negations) {
      if (group.has(atom.relation)) found.push_back({rule, &atom, "negated", true});
    }
    for (const checked::Aggregate& aggregate : rule->body.aggregates) {
      const bool sums = aggregate.function == Function::Sum;
      for_each_atom(aggregate.body, [&](const checked::Atom& atom) {
        if (!group.has(atom.relation)) return;
        found.push_back({rule, &atom, "aggregated", !sums && aggregate.function != Function::Count,
                         !adds_up(aggregate.function),
                         sums && feeds(atom, group.functions.at(atom.relation), aggregate.target)});
      });
    }
    if (!group.is_summed(rule->head.relation) || rule->dominating) continue;
    for (const checked::Atom& atom : rule->body.atoms) {
      if (!group.has(atom.relation)) continue;
      Offence& offence = found.emplace_back(Offence{rule, &atom, "counted or summed"});
      for (std::size_t c = 0; c < rule->functions.size(); ++c) {
        if (rule->functions[c] == Function::Sum &&
            feeds(atom, group.functions.at(atom.relation), rule->head.arguments[c]))
          offence.sums_values = true;
      }
    }
  }
  return found;
}

void refuse_cycle(const RecursiveGroup& group, const Graph& graph, const Offence& offence, const char* nearest,
                  const Obstacle& obstacle, Diagnostics& diagnostics) {
  const RelationId head = offence.rule->head.relation;
  std::string cycle = group.program.relations[head].name;
  for (const RelationId id : graph.path(offence.atom->relation, head))
    cycle += " -> " + group.program.relations[id].name;
  const Location here = offence.atom->location.line != 0 ? offence.atom->location : offence.rule->location;
  const Location there = obstacle.location;
  const bool is_elsewhere = there.line != 0 && (there.line != here.line || there.file != here.file);
  const std::string file =
      is_elsewhere && there.file != here.file ? " of " + group.program.schema.sources->name(there.file) : "";
  const Diagnostics::Within within(diagnostics, offence.rule->instance);
  diagnostics.error(
      here, fmt::format(
                "cannot stratify the program: {} is {} inside the recursive cycle {}; the nearest form that may be "
                "recursive is {}, but {}{}{}",
                group.quoted(offence.atom->relation), offence.treatment, cycle, nearest,
                is_elsewhere ? fmt::format("on line {}{}, ", there.line, file) : "", obstacle.reason,
                offence.is_extreme ? "; to keep the best value, write min or max in the head, or use a subsumption rule"
                                   : ""));
}

std::optional<Recursion> classify(const RecursiveGroup& group, const Graph& graph, Diagnostics& diagnostics) {
  const std::vector<Offence> offences = offences_of(group);
  if (offences.empty()) return std::nullopt;
  IterationColumns iterated = find_iteration_columns(group);
  if (!iterated.obstacle) return Recursion{Recursion::Form::Iterated, group.functions, std::move(iterated.columns)};
  const std::optional<Obstacle> growing = obstacle_to_growth(group);
  if (!growing) return Recursion{Recursion::Form::Growing, group.functions};
  const std::optional<Obstacle> acyclic = obstacle_to_acyclic_sums(group);
  if (!acyclic) return Recursion{Recursion::Form::Acyclic, group.functions};

  const auto strict = std::ranges::find_if(offences, &Offence::needs_iterations);
  const auto summing = std::ranges::find_if(offences, &Offence::sums_values);
  if (strict != offences.end() || iterated.is_attempted) {
    refuse_cycle(group, graph, strict != offences.end() ? *strict : offences[0], "an iteration column",
                 *iterated.obstacle, diagnostics);
  } else if (summing != offences.end()) {
    refuse_cycle(group, graph, *summing, "a count or sum over acyclic data", *acyclic, diagnostics);
  } else {
    refuse_cycle(group, graph, offences[0], "a count or sum that only grows", *growing, diagnostics);
  }
  return std::nullopt;
}

// Those that get no row from a fact, an input or a plain rule.
std::vector<bool> always_aggregated(const checked::Program& program) {
  std::vector<bool> aggregated;
  aggregated.reserve(program.relations.size());
  for (const checked::Relation& relation : program.relations) aggregated.push_back(relation.facts.empty());
  for (const Directive& directive : program.schema.directives) {
    if (directive.action == Directive::Action::Input) aggregated[directive.relation] = false;
  }
  for (const checked::Rule& rule : program.rules) {
    if (rule.functions.empty()) aggregated[rule.head.relation] = false;
  }
  return aggregated;
}

}  // namespace

Graph dependencies(const checked::Program& program) {
  std::vector<Graph::Edge> edges;
  for (const checked::Rule& rule : program.rules) {
    for_each_atom(rule.body, [&](const checked::Atom& atom) { edges.emplace_back(rule.head.relation, atom.relation); });
  }
  return {program.relations.size(), edges};
}

std::vector<Recursion> classify_cycles(const checked::Program& program, const Graph& graph,
                                       const StrongComponents& groups, Diagnostics& diagnostics) {
  std::vector<std::vector<const checked::Rule*>> rules(groups.count);
  std::vector<const checked::Rule*> aggregating(program.relations.size());
  for (const checked::Rule& rule : program.rules) {
    rules[groups.component[rule.head.relation]].push_back(&rule);
    if (!rule.functions.empty()) aggregating[rule.head.relation] = &rule;
  }
  std::vector<std::vector<bool>> counts(program.relations.size());
  const std::vector<bool> aggregated = always_aggregated(program);
  for (RelationId id = 0; id < counts.size(); ++id) {
    if (aggregating[id] == nullptr || !aggregated[id]) continue;
    for (const Function function : aggregating[id]->functions)
      counts[id].push_back(function == Function::Count || function == Function::CountDistinct);
  }

  std::vector<Recursion> recursions;
  for (const std::vector<RelationId>& members : members_of(groups)) {
    if (members.size() == 1 && std::ranges::count(graph.targets(members[0]), members[0]) == 0) continue;
    RecursiveGroup group{program, counts, {}, std::move(rules[groups.component[members[0]]])};
    for (const RelationId id : members) {
      group.functions[id] = aggregating[id] != nullptr
                                ? aggregating[id]->functions
                                : std::vector(program.relations[id].columns.size(), Function::None);
    }
    if (std::optional<Recursion> recursion = classify(group, graph, diagnostics))
      recursions.push_back(std::move(*recursion));
  }
  return recursions;
}

}  // namespace xlog::lowering
