// The closure of all sources at once, on the GPU.
#include "engine/backend/kernels/closure_kernels.hpp"
#include "gpu/operators.hpp"
#include "gpu/warp.cuh"

namespace xlog::gpu {
namespace {

constexpr std::uint32_t propagation_threads = 512;

// Whether this thread set a bit, which is known only under a guard. `column` is its word of each row.
template <bool Guarded>
__device__ __forceinline__ bool propagate_level(const Propagation& propagation, std::uint64_t column,
                                                std::uint32_t first, std::uint32_t end, std::uint32_t stride) {
  constexpr std::uint32_t ahead = 4;
  bool changed = false;
  for (; first < end; first += ahead * stride) {
    Value words[ahead] = {};
    std::uint64_t to[ahead] = {};
    std::uint64_t guarded[ahead] = {};
#pragma unroll
    for (std::uint32_t i = 0; i < ahead; ++i) {
      if (first + i * stride >= end) break;
      const Propagation::Edge edge = propagation.edges[first + i * stride];
      words[i] = __ldcg(propagation.bits + column + edge.from * propagation.row_words);
      to[i] = column + edge.to * propagation.row_words;
      guarded[i] = column + propagation.guarded_end(edge) * propagation.row_words;
    }
#pragma unroll
    for (std::uint32_t i = 0; i < ahead; ++i) {
      if (Guarded && words[i] != 0)
        words[i] &= __ldg(propagation.admitted + guarded[i]) & ~__ldcg(propagation.bits + to[i]);
    }
#pragma unroll
    for (std::uint32_t i = 0; i < ahead; ++i) {
      if (words[i] != 0) atomic_or(propagation.bits + to[i], words[i]);
      changed = changed || words[i] != 0;
    }
  }
  return changed;
}

// A block owns 2^width_bits words of every row, so a barrier of its own is all that it needs between levels.
template <bool Guarded>
__global__ void __launch_bounds__(propagation_threads)
    propagate_columns(const __grid_constant__ Propagation propagation, std::uint32_t width_bits, Control* control) {
  const std::uint64_t column = (blockIdx.x << width_bits) + (threadIdx.x & low_bits(width_bits));
  bool changed = false;
  for (std::uint32_t level = 0, begin = 0, sweeps = 0; level < propagation.levels; ++level) {
    const std::uint32_t end = propagation.level_ends[level];
    const std::uint32_t loop = Guarded ? propagation.repeats_from[level] : Propagation::once;
    changed |= propagate_level<Guarded>(propagation, column, begin + (threadIdx.x >> width_bits), end,
                                        propagation_threads >> width_bits);
    begin = end;
    __syncthreads();
    if (loop == Propagation::once) continue;
    sweeps = __syncthreads_or(changed) != 0 ? sweeps + 1 : 0;
    changed = false;
    if (sweeps == 0) continue;
    if (sweeps == Propagation::most_sweeps) atomic_or(&control->stop, Control::full);
    if (__syncthreads_or(atomic_load(&control->stop) != 0) != 0) return;
    level = loop - 1;
    begin = loop == 0 ? 0 : propagation.level_ends[level];
  }
}

}  // namespace

Control run(const Device& device, const Propagation& propagation) {
  std::uint32_t width_bits = 4;
  while (width_bits > 2 && propagation.row_words >> width_bits < 2 * device.multiprocessors()) --width_bits;
  const bool guarded = propagation.admitted != nullptr;
  const Array<Control> control = guarded ? device.new_control() : nullptr;
  launch(device, guarded ? propagate_columns<true> : propagate_columns<false>,
         {static_cast<std::uint32_t>(propagation.row_words >> width_bits), propagation_threads}, propagation,
         width_bits, control.get());
  return guarded ? device.finish(control.get()) : Control{};
}

}  // namespace xlog::gpu
