#include "engine/cpu/shared_range.hpp"

#include <algorithm>

namespace xlog::cpu {
namespace {

constexpr std::uint64_t helper_steps = 1024;          // Repay a helper's start.
constexpr std::uint64_t least_piece_steps = 128;      // Repay a visit to the counter.
constexpr std::uint64_t most_piece_steps = 1U << 16;  // Long pieces keep threads out of each other's rows.

}  // namespace

std::uint64_t SharedRange::run(Range range, std::size_t threads, const Work& work) {
  SharedRange shared(range, threads, work);
  work(shared);
  if (shared.group_) shared.group_->wait();
  return std::min(range.end - shared.left(), ~shared.unfinished_);
}

Range SharedRange::take(std::uint64_t items) {
  const std::uint64_t begin = next_.fetch_add(items, std::memory_order_relaxed);
  return {std::min(begin, end_), std::min(begin + items, end_)};
}

Range SharedRange::first_piece() { return take(first_size_.load(std::memory_order_relaxed)); }

Range SharedRange::next_piece(Range last, std::uint64_t steps, bool has_measured) {
  const std::uint64_t rest = left();
  if (rest == 0) return {};
  if (!has_measured) return take(2 * last.size());
  // The steps of a batch are counted only once it is full.
  steps = std::max(steps, last.size());
  const auto items_for = [&](std::uint64_t work) { return divide_up(work * last.size(), steps); };
  const std::uint64_t wanted = std::min<std::uint64_t>({threads_ - 1, rest, rest / items_for(helper_steps)});
  if (wanted > helpers_.load(std::memory_order_relaxed)) {
    first_size_.store(items_for(least_piece_steps), std::memory_order_relaxed);
    call_helpers(wanted);
  }
  const std::uint64_t fair = threads_ == 1 ? rest : std::max(rest / (2 * threads_), items_for(least_piece_steps));
  return take(std::min({fair, 2 * last.size(), items_for(most_piece_steps)}));
}

// Each helper calls the next ones, so that no thread spends long on that.
void SharedRange::call_helpers(std::uint64_t wanted) {
  if (!group_) group_.emplace();
  std::uint64_t called = helpers_.load(std::memory_order_relaxed);
  for (int calls = 0; called < wanted && calls < 3 && left() != 0;) {
    if (!helpers_.compare_exchange_weak(called, called + 1, std::memory_order_relaxed)) continue;
    ++called;
    ++calls;
    group_->run([this, wanted] {
      call_helpers(wanted);
      if (left() != 0) work_(*this);
    });
  }
}

}  // namespace xlog::cpu
