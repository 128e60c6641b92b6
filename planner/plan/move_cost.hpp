// Estimates the work and the bindings of one more level of a join.
#pragma once

#include "planner/plan/order_state.hpp"

namespace xlog::ordering {

// `made` holds the moves that led to the state, which is left as it was. With `streams`, long intersections are priced
// as those.
Trial price_move(const Body& body, std::span<const Made> made, const CostModel::Streams* streams, State& state,
                 std::size_t parent, Move move);

}  // namespace xlog::ordering
