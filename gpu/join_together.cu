// Many small joins in one launch.
#include "gpu/join_walker.cuh"

namespace xlog::gpu {
namespace {

// Each row of the grid takes one join.
__global__ void __launch_bounds__(join_threads, most_resident) walk_together(const JoinLaunch* launches) {
  constexpr std::uint32_t words = sizeof(JoinLaunch) / sizeof(Value);
  static_assert(words <= join_threads);
  __shared__ Value own[words];
  if (threadIdx.x < words) own[threadIdx.x] = reinterpret_cast<const Value*>(launches + blockIdx.y)[threadIdx.x];
  __syncthreads();
  const auto& launch = *reinterpret_cast<const JoinLaunch*>(own);
  if (std::uint64_t{blockIdx.x} * (join_threads / 32) * launch.lanes < launch.items.size()) walk<true>(launch);
}

}  // namespace

void launch_together(const Device& device, Shape shape, const JoinLaunch* joins) {
  launch(device, walk_together, shape, joins);
}

}  // namespace xlog::gpu
