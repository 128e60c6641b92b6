// The 4-cycles at each x, counted.
#include "gpu/cycles.cuh"

namespace xlog::gpu {
namespace {

class Totals {
 public:
  static constexpr std::uint32_t shared_bytes = 0;

  __device__ Totals(const CycleCount& cycles, Value*, void*) : cycles_(cycles) {}
  __device__ void add(NodeId, NodeId, std::uint32_t, std::uint32_t weight) { total_ += weight; }
  __device__ void add_pairs(std::uint32_t earlier) {
    total_ += Value{earlier} * cycles_.per_earlier + cycles_.per_path;
  }
  __device__ void finish() {}
  __device__ void end_of(NodeId x) {
    const Value total = warp_inclusive_sum(total_);
    if (lane() == 31 && total != 0) atomic_add(cycles_.counts + x, total);
    total_ = 0;
  }

 private:
  const CycleCount& cycles_;
  Value total_ = 0;
};

}  // namespace

Control run(const Device& device, const CycleCount& cycles) {
  if (cycles.paths.present()) return match_paths(device, cycles);
  return run_cycles<Totals>(device, cycles, device.new_control().get());
}

}  // namespace xlog::gpu
