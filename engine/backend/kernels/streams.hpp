// Intersects the ranges of the bindings that a join has postponed, on the narrow keys of its indexes.
//
// Of each binding the longer range is marked, and the shorter one streams past it, so the work is worst-case optimal.
// Bindings are sorted by their marked range, which is then put into a set once for all of them. Two short
// ranges are only merged. A level of more than two ranges looks for the matches in the further ones.
#pragma once

#include "engine/backend/kernels/graph.hpp"

namespace xlog {

// Rows of an index, which has fewer than 2^31.
struct List {
  std::uint32_t begin = 0;
  std::uint32_t end = 0;

  XLOG_INLINE static List of(Value word) {
    return {static_cast<std::uint32_t>(word >> 32) & INT32_MAX, static_cast<std::uint32_t>(word)};
  }
  XLOG_INLINE Value word() const { return Value{begin} << 32 | end; }
  XLOG_INLINE std::uint32_t size() const { return end - begin; }
};

// One level of an index as a trie. The rows that agree in the columns above it are a group, whose keys ascend.
struct TrieLevel {
  const NodeId* keys = nullptr;  // By row. Both sides count them from the same value.
  RowsView rows;
  Field above;           // The last of those columns. It has no mask if there is none.
  bool repeats = false;  // Whether a group may have a key twice.

  XLOG_INLINE bool is_first(List list, std::uint32_t at) const {
    return !repeats || at == list.begin || keys[at - 1] != keys[at];
  }
  // The list is not empty. No branch depends on the keys.
  XLOG_INLINE std::uint32_t lower_bound(List list, NodeId key) const {
    for (std::uint32_t size = list.size(); size > 1; size -= size / 2)
      list.begin += size / 2 & (0U - static_cast<std::uint32_t>(keys[list.begin + size / 2 - 1] < key));
    return list.begin + (keys[list.begin] < key ? 1 : 0);
  }
  XLOG_INLINE List from(List list, NodeId key) const {
    return {keys[list.begin] >= key ? list.begin : lower_bound(list, key), list.end};
  }
  XLOG_INLINE List group_of(List list) const {
    const auto count = static_cast<std::uint32_t>(rows.count);
    const auto is_in = [&](std::uint32_t at) {
      return above.mask == 0 || (key_equal(rows[at], rows[list.begin], above.word) &&
                                 (rows[at][above.word] ^ rows[list.begin][above.word]) >> above.shift == 0);
    };
    const std::uint32_t before = gallop(0U, list.begin, [&](std::uint32_t n) { return is_in(list.begin - 1 - n); });
    return {list.begin - before, gallop(list.end, count, is_in)};
  }
};

// Puts each binding's marked range first, with its side in the top bit, and gives it a word to be sorted by. Those
// to be merged come first.
struct ChooseSides {
  TrieLevel sides[2];
  Value* ranges = nullptr;
  Value* order = nullptr;
  std::uint32_t binding_bits = 0;
  std::uint32_t least_marked = 0;
  bool is_limited = false;  // Limits differ between the bindings of a group. It is enough that the stream keeps them.
  bool are_alike = false;   // Nothing tells the sides apart, so a range is marked once for both.

  // Marked ranges begin so far apart that their low bits need no sorting.
  XLOG_INLINE std::uint32_t dropped_bits() const { return bit_length(least_marked) - 1; }

  XLOG_INLINE void operator()(std::uint64_t binding) const {
    const List first = List::of(ranges[2 * binding]);
    const List second = List::of(ranges[2 * binding + 1]);
    order[binding] = binding;
    if (first.size() < least_marked && second.size() < least_marked) return;
    // In an acyclic graph that rules out half of a node's neighbours.
    const NodeId low = greatest(sides[0].keys[first.begin], sides[1].keys[second.begin]);
    const List of_first = sides[0].from(first, low);
    const List of_second = sides[1].from(second, low);
    const bool marks_second =
        first.size() < least_marked || (second.size() >= least_marked && of_second.size() > of_first.size());
    List marked = marks_second ? second : first;
    if (is_limited) marked = sides[marks_second ? 1 : 0].group_of(marked);
    const Value side = marks_second && !are_alike ? 1 : 0;
    ranges[2 * binding] = side << 63 | marked.word();
    ranges[2 * binding + 1] = (marks_second ? of_first : of_second).word();
    order[binding] = ((Value{marked.begin >> dropped_bits()} + 1) << 1 | side) << binding_bits | binding;
  }
};

// A further column of a side's rows, and its place in the row of a match.
struct LabelMove {
  std::uint32_t side = 0;
  Field from;
  Field to;
};

// For the CPU, where a side's key and its label fit 32 bits together. A match then costs no cache miss of its own.
struct LabelledKeys {
  const std::uint32_t* words = nullptr;  // By row. The label's field is lowest.
  std::uint32_t key_shift = 0;
};

// The sum or the product of one label of each side, in the machine's integers.
struct LabelSum {
  Field labels[2];  // One without a mask is a constant.
  Value bias = 0;
  bool multiplies = false;
  LabelledKeys streamed[2];

