// The streams on the GPU. A block takes a chunk of the bindings, one for each thread. It puts each of their marked
// ranges into shared memory in turn: as a bit set or, where the keys are too many for that, as a hash set. All its
// warps then share the streams of that range evenly.
#pragma once

#include <bit>
#include <utility>

#include "gpu/block_lists.cuh"
#include "gpu/operators.hpp"

namespace xlog::gpu::streaming {

using Task = Streams::Task;

inline constexpr std::uint32_t place_bits = 22;  // Within one stream.

struct StreamLaunch {
  Streams streams;
  Control* control = nullptr;
  std::uint32_t chunk = 0;
  std::uint32_t window = 0;  // Of keys, for the bit set.
  std::uint32_t hashed_up_to = 0;
};

// What a block knows of its chunk, by thread. It follows the set in shared memory.
template <Task What>
struct Chunk {
  BlockLists lists;
  Value marked[list_threads];
  std::uint32_t found[list_threads];  // Its matches so far. In a listing, the place of the next one.
  // A sum lies in halves, since shared memory adds only those at once. A listing has its binding here.
  std::uint32_t extra[What == Task::Count ? 1 : list_threads][2];
  // For each warp, the matches that wait until all its lanes have one: a thread above a place in its stream.
  std::uint32_t waiting[What == Task::Count ? 1 : list_threads / 32][32 * (BlockLists::ahead + 1)];
  Value slot;
  std::uint64_t first_item;
};

// The three forms of a marked range. The set's memory is all zeros before and after.
struct SortedKeys {
  const TrieLevel& level;
  List list;

  __device__ __forceinline__ void fill(bool /*with_places*/) const {}
  __device__ __forceinline__ std::uint32_t place_of(NodeId key) const { return level.lower_bound(list, key); }
  __device__ __forceinline__ bool has(NodeId key) const {
    const std::uint32_t place = place_of(key);
    return place < list.end && level.keys[place] == key;
  }
  __device__ __forceinline__ void clear() const {}
};

__device__ __forceinline__ std::uint32_t* set_words() { return reinterpret_cast<std::uint32_t*>(dynamic_shared); }

struct BitSet : SortedKeys {
  static constexpr std::uint32_t group = 128;  // Keys for each entry of `places`.

  NodeId first;
  std::uint32_t* places;  // Where the list has the first member of each group.

  __device__ __forceinline__ void fill(bool with_places) const {
    for (std::uint32_t at = list.begin + threadIdx.x; at < list.end; at += list_threads) {
      const std::uint32_t id = level.keys[at] - first;
      atomicOr(set_words() + id / 32, 1U << (id % 32));
      if (with_places && (at == list.begin || (level.keys[at - 1] - first) / group != id / group))
        places[id / group] = at;
    }
  }
  __device__ __forceinline__ bool has(NodeId key) const {
    return ((set_words()[(key - first) / 32] >> (key % 32)) & 1) != 0;
  }
  __device__ __forceinline__ std::uint32_t place_of(NodeId key) const {
    const std::uint32_t id = key - first;
    const ulonglong2 bits = reinterpret_cast<const ulonglong2*>(dynamic_shared)[id / group];
    const bool is_late = id % group >= 64;
    return places[id / group] + (is_late ? __popcll(bits.x) : 0) +
           __popcll((is_late ? bits.y : bits.x) & ((Value{1} << (id % 64)) - 1));
  }
  __device__ __forceinline__ void clear() const {
    for (std::uint32_t at = list.begin + threadIdx.x; at < list.end; at += list_threads)
      set_words()[(level.keys[at] - first) / 32] = 0;
  }
};

// A slot holds a key plus one.
struct HashSet : SortedKeys {
  std::uint32_t slot_bits;

