// A sum of floats over a range, as sums of integers. Each float is cut into digits at fixed binary places. Those of one
// place add up without rounding, and the exact sum then takes the place's unit that many times.
#include <algorithm>
#include <cmath>

#include "planner/ir/expressions.hpp"
#include "planner/plan/literals.hpp"
#include "planner/plan/rewrites/query_rewrite.hpp"

namespace xlog {
namespace {

using lowering::equality;

constexpr int fraction_bits = 52;
constexpr int least_exponent = 128;  // Biased. Below it a unit could be subnormal.
constexpr int infinite_exponent = 2047;
constexpr int least_digit_bits = 8;
constexpr double bindings_per_row = 96;  // A sum takes so many in the time that cutting and indexing one float takes.

Expression as_unsigned(Value value) { return Expression::constant(value, Kind::Unsigned); }

Expression on_unsigned(Op op, Expression a, Expression b) {
  return lowering::apply_to(op, Kind::Unsigned, {std::move(a), std::move(b)});
}

// From a part that would sum floats in one column, those that sum their digits there, and have the unit as a last key.
class Digits {
 public:
  Digits(Query source, std::size_t column, int digit_bits)
      : source_(std::move(source)),
        column_(column),
        value_(lowering::to_expression(source_.head[column], Kind::Float)),
        bits_(lowering::apply_to(Op::Reinterpret, Kind::Unsigned, {value_})),
        exponent_(on_unsigned(Op::BitAnd, on_unsigned(Op::ShiftRight, bits_, as_unsigned(fraction_bits)),
                              as_unsigned(infinite_exponent))),
        digit_bits_(digit_bits) {}

  std::vector<Query> queries() const {
    // Zero, a tiny float and one that is not finite are their own units.
    const Expression offset = on_unsigned(Op::Subtract, exponent_, as_unsigned(least_exponent));
    const Expression ordinary = as_unsigned(infinite_exponent - least_exponent);
    std::vector<Query> all{with(value_, as_unsigned(1), true, {Comparison::LessEqual, ordinary, offset})};
    for (int nth = 0; nth * digit_bits_ < fraction_bits + digit_bits_; ++nth) {
      Query& query = all.emplace_back(with(unit(nth), digit(nth), nth == 0, {Comparison::Less, offset, ordinary}));
      if (nth != 0) query.conditions.push_back({Comparison::NotEqual, digit(nth), as_unsigned(0)});
    }
    return all;
  }

 private:
  Expression misalignment() const { return on_unsigned(Op::Modulo, exponent_, as_unsigned(digit_bits_)); }

  Expression unit(int nth) const {
    const Expression place = on_unsigned(Op::Add, on_unsigned(Op::Subtract, exponent_, misalignment()),
                                         as_unsigned(nth * digit_bits_ - fraction_bits));
    const Expression magnitude = on_unsigned(Op::ShiftLeft, place, as_unsigned(fraction_bits));
    return lowering::apply_to(
        Op::Reinterpret, Kind::Float,
        {on_unsigned(Op::BitOr, magnitude, on_unsigned(Op::BitAnd, bits_, as_unsigned(sign_bit)))});
  }

  Expression digit(int nth) const {
    constexpr Value leading_one = Value{1} << fraction_bits;
    const Expression significand =
        on_unsigned(Op::BitOr, on_unsigned(Op::BitAnd, bits_, as_unsigned(leading_one - 1)), as_unsigned(leading_one));
    const Expression down = on_unsigned(
        Op::Min, on_unsigned(Op::Subtract, as_unsigned(nth * digit_bits_), misalignment()), as_unsigned(63));
    const Expression moved = nth == 0 ? on_unsigned(Op::ShiftLeft, significand, misalignment())
                                      : on_unsigned(Op::ShiftRight, significand, down);
    return on_unsigned(Op::BitAnd, moved, as_unsigned((Value{1} << digit_bits_) - 1));
  }

