// Products of matrices that are large enough for their own methods, against plain loops.
#include <fmt/format.h>

#include <bitset>
#include <map>
#include <random>

#include "tests/operators/graphs.hpp"
#include "tests/support/catch.hpp"

namespace xlog::test {

TEST_CASE("dense rows of bits are multiplied whichever side is the delta") {
  constexpr std::size_t nodes = 1400;
  std::mt19937 random(1);
  std::vector<std::bitset<nodes>> reach(nodes);
  Relations inputs;
  for (std::size_t i = 0; i < 3 * nodes; ++i) {
    const std::size_t from = random() % (nodes - 1);
    const std::size_t to = std::min(nodes - 1, from + 1 + random() % 60);
    reach[from].set(to);
    inputs["e"].push_back(fmt::format("{}\t{}", from, to));
  }
  std::size_t pairs = 0;
  for (std::size_t before = 1; pairs != before;) {
    before = std::exchange(pairs, 0);
    for (std::size_t x = nodes; x-- > 0; pairs += reach[x].count()) {
      for (std::size_t y = 0; y < nodes; ++y) {
        if (reach[x][y]) reach[x] |= reach[y];
        if (reach[x][y] && x % 100 == 50) reach[y] |= reach[x];
      }
    }
  }
  const std::string program = edge_input("e") + R"(
    .decl reach(x: number, y: number) .printsize reach
    .decl merges(x: number)
    merges(x) :- e(x, _), x % 100 = 50.
    reach(x, y) :- e(x, y).
    reach(x, z) :- reach(x, y), reach(y, z).
    reach(y, z) :- merges(x), reach(x, y), reach(x, z).)";
  CHECK(run(program, inputs, {.threads = GENERATE(1, 3)}).sizes.at("reach") == pairs);
}

TEST_CASE("paths of two edges are aggregated by both their ends") {
  constexpr std::uint64_t nodes = 1500;
  std::mt19937 random(2);
  std::vector<std::map<std::uint64_t, std::uint64_t>> edges(nodes);
  Relations inputs;
  for (std::uint64_t x = 0; x < nodes; ++x) {
    for (int i = 0; i < 16; ++i) edges[x].emplace((x + random() % 200) % nodes, 1 + random() % 9);
    for (const auto& [y, w] : edges[x]) inputs["e"].push_back(fmt::format("{}\t{}\t{}", x, y, w));
  }
  const std::string term = GENERATE("count(y)", "min(v + w)", "sum(to_float(v * w) * 2.0 ^ 200.0)");
  const bool is_float = term.starts_with("sum");
  std::uint64_t expected = 0;
  for (std::uint64_t x = 0; x < nodes; ++x) {
    std::map<std::uint64_t, std::uint64_t> values;
    for (const auto& [y, v] : edges[x]) {
      for (const auto& [z, w] : edges[y]) {
        const auto [entry, is_new] = values.emplace(z, 0);
        entry->second = !term.starts_with("min") ? entry->second + (is_float ? v * w : 1)
                        : is_new                 ? v + w
                                                 : std::min(entry->second, v + w);
      }
    }
    for (const auto& [z, value] : values) expected += (x + 2 * z) * value * value;
  }
  const std::string program = fmt::format(R"(
    .decl e(x: number, y: number, w: number) .input e
    .decl two(a: number, b: number, value: {0}) .decl r(n: number) .output r
    two({1}, {2}) :- e(x, y, v), e(y, z, w).
    r(sum((x + 2 * z) * k * k)) :- two({1}, value), k = {3}.)",
                                          is_float ? "float" : "number", GENERATE("x, z", "z, x"), term,
                                          is_float ? "to_number(value / 2.0 ^ 200.0)" : "value");
  CHECK(run(program, inputs, {.threads = GENERATE(1, 3)}).outputs.at("r") == single(expected));
}

}  // namespace xlog::test
