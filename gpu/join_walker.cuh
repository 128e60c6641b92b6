// The general join on the GPU, balanced at every level.
//
// Each thread walks bindings depth first, down to the last level's range of candidates. The warp works through those
// ranges together. Lanes that have run out of items take over candidates as the others find them. A range that is too
// long for that is deferred, with its binding, to a queue. The next launch spreads the queue's candidates evenly over
// all threads, and may defer in turn.
#pragma once

#include "gpu/worker.cuh"

namespace xlog::gpu {

// One atomic on its counter gives a task both its place and the number of items before it. So the queue is
// born with its prefix sums.
struct Queue {
  static constexpr std::uint32_t item_bits = 40;
  static constexpr std::uint32_t header = 4;  // Items before, level, first candidate, end. The registers follow.
  static constexpr std::uint64_t longest_task = 1 << 20;
  static constexpr std::uint32_t last_level_grain = 32;

  Value* tasks = nullptr;
  Value* counter = nullptr;  // The next word gets the number of items, if the queue fills up.
  std::uint32_t stride = 0;
  std::uint32_t size = 0;  // The capacity of one that is being filled.

  __device__ Value* operator[](std::uint32_t task) const { return tasks + std::uint64_t{task} * stride; }
};

struct JoinLaunch {
  JoinView join;
  Range items;  // Rows of the root, or items of the queue `in`.
  Queue in;
  Queue out;
  std::uint32_t defer_inner = 0;  // The shortest ranges to defer.
  std::uint32_t defer_last = 0;
  std::uint32_t lanes = 32;  // That take items. Fewer diverge less, and the others still help with the last level.
  Value* spilled = nullptr;
  Blocks blocks;
};

template <bool InShared>
class Walker {
 public:
  __device__ __forceinline__ Walker(const JoinLaunch& launch, Value* log_buffer)
      : launch_(launch),
        join_(launch.join),
        last_(join_.level_count - 1),
        registers_(own_registers<InShared>(join_, launch.spilled)),
        item_(lane() < launch.lanes ? launch.items.begin + thread_in(launch.blocks) / 32 * launch.lanes + lane()
                                    : launch.items.end),
        emitter_(join_.sink) {
    emitter_.log().use(log_buffer);
  }

  __device__ __forceinline__ void run() {
    while (!stopping()) {
      const bool has_opened = ready_.empty() && !exhausted_ && step();
      std::uint32_t idle = __ballot_sync(all_lanes, exhausted_);
      if (idle != 0 && __any_sync(all_lanes, has_opened)) idle = hand_over(has_opened, idle);
      if (has_opened) defer_rest();
      work_ += greatest<std::uint32_t>(launch_.lanes, __popc(~idle));
      const std::uint32_t ready = __ballot_sync(all_lanes, !ready_.empty());
      if (__popc(ready) < 20 && (ready | idle) != all_lanes) continue;
      if (ready == 0 || !drain()) break;
    }
    emitter_.finish();
    report_work();
  }

 private:
  __device__ __forceinline__ bool stopping() {
    if (++ticks_ % 32 != 0) return false;
    if (work_ >= 256 * launch_.lanes) report_work();
    return warp_sees_stop(join_.sink.control);
  }

  __device__ __forceinline__ void report_work() {
    if (lane() == 0 && join_.work_limit != UINT64_MAX) note_work(join_, work_);
    work_ = 0;
  }

  // Tries one candidate above the last level. True if that has opened another such level, whose several candidates
  // could be tried side by side.
  __device__ __forceinline__ bool step() {
    std::uint64_t position = 0;
    for (; depth_ > base_; --depth_) {
      const Level& level = join_.levels[depth_];
      const Range rest{registers_[level.state], registers_[level.state + 1]};
      if (rest.empty()) continue;
      position = rest.begin;
      registers_[level.state] = advance(join_, level, registers_, rest);
      break;
    }
    if (depth_ == base_ && !fetch(position)) return false;
    if (!take(join_, join_.levels[depth_], registers_, position)) return false;
    const Level& next = join_.levels[depth_ + 1];
    const Range range = open(join_, next, registers_);
    if (range.empty() || postpone(join_, depth_ + 1, registers_)) return false;
    if (depth_ + 1 == last_) {
      ready_ = range;
      if (last_ < join_.deciding_levels && range.size() >= launch_.defer_last) defer(last_, ready_);
      return false;
    }
    ++depth_;
    registers_[next.state] = range.begin;
    registers_[next.state + 1] = range.end;
    return depth_ < join_.deciding_levels && range.size() > 1;
  }

