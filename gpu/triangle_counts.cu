// The triangle join that only counts.
#include "gpu/triangles.cuh"

namespace xlog::gpu {
namespace {

using triangles::TriangleLaunch;

struct NoMatches {
  static constexpr bool counts = true;
  static constexpr std::uint32_t words = 1;
  static constexpr std::uint32_t own_registers = 1;

  __device__ NoMatches(const TriangleLaunch&, Value*, Value*) {}
  __device__ void add(bool, std::uint32_t, NodeId) {}
  __device__ void finish() {}
};

}  // namespace

Control run(const Device& device, const TriangleJoin& join) {
  if (join.matches.present()) return match_triangles(device, join);
  const Array<Control> control = device.new_control();
  return triangles::run_triangles<NoMatches>(device, {join, control.get()});
}

}  // namespace xlog::gpu
