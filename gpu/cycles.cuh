// 4-cycles on the GPU. A block takes one x, and keeps in shared memory how many paths of two edges lead to each z.
#pragma once

#include "engine/backend/kernels/cycle_kernels.hpp"
#include "gpu/block_lists.cuh"
#include "gpu/operators.hpp"
#include "gpu/worker.cuh"

namespace xlog::gpu {

// Calls visit(valid, place of the first edge, end within the window) for the paths from x, with whole warps. Returns
// whether there are any.
template <class Visit>
__device__ __forceinline__ bool for_paths(BlockLists& lists, const Csr& first, const Csr& second, NodeId x,
                                          Window window, const Visit& visit) {
  bool any = false;
  const List middles = list_of(first, x);
  for (std::uint32_t begin = middles.begin; begin < middles.end; begin += list_threads) {
    const std::uint32_t at = begin + threadIdx.x;
    const std::uint32_t total =
        lists.load(at < middles.end ? window.clip(second.targets, list_of(second, first.targets[at])) : List{});
    lists.stream(
        second.targets, {0, list_threads},
        [&](bool valid, std::uint32_t thread, NodeId z, std::uint32_t) {
          visit(valid, begin + thread, z - window.first);
        },
        [](bool) {});
    any = any || total != 0;
  }
  return any;
}

template <class Output>
__global__ void __launch_bounds__(list_threads)
    close_paths(const __grid_constant__ CycleCount cycles, std::uint32_t window_size, Control* control,
                Value* spilled) {
  __shared__ BlockLists lists;
  __shared__ Value slot;
  auto* paths = reinterpret_cast<std::uint32_t*>(dynamic_shared);
  Output output(cycles, spilled, paths + window_size);
  const auto clear = [&] {
    for (std::uint32_t i = threadIdx.x; i < window_size / 4; i += list_threads) reinterpret_cast<uint4*>(paths)[i] = {};
  };
  clear();
  // Neighbouring ids tend to be alike in degree, so a block takes four from far apart at a time.
  const std::uint64_t batches = divide_up(cycles.xs.size(), 4);
  for (std::uint64_t batch; (batch = next_for_block(control, slot)) < batches;) {
    for (std::uint64_t x = cycles.xs.begin + batch; x < cycles.xs.end; x += batches) {
      if (cycles.xy.degree(x) == 0 || cycles.xw.degree(x) == 0) continue;
      const Range zs = cycles.zs(x);
      for (Window window{static_cast<NodeId>(zs.begin), 0, cycles.z_count}; window.first < zs.end;
           window.first += window_size) {
        window.size = least<std::uint32_t>(window_size, zs.end - window.first);
        const auto mark = [&](bool valid, std::uint32_t, NodeId z) {
          if (valid) output.add_pairs(atomicAdd(paths + z, 1));
        };
        if (!for_paths(lists, cycles.xy, cycles.yz, x, window, mark)) continue;
        if (cycles.per_earlier == 0)
          for_paths(lists, cycles.xw, cycles.wz, x, window, [&](bool valid, std::uint32_t edge, NodeId z) {
            output.add(x, window.first + z, edge, valid ? paths[z] : 0);
          });
        __syncthreads();
        clear();
      }
      output.end_of(x);
    }
  }
  output.finish();
}

template <class Output>
Control run_cycles(const Device& device, const CycleCount& cycles, Control* control) {
  const std::uint64_t most =
      16 * device.shared_items((device.most_shared_bytes() - sizeof(BlockLists) - Output::shared_bytes - 64) / 64);
  const auto window =
      static_cast<std::uint32_t>(divide_up(divide_up(cycles.z_count, divide_up(cycles.z_count, most)), 4) * 4);
  const Shape shape{device.blocks_for(cycles.xs.size(), 4, 2), list_threads, 4 * window + Output::shared_bytes};
  const Array<Value> spilled =
      device.backend().allocate(std::uint64_t{shape.blocks} * list_threads * cycles.paths.join.registers);
  launch(device, close_paths<Output>, shape, cycles, window, control, spilled.get());
  return device.finish(control);
}

}  // namespace xlog::gpu
