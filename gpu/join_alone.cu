// For a run that spends long in joins that have a launch to themselves.
#include "gpu/join_walker.cuh"

namespace xlog::gpu {

void launch_alone(const Device& device, Shape shape, const JoinLaunch& join) {
  launch(device, walk_alone<true>, shape, join);
}

}  // namespace xlog::gpu
