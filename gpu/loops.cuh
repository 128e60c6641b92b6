// Runs map kernels and expanding kernels over their items.
#pragma once

#include <cub/block/block_scan.cuh>
#include "engine/backend/kernels/closure_kernels.hpp"
#include "engine/backend/kernels/component_kernels.hpp"
#include "engine/backend/kernels/exchange_kernels.hpp"
#include "engine/backend/kernels/hashed_level.hpp"
#include "engine/backend/kernels/intern.hpp"
#include "engine/backend/kernels/label_kernels.hpp"
#include "engine/backend/kernels/neighbourhood.hpp"
#include "engine/backend/kernels/partition_kernels.hpp"
#include "engine/backend/kernels/segment_tree.hpp"
#include "engine/backend/kernels/set_kernels.hpp"
#include "engine/backend/kernels/sink_kernels.hpp"
#include "engine/backend/kernels/streams.hpp"
#include "engine/backend/kernels/table_kernels.hpp"
#include "gpu/operators.hpp"
#include "gpu/warp.cuh"

namespace xlog::gpu {

inline constexpr std::uint32_t loop_threads = 256;

template <class Kernel>
__global__ void __launch_bounds__(loop_threads) map_items(const __grid_constant__ Kernel kernel, std::uint64_t items) {
  for (std::uint64_t i = thread_in_grid(); i < items; i += threads_in_grid()) kernel(i);
}

// The sum over the threads before this one, and over all.
struct BlockSums {
  Value before;
  Value total;
};

__device__ __forceinline__ BlockSums block_sums(Value value) {
  using Scan = cub::BlockScan<Value, loop_threads, cub::BLOCK_SCAN_WARP_SCANS>;
  __shared__ Scan::TempStorage storage;
  BlockSums sums{};
  __syncthreads();
  Scan(storage).ExclusiveSum(value, sums.before, sums.total);
  return sums;
}

// Each block takes one tile.
__device__ __forceinline__ Range own_tile(std::uint64_t items) {
  const std::uint64_t size = divide_up(items, threads_in_grid()) * loop_threads;
  return {least(blockIdx.x * size, items), least((blockIdx.x + 1) * size, items)};
}

template <class Kernel>
__global__ void __launch_bounds__(loop_threads)
    count_items(const __grid_constant__ Kernel kernel, std::uint64_t items, Value* tiles) {
  const Range tile = own_tile(items);
  Value count = 0;
  for (std::uint64_t i = tile.begin + threadIdx.x; i < tile.end; i += loop_threads) count += kernel.count(i);
  const Value total = block_sums(count).total;
  if (threadIdx.x == 0) tiles[blockIdx.x] = total;
}

template <class Kernel>
__global__ void __launch_bounds__(loop_threads)
    write_items(const __grid_constant__ Kernel kernel, std::uint64_t items, Value* tiles) {
  if (tiles[blockIdx.x] == 0) return;
  Value earlier = 0;
  for (std::uint32_t t = threadIdx.x; t < blockIdx.x; t += loop_threads) earlier += tiles[t];
  Value place = block_sums(earlier).total;
  const Range tile = own_tile(items);
  for (std::uint64_t first = tile.begin; first < tile.end; first += loop_threads) {
    const std::uint64_t i = first + threadIdx.x;
    const Value count = i < tile.end ? kernel.count(i) : 0;
    const BlockSums sums = block_sums(count);
    if (count != 0) kernel.write(i, place + sums.before);
    place += sums.total;
  }
}

inline Shape shape_for(const Device& device, std::uint64_t items) {
  return {device.blocks_for(items, loop_threads, 8), loop_threads};
}

template <class Kernel, class... Kernels>
inline constexpr bool is_among = (std::is_same_v<Kernel, Kernels> || ...);

// Those that loading, indexing and growing sets need. They are in gpu/common.cu, and the others in a module of
// their own.
template <class Kernel>
inline constexpr bool is_common =
    is_among<Kernel, PackColumn, UnpackColumn, Repack, Gather, FillDirectory, MeasureColumn, MarkValues, FillOffsets,
             GroupRows, CheckEdges, Unique, ListBits, CountedRows, ChooseSides, Subtract, ScanMatrix, ExpandBitmaps,
             GroupStarts, PrefixSums, Rehash, FillMatrix, PublishBitmaps, CountNeighbours>;

// Each of these returns whether the kernel is on its side, and does nothing if it is not.
template <bool Common>
bool launch_map(const Device& device, std::uint64_t items, MapKernel kernel) {
  return kernel.visit([&]<class Kernel>(const Kernel& concrete) {
    if constexpr (is_common<Kernel> == Common)
      launch(device, map_items<Kernel>, shape_for(device, items), concrete, items);
    return is_common<Kernel> == Common;
  });
}

template <bool Common>
bool launch_pass(const Device& device, std::uint64_t items, ExpandKernel kernel, Value* tiles, bool writes) {
  return kernel.visit([&]<class Kernel>(const Kernel& concrete) {
    if constexpr (is_common<Kernel> == Common)
      launch(device, writes ? write_items<Kernel> : count_items<Kernel>, shape_for(device, items), concrete, items,
             tiles);
    return is_common<Kernel> == Common;
  });
}

void launch_rare_map(const Device& device, std::uint64_t items, MapKernel kernel);
void launch_rare_pass(const Device& device, std::uint64_t items, ExpandKernel kernel, Value* tiles, bool writes);

}  // namespace xlog::gpu
