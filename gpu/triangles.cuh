// The triangle join on the GPU. For each edge the shorter of its two lists is run through, so the work is worst-case
// optimal. The length of the longer list decides how:
//
//   tiny     a thread merges the two
//   short    a warp searches it
//   long     edges are grouped by it. A block puts it in shared memory, as a bit set or, where the ids are too many for
//            that, as a hash set, and streams the shorter lists past
//
// An Output either `counts` the triangles of each edge, or takes each through add(). One that counts may also take
// `sums` of their labels.
#pragma once

#include <bit>

#include "gpu/block_lists.cuh"
#include "gpu/operators.hpp"
#include "gpu/worker.cuh"

namespace xlog::gpu::triangles {

inline constexpr std::uint32_t search_threads = 256;

struct TriangleLaunch {
  TriangleJoin join;
  Control* control = nullptr;
  Value* spilled = nullptr;
  // Each is the edge's number, then 32 bits for the longer list's node and for whether that is the y.
  Value* heavy = nullptr;
  std::uint64_t heavy_count = 0;
  std::uint32_t heavy_from = UINT32_MAX;
  std::uint32_t chunk = 0;
  std::uint32_t window = 0;
  std::uint32_t merged_up_to = 0;
  std::uint32_t hashed_up_to = 0;
};

// Each lane merges its own lists, which may be empty. Returns how many triangles that gave.
template <class Output>
__device__ __forceinline__ std::uint32_t merge_lists(const TriangleJoin& join, std::uint32_t edge, List of_x, List of_y,
                                                     Output& output) {
  std::uint32_t found = 0;
  Value total = 0;
  for (bool active = of_x.size() != 0 && of_y.size() != 0; __any_sync(all_lanes, active);) {
    const NodeId from_x = active ? join.xz.targets[of_x.begin] : 0;
    const NodeId from_y = active ? join.yz.targets[of_y.begin] : 1;
    output.add(from_x == from_y, edge, from_x);
    found += from_x == from_y ? 1 : 0;
    if (Output::sums && from_x == from_y) total += join.sum.term(of_x.begin, of_y.begin);
    of_x.begin += from_x <= from_y ? 1 : 0;
    of_y.begin += from_y <= from_x ? 1 : 0;
    active = active && of_x.size() != 0 && of_y.size() != 0;
  }
  if (total != 0) atomic_add(join.sum.totals + edge, total);
  return found;
}

template <class Output>
__global__ void __launch_bounds__(search_threads) search_light_edges(const __grid_constant__ TriangleLaunch launch) {
  __shared__ Value buffers[search_threads / 32][Output::words];
  __shared__ std::uint32_t found[search_threads];
  const TriangleJoin& join = launch.join;
  Value registers[Output::own_registers];
  Output output(launch, buffers[warp_in_block()], registers);
  for (std::uint64_t edge = join.edges.begin + thread_in_grid(); edge - lane() < join.edges.end;
       edge += threads_in_grid()) {
    if (warp_sees_stop(launch.control)) break;
    const bool valid = edge < join.edges.end;
    const List of_x = valid ? list_of(join.xz, join.xs[edge]) : List{};
    const List of_y = valid ? list_of(join.yz, join.ys[edge]) : List{};
    const bool y_longer = of_y.size() > of_x.size();
    const List shorter = y_longer ? of_x : of_y;
    const List longer = y_longer ? of_y : of_x;
    const bool heavy = longer.size() >= launch.heavy_from && shorter.size() != 0;
    const Value place = warp_reserve(&launch.control->scheduling[1], heavy);
    if (heavy) launch.heavy[place] = (edge << 32) | (y_longer ? 2 * join.ys[edge] + 1 : 2 * join.xs[edge]);

    // A few lanes that merge would only hold up the others.
    const bool tiny = !heavy && longer.size() <= launch.merged_up_to;
    const bool merges = __popc(__ballot_sync(all_lanes, tiny)) >= 16 && tiny;
    found[threadIdx.x] = merge_lists(join, edge, merges ? of_x : List{}, of_y, output);
    const WarpRanges ranges(heavy || merges ? 0 : shorter.size());
    __syncwarp();
    for (std::uint32_t first = 0, total = ranges.total(); first < total; first += 32) {
      const std::uint32_t item = first + lane();
      const std::uint32_t owner = ranges.owner_of(item);
      const bool in_y = from_lane(y_longer, owner);
      const std::uint32_t at = from_lane(shorter.begin - ranges.start(), owner) + item;
      const List list{from_lane(longer.begin, owner), from_lane(longer.end, owner)};
      const NodeId* searched = in_y ? join.yz.targets : join.xz.targets;
      const NodeId z = item < total ? (in_y ? join.xz.targets : join.yz.targets)[at] : 0;
      const std::uint32_t hit =
          item < total ? search(list.begin, list.end, [&](std::uint32_t i) { return searched[i] < z; }) : list.end;
      const bool closes = hit < list.end && searched[hit] == z;
      if (Output::counts && closes) atomicAdd(found + threadIdx.x - lane() + owner, 1);
      if (Output::sums && closes)
        atomic_add(join.sum.totals + (edge - lane() + owner), join.sum.term(in_y ? at : hit, in_y ? hit : at));
      output.add(closes, edge - lane() + owner, z);
    }
    __syncwarp();
    if (Output::counts && found[threadIdx.x] != 0) join.counts[edge] = found[threadIdx.x];
  }
  output.finish();
}

template <class Output>
struct MarkingBlock {
  BlockLists lists;
  std::uint32_t by_thread[list_threads];  // How many triangles its edge has, or else which edge that is.
  std::uint32_t keys[list_threads];
  std::uint32_t totals[Output::sums ? list_threads : 1][2];  // In halves, since shared memory adds only those at once.
  Value buffers[list_threads / 32][Output::words];
  Value slot;

