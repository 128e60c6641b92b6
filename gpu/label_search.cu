// The search for best labels on the GPU, in one launch. A team works off one source, with one barrier for each round: a
// block where there are many sources or the graph is small, and else the whole grid.
#include <cooperative_groups.h>

#include <utility>

#include "engine/backend/kernels/label_kernels.hpp"
#include "gpu/operators.hpp"
#include "gpu/warp.cuh"

namespace xlog::gpu {
namespace {

// What one round leaves for the next. Three take turns, so that one can be cleared while the others are used.
struct Frontier {
  Value best;  // The greatest merit.
  std::uint32_t size;
  std::uint32_t stop;
};

struct LabelLaunch {
  LabelSearch search;
  NodeId* scratch;      // For each team: two lists, and the round in which each state was last listed.
  Frontier* frontiers;  // Of the grid.
  const Control* control;
};

template <bool WholeGrid>
class Team {
 public:
  __device__ Team(const LabelLaunch& launch, Frontier* frontiers)
      : launch_(launch),
        steps_(launch.search.steps),
        states_(steps_.graph.nodes),
        frontiers_(frontiers),
        lists_(launch.scratch + (WholeGrid ? 0 : 3 * std::uint64_t{states_} * blockIdx.x)) {}

  // False once the work is to stop.
  __device__ bool search(NodeId source) {
    const Csr& seeds = launch_.search.seeds;
    merits_ = launch_.search.merits + std::uint64_t{source} * states_;
    const std::uint32_t end = seeds.offsets[source + 1];
    for (std::uint32_t at = seeds.offsets[source] + rank(); at - lane() < end; at += size()) {
      const NodeId state = at < end ? seeds.targets[at] : 0;
      const Value merit = at < end ? steps_.merit(launch_.search.seed_values.get(at)) : 0;
      keep(at < end && improve(state, merit), state, merit);
    }
    for (;;) {
      const Frontier frontier = next_round();
      if (frontier.stop != 0 || frontier.size == 0) return frontier.stop == 0;
      const Value horizon = launch_.search.horizon(frontier.best);
      // A short list is spread thinly, so that every warp has a share of its edges.
      const auto lanes = static_cast<std::uint32_t>(least<Value>(divide_up(frontier.size, size() / 32), 32));
      is_thin_ = lanes < 32;
      for (std::uint64_t first = rank() / 32 * lanes; first < frontier.size; first += size() / 32 * lanes)
        relax(lane() < lanes && first + lane() < frontier.size, first + lane(), horizon);
    }
  }

 private:
  __device__ static std::uint32_t rank() { return WholeGrid ? thread_in_grid() : threadIdx.x; }
  __device__ static std::uint32_t size() { return WholeGrid ? threads_in_grid() : blockDim.x; }
  __device__ NodeId* list(std::uint32_t round) const { return lists_ + std::uint64_t{round % 2} * states_; }

  __device__ Frontier next_round() {
    Frontier& filled = frontiers_[round_ % 3];
    const Value best = warp_greatest(std::exchange(best_, 0));
    if (lane() == 0 && *static_cast<volatile Value*>(&filled.best) < best) atomic_max(&filled.best, best);
    if (rank() == 0) {
      if (round_ % 64 == 0) filled.stop = atomic_load(&launch_.control->stop);
      frontiers_[(round_ + 1) % 3] = {};
    }
    WholeGrid ? cooperative_groups::this_grid().sync() : __syncthreads();
    ++round_;
    const volatile Frontier& seen = filled;
    return {seen.best, seen.size, seen.stop};
  }

  // For the whole warp, which shares one atomic on the list's size.
  __device__ void keep(bool wants, NodeId state, Value merit) {
    if (wants) best_ = greatest(best_, merit);
    const bool is_new = wants && atomicExch(lists_ + 2 * std::uint64_t{states_} + state, round_) != round_;
    const std::uint32_t place = warp_reserve(&frontiers_[round_ % 3].size, is_new);
    if (is_new) list(round_)[place] = state;
  }

