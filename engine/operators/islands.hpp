// The closure of a graph that falls apart into many small components. Each is closed as a bit matrix of its own, so
// its work stays in the cache however scattered its ids are.
#pragma once

#include "engine/backend/kernels/closure_kernels.hpp"
#include "engine/operators/closure_graph.hpp"

namespace xlog {

// Lists by source, which lie in `storage`. Nothing if some component is too large.
std::optional<ClosureView> close_islands(Backend& backend, const ClosureGraph& graph,
                                         std::vector<std::shared_ptr<void>>& storage);

}  // namespace xlog