  XLOG_INLINE Value combine(Value a, Value b) const { return multiplies ? a * b : a + b; }
};

// An item is a place in the order of the bindings.
struct Streams {
  enum class Task : std::uint8_t { Count, Sum, List };

  Task task = Task::Count;
  TrieLevel sides[2];
  std::uint32_t labelled_sides = 0;  // A bit for each whose rows the task reads.
  std::uint32_t key_count = 0;
  const Value* ranges = nullptr;
  const Value* order = nullptr;
  std::uint32_t binding_bits = 0;
  std::uint32_t least_marked = 0;
  Range items;
  std::uint64_t most_keys = UINT64_MAX;  // To stream. The result's `work` says how many it was.

  std::uint32_t further_sides = 0;
  const NodeId* further_keys[4] = {};
  const Value* further_ranges = nullptr;  // By binding, and then by side. None is empty.

  // By binding. They have zeros where counts and sums go.
  Value* rows = nullptr;
  std::uint32_t words = 1;
  Field count;
  Field total;
  LabelSum sum;

  Value* sizes = nullptr;  // By item, and zeros at first. If set, counts go here. A listing reads them.
  // A match is its binding's row with the key and the labels. Those of an item begin at its start, less `first_match`.
  Value* matches = nullptr;
  const Value* starts = nullptr;
  std::uint64_t first_match = 0;
  Field key;
  SmallArray<LabelMove, 4> labels;

  XLOG_INLINE std::uint64_t binding_of(std::uint64_t item) const { return order[item] & low_bits(binding_bits); }
  XLOG_INLINE static std::uint32_t side_of(Value marked) { return marked >> 63; }

  XLOG_INLINE List further_range(std::uint64_t binding, std::uint32_t side) const {
    return List::of(further_ranges[binding * further_sides + side]);
  }
  XLOG_INLINE bool is_in_further_ranges(std::uint64_t binding, NodeId id) const {
    for (std::uint32_t s = 0; s < further_sides; ++s) {
      const List list = further_range(binding, s);
      const std::uint32_t place = TrieLevel{further_keys[s]}.lower_bound(list, id);
      if (place == list.end || further_keys[s][place] != id) return false;
    }
    return true;
  }

  XLOG_INLINE bool has_label(std::uint32_t side) const { return (labelled_sides >> side & 1) != 0; }

  XLOG_INLINE Value weight(std::uint32_t side, std::uint32_t at) const {
    const Field& label = sum.labels[side];
    return (label.mask == 0 ? label.low : label.get(sides[side].rows[at])) ^ sum.bias;
  }

  XLOG_INLINE void set_result(std::uint64_t item, std::uint64_t binding, Value found, Value summed) const {
    if (sizes != nullptr) sizes[item] = found;
    if (sizes != nullptr || found == 0) return;
    rows[binding * words + count.word] |= found << count.shift;
    if (task == Task::Sum) rows[binding * words + total.word] = summed;
  }

  // `first` and `second` are the match's rows on the two sides, where those have labels.
  XLOG_INLINE void write(std::uint64_t place, std::uint64_t binding, NodeId id, std::uint32_t first,
                         std::uint32_t second) const {
    for (std::uint32_t w = 0; w < words; ++w) {
      Value word = rows[binding * words + w] | (key.word == w ? Value{id} << key.shift : 0);
      for (std::uint32_t l = 0; l < labels.size; ++l) {
        const LabelMove& label = labels[l];
        if (label.to.word == w)
          word |= label.to.bits_of(label.from.get(sides[label.side].rows[label.side == 0 ? first : second]));
      }
      matches[place * words + w] = word;
    }
  }

  XLOG_INLINE bool is_merged(Value marked) const { return List::of(marked).size() < least_marked; }

  // Does the whole task for a binding with two short ranges.
  template <Task What>
  XLOG_INLINE void merge(std::uint64_t item, std::uint64_t binding) const {
    const List firsts = List::of(ranges[2 * binding]);
    List second = List::of(ranges[2 * binding + 1]);
    Value found = 0;
    Value summed = 0;
    for (List first = firsts; first.size() != 0 && second.size() != 0;) {
      const NodeId a = sides[0].keys[first.begin];
      const NodeId b = sides[1].keys[second.begin];
      const bool is_match = a == b && sides[0].is_first(firsts, first.begin) && is_in_further_ranges(binding, a);
      if (What == Task::Sum && is_match) summed += sum.combine(weight(0, first.begin), weight(1, second.begin));
      if (What == Task::List && is_match)
        write(starts[item] - first_match + found, binding, a, first.begin, second.begin);
      found += is_match ? 1 : 0;
      first.begin += a <= b ? 1 : 0;
      second.begin += b <= a ? 1 : 0;
    }
    if (What != Task::List) set_result(item, binding, found, summed);
  }
};

}  // namespace xlog
