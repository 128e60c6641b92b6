// A body that is a pattern over one undirected graph, and what its comparisons ask of the order of the nodes.
#pragma once

#include <map>

#include "planner/plan/literals.hpp"

namespace xlog {

// Its variables are numbered from 0.
struct Motif {
  // A match gives the variables the ranks 0 to m - 1 among the m nodes that it meets, and so asks for a set of edges
  // among those ranks. These are m and that set, with bit 8 * i + j for an edge between the ranks i <= j.
  using Image = std::pair<std::uint32_t, Value>;
  // How many ways of giving ranks pass the comparisons and ask for each image. That decides the count in any graph.
  using Census = std::map<Image, std::uint64_t>;

  std::uint32_t nodes = 0;
  std::vector<std::pair<std::uint32_t, std::uint32_t>> edges;
  std::vector<VariablePair> comparisons;

  bool has_triangle() const;
  Census census(bool has_loops) const;
};

// For a small body of edges from one relation and comparisons of their ends, under a head of constants.
std::optional<Motif> as_motif(const Query& query, std::span<const InputProfile> inputs);

// Whether the count is the same under every order of the nodes.
bool ignores_order(const Motif::Census& census);

}  // namespace xlog