  __device__ __forceinline__ void add(std::uint32_t thread, std::uint32_t found, Value total) {
    atomicAdd(by_thread + thread, found);
    if constexpr (Output::sums) {
      const Value low = Value{atomicAdd(totals[thread], static_cast<std::uint32_t>(total))} + (total & UINT32_MAX);
      if (const auto high = static_cast<std::uint32_t>((total >> 32) + (low >> 32)))
        atomicAdd(totals[thread] + 1, high);
    }
  }
};

// The two forms of a list in shared memory, which is all zeros before and after.
struct BitSet {
  static constexpr std::uint32_t group = 128;  // Ids for each entry of `places`.

  NodeId first;
  std::uint32_t* places;  // Where the list has the first member of each group. Only sums need it.

  __device__ __forceinline__ static std::uint32_t* words() { return reinterpret_cast<std::uint32_t*>(dynamic_shared); }
  __device__ __forceinline__ void insert(NodeId z) const { atomicOr(words() + (z - first) / 32, 1U << (z % 32)); }
  __device__ __forceinline__ bool has(NodeId z) const { return ((words()[(z - first) / 32] >> (z % 32)) & 1) != 0; }
  __device__ __forceinline__ void note_place(const NodeId* targets, List list, std::uint32_t at) const {
    const std::uint32_t own = (targets[at] - first) / group;
    if (at == list.begin || (targets[at - 1] - first) / group != own) places[own] = at;
  }
  __device__ __forceinline__ std::uint32_t place_of(const NodeId*, List, NodeId z) const {
    const std::uint32_t id = z - first;
    const ulonglong2 bits = reinterpret_cast<const ulonglong2*>(dynamic_shared)[id / group];
    const bool is_late = id % group >= 64;
    return places[id / group] + (is_late ? __popcll(bits.x) : 0) +
           __popcll((is_late ? bits.y : bits.x) & ((Value{1} << (id % 64)) - 1));
  }
  __device__ __forceinline__ void clear(const NodeId* targets, List list) const {
    for (std::uint32_t at = list.begin + threadIdx.x; at < list.end; at += list_threads)
      atomicAnd(words() + (targets[at] - first) / 32, 0);
  }
};

// A slot holds an id plus one.
struct HashSet {
  std::uint32_t slot_bits;

