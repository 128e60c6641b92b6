// One launch for many small jobs, each on some blocks of its own.
#pragma once

#include <algorithm>
#include <span>

#include "gpu/warp.cuh"

namespace xlog::gpu {

// A Job has `blocks`, which follow those of the job before it, or are the same.
template <class Job>
struct Jobs {
  // As many as the parameters of a launch hold, which spares them a transfer.
  static constexpr std::size_t most_carried = 4000 / sizeof(Job);

  Job carried[most_carried];
  const Job* uploaded = nullptr;
  std::uint32_t count = 0;

  // `upload` is called if there are more, and returns where it has put them.
  template <class Upload>
  Jobs(std::span<const Job> jobs, const Upload& upload) : count(jobs.size()) {
    if (jobs.size() > most_carried) {
      uploaded = upload();
    } else {
      std::ranges::copy(jobs, carried);
    }
  }

  // The whole block must reach these two. The first gives the place of the last job that has the block.
  __device__ __forceinline__ std::uint32_t own() const {
    std::uint32_t begun = 0;
    for (std::uint32_t job = threadIdx.x; job - threadIdx.x < count; job += blockDim.x)
      begun += __syncthreads_count(job < count && all()[job].blocks.first <= blockIdx.x);
    return begun - 1;
  }

  // A copy in shared memory, in place of the one before.
  __device__ __forceinline__ const Job& load(std::uint32_t job) const {
    constexpr std::uint32_t words = sizeof(Job) / sizeof(Value);
    __shared__ Value copy[words];
    for (std::uint32_t word = threadIdx.x; word < words; word += blockDim.x)
      copy[word] = reinterpret_cast<const Value*>(all() + job)[word];
    __syncthreads();
    return *reinterpret_cast<const Job*>(copy);
  }

  __device__ __forceinline__ const Job* all() const { return uploaded != nullptr ? uploaded : carried; }
};

}  // namespace xlog::gpu
