// Graphs whose counts are known in closed form, as rows of text.
#pragma once

#include <functional>

#include "tests/support/run.hpp"

namespace xlog::test {

// A type of node, and how it writes node i. Any but the symbols keep the nodes' order.
struct Keys {
  std::string type = "number";
  std::function<std::string(std::uint64_t)> spell = [](std::uint64_t node) { return std::to_string(node); };
};

// Small, negative, and spread over 64 bits; and symbols.
inline std::vector<Keys> every_kind_of_key() {
  return {{},
          {"number",
           [](std::uint64_t node) { return std::to_string(static_cast<std::int64_t>(node) * 1'000'003 - 5'000'000); }},
          {"unsigned", [](std::uint64_t node) { return std::to_string(node << 56 | node); }},
          {"symbol", [](std::uint64_t node) { return "node " + std::to_string(node); }}};
}

inline Rows numbers_below(std::uint64_t count) {
  Rows rows;
  for (std::uint64_t number = 0; number < count; ++number) rows.push_back(std::to_string(number));
  return rows;
}

inline Rows edges_where(std::uint64_t nodes, const std::function<bool(std::uint64_t, std::uint64_t)>& linked,
                        const Keys& keys = {}) {
  Rows rows;
  for (std::uint64_t from = nodes; from-- > 0;) {
    for (std::uint64_t to = 0; to < nodes; ++to) {
      if (linked(from, to)) rows.push_back(keys.spell(from) + "\t" + keys.spell(to));
    }
  }
  return rows;
}

inline Rows chain_edges(std::uint64_t nodes, const Keys& keys = {}) {
  return edges_where(
      nodes, [](std::uint64_t from, std::uint64_t to) { return to == from + 1; }, keys);
}

// Rings of four nodes. The last node of each also leads to the next ring.
inline bool is_in_chain_of_rings(std::uint64_t from, std::uint64_t to) {
  return to == from + 1 || (from % 4 == 3 && to + 3 == from);
}

// Declares the input relation `name` with two columns.
inline std::string edge_input(const std::string& name, const Keys& keys = {}) {
  return ".decl " + name + "(from: " + keys.type + ", to: " + keys.type + ")\n.input " + name + "\n";
}

constexpr std::uint64_t pairs_of(std::uint64_t n) { return n * (n - 1) / 2; }
constexpr std::uint64_t triples_of(std::uint64_t n) { return pairs_of(n) * (n - 2) / 3; }
// Closed walks of four edges where each node has an edge to each other.
constexpr std::uint64_t closed_walks(std::uint64_t n) { return (n - 1) * (n - 1) * (n - 1) * (n - 1) + (n - 1); }

inline const std::string closure_program = edge_input("edge") + R"(
  .decl path(from: number, to: number)
  .printsize path
  path(x, y) :- edge(x, y).
  path(x, z) :- path(x, y), edge(y, z).
)";

inline const std::string triangle_count_program = edge_input("edge") + R"(
  .decl per_node(x: number, n: number)
  per_node(x, count(z)) :- edge(x, y), edge(y, z), edge(x, z).
  .decl total(n: number)
  .output total
  total(sum(n)) :- per_node(_, n).
)";

inline Rows single(std::uint64_t number) { return {std::to_string(number)}; }

}  // namespace xlog::test
