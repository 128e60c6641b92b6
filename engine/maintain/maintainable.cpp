#include "engine/maintain/maintainable.hpp"

#include <algorithm>

#include "planner/ir/expressions.hpp"

namespace xlog::live {
namespace {

// Whether its value for a row depends on that row alone.
bool is_function(const HostStep& step) {
  return step.action == HostStep::Action::Evaluate && !lowering::any_part(step.expression, [](const Expression& part) {
           return part.op == Op::Counter || part.op == Op::Fold;
         });
}

// Points the negation at a new relation, and returns the rule for that.
Rule project(Program& program, const Rule& reader, Atom& negation) {
  const Relation& negated = program.relations[negation.relation];
  Relation some{.name = negated.name + "@some" + std::to_string(program.relations.size()),
                .auxiliary = true,
                .location = negated.location};
  Rule rule{.head = {static_cast<RelationId>(program.relations.size())},
            .atoms = {negation},
            .location = reader.location,
            .origin = reader.origin,
            .instance = reader.instance};
  Atom projected = rule.head;
  for (std::size_t c = 0; c < negation.terms.size(); ++c) {
    if (negation.terms[c].is_constant()) continue;
    rule.atoms[0].terms[c] = Term::variable(rule.variables.size());
    rule.variables.push_back(negation.terms[c].is_variable() ? negated.columns[c].name : "_");
    if (!negation.terms[c].is_variable()) continue;
    some.columns.push_back(negated.columns[c]);
    rule.head.terms.push_back(rule.atoms[0].terms[c]);
    projected.terms.push_back(negation.terms[c]);
  }
  program.relations.push_back(std::move(some));
  negation = std::move(projected);
  return rule;
}

}  // namespace

const char* why_recomputed(const Program& program, const Scc& scc) {
  const std::vector<RelationId> members = members_of(scc.stratum);
  const auto is_member = [&](const Atom& atom) { return std::ranges::count(members, atom.relation) != 0; };
  const auto takes_rows_back = [&](const Rule& rule) {
    return rule.erases || std::ranges::any_of(rule.negations, is_member);
  };
  if (scc.stratum.loop) return "it has an iteration column";
  if (program.relations[scc.first()].fault) return "it checks the data of a recursive sum";
  if (scc.stratum.plain_rounds || std::ranges::any_of(scc.rules, takes_rows_back))
    return "its result depends on the order of the rounds";
  bool improves = false;
  for (const RelationId id : members) {
    const Relation& relation = program.relations[id];
    if (relation.size_limit) return "it has a size limit";
    if (relation.host && !is_function(*relation.host)) return "it has a step that remembers the rows that it has seen";
    if (!scc.stratum.recursive) continue;
    if (std::ranges::count(relation.aggregates, Aggregate::Sum) != 0) return "it sums inside a recursion";
    improves = improves || !relation.aggregates.empty();
  }
  const auto divides = [](const Rule& rule) { return lowering::may_divide_by_zero(rule.conditions); };
  return improves && std::ranges::any_of(scc.rules, divides) ? "it divides by values that may be replaced" : nullptr;
}

bool uses_counter(const Program& program, const Scc& scc) {
  return std::ranges::any_of(members_of(scc.stratum), [&](RelationId id) {
    const std::optional<HostStep>& step = program.relations[id].host;
    return step && lowering::any_part(step->expression, lowering::is_counter);
  });
}

void project_negations(Program& program) {
  std::set<RelationId> maintained;
  for (const Scc& scc : sccs_of(program)) {
    if (why_recomputed(program, scc) != nullptr) continue;
    for (const RelationId id : members_of(scc.stratum)) maintained.insert(id);
  }
  std::vector<Rule> projections;
  std::multimap<RelationId, RelationId> by_source;
  for (Rule& rule : program.rules) {
    for (Atom& negation : rule.negations) {
      if (!maintained.contains(rule.head.relation) || program.relations[negation.relation].mirrors_records ||
          std::ranges::count(negation.terms, Term::Form::Wildcard, &Term::form) == 0)
        continue;
      const Rule& projection = projections.emplace_back(project(program, rule, negation));
      by_source.emplace(projection.atoms[0].relation, projection.head.relation);
    }
  }
  std::ranges::move(projections, std::back_inserter(program.rules));
  const std::vector<Stratum> strata = std::exchange(program.strata, {});
  std::vector<Stratum> due;
  for (std::size_t s = 0; s < strata.size(); ++s) {
    program.strata.push_back(strata[s]);
    for (const RelationId id : members_of(strata[s])) {
      for (auto [entry, end] = by_source.equal_range(id); entry != end; ++entry) due.push_back({{{entry->second}}});
    }
    // The strata of a loop must follow each other.
    if (strata[s].loop && s + 1 < strata.size() && strata[s + 1].loop == strata[s].loop) continue;
    program.strata.insert(program.strata.end(), due.begin(), due.end());
    due.clear();
  }
}

}  // namespace xlog::live
