#include "planner/rewrite/simplify.hpp"

#include <functional>
#include <map>
#include <set>

#include "planner/ir/arithmetic.hpp"
#include "planner/ir/body.hpp"
#include "planner/ir/expressions.hpp"

namespace xlog::lowering {
namespace {

std::vector<Term> identity(const Rule& rule) {
  std::vector<Term> terms(rule.variables.size());
  for (VariableId id = 0; id < terms.size(); ++id) terms[id] = Term::variable(id);
  return terms;
}

// The lower id survives, since the user's own variables come before those that lowering adds.
bool merge_equal_terms(Rule& rule) {
  std::vector<Term> terms = identity(rule);
  const auto resolve = [&](Term term) {
    while (term.is_variable() && terms[term.id()] != term) term = terms[term.id()];
    return term;
  };
  const auto term_of = [&](const Expression& side) {
    return side.is_constant() ? Term::constant(side.value) : resolve(Term::variable(side.value));
  };
  const auto is_term = [](const Expression& side) { return side.is_variable() || side.is_constant(); };

  bool merged = false;
  for (const Condition& condition : rule.conditions) {
    if (condition.comparison != Comparison::Equal || !is_term(condition.left) || !is_term(condition.right)) continue;
    Term gone = term_of(condition.left);
    Term kept = term_of(condition.right);
    if (gone.is_constant() || (kept.is_variable() && kept.id() > gone.id())) std::swap(gone, kept);
    if (gone.is_constant() || gone == kept) continue;
    terms[gone.id()] = kept;
    merged = true;
  }
  if (!merged) return false;
  for (Term& term : terms) term = resolve(term);
  replace_variables(rule, terms);
  return true;
}

// Drops the conditions that always hold. Returns false if one never does.
bool decide_conditions(Rule& rule) {
  for (Condition& condition : rule.conditions) {
    fold_constants(condition.left);
    fold_constants(condition.right);
  }
  // A variable may stand for a quotient that has no value, and then says nothing about itself.
  const bool divides = may_divide_by_zero(rule.conditions);
  bool possible = true;
  std::erase_if(rule.conditions, [&](const Condition& condition) {
    const bool constant = condition.left.is_constant() && condition.right.is_constant();
    if (!constant && (condition.left != condition.right || any_part(condition.left, needs_guard))) return false;
    const bool always = holds(condition.comparison, condition.left.value, condition.right.value);
    if (!constant && !always && divides) return false;
    possible = possible && always;
    return true;
  });
  return possible;
}

// Dropping one may leave the definitions of its operands unused.
void drop_unused_definitions(Rule& rule) {
  if (rule.conditions.empty()) return;
  std::vector<std::uint32_t> occurrences = count_occurrences(rule);
  std::multimap<VariableId, std::size_t> definitions;
  std::vector<VariableId> unused;
  for (std::size_t i = 0; i < rule.conditions.size(); ++i) {
    const Condition& condition = rule.conditions[i];
    if (condition.comparison != Comparison::Equal || any_part(condition, is_risky_division)) continue;
    for (const Expression* side : {&condition.left, &condition.right}) {
      if (!side->is_variable()) continue;
      definitions.emplace(side->value, i);
      if (occurrences[side->value] == 1) unused.push_back(side->value);
    }
  }
  std::vector<bool> dropped(rule.conditions.size());
  for (std::size_t next = 0; next < unused.size();) {
    for (auto [entry, end] = definitions.equal_range(unused[next++]); entry != end; ++entry) {
      if (dropped[entry->second]) continue;
      dropped[entry->second] = true;
      for_each_variable(rule.conditions[entry->second], [&](VariableId id) {
        if (--occurrences[id] == 1) unused.push_back(id);
      });
    }
  }
  std::erase_if(rule.conditions,
                [&](const Condition& condition) -> bool { return dropped[&condition - rule.conditions.data()]; });
}

template <class Item>
void drop_repeats(std::vector<Item>& items) {
  if (items.size() < 2) return;
  std::vector<Item> distinct;
  distinct.reserve(items.size());  // The set points into it.
  std::set<std::reference_wrapper<const Item>, InSomeOrder> seen;
  for (Item& item : items) {
    if (!seen.insert(distinct.emplace_back(std::move(item))).second) distinct.pop_back();
  }
  items = std::move(distinct);
}

void renumber(Rule& rule) {
  Variables used = Variables::of(rule.atoms);
  used.add(rule.conditions);
  used.add(rule.negations);
  used.add(rule.head);
  std::vector<Term> terms(rule.variables.size());
  std::vector<std::string> names;
  for (const VariableId id : used.list()) {
    terms[id] = Term::variable(names.size());
    names.push_back(std::move(rule.variables[id]));
  }
  replace_variables(rule, terms);
  rule.variables = std::move(names);
}

}  // namespace

void replace_variables(Rule& rule, const std::vector<Term>& terms) {
  const auto in_atom = [&](Atom& atom) {
    for (Term& term : atom.terms) {
      if (term.is_variable()) term = terms[term.id()];
    }
  };
  in_atom(rule.head);
  std::ranges::for_each(rule.atoms, in_atom);
  std::ranges::for_each(rule.negations, in_atom);
  for (Condition& condition : rule.conditions) {
    substitute(condition.left, terms);
    substitute(condition.right, terms);
  }
}

bool simplify(Rule& rule) {
  do {
    if (!decide_conditions(rule)) return false;
  } while (!rule.conditions.empty() && merge_equal_terms(rule));
  drop_repeats(rule.atoms);
  drop_repeats(rule.negations);
  drop_repeats(rule.conditions);
  drop_unused_definitions(rule);
  renumber(rule);
  return true;
}

}  // namespace xlog::lowering
