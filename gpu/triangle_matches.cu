// The triangle join that takes each triangle through the rest of the rule.
#include "gpu/triangles.cuh"

namespace xlog::gpu {
namespace {

using triangles::TriangleLaunch;

// Collects a warp's triangles until every lane has one to take through the rest of the rule.
class Matches {
 public:
  static constexpr bool counts = false;
  static constexpr bool sums = false;
  static constexpr std::uint32_t words = 64 + WarpLog::capacity;
  static constexpr std::uint32_t own_registers =
      32;  // So many lie in a thread's local memory, which the L1 cache keeps.

  __device__ __forceinline__ Matches(const TriangleLaunch& launch, Value* buffer, Value* local)
      : join_(launch.join),
        registers_(join_.matches.join.registers <= own_registers
                       ? local
                       : launch.spilled + thread_in_grid() * join_.matches.join.registers),
        buffer_(buffer),
        emitter_(join_.matches.join.sink) {
    load_constants(join_.matches.join, registers_);
    emitter_.log().use(buffer + 64);
  }

  __device__ __forceinline__ void add(bool found, std::uint32_t edge, NodeId z) {
    const std::uint32_t mask = __ballot_sync(all_lanes, found);
    if (found) buffer_[count_ + lanes_below(mask)] = (Value{edge} << 32) | z;
    count_ += __popc(mask);
    if (count_ >= 32) hand_over(32);
  }

  __device__ __forceinline__ void finish() {
    hand_over(count_);
    emitter_.finish();
  }

 private:
  __device__ __noinline__ void hand_over(std::uint32_t taken) {
    count_ -= taken;
    __syncwarp();
    const Value match = lane() < taken ? buffer_[count_ + lane()] : 0;
    const std::uint32_t edge = match >> 32;
    const auto z = static_cast<NodeId>(match);
    Triangle found;
    std::uint64_t choices = lane() < taken ? 1 : 0;
    const bool has_labels = join_.has_labels();
    if (has_labels && choices != 0) choices = (found = join_.triangle(edge, z)).choices();
    for (std::uint64_t choice = 0; __any_sync(all_lanes, choice < choices); ++choice) {
      if (has_labels && choice < choices) join_.load_labels(registers_, found, choice);
      if (choice < choices) join_.match(registers_, emitter_, edge, z);
      __syncwarp();
      emitter_.log().gather(join_.matches.join.sink);
    }
  }

  const TriangleJoin& join_;
  Value* registers_;
  Value* buffer_;
  std::uint32_t count_ = 0;
  Emitter<WarpLog> emitter_;
};

}  // namespace

Control match_triangles(const Device& device, const TriangleJoin& join) {
  return triangles::run_triangles<Matches>(device, {join, join.matches.join.sink.control});
}

}  // namespace xlog::gpu
