// The triangle join that counts, and sums labels.
#include "gpu/triangles.cuh"

namespace xlog::gpu {

Control sum_triangles(const Device& device, const TriangleJoin& join) {
  const Array<Control> control = device.new_control();
  return triangles::run_triangles<triangles::InPlace<true>>(device, {join, control.get()});
}

}  // namespace xlog::gpu
