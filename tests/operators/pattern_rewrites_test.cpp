// The rewrites of aggregates over patterns in a graph.
#include "tests/operators/rewrites.hpp"

namespace xlog::test::rewrites {

TEST_CASE("interchangeable variables are counted by a formula") {
  const std::string diamond = "e(a, b), e(a, c), e(b, c), e(a, d), e(b, d), ";
  CHECK(count_in_complete_graph(diamond + "c < d", "same part") == single(n * (n - 1) * pairs_of(n - 2)));
  CHECK(count_in_complete_graph("e(a, b), e(a, c), e(a, d), b < c, c < d", "same part") ==
        single(n * triples_of(n - 1)));
  CHECK(count_in_complete_graph(diamond + "c < d, a < d", "same part", false) == single(2 * triples_of(n) * (n - 3)));
}

TEST_CASE("inequations go by inclusion and exclusion") {
  const std::string path = "e(a, b), e(b, c), e(c, d), a != c, b != d, a != d";
  CHECK(count_in_complete_graph(path, "inclusion") == single(n * (n - 1) * (n - 2) * (n - 3)));
  // These are too many to take at once.
  CHECK(count_in_complete_graph(path + ", e(d, f), a != f, b != f, c != f", "inclusion") ==
        single(n * (n - 1) * (n - 2) * (n - 3) * (n - 4)));
}

TEST_CASE("negations go by inclusion and exclusion") {
  const auto count = [](const std::string& body, bool is_taken) {
    // Each node has an edge to each of the other parity, and 0 and 2 have one too.
    const auto linked = [](std::uint64_t a, std::uint64_t b) { return (a + b) % 2 == 1 || (a + b == 2 && a != b); };
    const Query query{".decl r(n: number) .output r\nr(count(a)) :- " + body + ".", {{"e", edges_where(n, linked)}}};
    return query.expect("a negation rules out", is_taken).outputs.at("r");
  };
  CHECK(count("e(a, b), e(a, c), b < c, !e(b, c)", true) == single(n * pairs_of(n / 2) - n / 2));
  CHECK(count("e(a, b), e(a, c), e(a, d), b < c, c < d, !e(b, c), !e(b, d), !e(c, d)", true) ==
        single(n * triples_of(n / 2) - n / 2 * (n / 2 - 2)));
  CHECK(count("e(a, b), e(b, c), !e(a + 100, c), !e(c, _)", false).empty());
}

TEST_CASE("a path that is counted in one direction is half of those in both") {
  const std::string path = "e(a, b), e(b, c), e(c, d), ";
  const std::uint64_t walks = n * (n - 1) * (n - 1) * (n - 1);
  CHECK(count_in_complete_graph(path + "a < d", "mirror image") == single((walks - 6 * triples_of(n)) / 2));
  // Its mirror image would have d < b.
  CHECK(count_in_complete_graph(path + "a < c", "mirror image", false) == single(pairs_of(n) * (n - 2) * (n - 1)));
}

TEST_CASE("nodes are ordered by degree only where the order cannot show") {
  const std::string triangle = "e(a, b), e(b, c), e(a, c), a < b, b < c";
  CHECK(count_in_complete_graph(triangle, "by degree") == single(triples_of(n)));
  // The tail hangs on the greatest corner.
  CHECK(count_in_complete_graph(triangle + ", e(c, d)", "by degree", false) == single(triples_of(n) * (n - 1)));
}

TEST_CASE("a clique is counted in the neighbourhoods of its first node") {
  const std::string clique =
      "e(a, b), e(a, c), e(a, d), e(a, f), e(b, c), e(b, d), e(b, f), e(c, d), e(c, f), e(d, f), a < b, b < c, c < d, "
      "d < f";
  CHECK(count_in_complete_graph(clique, "5-clique", true, {.tuning = {{"tuned-patterns"}}}) == single(792));
}

TEST_CASE("triangles with labelled edges are streamed") {
  Relations inputs{{"e", edges_where(n, std::less{})}};
  const Query query{R"(
    .decl w(x: number, y: number, weight: number)  w(x, y, 1) :- e(x, y).  w(x, y, 2) :- e(x, y).
    .decl r(total: number) .output r
    r(sum(p * q * s)) :- w(a, b, p), w(b, c, q), w(a, c, s).)",
                    inputs};
  const Outcome outcome = run(edge_input("e") + query.rules, inputs, {.tuning = {{"tuned-patterns"}}});
  CHECK(outcome.outputs.at("r") == single(27 * triples_of(n)));
}

