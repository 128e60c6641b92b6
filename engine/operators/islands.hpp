// The closure of a graph that falls apart into many small components. Each is closed as a bit matrix of its own, so
// its work stays in the cache however scattered its ids are.
#pragma once

#include "engine/operators/closure_graph.hpp"

namespace xlog {

// For each source, a bit for each slot of its island.
struct ClosedIslands {
  Array<Value> states;             // By slot.
  Array<NodeId> starts;            // By source: the first slot of its island.
  std::vector<Array<Value>> rows;  // By member.
  std::uint32_t row_words = 0;
};

// Member m has the states from `firsts[m]` to before `firsts[m + 1]`. Nothing if some component is too large.
std::optional<ClosedIslands> close_islands(Backend& backend, const ClosureGraph& graph,
                                           std::span<const std::uint64_t> firsts);

}  // namespace xlog