  // Each of the `idle` lanes takes one candidate from the end of a range that has just been opened. A small join is
  // bound by the latency of its longest walk, which then has one candidate at each level. Returns the lanes still idle.
  __device__ __forceinline__ std::uint32_t hand_over(bool has_opened, std::uint32_t idle) {
    const Register state = join_.levels[depth_].state;
    const std::uint64_t spare = has_opened ? registers_[state + 1] - registers_[state] - 1 : 0;
    const std::uint32_t offered = spare < 32 ? spare : 0;
    const WarpRanges offers(offered);
    const std::uint32_t taken = least<std::uint32_t>(offers.total(), __popc(idle));
    if (taken == 0) return idle;
    const std::uint32_t rank = lanes_below(idle);
    const std::uint32_t owner = offers.owner_of(least(rank, taken - 1));
    const std::uint32_t depth = from_lane(depth_, owner);
    const std::uint32_t from_end = rank - from_lane(offers.start(), owner);
    __syncwarp();
    if (exhausted_ && rank < taken) {
      const Level& level = join_.levels[depth];
      const Registers<InShared> binding = binding_of(level, owner);
      for (Register r = 0, end = level.own; r < end; ++r) registers_[r] = binding[r];
      registers_[level.state] = (registers_[level.state + 1] -= from_end) - 1;
      depth_ = depth;
      base_ = depth - 1;
      exhausted_ = false;
    }
    __syncwarp();
    if (offers.start() < taken && offered != 0) registers_[state + 1] -= least(offered, taken - offers.start());
    return __ballot_sync(all_lanes, exhausted_);
  }

  __device__ __forceinline__ void defer_rest() {
    const Register state = join_.levels[depth_].state;
    Range rest{registers_[state], registers_[state + 1]};
    if (rest.size() < launch_.defer_inner) return;
    defer(depth_, rest);
    registers_[state] = rest.begin;
  }

  // Starts on this thread's next item. False if that leaves no candidate to try above the last level.
  __device__ __forceinline__ bool fetch(std::uint64_t& position) {
    exhausted_ = item_ >= launch_.items.end;
    if (exhausted_) return false;
    Range range{item_, item_ + 1};
    if (launch_.in.tasks != nullptr) {
      const Queue& in = launch_.in;
      const Value* task = in[search<std::uint32_t>(1, in.size, [&](std::uint32_t t) { return in[t][0] <= item_; }) - 1];
      base_ = depth_ = task[1];
      const std::uint32_t grain = base_ == last_ ? Queue::last_level_grain : 1;
      range.begin = task[2] + (item_ - task[0]) * grain;
      range.end = least(range.begin + grain, task[3]);
      for (Register r = 0, end = join_.levels[base_].own; r < end; ++r) registers_[r] = task[Queue::header + r];
    }
    item_ += threads_in(launch_.blocks) / 32 * launch_.lanes;
    position = range.begin;
    if (base_ == last_) ready_ = range;
    return base_ != last_;
  }

  // Leaves in `range` whatever finds no room. The last quarter of the queue is kept for the longest ranges.
  __device__ __forceinline__ void defer(std::uint32_t depth, Range& range) {
    const Queue& out = launch_.out;
    Value* counter = out.counter;
    const std::uint32_t grain = depth == last_ ? Queue::last_level_grain : 1;
    while (!range.empty()) {
      const Value seen = atomic_load(counter);
      const std::uint32_t room = range.size() >= 4096 ? out.size : out.size - out.size / 4;
      if (seen >> Queue::item_bits >= room) return;
      const std::uint64_t end = least(range.end, range.begin + Queue::longest_task);
      const Value items = divide_up(end - range.begin, grain);
      const Value before = atomic_add(counter, (Value{1} << Queue::item_bits) + items);
      const Value place = before >> Queue::item_bits;
      if (place >= out.size) return;
      Value* task = out[place];
      task[0] = before & low_bits(Queue::item_bits);
      task[1] = depth;
      task[2] = range.begin;
      task[3] = range.begin = end;
      for (Register r = 0, own = join_.levels[depth].own; r < own; ++r) task[Queue::header + r] = registers_[r];
      if (place + 1 == out.size) counter[1] = task[0] + items;
    }
  }

  __device__ __forceinline__ Registers<InShared> binding_of(const Level& level, std::uint32_t owner) const {
    return {registers_.spilled, threadIdx.x - lane() + owner, level.own};
  }

  // Those in the lane's own range.
  __device__ __forceinline__ std::uint32_t count_matches(const Level& level, const WarpRanges& ranges,
                                                         std::uint64_t origin) const {
    const std::uint32_t total = ranges.total();
    const std::uint32_t end = ranges.end_of(lane());
    std::uint32_t count = 0;
    for (std::uint32_t first = 0; first < total; first += 32) {
      const std::uint32_t item = first + lane();
      const std::uint32_t owner = ranges.owner_of(item);
      const std::uint64_t position = from_lane(origin, owner) + item;
      const Value matches =
          __ballot_sync(all_lanes, item < total && read_candidate(join_, level, binding_of(level, owner), position));
      const auto before = [&](std::uint32_t place) { return low_bits(least(greatest(place, first) - first, 32U)); };
      count += count_ones(matches & before(end) & ~before(ranges.start()));
    }
    return count;
  }