TEST_CASE("the sum or product of a triangle's weights is summed in place, also at hubs") {
  using Weight = std::function<std::int64_t(std::int64_t, std::int64_t, std::int64_t)>;
  const auto [term, is_in_place, value] = GENERATE(table<std::string, bool, Weight>({
      {"p + q + s + 1", true, [](auto p, auto q, auto s) { return p + q + s + 1; }},
      {"3 * p * q * s", true, [](auto p, auto q, auto s) { return 3 * p * q * s; }},
      {"2 * p + q + s", true, [](auto p, auto q, auto s) { return 2 * p + q + s; }},
      {"2 * p + 2 * q + s", false, [](auto p, auto q, auto s) { return 2 * p + 2 * q + s; }},
      {"p * q + s", false, [](auto p, auto q, auto s) { return p * q + s; }},
  }));
  CAPTURE(term);
  constexpr std::int64_t nodes = 300;
  const auto linked = [](std::int64_t x, std::int64_t y) { return x % 50 == 0 || y % 75 == 0 || (x * y) % 7 == 1; };
  const auto weight = [](std::int64_t x, std::int64_t y) { return (x * 31 + y * 17) % 2001 - 700; };
  Rows edges;
  Rows sums;
  for (std::int64_t x = 0; x < nodes; ++x) {
    std::optional<std::int64_t> sum;
    for (std::int64_t y = x + 1; y < nodes; ++y) {
      if (!linked(x, y)) continue;
      edges.push_back(fmt::format("{}\t{}\t{}", x, y, weight(x, y)));
      for (std::int64_t z = y + 1; z < nodes; ++z) {
        if (linked(x, z) && linked(y, z)) sum = sum.value_or(0) + value(weight(x, y), weight(x, z), weight(y, z));
      }
    }
    if (sum) sums.push_back(fmt::format("{}\t{}", x, *sum));
  }
  const std::string program =
      ".decl w(x: number, y: number, weight: number) .input w .decl r(x: number, n: number) .output r\n"
      "r(x, sum(" +
      term + ")) :- w(x, y, p), w(x, z, q), w(y, z, s).";
  const Tuning tuning = GENERATE(Tuning{{"tuned-patterns"}}, Tuning{{"tuned-patterns"}, 64},
                                 Tuning{.operators = {"tuned-patterns"}, .gpu_model = true});
  CHECK(Query{program, {{"w", edges}}, {.tuning = tuning}}.expect("summing its labels", is_in_place).outputs.at("r") ==
        sums);
}

TEST_CASE("labels that are unread or the same on each edge leave plain edges") {
  const auto count = [](const std::string& labels, const std::string& body, const std::string& words, bool is_taken) {
    const Query query{
        ".decl w(x: number, y: number, label: number)\n"
        "w(x, y, l) :- e(x, y), l = range(0, " +
            labels +
            ").\n"
            ".decl r(n: number) .output r\nr(count(a)) :- " +
            body + ".",
        {{"e", edges_where(n, std::less{})}}};
    const Rows rows = run(edge_input("e") + query.rules, query.inputs).outputs.at("r");
    Relations given{{"w", run(edge_input("e") + query.rules + "\n.output w", query.inputs).outputs.at("w")}};
    const Query direct{
        ".decl w(x: number, y: number, label: number) .input w\n.decl r(n: number) .output r\nr(count(a)) :- " + body +
            ".",
        given};
    CHECK(direct.expect(words, is_taken).outputs.at("r") == rows);
    return rows;
  };
  const std::string unread = "w(a, b, _p), w(b, c, _q), w(a, c, _s), w(a, d, _t), w(b, d, _u), w(c, d, _v)";
  CHECK(count("1", unread, "are dropped", true) == single(triples_of(n) * (n - 3) / 4));
  CHECK(count("2", unread, "are dropped", false) == single(16 * triples_of(n) * (n - 3)));
  CHECK(count("3", "w(a, b, l), w(b, c, l), w(a, c, l)", "is folded", true) == single(3 * triples_of(n)));
}