  // Other sums must meet each row only once.
  Query with(const Expression& unit, const Expression& times, bool is_first, Condition condition) const {
    Query query = source_;
    const auto define = [&](const Expression& value) {
      query.conditions.push_back(equality(Expression::variable(query.variables, value.kind), value));
      return Term::variable(query.variables++);
    };
    for (std::size_t c = 0; c < query.head.size() && !is_first; ++c) {
      if (query.aggregates[c] == Aggregate::Sum)
        query.head[c] = Term::constant(lowering::small_number(0, query.kinds[c]).value);
    }
    query.head[column_] = define(times);
    query.head.push_back(define(unit));
    query.kinds.push_back(Kind::Float);
    query.aggregates.push_back(Aggregate::None);
    query.conditions.push_back(std::move(condition));
    return query;
  }

  Query source_;
  std::size_t column_;
  Expression value_;
  Expression bits_;
  Expression exponent_;
  int digit_bits_;
};

std::optional<std::size_t> only_sum_of_floats(const Query& query) {
  Columns sums = first_columns(query.aggregates.size());
  std::erase_if(sums, [&](auto c) { return query.aggregates[c] != Aggregate::Sum || query.kinds[c] != Kind::Float; });
  return sums.size() == 1 ? std::optional(sums[0]) : std::nullopt;
}

// Makes each summary of the rest ask for one unit, which is in that column of its part.
void add_unit_key(Query& rest, Term unit, std::uint32_t column) {
  for (Summary& summary : rest.summaries) {
    summary.order.insert(summary.order.begin(), column);
    ++summary.keys;
  }
  for (Condition& condition : rest.conditions) {
    std::vector<Expression>& operands = condition.right.operands;
    if (condition.right.op == Op::Summary)
      operands.insert(operands.begin(), lowering::to_expression(unit, Kind::Unsigned));
  }
}

}  // namespace

std::optional<QueryRewrite> sum_by_digits(const RewriteInput& input) {
  const Query& query = input.query;
  const std::optional<std::size_t> summed = only_sum_of_floats(query);
  if (!summed || query.float_weight != Term::constant(1) || query.has_short_ranges || !query.summaries.empty())
    return std::nullopt;
  // So that all the digits of one group fit a word.
  const auto digit_bits = static_cast<int>(std::max(0.0, 62 - std::log2(input.most_terms())));
  if (digit_bits < least_digit_bits) return std::nullopt;
  Query whole = query;
  whole.float_weight.reset();
  whole.kinds[*summed] = Kind::Unsigned;
  std::optional<QueryRewrite> rewrite = aggregate_range(input.on(whole));
  if (!rewrite || rewrite->parts.empty()) return std::nullopt;

  // The part must sum the very term, and not a factor of it.
  Query& rest = rewrite->rest;
  const Query& source = rewrite->parts[0][0];
  const auto sum = std::ranges::find_if(rest.conditions, [&](const Condition& condition) {
    return condition.right.op == Op::Summary &&
           condition.left == lowering::to_expression(rest.head[*summed], Kind::Unsigned);
  });
  if (sum == rest.conditions.end()) return std::nullopt;
  const std::uint32_t column = rest.summaries[sum->right.value].column;
  if (source.head[column] != query.head[*summed]) return std::nullopt;

  const auto columns = static_cast<VariableId>(source.head.size());
  const Query units{.head = {Term::variable(columns)},
                    .atoms = {{input.input_of_part(0), listed(std::vector(columns + 1, true))}},
                    .variables = columns + 1};
  const Term unit = Term::variable(rest.variables++);
  add_unit_key(rest, unit, columns);
  rest.atoms.push_back({input.input_of_part(rewrite->parts.size()), {unit}});
  rest.kinds = query.kinds;
  rest.float_weight = std::exchange(rest.head[*summed], unit);
  if (input.model.least_work != 0) {
    rewrite->counted = {query};
    rewrite->least_bindings = bindings_per_row * static_cast<double>(input.inputs[source.atoms[0].relation].rows);
  }
  rewrite->method = "the floats are cut into digits, which are summed over ranges of an index, if those are long";
  rewrite->parts[0] = Digits(source, column, digit_bits).queries();
  rewrite->parts.push_back({units});
  return rewrite;
}

}  // namespace xlog
