// Takes a term that depends on the order of two values case by case, so that each case is linear.
#include <algorithm>
#include <array>

#include "planner/plan/rewrites/body_branch.hpp"
#include "planner/plan/solve.hpp"

namespace xlog {
namespace {

// abs(a - b), min(a, b) or max(a, b) on integers.
struct OrderedPart {
  const Expression& whole;
  std::array<Expression, 2> operands;

  // Dense ids compare as their values do.
  Expression key(std::size_t side) const {
    const auto& [a, b] = operands;
    return a.op == Op::Decode && b.op == Op::Decode && a.value == b.value ? operands[side].operands[0] : operands[side];
  }
  Expression value_where_least_is(std::size_t side) const {
    if (whole.op == Op::Abs) return lowering::apply_to(Op::Subtract, whole.kind, {operands[1 - side], operands[side]});
    return operands[whole.op == Op::Min ? side : 1 - side];
  }
};

std::optional<OrderedPart> as_ordered_part(const Expression& e, const BoundsInference& bounds) {
  const bool is_distance = e.op == Op::Abs && e.kind == Kind::Signed && e.operands[0].op == Op::Subtract &&
                           is_far_from_overflow(e.operands[0], bounds);
  if (!is_distance && ((e.op != Op::Min && e.op != Op::Max) || e.kind >= Kind::Float)) return std::nullopt;
  const std::vector<Expression>& operands = is_distance ? e.operands[0].operands : e.operands;
  // Another rewrite may compare the words of two kinds. No inequality between those could be solved.
  if (operands[0].kind != e.kind || operands[1].kind != e.kind) return std::nullopt;
  return OrderedPart{e, {operands[0], operands[1]}};
}

void replace_part(Expression& e, const Expression& part, const Expression& value) {
  if (e == part) {
    e = value;
    return;
  }
  for (Expression& operand : e.operands) replace_part(operand, part, value);
}

// The bindings in which the operand on that side compares so with the other.
Query in_case(Query query, const OrderedPart& part, std::size_t side, Comparison comparison) {
  for (Condition& condition : query.conditions) {
    condition.never_wraps = condition.factors_move = false;
    replace_part(condition.left, part.whole, part.value_where_least_is(side));
    replace_part(condition.right, part.whole, part.value_where_least_is(side));
  }
  query.conditions.push_back({comparison, part.key(side), part.key(1 - side)});
  remove_plain_equalities(query);
  return query;
}

std::optional<QueryRewrite> by_cases_of(const RewriteInput& input, const OrderedPart& part) {
  const std::array keys{part.key(0), part.key(1)};
  const auto holds_both = [&](const Atom& atom) {
    return all_bound(part.whole, variables_of(atom, input.query.variables));
  };
  if (std::ranges::any_of(keys, &Expression::is_constant) || std::ranges::any_of(input.query.atoms, holds_both))
    return std::nullopt;
  Query query = input.query;
  const bool differ =
      std::erase_if(query.conditions, [&](const Condition& c) {
        return c.comparison == Comparison::NotEqual && std::ranges::is_permutation(std::array{c.left, c.right}, keys);
      }) != 0;
  std::vector<Query> cases{in_case(query, part, 0, differ ? Comparison::Less : Comparison::LessEqual),
                           in_case(query, part, 1, Comparison::Less)};
  for (Query& each : cases) {
    mark_safe_arithmetic(each, input.known);
    if (!aggregate_range(input.on(each)) && !separate_term(input.on(each))) return std::nullopt;
  }
  return QueryRewrite{"each order of two values is a case of its own, which a range can answer",
                      {std::move(cases)},
                      aggregate_again(query, input.input_of_part(0))};
}

}  // namespace

std::optional<QueryRewrite> split_by_order(const RewriteInput& input) {
  const Query& query = input.query;
  const auto may_split = [](const Expression& e) { return e.op == Op::Abs || e.op == Op::Min || e.op == Op::Max; };
  const auto has_cases = [&](const Condition& c) { return lowering::any_part(c, may_split); };
  // An operand becomes a condition, which must not fail for a binding that the body rules out.
  const auto needs_guard = [](const Condition& c) {
    return c.comes_last || lowering::any_part(c, lowering::needs_guard);
  };
  if (!may_aggregate_early(query) || query.sums_floats() || !query.uncounted.empty() ||
      std::ranges::none_of(query.conditions, has_cases) || std::ranges::any_of(query.conditions, needs_guard))
    return std::nullopt;
  const BoundsInference bounds(query, input.known);
  std::optional<QueryRewrite> rewrite;
  const auto splits = [&](const Expression& e) {
    if (const std::optional<OrderedPart> part = as_ordered_part(e, bounds)) rewrite = by_cases_of(input, *part);
    return rewrite.has_value();
  };
  for (const Condition& condition : query.conditions) {
    if (lowering::any_part(condition, splits)) break;
  }
  return rewrite;
}

}  // namespace xlog
