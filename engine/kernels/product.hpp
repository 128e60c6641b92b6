// The commonest join into a bit matrix, as a product of matrices: left * root * right, where either side may be
// missing. Further columns may pass from the root to the head.
//
//   sg(x, y) :- edge(a, x), sg(a, b), edge(b, y).
#pragma once

#include "engine/kernels/join.hpp"
#include "engine/kernels/table_kernels.hpp"

namespace xlog {

// Leads from one column of the root to one column of the head, directly or through a binary index.
struct Factor {
  Field from;            // In the root.
  bool expands = false;  // It stands for each member of the root's word.
  SortedView index;      // Absent if it has no data.
  Field key;
  Field value;
  Field to;  // In the head.

  XLOG_INLINE Range find(Value root_value) const {
    if (index.rows.data == nullptr) return {0, 1};
    const Value distance = root_value - key.low;
    if (distance > key.mask) return {};
    return index.narrow({}, 0, distance << key.shift, (distance << key.shift) | low_bits(key.shift));
  }

  XLOG_INLINE Value key_bits(Value root_value, std::uint64_t row) const {
    return to.bits_of(index.rows.data == nullptr ? root_value : value.get(index.rows[row]));
  }
};

struct MatrixProduct {
  enum class Bits : std::uint8_t { One, OfRoot, OfRight };

  RowsView root;
  Factor left;
  Factor right;  // Gives the column that the matrix holds in words.
  SmallArray<FieldMove, 3> passed;
  Bits bits = Bits::One;
  std::uint32_t filters = 0;  // The steps of the join that a row must pass, as bits. They read nothing but the head.

  template <class Registers>
  XLOG_INLINE bool admits(const JoinView& join, const Registers& registers, Value key) const {
    for (std::uint32_t c = 0; c < join.sink.key_columns; ++c)
      registers[join.sink.columns[c].reg] = join.sink.columns[c].field.get(&key);
    for (std::uint32_t rest = filters; rest != 0; rest &= rest - 1) {
      if (!run_steps(join, Level{.first_step = first_one(rest), .steps = 1}, registers)) return false;
    }
    return true;
  }
};

}  // namespace xlog
