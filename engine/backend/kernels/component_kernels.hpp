// The connected components of a graph, by a union-find without locks, and the closure of a graph whose components are
// all small.
#pragma once

#include "engine/backend/kernels/graph.hpp"
#include "engine/backend/kernels/rows.hpp"

namespace xlog {

// Each node holds how far its parent is below it, so zeros are a forest of roots.
struct Forest {
  std::uint32_t* drops = nullptr;

  // It halves the path. A node only ever moves towards its root, so a stale parent does no harm.
  XLOG_INLINE NodeId root(NodeId node) const {
    for (std::uint32_t drop = 0; (drop = atomic_load(drops + node)) != 0;) {
      const std::uint32_t next = atomic_load(drops + node - drop);
      if (next != 0) atomic_store(drops + node, drop + next);
      node -= drop + next;
    }
    return node;
  }

  XLOG_INLINE void unite(NodeId a, NodeId b) const {
    while ((a = root(a)) != (b = root(b)) &&
           atomic_swap_if(drops + greatest(a, b), 0, greatest(a, b) - least(a, b)) != 0) {
    }
  }
};

// Unites the ends of each edge. With `among_targets`, it unites the targets of each node.
struct LinkNodes {
  Forest forest;
  const NodeId* firsts = nullptr;
  const NodeId* targets = nullptr;
  bool among_targets = false;
  bool is_symmetric = false;  // Half of the edges then suffice.

  XLOG_INLINE void operator()(std::uint64_t edge) const {
    if (!among_targets && (!is_symmetric || firsts[edge] > targets[edge])) forest.unite(firsts[edge], targets[edge]);
    if (among_targets && edge != 0 && firsts[edge - 1] == firsts[edge]) forest.unite(targets[edge - 1], targets[edge]);
  }
};

// Unites the two values of each row, which count from `low`, and marks them as members.
struct LinkValues {
  Forest forest;
  RowsView rows;
  Field left;
  Field right;
  Value low = 0;
  Value* members = nullptr;

  XLOG_INLINE void operator()(std::uint64_t row) const {
    const auto a = static_cast<NodeId>(left.get(rows[row]) - low);
    const auto b = static_cast<NodeId>(right.get(rows[row]) - low);
    set_bit(members, a);
    set_bit(members, b);
    forest.unite(a, b);
  }
};

// A word for each member, in order: the member above its root. `sizes` starts as zeros, and is by root.
struct ListClasses {
  Forest forest;
  const Value* members = nullptr;
  std::uint32_t shift = 0;
  Value* sizes = nullptr;
  Value* out = nullptr;

  XLOG_INLINE std::uint64_t count(std::uint64_t node) const { return members[node / 64] >> (node % 64) & 1; }
  XLOG_INLINE void write(std::uint64_t node, std::uint64_t place) const {
    const NodeId root = forest.root(node);
    out[place] = node << shift | root;
    atomic_add(sizes + root, 1);
  }
};

// It runs for its count alone.
struct ClassPairs {
  const Value* sizes = nullptr;

  XLOG_INLINE std::uint64_t count(std::uint64_t root) const { return sizes[root] * sizes[root]; }
  XLOG_INLINE void write(std::uint64_t, std::uint64_t) const {}
};

// An island is a component. Its states have consecutive slots, and each slot has a row with a bit for each of them.
struct Islands {
  static constexpr std::uint32_t most_words = 4;

  Forest forest;
  Value* sizes = nullptr;           // By root. Zeros at first.
  std::uint8_t* places = nullptr;   // Of each state in its island. They are read at random, so they are kept small.
  std::uint32_t* starts = nullptr;  // By root: its first slot.
  Value* states = nullptr;          // By slot.
  Value* rows = nullptr;
  std::uint32_t words = 0;  // Of a row.

