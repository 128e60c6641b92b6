// The levels of a join that lie among the neighbours of its first variable, as those of a clique do.
//
// A root's neighbours are numbered by their place in its list, and the edges among them become a small bit matrix. A
// deeper level of the join is then an AND of rows, and the last a population count. The rank of a one among all
// ones leads to its edge's row, and so to the labels of that edge.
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

  struct Label {
    RowsView rows;  // Of its edge, in the order of that graph.
    Field from;
    Field to;
  };

  // In place of counting: a row for each binding of the first variables, with the count of the others if there are any.
  // `counts` has the number of each item's rows. Only those whose places lie in the window are written.
  struct Listing {
    static constexpr std::uint32_t most_words = 32;

    Value* rows = nullptr;
    std::uint32_t words = 1;
    std::uint32_t variables = 0;
    Field fields[most_variables];   // One without a mask is not written.
    const Value* starts = nullptr;  // By item.
    Range window;

    // Those of the edge from variable i to a later variable v begin at first_label[v][i].
    const Label* labels = nullptr;
    std::uint8_t first_label[most_variables][most_variables] = {};
    const Value* ranks = nullptr;     // For each word of `bits` that has ones, how many lie before it.
    std::uint32_t* places = nullptr;  // For each of those ones, the place of its edge in its graph.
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

  // Before a listing with labels, and once it has its ranks.
  XLOG_INLINE void locate(std::uint64_t item) const {
    const Local at = local(item);
    const NodeId node = at.nodes[at.own];
    for (std::uint32_t m = 0; m < masks && at.lane == 0; ++m) {
      const Value* row = at.row(matrices, m);
      if (has_one(row, at.own)) listing.places[rank_of(row, at.own)] = graphs[matrices + m].lower_bound(at.root, node);
    }
    for (std::uint32_t m = 0; m < matrices; ++m) {
      const Value* row = at.row(m, at.own);
      const NodeId* targets = graphs[m].targets;
      std::uint32_t found = graphs[m].offsets[node];
      for (auto w = static_cast<std::uint32_t>(row[0] >> 32); w < static_cast<std::uint32_t>(row[0]); ++w) {
        for (Value word = row[1 + w] & share_of(at); word != 0; word &= word - 1) {
          const std::uint32_t place = 64 * w + first_one(word);
          found =
              gallop(found, graphs[m].offsets[node + 1], [&](std::uint32_t j) { return targets[j] < at.nodes[place]; });
          listing.places[rank_of(row, place)] = found;
        }
      }
    }
  }

  // The second pass. `at` is the item's, perhaps with a copy of its matrices. It ends early once `stop` is set.
  XLOG_INLINE void count(std::uint64_t item, const Local& at, const Value* stop) const {
    if (variables[1].mask != none && !has_one(at.row(matrices, variables[1].mask), at.own)) return;
    Walk walk{{0, at.own}, stop};
    const Value total = count_from<2, false>(at, walk);
    if (total != 0) atomic_add(counts + (counts_items ? item : edges.begin + (item >> lane_bits)), total);
  }

  XLOG_INLINE void list(std::uint64_t item, const Value* stop) const {
    if (counts[item] == 0) return;
    const Value start = listing.starts[item];
    if (start >= listing.window.end || start + counts[item] <= listing.window.begin) return;
    const Local at = local(item);
    Value row[Listing::most_words];
    for (std::uint32_t w = 0; w < listing.words; ++w) row[w] = 0;
    Walk walk{{0, at.own}, stop, row, start};
    put(row, listing.fields[0], at.root);
    const Value* mask = variables[1].mask == none ? nullptr : at.row(matrices, variables[1].mask);
    note<1>(at, walk, &mask);
    count_from<2, true>(at, walk);
  }

 private:
  struct Walk {
    std::uint32_t places[most_variables];
    const Value* stop;
    Value* row = nullptr;  // Of a listing, as far as the variables are bound.
    std::uint64_t next_row = 0;
  };

  XLOG_INLINE static bool has_one(const Value* row, std::uint32_t place) {
    return (row[1 + place / 64] >> (place % 64) & 1) != 0;
  }

  XLOG_INLINE Value rank_of(const Value* row, std::uint32_t place) const {
    const Value* word = row + 1 + place / 64;
    return listing.ranks[word - bits] + count_ones(*word & ((Value{1} << (place % 64)) - 1));
  }

  // The bits of a word that are the lane's.
  XLOG_INLINE Value share_of(const Local& at) const { return ~Value{0} / low_bits(1U << lane_bits) << at.lane; }

  XLOG_INLINE static void put(Value* row, const Field& field, Value distance) {
    row[field.word] = (row[field.word] & ~(field.mask << field.shift)) | (distance & field.mask) << field.shift;
  }

  // Puts a variable that has just been bound into the row, with the labels of its edges. It came from those `rows`.
  template <std::uint32_t Depth>
  XLOG_INLINE void note(const Local& at, const Walk& walk, const Value* const* rows) const {
    const std::uint32_t place = walk.places[Depth];
    if (listing.fields[Depth].mask != 0) put(walk.row, listing.fields[Depth], at.nodes[place]);
    const std::uint8_t* first = listing.first_label[Depth];
    for (std::uint32_t earlier = 0; earlier < Depth && first[0] != first[Depth]; ++earlier) {
      if (first[earlier] == first[earlier + 1]) continue;
      const std::uint64_t edge = rows[earlier] == nullptr ? at.nodes - neighbours.targets + place
                                                          : listing.places[rank_of(rows[earlier], place)];
      for (const Label* label = listing.labels + first[earlier]; label < listing.labels + first[earlier + 1]; ++label)
        put(walk.row, label->to, label->from.get(label->rows[edge]) - label->to.low);
    }
  }

  // `count` is null if no variable is left to count.
  XLOG_INLINE void write(Walk& walk, const Value* count) const {
    const std::uint64_t place = walk.next_row++ - listing.window.begin;
    if (place >= listing.window.size()) return;
    if (count != nullptr) walk.row[listing.words - 1] = *count;
    Value* out = listing.rows + place * listing.words;
    out[0] = walk.row[0];
    for (std::uint32_t w = 1; w < listing.words; ++w) out[w] = walk.row[w];
  }

  XLOG_INLINE static Value excluded(std::uint32_t sides, std::uint32_t place, std::uint32_t word) {
    const Value below = place / 64 < word ? 0 : low_bits(place - 64 * word);
    const Value own = place / 64 == word ? below + 1 : 0;
    return ((sides & 1) != 0 ? below : 0) | ((sides & 2) != 0 ? own : 0) | ((sides & 4) != 0 ? ~(below | own) : 0);
  }

  // Candidates are made again from the rows for each word, so no level needs memory of its own.
  template <std::uint32_t Depth, bool Lists>
  XLOG_INLINE Value count_from(const Local& at, Walk& walk) const {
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
    const Value share = Depth == 2 ? share_of(at) : ~Value{0};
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
        if (Lists && Depth < listing.variables) note<Depth>(at, walk, rows);
        Value below = 1;
        if constexpr (Depth + 1 < most_variables) below = Lists && is_last ? 1 : count_from<Depth + 1, Lists>(at, walk);
        if (writes) write(walk, is_last ? nullptr : &below);
        total += below;
      }
    }
    return total;
  }
};

struct RankOnes {
  const Value* bits = nullptr;
  Value* out = nullptr;

  XLOG_INLINE std::uint64_t count(std::uint64_t word) const { return count_ones(bits[word]); }
  XLOG_INLINE void write(std::uint64_t word, std::uint64_t place) const { out[word] = place; }
};

struct LocateEdges {
  NeighbourhoodJoin join;

  XLOG_INLINE void operator()(std::uint64_t item) const { join.locate(item); }
};

}  // namespace xlog
