#include "planner/rewrite/implication.hpp"

#include <span>

#include "planner/ir/expressions.hpp"
#include "planner/rewrite/simplify.hpp"

namespace xlog::lowering {
namespace {

using Assignment = std::map<VariableId, Term>;

// Extends the assignment of the pattern's variables, so that the pattern becomes `term`.
bool assign(Assignment& assignment, Term pattern, Term term) {
  if (!pattern.is_variable()) return pattern == term;
  return assignment.emplace(pattern.id(), term).first->second == term;
}

bool match_all(const std::vector<Atom>& atoms, std::span<const Atom> patterns, const Assignment& fixed) {
  return patterns.empty() || std::ranges::any_of(atoms, [&](const Atom& atom) {
           Assignment assignment = fixed;
           return atom.relation == patterns[0].relation &&
                  std::ranges::equal(patterns[0].terms, atom.terms,
                                     [&](Term p, Term t) { return assign(assignment, p, t); }) &&
                  match_all(atoms, patterns.subspan(1), assignment);
         });
}

Assignment identity(const Variables& variables) {
  Assignment assignment;
  for (const VariableId id : variables.list()) assignment[id] = Term::variable(id);
  return assignment;
}

std::optional<Atom> as_flat(const checked::Atom& atom) {
  Atom flat{atom.relation, {}};
  for (const Expression& argument : atom.arguments) {
    if (!argument.is_variable() && !argument.is_constant()) return std::nullopt;
    flat.terms.push_back(argument.is_variable() ? Term::variable(argument.value) : Term::constant(argument.value));
  }
  return flat;
}

bool derives(const checked::Rule& rule, const std::vector<Atom>& atoms, const Atom& atom, const Variables& shared) {
  const checked::Body& body = rule.body;
  if (body.atoms.size() != 1 || !body.negations.empty() || !body.conditions.empty() || !body.aggregates.empty()) {
    return false;
  }
  const std::optional<Atom> head = as_flat(rule.head);
  const std::optional<Atom> source = as_flat(body.atoms[0]);
  if (!head || !source || !shared.covers(atom)) return false;
  Assignment fixed;
  return std::ranges::equal(head->terms, atom.terms, [&](Term p, Term t) { return assign(fixed, p, t); }) &&
         match_all(atoms, {&*source, 1}, fixed);
}

}  // namespace

bool implies(const Workspace& workspace, const std::vector<Atom>& atoms, const Atom& atom, const Variables& shared) {
  if (match_all(atoms, {&atom, 1}, identity(shared))) return true;

  const Relation& relation = workspace.program.relations[atom.relation];
  const Draft& draft = workspace.drafts[atom.relation];
  if (!relation.aggregates.empty() || relation.size_limit || !draft.subsumptions.empty()) return false;
  // A size limit elsewhere in the group could stop a recursive rule early.
  return std::ranges::any_of(draft.rules, [&](const checked::Rule& rule) {
    return derives(rule, atoms, atom, shared) && workspace.drafts[rule.body.atoms[0].relation].group != draft.group;
  });
}

bool imply_all(const std::vector<Atom>& atoms, const std::vector<Atom>& implied, const Variables& shared) {
  constexpr std::size_t most_atoms = 6;  // The search takes exponential time.
  return atoms.size() <= most_atoms && implied.size() <= most_atoms && match_all(atoms, implied, identity(shared));
}

bool rules_out_zero(const std::vector<Condition>& conditions, const Expression& variable, std::size_t variables) {
  Rule trial{.conditions = conditions, .variables = std::vector<std::string>(variables)};
  std::erase_if(trial.conditions, [](const Condition& condition) { return any_part(condition, is_host_call); });
  trial.conditions.push_back(equality(variable, small_number(0, variable.kind)));
  return !simplify(trial);
}

void assume_positive(std::vector<Condition>& conditions, const Expression& variable) {
  Variables aliases = Variables::of(variable);
  for (const Condition& c : conditions) {
    const bool is_alias = c.comparison == Comparison::Equal && c.left.is_variable() && c.right.is_variable();
    if (is_alias && aliases.meets(c)) aliases.add(c);
  }
  const auto is_it = [&](const Expression& side) { return side.is_variable() && aliases.covers(side); };
  const Value one = small_number(1, variable.kind).value;
  const auto is_below = [&](const Expression& side, Value limit) { return side.is_constant() && side.value < limit; };
  std::erase_if(conditions, [&](const Condition& c) {
    if (c.comparison == Comparison::Equal) return false;
    if (c.comparison == Comparison::NotEqual && is_it(c.left)) return is_below(c.right, one);
    return is_it(c.right) && is_below(c.left, c.comparison == Comparison::LessEqual ? one + 1 : one);
  });
}

}  // namespace xlog::lowering
