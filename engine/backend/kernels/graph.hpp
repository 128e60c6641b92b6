// Adjacency lists over dense 32-bit ids, which the tuned operators work on, and the kernels that build them.
#pragma once

#include "engine/backend/kernels/join.hpp"
#include "engine/backend/kernels/table_kernels.hpp"

namespace xlog {

using NodeId = std::uint32_t;

// Each list ascends.
struct Csr {
  const std::uint32_t* offsets = nullptr;
  const NodeId* targets = nullptr;
  std::uint32_t nodes = 0;
  std::uint32_t edges = 0;

  XLOG_INLINE std::uint32_t degree(NodeId node) const { return offsets[node + 1] - offsets[node]; }
  XLOG_INLINE std::uint32_t lower_bound(NodeId node, NodeId target) const {
    return search(offsets[node], offsets[node + 1], [&](std::uint32_t at) { return targets[at] < target; });
  }
  XLOG_INLINE bool has(NodeId node, NodeId target) const {
    const std::uint32_t at = lower_bound(node, target);
    return at < offsets[node + 1] && targets[at] == target;
  }
};

// The keys of some rows. Keys of one word are made from the rows' columns as they are needed, and longer ones are the
// rows.
struct KeysView {
  RowsView rows;
  SmallArray<FieldMove, 3> moves;

  XLOG_INLINE Value operator[](std::uint64_t row) const {
    Value key = 0;
    for (std::uint32_t i = 0; i < moves.size; ++i) key |= moves[i].to.bits_of(moves[i].from.get(rows[row]));
    return key;
  }
};

struct MarkKeys {
  KeysView keys;
  Value* out = nullptr;

  XLOG_INLINE void operator()(std::uint64_t row) const { set_bit(out, keys[row]); }
};

// Each key's place among the sorted `known`, which hold it.
struct NumberKeys {
  KeysView keys;
  SortedView known;
  NodeId* out = nullptr;
  bool has_all_keys = false;  // Of one word, from zero on.

  XLOG_INLINE void operator()(std::uint64_t row) const {
    if (has_all_keys) {
      out[row] = static_cast<NodeId>(keys[row]);
      return;
    }
    const auto before = [&](std::uint64_t at) { return key_less(known.rows[at], keys.rows[row], known.rows.words); };
    out[row] =
        known.rows.words == 1 ? known.lower_bound(keys[row]) : search<std::uint64_t>(0, known.rows.count, before);
  }
};

// From the ascending first ends of the edges, whose ids count from `low`. An item is `grain` offsets.
struct FillOffsets {
  ColumnView firsts;
  Value low = 0;
  std::uint64_t nodes = 0;
  std::uint32_t edges = 0;
  std::uint32_t grain = 1;
  std::uint32_t* out = nullptr;

  XLOG_INLINE void operator()(std::uint64_t item) const {
    fill_starts(
        item, grain, nodes, edges, [&](std::uint64_t edge) { return firsts.get(edge) - low; }, out);
  }
};

// Rows for the counts that are not zero: a word for the item's ids, and one for its count. Without ids, the item is the
// id.
struct CountedRows {
  const Value* counts = nullptr;
  const NodeId* xs = nullptr;
  const NodeId* ys = nullptr;
  std::uint32_t x_shift = 0;
  Value* out = nullptr;

  XLOG_INLINE std::uint64_t count(std::uint64_t item) const { return counts[item] != 0 ? 1 : 0; }
  XLOG_INLINE void write(std::uint64_t item, std::uint64_t place) const {
    out[2 * place] = xs != nullptr ? (Value{xs[item]} << x_shift) | ys[item] : item;
    out[2 * place + 1] = counts[item];
  }
};

// The rest of a rule's body, for operators that bind its variables in their own way. It is a join of one level whose
// root is not read: `registers[i]` is where the operator's i-th value goes, or no_register if nothing needs it.
struct Remainder {
  JoinView join;
  const Register* registers = nullptr;

  XLOG_INLINE bool present() const { return registers != nullptr; }
  template <class Registers>
  XLOG_INLINE void set(const Registers& bank, std::uint32_t i, Value value) const {
    if (registers[i] != no_register) bank[registers[i]] = value;
  }
  template <class Registers>
  XLOG_INLINE bool passes(const Registers& bank) const {
    return run_steps(join, join.levels[0], bank);
  }
};

}  // namespace xlog
