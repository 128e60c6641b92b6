// The tuned join of 4-cycles, over adjacency lists. An adjacency is named after the variables that it leads from and
// to.
#pragma once

#include "engine/backend/kernels/graph.hpp"

namespace xlog {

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

}  // namespace xlog
