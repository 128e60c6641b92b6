#include "planner/rewrite/liveness.hpp"

#include "planner/ir/body.hpp"
#include "planner/ir/order_dependence.hpp"
#include "planner/rewrite/workspace.hpp"

namespace xlog {

std::vector<bool> live_relations(const Program& program) {
  std::vector<bool> live(program.relations.size());
  for (const Stratum& stratum : program.strata) {
    for (const auto& stage : stratum.stages) {
      for (const RelationId id : stage) live[id] = true;
    }
  }
  return live;
}

std::vector<std::vector<bool>> live_columns(const Program& program) {
  // Loading a symbol or a record moves the ids of those after it.
  const bool ids_matter = observes_ids(program);
  std::vector<std::vector<bool>> live(program.relations.size());
  for (RelationId id = 0; id < live.size(); ++id) {
    const Relation& relation = program.relations[id];
    for (std::size_t column = 0; column < relation.arity(); ++column) {
      live[id].push_back(relation.size_limit || !relation.aggregates.empty() ||
                         (ids_matter && program.kind(id, column) >= Kind::Symbol));
    }
  }
  const auto keep_whole = [&](RelationId id) { live[id].assign(live[id].size(), true); };
  for (const Directive& directive : program.schema.directives) {
    if (directive.action != Directive::Action::Input) keep_whole(directive.relation);
  }
  for (const Relation& relation : program.relations) {
    if (relation.host) keep_whole(relation.host->source);
    if (relation.loop) keep_whole(relation.loop->source);
  }
  for (const Rule& rule : program.rules) {
    const bool counted = lowering::has_sum(program.relations[rule.head.relation]);
    const std::vector<std::uint32_t> occurrences = lowering::count_occurrences(rule);
    for (const auto* atoms : {&rule.atoms, &rule.negations}) {
      for (const Atom& atom : *atoms) {
        for (std::size_t column = 0; column < atom.terms.size(); ++column) {
          const Term term = atom.terms[column];
          const bool matters = term.is_constant() || (term.is_variable() && (counted || occurrences[term.id()] > 1));
          if (matters) live[atom.relation][column] = true;
        }
      }
    }
    for (const RangeAggregate& range : rule.ranges) {
      const RelationId id = rule.negations[range.negation].relation;
      if (range.how == Aggregate::Sum) keep_whole(id);
      live[id][range.limited] = live[id][range.column.value_or(range.limited)] = true;
    }
  }
  return live;
}

std::vector<bool> summed_relations(const Program& program) {
  std::vector<std::vector<RelationId>> sources(program.relations.size());
  std::vector<RelationId> reached;
  std::vector<bool> summed(sources.size());
  for (const Rule& rule : program.rules) {
    for (const Atom& atom : rule.atoms) sources[rule.head.relation].push_back(atom.relation);
    for (const RangeAggregate& range : rule.ranges) {
      if (range.how == Aggregate::Sum) summed[reached.emplace_back(rule.negations[range.negation].relation)] = true;
    }
  }
  for (RelationId id = 0; id < sources.size(); ++id) {
    const Relation& relation = program.relations[id];
    if (relation.host) sources[id].push_back(relation.host->source);
    if (relation.loop) sources[id].push_back(relation.loop->source);
    if (lowering::has_sum(relation) && !relation.holds_size) reached.push_back(id);
  }
  for (std::size_t next = 0; next < reached.size(); ++next) {
    for (const RelationId source : sources[reached[next]]) {
      if (!summed[source]) reached.push_back(source);
      summed[source] = true;
    }
  }
  return summed;
}

}  // namespace xlog
