// The two passes of a count among neighbourhoods.
#include "gpu/neighbourhoods.cuh"

namespace xlog::gpu {
namespace {

__global__ void __launch_bounds__(neighbourhood_threads)
    fill_neighbourhoods(const __grid_constant__ NeighbourhoodJoin kernel) {
  if (thread_in_grid() < kernel.items()) kernel.fill(thread_in_grid());
}

__global__ void __launch_bounds__(neighbourhood_threads)
    count_in_neighbourhoods(const __grid_constant__ NeighbourhoodJoin kernel, const Control* control) {
  if (thread_in_grid() < kernel.items()) kernel.count(thread_in_grid(), &control->stop);
}

}  // namespace

Control run(const Device& device, const NeighbourhoodJoin& kernel) {
  if (kernel.listing.rows != nullptr) return list_neighbourhoods(device, kernel);
  const Array<Control> control = device.new_control();
  launch(device, fill_neighbourhoods, shape_of(kernel), kernel);
  launch(device, count_in_neighbourhoods, shape_of(kernel), kernel, control.get());
  return device.finish(control.get());
}

}  // namespace xlog::gpu
