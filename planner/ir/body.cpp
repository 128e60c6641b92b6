#include "planner/ir/body.hpp"

#include <iterator>

#include "planner/ir/equalities.hpp"
#include "planner/ir/expressions.hpp"

namespace xlog::lowering {
namespace {

bool takes_part(const Condition& condition, Divisions divisions) {
  return !any_part(condition, is_host_call) &&
         (divisions == Divisions::Allow || !any_part(condition, is_risky_division));
}

template <class Item, class Test>
std::vector<Item> those(const std::vector<Item>& items, const Test& test) {
  std::vector<Item> kept;
  std::ranges::copy_if(items, std::back_inserter(kept), test);
  return kept;
}

}  // namespace

void Variables::insert(VariableId id) {
  if (has(id)) return;
  if (id >= present_.size()) present_.resize(2 * std::size_t{id} + 64);
  present_[id] = true;
  list_.push_back(id);
}

Variables bound_variables(const Body& body, Divisions divisions) {
  Variables bound = Variables::of(body.atoms);
  const auto bind = [&](const Condition& equality) {
    const auto gives = [&](const Expression& target, const Expression& value) {
      return target.is_variable() && !bound.covers(target) && bound.covers(value);
    };
    if (!gives(equality.left, equality.right) && !gives(equality.right, equality.left)) return false;
    if (takes_part(equality, divisions)) bound.add(equality);
    return bound.covers(equality);
  };
  follow_equalities(
      body.conditions, [&](VariableId id) { return bound.has(id); }, bind);
  return bound;
}

Body evaluable_part(const Body& body, Divisions divisions) {
  const Variables bound = bound_variables(body, divisions);
  return {body.atoms, those(body.negations, [&](const Atom& atom) { return bound.covers(atom); }),
          those(body.conditions, [&](const Condition& c) { return bound.covers(c) && takes_part(c, divisions); })};
}

Body connected_part(const Body& body, const std::vector<VariableId>& variables, std::size_t links) {
  Variables reached = Variables::of(variables);
  for (std::size_t known = 0; links > 0 && known != reached.list().size(); --links) {
    known = reached.list().size();
    const Variables before = reached;
    const auto spread = [&](const auto& literals) {
      for (const auto& literal : literals) {
        if (before.meets(literal)) reached.add(literal);
      }
    };
    spread(body.atoms);
    spread(body.negations);
    spread(body.conditions);
  }
  const auto is_reached = [&](const auto& literal) { return reached.meets(literal); };
  return {those(body.atoms, is_reached), those(body.negations, is_reached), those(body.conditions, is_reached)};
}

std::vector<std::uint32_t> count_occurrences(const Rule& rule) {
  std::vector<std::uint32_t> counts(rule.variables.size());
  const auto count = [&](VariableId id) {
    if (id >= counts.size()) counts.resize(id + 1);
    ++counts[id];
  };
  for_each_variable(rule.head, count);
  for_each_variable(rule.atoms, count);
  for_each_variable(rule.negations, count);
  for_each_variable(rule.conditions, count);
  for (const RangeAggregate& range : rule.ranges)
    for_each_variable(Atom{0, {range.lower.term, range.upper.term, range.result}}, count);
  return counts;
}

bool is_copy(const Rule& rule) {
  return reads_lone_atom(rule) && rule.atoms[0].relation != rule.head.relation &&
         Variables::of(rule.head).list().size() == rule.head.terms.size() &&
         std::ranges::is_permutation(rule.head.terms, rule.atoms[0].terms);
}

Term add_variable(Rule& rule, std::string name) {
  rule.variables.push_back(std::move(name));
  return Term::variable(rule.variables.size() - 1);
}

void retarget(std::vector<Atom>& atoms, RelationId from, RelationId to) {
  for (Atom& atom : atoms) {
    if (atom.relation == from) atom.relation = to;
  }
}

Atom atom_of(RelationId relation, std::span<const VariableId> variables) {
  Atom atom{relation, {}};
  for (const VariableId id : variables) atom.terms.push_back(Term::variable(id));
  return atom;
}

}  // namespace xlog::lowering
