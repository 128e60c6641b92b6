// Shapes of rule that take a route of their own, with answers in closed form.
#include <fmt/format.h>
#include <cmath>
#include "tests/operators/graphs.hpp"
#include "tests/support/catch.hpp"

namespace xlog::test {
namespace {

const std::vector<Tuning> plain_and_tiny{{}, {.hash_slots = 4, .slice_work = 16}};

// A binary tree whose root is 1.
Rows tree_edges(std::uint64_t nodes) {
  return edges_where(nodes, [](std::uint64_t from, std::uint64_t to) { return to > 1 && from == to / 2; });
}

std::uint64_t size_of(const std::string& relation, const std::string& program, const Relations& inputs,
                      const Tuning& tuning) {
  return run(program, inputs, {.tuning = tuning}).sizes.at(relation);
}

}  // namespace

TEST_CASE("a product of matrices applies the filters on its head") {
  const std::string start = edge_input("edge") + R"(
    .decl closed(x: number)
    closed(4).
    .decl same(x: number, y: number)
    .printsize same
    same(1, 1).
    same(x, y) :- edge(a, x), same(a, b), edge(b, y))";
  const Relations tree{{"edge", tree_edges(512)}};
  for (Tuning tuning : plain_and_tiny) {
    tuning.operators = {"dense-delta"};
    // Level k has 2^k nodes, and all its pairs. A quarter of each level from the second on lies below node 4.
    constexpr std::uint64_t all = ((std::uint64_t{1} << 18) - 1) / 3;
    CHECK(size_of("same", start + ".", tree, tuning) == all);
    CHECK(size_of("same", start + ", x != y.", tree, tuning) == 1 + (all - 1) / 2);
    CHECK(size_of("same", start + ", x % 2 = 0.", tree, tuning) == 511);
    CHECK(size_of("same", start + ", !closed(y).", tree, tuning) == 5 + (all - 5) / 4 * 3);
  }
}

TEST_CASE("filters work on words as they do on rows") {
  const std::string rule =
      GENERATE("r(x, y) :- edge(a, x), r(a, b), edge(b, y), ", "r(x, y) :- edge(a, x), r(a, y), b = 9, ",
               "r(x, y) :- r(x, b), edge(b, y), a = 70, ", "r(x, y) :- edge(x, b), edge(b, y), a = 3, ");
  const Relations graph{
      {"edge", edges_where(200, [](std::uint64_t a, std::uint64_t b) { return (7 * a + b) % 41 == 0; })}};
  for (const char* filter : {"x != y", "x < y", "y <= x + 64", "x < 5", "y > 130, x >= 9", "a != b", "a < y", "y != b",
                             "(x + y) % 3 != 0", "y % 2 = 0, x != y", "!edge(y, x)", "(a + b) % 5 != 0, y != 64"}) {
    const std::string program = edge_input("edge") + ".decl r(x: number, y: number)\n.output r\n" +
                                "r(x, y) :- edge(x, y), x < 4.\n" + rule + filter + ".";
    CAPTURE(program);
    const Rows expected = run(program, graph, {.tuning = {{"sparse-delta"}}}).outputs.at("r");
    for (Tuning tuning : plain_and_tiny) {
      tuning.operators = {"dense-delta"};
      tuning.slice_work *= 16;
      CHECK((run(program, graph, {.tuning = tuning}).outputs.at("r") == expected));
    }
  }
}

TEST_CASE("a partial result that goes with its row and comes back meets the rows that came between") {
  // The rules read values that are later replaced. The naive oracle gives the 65 rows.
  const std::string program = R"(
    .decl seed(low: number, a: number, high: number)
    seed(4, 3, 3). seed(0, 1, 0). seed(0, 4, 1). seed(3, 0, 2).
    .decl r(low: number, a: number, high: number, b: number, c: number)
    .printsize r
    r(min(low), a, max(high), b, 3) :- seed(low, a, high), b = range(2, 5).
    r(min(2), x, max(h), h, c) :- r(a, _, h, _, _), seed(_, _, c), r(x, a, _, _, 2).
    r(min(x), b, max(c), a, y) :- r(_, a, 2, b, c), r(x, y, _, _, _), x >= c.
  )";
  for (const Tuning& tuning : {Tuning{}, Tuning{.slice_work = 1}, Tuning{{"pairwise"}}})
    CHECK(run(program, {}, {.tuning = tuning}).sizes.at("r") == 65);
}

