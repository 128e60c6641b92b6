#include "planner/plan/label_sum.hpp"

#include "planner/ir/expressions.hpp"
#include "planner/plan/literals.hpp"
#include "planner/plan/split.hpp"

namespace xlog {
namespace {

// Integers wrap around, so their sums and products may be taken in any order.
std::optional<Pattern::LabelSum> sum_of_column(const Pattern& triangle, std::size_t column, RelationId root) {
  Pattern::LabelSum sum{.kind = triangle.rest.kinds[column], .rest = triangle.rest};
  Query& rest = sum.rest;
  const Expression head = lowering::to_expression(rest.head[column], sum.kind);
  const auto binds_it = [&](const auto& entry) {
    return head.is_variable() && mentions(entry.second.head, head.value);
  };
  const Expression term = std::ranges::any_of(triangle.edges, binds_it)
                              ? head
                              : take_definition(rest, rest.head[column], {Op::Add, Op::Multiply}).value_or(head);
  rest.head[column] = Term::constant(0);
  sum.op = term.op == Op::Multiply ? Op::Multiply : Op::Add;
  std::vector<Expression> operands = operands_of(term, sum.op);

  std::vector<VariableId> unread{triangle.variables[2]};
  std::size_t e = 0;
  for (const auto& [ends, edge] : triangle.edges) {
    for (std::uint32_t c = 2; c < edge.head.size(); ++c) {
      if (std::ranges::count(unread, edge.head[c].id()) != 0) return std::nullopt;
      unread.push_back(edge.head[c].id());
      const auto operand = std::ranges::find(operands, Expression::variable(edge.head[c].id(), sum.kind));
      if (operand == operands.end() || sum.columns[e]) continue;
      sum.columns[e] = c;
      operands.erase(operand);
    }
    ++e;
  }

  const Expression count = Expression::variable(rest.variables++, Kind::Unsigned);
  const Expression total = Expression::variable(rest.variables++, Kind::Unsigned);
  const auto apply = [&](Op op, std::vector<Expression> to) { return lowering::apply_to(op, sum.kind, std::move(to)); };
  Expression value = apply(Op::Convert, {total});
  for (const Expression& operand : operands)
    value = apply(sum.op,
                  {value, sum.op == Op::Add ? apply(Op::Multiply, {operand, apply(Op::Convert, {count})}) : operand});
  rest.aggregates[column] = Aggregate::None;
  multiply_sums(rest, count.value);
  rest.aggregates[column] = Aggregate::Sum;
  rest.head[column] = Term::variable(rest.variables++);
  rest.conditions.push_back(lowering::equality(Expression::variable(rest.head[column].id(), sum.kind), value));

  const std::vector<std::uint32_t> uses = rest.occurrences();
  if (std::ranges::any_of(unread, [&](VariableId v) { return uses[v] != 0; })) return std::nullopt;
  rest.root = rest.atoms.size();
  rest.atoms.push_back({root,
                        {Term::variable(triangle.variables[0]), Term::variable(triangle.variables[1]),
                         Term::variable(count.value), Term::variable(total.value)}});
  return sum;
}

}  // namespace

std::optional<Pattern::LabelSum> find_label_sum(const Pattern& triangle, RelationId root) {
  const Query& rest = triangle.rest;
  for (std::size_t c = 0; c < rest.aggregates.size() && !rest.visits_every_binding(); ++c) {
    if (rest.aggregates[c] != Aggregate::Sum || rest.kinds[c] == Kind::Float) continue;
    if (std::optional<Pattern::LabelSum> sum = sum_of_column(triangle, c, root)) return sum;
  }
  return std::nullopt;
}

}  // namespace xlog
