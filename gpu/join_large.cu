// A join that keeps the device busy for long.
#include "gpu/join_walker.cuh"

namespace xlog::gpu {

void launch_large(const Device& device, Shape shape, const JoinLaunch& join) {
  launch(device, walk_alone<true>, shape, join);
}

}  // namespace xlog::gpu
