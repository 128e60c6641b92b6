// The launches of a join among neighbourhoods. The matrices of a batch of roots stay in the caches, so the edges of a
// hub spread over the whole device, which they could not if a block held its matrix in shared memory.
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
