// Launching, and what the lanes of a warp do together. Unless it says otherwise, each function here must be reached by
// the whole warp.
#pragma once

#include <cub/warp/warp_scan.cuh>
#include "engine/backend/kernels/rows.hpp"
#include "gpu/device.hpp"

namespace xlog::gpu {

inline constexpr std::uint32_t all_lanes = 0xffffffff;

struct Shape {
  std::uint32_t blocks;
  std::uint32_t threads;
  std::uint32_t shared_bytes = 0;
};

// The limit belongs to the kernel and not to the launch. It is only ever raised to the most, since another evaluation
// may be about to launch the same kernel.
template <class Kernel>
void allow_shared_memory(const Device& device, Kernel kernel, std::uint32_t bytes) {
  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, kernel));
  if (static_cast<int>(bytes) <= attributes.maxDynamicSharedSizeBytes) return;
  check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                             static_cast<int>(device.most_shared_bytes() - attributes.sharedSizeBytes)));
}

template <class Kernel, class... Arguments>
void launch(const Device& device, Kernel kernel, Shape shape, const Arguments&... arguments) {
  if (shape.shared_bytes > 16384) allow_shared_memory(device, kernel, shape.shared_bytes);
  kernel<<<shape.blocks, shape.threads, shape.shared_bytes, device.stream()>>>(arguments...);
  check(cudaGetLastError());
  device.backend().note_launch();
}

extern __shared__ __align__(16) Value dynamic_shared[];

__device__ __forceinline__ std::uint32_t lane() { return threadIdx.x % 32; }
__device__ __forceinline__ std::uint32_t warp_in_block() { return threadIdx.x / 32; }
__device__ __forceinline__ std::uint64_t thread_in_grid() {
  return std::uint64_t{blockIdx.x} * blockDim.x + threadIdx.x;
}
__device__ __forceinline__ std::uint64_t threads_in_grid() { return std::uint64_t{gridDim.x} * blockDim.x; }
__device__ __forceinline__ std::uint64_t thread_in(Blocks blocks) {
  return std::uint64_t{blockIdx.x - blocks.first} * blockDim.x + threadIdx.x;
}
__device__ __forceinline__ std::uint64_t threads_in(Blocks blocks) { return std::uint64_t{blocks.count} * blockDim.x; }
__device__ __forceinline__ std::uint32_t lanes_below(std::uint32_t mask) { return __popc(mask & ((1U << lane()) - 1)); }

template <class T>
__device__ __forceinline__ T from_lane(T value, std::uint32_t source) {
  return __shfl_sync(all_lanes, value, source);
}

template <class T>
__device__ __forceinline__ T warp_inclusive_sum(T value) {
  typename cub::WarpScan<T>::TempStorage unused;  // A whole warp scans by shuffles.
  cub::WarpScan<T>(unused).InclusiveSum(value, value);
  return value;
}

__device__ __forceinline__ Value warp_greatest(Value value) {
  for (std::uint32_t step = 16; step > 0; step /= 2) value = greatest(value, __shfl_xor_sync(all_lanes, value, step));
  return value;
}

__device__ __forceinline__ bool warp_sees_stop(const Control* control) {
  return __any_sync(all_lanes, atomic_load(&control->stop) != 0);
}

// Each lane's place, if it wants one, behind a counter. One in shared memory should have 32 bits, since a wider atomic
// is a loop there.
template <class Count>
__device__ __forceinline__ Count warp_reserve(Count* counter, bool wants) {
  const std::uint32_t mask = __ballot_sync(all_lanes, wants);
  const Count first = lane() == 0 && mask != 0 ? atomic_add(counter, __popc(mask)) : 0;
  return from_lane(first, 0) + lanes_below(mask);
}

// Lays the lanes' ranges end to end, so that the warp can work through them 32 items at a time however uneven they are.
// The lengths sum to less than 2^32.
class WarpRanges {
 public:
  __device__ __forceinline__ explicit WarpRanges(std::uint32_t length)
      : end_(warp_inclusive_sum(length)), start_(end_ - length) {}

  __device__ __forceinline__ std::uint32_t total() const { return end_of(31); }
  __device__ __forceinline__ std::uint32_t end_of(std::uint32_t owner) const { return from_lane(end_, owner); }
  __device__ __forceinline__ std::uint32_t start() const { return start_; }

  // The lane whose range holds the item.
  __device__ __forceinline__ std::uint32_t owner_of(std::uint32_t item) const {
    std::uint32_t owner = 0;
    for (std::uint32_t step = 16; step > 0; step /= 2) {
      if (end_of(owner + step - 1) <= item) owner += step;
    }
    return owner;
  }

 private:
  std::uint32_t end_;
  std::uint32_t start_;
};

// The next item for the whole block, or one far past the end once the kernel is to stop. `slot` is in shared memory.
__device__ __forceinline__ std::uint64_t next_for_block(Control* control, Value& slot) {
  __syncthreads();
  if (threadIdx.x == 0)
    slot = atomic_load(&control->stop) != 0 ? ~Value{0} >> 16 : atomic_add(&control->scheduling[0], 1);
  __syncthreads();
  return slot;
}

}  // namespace xlog::gpu
