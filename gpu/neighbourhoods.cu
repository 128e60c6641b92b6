// The two passes of a count among neighbourhoods.
#include "gpu/neighbourhoods.cuh"

namespace xlog::gpu {
namespace {

__global__ void __launch_bounds__(neighbourhood_threads)
    fill_neighbourhoods(const __grid_constant__ NeighbourhoodJoin kernel) {
  if (thread_in_grid() < kernel.items()) kernel.fill(thread_in_grid());
}

// A block copies the matrices of its roots into shared memory, if they have at most `most_words`. Larger ones are read
// through the caches.
__global__ void __launch_bounds__(neighbourhood_threads)
    count_in_neighbourhoods(const __grid_constant__ NeighbourhoodJoin kernel, const Control* control,
                            std::uint32_t most_words) {
  const std::uint64_t item = thread_in_grid();
  const std::uint64_t last = least<std::uint64_t>(item - threadIdx.x + blockDim.x, kernel.items()) - 1;
  const Value* begin = kernel.local(item - threadIdx.x).bits;
  const std::uint64_t words = kernel.local(last).row(kernel.matrices, kernel.masks) - begin;
  NeighbourhoodJoin::Local at = kernel.local(least(item, last));
  if (words > most_words) {
    if (item <= last) kernel.count(item, at, &control->stop);
    return;
  }
  for (std::uint32_t w = threadIdx.x; w < words; w += blockDim.x) dynamic_shared[w] = begin[w];
  __syncthreads();
  at.bits = dynamic_shared + (at.bits - begin);
  if (item <= last) kernel.count(item, at, &control->stop);
}

}  // namespace

Control run(const Device& device, const NeighbourhoodJoin& kernel) {
  if (kernel.listing.rows != nullptr) return list_neighbourhoods(device, kernel);
  const Array<Control> control = device.new_control();
  launch(device, fill_neighbourhoods, shape_of(kernel), kernel);
  // With more, fewer blocks would be resident.
  const auto most_words = static_cast<std::uint32_t>(device.shared_items(2048));
  Shape shape = shape_of(kernel);
  shape.shared_bytes = most_words * sizeof(Value);
  launch(device, count_in_neighbourhoods, shape, kernel, control.get(), most_words);
  return device.finish(control.get());
}

}  // namespace xlog::gpu
