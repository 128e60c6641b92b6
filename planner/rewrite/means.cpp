#include "planner/rewrite/means.hpp"

#include "planner/ir/expressions.hpp"

namespace xlog::lowering {
namespace {

constexpr double mean_scale = 0x1p64;

Expression times_constant(Expression value, double factor) {
  return apply_to(Op::Multiply, Kind::Float, {std::move(value), Expression::constant(from_float(factor), Kind::Float)});
}

}  // namespace

Expression scaled_down(Expression term) { return times_constant(std::move(term), 1 / mean_scale); }

Expression is_finite_or_nan(Expression sum) {
  return apply_to(
      Op::Differs, Kind::Signed,
      {apply_to(Op::Abs, Kind::Float, {std::move(sum)}), Expression::constant(float_infinity, Kind::Float)});
}

Expression mean_of(Expression sum, Expression count) {
  return apply_to(Op::Divide, Kind::Float, {std::move(sum), apply_to(Op::Convert, Kind::Float, {std::move(count)})});
}

Expression mean_of_scaled(Expression scaled, Expression count) {
  return times_constant(mean_of(std::move(scaled), std::move(count)), mean_scale);
}

// No operator branches, so the bits of one mean or the other pass through a mask.
Expression mean_of(const Expression& sum, const Expression& count, Expression scaled) {
  const auto on_bits = [](Op op, std::vector<Expression> operands) {
    return apply_to(op, Kind::Signed, std::move(operands));
  };
  const Expression mask = on_bits(Op::Negate, {is_finite_or_nan(sum)});
  const Expression plain = on_bits(Op::Reinterpret, {mean_of(sum, count)});
  const Expression rescaled = on_bits(Op::Reinterpret, {mean_of_scaled(std::move(scaled), count)});
  return apply_to(Op::Reinterpret, Kind::Float,
                  {on_bits(Op::BitOr, {on_bits(Op::BitAnd, {plain, mask}),
                                       on_bits(Op::BitAnd, {rescaled, on_bits(Op::BitNot, {mask})})})});
}

}  // namespace xlog::lowering
