// A `pow` that gives the same bits on every machine, which those of the C library and of CUDA do not.
// It works in pairs of doubles (about 100 bits) with only the four operations that IEEE 754 fixes.
#pragma once

#include <cstdint>
#include <cstring>

#include "planner/ir/value.hpp"

#ifdef __CUDACC__
#define XLOG_OUT_OF_LINE __noinline__
#else
#define XLOG_OUT_OF_LINE
#endif

namespace xlog::arithmetic {

// A product that no compiler may fuse with an addition.
XLOG_HD inline double times(double a, double b) {
#ifdef __CUDA_ARCH__
  return __dmul_rn(a, b);
#else
  return a * b;
#endif
}

XLOG_HD inline std::uint64_t bits_of(double number) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, &number, sizeof bits);
  return bits;
}

XLOG_HD inline double float_of(std::uint64_t bits) {
  double number = 0;
  std::memcpy(&number, &bits, sizeof number);
  return number;
}

// For exponents from -1022 to 1023. 1024 gives infinity.
XLOG_HD inline double two_to(int exponent) { return float_of(static_cast<std::uint64_t>(exponent + 1023) << 52); }

// The unevaluated sum of two doubles, the second at most half a unit in the last place of the first.
struct Pair {
  double high = 0;
  double low = 0;
};

XLOG_HD inline Pair exact_sum(double a, double b) {
  const double sum = a + b;
  const double part = sum - a;
  return {sum, (a - (sum - part)) + (b - part)};
}

XLOG_HD inline Pair halves(double a) {
  const double spread = times(a, 134217729.0);  // 2^27 + 1
  const double high = spread - (spread - a);
  return {high, a - high};
}

XLOG_HD inline Pair exact_product(double a, double b) {
  const double product = times(a, b);
  const Pair x = halves(a);
  const Pair y = halves(b);
  const double error = (times(x.high, y.high) - product) + times(x.high, y.low) + times(x.low, y.high);
  return {product, error + times(x.low, y.low)};
}

XLOG_HD inline Pair operator+(Pair a, Pair b) {
  const Pair sum = exact_sum(a.high, b.high);
  return exact_sum(sum.high, sum.low + (a.low + b.low));
}

XLOG_HD inline Pair operator*(Pair a, Pair b) {
  const Pair product = exact_product(a.high, b.high);
  return exact_sum(product.high, product.low + (times(a.high, b.low) + times(a.low, b.high)));
}

XLOG_HD inline Pair operator/(Pair a, Pair b) {
  const double first = a.high / b.high;
  return exact_sum(first, (a + b * Pair{-first}).high / b.high);
}

XLOG_HD inline Pair log_of_two() { return {0x1.62e42fefa39efp-1, 0x1.abc9e3b39803fp-56}; }

// A positive, finite number as 2^exponent * (1 + ratio) / (1 - ratio), whose logarithm is a fast series in the ratio.
struct NearOne {
  double exponent = 0;
  Pair ratio;  // Less than 0.172 in magnitude.
};

XLOG_HD inline NearOne near_one(double x) {
  const int shift = x < two_to(-1022) ? 54 : 0;
  const std::uint64_t bits = bits_of(times(x, two_to(shift)));
  int exponent = static_cast<int>(bits >> 52) - 1023 - shift;
  double mantissa = float_of((bits & 0xfffffffffffff) | bits_of(1.0));
  if (mantissa > 1.4142) {
    mantissa = times(mantissa, 0.5);
    ++exponent;
  }
  return {static_cast<double>(exponent), Pair{mantissa - 1} / exact_sum(mantissa, 1)};
}

// Of a positive, finite number, by the series of atanh around 1.
XLOG_HD inline Pair binary_logarithm(double x) {
  const auto [exponent, ratio] = near_one(x);
  const Pair square = ratio * ratio;
  Pair series;
  for (int odd = 37; odd > 0; odd -= 2) series = series * square + Pair{2} / Pair{static_cast<double>(odd)};
  return Pair{exponent} + series * ratio / log_of_two();
}

XLOG_HD inline double binary_exponential(Pair x) {
  if (x.high > 1100) return two_to(1024);
  if (x.high < -1100) return 0;
  const int whole = static_cast<int>(x.high + (x.high < 0 ? -0.5 : 0.5));
  const Pair rest = (x + Pair{static_cast<double>(-whole)}) * log_of_two();
  Pair series{1};
  for (int n = 21; n > 0; --n) series = Pair{1} + series * rest / Pair{static_cast<double>(n)};
  return times(times(series.high, two_to(whole / 2)), two_to(whole - whole / 2));
}

// Of a base that is not negative and an exponent that is not zero. Neither is NaN.
XLOG_HD inline double power_of_magnitude(double base, double exponent) {
  const double infinity = two_to(1024);
  if (base == 1) return 1;
  if (base == 0 || base == infinity || exponent > 0x1p70 || exponent < -0x1p70) {
    return (base > 1) == (exponent > 0) ? infinity : 0;
  }
  return binary_exponential(binary_logarithm(base) * Pair{exponent});
}

// Special cases are as in C. A result that a double can hold is exact.
XLOG_HD XLOG_OUT_OF_LINE inline double power(double base, double exponent) {
  if (exponent == 0 || base == 1) return 1;
  if (exponent == 2) return times(base, base);
  const double not_a_number = float_of(0x7ff8000000000000);
  if (from_float(base) == from_float(not_a_number) || from_float(exponent) == from_float(not_a_number)) {
    return not_a_number;
  }
  if (base >= 0) return power_of_magnitude(base, exponent);
  const double magnitude = power_of_magnitude(-base, exponent);
  if (exponent >= 0x1p53 || exponent <= -0x1p53) return magnitude;
  const auto whole = static_cast<std::int64_t>(exponent);
  if (static_cast<double>(whole) != exponent) return -base == two_to(1024) ? magnitude : not_a_number;
  return whole % 2 != 0 ? -magnitude : magnitude;
}

}  // namespace xlog::arithmetic
