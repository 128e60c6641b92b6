// The commonest join into a bit matrix, as a product of matrices: left * root * right, where either side may be
// missing. Further columns may pass from the root to the head.
//
//   sg(x, y) :- edge(a, x), sg(a, b), edge(b, y).
#pragma once

#include "engine/backend/kernels/join.hpp"
#include "engine/backend/kernels/table_kernels.hpp"

namespace xlog {

// Leads from one column of the root to one column of the head, directly or through a binary index.
struct Factor {
  Field from;            // In the root.
  bool expands = false;  // It stands for each member of the root's word.
  SortedView index;      // Absent if it has no data.
  bool is_wide = false;  // The index has further columns, which are searched for constants.
  Value constants = 0;   // Their bits.
  Value rest = 0;        // All the bits after them and the key.
  Field key;
  Field value;
  Field to;  // In the head.

  XLOG_INLINE Range find(Value root_value) const {
    if (index.rows.data == nullptr) return {0, 1};
    const Value distance = root_value - key.low;
    if (distance > key.mask) return {};
    const Value first = constants | distance << key.shift;
    return index.narrow({0, index.rows.count}, 0, first, first | rest);
  }

  XLOG_INLINE Value value_at(std::uint64_t row) const { return value.get(index.rows[row]); }
};

struct MatrixProduct {
  enum class Bits : std::uint8_t { One, OfRoot, OfRight };

  RowsView root;
  bool is_root_sorted = false;
  Factor left;
  Factor right;  // Gives the column that the matrix holds in words.
  SmallArray<FieldMove, 3> passed;
  Bits bits = Bits::One;
  // Filters are steps of the same rule's general join.
  std::uint32_t root_levels = 0;   // That have filters. The root's second level expands its words.
  std::uint32_t filters = 0;       // Later steps, as bits. They read nothing but the head and its word.
  Register word_in = no_register;  // The word before those steps, and after.
  Register word_out = no_register;
  bool filters_members = false;  // The join's last level does, for those that would be new.

  XLOG_INLINE bool filtered() const { return root_levels != 0 || filters != 0 || filters_members; }

  // Whether a member of a root row passes. Its word may lose some bits.
  template <class Registers>
  XLOG_INLINE bool admits_root(const JoinView& join, const Registers& registers, std::uint64_t row, std::uint32_t nth,
                               Value& word) const {
    for (std::uint32_t level = 0; level < root_levels; ++level) {
      if (!take(join, join.levels[level], registers, level == 0 ? row : nth)) return false;
    }
    if (root_levels != 0 && bits == Bits::OfRoot) word = registers[word_in];
    return true;
  }

  // The bits of the head's word that are new and pass the steps before the last level. A single row comes as its own
  // key.
  template <class Registers>
  XLOG_INLINE Value admitted(const JoinView& join, const Registers& registers, Value key, Value word) const {
    word = unknown_bits(join.sink, key, word);
    if (word == 0 || (filters == 0 && !filters_members)) return word;
    const Value first = right.to.get(&key);
    for (std::uint32_t c = 0; c < join.sink.key_columns; ++c)
      registers[join.sink.columns[c].reg] = join.sink.columns[c].field.get(&key);
    if (bits != Bits::One) {
      registers[word_in] = word;
      registers[word_in + 1] = first;
    }
    for (std::uint32_t rest = filters; rest != 0; rest &= rest - 1) {
      if (!run_step(join, join.steps[first_one(rest)], registers)) return 0;
    }
    return bits != Bits::One ? registers[word_out] : word;
  }
};

// A backend may run the general join in the product's place.
struct ProductJoin {
  MatrixProduct product;
  Join join;
};

}  // namespace xlog
