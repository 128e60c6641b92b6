// Sums of floats without rounding, so that the order of the terms cannot matter.
//
// A double is an integer times 2^-1074. The accumulator holds a window of that integer's 64-bit limbs, once for the
// positive terms and once for the negative, after a word of flags. A term outside the window makes the caller start
// again with a wider one.
#pragma once

#include <optional>
#include "engine/backend/kernels/portable.hpp"
#include "planner/ir/arithmetic_power.hpp"

namespace xlog {

struct SumWindow {
  std::uint32_t first = 15;  // 2^-114
  std::uint32_t limbs = 5;   // The highest takes only carries.

  XLOG_INLINE std::uint32_t words() const { return 1 + 2 * limbs; }
  static constexpr SumWindow widest() { return {0, 34}; }
};

namespace exact_sum {

inline constexpr Value has_plus_infinity = 1;
inline constexpr Value has_minus_infinity = 2;
inline constexpr Value fraction = (Value{1} << 52) - 1;
inline constexpr Value infinity = Value{0x7ff} << 52;

XLOG_INLINE void add_with_carry(Value* limb, Value term) {
  while (term != 0) term = atomic_add(limb++, term) + term < term ? 1 : 0;
}

// Adds the term `times` times, which is not zero. False if it does not fit the window.
XLOG_HD XLOG_OUT_OF_LINE inline bool add(Value* sum, SumWindow window, Value term, Value times) {
  const bool negative = (term & sign_bit) == 0;
  const Value magnitude = (negative ? ~term : term) & ~sign_bit;
  if (magnitude == 0) return true;
  if (magnitude >= infinity) {
    const Value own = negative ? has_minus_infinity : has_plus_infinity;
    atomic_or(sum, magnitude == infinity ? own : has_plus_infinity | has_minus_infinity);
    return true;
  }
  const auto exponent = static_cast<std::uint32_t>(magnitude >> 52);
  const Value digits = (magnitude & fraction) | (exponent == 0 ? 0 : fraction + 1);
  const std::uint32_t place = exponent == 0 ? 0 : exponent - 1;
  const std::uint32_t limb = place / 64;
  if (limb < window.first || limb + 3 > window.first + window.limbs) return false;
  Value* at = sum + 1 + (negative ? window.limbs : 0) + (limb - window.first);
  const Value parts[2] = {digits * times, multiply_high(digits, times)};
  for (std::uint32_t i = 0; i < 2; ++i) {
    add_with_carry(at + i, parts[i] << (place % 64));
    if (place % 64 != 0) add_with_carry(at + i + 1, parts[i] >> (64 - place % 64));
  }
  return true;
}

// One term as it lies in an accumulator, for the host to add to many.
struct Limbs {
  std::uint32_t offset;
  Value low;
  Value high;
};

// Nothing unless the term is a normal number within the window.
inline std::optional<Limbs> limbs_of(SumWindow window, Value term) {
  const bool negative = (term & sign_bit) == 0;
  const Value magnitude = (negative ? ~term : term) & ~sign_bit;
  const auto place = static_cast<std::uint32_t>(magnitude >> 52) - 1;
  if (magnitude <= fraction || magnitude >= infinity || place / 64 < window.first ||
      place / 64 + 3 > window.first + window.limbs)
    return std::nullopt;
  const Value digits = (magnitude & fraction) | (fraction + 1);
  return Limbs{1 + (negative ? window.limbs : 0) + place / 64 - window.first, digits << (place % 64),
               digits >> 1 >> (63 - place % 64)};
}

inline void add_limbs(Value* at, const Limbs& limbs, bool is_alone) {
  if (!is_alone) return add_with_carry(at, limbs.low), add_with_carry(at + 1, limbs.high);
  const Value high = limbs.high + ((at[0] += limbs.low) < limbs.low ? 1 : 0);
  if ((at[1] += high) < high) add_with_carry(at + 2, 1);  // NOLINT(bugprone-assignment-in-if-condition)
}

// Rounds to the nearest double, ties to even.
XLOG_HD XLOG_OUT_OF_LINE inline Value round(const Value* sum, SumWindow window) {
  const auto encode = [](bool negative, Value bits) { return negative ? ~(bits | sign_bit) : bits | sign_bit; };
  if (sum[0] == (has_plus_infinity | has_minus_infinity)) return encode(false, infinity | (Value{1} << 51));
  if (sum[0] != 0) return encode(sum[0] == has_minus_infinity, infinity);

  const Value* plus = sum + 1;
  const Value* minus = plus + window.limbs;
  std::uint32_t top = window.limbs;
  while (top > 0 && plus[top - 1] == minus[top - 1]) --top;
  if (top == 0) return sign_bit;
  const bool negative = plus[top - 1] < minus[top - 1];

  // Of the difference, keep the highest limb that is not zero, the one below it, and whether any lower is not zero.
  Value high = 0, next = 0, sticky = 0, previous = 0, below_previous = 0, borrow = 0;
  std::uint32_t high_limb = 0;
  for (std::uint32_t i = 0; i < top; ++i) {
    const Value a = negative ? minus[i] : plus[i];
    const Value b = negative ? plus[i] : minus[i];
    const Value limb = a - b - borrow;
    borrow = a < b || (a == b && borrow != 0) ? 1 : 0;
    if (limb != 0) {
      high = limb;
      next = previous;
      sticky = below_previous;
      high_limb = window.first + i;
    }
    below_previous |= previous;
    previous = limb;
  }
  const std::uint32_t length = 64 * high_limb + bit_length(high);
  if (length <= 53) return encode(negative, high);
  const std::uint32_t gap = 64 - bit_length(high);
  const Value leading = gap == 0 ? high : (high << gap) | (next >> (64 - gap));
  const bool inexact = (sticky | (next << gap) | (leading & 0x3ff)) != 0;
  const Value digits = leading >> 11;
  const Value up = (leading & 0x400) != 0 && (inexact || (digits & 1) != 0) ? 1 : 0;
  // The leading one and a carry out of the digits both land in the exponent, as they should.
  return encode(negative, least((Value{length - 53} << 52) + digits + up, infinity));
}

}  // namespace exact_sum
}  // namespace xlog
