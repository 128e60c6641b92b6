#include "planner/rewrite/recursion/offsets.hpp"

#include <utility>
#include "planner/ir/expressions.hpp"

namespace xlog::lowering {
namespace {

// It takes the place of the variable in a term that has none.
constexpr Value number_zero = ~Value{0};

struct Linear {
  Value variable = number_zero;
  std::uint64_t constant = 0;
};

std::uint64_t bias_of(Kind kind) { return kind == Kind::Signed ? sign_bit : 0; }

std::optional<Linear> as_linear(const Expression& term) {
  if (term.is_variable()) return Linear{term.value};
  if (term.is_constant()) return Linear{number_zero, term.value ^ bias_of(term.kind)};
  if (term.op == Op::Wrap32) return as_linear(term.operands[0]);
  if (term.op != Op::Add && term.op != Op::Subtract) return std::nullopt;
  std::optional<Linear> left = as_linear(term.operands[0]);
  std::optional<Linear> right = as_linear(term.operands[1]);
  if (left && left->variable == number_zero && term.op == Op::Add) std::swap(left, right);
  if (!left || !right || right->variable != number_zero) return std::nullopt;
  return Linear{left->variable,
                term.op == Op::Add ? left->constant + right->constant : left->constant - right->constant};
}

}  // namespace

Offsets::Offsets(const Expression& origin, const std::vector<Condition>& conditions) : kind_(origin.kind) {
  if (learn(origin, 0)) learn(conditions);
}

Offsets Offsets::inside(const checked::Aggregate& aggregate) const {
  Offsets inner = *this;
  for (const VariableId id : aggregate.witnesses) inner.known_.erase(id);
  inner.learn(aggregate.body.conditions);
  return inner;
}

bool Offsets::learn(const Expression& term, std::uint64_t offset) {
  const std::optional<Linear> linear = as_linear(term);
  return linear && known_.try_emplace(linear->variable, offset - linear->constant).second;
}

void Offsets::learn(const std::vector<Condition>& conditions) {
  for (bool learnt = true; std::exchange(learnt, false);) {
    for (const Condition& c : conditions) {
      if (c.comparison != Comparison::Equal) continue;
      if (const std::optional<std::int64_t> offset = of(c.left)) learnt = learn(c.right, *offset) || learnt;
      if (const std::optional<std::int64_t> offset = of(c.right)) learnt = learn(c.left, *offset) || learnt;
    }
  }
}

std::optional<std::int64_t> Offsets::of(const Expression& term) const {
  const std::optional<Linear> linear = term.kind == kind_ ? as_linear(term) : std::nullopt;
  const auto found = linear ? known_.find(linear->variable) : known_.end();
  if (found == known_.end()) return std::nullopt;
  return static_cast<std::int64_t>(found->second + linear->constant);
}

std::optional<Value> Offsets::constant() const {
  const auto zero = known_.find(number_zero);
  return zero != known_.end() ? std::optional((0 - zero->second) ^ bias_of(kind_)) : std::nullopt;
}

std::vector<VariableId> Offsets::variables() const {
  std::vector<VariableId> ids;
  for (const auto& entry : known_) {
    if (entry.first != number_zero) ids.push_back(entry.first);
  }
  return ids;
}

Expression Offsets::shifted(Expression origin, std::int64_t offset) {
  if (offset == 0) return origin;
  const Kind kind = origin.kind;
  const std::uint64_t distance = offset < 0 ? 0 - static_cast<std::uint64_t>(offset) : offset;
  return apply_to(offset < 0 ? Op::Subtract : Op::Add, kind,
                  {std::move(origin), Expression::constant(distance ^ bias_of(kind), kind)});
}

}  // namespace xlog::lowering