  // A thin round is bound by its latency, which reading first would add to.
  __device__ bool improve(NodeId state, Value merit) const {
    return is_thin_ ? atomic_max(merits_ + state, merit) < merit : raise_to(merits_ + state, merit);
  }

  // An item is an edge of a state that is due, or a state beyond the horizon, which waits in the list.
  __device__ void relax(bool valid, std::uint64_t place, Value horizon) {
    const NodeId state = valid ? atomic_load(list(round_ - 1) + place) : 0;
    const Value merit = valid ? atomic_load(merits_ + state) : 0;
    const std::uint32_t begin = steps_.graph.offsets[state];
    const std::uint32_t degree = steps_.graph.offsets[state + 1] - begin;
    const WarpRanges ranges(!valid ? 0 : merit >= horizon ? degree : 1);
    for (std::uint32_t first = 0, total = ranges.total(); first < total; first += 32) {
      const std::uint32_t item = first + lane();
      const std::uint32_t owner = ranges.owner_of(item);
      const std::uint32_t edge = from_lane(begin - ranges.start(), owner) + item;
      NodeId target = from_lane(state, owner);
      Value offered = from_lane(merit, owner);
      bool wants = item < total;
      if (wants && offered >= horizon) {
        target = steps_.graph.targets[edge];
        offered = steps_.offer(edge, offered);
        wants = improve(target, offered);
      }
      keep(wants, target, offered);
    }
  }

  const LabelLaunch& launch_;
  const LabelSteps& steps_;
  std::uint32_t states_;
  Frontier* frontiers_;
  NodeId* lists_;
  Value* merits_ = nullptr;
  Value best_ = 0;  // Of what this thread has kept in the round.
  std::uint32_t round_ = 1;
  bool is_thin_ = false;
};

template <bool WholeGrid>
__global__ void __launch_bounds__(1024) search_labels(const __grid_constant__ LabelLaunch launch) {
  __shared__ Frontier own[3];
  if (threadIdx.x < 3) own[threadIdx.x] = {};
  __syncthreads();
  Team<WholeGrid> team(launch, WholeGrid ? launch.frontiers : own);
  for (NodeId source = WholeGrid ? 0 : blockIdx.x; source < launch.search.seeds.nodes && team.search(source);)
    source += WholeGrid ? 1 : gridDim.x;
}

}  // namespace

Control run(const Device& device, const LabelSearch& search) {
  constexpr std::uint64_t edges_per_block = 1 << 20;
  Backend& backend = device.backend();
  const std::uint64_t sources = search.seeds.nodes;
  const Csr& graph = search.steps.graph;
  const bool whole_grid =
      8 * sources < device.multiprocessors() && graph.edges > sources * device.shared_items(edges_per_block);
  const std::uint32_t threads = sources <= 2 * device.multiprocessors() ? 1024 : 256;
  const std::uint32_t blocks = whole_grid ? device.multiprocessors() : device.blocks_for(sources, 1, 1024 / threads);
  const Array<NodeId> scratch =
      backend.allocate<NodeId>(3 * std::uint64_t{graph.nodes} * (whole_grid ? 1 : blocks), Backend::Fill::Zero);
  const Array<Frontier> frontiers = backend.allocate<Frontier>(3, Backend::Fill::Zero);
  const Array<Control> control = device.new_control();
  LabelLaunch arguments{search, scratch.get(), frontiers.get(), control.get()};
  if (whole_grid) {
    void* pointers[] = {&arguments};
    check(cudaLaunchCooperativeKernel(reinterpret_cast<void*>(search_labels<true>), blocks, threads, pointers, 0,
                                      device.stream()));
    backend.note_launch();
  } else {
    launch(device, search_labels<false>, {blocks, threads}, arguments);
  }
  return device.finish(control.get());
}

}  // namespace xlog::gpu
