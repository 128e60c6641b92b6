// Guided self-scheduling: the workers of one loop take ever shorter pieces of its range from one counter.
//
// The items of a join differ in their work by any factor, so no piece is cut before it is taken. Waking a thread costs
// more than a small join, so the caller starts alone, and helpers come as the measured work calls for them.
#pragma once

#include <tbb/task_group.h>

#include <atomic>
#include <functional>
#include <optional>

#include "engine/backend/kernels/rows.hpp"

namespace xlog::cpu {

class SharedRange {
 public:
  // Work is counted in steps of a join. So many are measured before any helper is called.
  static constexpr std::uint64_t trial_steps = 384;

  // The caller and each helper run `work`, which takes pieces until there are none. Returns where the first
  // piece begins that was not taken or not finished.
  using Work = std::function<void(SharedRange&)>;
  static std::uint64_t run(Range range, std::size_t threads, const Work& work);

  Range first_piece();
  // The worker's last piece took `steps`. Until it `has_measured` enough, its pieces only double.
  Range next_piece(Range last, std::uint64_t steps, bool has_measured);
  // For a worker that stops, and has finished its pieces before that place.
  void leave_from(std::uint64_t item) { raise_to(&unfinished_, ~item); }
  // Whether some threads may soon find no piece.
  bool runs_out() const { return left() < 4 * threads_; }

 private:
  SharedRange(Range range, std::size_t threads, const Work& work)
      : end_(range.end), threads_(threads), work_(work), next_(range.begin) {}

  std::uint64_t left() const { return end_ - least(end_, next_.load(std::memory_order_relaxed)); }
  Range take(std::uint64_t items);
  void call_helpers(std::uint64_t wanted);

  std::uint64_t end_;
  std::size_t threads_;
  const Work& work_;
  std::optional<tbb::task_group> group_;  // Only the caller can be the one to make it.
  std::atomic<std::uint64_t> helpers_ = 0;
  Value unfinished_ = 0;  // Complemented.
  alignas(64) std::atomic<std::uint64_t> next_;
  std::atomic<std::uint64_t> first_size_ = 1;  // What is known to be little work.
};

}  // namespace xlog::cpu
