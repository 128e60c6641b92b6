// A sum of floats must be rounded only once, which rules out most rewrites. One of small integers is not rounded at
// all.
#include <algorithm>
#include <cmath>

#include "planner/ir/arithmetic.hpp"
#include "planner/ir/expressions.hpp"
#include "planner/plan/literals.hpp"
#include "planner/plan/rewrites/query_rewrite.hpp"

namespace xlog {
namespace {

// Takes the conversion out of the condition that defines the column's term, if the integer is at most `most` in size.
bool sum_integers(Query& query, std::size_t column, const BoundsInference& bounds, double most) {
  const Term term = query.head[column];
  if (!term.is_variable() || query.occurrences()[term.id()] != 2) return false;
  for (Condition& condition : query.conditions) {
    if (condition.left != lowering::to_expression(term, Kind::Float) || condition.comparison != Comparison::Equal ||
        condition.right.op != Op::Convert || condition.right.operands[0].kind > Kind::Unsigned)
      continue;
    const Expression integer = condition.right.operands[0];
    const auto is_small = [&](Value value) {
      return std::abs(to_float(apply(Op::Convert, Kind::Float, integer.kind, value, 0))) <= most;
    };
    if (!is_small(bounds.of(integer).low) || !is_small(bounds.of(integer).high)) return false;
    query.kinds[column] = integer.kind;
    condition.left.kind = integer.kind;
    condition.right = integer;
    return true;
  }
  return false;
}

}  // namespace

std::optional<QueryRewrite> sum_as_integers(const RewriteInput& input) {
  const Query& query = input.query;
  if (!query.sums_floats() || (query.float_weight && query.float_weight->is_variable())) return std::nullopt;
  const BoundsInference bounds(query, input.known);
  Query part = query;
  part.float_weight.reset();
  const auto columns = static_cast<VariableId>(query.head.size());
  Query rest{.head = listed(std::vector(columns, true)),
             .kinds = query.kinds,
             .aggregates = query.aggregates,
             .variables = columns};
  rest.atoms = {{input.input_of_part(0), rest.head}};
  for (std::size_t c = 0; c < columns; ++c) {
    if (query.aggregates[c] != Aggregate::Sum || query.kinds[c] != Kind::Float) continue;
    if (!sum_integers(part, c, bounds, 0x1p52 / input.most_terms())) return std::nullopt;
    const Expression sum =
        lowering::to_expression(std::exchange(rest.head[c], Term::variable(rest.variables++)), part.kinds[c]);
    rest.conditions.push_back(lowering::equality(lowering::to_expression(rest.head[c], Kind::Float),
                                                 lowering::apply_to(Op::Convert, Kind::Float, {sum})));
  }
  if (!input.is_costly(input.model.ordered_work_per_row)) return std::nullopt;
  return QueryRewrite{"the floats are small integers, and are summed as such", {{part}}, rest};
}

}  // namespace xlog