TEST_CASE("input that is sorted in pieces loses its repeats, with dense ids or without") {
  const Keys keys = GENERATE(from_range(every_kind_of_key()));
  const Rows once = edges_where(
      60, [](std::uint64_t a, std::uint64_t b) { return (7 * a + b) % 11 == 0; }, keys);
  Rows thrice = once;
  thrice.insert(thrice.end(), once.rbegin(), once.rend());
  thrice.insert(thrice.end(), once.begin(), once.end());
  const std::string program =
      edge_input("edge", keys) + edge_input("two", keys) + ".output edge, two two(x, z) :- edge(x, y), edge(y, z).";
  const Outcome outcome = run(program, {{"edge", thrice}}, {.tuning = {.hash_slots = 4}});
  CHECK(outcome.outputs.at("edge").size() == once.size());
  CHECK((outcome.outputs == run(program, {{"edge", once}}).outputs));
}

TEST_CASE("a bit matrix with a narrow last column gives its rows in order") {
  const std::string label = GENERATE("7", "x % 3");
  const std::string program = edge_input("edge") + R"(
    .decl same(x: number, y: number, label: number)
    .output same
    same(x, x, )" + label + R"() :- edge(1, x).
    same(x, y, l) :- edge(a, x), same(a, b, l), edge(b, y).
  )";
  const Relations tree{{"edge", tree_edges(128)}};
  const Rows expected = run(program, tree, {.tuning = {{"sparse-delta"}}}).outputs.at("same");
  CHECK(expected.size() == 2 * (((1 << 12) - 1) / 3));
  for (Tuning tuning : plain_and_tiny) {
    tuning.operators = {"dense-delta"};
    CHECK((run(program, tree, {.tuning = tuning}).outputs.at("same") == expected));
  }
}

TEST_CASE("the classes of an eqrel are the same over dense and sparse values") {
  const int spacing = GENERATE(1, 1'000'003);
  Relations inputs;
  for (int i = -60; i < 60; ++i)
    inputs["e"].push_back(std::to_string(i * spacing) + "\t" + std::to_string((i + 7) * spacing));
  const Outcome outcome = run(edge_input("e") + R"(.decl same(x: number, y: number) eqrel  .decl least(x: number)
      .decl r(pairs: number, classes: number) .output r
      same(x, y) :- e(x, y).  least(m) :- same(x, _), m = min y : same(x, y).
      r(p, c) :- p = count : same(_, _), c = count : least(_).)",
                              inputs);
  // The 127 values fall into six classes of 18, and one of 19.
  CHECK(outcome.outputs.at("r") == Rows{std::to_string(6 * 18 * 18 + 19 * 19) + "\t7"});
}

TEST_CASE("many groups keep exact sums of floats, whatever the size of the terms") {
  // Each group gets 64 terms from the even nodes, and 64 from the odd ones.
  const auto [even, odd, sum] = GENERATE(table<std::string, std::string, double>({{"0.25", "0.5", 48},
                                                                                  {"500000.5", "1.5", 32000128},
                                                                                  {"0.25", "-0.5", -16},
                                                                                  {"1e20", "-1e20", 0},
                                                                                  {"1e12", "0.5", 64e12 + 32},
                                                                                  {"1e-300", "0.0", 64 * 1e-300},
                                                                                  {"1.0", "-inf", -HUGE_VAL}}));
  Relations inputs{{"e", edges_where(128, [](auto, auto) { return true; })}};
  for (int x = 0; x < 128; ++x) inputs["term"].push_back(std::to_string(x) + "\t" + (x % 2 == 0 ? even : odd));
  const Outcome outcome = run(edge_input("e") + R"(.decl term, group(x: number, v: float) .input term
      .decl sums(v: float) .output sums
      group(y, sum(v)) :- term(x, v), e(x, y).  sums(v) :- group(_, v).)",
                              inputs);
  CAPTURE(even, odd);
  REQUIRE(outcome.outputs.at("sums").size() == 1);
  CHECK(std::stod(outcome.outputs.at("sums")[0]) == sum);
}

