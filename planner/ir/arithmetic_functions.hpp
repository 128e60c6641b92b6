// sqrt, exp, log, sin, cos and rounding, with the same bits on every machine.
//
// IEEE 754 fixes the results of sqrt and of rounding, so those are the library's. The others are series whose leading
// terms are summed in pairs of doubles, which keeps them well within one unit in the last place.
#pragma once

#include <cmath>
#include <cstdint>

#include "planner/ir/arithmetic_power.hpp"
#include "planner/ir/expression.hpp"

namespace xlog::arithmetic {

enum class Series { Exp, Sin, Cos };

// The factorial in term n of a Taylor series, over that in the term before.
XLOG_HD inline double factorial_ratio(Series series, int n) {
  return series == Series::Exp ? n : 2 * n * (series == Series::Sin ? 2 * n + 1 : 2 * n - 1);
}

// 1 + x / r1 * (1 + x / r2 * (...)) by Horner's rule, for |x| < 0.35 with Exp, and else for |x| < 0.62.
XLOG_HD inline Pair taylor_sum(Series series, Pair x) {
  constexpr int paired_terms = 3;
  double tail = 1;
  for (int n = series == Series::Exp ? 15 : 10; n > paired_terms; --n)
    tail = 1 + times(x.high / factorial_ratio(series, n), tail);
  // With a common denominator the coefficients are exact, and one division is enough.
  Pair sum{tail};
  double denominator = 1;
  for (int n = paired_terms; n > 0; --n) {
    denominator = times(denominator, factorial_ratio(series, n));
    sum = Pair{denominator} + sum * x;
  }
  return sum / Pair{denominator};
}

XLOG_HD inline double exponential(double x) {
  if (x > 710) return two_to(1024);
  if (x < -746) return 0;
  const int whole = static_cast<int>(x / log_of_two().high + (x < 0 ? -0.5 : 0.5));
  const Pair rest = Pair{x} + Pair{static_cast<double>(-whole)} * log_of_two();
  return times(times(taylor_sum(Series::Exp, rest).high, two_to(whole / 2)), two_to(whole - whole / 2));
}

XLOG_HD inline double logarithm(double x) {
  if (x <= 0) return x == 0 ? -two_to(1024) : to_float(float_nan);
  if (x == two_to(1024)) return x;
  const auto [exponent, ratio] = near_one(x);
  const Pair square = ratio * ratio;
  double tail = 0;
  for (int odd = 27; odd > 3; odd -= 2) tail = times(tail, square.high) + 6.0 / odd;
  const Pair series = Pair{6} + square * exact_sum(2, times(tail, square.high));
  return (Pair{exponent} * log_of_two() + series * ratio / Pair{3}).high;
}

// 64 bits of 2 / pi, from the one that is worth 2^-place. `place` is from -63 to 1152.
XLOG_HD inline std::uint64_t bits_of_two_over_pi(int place) {
  static constexpr std::uint64_t words[] = {
      0x0000000000000000, 0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561,
      0xb7246e3a424dd2e0, 0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484, 0xe99c7026b45f7e41,
      0x3991d639835339f4, 0x9c845f8bbdf9283b, 0x1ff897ffde05980f, 0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7,
      0x4f463f669e5fea2d, 0x7527bac7ebe5f17b, 0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b6bab};
  const int word = (place + 63) / 64;
  const int shift = (place + 63) % 64;
  return shift == 0 ? words[word] : words[word] << shift | words[word + 1] >> (64 - shift);
}

// An angle as so many quarter turns, and a rest of at most pi / 4 either way.
struct Angle {
  std::uint64_t quarters = 0;
  Pair rest;
};

// Payne and Hanek's range reduction, of a finite angle that is not negative. The bits of 2 / pi that would give only
// whole turns are skipped, and the next 192 leave enough for the doubles that lie closest to a multiple of pi / 2.
XLOG_HD inline Angle reduce_angle(double x) {
  if (x < 0.785) return {0, {x}};
  const __uint128_t mantissa = (bits_of(x) & 0xfffffffffffff) | std::uint64_t{1} << 52;
  const int first = static_cast<int>(bits_of(x) >> 52) - 1076;
  const __uint128_t carry = mantissa * bits_of_two_over_pi(first + 128);
  const __uint128_t low = mantissa * bits_of_two_over_pi(first + 64) + (carry >> 64);
  // Two bits of quarter turns, and then the fraction of one.
  const auto high = static_cast<std::uint64_t>(mantissa * bits_of_two_over_pi(first) + (low >> 64));
  const auto part = [](std::uint64_t bits, int exponent) {
    return Pair{times(static_cast<double>(bits & 0xffffffff), two_to(exponent))};
  };
  // Read with a sign, the fraction is the distance to the nearest quarter turn.
  Pair fraction{times(static_cast<std::int32_t>(high >> 30), two_to(-32))};
  fraction = fraction + part(high << 2, -64) + part(static_cast<std::uint64_t>(low >> 32), -94);
  fraction =
      fraction + part(static_cast<std::uint64_t>(low), -126) + part(static_cast<std::uint64_t>(carry >> 32), -158);
  return {(high >> 62) + (high >> 61 & 1), fraction * Pair{0x1.921fb54442d18p+0, 0x1.1a62633145c07p-54}};
}

// Of an angle that is not negative, plus so many quarter turns.
XLOG_HD inline double sine(double x, std::uint64_t quarters) {
  if (x == two_to(1024)) return to_float(float_nan);
  const auto [turned, rest] = reduce_angle(x);
  quarters += turned;
  const bool is_cosine = (quarters & 1) != 0;
  const Pair sum = taylor_sum(is_cosine ? Series::Cos : Series::Sin, rest * Pair{-rest.high, -rest.low});
  const double result = is_cosine ? sum.high : (sum * rest).high;
  return (quarters & 2) != 0 ? -result : result;
}

// For Op::SquareRoot to Op::Round. It is one call, so that a join which uses none of them stays small.
XLOG_HD XLOG_OUT_OF_LINE inline double function_of(Op op, double x) {
  if (from_float(x) == float_nan) return x;
  switch (op) {
    case Op::SquareRoot: return std::sqrt(x);
    case Op::Exp: return exponential(x);
    case Op::Log: return logarithm(x);
    case Op::Floor: return std::floor(x);
    case Op::Ceil: return std::ceil(x);
    case Op::Round: return std::round(x);
    default: return sine(std::fabs(x), op == Op::Cos ? 1 : x < 0 ? 2 : 0);
  }
}

}  // namespace xlog::arithmetic
