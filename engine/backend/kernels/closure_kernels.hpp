// A fixpoint with carried columns is a set of searches in one graph. A *source* is a value of the carried columns, a
// *state* a value of the others, and each source reaches the states that follow from its seeds.
#pragma once

#include <memory>
#include <vector>
#include "engine/backend/kernels/graph.hpp"

namespace xlog {

// All sources at once: each strong component of the graph has a row with one bit for each source, and rows are ORed
// along the edges. No edge of a level leads to a component that an edge of that or an earlier level leaves.
//
// Under a guard, each state has a row, and takes or passes on only the bits of its row in `admitted`. The levels inside
// a component then run again and again, until they change nothing. The result's `stop` is set if some loop did not
// settle.
struct Propagation {
  static constexpr std::uint32_t once = UINT32_MAX;
  static constexpr std::uint32_t most_sweeps = 64;  // A component that needs more is left to a search.

  struct Edge {
    NodeId from;
    NodeId to;
  };

  Value* bits = nullptr;
  std::uint64_t row_words = 0;  // A multiple of 16.
  const Edge* edges = nullptr;
  const std::uint32_t* level_ends = nullptr;
  std::uint32_t levels = 0;
  std::uint32_t edge_count = 0;
  const Value* admitted = nullptr;
  const std::uint32_t* repeats_from = nullptr;  // For each level: `once`, or the first level of the loop that it ends.
  bool guards_origin = false;

  XLOG_INLINE NodeId guarded_end(Edge edge) const { return guards_origin ? edge.from : edge.to; }
};

struct SeedBits {
  const NodeId* sources = nullptr;
  const NodeId* states = nullptr;
  const NodeId* row_of = nullptr;  // Null means that each state has its own.
  std::uint64_t row_words = 0;
  Value* out = nullptr;

  XLOG_INLINE void operator()(std::uint64_t seed) const {
    const NodeId row = row_of != nullptr ? row_of[states[seed]] : states[seed];
    atomic_or(out + row * row_words + sources[seed] / 64, Value{1} << (sources[seed] % 64));
  }
};

struct FillWords {
  Value word = 0;
  Value* out = nullptr;

  XLOG_INLINE void operator()(std::uint64_t i) const { out[i] = word; }
};

// Clears the bit of each row's source in the row of its state, where both are known. Their keys are one word.
struct RejectPairs {
  KeysView sides[2];
  RowsView known[2];
  std::uint64_t row_words = 0;
  Value* out = nullptr;

  XLOG_INLINE void operator()(std::uint64_t row) const {
    std::uint64_t ids[2];
    for (std::uint32_t side = 0; side < 2; ++side) {
      const KeysView& keys = sides[side];
      for (std::uint32_t i = 0; i < keys.moves.size; ++i) {
        if (!keys.moves[i].to.fits(keys.moves[i].from.get(keys.rows[row]))) return;
      }
      const Value key = keys[row];
      ids[side] =
          search<std::uint64_t>(0, known[side].count, [&](std::uint64_t id) { return known[side].data[id] < key; });
      if (ids[side] == known[side].count || known[side].data[ids[side]] != key) return;
    }
    // No pair comes twice, so a subtraction clears the bit.
    atomic_add(out + ids[1] * row_words + ids[0] / 64, 0 - (Value{1} << (ids[0] % 64)));
  }
};

// Pairs of a major and a minor id, as a bit matrix or as unordered lists.
struct ClosureView {
  Value* bits = nullptr;
  std::uint64_t row_words = 0;
  const NodeId* row_of = nullptr;        // Majors may share a row. Null means that each has its own.
  const NodeId* first_minors = nullptr;  // By major, the minor that its first bit stands for. Null means zero.
  const NodeId** lists = nullptr;
  std::uint32_t* lengths = nullptr;
  // Packed rows in which the other side's fields are zero, so that a pair's row is the OR of two.
  RowsView majors;
  RowsView minors;

  // Whether each column of bits is one minor.
  bool is_matrix() const { return bits != nullptr && first_minors == nullptr; }

  XLOG_INLINE const Value* row(std::uint64_t major) const {
    return bits + (row_of != nullptr ? row_of[major] : major) * row_words;
  }

