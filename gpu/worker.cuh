// What one GPU thread needs to run a join: registers, and a way into the sink.
#pragma once

#include "engine/backend/kernels/join.hpp"
#include "gpu/warp.cuh"

namespace xlog::gpu {

// The registers of a block's threads lie interleaved, so that lanes never collide in a bank, and any lane can read
// another's. Those below `split` are taken from the thread that owns the binding.
template <bool InShared>
struct Registers {
  Value* spilled;  // The block's part of global memory, where shared memory is too small.
  std::uint32_t owner;
  Register split;

  __device__ __forceinline__ Value& operator[](Register reg) const {
    const std::uint32_t at = reg * blockDim.x + (reg < split ? owner : threadIdx.x);
    return InShared ? dynamic_shared[at] : spilled[at];
  }
};

template <bool InShared>
__device__ __forceinline__ Registers<InShared> own_registers(const JoinView& join, Value* spilled) {
  const Registers<InShared> registers{spilled + std::uint64_t{blockIdx.x} * blockDim.x * join.registers, threadIdx.x,
                                      0};
  load_constants(join, registers);
  return registers;
}

// Gathers a warp's new keys in shared memory, so that many share one atomic on the log's counter. Between two calls of
// gather(), which the whole warp must reach, a lane may add one key.
class WarpLog {
 public:
  static constexpr std::uint32_t capacity = 128;

  __device__ __forceinline__ void use(Value* buffer) { buffer_ = buffer; }

  XLOG_INLINE void add_row(const SinkView& sink, Value key) {
    key_ = key;
    holds_ = sink.form == SinkView::Form::Append || insert_key(sink, key);
  }

  XLOG_INLINE void add_word(const SinkView& sink, Value key, Value bits) {
    key_ = key & ~Value{63};
    holds_ = set_bits_of(sink, key, bits);
  }

  // The compiler gives a list one atomic for all the lanes that are here.
  template <class Key, class ValueOf>
  XLOG_INLINE static void add_wide(const SinkView& sink, const Key& key, const ValueOf& value_of, Value weight) {
    if (sink.form == SinkView::Form::Append) return append_row(sink, atomic_add(&sink.control->logged, 1), key);
    enter_row(sink, key, value_of, weight);
  }

  __device__ __forceinline__ void gather(const SinkView& sink) {
    const std::uint32_t mask = __ballot_sync(all_lanes, holds_);
    if (holds_) buffer_[count_ + lanes_below(mask)] = key_;
    holds_ = false;
    count_ += __popc(mask);
    if (count_ > capacity - 32) flush(sink);
  }

  XLOG_INLINE void flush([[maybe_unused]] const SinkView& sink) {
#ifdef __CUDA_ARCH__
    if (count_ == 0) return;
    __syncwarp();
    const Value first = from_lane(lane() == 0 ? atomic_add(&sink.control->logged, count_) : 0, 0);
    for (std::uint32_t i = lane(); i < count_ && first + i < sink.capacity; i += 32) sink.log[first + i] = buffer_[i];
    if (first + count_ > sink.capacity && lane() == 0) log_overflowed(sink);
    count_ = 0;
    __syncwarp();
#endif
  }

 private:
  Value* buffer_ = nullptr;
  Value key_ = 0;
  std::uint32_t count_ = 0;
  bool holds_ = false;
};

}  // namespace xlog::gpu
