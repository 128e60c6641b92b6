// The closure by a search from each source, on the GPU. It does not return to the host between the steps.
#include "engine/backend/kernels/closure_kernels.hpp"
#include "engine/base/monitor.hpp"
#include "gpu/operators.hpp"
#include "gpu/worker.cuh"

namespace xlog::gpu {
namespace {

// A source is unfinished while its length is zero or this.
constexpr std::uint32_t too_large = UINT32_MAX;

// In the control block, `logged` is the used part of the arena, `changed` the number of large sources, and
// scheduling[1] the number of sources finished.
struct SearchLaunch {
  SourceSearch search;
  Control* control = nullptr;
  NodeId* arena = nullptr;
  std::uint64_t arena_size = 0;
  NodeId* large = nullptr;  // Null means that every source is.
  std::uint64_t large_count = 0;
  std::uint32_t small_limit = 0;
  Value* spilled = nullptr;
  NodeId* queues = nullptr;
  std::uint32_t* seen = nullptr;  // Null if the seen sets fit shared memory.

  // Null if the arena is full.
  __device__ NodeId* place_list(NodeId source, std::uint32_t length) const {
    const Value at = atomic_add(&control->logged, length);
    if (at + length > arena_size) {
      atomic_or(&control->stop, Control::full);
      return nullptr;
    }
    search.result.lists[source] = arena + at;
    search.result.lengths[source] = length;
    return arena + at;
  }
};

// A guard with steps to interpret has kernels of its own for each end of a step, so that each has the interpreter once.
enum class Steps : std::uint8_t { None, OnTarget, OnOrigin };

template <Steps Guarded>
struct Asking {
  const Guard& guard;
  const Registers<false>& registers;

  __device__ __forceinline__ bool leaves(NodeId source, NodeId state) const {
    if constexpr (Guarded == Steps::None) return !guard.on_origin || guard.in_order(source, state);
    return Guarded == Steps::OnTarget || guard.admits(registers, source, state);
  }
  __device__ __forceinline__ bool enters(NodeId source, NodeId state) const {
    if constexpr (Guarded == Steps::None) return guard.on_origin || guard.in_order(source, state);
    return Guarded == Steps::OnOrigin || guard.admits(registers, source, state);
  }
};

constexpr std::uint32_t small_threads = 256;
constexpr std::uint32_t small_slots = 512;
constexpr std::uint32_t small_queue = 288;

// A warp's search, with its seen set as a hash table in shared memory.
template <Steps Guarded>
class SmallSearch {
 public:
  __device__ SmallSearch(const SearchLaunch& launch, NodeId* slots, NodeId* queue)
      : launch_(launch),
        registers_(own_registers<false>(launch.search.guard.rest.join, launch.spilled)),
        slots_(slots),
        queue_(queue) {}

  // How many states the source reaches, or too_large.
  __device__ __forceinline__ std::uint32_t run(NodeId source) {
    __syncwarp();
    for (std::uint32_t i = lane(); i < small_slots; i += 32) slots_[i] = empty;
    __syncwarp();
    tail_ = 0;
    for (std::uint32_t head = 0; tail_ == 0 || head < tail_;) {
      const bool seeding = tail_ == 0;
      const std::uint32_t taken = seeding ? 1 : least(tail_ - head, 32U);
      if (!expand(seeding ? launch_.search.seeds : launch_.search.steps,
                  lane() >= taken ? empty
                  : seeding       ? source
                                  : queue_[head + lane()],
                  source, seeding))
        return too_large;
      head += seeding ? 0 : taken;
    }
    return tail_;
  }

 private:
  static constexpr NodeId empty = UINT32_MAX;

  __device__ __forceinline__ Asking<Guarded> asking() const { return {launch_.search.guard, registers_}; }

  __device__ __forceinline__ bool expand(const Csr& graph, NodeId node, NodeId source, bool seeding) {
    if (node != empty && !seeding && !asking().leaves(source, node)) node = empty;
    const std::uint32_t begin = node == empty ? 0 : graph.offsets[node];
    const WarpRanges ranges(node == empty ? 0 : graph.offsets[node + 1] - begin);
    for (std::uint32_t first = 0, total = ranges.total(); first < total; first += 32) {
      const std::uint32_t item = first + lane();
      const std::uint32_t at = from_lane(begin - ranges.start(), ranges.owner_of(item)) + item;
      const NodeId state = item < total ? graph.targets[at] : empty;
      const bool is_new = item < total && insert(source, state, seeding);
      const std::uint32_t mask = __ballot_sync(all_lanes, is_new);
      if (is_new) queue_[tail_ + lanes_below(mask)] = state;
      tail_ += __popc(mask);
      if (tail_ > launch_.small_limit) return false;
    }
    __syncwarp();
    return true;
  }