TEST_CASE("a sum of products gives each branch its own factors") {
  const Query query{".decl r(n: number) .output r\nr(sum(2 * a * f)) :- e(a, b), e(b, c), e(c, d), e(d, f).",
                    {{"e", edges_where(n, [](auto, auto) { return true; })}}};
  CHECK(query.expect("aggregated by its key").outputs.at("r") == single(2 * pairs_of(n) * pairs_of(n) * n * n * n));
}

TEST_CASE("the terms of a sum along a path are summed apart") {
  const Query query{
      ".decl r(n: number) .output r\nr(sum(a + 2 * c + d + f + 1)) :- e(a, b), e(b, c), e(c, d), e(d, f).",
      {{"e", edges_where(n, [](auto, auto) { return true; })}}};
  CHECK(query.expect("summed apart").outputs.at("r") == single((5 * pairs_of(n) + n) * n * n * n * n));
}

TEST_CASE("the greatest of some sums gives each branch its own terms, unless a sum could wrap around") {
  const auto greatest = [](const Rows& edges, bool is_taken) {
    const Query query{".decl r(n: number) .output r\nr(max(a + c)) :- e(a, b), e(b, c).", {{"e", edges}}};
    return query.expect("aggregated by its key", is_taken).outputs.at("r");
  };
  CHECK(greatest(edges_where(n, std::less{}), true) == single(n - 3 + n - 1));
  CHECK(greatest({"5\t0", "6\t0", "0\t1", "0\t2", "0\t9223372036854775807"}, false) == single(8));
  const Query beside{".decl r(n: number, m: number) .output r\nr(count(a), max(a + b)) :- e(a, b), e(b, c), c != 7.",
                     {{"e", {"5\t1", "9223372036854775807\t1", "1\t2", "1\t3", "1\t7"}}}};
  CHECK(beside.expect("aggregated by its key").outputs.at("r") == Rows{"4\t6"});
}

TEST_CASE("a factor that a branch binds last is summed, and not counted") {
  const std::string term = GENERATE("z * u", "y * v", "z * v", "y * u");
  CAPTURE(term);
  const Query query{
      ".decl r(n: number) .output r\nr(sum(" + term + ")) :- e(x, y), e(y, z), e(x, z), e(x, u), e(u, v), e(x, v).",
      {{"e", edges_where(n, [](auto, auto) { return true; })}}};
  CHECK(query.expect("aggregated apart").outputs.at("r") == single(pairs_of(n) * pairs_of(n) * n * n * n));
}

TEST_CASE("comparisons of texts that only break a symmetry give way to degrees") {
  const std::string given =
      ".decl s(x: symbol, y: symbol) .input s .decl r(n: number) .output r\n"
      "r(count(a)) :- s(a, b), s(a, c), s(b, c), a < b, b < c.";
  const Relations texts{{"e", {}}, {"s", edges_where(n, std::not_equal_to{})}};
  CHECK(Query{given, texts}.expect("by degree").outputs.at("r") == single(triples_of(n)));
}

TEST_CASE("a long cycle is counted through its paths") {
  // The closed walks of k edges in a complete graph.
  const std::string path = "e(a, b), e(b, c), e(c, d), e(d, f), ";
  const std::uint64_t walks = (n - 1) * (n - 1) * (n - 1) * (n - 1) * (n - 1);
  CHECK(count_in_complete_graph(path + "e(f, a)", "paths between three variables") == single(walks - (n - 1)));
  CHECK(count_in_complete_graph(path + "e(f, g), e(g, a)", "paths between three variables") ==
        single((walks + 1) * (n - 1)));
  // The weights of a triangle serve only one sum.
  const Query two_sums{".decl r(n: number, m: number) .output r\nr(count(a), sum(2)) :- " + path + "e(f, a).",
                       {{"e", edges_where(n, std::not_equal_to{})}}};
  CHECK(two_sums.expect("paths between two variables").outputs.at("r") ==
        Rows{fmt::format("{}\t{}", walks - (n - 1), 2 * (walks - (n - 1)))});
}

