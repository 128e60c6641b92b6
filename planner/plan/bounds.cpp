#include "planner/plan/bounds.hpp"

namespace xlog {
namespace {

__extension__ using Wide = __int128;

// An interval of the integers that values stand for, before wrapping.
struct Interval {
  Wide low;
  Wide high;
};

Wide bias(Kind kind) { return kind == Kind::Signed ? Wide{sign_bit} : 0; }
Interval decode(Bounds bounds, Kind kind) { return {bounds.low - bias(kind), bounds.high - bias(kind)}; }

Bounds encode(Interval interval, Kind kind) {
  const Wide low = interval.low + bias(kind);
  const Wide high = interval.high + bias(kind);
  if (low < 0 || high > Wide{~Value{0}}) return Bounds::all();
  return {static_cast<Value>(low), static_cast<Value>(high)};
}

Bounds of_integers(Op op, Kind kind, Interval a, Interval b) {
  const Wide small = Wide{1} << 62;
  switch (op) {
    case Op::Add: return encode({a.low + b.low, a.high + b.high}, kind);
    case Op::Subtract: return encode({a.low - b.high, a.high - b.low}, kind);
    case Op::Multiply: {
      if (std::max({-a.low, a.high, -b.low, b.high}) > small) break;
      const auto [low, high] = std::minmax({a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high});
      return encode({low, high}, kind);
    }
    case Op::Divide:
      if (b.low <= 0) break;
      return encode({std::min(a.low / b.low, a.low / b.high), std::max(a.high / b.low, a.high / b.high)}, kind);
    case Op::Modulo:
      if (b.low <= 0) break;
      return encode({a.low < 0 ? 1 - b.high : 0, b.high - 1}, kind);
    case Op::BitAnd:
      if (b.low < 0) break;
      return encode({0, b.high}, kind);
    default: break;
  }
  return Bounds::all();
}

Bounds of_one_operand(const Expression& expression, Bounds operand) {
  const Kind kind = expression.kind;
  if (operand.empty()) return {};
  if (std::max(kind, expression.operands[0].kind) > Kind::Unsigned) return Bounds::all();
  const Interval a = decode(operand, expression.operands[0].kind);
  if (expression.op == Op::Convert) return encode(a, kind);
  if (expression.op == Op::Negate) return encode({-a.high, -a.low}, kind);
  if (expression.op != Op::Wrap32) return Bounds::all();
  const Interval word = kind == Kind::Signed ? Interval{INT32_MIN, INT32_MAX} : Interval{0, UINT32_MAX};
  return encode(a.low >= word.low && a.high <= word.high ? a : word, kind);
}

}  // namespace

BoundsInference::BoundsInference(const Query& query, const KnownBounds& known)
    : known_(known), variables_(query.variables, Bounds::all()) {
  for (const Atom& atom : query.atoms) {
    const RowBounds& columns = known.input(atom.relation);
    for (std::size_t c = 0; c < columns.size(); ++c) {
      if (atom.terms[c].is_variable()) narrow(atom.terms[c].id(), columns[c]);
    }
  }
  // Any number of passes is sound. Two let a limit on a variable reach the values computed from it.
  for (int pass = 0; pass < 2; ++pass) {
    for (const Condition& condition : query.conditions) apply(condition);
  }
}

void BoundsInference::apply(const Condition& condition) {
  if (condition.comparison == Comparison::NotEqual) return;
  Bounds left = of(condition.left);
  Bounds right = of(condition.right);
  if (condition.comparison != Comparison::Equal) {
    if (left.empty() || right.empty()) return;
    left.high = ~Value{0};
    right.low = 0;
  }
  if (condition.left.is_variable()) narrow(condition.left.value, right);
  if (condition.right.is_variable()) narrow(condition.right.value, left);
}

Bounds BoundsInference::of(const Expression& expression) const {
  if (expression.is_variable()) return variables_[expression.value];
  if (expression.is_constant()) return {expression.value, expression.value};
  if (expression.op == Op::Decode) return (*known_.domains)[expression.value];
  if (makes_id(expression.op)) return expression.op == Op::MakeSymbol ? known_.symbols : known_.records;
  if (expression.op == Op::Rank) return Bounds::ids();
  if (expression.op >= Op::Rank) return Bounds::all();
  if (expression.operands.size() == 1) return of_one_operand(expression, of(expression.operands[0]));
  const Bounds a = of(expression.operands[0]);
  const Bounds b = of(expression.operands[1]);
  if (a.empty() || b.empty()) return {};
  if (expression.op == Op::Min || expression.op == Op::Max) return a | b;
  const Kind kind = expression.kind;
  if (kind != Kind::Signed && kind != Kind::Unsigned) return Bounds::all();
  return of_integers(expression.op, kind, decode(a, kind), decode(b, kind));
}

void widen(RowBounds& bounds, const RowBounds& other) {
  for (std::size_t c = 0; c < bounds.size(); ++c) bounds[c] = bounds[c] | other[c];
}

bool holds(const RowBounds& outer, const RowBounds& inner) {
  return std::ranges::equal(outer, inner, [](Bounds a, Bounds b) { return b.empty() || (a | b) == a; });
}

bool may_match(const Query& query, const KnownBounds& known) {
  const auto admits = [](Bounds column, Term term) {
    return !(term.is_constant() ? column & Bounds{term.value, term.value} : column).empty();
  };
  return std::ranges::all_of(query.atoms, [&](const Atom& atom) {
    return std::ranges::equal(known.input(atom.relation), atom.terms, admits);
  });
}

RowBounds head_bounds(const Query& query, const KnownBounds& known) {
  if (!may_match(query, known)) return RowBounds(query.head.size());
  const BoundsInference inference(query, known);
  RowBounds bounds;
  for (const Term& term : query.head) bounds.push_back(inference.of(term));
  if (std::ranges::any_of(bounds, &Bounds::empty)) return RowBounds(bounds.size());
  for (std::size_t c = 0; c < query.aggregates.size(); ++c) {
    if (query.aggregates[c] == Aggregate::Sum) bounds[c] = Bounds::all();
  }
  return bounds;
}

}  // namespace xlog
