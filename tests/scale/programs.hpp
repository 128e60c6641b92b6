// Programs and graphs that outgrow a few megabytes, with sizes known in closed form.
#pragma once

#include <algorithm>

#include "tests/operators/graphs.hpp"

namespace xlog::test {

inline constexpr std::uint64_t megabytes = std::uint64_t{1} << 20;

inline std::string pair_row(std::uint64_t from, std::uint64_t to) {
  return std::to_string(from) + "\t" + std::to_string(to);
}

inline Rows long_chain(std::uint64_t nodes) {
  Rows rows;
  for (std::uint64_t node = 1; node < nodes; ++node) rows.push_back(pair_row(node - 1, node));
  return rows;
}

// Node 0 is the root of `strands` chains of `length` nodes each. Neighbouring ids are in one generation.
inline Rows strands_from_root(std::uint64_t strands, std::uint64_t length) {
  Rows rows;
  for (std::uint64_t node = 1; node <= strands * length; ++node)
    rows.push_back(pair_row(node <= strands ? 0 : node - strands, node));
  return rows;
}

inline const std::string generation_program = edge_input("edge") + R"(
  .decl same(x: number, y: number)
  .printsize same
  same(x, y) :- edge(p, x), edge(p, y), x != y.
  same(x, y) :- edge(a, x), same(a, b), edge(b, y).
)";

// How many slices, visits or exchanges the relation took by the route.
inline std::uint64_t pieces_of(const Outcome& outcome, const std::string& relation, const std::string& route) {
  const std::vector<RouteStatistics>& routes = outcome.statistics.routes;
  const auto found = std::ranges::find_if(
      routes, [&](const RouteStatistics& entry) { return entry.relation == relation && entry.route == route; });
  return found != routes.end() ? found->pieces : 0;
}

}  // namespace xlog::test
