// Questions about expressions, and rewrites of them.
#pragma once

#include <algorithm>

#include "planner/ir/program.hpp"

namespace xlog::lowering {

// Whether `test` holds for the expression or for any part of it.
template <class Test>
bool any_part(const Expression& expression, const Test& test) {
  return test(expression) ||
         std::ranges::any_of(expression.operands, [&](const Expression& operand) { return any_part(operand, test); });
}

template <class Test>
bool any_part(const Condition& condition, const Test& test) {
  return any_part(condition.left, test) || any_part(condition.right, test);
}

inline bool is_host_call(const Expression& expression) { return needs_host(expression.op); }
inline bool is_id_maker(const Expression& expression) { return makes_id(expression.op); }
inline bool is_counter(const Expression& expression) { return expression.op == Op::Counter; }
// An integer division or remainder whose divisor may be zero.
bool is_risky_division(const Expression& expression);
inline bool may_divide_by_zero(const std::vector<Condition>& conditions) {
  return std::ranges::any_of(conditions, [](const Condition& c) { return any_part(c, is_risky_division); });
}
// An operator that must not run for a binding that the body rules out: it may fail, or have an effect.
bool needs_guard(const Expression& expression);

// For sets. The order has no meaning.
struct InSomeOrder {
  bool operator()(const Expression& a, const Expression& b) const;
  bool operator()(const Condition& a, const Condition& b) const;
  bool operator()(const Atom& a, const Atom& b) const;
};

inline Expression apply_to(Op op, Kind kind, std::vector<Expression> operands) {
  return {op, kind, 0, std::move(operands)};
}
inline Condition equality(Expression left, Expression right) {
  return {Comparison::Equal, std::move(left), std::move(right)};
}
Expression small_number(int number, Kind kind);
Expression to_expression(Term term, Kind kind);

// Computes the portable operators whose operands are constants. A division by zero stays as it is.
void fold_constants(Expression& expression);
// Replaces each variable by its entry in `terms`.
void substitute(Expression& expression, const std::vector<Term>& terms);
// Makes each operator give what it would in a 32-bit word.
void wrap_to_32_bits(Expression& expression);

}  // namespace xlog::lowering