  __device__ __forceinline__ bool insert(NodeId source, NodeId state, bool seeding) const {
    std::uint32_t at = (state * 0x9e3779b1U) >> 23;
    // Most steps lead to a state that is known, and that is quicker to see than what the guard says.
    for (NodeId seen; Guarded == Steps::OnTarget && (seen = atomicOr(slots_ + at, 0)) != empty;
         at = (at + 1) % small_slots) {
      if (seen == state) return false;
    }
    if (!seeding && !asking().enters(source, state)) return false;
    for (;; at = (at + 1) % small_slots) {
      const NodeId seen = atomicCAS(slots_ + at, empty, state);
      if (seen == empty || seen == state) return seen == empty;
    }
  }

  const SearchLaunch& launch_;
  Registers<false> registers_;
  NodeId* slots_;
  NodeId* queue_;
  std::uint32_t tail_ = 0;
};

// The searches wait for memory, so many warps gain more than the interpreter's spills cost.
template <Steps Guarded>
__global__ void __launch_bounds__(small_threads, Guarded != Steps::None ? 4 : 8)
    search_small(const __grid_constant__ SearchLaunch launch) {
  __shared__ NodeId slots[small_threads / 32][small_slots];
  __shared__ NodeId queues[small_threads / 32][small_queue];
  const NodeId* queue = queues[warp_in_block()];
  SmallSearch<Guarded> searcher(launch, slots[warp_in_block()], queues[warp_in_block()]);
  std::uint32_t* lengths = launch.search.result.lengths;
  Value finished = 0;
  for (std::uint64_t source = thread_in_grid() / 32; source < launch.search.seeds.nodes;
       source += threads_in_grid() / 32) {
    if (from_lane(lengths[source], 0) != 0) continue;
    if (finished % 8 == 7 && warp_sees_stop(launch.control)) break;
    const std::uint32_t length = searcher.run(source);
    if (length == too_large && lane() == 0) {
      lengths[source] = too_large;
      launch.large[atomic_add(&launch.control->changed, 1)] = source;
    } else if (length != too_large) {
      const auto address = reinterpret_cast<std::uintptr_t>(lane() == 0 ? launch.place_list(source, length) : nullptr);
      auto* list = reinterpret_cast<NodeId*>(from_lane(address, 0));
      if (list == nullptr) break;
      for (std::uint32_t i = lane(); i < length; i += 32) list[i] = queue[i];
    }
    ++finished;
  }
  if (lane() == 0) atomic_add(&launch.control->scheduling[1], finished);
}

// A block's search, with its seen set as bits and its queue in global memory.
template <Steps Guarded>
class LargeSearch {
 public:
  __device__ LargeSearch(const SearchLaunch& launch, std::uint32_t* tail)
      : launch_(launch),
        registers_(own_registers<false>(launch.search.guard.rest.join, launch.spilled)),
        words_(2 * divide_up(launch.search.steps.nodes, 64)),
        seen_(launch.seen != nullptr ? launch.seen + std::uint64_t{blockIdx.x} * words_
                                     : reinterpret_cast<std::uint32_t*>(dynamic_shared)),
        queue_(launch.queues + std::uint64_t{blockIdx.x} * launch.search.steps.nodes),
        tail_(tail) {
    for (std::uint32_t w = threadIdx.x; w < words_; w += blockDim.x) seen_[w] = 0;
  }

  __device__ __forceinline__ std::uint32_t run(NodeId source) {
    const SourceSearch& search = launch_.search;
    if (threadIdx.x == 0) *tail_ = 0;
    __syncthreads();
    for (std::uint32_t at = search.seeds.offsets[source] + threadIdx.x; at < search.seeds.offsets[source + 1];
         at += blockDim.x)
      enter(search.seeds.targets[at]);
    for (std::uint32_t head = 0;;) {
      __syncthreads();
      const std::uint32_t end = *tail_;
      __syncthreads();
      if (head == end) return end;
      for (std::uint32_t first = head + threadIdx.x - lane(); first < end; first += blockDim.x)
        expand(source, first + lane(), end);
      head = end;
    }
  }

