// A large bit matrix is read, asked and counted a word at a time.
#include "tests/operators/graphs.hpp"
#include "tests/support/catch.hpp"

namespace xlog::test {
namespace {

constexpr std::uint64_t rings = 50;

// Of `r`, over the closure of a chain of rings. Their ids leave uneven gaps.
Outcome read_closure(const std::string& rules) {
  const Keys uneven{"number", [](std::uint64_t node) { return std::to_string(node + node / 3 + node / 7); }};
  const Relations inputs{{"e", edges_where(4 * rings, is_in_chain_of_rings, uneven)}};
  return run(edge_input("e") + R"(
    .decl node(x: number)  node(x) :- e(x, _).
    .decl reach(x: number, y: number)  .printsize reach
    reach(x, y) :- e(x, y).  reach(x, z) :- reach(x, y), e(y, z).
    )" + rules,
             inputs, {.tuning = {{"bit-closure"}, 64, 64}});
}

std::uint64_t pairs_where(const std::string& body) {
  return read_closure(".decl r(x: number, y: number) .printsize r  r(x, y) :- " + body + ".").sizes.at("r");
}

Rows count_of(const std::string& body) {
  return read_closure(".decl r(n: number) .output r  r(n) :- n = count : { " + body + " }.").outputs.at("r");
}

}  // namespace

TEST_CASE("a closure and its transpose answer for a whole word") {
  CHECK(pairs_where("reach(x, y), !reach(y, x)") == 16 * pairs_of(rings));
  CHECK(pairs_where("node(x), node(y), !reach(x, y)") == 16 * pairs_of(rings));
  // The last node of a ring has a step into the next, from which its own ring is out of reach.
  CHECK(pairs_where("reach(x, y), e(x, z), !reach(z, y)") == 4 * (rings - 1));
  CHECK(pairs_where("reach(x, y), e(x, z), reach(y, z)") == 16 * rings + 4 * (rings - 1));
}

TEST_CASE("a word that no head takes only has to keep a member") {
  CHECK(pairs_where("e(x, y), reach(x, z), !reach(y, z)") == rings - 1);
  CHECK(pairs_where("e(x, y), reach(z, x), reach(z, y), !reach(x, z)") == 5 * rings - 6);
}

TEST_CASE("each value that a word is compared with lets its own members through") {
  // Only the step out of a ring, which is not a node's first, leads beyond the last node of that ring.
  CHECK(pairs_where("reach(w, x), e(w, z), x < z, y = 0") == 4 * rings - 1);
  CHECK(pairs_where("reach(x, y), e(x, z), y < z") == (1 + 2 + 3) * rings + 4 * (rings - 1));
}

TEST_CASE("a closure is scanned for the pairs that a small join asks about") {
  const std::string program = edge_input("e") + R"(
    .decl step(x: number, y: number)  step(x, y) :- e(x, y).  step(x, x + 5) :- e(x, _), x % 10 = 0.
    .decl reach(x: number, y: number) .printsize reach  reach(x, y) :- e(x, y).  reach(x, z) :- reach(x, y), e(y, z).
    .decl implied(x: number, z: number)  implied(x, z) :- step(x, y), reach(y, z).
    .decl needed(x: number, y: number) .printsize needed  needed(x, y) :- step(x, y), !implied(x, y).)";
  const Outcome outcome = run(program, {{"e", chain_edges(200)}}, {.tuning = {{"bit-closure", "rewrites"}, 64, 64}});
  CHECK(outcome.sizes.at("needed") == 199);
  const auto implied = std::ranges::find(outcome.statistics.relations, "implied", &RelationStatistics::name);
  CHECK(implied->rows == 20);
}

TEST_CASE("words are counted after their filters") {
  const std::uint64_t reached = 16 * (pairs_of(rings) + rings);
  CHECK(count_of("reach(x, y), x != y") == single(reached - 4 * rings));
  CHECK(count_of("reach(x, y), !reach(y, x)") == single(16 * pairs_of(rings)));
  CHECK(count_of("reach(x, y), !e(x, y)") == single(reached - 4 * rings - (rings - 1)));
  CHECK(count_of("node(x), node(y), !reach(x, y), y < x") == single(16 * pairs_of(rings)));
  CHECK(count_of("reach(x, y), y * y = 0") == single(4));
}

