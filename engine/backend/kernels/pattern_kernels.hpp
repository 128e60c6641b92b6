// The tuned instances of the general join: triangles and 4-cycles over adjacency lists.
// An adjacency is named after the variables that it leads from and to.
#pragma once

#include "engine/backend/kernels/graph.hpp"

namespace xlog {

// The further columns of an adjacency's edges. An edge may have several rows of them.
struct Labels {
  RowsView rows;
  const Value* starts = nullptr;  // The first row of each edge, unless each has one.
  std::uint64_t edges = 0;
  const Field* fields = nullptr;
  std::uint32_t columns = 0;

  XLOG_INLINE Range of(std::uint64_t edge) const {
    return starts == nullptr ? Range{edge, edge + 1}
                             : Range{starts[edge], edge + 1 < edges ? starts[edge + 1] : rows.count};
  }
};

// The rows of the labels of a triangle's edges xy, xz and yz.
struct Triangle {
  Range rows[3];

  XLOG_INLINE std::uint64_t choices() const { return rows[0].size() * rows[1].size() * rows[2].size(); }
  // One row of each.
  XLOG_INLINE void choose(std::uint64_t choice, std::uint64_t* chosen) const {
    for (std::uint32_t e = 0; e < 3; ++e) {
      chosen[e] = rows[e].begin + (choice == 0 ? 0 : choice % rows[e].size());
      if (choice != 0) choice /= rows[e].size();
    }
  }
};

// The sum or the product of one label of each of a triangle's edges, in the machine's integers.
struct LabelSum {
  struct Weights {
    RowsView rows;  // By edge.
    Field field;
  };

  // By edge (x, y), over its triangles, and without its own label. Zeros at first. Null if only that label is summed.
  Value* totals = nullptr;
  Weights weights[3];
  Value bias = 0;
  bool multiplies = false;

  XLOG_INLINE bool present() const { return weights[0].rows.data != nullptr; }
  XLOG_INLINE Value weight(std::uint32_t e, std::uint64_t edge) const {
    return weights[e].field.get(weights[e].rows[edge]) ^ bias;
  }
  XLOG_INLINE Value term(std::uint32_t xz, std::uint32_t yz) const {
    return multiplies ? weight(1, xz) * weight(2, yz) : weight(1, xz) + weight(2, yz);
  }
  XLOG_INLINE Value whole(std::uint64_t xy, Value count) const {
    if (totals == nullptr) return weight(0, xy) * count;
    return multiplies ? weight(0, xy) * totals[xy] : weight(0, xy) * count + totals[xy];
  }
};

// For each edge (x, y) in `edges`, the z that both x and y lead to. They are counted into `counts`, which starts as
// zeros, or else each goes through `matches` as (x, y, z, labels...) and into its sink.
struct TriangleJoin {
  const NodeId* xs = nullptr;
  const NodeId* ys = nullptr;
  Range edges;
  Csr xz;
  Csr yz;
  std::uint32_t z_count = 0;
  Value* counts = nullptr;
  Remainder matches;
  Value lows[3] = {};  // What each variable's ids count from.

  Labels labels[3];
  LabelSum sum;  // It may go with the counts.

  XLOG_INLINE Triangle triangle(std::uint64_t edge, NodeId z) const {
    return {{labels[0].of(edge), labels[1].of(labels[1].columns == 0 ? 0 : xz.lower_bound(xs[edge], z)),
             labels[2].of(labels[2].columns == 0 ? 0 : yz.lower_bound(ys[edge], z))}};
  }

  XLOG_INLINE bool has_labels() const { return (labels[0].columns | labels[1].columns | labels[2].columns) != 0; }

  // The labels, if there are any, are in the registers already.
  template <class Registers, class Emitter>
  XLOG_INLINE void match(const Registers& bank, Emitter& emitter, std::uint64_t edge, NodeId z) const {
    matches.set(bank, 0, lows[0] + xs[edge]);
    matches.set(bank, 1, lows[1] + ys[edge]);
    matches.set(bank, 2, lows[2] + z);
    if (matches.passes(bank)) emitter.emit(bank);
  }

  template <class Registers>
  XLOG_INLINE void load_labels(const Registers& bank, const Triangle& found, std::uint64_t choice) const {
    std::uint64_t rows[3];
    found.choose(choice, rows);
    for (std::uint32_t e = 0, value = 3; e < 3; ++e) {
      for (std::uint32_t c = 0; c < labels[e].columns; ++c)
        matches.set(bank, value++, labels[e].fields[c].get(labels[e].rows[rows[e]]));
    }
  }
};

// The 4-cycles x, y, z, w at each x, as the sum over z of (paths through y) * (paths through w). No cycle is visited.
struct CycleCount {
  Csr xy;
  Csr yz;
  Csr xw;
  Csr wz;
  std::uint32_t z_count = 0;
  Range xs;
  Value* counts = nullptr;  // By x. Zeros at first.
  // In place of the counts, each path through w goes through this as (x, z, w, paths through y) and into its sink.
  Remainder paths;
  Value lows[3] = {};

  int z_side = 0;  // If not zero, z must be above x for 1, and below it for -1.
  // If set, both ways are the same, and only one is walked. A path that finds n before it adds `per_earlier * n +
  // per_path`, which sums to n * n, n(n - 1) or n(n - 1) / 2.
  std::uint32_t per_earlier = 0;
  std::uint32_t per_path = 0;

  XLOG_INLINE Range zs(NodeId x) const { return {z_side > 0 ? x + 1 : 0, z_side < 0 ? x : z_count}; }

  template <class Registers, class Emitter>
  XLOG_INLINE void match(const Registers& bank, Emitter& emitter, NodeId x, NodeId z, NodeId w, Value weight) const {
    paths.set(bank, 0, lows[0] + x);
    paths.set(bank, 1, lows[1] + z);
    paths.set(bank, 2, lows[2] + w);
    paths.set(bank, 3, weight);
    if (paths.passes(bank)) emitter.emit(bank);
  }
};

// Rows for the counts that are not zero: a word for the item's ids, one for its count, and one for its sum if there is
// one. Without ids, the item is the id.
struct CountedRows {
  const Value* counts = nullptr;
  const NodeId* xs = nullptr;
  const NodeId* ys = nullptr;
  std::uint32_t x_shift = 0;
  LabelSum sum;
  Value* out = nullptr;

  XLOG_INLINE std::uint64_t count(std::uint64_t item) const { return counts[item] != 0 ? 1 : 0; }
  XLOG_INLINE void write(std::uint64_t item, std::uint64_t place) const {
    Value* row = out + (sum.present() ? 3 : 2) * place;
    row[0] = xs != nullptr ? (Value{xs[item]} << x_shift) | ys[item] : item;
    row[1] = counts[item];
    if (sum.present()) row[2] = sum.whole(item, counts[item]);
  }
};

}  // namespace xlog
