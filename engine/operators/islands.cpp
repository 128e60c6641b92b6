#include "engine/operators/islands.hpp"

#include "engine/backend/kernels/component_kernels.hpp"

namespace xlog {

std::optional<ClosedIslands> close_islands(Backend& backend, const ClosureGraph& graph,
                                           std::span<const std::uint64_t> firsts) {
  const std::uint64_t states = graph.states.count;
  std::vector<std::shared_ptr<void>> scratch;
  const auto hold = [&](const auto& array) {
    scratch.push_back(array);
    return array.get();
  };
  Islands islands{{hold(backend.allocate<std::uint32_t>(states, Backend::Fill::Zero))},
                  hold(backend.allocate(states + 1, Backend::Fill::Zero)),
                  hold(backend.allocate<std::uint8_t>(states))};
  backend.for_each(graph.steps.edges, LinkNodes{islands.forest, graph.steps.firsts.get(), graph.steps.targets.get()});
  backend.for_each(graph.seeds_are_steps ? 0 : graph.seeds.edges,
                   LinkNodes{islands.forest, graph.seeds.firsts.get(), graph.seeds.targets.get(), true});
  constexpr Value most = 64 * Islands::most_words;
  static_assert(most - 1 <= UINT8_MAX);
  backend.for_each(states, NumberIslands{islands, most, islands.sizes + states});
  const Value largest = backend.to_host(islands.sizes + states, 1)[0];
  if (largest > most) return std::nullopt;

  islands.words = divide_up(largest, 64);
  islands.starts = hold(backend.allocate<std::uint32_t>(states));
  ClosedIslands result{backend.allocate(states), backend.allocate<NodeId>(graph.sources.count), {}, islands.words};
  islands.states = result.states.get();
  islands.rows = hold(backend.allocate(states * islands.words));
  backend.write(states, PlaceIslands{islands}, backend.count(states, PlaceIslands{islands}));
  backend.for_each(states, SeedIslands{islands, graph.steps.view()});
  backend.for_each(states, CloseIslands{islands});

  const NodeId* origins = graph.seeds_are_steps ? graph.steps.firsts.get() : nullptr;
  for (std::size_t m = 0; m + 1 < firsts.size(); ++m) {
    const Range wanted = firsts.size() > 2 ? Range{firsts[m], firsts[m + 1]} : Range{};
    Value* const rows = result.rows.emplace_back(backend.allocate(graph.sources.count * islands.words)).get();
    backend.for_each(graph.sources.count,
                     ReachInIslands{islands, graph.seeds.view(), wanted, result.starts.get(), rows, origins});
  }
  return result;
}

}  // namespace xlog
