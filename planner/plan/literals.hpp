// Questions about the literals of a query: which variables they hold, and whether two say the same.
#pragma once

#include <span>

#include "planner/plan/cardinality.hpp"

namespace xlog {

template <class Literal>
bool touches(const Literal& literal, const std::vector<bool>& variables) {
  bool found = false;
  const auto note = [&](VariableId v) { found = found || variables[v]; };
  if constexpr (std::is_same_v<Literal, Atom>) {
    for_each_variable(literal.terms, note);
  } else {
    for_each_variable(literal, note);
  }
  return found;
}

bool has_distinct_variables(const Atom& atom);  // And nothing else.
std::vector<bool> variables_of(const Atom& atom, std::size_t variables);
std::vector<bool> variables_of_body(const Query& query);
// Those of the head's columns that are not aggregated, and its weight.
std::vector<bool> group_variables(const Query& query);
std::vector<Term> listed(const std::vector<bool>& variables);

// The variables that a chain of literals links to `start`, without passing through a `wall`.
std::vector<bool> linked_variables(const Query& query, std::vector<bool> start, const std::vector<bool>& walls);

// An inequality or inequation between two variables.
struct VariablePair {
  VariableId left = 0;
  VariableId right = 0;
  Comparison comparison = Comparison::Less;
};
std::optional<VariablePair> as_variable_pair(const Condition& condition);

// Takes those of the query's comparisons out of it that are between two of the `variables`, and that `is_taken` wants.
// It sees them, and they are returned, with the places of their variables in that list.
std::vector<VariablePair> take_comparisons(Query& query, std::span<const VariableId> variables,
                                           const std::function<bool(VariablePair)>& is_taken);

// For a count, which is unsigned.
Condition is_not_zero(Term count);

// What a nest of one associative operator combines: a, b and c for a * (b * c).
std::vector<Expression> operands_of(const Expression& nest, Op op);

// Takes the equality that defines a term of the head out of the query, if nothing else reads the term and its value
// comes from one of these operators.
std::optional<Expression> take_definition(Query& query, Term term, std::initializer_list<Op> operators);

// Adds a < c wherever a < b and b < c.
void close_order(Query& query);

// Both see through inputs that are one relation, and through the direction of an edge in a symmetric one.
bool same_atom(const Atom& a, const Atom& b, std::span<const InputProfile> inputs);
bool same_literals(const Query& a, const Query& b, std::span<const InputProfile> inputs);
// Whether two queries whose heads are distinct variables differ only in the names of those.
bool same_rows(Query a, Query b, std::span<const InputProfile> inputs);

}  // namespace xlog
