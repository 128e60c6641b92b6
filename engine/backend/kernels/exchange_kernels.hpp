// Between the engine's values and the numbers of other libraries, in the device's memory.
#pragma once

#include "engine/backend/kernels/rows.hpp"
#include "engine/base/number_view.hpp"

namespace xlog {

// A first pass, without `out`, measures the numbers. `found` starts as zeros, and gets the complement of the least
// value, the greatest, and whether any number does not plainly fit.
struct ImportColumn {
  static constexpr std::uint64_t findings = 3;

  NumberView numbers;
  Kind kind = Kind::Signed;
  bool is_wide = true;
  Value* found = nullptr;
  ColumnView out;

  XLOG_INLINE void operator()(std::uint64_t row) const {
    Value value = 0;
    const bool fits = numbers.with_number(row, NumberEncoder{kind, is_wide, &value});
    if (out.data != nullptr) return out.set(row, value);
    raise_to(found, ~value);
    raise_to(found + 1, value);
    if (!fits) raise_to(found + 2, 1);
  }
};

// Writes the bits of an int64, a uint64 or a float64.
struct ExportColumn {
  RowsView rows;
  Field field;
  const Value* domain = nullptr;
  Kind kind = Kind::Signed;
  Value* out = nullptr;

  XLOG_INLINE void operator()(std::uint64_t row) const {
    const Value stored = field.get(rows[row]);
    const Value value = domain == nullptr ? stored : domain[stored];
    const bool is_negative_float = kind == Kind::Float && (value & sign_bit) == 0;
    out[row] = kind == Kind::Unsigned ? value : is_negative_float ? ~value : value ^ sign_bit;
  }
};

}  // namespace xlog
