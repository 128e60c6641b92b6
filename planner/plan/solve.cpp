#include "planner/plan/solve.hpp"

#include <algorithm>

#include "planner/ir/expressions.hpp"

namespace xlog {
namespace {

using lowering::apply_to;

Solution borrowed(const Expression& expression) { return {Solution(), &expression}; }

bool is_linear_step(const Expression& e) {
  return e.kind <= Kind::Unsigned &&
         (e.op == Op::Add || e.op == Op::Subtract || e.op == Op::Negate || e.op == Op::Wrap32);
}

bool is_product(const Expression& e) { return e.kind <= Kind::Unsigned && e.op == Op::Multiply; }

// The one variable of the condition that is not bound, if it stands there once.
std::optional<VariableId> only_unknown(const Condition& condition, const std::vector<bool>& bound) {
  std::size_t unknowns = 0;
  VariableId last = 0;
  for_each_variable(condition, [&](VariableId variable) {
    if (!bound[variable]) last = variable, ++unknowns;
  });
  return unknowns == 1 ? std::optional(last) : std::nullopt;
}

Expression as_kind(Kind kind, Expression e) { return e.kind == kind ? e : apply_to(Op::Convert, kind, {std::move(e)}); }

// `leaf`, which is the unknown or the value behind its dense id, compares with `value` as its side did with the other.
struct Isolated {
  const Expression* leaf = nullptr;
  Expression value;
  bool flipped = false;  // Or the other way round.
  bool has_moved = false;
};

// What `value` becomes when a positive factor leaves the other side. A binding is dropped where it divides by zero.
Expression divided(const Expression& value, const Expression& factor, Comparison comparison, bool is_upper) {
  const Kind kind = factor.kind;
  Expression rest = apply_to(Op::Modulo, kind, {value, factor});
  if (comparison == Comparison::Equal) {
    const Expression is_whole = apply_to(Op::LogicalNot, kind, {std::move(rest)});
    return apply_to(Op::Divide, kind, {value, apply_to(Op::Multiply, kind, {factor, is_whole})});
  }
  const bool rounds_up = (comparison == Comparison::Less) == is_upper;
  if (rounds_up) rest = apply_to(Op::Negate, kind, {std::move(rest)});
  const Expression minus_one_if_negative = apply_to(Op::ShiftRight, kind, {rest, lowering::small_number(63, kind)});
  return apply_to(rounds_up ? Op::Subtract : Op::Add, kind,
                  {apply_to(Op::Divide, kind, {value, factor}), minus_one_if_negative});
}

// The terms change sides in the arithmetic of `kind`.
std::optional<Isolated> isolate(const Condition& condition, const std::vector<bool>& bound, Kind kind) {
  const bool on_left = !all_bound(condition.left, bound);
  const Expression* side = on_left ? &condition.left : &condition.right;
  const auto next = [&](const Expression* e) { return &e->operands[all_bound(e->operands[0], bound) ? 1 : 0]; };
  const Expression* leaf = side;
  int factors_left = condition.factors_move ? 2 : 0;  // Each doubles the solution.
  for (;; leaf = next(leaf)) {
    if (is_product(*leaf) ? factors_left-- == 0
                          : !is_linear_step(*leaf) || (leaf->op == Op::Wrap32 && !condition.never_wraps))
      break;
  }
  if (!leaf->is_variable() && leaf->op != Op::Decode) return std::nullopt;

  Isolated result{leaf, on_left ? condition.right : condition.left, !on_left, side != leaf};
  Expression& value = result.value;
  if (result.has_moved) value = as_kind(kind, std::move(value));
  for (; side != leaf; side = next(side)) {
    if (side->op == Op::Wrap32) continue;
    const bool is_first = next(side) == side->operands.data();
    const Expression sibling =
        side->op == Op::Negate ? lowering::small_number(0, kind) : as_kind(kind, side->operands[is_first ? 1 : 0]);
    if (side->op == Op::Multiply) {
      value = divided(value, sibling, condition.comparison, !result.flipped);
    } else if (side->op == Op::Add) {
      value = apply_to(Op::Subtract, kind, {std::move(value), sibling});
    } else if (side->op == Op::Subtract && is_first) {
      value = apply_to(Op::Add, kind, {std::move(value), sibling});
    } else {
      value = apply_to(Op::Subtract, kind, {sibling, std::move(value)});
      result.flipped = !result.flipped;
    }
  }
  return result;
}

// The same for `ord` of the unknown. No id comes near the greatest number, so the other side may stop short of that.
std::optional<Isolated> isolate_id(const Condition& condition, const std::vector<bool>& bound) {
  const bool on_left = !all_bound(condition.left, bound);
  const Expression& side = on_left ? condition.left : condition.right;
  if (side.op != Op::Reinterpret || side.kind != Kind::Signed) return std::nullopt;
  const Expression& id = side.operands[0];
  if (id.kind < Kind::Symbol || (!id.is_variable() && id.op != Op::Decode)) return std::nullopt;
  const Expression far = Expression::constant(from_signed(INT64_MAX - 1), Kind::Signed);
  return Isolated{&id, apply_to(Op::Min, Kind::Signed, {on_left ? condition.right : condition.left, far}), !on_left,
                  true};
}

Solution in_ids(const Expression& leaf, Expression value, Comparison comparison) {
  if (leaf.op == Op::Decode) {
    const Expression how = Expression::constant(static_cast<Value>(comparison), Kind::Unsigned);
    value = {Op::Encode, leaf.kind, leaf.value, {std::move(value), how}};
  }
  return std::make_shared<Expression>(std::move(value));
}

// Whether each of its products is far from overflow, and has a positive factor beside any that could be unknown.
bool has_positive_factors(const Expression& e, const BoundsInference& inference) {
  if (!is_product(e) && !is_linear_step(e)) return true;
  for (std::size_t i = 0; is_product(e) && i < 2; ++i) {
    const Expression& factor = e.operands[1 - i];
    const bool is_positive = inference.of(factor).low > lowering::small_number(0, factor.kind).value;
    if (!is_far_from_overflow(factor, inference) || !(is_positive || e.operands[i].is_constant())) return false;
  }
  return std::ranges::all_of(e.operands,
                             [&](const Expression& operand) { return has_positive_factors(operand, inference); });
}

bool is_definition(const Query& query, const Condition& c) {
  const auto is_defined = [&](const Expression& side) {
    return side.is_variable() &&
           std::ranges::none_of(query.atoms, [&](const Atom& atom) { return mentions(atom.terms, side.value); });
  };
  return c.comparison == Comparison::Equal && (is_defined(c.left) || is_defined(c.right));
}

}  // namespace

bool is_far_from_overflow(const Expression& e, const BoundsInference& inference) {
  constexpr Value reach = Value{1} << 56;
  const Bounds bounds = inference.of(e);
  const Bounds safe = e.kind == Kind::Signed ? Bounds{sign_bit - reach, sign_bit + reach} : Bounds{0, reach};
  if (e.kind > Kind::Unsigned || bounds.empty() || (bounds | safe) != safe) return false;
  if (e.op == Op::Wrap32 && bounds != inference.of(e.operands[0])) return false;
  return !is_linear_step(e) || std::ranges::all_of(e.operands, [&](const Expression& operand) {
    return is_far_from_overflow(operand, inference);
  });
}

std::optional<Assignment> as_assignment(const Condition& condition, const std::vector<bool>& bound) {
  if (condition.comparison != Comparison::Equal || condition.comes_last) return std::nullopt;
  const std::optional<VariableId> unknown = only_unknown(condition, bound);
  if (!unknown) return std::nullopt;
  if (condition.left.is_variable() && condition.left.value == *unknown) return {{*unknown, borrowed(condition.right)}};
  if (condition.right.is_variable() && condition.right.value == *unknown) return {{*unknown, borrowed(condition.left)}};
  std::optional<Isolated> solved = isolate(condition, bound, condition.left.kind);
  if (!solved) return std::nullopt;
  return {{*unknown, in_ids(*solved->leaf, std::move(solved->value), Comparison::Equal)}};
}

std::optional<Limit> as_limit(const Condition& condition, VariableId variable, const std::vector<bool>& bound) {
  if (condition.comparison < Comparison::Less || only_unknown(condition, bound) != variable) return std::nullopt;
  const bool strict = condition.comparison == Comparison::Less;
  const auto is_it = [&](const Expression& side) { return side.is_variable() && side.value == variable; };
  if (is_it(condition.left)) return Limit{borrowed(condition.right), true, strict};
  if (is_it(condition.right)) return Limit{borrowed(condition.left), false, strict};
  std::optional<Isolated> solved = isolate(condition, bound, Kind::Signed);
  if (solved && solved->has_moved && !condition.never_wraps) return std::nullopt;
  if (!solved) solved = isolate_id(condition, bound);
  if (!solved) return std::nullopt;

  // The result has the form `lower <= variable` or `variable < upper`, which also suits a limit outside the domain.
  const bool is_upper = !solved->flipped;
  const bool is_past = strict != is_upper;
  Expression value = std::move(solved->value);
  if (solved->has_moved) {
    if (is_past) value = apply_to(Op::Add, Kind::Signed, {std::move(value), lowering::small_number(1, Kind::Signed)});
    if (solved->leaf->kind != Kind::Signed)
      value = as_kind(Kind::Unsigned,
                      apply_to(Op::Max, Kind::Signed, {std::move(value), lowering::small_number(0, Kind::Signed)}));
  }
  const Comparison counted = is_past && !solved->has_moved ? Comparison::LessEqual : Comparison::Less;
  return Limit{in_ids(*solved->leaf, std::move(value), counted), is_upper, is_upper};
}

BoundsInference infer_from_definitions(const Query& query, const KnownBounds& known) {
  Query defined{.atoms = query.atoms, .variables = query.variables};
  for (const Condition& c : query.conditions) {
    if (is_definition(query, c)) defined.conditions.push_back(c);
  }
  return {defined, known};
}

void mark_safe_arithmetic(Query& query, const KnownBounds& known) {
  const auto has_sum = [](const Condition& c) {
    return is_linear_step(c.left) || is_linear_step(c.right) || is_product(c.left) || is_product(c.right);
  };
  if (std::ranges::none_of(query.conditions, has_sum)) return;
  const BoundsInference inference = infer_from_definitions(query, known);
  for (Condition& c : query.conditions) {
    c.never_wraps =
        c.never_wraps || (has_sum(c) && !is_definition(query, c) && is_far_from_overflow(c.left, inference) &&
                          is_far_from_overflow(c.right, inference));
    c.factors_move = c.factors_move || (c.never_wraps && has_positive_factors(c.left, inference) &&
                                        has_positive_factors(c.right, inference));
  }
}

}  // namespace xlog
