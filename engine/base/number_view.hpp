// A caller's numbers where they lie, and their encoding, for the host and the device.
#pragma once

#include <cstring>

#include "planner/ir/value.hpp"

namespace xlog {

enum class NumberType : std::uint8_t { Int8, Int16, Int32, Int64, UInt8, UInt16, UInt32, UInt64, Float32, Float64 };

constexpr std::int64_t width_of(NumberType type) {
  return type == NumberType::Float32 ? 4 : type == NumberType::Float64 ? 8 : 1 << (static_cast<int>(type) % 4);
}

// Evenly spaced numbers, which need not be aligned.
struct NumberView {
  const void* data = nullptr;
  NumberType type = NumberType::Int64;
  std::int64_t stride = 8;  // In bytes. It may be negative.

  XLOG_HD const char* address(std::uint64_t row) const {
    return static_cast<const char*>(data) + static_cast<std::int64_t>(row) * stride;
  }
  template <class Number>
  XLOG_HD Number load(std::uint64_t row) const {
    Number number;
    std::memcpy(&number, address(row), sizeof number);
    return number;
  }

  // Calls `use` with a std::int64_t, a std::uint64_t or a double.
  template <class Use>
  XLOG_HD auto with_number(std::uint64_t row, const Use& use) const {
    switch (type) {
      case NumberType::Int8: return use(std::int64_t{load<std::int8_t>(row)});
      case NumberType::Int16: return use(std::int64_t{load<std::int16_t>(row)});
      case NumberType::Int32: return use(std::int64_t{load<std::int32_t>(row)});
      case NumberType::Int64: return use(load<std::int64_t>(row));
      case NumberType::UInt8: return use(std::int64_t{load<std::uint8_t>(row)});
      case NumberType::UInt16: return use(std::int64_t{load<std::uint16_t>(row)});
      case NumberType::UInt32: return use(std::int64_t{load<std::uint32_t>(row)});
      case NumberType::UInt64: return use(load<std::uint64_t>(row));
      case NumberType::Float32: return use(double{load<float>(row)});
      default: return use(load<double>(row));
    }
  }
};

// Encodes the numbers that plainly fit a column, and returns false for the others. Those must go through their text,
// which rounds them or names the error as in a fact file.
struct NumberEncoder {
  Kind kind = Kind::Signed;
  bool is_wide = true;  // The word has 64 bits.
  Value* out = nullptr;

  XLOG_HD bool operator()(std::int64_t number) const {
    return kind == Kind::Float ? as_float(static_cast<double>(number)) : as_integer(number);
  }

  XLOG_HD bool operator()(std::uint64_t number) const {
    if (number <= INT64_MAX) return (*this)(static_cast<std::int64_t>(number));
    *out = kind == Kind::Float ? from_float(static_cast<double>(number)) : number;
    return is_wide && (kind == Kind::Unsigned || kind == Kind::Float);
  }

  XLOG_HD bool operator()(double number) const {
    if (kind == Kind::Float) return as_float(number);
    return is_small(number) && static_cast<double>(static_cast<std::int64_t>(number)) == number &&
           as_integer(static_cast<std::int64_t>(number));
  }

 private:
  // Beyond 2^53, a float has probably lost digits of the integer that it stands for.
  XLOG_HD static bool is_small(double number) { return number >= -0x1p53 && number <= 0x1p53; }

  XLOG_HD bool as_integer(std::int64_t number) const {
    *out = kind == Kind::Signed ? from_signed(number) : static_cast<Value>(number);
    if (kind == Kind::Signed) return is_wide || (number >= INT32_MIN && number <= INT32_MAX);
    return kind == Kind::Unsigned && number >= 0 && (is_wide || number <= UINT32_MAX);
  }

  XLOG_HD bool as_float(double number) const {
    *out = from_float(number);
    return is_wide || (is_small(number) && static_cast<float>(number) == number);
  }
};

}  // namespace xlog