  __device__ __forceinline__ std::uint32_t* slot(NodeId key, std::uint32_t probe) const {
    return set_words() + ((((key * 0x9e3779b1U) >> (32 - slot_bits)) + probe) & ((1U << slot_bits) - 1));
  }
  __device__ __forceinline__ void fill(bool /*with_places*/) const {
    for (std::uint32_t at = list.begin + threadIdx.x; at < list.end; at += list_threads) {
      const NodeId key = level.keys[at];
      for (std::uint32_t probe = 0; level.is_first(list, at) && atomicCAS(slot(key, probe), 0, key + 1) != 0;) ++probe;
    }
  }
  __device__ __forceinline__ bool has(NodeId key) const {
    std::uint32_t seen = *slot(key, 0);
    for (std::uint32_t probe = 1; seen != 0 && seen != key + 1; ++probe) seen = *slot(key, probe);
    return seen != 0;
  }
  __device__ __forceinline__ void clear() const {
    for (std::uint32_t at = threadIdx.x; at < 1U << slot_bits; at += list_threads) set_words()[at] = 0;
  }
};

// Sums or writes the matches that the first `count` lanes have. Those of one thread lie in neighbouring lanes, the last
// of which speaks for all.
template <Task What, class Set>
__device__ __forceinline__ void take_matches(const Set& set, const Streams& streams, std::uint32_t side,
                                             Chunk<What>& chunk, std::uint32_t match, std::uint32_t count) {
  const bool is_there = lane() < count;
  const std::uint32_t thread = is_there ? match >> place_bits : list_threads;
  const std::uint32_t at = is_there ? chunk.lists.first_place(thread) + match % (1U << place_bits) : 0;
  const bool needs_key = What == Task::List || streams.has_label(side) || streams.further_sides != 0;
  const NodeId key = is_there && needs_key ? streams.sides[1 - side].keys[at] : 0;
  const bool passes = is_there && (streams.further_sides == 0 ||
                                   streams.is_in_further_ranges(streams.binding_of(chunk.first_item + thread), key));
  const std::uint32_t place = passes && streams.has_label(side) ? set.place_of(key) : 0;

  const std::uint32_t lasts =
      __ballot_sync(all_lanes, __shfl_down_sync(all_lanes, thread, 1) != thread || lane() == 31);
  const std::uint32_t first = 32 - __clz(lasts & ((1U << lane()) - 1));
  const std::uint32_t last = lane() + __ffs(lasts >> lane()) - 1;
  const bool speaks = is_there && lane() == last;
  // Of its thread, up to this lane.
  const std::uint32_t passed = __popc((__ballot_sync(all_lanes, passes) & (all_lanes >> (31 - lane()))) >> first);
  const std::uint32_t before = speaks ? atomicAdd(chunk.found + thread, passed) : 0;
  if constexpr (What == Task::Sum) {
    const Value term = passes ? streams.sum.combine(streams.weight(side, place), streams.weight(1 - side, at)) : 0;
    const Value sums = warp_inclusive_sum(term);
    const Value total = sums - from_lane(sums - term, first);
    if (!speaks) return;
    const Value low = Value{atomicAdd(chunk.extra[thread], static_cast<std::uint32_t>(total))} + (total & UINT32_MAX);
    if (const auto high = static_cast<std::uint32_t>((total >> 32) + (low >> 32)))
      atomicAdd(chunk.extra[thread] + 1, high);
  } else {
    const std::uint32_t row = from_lane(before, last) + passed - 1;
    if (passes) streams.write(row, chunk.extra[thread][0], key, side == 0 ? place : at, side == 0 ? at : place);
  }
}

// Streams the lists of those threads past a set of that side. It leaves a barrier to its caller.
template <Task What, class Set>
__device__ __forceinline__ void stream_past(const Set& set, const Streams& streams, std::uint32_t side, List threads,
                                            Chunk<What>& chunk) {
  const NodeId* keys = streams.sides[1 - side].keys;
  const bool repeats = streams.sides[1 - side].repeats;
  set.fill(What != Task::Count && streams.has_label(side));
  __syncthreads();
  std::uint32_t* waiting = chunk.waiting[What == Task::Count ? 0 : warp_in_block()];
  const bool reads_rows = What != Task::Count && streams.has_label(1 - side);
  std::uint32_t current = 0;
  std::uint32_t found = 0;  // For the `current` thread by this lane, or else waiting in this warp.
  const auto visit = [&](bool valid, std::uint32_t thread, NodeId key, std::uint32_t at) {
    bool matches = valid && set.has(key);
    if (repeats && matches) matches = at == chunk.lists.first_place(thread) || keys[at - 1] != key;
    if constexpr (What == Task::Count) {
      if (thread != current && found != 0) atomicAdd(chunk.found + current, std::exchange(found, 0));
      found += matches ? 1 : 0;
      current = thread;
    } else {
      const std::uint32_t lanes = __ballot_sync(all_lanes, matches);
      if (matches) waiting[found + lanes_below(lanes)] = thread << place_bits | (at - chunk.lists.first_place(thread));
      if (matches && reads_rows) asm volatile("prefetch.global.L2 [%0];" : : "l"(streams.sides[1 - side].rows[at]));
      found += __popc(lanes);
    }
  };
  chunk.lists.stream(keys, threads, visit, [&](bool is_last) {
    if constexpr (What == Task::Count) {
      if (is_last && found != 0) atomicAdd(chunk.found + current, found);
    } else {
      __syncwarp();
      while (found >= (is_last ? 1 : 32)) {
        const std::uint32_t count = least(found, 32U);
        found -= count;
        take_matches(set, streams, side, chunk, waiting[found + lane()], count);
      }
      __syncwarp();
    }
  });
  __syncthreads();
  set.clear();
}

// A hashed range takes its whole streams in the first window.
template <Task What>
__device__ __forceinline__ void stream_window(const StreamLaunch& launch, Chunk<What>& chunk, Window window,
                                              List streaming, List own) {
  // A search takes as long as to mark so many keys.
  constexpr std::uint32_t marks_per_search = 16;
  const Streams& streams = launch.streams;
  const auto is_hashed = [&](Value marked) { return List::of(marked).size() <= launch.hashed_up_to; };
  const Value own_marked = chunk.marked[threadIdx.x];
  const List clipped = !is_hashed(own_marked) ? window.clip(streams.sides[1 - Streams::side_of(own_marked)].keys, own)
                       : window.first == 0    ? own
                                              : List{};
  const std::uint32_t keys = chunk.lists.load(clipped);
  if (threadIdx.x == 0 && atomic_add(&launch.control->work, keys) + keys > streams.most_keys)
    atomic_or(&launch.control->stop, Control::over_limit);
  for (List threads{0, streaming.begin}; threads.end < streaming.end;) {
    const Value marked = chunk.marked[threads.end];
    threads = {threads.end, threads.end + __syncthreads_count(own_marked == marked)};
    const std::uint32_t streamed = chunk.lists.before(threads.end) - chunk.lists.before(threads.begin);
    if (streamed == 0) continue;
    const std::uint32_t side = Streams::side_of(marked);
    const SortedKeys whole{streams.sides[side], List::of(marked)};
    if (whole.list.size() / marks_per_search > streamed + list_threads) {
      stream_past(whole, streams, side, threads, chunk);
    } else if (is_hashed(marked)) {
      const HashSet set{whole, least(bit_length(whole.list.size()) + 4, bit_length(launch.window / 32) - 1)};
      stream_past(set, streams, side, threads, chunk);
    } else {
      const BitSet set{{whole.level, window.clip(whole.level.keys, whole.list)},
                       window.first,
                       reinterpret_cast<std::uint32_t*>(&chunk + 1)};
      stream_past(set, streams, side, threads, chunk);
    }
  }
}

template <Task What>
__global__ void __launch_bounds__(list_threads) stream_chunks(const __grid_constant__ StreamLaunch launch) {
  const Streams& streams = launch.streams;
  auto& chunk = *reinterpret_cast<Chunk<What>*>(dynamic_shared + launch.window / 64);
  for (std::uint32_t w = threadIdx.x; w < launch.window / 64; w += list_threads) dynamic_shared[w] = 0;
  for (std::uint64_t first;
       (first = streams.items.begin + next_for_block(launch.control, chunk.slot) * launch.chunk) < streams.items.end;) {
    const auto size = static_cast<std::uint32_t>(least<std::uint64_t>(launch.chunk, streams.items.end - first));
    const std::uint64_t item = first + threadIdx.x;
    const bool is_there = threadIdx.x < size;
    if (threadIdx.x == 0) chunk.first_item = first;
    const bool has_work = is_there && (What != Task::List || streams.sizes[item] != 0);
    const std::uint64_t binding = is_there ? streams.binding_of(item) : 0;
    const Value marked = chunk.marked[threadIdx.x] = is_there ? streams.ranges[2 * binding] : 0;
    const bool is_merged = is_there && streams.is_merged(marked);
    if (has_work && is_merged) streams.merge<What>(item, binding);
    const List streaming{static_cast<std::uint32_t>(__syncthreads_count(is_merged)), size};
    if (streaming.size() == 0) continue;
    const List own = has_work && !is_merged ? List::of(streams.ranges[2 * binding + 1]) : List{};
    chunk.found[threadIdx.x] = What == Task::List && has_work ? streams.starts[item] - streams.first_match : 0;
    if constexpr (What != Task::Count) {
      chunk.extra[threadIdx.x][0] = What == Task::List ? binding : 0;
      chunk.extra[threadIdx.x][1] = 0;
    }
    for (Window window{0, launch.window, streams.key_count}; window.first < window.id_count;
         window.first += window.size)
      stream_window(launch, chunk, window, streaming, own);
    if (What == Task::List || !is_there || is_merged) continue;
    const std::uint32_t* total = chunk.extra[What == Task::Sum ? threadIdx.x : 0];
    streams.set_result(item, binding, chunk.found[threadIdx.x], Value{total[1]} << 32 | total[0]);
  }
}

template <Task What>
Control run_streams(const Device& device, const Streams& streams) {
  XLOG_ASSERT(device.backend().model().streams.most_streamed <= 1U << place_bits);
  const bool has_places = streams.has_label(0) || streams.has_label(1);
  const std::uint32_t group_bytes = BitSet::group / 8 + (has_places ? sizeof(std::uint32_t) : 0);
  const std::uint64_t most_keys =
      BitSet::group * device.shared_items((device.most_shared_bytes() - sizeof(Chunk<What>)) / group_bytes);
  const std::uint64_t windows = divide_up(streams.key_count, most_keys);
  const Array<Control> control = device.new_control();
  StreamLaunch stream{streams, control.get()};
  stream.window = divide_up(divide_up(streams.key_count, windows), BitSet::group) * BitSet::group;
  // A bit is quicker to test than a slot, but each window costs a pass of its own.
  if (windows > 1)
    stream.hashed_up_to = std::min<std::uint64_t>(std::bit_floor(stream.window / 32) / 2, 1024 * windows);
  stream.chunk = std::clamp<std::uint64_t>(streams.items.size() / device.multiprocessors() / 16, 32, list_threads);
  const auto shared_bytes =
      static_cast<std::uint32_t>(stream.window / BitSet::group * group_bytes + sizeof(Chunk<What>));
  launch(device, stream_chunks<What>,
         {device.blocks_for(streams.items.size(), stream.chunk, 2), list_threads, shared_bytes}, stream);
  return device.finish(control.get());
}

}  // namespace xlog::gpu::streaming
