#include "engine/operators/islands.hpp"

#include "engine/backend/kernels/component_kernels.hpp"

namespace xlog {

std::optional<ClosureView> close_islands(Backend& backend, const ClosureGraph& graph,
                                         std::vector<std::shared_ptr<void>>& storage) {
  const std::uint64_t states = graph.states.count;
  std::vector<std::shared_ptr<void>> scratch;
  const auto hold = [](auto& blocks, const auto& array) {
    blocks.push_back(array);
    return array.get();
  };
  Islands islands{{hold(scratch, backend.allocate<std::uint32_t>(states, Backend::Fill::Zero))},
                  hold(scratch, backend.allocate(states + 1, Backend::Fill::Zero)),
                  hold(scratch, backend.allocate<std::uint32_t>(states))};
  backend.for_each(graph.steps.edges, LinkNodes{islands.forest, graph.steps.firsts.get(), graph.steps.targets.get()});
  backend.for_each(graph.seeds.edges,
                   LinkNodes{islands.forest, graph.seeds.firsts.get(), graph.seeds.targets.get(), true});
  const Value most = 64 * Islands::most_words;
  backend.for_each(states, NumberIslands{islands, most, islands.sizes + states});
  const Value largest = backend.to_host(islands.sizes + states, 1)[0];
  if (largest > most) return std::nullopt;

  islands.words = divide_up(largest, 64);
  islands.starts = hold(scratch, backend.allocate<std::uint32_t>(states));
  islands.states = hold(scratch, backend.allocate<NodeId>(states));
  islands.rows = hold(scratch, backend.allocate(states * islands.words, Backend::Fill::Zero));
  backend.write(states, PlaceIslands{islands}, backend.count(states, PlaceIslands{islands}));
  backend.for_each(states, SeedIslands{islands, graph.steps.view()});
  backend.for_each(states, CloseIslands{islands});

  const std::uint64_t sources = graph.sources.count;
  ListIslands lists{islands, graph.seeds.view(), hold(storage, backend.allocate<const NodeId*>(sources)),
                    hold(storage, backend.allocate<std::uint32_t>(sources))};
  const Counted counted = backend.count(sources, lists);
  lists.out = hold(storage, backend.allocate<NodeId>(counted.total));
  backend.write(sources, lists, counted);
  const std::uint32_t lane_bits =
      std::min(backend.model().patterns.most_lane_bits, bit_length(counted.total / sources / 8));
  backend.for_each(sources << lane_bits, FillIslandLists{lists, lane_bits});
  return ClosureView{.lists = lists.lists, .lengths = lists.lengths};
}

}  // namespace xlog
