// A branch of a body, taken out of it so that it can be aggregated by the variables that it shares with the rest.
#pragma once

#include <algorithm>

#include "planner/ir/expressions.hpp"
#include "planner/plan/literals.hpp"
#include "planner/plan/parts.hpp"
#include "planner/plan/rewrites/query_rewrite.hpp"
#include "planner/plan/split.hpp"

namespace xlog {

// The literals that hold the `inside` variables, and all the others.
struct BodyBranch {
  // What the rest adds to the branch's result in a column, or multiplies it by.
  struct OtherOperands {
    std::uint32_t column = 0;
    Op op = Op::Multiply;
    Expression value;
  };

  BodyBranch(const Query& query, std::vector<bool> variables)
      : inside(std::move(variables)), rest(query), body(take_part(rest, inside)) {
    keys = variables_of_body(body);
    for (VariableId v = 0; v < keys.size(); ++v) keys[v] = keys[v] && !inside[v];
  }

  // All that is linked to `start` without passing a wall. A sum of products gives the branch only its own factors.
  // Where bounds are known, the least or greatest of some sums likewise gives it only its own terms.
  static BodyBranch around(const Query& query, Term start, const std::vector<bool>& walls,
                           const KnownBounds* known = nullptr);

  bool gives(std::size_t column) const {
    const Term term = rest.head[column];
    return term.is_variable() && term.id() < inside.size() && inside[term.id()];
  }
  bool gives_a_term() const {
    return std::ranges::any_of(first_columns(rest.head.size()), [&](auto c) { return gives(c); });
  }
  // The group must not depend on it, and a sum of floats in two steps would be rounded twice.
  bool can_be_aggregated() const {
    const auto rounds = [&](auto c) {
      return gives(c) && rest.aggregates[c] == Aggregate::Sum && rest.kinds[c] == Kind::Float;
    };
    return !body.atoms.empty() && !touches(Atom{0, listed(group_variables(rest))}, inside) &&
           std::ranges::none_of(first_columns(rest.head.size()), rounds);
  }

  // Gives the body its head: the keys, each term that it gives, and then its count if the rest has a use for that.
  // Returns the variables that stand for those columns in the rest. `weight_of` makes a weight of the count.
  std::vector<Term> aggregate(const std::function<Expression(const Expression&)>& weight_of = std::identity{}) {
    std::vector<Term> columns = body.head = listed(keys);
    body.aggregates.assign(columns.size(), Aggregate::None);
    body.kinds.assign(columns.size(), Kind::Unsigned);
    const auto add = [&](Term term, Aggregate how, Kind kind) {
      body.head.push_back(term);
      body.aggregates.push_back(how);
      body.kinds.push_back(kind);
      return columns.emplace_back(Term::variable(rest.variables++));
    };
    const std::vector<Aggregate> aggregates = rest.aggregates;
    for (std::size_t c = 0; c < aggregates.size(); ++c) {
      if (!gives(c)) continue;
      rest.head[c] = add(rest.head[c], aggregates[c], rest.kinds[c]);
      rest.aggregates[c] = Aggregate::None;  // Its sum has counted the branch already.
    }
    if (rest.counts_bindings()) {
      const Term count = add(Term::constant(1), Aggregate::Sum, Kind::Unsigned);
      const Expression weight = weight_of(Expression::variable(count.id(), Kind::Unsigned));
      if (!weight.is_variable())
        rest.conditions.push_back(lowering::equality(Expression::variable(rest.variables++, Kind::Unsigned), weight));
      multiply_sums(rest, rest.variables - 1);
    }
    rest.aggregates = aggregates;
    for (const auto& [column, op, operand] : other_operands)
      extend_term(rest, rest.head[column], rest.kinds[column], op, operand);
    return columns;
  }

  std::vector<bool> inside;
  Query rest;
  Query body;
  std::vector<bool> keys;
  std::vector<OtherOperands> other_operands;
};

// The variables that its atoms hold, and those that its equalities give from there.
std::vector<bool> bound_by_atoms(const Query& query);

inline bool holds_all(const Atom& atom, const std::vector<bool>& variables) {
  return std::ranges::all_of(listed(variables), [&](Term term) { return mentions(atom.terms, term.id()); });
}

// Whether one of its atoms holds them all.
inline bool is_guarded(const Query& query, const std::vector<bool>& variables) {
  return std::ranges::any_of(query.atoms, [&](const Atom& atom) { return holds_all(atom, variables); });
}

inline bool may_aggregate_early(const Query& query) {
  return !query.aggregates.empty() && !query.visits_every_binding() && query.atoms.size() > 1;
}

inline QueryRewrite with_part(const RewriteInput& input, BodyBranch& branch, const char* method,
                              std::vector<Term> columns) {
  branch.rest.atoms.push_back({input.input_of_part(0), std::move(columns)});
  return {method, {{std::move(branch.body)}}, std::move(branch.rest)};
}

}  // namespace xlog