TEST_CASE("a long simple cycle is counted with all its rotations") {
  const std::string least_first = "a < b, a < c, a < d, a < f, ";
  const std::string five = "e(a, b), e(b, c), e(c, d), e(d, f), e(f, a), " + least_first + "b != d, c != f";
  const std::string six = "e(a, b), e(b, c), e(c, d), e(d, f), e(f, g), e(g, a), " + least_first +
                          "a < g, b < g, b != d, b != f, c != f, c != g, d != g";
  constexpr std::uint64_t paths = n * (n - 1) * (n - 2) * (n - 3) * (n - 4);
  CHECK(count_in_complete_graph(five + ", b < f", "rotations") == single(paths / 10));
  CHECK(count_in_complete_graph(five + ", b != f", "rotations") == single(paths / 5));
  CHECK(count_in_complete_graph(six, "rotations") == single(paths * (n - 5) / 12));
  // In other graphs, some cycles would pass this in both directions, and some in neither.
  CHECK(count_in_complete_graph(five + ", b != f, b < c", "rotations", false) == single(paths / 10));
  // A loop lets b and c, c and d, or d and f be one node, which has fewer rotations.
  const Query with_loops{".decl r(n: number) .output r\nr(count(a)) :- " + five + ", b < f.",
                         {{"e", edges_where(n, [](auto, auto) { return true; })}}};
  CHECK(with_loops.expect("rotations", false).outputs.at("r") ==
        single(paths / 10 + 3 * paths / (n - 4) / 8 + triples_of(n)));
}

TEST_CASE("nodes are ordered by degree where only loops would show the order, and there are none") {
  const Query wheel{
      ".decl r(n: number) .output r\nr(count(a)) :- e(a, b), e(a, c), e(a, d), e(a, f),"
      "e(b, c), e(c, d), e(d, f), e(f, b), b < c, b < d, b < f, c < f.",
      {{"e", edges_where(n, std::not_equal_to{})}}};
  constexpr std::uint64_t rims = (n - 1) * (n - 2) * (n - 3) * (n - 4) / 8;
  CHECK(wheel.expect("by degree").outputs.at("r") == single(n * rims));
  // With its loop, 0 is the least node of a rim around itself. It is never the greater of two.
  Query looped = wheel;
  looped.inputs["e"].emplace_back("0\t0");
  CHECK(looped.expect("by degree", false).outputs.at("r") == single(n * rims + 3 * triples_of(n - 1)));
}

TEST_CASE("a sum with many groups goes through its root in slices") {
  const std::string program = edge_input("e") + R"(
    .decl common(a: number, b: number, n: number) .printsize common
    .decl r(n: number) .output r
    common(a, b, count(c)) :- e(a, c), e(b, c).
    r(sum(k * k)) :- common(_, _, k).)";
  const Outcome outcome = run(program, {{"e", edges_where(n, std::not_equal_to{})}}, forced());
  CHECK(outcome.sizes.at("common") == n * n);
  CHECK(outcome.outputs.at("r") == single(n * (n - 1) * (n - 1) + n * (n - 1) * (n - 2) * (n - 2)));
}

TEST_CASE("a body that its aggregate repeats is joined once") {
  const auto common = [](const std::string& body, const std::string& counted, bool is_merged) {
    const Query query{
        ".decl c(x: number, y: number, k: number) .decl r(n: number) .output r\n"
        "r(sum(k + 100)) :- c(_, _, k).\n"
        "c(x, y, k) :- " +
            body + ", k = count : { " + counted + " }.",
        {{"e", edges_where(n, std::not_equal_to{})}}};
    return query.expect("@keys(", !is_merged).outputs.at("r");
  };
  CHECK(common("e(x, z), e(z, y), x < y", "e(x, w), e(w, y)", true) == single(pairs_of(n) * (n - 2 + 100)));
  // The link is tested, or the aggregate may have no match.
  CHECK(common("e(x, z), e(z, y), x < y, z = 0", "e(x, w), e(w, y)", false) == single(pairs_of(n - 1) * (n - 2 + 100)));
  CHECK(common("e(x, z), e(z, y), x < y", "e(x, w), e(w, y), w = 0", false) ==
        single(pairs_of(n) * 100 + pairs_of(n - 1)));
}

}  // namespace xlog::test::rewrites
