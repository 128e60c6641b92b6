#include "engine/operators/condensation.hpp"

#include <numeric>

#include "planner/ir/strong_components.hpp"

namespace xlog {
namespace {

// A counting sort. Levels may be empty.
template <class LevelOf>
Schedule by_level(const std::vector<Propagation::Edge>& edges, const LevelOf& level_of) {
  Schedule schedule{std::vector<Propagation::Edge>(edges.size())};
  std::vector<std::uint32_t>& starts = schedule.level_ends;
  for (const Propagation::Edge& edge : edges) {
    const std::uint32_t level = level_of(edge);
    if (starts.size() <= level) starts.resize(level + 1);
    ++starts[level];
  }
  std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), 0U);
  for (const Propagation::Edge& edge : edges) schedule.edges[starts[level_of(edge)]++] = edge;
  return schedule;
}

// Each state's distance from the first state of its component.
std::vector<std::uint32_t> depths_in_components(const HostGraph& steps, const std::vector<NodeId>& component) {
  constexpr std::uint32_t unseen = UINT32_MAX;
  std::vector<std::uint32_t> depth(steps.nodes(), unseen);
  std::vector<NodeId> queue;
  for (NodeId first = 0; first < depth.size(); ++first) {
    if (depth[first] != unseen) continue;
    depth[first] = 0;
    queue.assign(1, first);
    for (std::size_t next = 0; next < queue.size(); ++next) {
      const NodeId from = queue[next];
      for (std::uint32_t at = steps.offsets[from]; at < steps.offsets[from + 1]; ++at) {
        const NodeId to = steps.targets[at];
        if (component[to] != component[from] || depth[to] != unseen) continue;
        depth[to] = depth[from] + 1;
        queue.push_back(to);
      }
    }
  }
  return depth;
}

}  // namespace

HostGraph to_host(Backend& backend, const Graph& graph) {
  return {backend.to_host(graph.offsets.get(), graph.nodes + 1), backend.to_host(graph.targets.get(), graph.edges)};
}

bool reaches_share(const HostGraph& seeds, const HostGraph& steps, double share) {
  constexpr std::uint32_t samples = 32;
  const double enough = share * samples * static_cast<double>(steps.nodes());
  std::vector<std::uint8_t> seen_by(steps.nodes(), samples);
  std::vector<NodeId> queue;
  const auto enqueue = [&](const HostGraph& graph, NodeId node, std::uint8_t sample) {
    for (std::uint32_t at = graph.offsets[node]; at < graph.offsets[node + 1]; ++at) {
      if (std::exchange(seen_by[graph.targets[at]], sample) != sample) queue.push_back(graph.targets[at]);
    }
  };
  for (std::size_t sample = 0, next = 0; sample < samples; ++sample) {
    enqueue(seeds, mix(sample + 1) % seeds.nodes(), sample);
    for (; next < queue.size(); ++next) {
      if (static_cast<double>(queue.size()) >= enough) return true;
      enqueue(steps, queue[next], sample);
    }
  }
  return false;
}

// A union-find with path halving, and a counting sort of the sources by their roots. Each source has a seed.
SharedColumns share_columns(const HostGraph& seeds, const HostGraph& steps) {
  std::vector<NodeId> parent(steps.nodes());
  std::iota(parent.begin(), parent.end(), 0);
  const auto root_of = [&](NodeId state) {
    while (parent[state] != state) state = parent[state] = parent[parent[state]];
    return state;
  };
  const auto link = [&](const HostGraph& graph, NodeId node, NodeId state) {
    for (std::uint32_t at = graph.offsets[node]; at < graph.offsets[node + 1]; ++at) {
      const auto [low, high] = std::minmax({root_of(state), root_of(graph.targets[at])});
      parent[high] = low;
    }
  };
  const auto first_seed = [&](NodeId source) { return seeds.targets[seeds.offsets[source]]; };
  for (NodeId state = 0; state < steps.nodes(); ++state) link(steps, state, state);
  for (NodeId source = 0; source < seeds.nodes(); ++source) link(seeds, source, first_seed(source));

  std::vector<NodeId> starts(steps.nodes());
  for (NodeId source = 0; source < seeds.nodes(); ++source) ++starts[root_of(first_seed(source))];
  SharedColumns shared{.sources = std::vector<Value>(seeds.nodes()), .width = std::ranges::max(starts)};
  std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), 0U);
  for (NodeId state = 0; state < steps.nodes(); ++state) shared.first_of_state.push_back(starts[root_of(state)]);
  for (NodeId source = 0; source < seeds.nodes(); ++source) {
    const NodeId place = starts[root_of(first_seed(source))]++;
    shared.sources[place] = source;
    shared.column_of_seed.resize(seeds.offsets[source + 1], place - shared.first_of_state[first_seed(source)]);
  }
  return shared;
}