TEST_CASE("the pairs that a closure lacks are all pairs, less its own") {
  const std::string program = edge_input("e") + R"(
    .decl node(x: number)  node(x) :- e(x, _).
    .decl reach(x: number, y: number) .printsize reach  reach(x, y) :- e(x, y).  reach(x, z) :- reach(x, y), e(y, z).
    .decl r(n: number) .output r  r(n) :- n = count : { node(x), node(y), !reach(x, y) }.
    .decl s(n: number) .output s  s(n) :- n = count : { node(x), node(y), x % 2 = 0, !reach(x, y), !reach(y, x) }.)";
  // Two chains of rings, of which neither reaches the other.
  const auto in_two_chains = [](std::uint64_t x, std::uint64_t y) {
    return x / (2 * rings) == y / (2 * rings) && is_in_chain_of_rings(x, y);
  };
  const Outcome outcome =
      run(program, {{"e", edges_where(4 * rings, in_two_chains)}}, {.tuning = {{"bit-closure", "rewrites"}, 64, 64}});
  CHECK(outcome.outputs.at("r") == single(16 * (rings * rings - 2 * pairs_of(rings / 2 + 1))));
  CHECK(outcome.outputs.at("s") == single(4 * rings * rings));
}

TEST_CASE("two atoms of a closure are counted apart") {
  std::uint64_t through = 0;  // A node's ring is among both its ancestors and its descendants.
  std::uint64_t forks = 0;
  for (std::uint64_t ring = 1; ring <= rings; ++ring) {
    through += 4 * (4 * ring) * (4 * (rings + 1 - ring));
    forks += 4 * (4 * ring) * (4 * ring - 1);
  }
  CHECK(count_of("reach(x, y), reach(y, z)") == single(through));
  CHECK(count_of("reach(x, y), reach(y, z), x != z") == single(through - 16 * rings));
  CHECK(count_of("reach(x, y), reach(x, z), y != z") == single(forks));
}

TEST_CASE("a word is asked about the label of its source") {
  const std::string colours =
      ".decl colour(x: number, c: number)  colour(x, n % 4) :- node(x), n = count : { node(y), y < x }.";
  const Outcome outcome =
      read_closure(colours + ".decl r(n: number) .output r  r(count(y)) :- reach(x, y), colour(x, c), colour(y, c).");
  CHECK(outcome.outputs.at("r") == single(4 * (pairs_of(rings) + rings)));
}

TEST_CASE("a word gives its least or greatest member") {
  const auto pairs = [](const std::string& rule) {
    return read_closure(".decl best(x: number, y: number)  " + rule +
                        " .decl r(x: number) .printsize r  r(x) :- best(x, y), (e(x, y) ; e(y, x)).")
        .sizes.at("r");
  };
  // The neighbour in the order of ids is a neighbour in the chain, where it is reached at all.
  CHECK(pairs("best(x, min(y)) :- reach(x, y), x < y.") == 4 * rings - 1);
  CHECK(pairs("best(x, max(y)) :- reach(x, y), y < x.") == 3 * rings);
  CHECK(pairs("best(y, max(x)) :- reach(x, y), x < y.") == 4 * rings - 1);
}

TEST_CASE("a matrix that rounds have filled is read by either column") {
  // Neither column starts or ends with a word.
  const std::string program = R"(
    .decl m(x: number, y: number) .printsize m
    m(x, 7) :- x = range(-70, 131).
    m(x, y + 1) :- m(x, y), y < x + 100.
    .decl r(y: number, n: number) .output r
    r(y, count(x)) :- m(x, y), x != 0, y % 100 = 30.
    .decl turned(y: number, x: number)
    turned(y, x / 1) :- m(x, y).
    .decl wrong(x: number, y: number) .printsize wrong
    wrong(x, y) :- turned(y, x), !m(x, y).
    wrong(x, y) :- m(x, y), !turned(y, x).
    .decl both(x: number, y: number) .printsize both
    both(x, y) :- m(x, y), m(y, x).)";
  const Outcome outcome = run(program, {}, {.tuning = {{"dense-delta"}, 64, 64}});
  CHECK(outcome.outputs.at("r") == Rows{"30\t200", "130\t101", "230\t1"});
  CHECK(outcome.sizes.at("wrong") == 0);
  // Of the values from 7 to 130, the pairs that lie at most 100 apart.
  CHECK(outcome.sizes.at("both") == 124 * 124 - 2 * pairs_of(24));
}

TEST_CASE("a product takes the edges of one label") {
  const std::string program = R"(
    .decl e(x: number, label: symbol, y: number)
    e(x, "open", x + 1) :- x = range(0, 300).  e(x, "back", 0) :- x = range(0, 600).
    .decl s(x: number, y: number) .printsize s
    s(300, y) :- y = range(300, 601).
    s(x, z) :- e(x, "open", y), s(y, z).
    s(x, z) :- s(x, y), s(y, z).)";
  const Tuning tuning = GENERATE(Tuning{{"dense-delta"}}, Tuning{{"dense-delta"}, 16}, Tuning{{"hashed-bitmaps"}, 16});
  CHECK(run(program, {}, {.tuning = tuning}).sizes.at("s") == 301 * 301);
}

}  // namespace xlog::test