  XLOG_INLINE void write_row(NodeId major, NodeId minor, Value* out, std::uint64_t place) const {
    for (std::uint32_t w = 0; w < majors.words; ++w)
      out[place * majors.words + w] = majors[major][w] | minors[minor][w];
  }
};

// What must hold for each source and state that a step derives, or else leaves.
struct Guard {
  bool on_origin = false;
  Remainder rest;  // Of the source's columns, then the state's.
  RowsView sources;
  RowsView states;
  const Field* fields = nullptr;
  std::uint32_t source_columns = 0;
  std::uint32_t columns = 0;
  // In place of a remainder that only compares a column of the source with one of the state, as most do.
  bool compares = false;
  bool source_first = true;
  Comparison comparison = Comparison::NotEqual;
  Field of_source;
  Field of_state;

  XLOG_INLINE bool in_order(NodeId source, NodeId state) const {
    if (!compares) return true;
    const Value a = of_source.get(sources[source]);
    const Value b = of_state.get(states[state]);
    return holds(comparison, source_first ? a : b, source_first ? b : a);
  }

  template <class Registers>
  XLOG_INLINE bool admits(const Registers& bank, NodeId source, NodeId state) const {
    for (std::uint32_t c = 0; c < columns; ++c)
      rest.set(bank, c, fields[c].get(c < source_columns ? sources[source] : states[state]));
    return rest.passes(bank);
  }
};

// Asks the guard about each bit of an unguarded closure, for every `stride`-th state. The result's two scheduling words
// are its tally.
struct GuardFilter {
  struct Tally {
    std::uint64_t asked = 0;
    std::uint64_t rejected = 0;
  };

  Guard guard;
  const Value* reached = nullptr;
  const NodeId* row_of = nullptr;
  std::uint64_t row_words = 0;
  std::uint32_t stride = 1;
  Value* admitted = nullptr;  // A row for each state, zeros at first. Null if only the tally is wanted.

  XLOG_INLINE std::uint64_t states() const { return divide_up(guard.states.count, stride); }
};

// One source at a time: a breadth-first search with its own seen set. Sources are the result's majors.
struct SourceSearch {
  Csr seeds;
  Csr steps;
  ClosureView result;
  Guard guard;
  std::vector<std::shared_ptr<void>>* storage = nullptr;  // Gets the memory that the lists lie in.
};

// Turns a rectangle of a bit matrix over, so that each minor has a row. An item is a square of 64 by 64 bits. Both
// sides count from a multiple of 64, and majors outside their range read as zeros.
struct TransposeBits {
  ClosureView closure;
  Range majors;
  std::uint64_t first_word = 0;  // Of the minors.
  std::uint64_t minor_words = 0;
  std::uint64_t major_words = 0;  // A row of `out`.
  Value* out = nullptr;

  XLOG_INLINE void operator()(std::uint64_t item) const {
    const std::uint64_t across = item % minor_words;
    const std::uint64_t down = item / minor_words;
    Value square[64];
    for (std::uint64_t i = 0, major = 64 * (majors.begin / 64 + down); i < 64; ++i, ++major) {
      const bool inside = major - majors.begin < majors.size();
      square[i] = inside ? closure.row(major)[first_word + across] : 0;
    }
    transpose_square(square);
    for (std::uint64_t i = 0; i < 64; ++i) out[(64 * across + i) * major_words + down] = square[i];
  }
};

// The rows in a rectangle of a bit matrix. An item is `grain` words of one major.
struct ClosureBits {
  ClosureView closure;
  NodeId first_major = 0;
  Range minors;
  std::uint32_t grain = 1;
  std::uint32_t items_per_major = 1;
  Value* out = nullptr;

  template <class Visit>
  XLOG_INLINE void for_words(std::uint64_t item, const Visit& visit) const {
    const auto step = static_cast<NodeId>(item >> 32 == 0 ? static_cast<std::uint32_t>(item) / items_per_major
                                                          : item / items_per_major);
    const NodeId major = first_major + step;
    const Value* row = closure.row(major);
    const std::uint64_t first = minors.begin / 64 + (item - std::uint64_t{step} * items_per_major) * grain;
    const std::uint64_t last = (minors.end - 1) / 64;
    for (std::uint64_t w = first; w <= least(first + grain - 1, last); ++w) {
      Value word = row[w];
      if (w == minors.begin / 64) word &= ~low_bits(minors.begin % 64);
      if (w == last) word &= low_bits(minors.end - 64 * last);
      visit(major, w, word);
    }
  }
  XLOG_INLINE std::uint64_t count(std::uint64_t item) const {
    std::uint64_t ones = 0;
    for_words(item, [&](NodeId, std::uint64_t, Value word) { ones += count_ones(word); });
    return ones;
  }
  XLOG_INLINE void write(std::uint64_t item, std::uint64_t place) const {
    for_words(item, [&](NodeId major, std::uint64_t w, Value word) {
      if (word == 0) return;
      const std::uint64_t first = 64 * w + (closure.first_minors != nullptr ? closure.first_minors[major] : 0);
      if (closure.majors.words == 1) {
        const Value of_major = closure.majors.data[major];
        for (; word != 0; word &= word - 1) out[place++] = of_major | closure.minors.data[first + first_one(word)];
      }
      for (; word != 0; word &= word - 1) closure.write_row(major, first + first_one(word), out, place++);
    });
  }
};

// The same as bitmap rows. The minors are one column, and an item is one bitmap of it for one major.
struct ClosureWords {
  // The values of 64 neighbouring minors or fewer: the key of their bitmap, their bits in it, and the first one's id.
  struct Group {
    static constexpr std::uint32_t stages = 6;

