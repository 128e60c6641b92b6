// The 4-cycle join that takes each path through the rest of the rule.
#include "gpu/cycles.cuh"

namespace xlog::gpu {
namespace {

class Paths {
 public:
  static constexpr std::uint32_t shared_bytes = list_threads / 32 * WarpLog::capacity * sizeof(Value);

  __device__ Paths(const CycleCount& cycles, Value* spilled, void* shared)
      : cycles_(cycles),
        registers_(own_registers<false>(cycles.paths.join, spilled)),
        emitter_(cycles.paths.join.sink) {
    emitter_.log().use(static_cast<Value*>(shared) + warp_in_block() * WarpLog::capacity);
  }

  __device__ __noinline__ void add(NodeId x, NodeId z, std::uint32_t edge, std::uint32_t weight) {
    if (weight != 0) cycles_.match(registers_, emitter_, x, z, cycles_.xw.targets[edge], weight);
    emitter_.log().gather(cycles_.paths.join.sink);
  }
  __device__ void add_pairs(std::uint32_t) {}
  __device__ void end_of(NodeId) {}
  __device__ void finish() { emitter_.finish(); }

 private:
  const CycleCount& cycles_;
  Registers<false> registers_;
  Emitter<WarpLog> emitter_;
};

}  // namespace

Control match_paths(const Device& device, const CycleCount& cycles) {
  return run_cycles<Paths>(device, cycles, cycles.paths.join.sink.control);
}

}  // namespace xlog::gpu
