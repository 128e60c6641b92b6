// The launches of a join among neighbourhoods. A block takes a few edges, and not a root, so the work of a hub spreads
// over the whole device.
#pragma once

#include "engine/backend/kernels/neighbourhood.hpp"
#include "gpu/operators.hpp"
#include "gpu/warp.cuh"

namespace xlog::gpu {

inline constexpr std::uint32_t neighbourhood_threads = 128;

inline Shape shape_of(const NeighbourhoodJoin& kernel) {
  return {static_cast<std::uint32_t>(divide_up(kernel.items(), neighbourhood_threads)), neighbourhood_threads};
}

}  // namespace xlog::gpu
