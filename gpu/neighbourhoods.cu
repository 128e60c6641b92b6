// The two passes of a count among neighbourhoods. The matrices of a batch of roots stay in the L2 cache, so the edges
// of a hub spread over the whole device, which they could not if a block held its matrix in shared memory.
#include "engine/backend/kernels/neighbourhood.hpp"
#include "gpu/operators.hpp"
#include "gpu/warp.cuh"

namespace xlog::gpu {
namespace {

constexpr std::uint32_t neighbourhood_threads = 128;

__global__ void __launch_bounds__(neighbourhood_threads)
    fill_neighbourhoods(const __grid_constant__ NeighbourhoodCount kernel) {
  if (thread_in_grid() < kernel.items()) kernel.fill(thread_in_grid());
}

__global__ void __launch_bounds__(neighbourhood_threads)
    count_in_neighbourhoods(const __grid_constant__ NeighbourhoodCount kernel, const Control* control) {
  if (thread_in_grid() < kernel.items()) kernel.count(thread_in_grid(), &control->stop);
}

}  // namespace

Control run(const Device& device, const NeighbourhoodCount& kernel) {
  const Array<Control> control = device.new_control();
  const Shape shape{static_cast<std::uint32_t>(divide_up(kernel.items(), neighbourhood_threads)),
                    neighbourhood_threads};
  launch(device, fill_neighbourhoods, shape, kernel);
  launch(device, count_in_neighbourhoods, shape, kernel, control.get());
  return device.finish(control.get());
}

}  // namespace xlog::gpu