  // Also empties the seen set.
  __device__ __forceinline__ void store(NodeId source, std::uint32_t length, NodeId* list) const {
    const ClosureView& result = launch_.search.result;
    if (result.bits != nullptr) {
      auto* row = reinterpret_cast<std::uint32_t*>(result.bits + source * result.row_words);
      for (std::uint32_t w = threadIdx.x; w < words_; w += blockDim.x) {
        const std::uint32_t bits = seen_word(w);
        if (bits != 0) row[w] = bits;
        seen_[w] = 0;
      }
      return;
    }
    for (std::uint32_t i = threadIdx.x; i < length; i += blockDim.x) {
      if (list != nullptr) list[i] = queue_[i];
      atomicAnd(seen_ + queue_[i] / 32, 0);
    }
  }

 private:
  __device__ __forceinline__ Asking<Guarded> asking() const { return {launch_.search.guard, registers_}; }

  __device__ __forceinline__ std::uint32_t seen_word(std::uint32_t word) const {
    return static_cast<volatile std::uint32_t*>(seen_)[word];
  }

  __device__ __forceinline__ void enter(NodeId state) const {
    const std::uint32_t bit = 1U << (state % 32);
    if ((atomicOr(seen_ + state / 32, bit) & bit) == 0) queue_[atomicAdd(tail_, 1)] = state;
  }

  __device__ __forceinline__ void expand(NodeId source, std::uint32_t at, std::uint32_t end) const {
    const Csr& steps = launch_.search.steps;
    const bool leaves = at < end && asking().leaves(source, queue_[at]);
    const std::uint32_t begin = leaves ? steps.offsets[queue_[at]] : 0;
    const WarpRanges ranges(leaves ? steps.offsets[queue_[at] + 1] - begin : 0);
    for (std::uint32_t first = 0, total = ranges.total(); first < total; first += 32) {
      const std::uint32_t item = first + lane();
      const std::uint32_t edge = from_lane(begin - ranges.start(), ranges.owner_of(item)) + item;
      if (item >= total) continue;
      const NodeId state = steps.targets[edge];
      if (((seen_word(state / 32) >> (state % 32)) & 1) == 0 && asking().enters(source, state)) enter(state);
    }
  }

  const SearchLaunch& launch_;
  Registers<false> registers_;
  std::uint32_t words_;
  std::uint32_t* seen_;
  NodeId* queue_;
  std::uint32_t* tail_;
};

template <Steps Guarded>
__global__ void __launch_bounds__(1024, Guarded != Steps::None ? 1 : 2)
    search_large(const __grid_constant__ SearchLaunch launch) {
  __shared__ std::uint32_t tail;
  __shared__ Value slot;
  __shared__ NodeId* list;
  LargeSearch<Guarded> searcher(launch, &tail);
  for (std::uint64_t i; (i = next_for_block(launch.control, slot)) < launch.large_count;) {
    const NodeId source = launch.large != nullptr ? launch.large[i] : i;
    const bool listed = launch.search.result.bits == nullptr;
    if (listed && launch.search.result.lengths[source] != too_large) continue;
    const std::uint32_t length = searcher.run(source);
    if (threadIdx.x == 0) {
      list = listed ? launch.place_list(source, length) : nullptr;
      if (list != nullptr) atomic_add(&launch.control->scheduling[1], 1);
    }
    __syncthreads();
    searcher.store(source, length, list);
  }
}

class SearchDriver {
 public:
  SearchDriver(const Device& device, const SourceSearch& search)
      : device_(device), backend_(device.backend()), control_(device.new_control()) {
    launch_ = {.search = search,
               .control = control_.get(),
               .large_count = search.seeds.nodes,
               .small_limit = static_cast<std::uint32_t>(device.shared_items(small_queue - 32))};
  }

  void run() {
    Array<NodeId> large;
    if (launch_.search.result.bits == nullptr) {
      launch_.large = (large = backend_.allocate<NodeId>(launch_.search.seeds.nodes)).get();
      const Shape shape{device_.blocks_for(launch_.search.seeds.nodes, small_threads / 32, 8), small_threads};
      launch_.large_count = 0;
      until_done(kernels().small, shape, launch_.search.seeds.nodes, small_queue);
    }
    if (launch_.large_count != 0) run_large();
  }

