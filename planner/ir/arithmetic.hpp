// The portable operators on encoded values. The planner, the host and the device all compute with this one copy.
#pragma once

#include <cstdint>

#include "planner/ir/arithmetic_functions.hpp"
#include "planner/ir/arithmetic_power.hpp"
#include "planner/ir/expression.hpp"

namespace xlog {
namespace arithmetic {

// The bits that a C program would hold for the value, and back.
XLOG_HD inline std::uint64_t to_machine(Kind kind, Value value) {
  if (kind == Kind::Float) return bits_of(to_float(value));
  return kind == Kind::Signed ? value ^ sign_bit : value;
}

XLOG_HD inline Value from_machine(Kind kind, std::uint64_t bits) {
  if (kind == Kind::Float) return from_float(float_of(bits));
  return kind == Kind::Signed ? bits ^ sign_bit : bits;
}

// A negative exponent gives the quotient rounded towards zero, and 0 for a base of 0.
XLOG_HD inline std::uint64_t integer_power(bool is_signed, std::uint64_t base, std::uint64_t exponent) {
  if (is_signed && (exponent & sign_bit) != 0 && base != 1 && base != ~std::uint64_t{0}) return 0;
  std::uint64_t result = 1;
  for (; exponent != 0; exponent >>= 1, base *= base) {
    if ((exponent & 1) != 0) result *= base;
  }
  return result;
}

XLOG_HD inline std::uint64_t quotient(bool is_signed, std::uint64_t a, std::uint64_t b) {
  if (b == 0) return 0;
  if (!is_signed) return a / b;
  if (b == ~std::uint64_t{0}) return 0 - a;  // The least number over -1 would trap.
  return static_cast<std::uint64_t>(static_cast<std::int64_t>(a) / static_cast<std::int64_t>(b));
}

XLOG_HD inline std::uint64_t on_integers(Op op, bool is_signed, std::uint64_t a, std::uint64_t b) {
  switch (op) {
    case Op::Add: return a + b;
    case Op::Subtract: return a - b;
    case Op::Multiply: return a * b;
    case Op::Divide: return quotient(is_signed, a, b);
    case Op::Modulo: return a - quotient(is_signed, a, b) * b;
    case Op::Power: return integer_power(is_signed, a, b);
    case Op::Negate: return 0 - a;
    case Op::Abs: return is_signed && (a & sign_bit) != 0 ? 0 - a : a;
    case Op::BitAnd: return a & b;
    case Op::BitOr: return a | b;
    case Op::BitXor: return a ^ b;
    case Op::BitNot: return ~a;
    case Op::ShiftLeft: return a << (b & 63);
    case Op::ShiftRight: return is_signed && (a & sign_bit) != 0 ? ~(~a >> (b & 63)) : a >> (b & 63);
    case Op::ShiftRightUnsigned: return a >> (b & 63);
    case Op::LogicalAnd: return a != 0 && b != 0 ? 1 : 0;
    case Op::LogicalOr: return a != 0 || b != 0 ? 1 : 0;
    case Op::LogicalXor: return (a != 0) != (b != 0) ? 1 : 0;
    case Op::LogicalNot: return a == 0 ? 1 : 0;
    case Op::Wrap32: return is_signed && (a & 0x80000000) != 0 ? a | 0xffffffff00000000 : a & 0xffffffff;
    default: return a;
  }
}

// On encoded values.
XLOG_HD XLOG_OUT_OF_LINE inline Value saturate(Op op, Kind kind, Value a, Value b) {
  __extension__ using Wide = __int128;
  const Wide bias = kind == Kind::Signed ? sign_bit : 0;
  if (op == Op::SaturatingMultiply && kind == Kind::Unsigned && a > UINT32_MAX && b > UINT32_MAX) return UINT64_MAX;
  const Wide exact = op == Op::SaturatingAdd        ? a + (b - bias)
                     : op == Op::SaturatingSubtract ? a - (b - bias)
                                                    : (a - bias) * (b - bias) + bias;
  return exact < 0 ? 0 : exact > Wide{UINT64_MAX} ? UINT64_MAX : static_cast<Value>(exact);
}

// Remainders, bit operators and logic do not take floats.
XLOG_HD inline double on_floats(Op op, double a, double b) {
  switch (op) {
    case Op::Add: return a + b;
    case Op::Subtract: return a - b;
    case Op::Multiply: return times(a, b);
    case Op::Divide: return a / b;
    case Op::Power: return power(a, b);
    case Op::Negate: return -a;
    case Op::Abs: return std::fabs(a);
    case Op::Wrap32: return static_cast<float>(a);
    default: return op >= Op::SquareRoot && op <= Op::Round ? function_of(op, a) : a;
  }
}

// Rounds towards zero and saturates. NaN gives 0.
XLOG_HD inline Value truncate(Kind kind, double number) {
  if (kind == Kind::Signed) {
    if (number >= 0x1p63) return ~Value{0};
    if (number <= -0x1p63) return 0;
    return from_signed(number < 0x1p63 ? static_cast<std::int64_t>(number) : 0);
  }
  if (number >= 0x1p64) return ~Value{0};
  return number > 0 ? static_cast<Value>(number) : 0;
}

XLOG_HD inline Value convert(Kind to, Kind from, Value value) {
  if (to == from) return value;
  if (from == Kind::Float) return truncate(to, to_float(value));
  if (to != Kind::Float) return value ^ sign_bit;
  return from_float(from == Kind::Signed ? static_cast<double>(to_signed(value)) : static_cast<double>(value));
}

XLOG_HD inline Value reinterpret32(Kind to, Kind from, Value value) {
  float real = 0;
  std::uint32_t bits = 0;
  if (from == Kind::Float) {
    real = static_cast<float>(to_float(value));
    std::memcpy(&bits, &real, sizeof bits);
    if (value == float_nan) bits = 0x7fc00000;  // The host and the device narrow NaN to different bits.
    return to == Kind::Signed ? from_signed(static_cast<std::int32_t>(bits)) : bits;
  }
  bits = static_cast<std::uint32_t>(value);
  std::memcpy(&real, &bits, sizeof real);
  return from_float(real);
}

}  // namespace arithmetic

// Whether apply() would divide an integer by zero. `b` is the second operand.
XLOG_HD inline bool divides_by_zero(Op op, Kind kind, Value b) {
  return (op == Op::Divide || op == Op::Modulo) && kind != Kind::Float && b == (kind == Kind::Signed ? sign_bit : 0);
}

// For Op::Add to Op::Wrap32. `kind` is the result's and `operand_kind` is a's. An operator of one operand ignores b.
XLOG_HD inline Value apply(Op op, Kind kind, Kind operand_kind, Value a, Value b) {
  switch (op) {
    case Op::Min: return a < b ? a : b;
    case Op::Max: return a < b ? b : a;
    case Op::SaturatingAdd:
    case Op::SaturatingSubtract:
    case Op::SaturatingMultiply: return arithmetic::saturate(op, kind, a, b);
    case Op::Differs: return from_signed(a != b ? 1 : 0);
    case Op::Convert: return arithmetic::convert(kind, operand_kind, a);
    case Op::Reinterpret: return arithmetic::from_machine(kind, arithmetic::to_machine(operand_kind, a));
    case Op::Reinterpret32: return arithmetic::reinterpret32(kind, operand_kind, a);
    default: break;
  }
  if (kind == Kind::Float) return from_float(arithmetic::on_floats(op, to_float(a), to_float(b)));
  const Value bias = kind == Kind::Signed ? sign_bit : 0;
  return arithmetic::on_integers(op, kind == Kind::Signed, a ^ bias, b ^ bias) ^ bias;
}

XLOG_HD inline bool holds(Comparison comparison, Value left, Value right) {
  switch (comparison) {
    case Comparison::Equal: return left == right;
    case Comparison::NotEqual: return left != right;
    case Comparison::Less: return left < right;
    default: return left <= right;
  }
}

}  // namespace xlog
