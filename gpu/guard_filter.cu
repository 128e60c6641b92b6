// Asks a closure's guard about each of its pairs. A warp takes a strip of a row of bits, and its lanes share the ones.
#include "engine/backend/kernels/closure_kernels.hpp"
#include "engine/backend/kernels/guard_batch.hpp"
#include "gpu/operators.hpp"
#include "gpu/warp.cuh"

namespace xlog::gpu {
namespace {

constexpr std::uint32_t filter_threads = 128;

// A thread's rows. The block's registers lie interleaved, as a join's do.
template <bool InShared>
struct ThreadBatch {
  using Mask = std::uint32_t;
  static constexpr std::uint32_t rows = 4;

  Value* spilled;

  __device__ __forceinline__ Value& at(Register reg, std::uint32_t row) const {
    const std::uint32_t place = (reg * rows + row) * filter_threads + threadIdx.x;
    return InShared ? dynamic_shared[place] : spilled[place];
  }
};

// What a warp works on: 32 words of one row, and the places of their ones.
struct Strip {
  std::uint32_t halves[64];
  std::uint16_t ones[32 * 64];

  // Each lane starts elsewhere in its part of the list, or full words would all write to one bank.
  __device__ __forceinline__ std::uint32_t load(Value word) {
    const std::uint32_t count = count_ones(word);
    const WarpRanges ranges(count);
    std::uint32_t at = count == 0 ? 0 : 2 * lane() % count;
    for (std::uint32_t half = 0; half < 2; ++half) {
      for (std::uint32_t rest = halves[2 * lane() + half] = word >> (32 * half); rest != 0; rest &= rest - 1) {
        ones[ranges.start() + at] = 64 * lane() + 32 * half + __ffs(rest) - 1;
        at = at + 1 == count ? 0 : at + 1;
      }
    }
    __syncwarp();
    return ranges.total();
  }

  __device__ __forceinline__ void clear(std::uint32_t place) { atomicAnd(halves + place / 32, ~(1U << (place % 32))); }
  __device__ __forceinline__ Value own_word() const { return halves[2 * lane()] | Value{halves[2 * lane() + 1]} << 32; }
};

template <class Batch>
__device__ __forceinline__ Value filter_strip(const Guard& guard, const Batch& batch, Strip& strip, Value word,
                                              NodeId first_source, NodeId state) {
  const std::uint32_t total = strip.load(word);
  load_state(guard, batch, state);
  for (std::uint32_t first = lane(); first - lane() < total; first += 32 * Batch::rows) {
    const auto place_at = [&](std::uint32_t row) { return strip.ones[least(first + 32 * row, total - 1)]; };
    NodeId sources[Batch::rows];
    for (std::uint32_t row = 0; row < Batch::rows; ++row) sources[row] = first_source + place_at(row);
    const std::uint32_t admitted = admitted_rows(guard, batch, sources, state);
    for (std::uint32_t rest = admitted ^ low_bits(Batch::rows); rest != 0; rest &= rest - 1)
      strip.clear(place_at(__ffs(rest) - 1));
  }
  __syncwarp();
  return strip.own_word();
}

template <bool InShared>
__global__ void __launch_bounds__(filter_threads)
    filter_strips(const __grid_constant__ GuardFilter filter, Value* spilled, Control* control) {
  __shared__ Strip strips[filter_threads / 32];
  const JoinView& join = filter.guard.rest.join;
  const ThreadBatch<InShared> batch{spilled + std::uint64_t{blockIdx.x} * filter_threads * batch.rows * join.registers};
  load_batch_constants(join, batch);
  const std::uint64_t per_row = divide_up(filter.row_words, 32);
  GuardFilter::Tally tally;
  for (std::uint64_t item = thread_in_grid() / 32, turn = 0; item < filter.states() * per_row;
       item += threads_in_grid() / 32) {
    if (++turn % 64 == 0 && warp_sees_stop(control)) break;
    const auto state = static_cast<NodeId>(item / per_row * filter.stride);
    const std::uint64_t w = item % per_row * 32 + lane();
    const Value word = w < filter.row_words ? filter.reached[filter.row_of[state] * filter.row_words + w] : 0;
    if (!__any_sync(all_lanes, word != 0)) continue;
    const Value kept = filter_strip(filter.guard, batch, strips[warp_in_block()], word, 64 * (w - lane()), state);
    if (kept != 0 && filter.admitted != nullptr) filter.admitted[state * filter.row_words + w] = kept;
    tally.asked += count_ones(word);
    tally.rejected += count_ones(word ^ kept);
  }
  const Value sums[2] = {warp_inclusive_sum(tally.asked), warp_inclusive_sum(tally.rejected)};
  for (std::uint32_t i = 0; i < 2 && lane() == 31; ++i) atomic_add(control->scheduling + i, sums[i]);
}

}  // namespace

Control run(const Device& device, const GuardFilter& filter) {
  const std::uint64_t bank_words =
      std::uint64_t{filter.guard.rest.join.registers} * ThreadBatch<true>::rows * filter_threads;
  const bool in_shared = bank_words <= device.shared_items((device.most_shared_bytes() - 20480) / 8);
  const std::uint64_t strips = filter.states() * divide_up(filter.row_words, 32);
  const Shape shape{device.blocks_for(strips, filter_threads / 32, in_shared ? 64 : 2), filter_threads,
                    static_cast<std::uint32_t>(in_shared ? 8 * bank_words : 0)};
  const Array<Value> spilled = device.backend().allocate(in_shared ? 0 : shape.blocks * bank_words);
  const Array<Control> control = device.new_control();
  launch(device, in_shared ? filter_strips<true> : filter_strips<false>, shape, filter, spilled.get(), control.get());
  return device.finish(control.get());
}

}  // namespace xlog::gpu
