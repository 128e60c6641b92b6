// Streams many adjacency lists through one block, each warp taking an equal share of their elements.
#pragma once

#include "engine/backend/kernels/streams.hpp"
#include "gpu/warp.cuh"

namespace xlog::gpu {

inline constexpr std::uint32_t list_threads = 1024;

__device__ __forceinline__ List list_of(const Csr& graph, NodeId node) {
  return {graph.offsets[node], graph.offsets[node + 1]};
}

// The ids whose marks or counters are in shared memory at one time.
struct Window {
  NodeId first = 0;
  std::uint32_t size = 0;
  std::uint32_t id_count = 0;

  __device__ __forceinline__ List clip(const NodeId* targets, List list) const {
    if (first != 0) list.begin = search(list.begin, list.end, [&](std::uint32_t at) { return targets[at] < first; });
    if (first + size < id_count)
      list.end = search(list.begin, list.end, [&](std::uint32_t at) { return targets[at] < first + size; });
    return list;
  }
};

// It lives in shared memory. The whole block must call its methods.
class BlockLists {
 public:
  static constexpr std::uint32_t ahead = 4;  // Loads that a lane has in flight.

  // Each thread gives one list, perhaps an empty one. They have fewer than 2^32 elements, whose number this returns.
  __device__ __forceinline__ std::uint32_t load(List list) {
    const std::uint32_t within_warp = warp_inclusive_sum(list.size());
    __syncthreads();
    if (lane() == 31) of_warp_[warp_in_block()] = within_warp;
    __syncthreads();
    const std::uint32_t of_warps = warp_inclusive_sum(of_warp_[lane()]);
    const std::uint32_t end = from_lane(of_warps, warp_in_block()) - of_warp_[warp_in_block()] + within_warp;
    ends_[threadIdx.x] = end;
    origins_[threadIdx.x] = list.end - end;
    __syncthreads();
    return from_lane(of_warps, 31);
  }

  // How many elements the lists of the threads before that one have.
  __device__ __forceinline__ std::uint32_t before(std::uint32_t thread) const {
    return thread == 0 ? 0 : ends_[thread - 1];
  }

  __device__ __forceinline__ std::uint32_t first_place(std::uint32_t thread) const {
    return origins_[thread] + before(thread);
  }

  // Calls visit(valid, thread that gave the list, element, its place) for the lists of those threads, with whole warps.
  // After at most `ahead` of those it calls pause(whether they were the warp's last).
  template <class Visit, class Pause>
  __device__ __forceinline__ void stream(const NodeId* targets, List threads, const Visit& visit,
                                         const Pause& pause) const {
    const List all{before(threads.begin), before(threads.end)};
    const std::uint32_t share = (all.size() + list_threads - 1) / list_threads * 32;
    const std::uint32_t start = all.begin + warp_in_block() * share;
    const std::uint32_t stop = least(start + share, all.end);
    if (start >= stop) return;
    std::uint32_t list = search<std::uint32_t>(
        threads.begin, threads.end, [&](std::uint32_t i) { return ends_[i] <= least(start + lane(), stop - 1); });
    std::uint32_t end = ends_[list];
    std::uint32_t origin = origins_[list];
    for (std::uint32_t first = start; first < stop; first += 32 * ahead) {
      std::uint32_t lists[ahead];
      std::uint32_t places[ahead];
      NodeId elements[ahead];
#pragma unroll
      for (std::uint32_t i = 0; i < ahead; ++i) {
        const std::uint32_t item = first + 32 * i + lane();
        if (item < stop && item >= end) {
          do end = ends_[++list];
          while (item >= end);
          origin = origins_[list];
        }
        lists[i] = list;
        places[i] = origin + item;
        elements[i] = item < stop ? __ldg(targets + places[i]) : 0;
      }
#pragma unroll
      for (std::uint32_t i = 0; i < ahead; ++i) visit(first + 32 * i + lane() < stop, lists[i], elements[i], places[i]);
      pause(first + 32 * ahead >= stop);
    }
  }

 private:
  std::uint32_t ends_[list_threads];
  std::uint32_t origins_[list_threads];
  std::uint32_t of_warp_[32];
};

}  // namespace xlog::gpu