 private:
  struct Kernels {
    void (*small)(SearchLaunch);
    void (*large)(SearchLaunch);
  };

  bool guarded() const { return launch_.search.guard.rest.present(); }

  Kernels kernels() const {
    if (!guarded()) return {search_small<Steps::None>, search_large<Steps::None>};
    if (launch_.search.guard.on_origin) return {search_small<Steps::OnOrigin>, search_large<Steps::OnOrigin>};
    return {search_small<Steps::OnTarget>, search_large<Steps::OnTarget>};
  }

  void run_large() {
    const Csr& steps = launch_.search.steps;
    const std::uint64_t seen_bytes = 8 * divide_up(steps.nodes, 64);
    const bool in_shared = steps.nodes <= device_.shared_items((device_.most_shared_bytes() - 1024) / 8 * 64);
    // Long thin searches want many small blocks.
    const std::uint32_t by_memory = in_shared ? device_.most_shared_bytes() / (seen_bytes + 1024) : 32;
    const std::uint32_t by_sources = divide_up(launch_.large_count, device_.multiprocessors());
    const std::uint32_t resident = std::min({by_memory, by_sources, steps.edges < 1.5 * steps.nodes ? 32U : 8U});
    const std::uint32_t threads = std::max(1U, (guarded() ? 32 : std::min(64U, 32 * resident)) / resident) * 32;
    const std::uint64_t affordable =
        std::min<std::uint64_t>(backend_.available() / 4, 1 << 30) / (4 * std::uint64_t{steps.nodes} + seen_bytes);
    const std::uint32_t blocks =
        std::clamp<std::uint64_t>(affordable, 1, device_.blocks_for(launch_.large_count, 1, resident));
    const Array<NodeId> queues = backend_.allocate<NodeId>(std::uint64_t{blocks} * steps.nodes);
    const Array<std::uint32_t> seen = in_shared ? nullptr : backend_.allocate<std::uint32_t>(blocks * seen_bytes / 4);
    launch_.queues = queues.get();
    launch_.seen = seen.get();
    const Shape shape{blocks, threads, static_cast<std::uint32_t>(in_shared ? seen_bytes : 0)};
    until_done(kernels().large, shape, launch_.large_count, steps.nodes);
  }

  // Each time the arena is full, the sources finished so far say how large the next should be.
  void until_done(void (*kernel)(SearchLaunch), Shape shape, std::uint64_t sources, std::uint64_t longest_list) {
    const Array<Value> spilled =
        backend_.allocate(std::uint64_t{shape.blocks} * shape.threads * launch_.search.guard.rest.join.registers);
    launch_.spilled = spilled.get();
    const bool counts_large = launch_.queues == nullptr;
    std::uint64_t wanted = std::min(sources * longest_list, device_.model().first_arena_entries);
    // Only the large searches last, and they take their sources from a counter.
    Monitor* monitor = counts_large ? nullptr : backend_.options().monitor;
    const Workload workload(monitor, sources);
    std::uint64_t shown = 0;
    std::function<void(const Control&)> show;
    if (monitor != nullptr) {
      show = [&](const Control& running) {
        const std::uint64_t before = std::exchange(shown, std::clamp<Value>(running.scheduling[0], shown, sources));
        workload.advance(shown - before);
      };
    }
    for (std::uint64_t finished = 0, used = 0;;) {
      if (launch_.search.result.bits == nullptr) {
        launch_.arena_size = longest_list + std::min(wanted, backend_.available() / 8);
        launch_.arena = static_cast<NodeId*>(
            launch_.search.storage->emplace_back(backend_.allocate<NodeId>(launch_.arena_size)).get());
      }
      const Control start{.changed = launch_.large_count};
      backend_.upload(launch_.control, &start, sizeof start);
      launch(device_, kernel, shape, launch_);
      const Control control = device_.finish(launch_.control, show);
      if (counts_large) launch_.large_count = control.changed;
      if (control.stop == 0) return;
      finished += control.scheduling[1];
      used += launch_.arena_size;
      wanted =
          std::min<std::uint64_t>(1.03 * used / std::max<std::uint64_t>(finished, 1) * (sources - finished), 64 * used);
    }
  }

  const Device& device_;
  Backend& backend_;
  Array<Control> control_;
  SearchLaunch launch_;
};

}  // namespace

Control run(const Device& device, const SourceSearch& search) {
  SearchDriver(device, search).run();
  return {};
}

}  // namespace xlog::gpu
