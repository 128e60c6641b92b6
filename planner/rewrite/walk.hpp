// Walks over checked rules, into aggregates at any depth.
#pragma once

#include <vector>

#include "planner/check/traverse.hpp"

namespace xlog::lowering {

using check::for_each_expression;
using check::for_each_expression_of_rule;

// Positive and negated atoms alike.
template <class Visit>
void for_each_atom(const checked::Body& body, const Visit& visit) {
  for (const checked::Atom& atom : body.atoms) visit(atom);
  for (const checked::Atom& atom : body.negations) visit(atom);
  for (const checked::Aggregate& aggregate : body.aggregates) for_each_atom(aggregate.body, visit);
}

// Whether `test` holds for the relation of any of those.
template <class Test>
bool reads_any(const checked::Body& body, const Test& test) {
  bool found = false;
  for_each_atom(body, [&](const checked::Atom& atom) { found = found || test(atom.relation); });
  return found;
}

// How often each variable is written in the rule. One that is written once in an atom matches anything.
std::vector<std::uint32_t> count_occurrences(const checked::Rule& rule);
// Has each operator wrap to the word size, and computes those whose operands are constants.
void fold_rules(checked::Program& program);

bool uses_counter(const checked::Rule& rule);
// The type of each of a record's fields. The first of an algebraic data type's is the number of its branch.
std::vector<TypeId> field_types(const Schema& schema, TypeId type, const Expression& record);

// Puts a variable in place of a computed value of the rule, so that it can be used again without being computed again.
void make_variable(checked::Rule& rule, Expression& argument);

// Adds a variable to the rule, and returns it.
Expression add_variable(checked::Rule& rule, std::string name, Kind kind);

// Whether it is more than variables and constants, alone or in records.
bool computes(const Expression& expression);

// An argument of a positive atom that computes becomes a condition, which can wait until its variables are bound.
void defer_arguments(checked::Rule& rule);

// Drops the negations, conditions and aggregates that need a variable which nothing binds. Returns the variables that
// are bound, outside aggregates.
std::vector<VariableId> keep_bound(checked::Rule& rule);

}  // namespace xlog::lowering