    Value key = 0;
    Value mask = 0;
    std::uint64_t first = 0;
    Value arrivals[stages] = {};  // The places that a bit reaches by a move of 2^stage.

    Group() = default;
    Group(Value key, Value mask, std::uint64_t first) : key(key), mask(mask), first(first) {
      for (std::uint32_t from = 0; mask != 0; mask &= mask - 1, ++from) {
        const std::uint32_t way = first_one(mask) - from;
        for (std::uint32_t stage = 0; stage < stages; ++stage)
          arrivals[stage] |= Value{way >> stage & 1} << (from + (way >> stage << stage));
      }
    }

    // A parallel bit deposit into the ones of the mask. Bits that take their longest moves first never collide.
    XLOG_INLINE Value deposit(Value bits) const {
      for (std::uint32_t stage = stages; stage-- > 0;)
        bits = (bits & ~arrivals[stage]) | (bits << (1U << stage) & arrivals[stage]);
      return bits & mask;
    }
  };

  ClosureView closure;
  const Value* major_keys = nullptr;  // From the first major on.
  NodeId first_major = 0;
  const Group* groups = nullptr;
  std::uint32_t group_count = 0;
  Value* out = nullptr;

  XLOG_INLINE Value minors_of(std::uint32_t item) const {
    const Group& group = groups[item % group_count];
    const Value* row = closure.row(first_major + item / group_count) + group.first / 64;
    const std::uint32_t shift = group.first % 64;
    const std::uint32_t size = count_ones(group.mask);
    return (row[0] >> shift | (shift + size > 64 ? row[1] << (64 - shift) : 0)) & low_bits(size);
  }

  XLOG_INLINE std::uint64_t count(std::uint32_t item) const { return minors_of(item) != 0 ? 1 : 0; }

  XLOG_INLINE void write(std::uint32_t item, std::uint64_t place) const {
    const Group& group = groups[item % group_count];
    out[2 * place] = major_keys[item / group_count] | group.key;
    out[2 * place + 1] = group.deposit(minors_of(item));
  }
};

// The rows of some majors' lists. Each list is divided among 2^lane_bits items.
struct ClosureLists {
  ClosureView closure;
  NodeId first_major = 0;
  Range minors;
  std::uint32_t lane_bits = 0;
  Value* out = nullptr;

  template <class Visit>
  XLOG_INLINE void for_minors(std::uint64_t item, const Visit& visit) const {
    const auto major = static_cast<NodeId>(first_major + (item >> lane_bits));
    for (std::uint64_t at = item & low_bits(lane_bits); at < closure.lengths[major];
         at += std::uint64_t{1} << lane_bits) {
      const NodeId minor = closure.lists[major][at];
      if (minor - minors.begin < minors.size()) visit(major, minor);
    }
  }
  XLOG_INLINE std::uint64_t count(std::uint64_t item) const {
    if (minors.size() == closure.minors.count) {
      const std::uint64_t later_lanes = low_bits(lane_bits) - (item & low_bits(lane_bits));
      return (closure.lengths[first_major + (item >> lane_bits)] + later_lanes) >> lane_bits;
    }
    std::uint64_t rows = 0;
    for_minors(item, [&](NodeId, NodeId) { ++rows; });
    return rows;
  }
  XLOG_INLINE void write(std::uint64_t item, std::uint64_t place) const {
    for_minors(item, [&](NodeId major, NodeId minor) { closure.write_row(major, minor, out, place++); });
  }
};

}  // namespace xlog