// Kahn's algorithm.
std::optional<TopologicalOrder> order_topologically(const HostGraph& steps) {
  std::vector<std::uint32_t> waiting(steps.nodes());
  for (const NodeId target : steps.targets) ++waiting[target];
  TopologicalOrder order;
  for (NodeId state = 0; state < steps.nodes(); ++state) {
    if (waiting[state] == 0) order.states.push_back(state);
  }
  for (std::uint32_t next = 0; next < order.states.size();) {
    for (const std::uint32_t end = order.level_ends.emplace_back(order.states.size()); next < end; ++next) {
      const NodeId state = order.states[next];
      for (std::uint32_t edge = steps.offsets[state]; edge < steps.offsets[state + 1]; ++edge) {
        if (--waiting[steps.targets[edge]] == 0) order.states.push_back(steps.targets[edge]);
      }
    }
  }
  return order.states.size() == steps.nodes() ? std::optional(std::move(order)) : std::nullopt;
}

Condensation condense(const HostGraph& steps) {
  StrongComponents found = strong_components(steps.offsets, steps.targets);
  Condensation result{std::move(found.component), std::vector<std::uint32_t>(found.count)};
  const std::vector<NodeId>& component = result.component;

  std::vector<std::uint32_t> ends(found.count + 1);
  for (const NodeId c : component) ++ends[c + 1];
  std::partial_sum(ends.begin(), ends.end(), ends.begin());
  std::vector<NodeId> members(component.size());
  for (NodeId node = 0; node < component.size(); ++node) members[ends[component[node]]++] = node;

  // Edges lead to lower numbers, so going down meets each component after all that lead to it.
  std::vector<std::uint32_t>& level = result.level;
  std::vector<NodeId> last_from(found.count, found.count);
  std::vector<Propagation::Edge> edges;
  edges.reserve(steps.targets.size());
  for (std::size_t i = members.size(); i-- > 0;) {
    const NodeId from = component[members[i]];
    for (std::uint32_t at = steps.offsets[members[i]]; at < steps.offsets[members[i] + 1]; ++at) {
      const NodeId to = component[steps.targets[at]];
      if (to == from || std::exchange(last_from[to], from) == from) continue;
      level[to] = std::max(level[to], level[from] + 1);
      edges.push_back({from, to});
    }
  }
  result.schedule = by_level(edges, [&](const Propagation::Edge& edge) { return level[edge.from]; });
  return result;
}

Schedule schedule_sweeps(const HostGraph& steps, const Condensation& condensation) {
  const std::vector<NodeId>& component = condensation.component;
  const std::vector<std::uint32_t> depth = depths_in_components(steps, component);
  const auto tier_of = [&](NodeId state) { return condensation.level[component[state]]; };
  // A level of the condensation becomes a tier of levels: `deepest` outwards, as many back, and one for leaving.
  std::vector<std::uint32_t> deepest(std::ranges::max(condensation.level) + 1);
  std::vector<Propagation::Edge> edges;
  edges.reserve(steps.targets.size());
  for (NodeId from = 0; from < steps.nodes(); ++from) {
    deepest[tier_of(from)] = std::max(deepest[tier_of(from)], depth[from]);
    for (std::uint32_t at = steps.offsets[from]; at < steps.offsets[from + 1]; ++at) {
      if (steps.targets[at] != from) edges.push_back({from, steps.targets[at]});
    }
  }
  std::vector<std::uint32_t> first{0};
  for (const std::uint32_t levels : deepest) first.push_back(first.back() + 2 * levels + 1);
  Schedule schedule = by_level(edges, [&](const Propagation::Edge& edge) {
    const std::uint32_t leaving = first[tier_of(edge.from) + 1] - 1;
    if (component[edge.from] != component[edge.to]) return leaving;
    return depth[edge.to] > depth[edge.from] ? first[tier_of(edge.from)] + depth[edge.from]
                                             : leaving - depth[edge.from];
  });
  schedule.level_ends.resize(first.back(), edges.size());
  schedule.repeats_from.assign(first.back(), Propagation::once);
  for (std::size_t tier = 0; tier < deepest.size(); ++tier) {
    if (deepest[tier] != 0) schedule.repeats_from[first[tier + 1] - 2] = first[tier];
  }
  return schedule;
}

}  // namespace xlog
