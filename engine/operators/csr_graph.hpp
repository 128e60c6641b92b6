// Builds adjacency lists in the backend's memory.
#pragma once

#include "engine/backend/kernels/graph.hpp"
#include "engine/storage/table_ops.hpp"

namespace xlog {

struct Graph {
  Array<NodeId> firsts;  // Of each edge, ascending.
  Array<NodeId> targets;
  Array<std::uint32_t> offsets;
  std::uint32_t nodes = 0;
  std::uint32_t edges = 0;

  static Graph from_edges(Backend& backend, Array<NodeId> firsts, Array<NodeId> targets, std::uint64_t nodes,
                          std::uint64_t edges) {
    Graph graph = from_column(backend, {firsts.get(), 0, true}, 0, std::move(targets), nodes, edges);
    graph.firsts = std::move(firsts);
    return graph;
  }

  // The graph has no `firsts`. Their ids count from `low` in the column.
  static Graph from_column(Backend& backend, ColumnView firsts, Value low, Array<NodeId> targets, std::uint64_t nodes,
                           std::uint64_t edges) {
    Graph graph{nullptr, std::move(targets), backend.allocate<std::uint32_t>(nodes + 1),
                static_cast<std::uint32_t>(nodes), static_cast<std::uint32_t>(edges)};
    const std::uint32_t grain = backend.model().tables.offsets_grain;
    backend.for_each(divide_up(nodes + 1, grain),
                     FillOffsets{firsts, low, nodes, graph.edges, grain, graph.offsets.get()});
    return graph;
  }

  // Of the first two columns of an index, which are a key. The graph has no `firsts`.
  static Graph from_index(Backend& backend, const Index& index, Bounds first_ids, Value low_target) {
    const Table& rows = index.table();
    const Columns& order = rows.layout->order();
    ColumnView firsts{.data = rows.data.get(), .field = rows.field(order[0])};
    if (rows.stride() != 1) firsts = {index.narrow_keys(backend, order[0], first_ids.low).get(), first_ids.low, true};
    return from_column(backend, firsts, first_ids.low, index.narrow_keys(backend, order[1], low_target),
                       static_cast<std::uint64_t>(first_ids.span()), rows.count);
  }

  Csr view() const { return {offsets.get(), targets.get(), nodes, edges}; }
};

}  // namespace xlog
