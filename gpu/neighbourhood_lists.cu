// Lists the matches in neighbourhoods whose matrices are there.
#include "gpu/neighbourhoods.cuh"

namespace xlog::gpu {
namespace {

__global__ void __launch_bounds__(neighbourhood_threads)
    list_in_neighbourhoods(const __grid_constant__ NeighbourhoodJoin kernel, const Control* control) {
  if (thread_in_grid() < kernel.items()) kernel.list(thread_in_grid(), &control->stop);
}

}  // namespace

Control list_neighbourhoods(const Device& device, const NeighbourhoodJoin& kernel) {
  const Array<Control> control = device.new_control();
  launch(device, list_in_neighbourhoods, shape_of(kernel), kernel, control.get());
  return device.finish(control.get());
}

}  // namespace xlog::gpu
