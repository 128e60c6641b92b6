// The levels of a join that lie among the neighbours of its first variable, as those of a clique do.
//
// A root's neighbours are numbered by their place in its list, and the edges among them become a small bit matrix. A
// deeper level of the join is then an AND of rows, and the last a population count.
#pragma once

#include <utility>

#include "engine/backend/kernels/graph.hpp"

namespace xlog {

struct NeighbourhoodJoin {
  static constexpr std::uint32_t most_variables = 7;
  static constexpr std::uint8_t none = UINT8_MAX;

  // What a variable's candidates must satisfy. Each array is by earlier variable.
  struct Variable {
    std::uint8_t matrix[most_variables];
    std::uint8_t mask = none;               // Unless the root's edge to it has all the neighbours.
    std::uint8_t excludes[most_variables];  // Bit 0: the neighbours below that variable's, 1: its own, 2: those above.
  };

  Csr neighbours;
  const NodeId* roots = nullptr;  // By edge.
  Range edges;                    // Of whole roots.
  std::uint32_t lane_bits = 0;    // An item is one of the lanes that share an edge.

  // A root has a row for each neighbour in each matrix, and then a row for each mask. A row's first word says which of
  // its other words can have ones. All start as zeros.
  const Csr* graphs = nullptr;  // Those of the matrices, then those of the masks.
  std::uint32_t matrices = 0;
  std::uint32_t masks = 0;
  const Value* starts = nullptr;  // By root, in `bits`.
  Value* bits = nullptr;

  std::uint32_t variable_count = 0;
  Variable variables[most_variables];

  // Zeros at first. By edge, or if `counts_items` by item.
  Value* counts = nullptr;
  bool counts_items = false;

  // In place of counting: a row for each binding of the first variables, with the count of the others if there are any.
  // `counts` has the number of each item's rows. Only those whose places lie in the window are written.
  struct Listing {
    Value* rows = nullptr;
    std::uint32_t words = 1;
    std::uint32_t variables = 0;
    Field fields[most_variables];
    const Value* starts = nullptr;  // By item.
    Range window;
  } listing;

  XLOG_INLINE std::uint64_t items() const { return edges.size() << lane_bits; }

  // The matrices of an item's root.
  struct Local {
    NodeId root;
    std::uint32_t lane;
    std::uint32_t own;  // The place of the edge's second end.
    std::uint32_t size;
    std::uint32_t words;
    Value* bits;
    const NodeId* nodes;

    XLOG_INLINE Value* row(std::uint64_t matrix, std::uint32_t place) const {
      return bits + (matrix * size + place) * (words + 1);
    }
  };

  XLOG_INLINE Local local(std::uint64_t item) const {
    const auto edge = static_cast<std::uint32_t>(edges.begin + (item >> lane_bits));
    const NodeId root = roots[edge];
    const std::uint32_t first = neighbours.offsets[root];
    const std::uint32_t size = neighbours.degree(root);
    return {root,
            static_cast<std::uint32_t>(item & low_bits(lane_bits)),
            edge - first,
            size,
            (size + 63) / 64,
            bits + starts[root],
            neighbours.targets + first};
  }

  // The first pass. The shorter list is run through, and the longer one searched.
  XLOG_INLINE void fill(std::uint64_t item) const {
    const Local at = local(item);
    const NodeId node = at.nodes[at.own];
    for (std::uint32_t m = 0; m < masks && at.lane == 0; ++m) {
      if (graphs[matrices + m].has(at.root, node))
        atomic_or(at.row(matrices, m) + 1 + at.own / 64, Value{1} << (at.own % 64));
    }
    for (std::uint32_t m = 0; m < matrices; ++m) {
      const std::uint32_t length = graphs[m].degree(node);
      const NodeId* list = graphs[m].targets + graphs[m].offsets[node];
      if (length == 0) continue;
      const auto first = search<std::uint32_t>(0, at.size, [&](std::uint32_t i) { return at.nodes[i] < list[0]; });
      const auto end =
          search<std::uint32_t>(first, at.size, [&](std::uint32_t i) { return at.nodes[i] <= list[length - 1]; });
      Value* row = at.row(m, at.own);
      if (at.lane == 0) row[0] = Value{first / 64} << 32 | (end + 63) / 64;
      const bool runs_list = length < end - first;
      const NodeId* run = runs_list ? list : at.nodes;
      const NodeId* searched = runs_list ? at.nodes : list;
      const std::uint32_t searched_end = runs_list ? end : length;
      std::uint32_t found = runs_list ? first : 0;
      for (std::uint32_t i = (runs_list ? 0 : first) + at.lane; i < (runs_list ? length : end); i += 1U << lane_bits) {
        found = gallop(found, searched_end, [&](std::uint32_t j) { return searched[j] < run[i]; });
        if (found == searched_end) break;
        const std::uint32_t place = runs_list ? found : i;
        if (searched[found] != run[i]) continue;
        if (lane_bits == 0) row[1 + place / 64] |= Value{1} << (place % 64);
        if (lane_bits != 0) atomic_or(row + 1 + place / 64, Value{1} << (place % 64));
      }
    }
  }