  __device__ __forceinline__ std::uint32_t* slot(NodeId z, std::uint32_t probe) const {
    return BitSet::words() + ((((z * 0x9e3779b1U) >> (32 - slot_bits)) + probe) & ((1U << slot_bits) - 1));
  }
  __device__ __forceinline__ void insert(NodeId z) const {
    for (std::uint32_t probe = 0; atomicCAS(slot(z, probe), 0, z + 1) != 0;) ++probe;
  }
  __device__ __forceinline__ bool has(NodeId z) const {
    std::uint32_t seen = *slot(z, 0);
    for (std::uint32_t probe = 1; seen != 0 && seen != z + 1; ++probe) seen = *slot(z, probe);
    return seen != 0;
  }
  __device__ __forceinline__ void note_place(const NodeId*, List, std::uint32_t) const {}
  __device__ __forceinline__ std::uint32_t place_of(const NodeId* targets, List list, NodeId z) const {
    return search(list.begin, list.end, [&](std::uint32_t at) { return targets[at] < z; });
  }
  __device__ __forceinline__ void clear(const NodeId*, List) const {
    for (std::uint32_t at = threadIdx.x; at < 1U << slot_bits; at += list_threads) BitSet::words()[at] = 0;
  }
};

template <class Set, class Output>
__device__ __forceinline__ void stream_past_set(const Set& set, const TriangleJoin& join, bool marks_y, List longer,
                                                List own, MarkingBlock<Output>& block, Output& output) {
  const NodeId* marked = marks_y ? join.yz.targets : join.xz.targets;
  for (std::uint32_t at = longer.begin + threadIdx.x; at < longer.end; at += list_threads) {
    set.insert(marked[at]);
    if (Output::sums) set.note_place(marked, longer, at);
  }
  const std::uint32_t elements = block.lists.load(own);
  std::uint32_t current = 0;
  std::uint32_t found = 0;
  Value total = 0;
  const auto visit = [&](bool valid, std::uint32_t thread, NodeId z, std::uint32_t at) {
    const bool closes = valid && set.has(z);
    if constexpr (Output::counts) {
      if (thread != current && found != 0) block.add(current, found, total);
      found = (thread == current ? found : 0) + (closes ? 1 : 0);
      total = thread == current ? total : 0;
      current = thread;
      if (!Output::sums || !closes) return;
      const std::uint32_t place = set.place_of(marked, longer, z);
      total += join.sum.term(marks_y ? at : place, marks_y ? place : at);
    } else {
      output.add(closes, block.by_thread[thread], z);
    }
  };
  block.lists.stream(marks_y ? join.xz.targets : join.yz.targets, elements, visit);
  if (found != 0) block.add(current, found, total);
  __syncthreads();
  set.clear(marked, longer);
  __syncthreads();
}

// Streams the threads' lists past the longer list that `key` names.
template <class Output>
__device__ __forceinline__ void stream_past(const TriangleLaunch& launch, MarkingBlock<Output>& block,
                                            std::uint32_t key, List own, Output& output) {
  const Csr& marked = key % 2 != 0 ? launch.join.yz : launch.join.xz;
  const NodeId* streamed = key % 2 != 0 ? launch.join.xz.targets : launch.join.yz.targets;
  const List whole = list_of(marked, key / 2);
  if (whole.size() <= launch.hashed_up_to) {
    const HashSet set{least(bit_length(whole.size()) + 4, bit_length(launch.window / 32) - 1)};
    return stream_past_set(set, launch.join, key % 2 != 0, whole, own, block, output);
  }
  for (Window window{0, launch.window, launch.join.z_count}; window.first < window.id_count;
       window.first += window.size) {
    const List longer = window.clip(marked.targets, whole);
    if (longer.size() != 0)
      stream_past_set(BitSet{window.first, reinterpret_cast<std::uint32_t*>(&block + 1)}, launch.join, key % 2 != 0,
                      longer, window.clip(streamed, own), block, output);
  }
}

template <class Output>
__global__ void __launch_bounds__(list_threads) mark_heavy_edges(const __grid_constant__ TriangleLaunch launch) {
  const std::uint32_t mark_words = launch.window / 64;
  auto& block = *reinterpret_cast<MarkingBlock<Output>*>(dynamic_shared + mark_words);
  const TriangleJoin& join = launch.join;
  Value registers[Output::own_registers];
  Output output(launch, block.buffers[warp_in_block()], registers);
  for (std::uint32_t w = threadIdx.x; w < mark_words; w += list_threads) dynamic_shared[w] = 0;
  for (std::uint64_t first; (first = next_for_block(launch.control, block.slot) * launch.chunk) < launch.heavy_count;) {
    const auto size = static_cast<std::uint32_t>(least<std::uint64_t>(launch.chunk, launch.heavy_count - first));
    const bool valid = threadIdx.x < size;
    const Value entry = valid ? launch.heavy[first + threadIdx.x] : 0;
    const std::uint32_t edge = entry >> 32;
    const auto key = static_cast<std::uint32_t>(entry);
    const List shorter = !valid         ? List{}
                         : key % 2 != 0 ? list_of(join.xz, join.xs[edge])
                                        : list_of(join.yz, join.ys[edge]);
    block.keys[threadIdx.x] = key;
    block.by_thread[threadIdx.x] = Output::counts ? 0 : edge;
    if (Output::sums) block.totals[threadIdx.x][0] = block.totals[threadIdx.x][1] = 0;
    __syncthreads();
    for (std::uint32_t done = 0; done < size;) {
      const std::uint32_t current = block.keys[done];
      const bool in_group = valid && key == current;
      stream_past(launch, block, current, in_group ? shorter : List{}, output);
      done += __syncthreads_count(in_group);
    }
    if (Output::counts && valid) join.counts[edge] = block.by_thread[threadIdx.x];
    if (Output::sums && valid)
      join.sum.totals[edge] = Value{block.totals[threadIdx.x][1]} << 32 | block.totals[threadIdx.x][0];
  }
  output.finish();
}

template <bool Sums>
struct InPlace {
  static constexpr bool counts = true;
  static constexpr bool sums = Sums;
  static constexpr std::uint32_t words = 1;
  static constexpr std::uint32_t own_registers = 1;

