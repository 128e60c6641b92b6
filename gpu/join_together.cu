// Many small joins in one launch.
#include "gpu/jobs.cuh"
#include "gpu/join_walker.cuh"

namespace xlog::gpu {
namespace {

__global__ void __launch_bounds__(join_threads, most_resident)
    walk_together(const __grid_constant__ Jobs<JoinLaunch> joins) {
  walk<true>(joins.load(joins.own()));
}

}  // namespace

void launch_together(const Device& device, Shape shape, const std::vector<JoinLaunch>& joins) {
  Array<JoinLaunch> uploaded;
  const auto upload = [&] { return (uploaded = device.backend().to_backend(joins)).get(); };
  launch(device, walk_together, shape, Jobs<JoinLaunch>(joins, upload));
}

}  // namespace xlog::gpu
