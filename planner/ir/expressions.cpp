#include "planner/ir/expressions.hpp"

#include "planner/ir/arithmetic.hpp"

namespace xlog::lowering {
namespace {

std::strong_ordering compare(const Expression& a, const Expression& b) {
  const std::strong_ordering top = std::tie(a.op, a.kind, a.value) <=> std::tie(b.op, b.kind, b.value);
  return top != 0 ? top
                  : std::lexicographical_compare_three_way(a.operands.begin(), a.operands.end(), b.operands.begin(),
                                                           b.operands.end(), compare);
}

bool can_leave_32_bits(const Expression& expression) {
  switch (expression.op) {
    case Op::Add:
    case Op::Subtract:
    case Op::Multiply:
    case Op::Divide:
    case Op::Power:
    case Op::Negate:
    case Op::Abs:
    case Op::SquareRoot:
    case Op::Exp:
    case Op::Log:
    case Op::Sin:
    case Op::Cos:
    case Op::BitNot:
    case Op::ShiftLeft:
    case Op::ShiftRightUnsigned:
    case Op::Convert: return true;
    case Op::Reinterpret: return expression.kind <= Kind::Unsigned && expression.operands[0].kind <= Kind::Unsigned;
    default: return false;
  }
}

void mask(Expression& expression, std::uint64_t bits) {
  const Kind kind = expression.kind;
  Expression constant = Expression::constant(arithmetic::from_machine(kind, bits), kind);
  expression = apply_to(Op::BitAnd, kind, {std::move(expression), std::move(constant)});
}

}  // namespace

bool is_risky_division(const Expression& expression) {
  if ((expression.op != Op::Divide && expression.op != Op::Modulo) || expression.kind == Kind::Float) return false;
  const Expression& divisor = expression.operands[1];
  return !divisor.is_constant() || divides_by_zero(expression.op, expression.kind, divisor.value);
}

bool needs_guard(const Expression& expression) {
  const Op op = expression.op;
  return op == Op::FromString || op == Op::Call || op == Op::Fold || op == Op::Counter || is_risky_division(expression);
}

bool InSomeOrder::operator()(const Expression& a, const Expression& b) const { return compare(a, b) < 0; }

bool InSomeOrder::operator()(const Condition& a, const Condition& b) const {
  if (a.comparison != b.comparison) return a.comparison < b.comparison;
  const std::strong_ordering left = compare(a.left, b.left);
  return (left != 0 ? left : compare(a.right, b.right)) < 0;
}

bool InSomeOrder::operator()(const Atom& a, const Atom& b) const {
  if (a.relation != b.relation) return a.relation < b.relation;
  const auto key = [](Term term) { return std::pair(term.form, term.value); };
  return std::ranges::lexicographical_compare(a.terms, b.terms, {}, key, key);
}

Expression small_number(int number, Kind kind) {
  return Expression::constant(arithmetic::convert(kind, Kind::Signed, from_signed(number)), kind);
}

Expression to_expression(Term term, Kind kind) {
  return term.is_variable() ? Expression::variable(term.id(), kind) : Expression::constant(term.value, kind);
}

void fold_constants(Expression& expression) {
  std::vector<Expression>& operands = expression.operands;
  if (operands.empty()) return;
  for (Expression& operand : operands) fold_constants(operand);
  const bool is_cast = expression.op == Op::Convert || expression.op == Op::Reinterpret;
  if (is_cast && operands[0].kind == expression.kind) {
    Expression operand = std::move(operands[0]);
    expression = std::move(operand);
    return;
  }
  if (expression.op >= Op::Rank || is_risky_division(expression)) return;
  if (!std::ranges::all_of(operands, &Expression::is_constant)) return;
  const Value value = apply(expression.op, expression.kind, operands[0].kind, operands[0].value, operands.back().value);
  expression = Expression::constant(value, expression.kind);
}

void substitute(Expression& expression, const std::vector<Term>& terms) {
  if (expression.is_variable()) expression = to_expression(terms[expression.value], expression.kind);
  for (Expression& operand : expression.operands) substitute(operand, terms);
}

void wrap_to_32_bits(Expression& expression) {
  for (Expression& operand : expression.operands) wrap_to_32_bits(operand);
  const Op op = expression.op;
  if (op == Op::ShiftLeft || op == Op::ShiftRight || op == Op::ShiftRightUnsigned) mask(expression.operands[1], 31);
  if (op == Op::Reinterpret && std::max(expression.kind, expression.operands[0].kind) == Kind::Float &&
      expression.kind != expression.operands[0].kind)
    expression.op = Op::Reinterpret32;
  if (op == Op::ShiftRightUnsigned) mask(expression.operands[0], UINT32_MAX);
  if (!can_leave_32_bits(expression)) return;
  const Kind kind = expression.kind;
  expression = apply_to(Op::Wrap32, kind, {std::move(expression)});
}

}  // namespace xlog::lowering