  XLOG_INLINE Value* row(std::uint64_t slot) const { return rows + slot * words; }
  // A state's bit, if that lies in word `w` of a row.
  XLOG_INLINE Value bit_of(NodeId state, std::uint32_t w) const {
    return places[state] / 64 == w ? Value{1} << (places[state] % 64) : 0;
  }
};

// `largest` gets the size of the largest island, or else some number above `most`.
struct NumberIslands {
  Islands islands;
  Value most = 0;
  Value* largest = nullptr;

  XLOG_INLINE void operator()(std::uint64_t state) const {
    if (atomic_load(largest) > most) return;
    const Value place = atomic_add(islands.sizes + islands.forest.root(state), 1);
    islands.places[state] = static_cast<std::uint8_t>(place);
    raise_to(largest, place + 1);
  }
};

struct PlaceIslands {
  Islands islands;

  XLOG_INLINE std::uint64_t count(std::uint64_t state) const { return islands.sizes[state]; }
  XLOG_INLINE void write(std::uint64_t state, std::uint64_t place) const { islands.starts[state] = place; }
};

// A state's row gets its successors.
struct SeedIslands {
  Islands islands;
  Csr steps;

  XLOG_INLINE void operator()(std::uint64_t state) const {
    const std::uint32_t slot = islands.starts[islands.forest.root(state)] + islands.places[state];
    islands.states[slot] = state;
    for (std::uint32_t w = 0; w < islands.words; ++w) {
      Value word = 0;
      for (std::uint32_t at = steps.offsets[state]; at < steps.offsets[state + 1]; ++at)
        word |= islands.bit_of(steps.targets[at], w);
      islands.row(slot)[w] = word;
    }
  }
};

// An item is a state, of which only the roots have work. Each row in turn takes in those of its members. An earlier row
// is closed already, so what it brings need not be followed.
struct CloseIslands {
  Islands islands;

  XLOG_INLINE void operator()(std::uint64_t root) const {
    const std::uint32_t words = islands.words;
    for (std::uint32_t from = 0; from < islands.sizes[root]; ++from) {
      Value* const first = islands.row(islands.starts[root]);
      Value reached[Islands::most_words];
      Value followed[Islands::most_words] = {};
      copy_words(reached, first + from * words, words);
      for (std::uint32_t w = 0; w < words;) {
        if (reached[w] == followed[w]) {
          ++w;
          continue;
        }
        const std::uint32_t via = 64 * w + first_one(reached[w] & ~followed[w]);
        followed[w] |= Value{1} << (via % 64);
        for (w = 0; w < words; ++w) {
          reached[w] |= first[via * words + w];
          if (via < from) followed[w] |= first[via * words + w];
        }
        w = 0;
      }
      copy_words(first + from * words, reached, words);
    }
  }
};

// Gives each source, all of whose seeds lie in one island, the first slot of that island and a row of its own.
struct ReachInIslands {
  Islands islands;
  Csr seeds;
  Range wanted;  // Of the states. Empty means all.
  NodeId* starts = nullptr;
  Value* rows = nullptr;
  const NodeId* origins = nullptr;  // By seed, where a source's seeds are the steps from one state. It has that row.

  XLOG_INLINE void operator()(std::uint64_t source) const {
    const std::uint32_t first = seeds.offsets[source];
    const std::uint32_t start = islands.starts[islands.forest.root(seeds.targets[first])];
    starts[source] = start;
    for (std::uint32_t w = 0; w < islands.words; ++w) {
      const auto reached_from = [&](NodeId state) { return islands.row(start + islands.places[state])[w]; };
      Value word = origins != nullptr ? reached_from(origins[first]) : 0;
      for (std::uint32_t at = first; origins == nullptr && at < seeds.offsets[source + 1]; ++at)
        word |= islands.bit_of(seeds.targets[at], w) | reached_from(seeds.targets[at]);
      for (Value rest = wanted.empty() ? 0 : word; rest != 0; rest &= rest - 1) {
        if (islands.states[start + 64 * w + first_one(rest)] - wanted.begin >= wanted.size())
          word &= ~(Value{1} << first_one(rest));
      }
      rows[source * islands.words + w] = word;
    }
  }
};

}  // namespace xlog