  __device__ InPlace(const TriangleLaunch&, Value*, Value*) {}
  __device__ void add(bool, std::uint32_t, NodeId) {}
  __device__ void finish() {}
};

template <class Output>
Control run_triangles(const Device& device, TriangleLaunch launch) {
  Backend& backend = device.backend();
  const TriangleJoin& join = launch.join;
  const CostModel::Kernels& model = device.model();
  const std::uint64_t free_bytes =
      device.most_shared_bytes() - std::min<std::size_t>(device.most_shared_bytes(), sizeof(MarkingBlock<Output>));
  const std::uint32_t group_bytes = BitSet::group / 8 + (Output::sums ? sizeof(std::uint32_t) : 0);
  const std::uint64_t most_marks = BitSet::group * device.shared_items(free_bytes / group_bytes);
  const std::uint64_t windows = most_marks == 0 ? UINT32_MAX : divide_up(join.z_count, most_marks);
  launch.window = divide_up(divide_up(join.z_count, windows), BitSet::group) * BitSet::group;
  const bool marks = most_marks != 0 && join.edges.size() >= model.least_marked_edges;
  if (marks) launch.heavy_from = model.marked_list * (windows == 1 ? 1 : 2);
  launch.merged_up_to = model.merged_list;
  // A bit is quicker to test than a slot, but each window costs a pass of its own.
  const std::uint32_t slots = std::bit_floor(launch.window / 32);
  if (windows > 1) launch.hashed_up_to = std::min<std::uint64_t>(slots / 2, 1024 * windows);
  Array<Value> heavy = backend.allocate(marks ? join.edges.size() : 0);
  launch.heavy = heavy.get();
  const Shape light{device.blocks_for(join.edges.size(), search_threads, 8), search_threads};
  const Array<Value> spilled =
      backend.allocate(join.matches.join.registers <= Output::own_registers
                           ? 0
                           : std::uint64_t{light.blocks + 4} * search_threads * join.matches.join.registers);
  launch.spilled = spilled.get();
  gpu::launch(device, search_light_edges<Output>, light, launch);
  const Control control = device.finish(launch.control);
  launch.heavy_count = control.scheduling[1];
  if (launch.heavy_count == 0 || control.stop != 0) return control;

  sort_keys(device, heavy, launch.heavy_count, 1 + bit_length(std::max(join.xz.nodes, join.yz.nodes)));
  launch.heavy = heavy.get();
  launch.chunk = std::clamp<std::uint64_t>(launch.heavy_count / device.multiprocessors() / 16, 32, list_threads);
  const auto shared_bytes =
      static_cast<std::uint32_t>(launch.window / BitSet::group * group_bytes + sizeof(MarkingBlock<Output>));
  const std::uint32_t blocks = std::min(device.blocks_for(launch.heavy_count, launch.chunk, 2), (light.blocks + 4) / 4);
  gpu::launch(device, mark_heavy_edges<Output>, {blocks, list_threads, shared_bytes}, launch);
  return device.finish(launch.control);
}

}  // namespace xlog::gpu::triangles