  // For a launch that leaves warps idle, where the lanes that took over have found too much for this one.
  __device__ __forceinline__ void defer_crowd() {
    const std::uint32_t length = ready_.empty() || base_ == last_ ? 0 : least<std::uint64_t>(ready_.size(), 1 << 14);
    if (WarpRanges(length).total() >= 3 * launch_.defer_last * launch_.lanes && length >= launch_.defer_inner)
      defer(last_, ready_);
  }

  // The whole warp runs the last level for the lanes that have reached it. False if the join has stopped meanwhile. It
  // looks often, since each row that meets a full table costs many probes.
  __device__ __forceinline__ bool drain() {
    const Level level = join_.levels[last_];
    const bool first_will_do = join_.deciding_levels <= last_;
    if (launch_.lanes < 32 && !first_will_do) defer_crowd();
    const auto length = static_cast<std::uint32_t>(ready_.empty() ? 0 : least<std::uint64_t>(ready_.size(), 1 << 14));
    const WarpRanges ranges(length);
    const std::uint64_t origin = ready_.begin - ranges.start();
    const std::uint32_t total = ranges.total();
    work_ += total / 1024 * 32 * launch_.lanes;
    std::uint32_t satisfied = 0;
    __syncwarp();
    // Once the matches are counted, each lane has one item: its count.
    const std::uint32_t count = level.counts ? count_matches(level, ranges, origin) : 0;
    const std::uint32_t items = level.counts ? 32 : total;
    for (std::uint32_t first = 0; first < items; first += 32) {
      const std::uint32_t item = first + lane();
      const std::uint32_t owner = level.counts ? lane() : ranges.owner_of(item);
      const std::uint64_t position = from_lane(origin, owner) + item;
      const Registers<InShared> binding = binding_of(level, owner);
      if (level.counts) binding[level.own] = count;
      const bool is_found = level.counts ? count != 0
                                         : item < total && ((satisfied >> owner) & 1) == 0 &&
                                               read_candidate(join_, level, binding, position);
      const bool matches = is_found && run_steps(join_, level, binding);
      if (matches) emitter_.emit(binding);
      emitter_.log().gather(join_.sink);
      if (stopping()) return false;
      if (!first_will_do) continue;
      for (std::uint32_t rest = __ballot_sync(all_lanes, matches); rest != 0; rest &= rest - 1)
        satisfied |= 1U << from_lane(owner, __ffs(rest) - 1);
      const std::uint32_t unfinished = from_lane(owner, 31);
      const std::uint32_t its_end = ranges.end_of(unfinished);
      if (((satisfied >> unfinished) & 1) != 0 && its_end > first + 32) first = its_end - 32;
    }
    __syncwarp();
    ready_.begin += length;
    if (((satisfied >> lane()) & 1) == 0) return true;
    ready_ = {};
    depth_ = least(depth_, greatest(base_, join_.deciding_levels - 1));
    return true;
  }

  const JoinLaunch& launch_;
  const JoinView& join_;
  std::uint32_t last_;
  Registers<InShared> registers_;
  std::uint64_t item_;
  std::uint32_t base_ = 0;  // The level of the current item.
  std::uint32_t depth_ = 0;
  std::uint32_t ticks_ = 0;
  std::uint32_t work_ = 0;  // Steps of all the lanes, since the last report.
  bool exhausted_ = false;
  Range ready_;  // Candidates of the last level.
  Emitter<WarpLog> emitter_;
};

inline constexpr std::uint32_t join_threads = 128;
inline constexpr std::uint32_t most_resident =
    5;  // Blocks on a multiprocessor. With more, the walker's state would spill.

template <bool InShared>
__device__ __forceinline__ void walk(const JoinLaunch& launch) {
  __shared__ Value log_buffers[join_threads / 32][WarpLog::capacity];
  // A small join would otherwise spend its time waiting for one part of the plan after another.
  for (std::uint32_t at = 32 * threadIdx.x; at < launch.join.plan_bytes; at += 32 * join_threads) {
    asm volatile("prefetch.global.L1 [%0];" : : "l"(launch.join.plan + at));
  }
  Walker<InShared>(launch, log_buffers[warp_in_block()]).run();
}

// One join, whose plan stays in the parameters. That leaves the walk more registers than a launch of several has.
template <bool InShared>
__global__ void __launch_bounds__(join_threads, most_resident) walk_alone(const __grid_constant__ JoinLaunch launch) {
  walk<InShared>(launch);
}

// Each is a module of its own, which most runs never load.
void launch_spilled(const Device& device, Shape shape, const JoinLaunch& join);
void launch_alone(const Device& device, Shape shape, const JoinLaunch& join);

}  // namespace xlog::gpu