TEST_CASE("a sum of floats is exact where it counts bindings and does not visit them") {
  const std::string program = edge_input("e") + R"(
    .decl walks(s: float, n: number)
    .decl cycles(s: float)
    .output walks, cycles
    walks(sum(to_float(a) + 0.1), count(a)) :- e(a, b), e(b, c), e(c, d), e(d, f), e(f, g), e(g, _).
    cycles(sum(0.25)) :- e(x, y), e(y, z), e(z, w), e(w, x).
  )";
  constexpr std::uint64_t n = 65;
  for (const Tuning& tuning : {Tuning{}, Tuning{.hash_slots = 4}}) {
    const Outcome outcome = run(program, {{"e", edges_where(n, std::not_equal_to{})}}, {.tuning = tuning});
    // Each node starts 2^36 walks, so the sum is 2^36 times the rounded sum over the nodes.
    long double over_nodes = 0;
    for (std::uint64_t a = 0; a < n; ++a) over_nodes += static_cast<double>(a) + 0.1;
    const std::string row = outcome.outputs.at("walks").at(0);
    CHECK(std::stod(row) == static_cast<double>(over_nodes) * 0x1p36);
    CHECK(row.substr(row.find('\t') + 1) == std::to_string(n << 36));
    CHECK(std::stod(outcome.outputs.at("cycles").at(0)) == static_cast<double>(closed_walks(n)) / 4);
  }
}

TEST_CASE("a part of a recursive rule that shares no variable decides once for all rounds") {
  const std::string start = R"(
    .decl left(x: number)
    .decl right(x: number)
    left(range(0, 50)). right(range(49, 99)).
    .decl count_up(x: number)
    .printsize count_up
    count_up(0).
    count_up(x + 1) :- left(y), count_up(x), right(z), x < 200, )";
  CHECK(size_of("count_up", start + "y = z.", {}, {}) == 201);
  CHECK(size_of("count_up", start + "y > z.", {}, {}) == 1);
}

TEST_CASE("a closure is negated without being spelled out") {
  const std::string program = closure_program + R"(
    .decl apart(x: number, y: number)
    .printsize apart
    apart(x, y) :- edge(x, _), edge(y, _), !path(x, y).
    .decl first(x: number)
    .printsize first
    first(x) :- edge(x, _), !path(_, x).
  )";
  for (const Tuning& tuning : plain_and_tiny) {
    const Outcome outcome = run(program, {{"edge", chain_edges(101)}}, {.tuning = tuning});
    CHECK(outcome.sizes.at("apart") == 100 * 100 - pairs_of(100));
    CHECK(outcome.sizes.at("first") == 1);
  }
}

TEST_CASE("an aggregate over three corners of a 4-cycle counts the paths through the fourth") {
  const std::string program = edge_input("e") + R"(
    .decl total(s: number, least: number)
    .output total
    total(sum(x + z + w), min(w - x)) :- e(x, y), e(y, z), e(z, w), e(w, x).
  )";
  constexpr std::uint64_t n = 70;
  const Relations complete{{"e", edges_where(n, std::not_equal_to{})}};
  // Each corner is each node equally often.
  const std::string expected = std::to_string(3 * closed_walks(n) / n * pairs_of(n)) + "\t-69";
  for (const Tuning& tuning : plain_and_tiny)
    CHECK(run(program, complete, {.tuning = tuning}).outputs.at("total") == Rows{expected});
}

TEST_CASE("quotients and remainders are exact on both sides of what a float holds") {
  const std::int64_t first = GENERATE(as<std::int64_t>{}, 0, -500, (1LL << 52) - 1000, (1LL << 52) - 500, 1LL << 62);
  const std::int64_t divisor = GENERATE(as<std::int64_t>{}, 1, 2, 97, -7, (1LL << 51) + 1, (1LL << 52) - 600);
  Rows pairs;
  Rows expected;
  for (std::int64_t x = first; x < first + 1000; ++x) {
    pairs.push_back(fmt::format("{}\t{}", x, divisor));
    expected.push_back(fmt::format("{}\t{}\t{}", x, x / divisor, x % divisor));
  }
  const std::string program = edge_input("pair") + R"(
    .decl divided(x: number, quotient: number, remainder: number) .output divided
    divided(x, x / y, x % y) :- pair(x, y).)";
  CHECK(run(program, {{"pair", pairs}}).outputs.at("divided") == expected);
}

TEST_CASE("threads that meet in a hash table of groups lose no term") {
  const std::string program = R"(
    .decl n(x: number) n(range(0, 600)).
    .decl hits(key: number, n: number)
    hits((x + y) * 1000000007, count(x)) :- n(x), n(y).
    .decl wide(a: number, b: number) .printsize wide
    wide((x + y) * 6364136223846793005, (x + y) * 1442695040888963407) :- n(x), n(y).
    .decl wrong(key: number) .printsize hits, wrong
    wrong(key) :- hits(key, n), n != 600 - abs(key / 1000000007 - 599).)";
  const Outcome outcome = run(program, {}, {.tuning = GENERATE(from_range(plain_and_tiny)), .threads = GENERATE(1, 5)});
  CHECK(outcome.sizes.at("hits") == 1199);
  CHECK(outcome.sizes.at("wide") == 1199);
  CHECK(outcome.sizes.at("wrong") == 0);
}

