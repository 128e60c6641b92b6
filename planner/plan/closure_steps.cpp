#include "planner/plan/closure_steps.hpp"

#include "planner/plan/order.hpp"
#include "planner/plan/parts.hpp"

namespace xlog {
namespace {

constexpr RelationId no_relation = UINT32_MAX;

std::vector<VariableId> variables_in(const Atom& atom) {
  std::vector<VariableId> variables;
  for_each_variable(atom.terms, [&](VariableId variable) { variables.push_back(variable); });
  return variables;
}

// Whatever mentions a source's variable belongs to the guard.
Query take_guard(Query& step, const std::vector<Term>& sources) {
  std::vector<bool> carried(step.variables);
  for_each_variable(sources, [&](VariableId variable) { carried[variable] = true; });
  return take_part(step, carried);
}

bool is_empty(const Query& query) { return query.atoms.empty() && query.negations.empty() && query.conditions.empty(); }

// Whether the variables, and the equalities, bind all that the step needs.
bool binds_step(const Query& step, const std::vector<VariableId>& variables) {
  std::vector<bool> bound(step.variables);
  bind_variables(step, variables, bound);
  const std::vector<bool> needed = step.needed();
  for (VariableId v = 0; v < step.variables; ++v) {
    if (needed[v] && !bound[v]) return false;
  }
  return std::ranges::all_of(step.conditions, [&](const Condition& c) { return all_bound(c, bound); }) &&
         std::ranges::all_of(step.negations, [&](const Atom& a) { return all_bound(a, bound); }) &&
         all_bound(Atom{0, step.head}, bound);
}

// The steps are stored, so they must not need the recursive atom. Only many sources repay a join made beforehand.
bool can_be_stored(Closure::Step& step, bool has_sources) {
  std::vector<VariableId> all;
  const std::vector<bool> needed = step.query.needed();
  const auto unassigned = std::count(needed.begin(), needed.end(), true) -
                          std::ranges::count(step.query.conditions, Comparison::Equal, &Condition::comparison);
  for (const Atom& atom : step.query.atoms) {
    const std::vector<VariableId> own = variables_in(atom);
    if (std::ssize(own) >= unassigned && binds_step(step.query, own)) return true;
    all.insert(all.end(), own.begin(), own.end());
  }
  step.multiplies = true;
  return has_sources && !step.query.atoms.empty() && binds_step(step.query, all);
}

// A column of the state that no atom binds, such as a count of hops, may have few values. Each then gets a copy of the
// step. Nothing if they are too many.
std::vector<Closure::Step> for_each_value(const Closure::Step& step, const LinearRule& rule, const Columns& state) {
  constexpr double most_copies = 32;
  std::vector<VariableId> held;
  for (const Atom& atom : step.query.atoms) for_each_variable(atom.terms, [&](VariableId v) { held.push_back(v); });
  std::vector<Closure::Step> copies{step};
  for (const std::uint32_t column : state) {
    const Term term = rule.recursive.terms[column];
    std::vector<bool> bound(step.query.variables);
    bind_variables(step.query, held, bound);
    if (!term.is_variable() || bound[term.id()]) continue;
    if (rule.bounds.empty() || rule.bounds[column].empty() ||
        rule.bounds[column].span() * static_cast<double>(copies.size()) > most_copies)
      return {};
    held.push_back(term.id());
    const Bounds values = rule.bounds[column];
    for (const Closure::Step& copy : std::exchange(copies, {})) {
      for (Value distance = 0; distance <= values.high - values.low; ++distance)
        substitute(copies.emplace_back(copy).query, term.id(), Term::constant(values.low + distance));
    }
  }
  for (Closure::Step& copy : copies) copy.copies = copies.size();
  return copies;
}

// The guard may depend on nothing but its row.
bool guards_row(const Query& guard, const Query& step) {
  std::vector<bool> bound(guard.variables);
  bind_variables(guard, variables_in(guard.atoms.back()), bound);
  const std::vector<std::uint32_t> here = guard.occurrences();
  const std::vector<std::uint32_t> there = step.occurrences();
  std::vector<bool> in_atom(guard.variables);
  for (const Atom& atom : guard.atoms) for_each_variable(atom.terms, [&](VariableId v) { in_atom[v] = true; });
  for (VariableId v = 0; v < guard.variables; ++v) {
    if (here[v] == 0 || mentions(guard.atoms.back().terms, v)) continue;
    const bool only_probed = here[v] == 1 && in_atom[v];
    if (there[v] != 0 || (!bound[v] && !only_probed)) return false;
  }
  return true;
}

// The row that is read or derived. Its tag and padding are variables that nothing reads, so that all members can share
// a guard.
Atom guarded_row(const Closure& closure, const LinearRule& rule, Query& guard) {
  const std::vector<Term>& terms = closure.guards_origin ? rule.recursive.terms : rule.rest.query.head;
  const std::size_t member = closure.guards_origin ? rule.from : rule.to;
  Atom row{rule.recursive.relation, closure.source_of(member, terms)};
  if (closure.tagged()) row.terms.push_back(Term::variable(guard.variables++));
  for (const std::uint32_t c : closure.members[member].state) row.terms.push_back(terms[c]);
  while (row.terms.size() < closure.source_width() + closure.state_width())
    row.terms.push_back(Term::variable(guard.variables++));
  return row;
}

// With relations in place of its inputs, and its variables numbered in the order in which they occur.
Query normal_form(const RuleQuery& guard) {
  Query query = guard.query;
  std::vector<VariableId> order = variables_in(query.atoms.back());
  query.atoms.back().relation = no_relation;
  for (auto* atoms : {&query.atoms, &query.negations}) {
    for (Atom& atom : *atoms) {
      if (atom.relation != no_relation) atom.relation = guard.inputs[atom.relation];
      for_each_variable(atom.terms, [&](VariableId v) { order.push_back(v); });
    }
  }
  for (const Condition& condition : query.conditions)
    for_each_variable(condition, [&](VariableId v) { order.push_back(v); });
  for (VariableId place = 0; place < order.size(); ++place)
    substitute(query, order[place], Term::variable(UINT32_MAX - 1 - place));
  return query;
}

bool same_guard(const std::optional<RuleQuery>& first, const std::optional<RuleQuery>& second) {
  if (!first || !second) return !first && !second;
  const Query a = normal_form(*first);
  const Query b = normal_form(*second);
  return a.atoms == b.atoms && a.negations == b.negations && a.conditions == b.conditions;
}

}  // namespace

bool add_steps(Closure& closure, const std::vector<LinearRule>& rules) {
  for (const LinearRule& rule : rules) {
    Closure::Step step{rule.rest};
    const std::vector<Term>& head = rule.rest.query.head;
    step.query.head = closure.state_of(rule.from, rule.recursive.terms);
    for (const Term& term : closure.state_of(rule.to, head)) step.query.head.push_back(term);
    step.query.kinds.assign(step.query.head.size(), Kind::Unsigned);
    Query taken = take_guard(step.query, closure.source_of(rule.to, head));
    std::optional<RuleQuery> guard;
    if (!is_empty(taken)) {
      taken.root = taken.atoms.size();
      taken.atoms.push_back(guarded_row(closure, rule, taken));
      step.query.variables = taken.variables;
      if (!guards_row(taken, step.query)) return false;
      guard = {step.rule, std::move(taken), step.inputs};
    }
    if (!closure.steps.empty() && !same_guard(closure.guard, guard)) return false;
    closure.guard = std::move(guard);
    const bool has_sources = closure.source_width() != 0;
    std::vector<Closure::Step> copies = has_sources && !step.query.atoms.empty()
                                            ? for_each_value(step, rule, closure.members[rule.from].state)
                                            : std::vector{step};
    const auto is_stored = [&](Closure::Step& copy) { return can_be_stored(copy, has_sources); };
    if (copies.empty() || !std::ranges::all_of(copies, is_stored)) return false;
    std::ranges::move(copies, std::back_inserter(closure.steps));
  }
  return true;
}

}  // namespace xlog
