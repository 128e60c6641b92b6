// Recursions that the closure operators take although they are more than one plain relation.
#include <fmt/format.h>

#include <set>

#include "tests/operators/graphs.hpp"
#include "tests/support/catch.hpp"

namespace xlog::test {
namespace {

// The relations must equal those that rounds give, and the operator must be the one that is forced.
Outcome as_in_rounds(const std::string& program, const Rows& edges, const std::string& name) {
  const Outcome expected = run(program, {{"edge", edges}}, {.tuning = {{"sparse-delta"}}});
  Outcome outcome = run(program, {{"edge", edges}}, {.tuning = {{name}}});
  CAPTURE(program, name);
  CHECK(outcome.sizes == expected.sizes);
  CHECK((outcome.outputs == expected.outputs));
  std::set<std::string> names;
  for (const RuleStatistics& rule : outcome.statistics.rules) names.insert(rule.operator_name);
  CHECK(names.contains(name));
  return outcome;
}

// A closure whose streets go both ways, but for one column that can be crossed only to the right.
Rows streets(std::uint64_t side) {
  return edges_where(side * side, [&](std::uint64_t from, std::uint64_t to) {
    const bool left = from == to + 1 && from % side != 0 && from % side != side / 2;
    return left || (to == from + 1 && to % side != 0) || to == from + side || from == to + side;
  });
}

}  // namespace

TEST_CASE("mutually recursive relations share one closure, wherever each keeps the carried column") {
  const std::string name = GENERATE("bit-closure", "search-closure");
  const std::string program = edge_input("edge") + R"(
    .decl odd(x: number, y: number)
    .decl even(middle: number, z: number, x: number)
    .output odd, even
    .printsize odd, even
    odd(x, y) :- edge(x, y).
    even(y, z, x) :- odd(x, y), edge(y, z).
    odd(x, z) :- even(w, y, x), edge(w, y), edge(y, z).
  )";
  const Outcome outcome = as_in_rounds(program, chain_edges(100), name);
  CHECK(outcome.sizes.at("odd") == 50 * 50);
  CHECK(outcome.sizes.at("even") == pairs_of(100) - 50 * 50);
}

TEST_CASE("the sources of different components share the columns of a bit matrix") {
  // Seven chains whose ids interleave. A seed of the source 0 ties two of them together.
  const Rows edges = edges_where(700, [](std::uint64_t from, std::uint64_t to) { return to == from + 7; });
  const std::string rule = GENERATE("path(x, z) :- path(x, y), edge(y, z).", "path(x, z) :- edge(x, y), path(y, z).");
  const std::string program = edge_input("edge") +
                              ".decl path(x: number, y: number) .output path path(0, 1). path(x, y) :- edge(x, y). " +
                              rule;
  const Outcome shared = run(program, {{"edge", edges}}, {.tuning = {{"shared-columns"}}});
  CHECK(shared.outputs.at("path").size() >= 7 * pairs_of(100));
  CHECK((shared.outputs == run(program, {{"edge", edges}}, {.tuning = {{"sparse-delta"}}}).outputs));
  CHECK(shared.statistics.rules.back().operator_name == "bit-closure");
}

TEST_CASE("a relation that is joined with itself may have labels, and nodes of several columns") {
  const std::string name = GENERATE("bit-closure", "search-closure");
  const std::string start = edge_input("edge") + R"(
    .decl labelled(x: number, y: number, l: number)
    .decl wide(l: number, a: number, b: number, c: number, d: number)
    .output labelled, wide
  )";
  as_in_rounds(start + R"(
    labelled(x, y, x / 20) :- edge(x, y).
    labelled(x, z, l) :- labelled(y, z, l), labelled(x, y, l).
  )",
               streets(8), name);
  as_in_rounds(start + R"(
    wide(y / 30, x / 8, y % 8, x % 8, y / 8) :- edge(x, y).
    wide(l, a, f, b, e) :- wide(l, a, d, b, c), wide(l, c, f, d, e).
  )",
               streets(8), name);
}

TEST_CASE("a closure held as bits is written in order, a strip of sources at a time") {
  // With three columns, the sources that share a first column straddle the strips.
  const std::string label = GENERATE("", "x / 100, ");
  const std::string carried = label.empty() ? "" : "l, ";
  const std::string program = edge_input("edge") + fmt::format(R"(
    .decl path({0}x: number, y: number)
    .output path
    path({1}x, y) :- edge(x, y).
    path({2}x, z) :- path({2}x, y), edge(y, z).
  )",
                                                               label.empty() ? "" : "l: number, ", label, carried);
  constexpr std::uint64_t nodes = 700;
  Rows expected;
  for (std::uint64_t x = 0; x < nodes; ++x) {
    for (std::uint64_t y = x + 7; y < nodes; y += 7)
      expected.push_back(fmt::format("{}{}\t{}", label.empty() ? "" : fmt::format("{}\t", x / 100), x, y));
  }
  const Rows edges = edges_where(nodes, [](std::uint64_t from, std::uint64_t to) { return to == from + 7; });
  for (const std::uint64_t memory : {0, 2 << 20})
    CHECK((run(program, {{"edge", edges}}, {.tuning = {{"bit-closure"}}, .memory = memory}).outputs.at("path") ==
           expected));
}

