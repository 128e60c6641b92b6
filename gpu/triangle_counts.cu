// The triangle join that only counts.
#include "gpu/triangles.cuh"

namespace xlog::gpu {

Control run(const Device& device, const TriangleJoin& join) {
  if (join.matches.present()) return match_triangles(device, join);
  if (join.sum.totals != nullptr) return sum_triangles(device, join);
  const Array<Control> control = device.new_control();
  return triangles::run_triangles<triangles::InPlace<false>>(device, {join, control.get()});
}

}  // namespace xlog::gpu
