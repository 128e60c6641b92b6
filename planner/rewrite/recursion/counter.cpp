#include "planner/rewrite/recursion/counter.hpp"

#include "planner/ir/body.hpp"
#include "planner/ir/expressions.hpp"
#include "planner/rewrite/simplify.hpp"

namespace xlog::lowering {
namespace {

std::vector<Atom> take_atoms(Rule& rule, RelationId relation) {
  std::vector<Atom> taken;
  std::erase_if(rule.atoms, [&](const Atom& atom) {
    if (atom.relation == relation) taken.push_back(atom);
    return atom.relation == relation;
  });
  return taken;
}

// The counter's variables, and those that equalities give from them.
Variables counter_variables(Rule rule, RelationId counter) {
  return bound_variables({.atoms = take_atoms(rule, counter), .conditions = rule.conditions});
}

bool looks_up_by_counter(const Rule& rule, RelationId counter) {
  const Variables fixed = counter_variables(rule, counter);
  return std::ranges::any_of(rule.atoms,
                             [&](const Atom& atom) { return atom.relation != counter && fixed.meets(atom); });
}

}  // namespace

std::optional<Rule> at_iteration(const Program& program, const Rule& general, RelationId counter, Value iteration) {
  Rule rule = general;
  const Kind kind = program.kind(counter, 0);
  for (const Atom& atom : take_atoms(rule, counter))
    rule.conditions.push_back(equality(to_expression(atom.terms[0], kind), Expression::constant(iteration, kind)));
  if (!simplify(rule)) return std::nullopt;
  if (looks_up_by_counter(general, counter)) return general;
  return rule;
}

Rule at_some_iteration(Rule rule, RelationId counter) {
  if (looks_up_by_counter(rule, counter)) return rule;
  const Variables fixed = counter_variables(rule, counter);
  take_atoms(rule, counter);
  std::erase_if(rule.conditions, [&](const Condition& condition) { return fixed.covers(condition); });
  std::vector<Term> terms(rule.variables.size());
  for (VariableId id = 0; id < terms.size(); ++id)
    terms[id] = fixed.has(id) ? Term::constant(from_signed(1)) : Term::variable(id);
  replace_variables(rule, terms);
  return rule;
}

}  // namespace xlog::lowering
