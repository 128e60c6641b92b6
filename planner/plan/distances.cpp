#include "planner/plan/distances.hpp"

#include <algorithm>
#include <cmath>

#include "planner/ir/arithmetic.hpp"
#include "planner/ir/expressions.hpp"
#include "planner/plan/solve.hpp"

namespace xlog {
namespace {

using lowering::apply_to;

// Rounding keeps `a - b <= c` from being solved exactly. But it implies `a <= b + d` and `a - d <= b` for the next
// float d after c, since rounding keeps the order.
void add_float_limits(std::vector<Condition>& limits, const Expression& gap, double most, bool both_ways) {
  if (most < 0 || !std::isfinite(2 * most) || std::ranges::any_of(gap.operands, &Expression::is_constant)) return;
  const Expression slack = Expression::constant(from_float(std::nextafter(most, INFINITY)), Kind::Float);
  for (std::size_t side = 0; side < (both_ways ? 2 : 1); ++side) {
    const Expression& a = gap.operands[side];
    const Expression& b = gap.operands[1 - side];
    limits.push_back({Comparison::LessEqual, a, apply_to(Op::Add, Kind::Float, {b, slack})});
    limits.push_back({Comparison::LessEqual, apply_to(Op::Subtract, Kind::Float, {a, slack}), b});
  }
}

// Above what rounding and underflow can take from a square or a root.
double generous(double limit) { return limit * (1 + 0x1p-30) + 0x1p-500; }

bool is_power(const Expression& e, double exponent) {
  if (e.op != Op::Power || !e.operands[1].is_constant()) return false;
  return apply(Op::Convert, Kind::Float, e.kind, e.operands[1].value, 0) == from_float(exponent);
}

// Takes a sum apart whose terms are never negative, so that each is within the sum's limit.
class Coordinates {
 public:
  Coordinates(const Query& query, const KnownBounds& known) : query_(query), known_(known) {}

  // False if it is no such sum.
  bool limit(const Expression& written, double most) {
    const Expression& e = definition(written);
    if ((e.kind != Kind::Signed && e.kind != Kind::Float) || parts_left_-- <= 0) return false;
    if (e.op == Op::Add) return limit(e.operands[0], most) && limit(e.operands[1], most);
    if (e.op == Op::SquareRoot || is_power(e, 0.5)) return limit(e.operands[0], generous(most * most));
    if (e.op == Op::Convert && e.kind == Kind::Float) return limit(e.operands[0], generous(most));
    if (e.op == Op::Abs) return limit_gap(definition(e.operands[0]), generous(most), 56);
    const bool is_square = is_power(e, 2) || (e.op == Op::Multiply && e.operands[0] == e.operands[1]);
    return is_square && limit_gap(definition(e.operands[0]), generous(std::sqrt(most)), 28);
  }

  std::vector<Condition> limits;

 private:
  const Expression& definition(const Expression& e) const {
    const auto defines = [&](const Condition& c) {
      return c.comparison == Comparison::Equal && e.is_variable() && (c.left == e || c.right == e);
    };
    const auto found = std::ranges::find_if(query_.conditions, defines);
    return found == query_.conditions.end() ? e : found->left == e ? found->right : found->left;
  }

  // An integer must fit in that many bits, for no sum of the terms to wrap around.
  bool limit_gap(const Expression& gap, double most, int bits) {
    if (gap.op != Op::Subtract || lowering::any_part(gap, lowering::needs_guard)) return false;
    if (gap.kind == Kind::Float) {
      add_float_limits(limits, gap, most, true);
      return true;
    }
    const BoundsInference inference = infer_from_definitions(query_, known_);
    const Value reach = Value{1} << bits;
    const Bounds safe{sign_bit - reach, sign_bit + reach};
    if (!is_far_from_overflow(gap, inference) || (inference.of(gap) | safe) != safe) return false;
    // Even a limit that excludes nothing is added, since `never_wraps` is what ties the plan to these bounds.
    const auto longest = static_cast<std::int64_t>(std::min(most, static_cast<double>(reach)));
    const Expression end = Expression::constant(from_signed(longest), Kind::Signed);
    for (const Expression& side : {gap, apply_to(Op::Negate, Kind::Signed, {gap})})
      limits.push_back({.comparison = Comparison::LessEqual, .left = side, .right = end, .never_wraps = true});
    return true;
  }

  const Query& query_;
  const KnownBounds& known_;
  int parts_left_ = 64;
};

}  // namespace

void open_distances(Query& query) {
  std::vector<Condition> limits;
  for (Condition& limit : query.conditions) {
    if (limit.comparison < Comparison::Less) continue;
    const bool is_distance = limit.left.op == Op::Abs;
    const Expression& gap = is_distance ? limit.left.operands[0] : limit.left;
    if (is_distance && gap.kind == Kind::Signed) {
      limits.emplace_back(limit).left.op = Op::Negate;
      limit.left = Expression(gap);
    } else if (gap.kind == Kind::Float && gap.op == Op::Subtract && limit.right.is_constant()) {
      add_float_limits(limits, gap, to_float(limit.right.value), is_distance);
    }
  }
  query.conditions.insert(query.conditions.end(), limits.begin(), limits.end());
}

void limit_coordinates(Query& query, const KnownBounds& known) {
  for (std::size_t c = 0, given = query.conditions.size(); query.atoms.size() > 1 && c < given; ++c) {
    const Condition& limit = query.conditions[c];
    const bool is_open = limit.left.op == Op::Abs && limit.left.operands[0].op == Op::Subtract;
    if (limit.comparison < Comparison::Less || !limit.right.is_constant() || is_open) continue;
    const double most = to_float(apply(Op::Convert, Kind::Float, limit.left.kind, limit.right.value, 0));
    Coordinates coordinates(query, known);
    if (std::isnan(most) || most < 0 || !coordinates.limit(limit.left, most)) continue;
    // The rest of a rewritten query has them already.
    for (Condition& implied : coordinates.limits) {
      const auto is_same = [&](const Condition& known_limit) {
        return known_limit.comparison >= Comparison::Less && known_limit.left == implied.left &&
               known_limit.right == implied.right;
      };
      if (std::ranges::none_of(query.conditions, is_same)) query.conditions.push_back(std::move(implied));
    }
  }
}

}  // namespace xlog
