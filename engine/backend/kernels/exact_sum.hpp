// Sums of floats without rounding, so that the order of the terms cannot matter.
//
// A double is an integer times 2^-1074. The accumulator holds a window of that integer's bits, in two's complement, as
// 64-bit limbs. A term outside the window makes the caller start again with a wider one.
#pragma once

#include <optional>
#include "engine/backend/kernels/portable.hpp"
#include "planner/ir/arithmetic_power.hpp"

namespace xlog {

struct SumWindow {
  std::uint32_t first = 960;  // The place of its lowest bit. These hold terms from 2^-62 to 2^78.
  std::uint32_t limbs = 4;    // The highest takes only carries.

  // For terms from 2^-45 to 2^31. With its word of flags, a group then fills half a cache line.
  static constexpr SumWindow narrowest() { return {977, 3}; }
  static constexpr SumWindow widest() { return {0, 34}; }
  SumWindow wider() const { return limbs < SumWindow{}.limbs ? SumWindow{} : widest(); }

  // In a word after the limbs.
  XLOG_INLINE bool notes_infinities() const { return first == 0; }
  XLOG_INLINE std::uint32_t words() const { return limbs + (notes_infinities() ? 1 : 0); }
  // Whether it has room for 53 digits from this place on.
  XLOG_INLINE bool holds(std::uint32_t place) const { return place >= first && place + 53 <= first + 64 * (limbs - 1); }
};

namespace exact_sum {

inline constexpr Value has_plus_infinity = 1;
inline constexpr Value has_minus_infinity = 2;
inline constexpr Value fraction = (Value{1} << 52) - 1;
inline constexpr Value infinity = Value{0x7ff} << 52;

XLOG_INLINE void add_with_carry(Value* limb, const Value* end, Value term, bool negative) {
  for (; term != 0 && limb < end; ++limb) {
    const Value before = atomic_add(limb, negative ? 0 - term : term);
    term = (negative ? before : before + term) < term ? 1 : 0;
  }
}

// Atomics on one address take turns. So where many lanes of a warp have terms of one sign for the same limbs, they add
// those up first. Returns whether this lane's term has gone in that way.
XLOG_INLINE bool add_with_warp([[maybe_unused]] Value* at, [[maybe_unused]] const Value* end,
                               [[maybe_unused]] Value digits, [[maybe_unused]] std::uint32_t shift,
                               [[maybe_unused]] bool negative) {
#if __CUDA_ARCH__ >= 800
  constexpr std::uint32_t piece_bits = 24;
  const Value place = reinterpret_cast<Value>(at) | (negative ? 1 : 0);
  // Neighbouring terms may straddle two limbs, so the lanes that differ from the first try once more.
  for (std::uint32_t lanes = __activemask(), tries = 0; tries < 2; ++tries) {
    const bool is_alike = __shfl_sync(lanes, place, __ffs(lanes) - 1) == place;
    const std::uint32_t alike = __ballot_sync(lanes, is_alike);
    lanes &= ~alike;
    if (!is_alike) continue;
    if (__popc(alike) < 4) break;
    const __uint128_t term = static_cast<__uint128_t>(digits) << shift;
    __uint128_t total = 0;
    for (std::uint32_t low = 0; low < 117; low += piece_bits) {
      const auto piece = static_cast<std::uint32_t>(term >> low) & ((1U << piece_bits) - 1);
      total += static_cast<__uint128_t>(__reduce_add_sync(alike, piece)) << low;
    }
    if (threadIdx.x % 32 != __ffs(alike) - 1) return true;
    add_with_carry(at, end, static_cast<Value>(total), negative);
    add_with_carry(at + 1, end, static_cast<Value>(total >> 64), negative);
    return true;
  }
#endif
  return false;
}

// Adds the term `times` times, which is not zero. False if it does not fit the window.
XLOG_HD XLOG_OUT_OF_LINE inline bool add(Value* sum, SumWindow window, Value term, Value times) {
  const bool negative = (term & sign_bit) == 0;
  const Value magnitude = (negative ? ~term : term) & ~sign_bit;
  if (magnitude == 0) return true;
  Value* const end = sum + window.limbs;
  if (magnitude >= infinity) {
    const Value own = negative ? has_minus_infinity : has_plus_infinity;
    if (window.notes_infinities()) atomic_or(end, magnitude == infinity ? own : has_plus_infinity | has_minus_infinity);
    return window.notes_infinities();
  }
  const auto exponent = static_cast<std::uint32_t>(magnitude >> 52);
  const Value digits = (magnitude & fraction) | (exponent == 0 ? 0 : fraction + 1);
  const std::uint32_t place = exponent == 0 ? 0 : exponent - 1;
  if (!window.holds(place)) return false;
  Value* at = sum + (place - window.first) / 64;
  const std::uint32_t shift = (place - window.first) % 64;
  if (times == 1 && add_with_warp(at, end, digits, shift, negative)) return true;
  const Value parts[2] = {digits * times, multiply_high(digits, times)};
  for (std::uint32_t i = 0; i < 2; ++i) {
    add_with_carry(at + i, end, parts[i] << shift, negative);
    if (shift != 0) add_with_carry(at + i + 1, end, parts[i] >> (64 - shift), negative);
  }
  return true;
}

// One term as it lies in an accumulator, for the host to add to many.
struct Limbs {
  std::uint32_t offset;
  Value low;
  Value high;
};

// Nothing unless the term is a positive normal number within the window.
inline std::optional<Limbs> limbs_of(SumWindow window, Value term) {
  const Value magnitude = term ^ sign_bit;
  const auto place = static_cast<std::uint32_t>(magnitude >> 52) - 1;
  if (magnitude <= fraction || magnitude >= infinity || !window.holds(place)) return std::nullopt;
  const Value digits = (magnitude & fraction) | (fraction + 1);
  const std::uint32_t shift = (place - window.first) % 64;
  return Limbs{(place - window.first) / 64, digits << shift, digits >> 1 >> (63 - shift)};
}

inline void add_limbs(Value* sum, SumWindow window, const Limbs& limbs) {
  add_with_carry(sum + limbs.offset, sum + window.limbs, limbs.low, false);
  add_with_carry(sum + limbs.offset + 1, sum + window.limbs, limbs.high, false);
}

// Where no other thread writes to the sum.
inline void add_alone(Value* sum, SumWindow window, const Limbs& limbs) {
  Value* at = sum + limbs.offset;
  const bool low_carries = __builtin_add_overflow(at[0], limbs.low, at);
  const bool high_carries = __builtin_add_overflow(at[1], limbs.high, at + 1);
  if (__builtin_add_overflow(at[1], Value{low_carries}, at + 1) || high_carries)
    add_with_carry(at + 2, sum + window.limbs, 1, false);
}

// Rounds to the nearest double, ties to even.
XLOG_HD XLOG_OUT_OF_LINE inline Value round(const Value* sum, SumWindow window) {
  const auto encode = [](bool negative, Value bits) { return negative ? ~(bits | sign_bit) : bits | sign_bit; };
  const Value infinities = window.notes_infinities() ? sum[window.limbs] : 0;
  if (infinities == (has_plus_infinity | has_minus_infinity)) return encode(false, infinity | (Value{1} << 51));
  if (infinities != 0) return encode(infinities == has_minus_infinity, infinity);
  const bool negative = (sum[window.limbs - 1] & sign_bit) != 0;

  // Of the magnitude, keep the highest limb that is not zero, the one below it, and whether any lower is not zero.
  Value high = 0, next = 0, sticky = 0, previous = 0, below_previous = 0;
  std::uint32_t high_limb = 0;
  for (std::uint32_t i = 0; i < window.limbs; ++i) {
    const Value limb = negative ? ~sum[i] + (high == 0 ? 1 : 0) : sum[i];
    if (limb != 0) {
      high = limb;
      next = previous;
      sticky = below_previous;
      high_limb = i;
    }
    below_previous |= previous;
    previous = limb;
  }
  if (high == 0) return sign_bit;
  const std::uint32_t length = window.first + 64 * high_limb + bit_length(high);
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