TEST_CASE("a long tail of thin rounds ends where it should, through a wide round and a growing table") {
  const std::string program = R"(
    .decl step(x: number)
    step(range(0, 300)).
    .decl even(x: number, y: float)
    .decl odd(x: number)
    .printsize even, odd
    even(0, 0.5).
    odd(x + 1) :- even(x, _), x < 2000.
    even(x + 1, to_float(x)) :- odd(x).
    even(30000 + s, 0.5) :- odd(501), step(s).
  )";
  for (const Tuning& tuning : plain_and_tiny) {
    const Outcome outcome = run(program, {}, {.tuning = tuning});
    CHECK(outcome.sizes.at("even") == 1001 + 300);
    CHECK(outcome.sizes.at("odd") == 1000);
  }
}

TEST_CASE("a rule that is projected early goes on rightly after a long tail") {
  const std::string program = R"(
    .decl pick(x: number, y: number)
    pick(1, 10). pick(1, 20). pick(-2, 10). pick(-2, 20).
    .decl turn(x: number, y: number, z: number)
    .printsize turn
    turn(-1, 9223372036854775807, -1).
    turn(p, z, x) :- turn(x, _, z), pick(p, _).
  )";
  // The first row, then 2, 4 and 8 as the picks fill one column after another.
  CHECK(size_of("turn", program, {}, {.hash_slots = 2, .slice_work = 8}) == 15);
}

TEST_CASE("a column that is both counted up and looked up ends within its atom's values") {
  const std::string program = R"(
    .decl node(x: number)
    node(range(0, 40)). node(4000000000000000000).
    .decl reached(x: number)
    .printsize reached
    reached(0).
    reached(x) :- reached(y), node(x), x = y + 1.
  )";
  CHECK(size_of("reached", program, {}, {}) == 40);
}

TEST_CASE("a list of records grows by one a round") {
  const std::string program = R"(
    .type List = [head: number, tail: List]
    .decl list(x: List)
    .printsize list
    list([0, nil]).
    list([h + 1, [h, t]]) :- list([h, t]), h < 300.
  )";
  CHECK(size_of("list", program, {}, {}) == 301);
}

TEST_CASE("a recursive minimum whose sum wraps is the same on every route") {
  const std::string program = R"(
    .decl edge(x: number, y: number, w: number) .input edge
    .decl distance(x: number, d: number) .output distance
    distance(0, 0).
    distance(y, min(d + w)) :- distance(x, d), edge(x, y, w).
  )";
  // Node 1 is first reached at distance 5, from where the heavy edge wraps, and only later at distance 0.
  const Rows edges{"0\t1\t5", "0\t7\t0", "7\t8\t0", "8\t1\t0", "1\t9\t9223372036854775807"};
  const Rows expected{"0\t0", "1\t0", "7\t0", "8\t0", "9\t-9223372036854775804"};
  const std::uint64_t parts = GENERATE(0, 2, 3, 5);
  const std::string cuts = GENERATE("parts", "hashed-parts");
  CHECK(run(program, {{"edge", edges}}, {.tuning = {.operators = {cuts}, .parts = parts}}).outputs.at("distance") ==
        expected);
}

TEST_CASE("a profile measures the launches of a plain run, and counts every row", "[alone]") {
  const std::string program = R"(
    .decl n(x: number) .printsize n
    n(0).
    n(x + 2) :- n(x), x < 20.
    n(x + 3) :- n(x), x < 20.
  )";
  const Outcome outcome = run(program, {}, {.tuning = {.gpu_model = true}, .profile = true});
  std::uint64_t rows = 0;
  for (const RuleStatistics& rule : outcome.statistics.rules) rows += rule.rows;
  CHECK(rows + 1 == outcome.sizes.at("n"));
  CHECK(outcome.statistics.rules.back().rows_shared);
  CHECK(std::ranges::count(outcome.statistics.memory, "n", &MemoryStatistics::relation) != 0);
}

TEST_CASE("the statistics count the pairs of an eqrel", "[alone]") {
  const Outcome outcome = run(R"(
    .decl same(x: number, y: number) eqrel
    same(1, 2). same(2, 3). same(7, 8).
    .decl linked(x: number) .output linked
    linked(x) :- same(x, 1).
  )");
  const auto same = std::ranges::find(outcome.statistics.relations, "same", &RelationStatistics::name);
  REQUIRE(same != outcome.statistics.relations.end());
  CHECK(same->rows == 3 * 3 + 2 * 2);
}

}  // namespace xlog::test
