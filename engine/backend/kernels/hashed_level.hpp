// One level of an index as hash sets, as in a hash trie. The rows that agree in the columns above it are a group, whose
// values lie in twice as many slots of 32 bits. The sets follow each other as their groups do, so they need no
// directory of their own, and neighbouring searches stay close in memory.
#pragma once

#include "engine/backend/kernels/rows.hpp"

namespace xlog {

// A slot holds a value's distance from the low end of its field, plus one.
class GroupSlots {
 public:
  XLOG_INLINE GroupSlots(std::uint32_t* slots, Range group)
      : slots_(slots + 2 * group.begin), count_(static_cast<std::uint32_t>(2 * group.size())) {}

  XLOG_INLINE bool has(std::uint32_t distance) const {
    for (std::uint32_t at = home_of(distance);; at = next(at)) {
      const std::uint32_t seen = slots_[at];
      if (seen == 0 || seen == distance + 1) return seen != 0;
    }
  }

  XLOG_INLINE void insert(std::uint32_t distance) const {
    for (std::uint32_t at = home_of(distance); atomic_swap_if(slots_ + at, 0, distance + 1) != 0;) at = next(at);
  }

 private:
  XLOG_INLINE std::uint32_t home_of(std::uint32_t distance) const {
    return static_cast<std::uint32_t>(Value{static_cast<std::uint32_t>(mix(distance))} * count_ >> 32);
  }
  XLOG_INLINE std::uint32_t next(std::uint32_t at) const { return at + 1 == count_ ? 0 : at + 1; }

  std::uint32_t* slots_;
  std::uint32_t count_;
};

// Fills the slots, which start as zeros, from rows of one word.
struct HashLevel {
  SortedView index;
  Field column;

  XLOG_INLINE void operator()(std::uint64_t row) const {
    const Value word = index.rows.data[row];
    if (row != 0 && index.rows.data[row - 1] >> column.shift == word >> column.shift) return;
    const Value within_group = column.mask << column.shift | low_bits(column.shift);
    const Range group = index.narrow({0, index.rows.count}, 0, word & ~within_group, word | within_group);
    GroupSlots(index.hashed, group).insert(word >> column.shift & column.mask);
  }
};

}  // namespace xlog
