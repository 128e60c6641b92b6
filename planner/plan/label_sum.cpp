#include "planner/plan/label_sum.hpp"

#include "planner/ir/expressions.hpp"
#include "planner/plan/literals.hpp"
#include "planner/plan/split.hpp"

namespace xlog {
namespace {

// Integers wrap around, so their sums and products may be taken in any order.
std::vector<Term> sum_in_column(StreamPlan& plan, const std::vector<bool>& bound, VariableId own, std::size_t column) {
  Query& rest = plan.rest;
  const Kind kind = plan.kind = rest.kinds[column];
  const Expression head = lowering::to_expression(rest.head[column], kind);
  // An equality on a variable that has its value already is a test, and no definition.
  const bool has_value = !head.is_variable() || bound[head.value] || head.value == own ||
                         std::ranges::count(plan.labels, rest.head[column], &StreamPlan::Label::term) != 0;
  const Expression term =
      has_value ? head : take_definition(rest, rest.head[column], {Op::Add, Op::Multiply}).value_or(head);
  rest.head[column] = Term::constant(0);
  const Op op = plan.op = term.op == Op::Multiply ? Op::Multiply : Op::Add;
  std::vector<Expression> operands = operands_of(term, op);

  std::vector<VariableId> unread{own};
  for (const StreamPlan::Label& label : std::exchange(plan.labels, {})) {
    if (std::ranges::count(unread, label.term.id()) != 0) return {};
    unread.push_back(label.term.id());
    const auto operand = std::ranges::find(operands, Expression::variable(label.term.id(), kind));
    if (operand == operands.end() || std::ranges::count(plan.labels, label.side, &StreamPlan::Label::side) != 0)
      continue;
    plan.labels.push_back(label);
    operands.erase(operand);
  }

  const Expression count = Expression::variable(rest.variables++, Kind::Unsigned);
  const Expression total = Expression::variable(rest.variables++, Kind::Unsigned);
  const auto apply = [&](Op how, std::vector<Expression> to) { return lowering::apply_to(how, kind, std::move(to)); };
  Expression value = apply(Op::Convert, {total});
  for (const Expression& operand : operands)
    value = apply(op, {value, op == Op::Add ? apply(Op::Multiply, {operand, apply(Op::Convert, {count})}) : operand});
  rest.aggregates[column] = Aggregate::None;
  multiply_sums(rest, count.value);
  rest.aggregates[column] = Aggregate::Sum;
  rest.head[column] = Term::variable(rest.variables++);
  rest.conditions.push_back(lowering::equality(Expression::variable(rest.head[column].id(), kind), value));

  const std::vector<std::uint32_t> uses = rest.occurrences();
  if (std::ranges::any_of(unread, [&](VariableId v) { return uses[v] != 0; })) return {};
  plan.yield = StreamPlan::Yield::Sums;
  return {Term::variable(count.value), Term::variable(total.value)};
}

}  // namespace

std::vector<Term> sum_labels(StreamPlan& plan, const std::vector<bool>& bound, VariableId own) {
  for (std::size_t c = 0; c < plan.rest.aggregates.size() && !plan.rest.visits_every_binding(); ++c) {
    if (plan.rest.aggregates[c] != Aggregate::Sum || plan.rest.kinds[c] == Kind::Float) continue;
    StreamPlan summing = plan;
    std::vector<Term> found = sum_in_column(summing, bound, own, c);
    if (found.empty()) continue;
    plan = std::move(summing);
    return found;
  }
  return {};
}

}  // namespace xlog