TEST_CASE("a closure of many steps takes bits or lists by what a few sources reach") {
  constexpr std::uint64_t nodes = 2000;
  const std::uint64_t length = GENERATE(2, 1000);
  const Rows edges =
      edges_where(nodes, [&](std::uint64_t from, std::uint64_t to) { return to == from + 1 && to % length != 0; });
  // Tiny tables also make a few steps count as many.
  const Outcome outcome = run(closure_program, {{"edge", edges}}, {.tuning = {.hash_slots = 4}});
  CHECK(outcome.sizes.at("path") == nodes / length * pairs_of(length));
  CHECK(outcome.statistics.rules.back().operator_name == (length == 2 ? "search-closure" : "bit-closure"));
}

TEST_CASE("a step of several atoms is stored beforehand") {
  const std::string program = edge_input("edge") + R"(
    .decl odd(x: number, y: number)
    .printsize odd
    odd(x, y) :- edge(x, y).
    odd(x, w) :- edge(z, w), odd(x, y), edge(y, z).
  )";
  CHECK(as_in_rounds(program, chain_edges(100), GENERATE("bit-closure", "search-closure")).sizes.at("odd") == 50 * 50);
}

TEST_CASE("a filter on a carried column holds at every step, inside strong components too") {
  const std::string name = GENERATE("bit-closure", "search-closure");
  for (const std::string filter : {"x != z", "z < x", "(x + z) % 7 != 0", "100 / (x - z + 1000) = 0, z != x + 3",
                                   "!edge(z, x)", "to_float(x) * 0.5 != to_float(z)"}) {
    const std::string program = edge_input("edge") + fmt::format(R"(
      .decl path(x: number, y: number)
      .output path
      path(x, y) :- edge(x, y).
      path(x, z) :- path(x, y), edge(y, z), {0}.
      path(x, z) :- path(x, y), edge(z, y), y % 50 = 0, {0}.
    )",
                                                                 filter);
    as_in_rounds(program, streets(12), name);
  }
}

TEST_CASE("a filter may read the state that a step leaves") {
  const std::string name = GENERATE("bit-closure", "search-closure");
  for (const std::string filter : {"x != y", "y < x", "(x + y) % 7 != 0", "!edge(y, x)"}) {
    const std::string program = edge_input("edge") + fmt::format(R"(
      .decl path(x: number, y: number)
      .output path
      path(x, y) :- edge(x, y).
      path(x, z) :- path(x, y), edge(y, z), {}.)",
                                                                 filter);
    as_in_rounds(program, streets(20), name);
  }
}

TEST_CASE("the in and out sets of a dataflow analysis are one closure") {
  // Each statement of a chain defines one of five variables, so a definition reaches the next five statements.
  const std::string program = edge_input("edge") + R"(
    .decl kill, in, out(s: number, d: number)
    .printsize in, out
    kill(s, d) :- edge(s, _), edge(d, _), s % 5 = d % 5.
    out(s, s) :- edge(s, _).
    out(s, d) :- in(s, d), !kill(s, d).
    in(t, d) :- out(s, d), edge(s, t).)";
  const Outcome outcome = as_in_rounds(program, chain_edges(101), GENERATE("bit-closure", "search-closure"));
  CHECK(outcome.sizes.at("in") == 5 * 100 - 10);
  CHECK(outcome.sizes.at("out") == 5 * 101 - 10);
}

TEST_CASE("a guarded closure that sweeps would not settle is searched") {
  // The hub puts every node at one depth, and the chain runs against the order of the edges.
  constexpr std::uint64_t nodes = 400;
  const Rows edges =
      edges_where(nodes, [](std::uint64_t from, std::uint64_t to) { return from == 0 || from == to + 1; });
  const std::string program = edge_input("edge") + R"(
    .decl path(x: number, y: number)
    .printsize path
    path(x, y) :- edge(x, y), x > 0, y > 0.
    path(x, z) :- path(x, y), edge(y, z), x * z != 0.
  )";
  CHECK(run(program, {{"edge", edges}}, {.tuning = {{"bit-closure"}}}).sizes.at("path") == pairs_of(nodes - 1));
}

}  // namespace xlog::test
