// The host's part of a closure: how much a source tends to reach, and the graph of strong components in levels.
#pragma once

#include <optional>
#include <vector>

#include "engine/backend/kernels/closure_kernels.hpp"
#include "engine/operators/csr_graph.hpp"

namespace xlog {

struct HostGraph {
  std::vector<std::uint32_t> offsets;
  std::vector<NodeId> targets;

  std::size_t nodes() const { return offsets.size() - 1; }
};

HostGraph to_host(Backend& backend, const Graph& graph);

// Whether the sources, by a sample, reach on average at least this share of the states.
bool reaches_share(const HostGraph& seeds, const HostGraph& steps, double share);

// Sources in different weak components reach no state in common, so they can share a column of a bit matrix.
struct SharedColumns {
  std::vector<Value> sources;          // Those of one component together, and ascending.
  std::vector<NodeId> first_of_state;  // Where among them its component starts.
  std::vector<NodeId> column_of_seed;  // The place of its source in that component.
  std::uint64_t width = 0;
};

SharedColumns share_columns(const HostGraph& seeds, const HostGraph& steps);

// The states, each in a later level than all its predecessors.
struct TopologicalOrder {
  std::vector<NodeId> states;
  std::vector<std::uint32_t> level_ends;
};

// Nothing if the steps have a cycle.
std::optional<TopologicalOrder> order_topologically(const HostGraph& steps);

// The order in which a Propagation takes the edges.
struct Schedule {
  std::vector<Propagation::Edge> edges;
  std::vector<std::uint32_t> level_ends;
  std::vector<std::uint32_t> repeats_from;
};

struct Condensation {
  std::vector<NodeId> component;     // Of each state.
  std::vector<std::uint32_t> level;  // Of each component.
  Schedule schedule;
};

Condensation condense(const HostGraph& steps);

// The edges between states. Those inside a component form a loop that leads away from one of its states and back, so
// that a sweep carries a bit far in either direction.
Schedule schedule_sweeps(const HostGraph& steps, const Condensation& condensation);

}  // namespace xlog
