// Runs a level's steps on several rows at once, so that they share the cost of interpreting each step.
//
// A batch has `rows` rows, at most as many as its `Mask` has bits, and at(reg, i) is a register of row i. Arithmetic
// goes on for rows that have failed, so every row must start with real values.
#pragma once

#include "engine/backend/kernels/join.hpp"

namespace xlog {

// One row's registers.
template <class Batch>
struct RowOf {
  const Batch& batch;
  std::uint32_t row;

  XLOG_INLINE Value& operator[](Register reg) const { return batch.at(reg, row); }
};

template <class Batch, class Test>
XLOG_INLINE typename Batch::Mask rows_where(const Test& test) {
  typename Batch::Mask mask = 0;
  for (std::uint32_t i = 0; i < Batch::rows; ++i) mask |= static_cast<typename Batch::Mask>(test(i)) << i;
  return mask;
}

template <class Batch>
XLOG_INLINE void load_batch_constants(const JoinView& join, const Batch& batch) {
  for (std::uint32_t i = 0; i < Batch::rows; ++i) load_constants(join, RowOf<Batch>{batch, i});
}

// All values are made before any is stored, since the compiler cannot know that the stores leave the inputs alone.
template <class Batch, class Make>
XLOG_INLINE void fill_register(const Batch& batch, Register reg, const Make& make) {
  Value values[Batch::rows];
  for (std::uint32_t i = 0; i < Batch::rows; ++i) values[i] = make(i);
  for (std::uint32_t i = 0; i < Batch::rows; ++i) batch.at(reg, i) = values[i];
}

template <Op Operator, class Batch>
XLOG_INLINE void apply_to_batch(const Step& step, const Batch& batch) {
  const Value bias = step.kind == Kind::Signed ? sign_bit : 0;
  fill_register(batch, step.out, [&](std::uint32_t i) {
    return arithmetic::on_integers(Operator, bias != 0, batch.at(step.a, i) ^ bias, batch.at(step.b, i) ^ bias) ^ bias;
  });
}

// Dividing in 32 bits is several times quicker. False if some operand needs more, or is zero.
template <class Batch>
XLOG_INLINE bool divide_narrow(const Step& step, const Batch& batch) {
  const Value bias = step.kind == Kind::Signed ? sign_bit : 0;
  std::uint32_t a[Batch::rows];
  std::uint32_t b[Batch::rows];
  Value all = 0;
  for (std::uint32_t i = 0; i < Batch::rows; ++i) {
    const Value dividend = batch.at(step.a, i) ^ bias;
    const Value divisor = batch.at(step.b, i) ^ bias;
    all |= dividend | divisor | (divisor - 1);
    a[i] = dividend;
    b[i] = divisor;
  }
  if (all > UINT32_MAX) return false;
  fill_register(batch, step.out, [&](std::uint32_t i) {
    const std::uint32_t quotient = a[i] / b[i];
    return (step.op == Op::Divide ? quotient : a[i] - quotient * b[i]) ^ bias;
  });
  return true;
}

// False for an operator that is not among the common ones.
template <class Batch>
XLOG_INLINE bool apply_to_integers(const Step& step, const Batch& batch) {
  if (step.action != Step::Action::Apply || step.kind == Kind::Float) return false;
  switch (step.op) {
    case Op::Add: apply_to_batch<Op::Add>(step, batch); break;
    case Op::Subtract: apply_to_batch<Op::Subtract>(step, batch); break;
    case Op::Multiply: apply_to_batch<Op::Multiply>(step, batch); break;
    case Op::Divide:
    case Op::Modulo: return divide_narrow(step, batch);
    case Op::BitAnd: apply_to_batch<Op::BitAnd>(step, batch); break;
    case Op::BitOr: apply_to_batch<Op::BitOr>(step, batch); break;
    case Op::BitXor: apply_to_batch<Op::BitXor>(step, batch); break;
    default: return false;
  }
  return true;
}

template <class Batch>
XLOG_INLINE typename Batch::Mask compare_batch(const Step& step, const Batch& batch) {
  const auto where = [&](Comparison comparison) {
    return rows_where<Batch>(
        [&](std::uint32_t i) { return holds(comparison, batch.at(step.a, i), batch.at(step.b, i)); });
  };
  switch (step.comparison) {
    case Comparison::Equal: return where(Comparison::Equal);
    case Comparison::NotEqual: return where(Comparison::NotEqual);
    case Comparison::Less: return where(Comparison::Less);
    default: return where(Comparison::LessEqual);
  }
}

// The rows that pass.
template <class Batch>
XLOG_INLINE typename Batch::Mask run_steps_on_batch(const JoinView& join, const Level& level, const Batch& batch) {
  using Mask = typename Batch::Mask;
  auto alive = static_cast<Mask>(low_bits(Batch::rows));
  for (std::uint32_t s = level.first_step, end = s + level.steps; s < end && alive != 0; ++s) {
    const Step step = join.steps[s];
    if (step.action == Step::Action::Compare) {
      alive &= compare_batch(step, batch);
    } else if (step.action == Step::Action::Decode) {
      const Value* values = join.domains[step.b].data;
      fill_register(batch, step.out, [&](std::uint32_t i) { return values[batch.at(step.a, i)]; });
    } else if (!apply_to_integers(step, batch)) {
      for (Mask rest = alive; rest != 0; rest &= rest - 1) {
        const std::uint32_t row = first_one(rest);
        if (!run_step(join, step, RowOf<Batch>{batch, row})) alive &= ~(Mask{1} << row);
      }
    }
  }
  return alive;
}

}  // namespace xlog
