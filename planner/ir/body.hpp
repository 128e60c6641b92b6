// Flat rule bodies, and which of their parts can be evaluated.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "planner/ir/program.hpp"

namespace xlog::lowering {

struct Body {
  std::vector<Atom> atoms;
  std::vector<Atom> negations;
  std::vector<Condition> conditions;  // While a rule is being lowered, these may still need the host.

  bool is_lone_atom() const { return atoms.size() == 1 && negations.empty() && conditions.empty(); }
};

template <class Visit>
void for_each_variable(const Atom& atom, const Visit& visit) {
  for (const Term& term : atom.terms) {
    if (term.is_variable()) visit(term.id());
  }
}

template <class Visit>
void for_each_variable(const Expression& expression, const Visit& visit) {
  expression.for_each_variable(visit);
}

template <class Visit>
void for_each_variable(VariableId variable, const Visit& visit) {
  visit(variable);
}

template <class Visit>
void for_each_variable(const Body& body, const Visit& visit) {
  for (const Atom& atom : body.atoms) for_each_variable(atom, visit);
  for (const Atom& atom : body.negations) for_each_variable(atom, visit);
  for (const Condition& condition : body.conditions) for_each_variable(condition, visit);
}

template <class Item, class Visit>
void for_each_variable(const std::vector<Item>& items, const Visit& visit) {
  for (const Item& item : items) for_each_variable(item, visit);
}

// A set of variables that remembers the order in which they were added.
class Variables {
 public:
  Variables() = default;
  template <class Item>
  static Variables of(const Item& item) {
    Variables variables;
    variables.add(item);
    return variables;
  }

  template <class Item>
  void add(const Item& item) {
    for_each_variable(item, [&](VariableId id) { insert(id); });
  }
  template <class Item>
  bool covers(const Item& item) const {
    bool all = true;
    for_each_variable(item, [&](VariableId id) { all = all && has(id); });
    return all;
  }
  template <class Item>
  bool meets(const Item& item) const {
    bool any = false;
    for_each_variable(item, [&](VariableId id) { any = any || has(id); });
    return any;
  }

  bool has(VariableId id) const { return id < present_.size() && present_[id]; }
  const std::vector<VariableId>& list() const { return list_; }

 private:
  void insert(VariableId id);

  std::vector<bool> present_;
  std::vector<VariableId> list_;
};

template <class Item>
bool one_atom_holds(const std::vector<Atom>& atoms, const Item& item) {
  return std::ranges::any_of(atoms, [&](const Atom& atom) { return Variables::of(atom).covers(item); });
}

// Whether a condition with an integer division that may fail takes part.
enum class Divisions : bool { Skip, Allow };

// What the atoms bind, and what portable equalities bind from there.
Variables bound_variables(const Body& body, Divisions divisions = Divisions::Allow);
// The atoms, and the negations and portable conditions whose variables are all bound.
Body evaluable_part(const Body& body, Divisions divisions = Divisions::Allow);
// The literals that a chain of shared variables links to `variables`, with at most `links` literals between.
Body connected_part(const Body& body, const std::vector<VariableId>& variables, std::size_t links = SIZE_MAX);

inline bool reads_lone_atom(const Rule& rule) {
  return Body{rule.atoms, rule.negations, rule.conditions}.is_lone_atom();
}
// Whether it gives all the rows of another relation, perhaps with their columns in another order.
bool is_copy(const Rule& rule);
// How often each variable occurs in the rule, head included.
std::vector<std::uint32_t> count_occurrences(const Rule& rule);
Term add_variable(Rule& rule, std::string name = {});
void retarget(std::vector<Atom>& atoms, RelationId from, RelationId to);
Atom atom_of(RelationId relation, std::span<const VariableId> variables);

}  // namespace xlog::lowering
