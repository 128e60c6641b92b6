// A join with more registers than shared memory holds.
#include "gpu/join_walker.cuh"

namespace xlog::gpu {

void launch_spilled(const Device& device, Shape shape, const JoinLaunch& join) {
  launch(device, walk_alone<false>, shape, join);
}

}  // namespace xlog::gpu