  // The second pass. `at` is the item's, perhaps with a copy of its matrices. It ends early once `stop` is set.
  XLOG_INLINE void count(std::uint64_t item, const Local& at, const Value* stop) const {
    if (variables[1].mask != none && (at.row(matrices, variables[1].mask)[1 + at.own / 64] >> (at.own % 64) & 1) == 0)
      return;
    Walk walk{{0, at.own}, stop};
    const Value total = count_from<2, false>(at, walk, {});
    if (total != 0) atomic_add(counts + (counts_items ? item : edges.begin + (item >> lane_bits)), total);
  }

  XLOG_INLINE void list(std::uint64_t item, const Value* stop) const {
    if (counts[item] == 0) return;
    const Value start = listing.starts[item];
    if (start >= listing.window.end || start + counts[item] <= listing.window.begin) return;
    const Local at = local(item);
    Walk walk{{0, at.own}, stop, start};
    count_from<2, true>(at, walk, Row{}.with(listing.fields[0], at.root).with(listing.fields[1], at.nodes[at.own]));
  }

 private:
  struct Walk {
    std::uint32_t places[most_variables];
    const Value* stop;
    std::uint64_t next_row = 0;
  };

  // The ids of the listed variables so far. A word holds at least two.
  struct Row {
    static constexpr std::uint32_t most_words = (most_variables + 1) / 2;

    Value words[most_words] = {};

    XLOG_INLINE Row with(const Field& field, NodeId id) const {
      Row row = *this;
      for (std::uint32_t w = 0; w < most_words; ++w) row.words[w] |= field.word == w ? Value{id} << field.shift : 0;
      return row;
    }
  };

  // `count` is null if no variable is left to count.
  XLOG_INLINE void write(Walk& walk, const Row& row, const Value* count) const {
    const std::uint64_t place = walk.next_row++ - listing.window.begin;
    if (place >= listing.window.size()) return;
    Value* out = listing.rows + place * listing.words;
    for (std::uint32_t w = 0; w < Row::most_words; ++w) {
      if (w < listing.words) out[w] = row.words[w];
    }
    if (count != nullptr) out[listing.words - 1] = *count;
  }

  XLOG_INLINE static Value excluded(std::uint32_t sides, std::uint32_t place, std::uint32_t word) {
    const Value below = place / 64 < word ? 0 : low_bits(place - 64 * word);
    const Value own = place / 64 == word ? below + 1 : 0;
    return ((sides & 1) != 0 ? below : 0) | ((sides & 2) != 0 ? own : 0) | ((sides & 4) != 0 ? ~(below | own) : 0);
  }

  // Candidates are made again from the rows for each word, so no level needs memory of its own.
  template <std::uint32_t Depth, bool Lists>
  XLOG_INLINE Value count_from(const Local& at, Walk& walk, const Row& row) const {
    std::uint32_t* places = walk.places;
    const Variable& variable = variables[Depth];
    const Value* rows[Depth];
    std::uint32_t first = 0;
    std::uint32_t end = at.words;
    std::uint32_t compares = 0;
    rows[0] = variable.mask == none ? nullptr : at.row(matrices, variable.mask);
    for (std::uint32_t earlier = 1; earlier < Depth; ++earlier) {
      compares |= variable.excludes[earlier];
      rows[earlier] = variable.matrix[earlier] == none ? nullptr : at.row(variable.matrix[earlier], places[earlier]);
      if (rows[earlier] == nullptr) continue;
      first = greatest(first, static_cast<std::uint32_t>(rows[earlier][0] >> 32));
      end = least(end, static_cast<std::uint32_t>(rows[earlier][0]));
    }
    const Value share = Depth == 2 ? ~Value{0} / low_bits(1U << lane_bits) << at.lane : ~Value{0};
    Value total = 0;
    for (std::uint32_t w = first; w < end; ++w) {
      Value word = share;
      for (std::uint32_t earlier = 0; earlier < Depth; ++earlier)
        word &= rows[earlier] != nullptr ? rows[earlier][1 + w] : word;
      for (std::uint32_t earlier = 1; compares != 0 && earlier < Depth; ++earlier)
        word &= ~excluded(variable.excludes[earlier], places[earlier], w);
      const bool is_last = Depth + 1 == variable_count;
      const bool writes = Lists && Depth + 1 == listing.variables;
      if (is_last && !writes) total += count_ones(std::exchange(word, 0));
      for (; word != 0 && (Depth + 3 > variable_count || atomic_load(walk.stop) == 0); word &= word - 1) {
        places[Depth] = 64 * w + first_one(word);
        const bool is_listed = Lists && Depth < listing.variables;
        const Row longer = is_listed ? row.with(listing.fields[Depth], at.nodes[places[Depth]]) : row;
        Value below = 1;
        if constexpr (Depth + 1 < most_variables)
          below = Lists && is_last ? 1 : count_from<Depth + 1, Lists>(at, walk, longer);
        if (writes) write(walk, longer, is_last ? nullptr : &below);
        total += below;
      }
    }
    return total;
  }
};

}  // namespace xlog
