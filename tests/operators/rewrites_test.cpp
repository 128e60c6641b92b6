// Each rewrite is taken where it applies, gives the value that a formula gives, and is named by `explain`.
#include <fmt/format.h>

#include "tests/operators/graphs.hpp"
#include "tests/support/catch.hpp"

namespace xlog::test {
namespace {

RunOptions forced() { return {.tuning = {{"rewrites"}}}; }

bool is_explained_by(const std::string& words, const std::string& program, const Relations& inputs,
                     const RunOptions& options) {
  for (const PlanDescription::Stratum& stratum : explain(program, inputs, options).strata) {
    for (const PlanDescription::Rule& rule : stratum.rules) {
      if ((rule.text + rule.pattern + rule.method).find(words) != std::string::npos) return true;
    }
  }
  return false;
}

struct Query {
  std::string rules;
  Relations inputs;
  RunOptions options = forced();

  Outcome expect(const std::string& words, bool is_taken = true) const {
    const std::string program = edge_input("e") + rules;
    CAPTURE(program, words, format_plan(explain(program, inputs, options)));
    CHECK(is_explained_by(words, program, inputs, options) == is_taken);
    return run(program, inputs, options);
  }
};

constexpr std::uint64_t n = 12;

Rows count_in_complete_graph(const std::string& body, const std::string& words, bool is_taken = true,
                             const RunOptions& options = forced()) {
  const Query query{".decl r(n: number) .output r\nr(count(a)) :- " + body + ".",
                    {{"e", edges_where(n, std::not_equal_to{})}},
                    options};
  return query.expect(words, is_taken).outputs.at("r");
}

// Node i has an edge to 3i, for i below `count`.
Relations triples(std::uint64_t count) {
  Relations inputs;
  for (std::uint64_t i = 0; i < count; ++i) inputs["e"].push_back(fmt::format("{}\t{}", i, 3 * i));
  return inputs;
}

Relations chain_of_rings(std::uint64_t rings) { return {{"e", edges_where(4 * rings, is_in_chain_of_rings)}}; }

const std::string reach =
    ".decl reach(x: number, y: number)\nreach(x, y) :- e(x, y).  reach(x, z) :- reach(x, y), e(y, z).\n";

}  // namespace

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

TEST_CASE("triangles with labelled edges take the tuned join") {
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
      {"2 * p + q + s", false, [](auto p, auto q, auto s) { return 2 * p + q + s; }},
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
  const std::string unread = "w(a, b, _p), w(b, c, _q), w(a, c, _s)";
  CHECK(count("1", unread, "are dropped", true) == single(triples_of(n)));
  CHECK(count("2", unread, "are dropped", false) == single(8 * triples_of(n)));
  CHECK(count("3", "w(a, b, l), w(b, c, l), w(a, c, l)", "is folded", true) == single(3 * triples_of(n)));
}

TEST_CASE("an aggregate under an inequality reads a range of an index") {
  const auto total = [](const std::string& aggregate) {
    const Query query{".decl r(x: number, v: number)\nr(x, " + aggregate + ") :- e(x, _), e(t, w), x < t.\n" +
                          ".decl total(v: number) .output total\ntotal(sum(v)) :- r(_, v).",
                      triples(100)};
    return query.expect("range of an index").outputs.at("total");
  };
  CHECK(total("count(t)") == single(pairs_of(100)));
  CHECK(total("min(w)") == single(3 * pairs_of(100)));
  CHECK(total("sum(w)") == single(3 * 99 * 100 * 199 / 6));
}

TEST_CASE("a rule takes an aggregate in its body from the index itself") {
  const Query query{R"(.decl r(x: number, above: number, total: number, next: number) .output r
    r(x, above, total, next) :- e(x, y), above = count : { e(_, t), t > y }, above < 3,
        total = sum w : { e(s, w), s < x, s >= x - 2 }, next = max v : { e(_, v), v < y }.)",
                    triples(100),
                    {}};
  CHECK(query.expect("count : {").outputs.at("r") == Rows{"97\t2\t573\t288", "98\t1\t579\t291", "99\t0\t585\t294"});
}

TEST_CASE("a moving average of integers reads a range of an index") {
  const std::string total = "\n.decl r(sum: float) .output r  r(sum(a)) :- m(_, a).";
  const Query small{".decl m(t: number, a: float)  m(t, a) :- e(t, _), a = mean v : { e(u, v), u <= t }." + total,
                    triples(100)};
  CHECK(small.expect("summed as such").outputs.at("r") == single(3 * pairs_of(100) / 2));
  // As an integer, each of these sums would wrap around.
  const Query large{
      ".decl m(t: number, a: float)  m(t, a) :- e(t, _), a = mean 2 ^ 62 + v : { e(u, v), u <= t + 2 }.\n"
      ".decl r(n: number) .output r  r(count(t)) :- m(t, 2.0 ^ 62).",
      triples(100)};
  CHECK(large.expect("summed as such", false).outputs.at("r") == single(100));
}

TEST_CASE("a sum of products gives each branch its own factors") {
  const Query query{".decl r(n: number) .output r\nr(sum(2 * a * f)) :- e(a, b), e(b, c), e(c, d), e(d, f).",
                    {{"e", edges_where(n, [](auto, auto) { return true; })}}};
  CHECK(query.expect("aggregated").outputs.at("r") == single(2 * pairs_of(n) * pairs_of(n) * n * n * n));
}

TEST_CASE("a product finds the greatest key of a full word") {
  const std::string program =
      R"(.decl wide(k: unsigned, v: unsigned) .decl pair(k: unsigned, w: unsigned) .input wide, pair
    .decl r(v: unsigned, w: unsigned) .output r
    r(v, w) :- pair(k, w), wide(k, v).)";
  const std::string last = std::to_string(UINT64_MAX >> 1);
  const Relations inputs{{"wide", {"0\t0", last + "\t1"}}, {"pair", {last + "\t5"}}};
  CHECK(run(program, inputs, {.tuning = {{"dense-delta"}, 16}}).outputs.at("r") == Rows{"1\t5"});
}

TEST_CASE("rules that are linked by computed values share no cross product") {
  const Query query{
      ".decl a(x: number) .decl b(x: number) .printsize a, b\n"
      "a(x) :- e(x, w), e(y, _), e(z, _), s = x + w, y = s + 1, z = s + 2.\n"
      "b(x) :- e(x, w), e(y, _), e(z, _), s = x - w, y = s + 50, z = s + 51.",
      triples(100)};
  CHECK(query.expect("@shared", false).sizes == std::map<std::string, std::uint64_t>{{"a", 25}, {"b", 26}});
}

TEST_CASE("an equality that cannot be solved gets a stored key") {
  const Query query{".decl r(x: number, y: number) .printsize r\nr(x, y) :- e(x, _), e(y, _), x / 2 = y / 5.",
                    triples(100)};
  CHECK(query.expect("stored as a key").sizes.at("r") == 20 * 2 * 5);
}

TEST_CASE("a rank by a computed key is read from an index of that") {
  const Query query{
      ".decl r(n: number) .output r\nr(count(x)) :- e(x, a), e(y, b), y % 10 * 1000 + b < x % 10 * 1000 + a.",
      triples(100)};
  CHECK(query.expect("stored as a key").outputs.at("r") == single(pairs_of(100)));
}

TEST_CASE("products and distances are solved for the unknown") {
  const auto pairs = [](const std::string& condition) {
    const Query query{".decl r(x: number, y: number) .printsize r\nr(x, y) :- e(x, _), e(y, _), " + condition + ".",
                      triples(100)};
    return query.expect("stored as a key", false).sizes.at("r");
  };
  CHECK(pairs("x * 2 = y * 3") == 34);
  CHECK(pairs("x * 7 < y - 90") == 9 + 2);
  CHECK(pairs("3 * x - 297 >= y - 3") == 4 + 1);
  CHECK(pairs("(x + 1) * (y + 1) <= 6") == 6 + 3 + 2 + 1 + 1 + 1);
  CHECK(pairs("abs(x - y) <= 2") == 100 + 2 * 99 + 2 * 98);
}

TEST_CASE("a distance between floats keeps the pairs that rounding lets through") {
  const std::string program = R"(
    .decl v(x: float) .input v .decl r(a: float, b: float) .printsize r
    r(a, b) :- v(a), v(b), abs(a - b) <= 1.0.)";
  // 1 - -1e-20 rounds to 1. An infinity is at no distance from itself.
  CHECK(run(program, {{"v", {"-1e-20", "1", "2.5", "inf", "nan"}}}).sizes.at("r") == 3 + 2);
}

TEST_CASE("comparisons of texts that only break a symmetry give way to degrees") {
  const std::string given =
      ".decl s(x: symbol, y: symbol) .input s .decl r(n: number) .output r\n"
      "r(count(a)) :- s(a, b), s(a, c), s(b, c), a < b, b < c.";
  const Relations texts{{"e", {}}, {"s", edges_where(n, std::not_equal_to{})}};
  CHECK(Query{given, texts}.expect("by degree").outputs.at("r") == single(triples_of(n)));
}

TEST_CASE("the successor by ord is read from an index") {
  const Query query{R"(
    .decl v(x: symbol) v(to_string(x)) :- e(x, _).
    .decl next(x: symbol, n: number) .printsize next
    next(x, n) :- v(x), n = min ord(y) : { v(y), ord(y) > ord(x) }.)",
                    triples(100)};
  CHECK(query.expect("over a range").sizes.at("next") == 99);
}

TEST_CASE("a set that moves along a closure follows its steps") {
  const Query query{reach + R"(
    .decl has(x: number, y: number) .printsize has
    has(-1, x) :- e(x, _), x % 4 = 0.
    has(s, z) :- has(s, y), reach(y, z).)",
                    chain_of_rings(5)};
  CHECK(query.expect("has(s, y), e(y, z)").sizes.at("has") == 20);
}

TEST_CASE("intervals that overlap are found by their length") {
  const std::string head = ".decl r(a: number, l: number) .printsize r\nr(a, l) :- e(a, b), e(l, h), ";
  std::uint64_t overlaps = 0;
  for (int a = 0; a < 100; ++a) {
    for (int l = 0; l < 100; ++l) overlaps += l <= 3 * a && a <= 3 * l ? 1 : 0;
  }
  CHECK(Query{head + "l <= b, a <= h.", triples(100)}.expect("classed by their length").sizes.at("r") == overlaps);
  // A point between the ends is a closed range already.
  CHECK(Query{head + "l <= a, a <= h, b = 9.", triples(100)}.expect("classed by their length", false).sizes.at("r") ==
        3);
}

TEST_CASE("edges that are joined by their ends are no intervals") {
  const std::string diamond = "e(a, b), e(a, c), e(b, c), e(a, d), e(b, d), !e(c, d), a < b, c < d";
  CHECK(count_in_complete_graph(diamond, "classed by their length", false).empty());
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

TEST_CASE("a running total of floats is rounded once") {
  const Query query{R"(
    .decl v(t: number, x: float) .input v
    .decl r(t: number, s: float, k: number) .output r
    r(t, sum(x), count(u)) :- v(t, _), v(u, x), u <= t.)",
                    {{"v",
                      {"1\t1e308", "2\t1e308", "3\t0.1", "4\t-1e308", "5\t-1e308", "6\t-0.1", "7\t5e-324", "8\t0",
                       "9\t0.25", "10\tinf", "11\t-inf"}}}};
  CHECK(query.expect("cut into digits").outputs.at("r") ==
        Rows{"1\t1e+308\t1", "2\tinf\t2", "3\tinf\t3", "4\t1e+308\t4", "5\t0.1\t5", "6\t0\t6", "7\t5e-324\t7",
             "8\t5e-324\t8", "9\t0.25\t9", "10\tinf\t10", "11\tnan\t11"});
}

TEST_CASE("a window of floats has the same sums whether it is short or long") {
  constexpr std::uint64_t times = 30'000;
  const std::uint64_t width = GENERATE(5U, 1000U);
  std::uint64_t quarters = 0;
  for (std::uint64_t t = 0; t < times; ++t) quarters += 3 * t * std::min(width, times - t);
  const std::string rules = fmt::format(R"(
    .decl v, s(t: number, x: float) .decl r(n: number) .output r
    v(t, to_float(x) / 4) :- e(t, x).
    s(t, sum(x)) :- v(t, _), v(u, x), u <= t, t - u < {}.
    r(sum(to_number(4 * x))) :- s(_, x).)",
                                        width);
  const Query query{rules, triples(times), {.tuning = {.gpu_model = GENERATE(false, true)}}};
  CHECK(query.expect("cut into digits").outputs.at("r") == single(quarters));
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

TEST_CASE("a rewrite reads a relation that is held as a bit matrix") {
  const std::string rules =
      ".decl v(x: number) v(x) :- e(x, _).\n"
      ".decl r(x: number, y: number) .printsize r\nr(x, y) :- v(x), v(y), x % 50000 = y % 50000.";
  // Without the rewrite, this would take 10^10 steps.
  CHECK(Query{rules, triples(100'000), {}}.expect("stored as a key").sizes.at("r") == 200'000);
}

TEST_CASE("a solved inequality keeps the rows that wrap around") {
  const std::string program =
      edge_input("e") + ".decl r(s: number, t: number) .output r\nr(s, t) :- e(s, _), e(_, t), t - s <= 5.";
  const Relations inputs{{"e", {"-9223372036854775807\t9223372036854775807", "0\t5", "1\t7"}}};
  CHECK(run(program, inputs).outputs.at("r") == Rows{"-9223372036854775807\t5", "-9223372036854775807\t7",
                                                     "-9223372036854775807\t9223372036854775807", "0\t5", "1\t5"});
}

TEST_CASE("questions about a closure are answered from its steps") {
  const Query both_ways{reach + ".decl r(x: number, y: number) .printsize r\nr(x, y) :- reach(x, y), reach(y, x).",
                        chain_of_rings(10)};
  CHECK(both_ways.expect("strong components").sizes.at("r") == 160);
  const Query least{reach +
                        ".decl r(x: number, y: number) .decl total(n: number) .output total\n"
                        "r(x, min(y)) :- reach(x, y).  total(sum(y)) :- r(_, y).",
                    chain_of_rings(10)};
  CHECK(least.expect("with a best value").outputs.at("total") == single(16 * pairs_of(10)));
}

TEST_CASE("a column of few values is a part of a closure's state") {
  const auto paths_below = [](int hops, bool is_closure) {
    const Query query{
        fmt::format(".decl r(x: number, y: number, k: number) .printsize r\n"
                    "r(x, y, 1) :- e(x, y).  r(x, z, k + 1) :- r(x, y, k), e(y, z), k + 1 < {0}, k < {0}.",
                    hops),
        {{"e", chain_edges(100)}}};
    return query.expect("that carries (x)", is_closure).sizes.at("r");
  };
  CHECK(paths_below(6, true) == 99 + 98 + 97 + 96 + 95);
  CHECK(paths_below(100, false) == pairs_of(100));
}

TEST_CASE("a symmetric and transitive relation is the closure of its mirrored steps") {
  const Query query{
      ".decl r(x: number, y: number) .printsize r  r(500, 501).\n"
      "r(x, y) :- e(x, y).  r(y, x) :- r(x, y).  r(x, z) :- r(x, y), r(y, z).",
      {{"e", chain_edges(100)}}};
  CHECK(query.expect("made linear").sizes.at("r") == 100 * 100 + 4);
}

TEST_CASE("an eqrel links the values of a key to one of them") {
  const auto pairs = [](const std::string& rules, bool has_hubs) {
    const Query query{
        ".decl key(x: number, k: number)  key(x, x / 10) :- e(x, _).\n"
        ".decl same(x: number, y: number) eqrel .printsize same\n" +
            rules,
        triples(91)};
    return query.expect("@hub", has_hubs).sizes.at("same");
  };
  CHECK(pairs("same(x, y) :- key(x, k), key(y, k).", true) == 9 * 100 + 1);
  CHECK(pairs("same(x, y) :- key(x, k), key(y, k), x != y.", true) == 9 * 100);
  CHECK(pairs("same(x, y) :- key(x, k), key(y, k), x + y = 20 * k + 9.", false) == 45 * 4);
  // The classes {0, 1}, {0, 3}, {0, 9} and so on meet in 0.
  CHECK(pairs("same(0, 1).  same(a, b) :- same(x, y), e(x, a), e(y, b).", true) == 7 * 7);
}

TEST_CASE("a closure is found behind copies and constants") {
  const Relations chain{{"e", chain_edges(100)}};
  const Query copied{
      ".decl a(x: number, y: number) .printsize a .decl b(x: number, y: number)\n"
      "a(x, y) :- e(x, y).  b(y, x) :- a(x, y).  a(x, z) :- b(y, x), b(z, y).",
      chain};
  CHECK(copied.expect("closure over").sizes.at("a") == pairs_of(100));
  const Query selected{R"(.decl t(s: number, p: symbol, o: number) .printsize t
    t(x, "sub", y) :- e(x, y).  t(x, "other", y) :- e(x, y).  t(x, "sub", z) :- t(x, "sub", y), t(y, "sub", z).)",
                       chain};
  CHECK(selected.expect("closure over").sizes.at("t") == pairs_of(100) + 99);
}

TEST_CASE("distances are searched for, also where subsumption carries a parent") {
  const std::string total = ".decl total(n: number) .output total\n";
  const Query plain{total +
                        ".decl d(x: number, n: number)  d(0, 0).\n"
                        "d(y, min(n + 2)) :- d(x, n), e(x, y).  total(sum(n)) :- d(_, n).",
                    chain_of_rings(10)};
  CHECK(plain.expect("in order of value").outputs.at("total") == single(2 * pairs_of(40)));
  const Query with_parent{total +
                              ".decl d(x: number, n: number, parent: number)  d(0, 0, 0).\n"
                              "d(y, n + 2, x) :- d(x, n, _), e(x, y).  d(x, n, _) <= d(x, m, _) :- m < n.\n"
                              "total(sum(p)) :- d(_, _, p).",
                          chain_of_rings(10)};
  CHECK(with_parent.expect("best values first").outputs.at("total") == single(pairs_of(39)));
}

TEST_CASE("best paths that are joined end to end are searched for along their seeds") {
  const auto total_under = [](const std::string& value, bool is_searched) {
    const Query query{fmt::format(".decl d(x: number, y: number, n: number) .decl total(n: number) .output total\n"
                                  "d(x, y, min(2)) :- e(x, y).  d(x, z, min({})) :- d(x, y, a), d(y, z, b).\n"
                                  "total(sum(n)) :- d(0, _, n).",
                                  value),
                      {{"e", chain_edges(8)}},
                      {}};
    return query.expect("in order of value", is_searched).outputs.at("total");
  };
  CHECK(total_under("a + b", true) == single(2 * pairs_of(8)));
  CHECK(total_under("max(a, b)", true) == single(2 * 7));
  CHECK(total_under("a + b + 1", false) == single(3 * pairs_of(8) - 7));
}

TEST_CASE("longest paths go in topological order, unless the steps have a cycle") {
  const std::string rules =
      ".decl d(x: number, n: number) .decl total(n: number) .output total  total(sum(n)) :- d(_, n).\n"
      "d(0, 0).  d(y, max(n + 1)) :- d(x, n), e(x, y), y != 0.";
  const Query acyclic{rules, {{"e", edges_where(n, std::less{})}}, {}};
  CHECK(acyclic.expect("along acyclic steps").outputs.at("total") == single(pairs_of(n)));
  Query cyclic = acyclic;
  cyclic.inputs["e"].insert(cyclic.inputs["e"].end(), {"100\t101", "101\t100"});
  CHECK(cyclic.expect("along acyclic steps", false).outputs.at("total") == single(pairs_of(n)));
}

TEST_CASE("ranks and successors of symbols are read from an index of their ranks") {
  // The ids are in another order than the bytes.
  Relations inputs;
  for (std::uint64_t i = 0; i < 50; ++i) inputs["name"].push_back(fmt::format("n{:02}", i * 7 % 50));
  const std::string start = ".decl name(s: symbol) .input name .decl r(s: symbol, v: ";
  const Query rank{start + "number) .output r  r(s, k) :- name(s), k = count : { name(t), t < s }.", inputs};
  const Query next{start + "symbol) .output r  r(s, u) :- name(s), u = min t : { name(t), t > s }.", inputs};
  Rows ranks;
  Rows successors;
  for (std::uint64_t i = 0; i < 50; ++i) {
    ranks.push_back(fmt::format("n{:02}\t{}", i, i));
    if (i != 49) successors.push_back(fmt::format("n{:02}\tn{:02}", i, i + 1));
  }
  CHECK(rank.expect("by their ranks").outputs.at("r") == ranks);
  CHECK(next.expect("by their ranks").outputs.at("r") == successors);
}

TEST_CASE("many sources count their hops together") {
  const Query query{
      ".decl d(x: number, y: number, n: number)  .decl total(n: number) .output total\n"
      "d(x, x, 0) :- e(x, _).  d(x, z, min(n + 2)) :- d(x, y, n), e(y, z).  total(sum(n)) :- d(_, _, n).",
      {{"e", chain_edges(70)}},
      {.tuning = {{"label-search"}}}};
  CHECK(query.expect("in order of value").outputs.at("total") == single(2 * triples_of(71)));
}

TEST_CASE("a join that several rules hold is made once") {
  const Query query{
      ".decl a(x: number, y: number) .decl b(y: number) .printsize a, b\n"
      "a(w, z) :- e(w, x), e(x, y), e(y, z).  b(d) :- e(c, d), e(a, b), e(b, c).",
      {{"e", chain_edges(100)}}};
  CHECK(query.expect("@shared").sizes == std::map<std::string, std::uint64_t>{{"a", 97}, {"b", 97}});
}

TEST_CASE("a recursion makes its records and symbols without a host step") {
  const Query query{R"(.type List = [head: number, tail: List]
    .decl walk(x: number, steps: List, text: symbol) .printsize walk  walk(0, nil, "").
    walk(y, [x, steps], cat(text, to_string(x))) :- walk(x, steps, text), e(x, y), strlen(text) < 600.
    .decl last(text: symbol) .output last  last(text) :- walk(12, _, text).)",
                    {{"e", chain_edges(5000)}},
                    {.tuning = {.hash_slots = GENERATE(std::uint64_t{0}, 1)}}};
  const Outcome outcome = run(edge_input("e") + query.rules, query.inputs, query.options);
  // The numbers below 237 have 601 digits.
  CHECK(outcome.sizes.at("walk") == 238);
  CHECK(outcome.outputs.at("last") == Rows{"01234567891011"});
  for (const RuleStatistics& rule : outcome.statistics.rules) CHECK(rule.operator_name != "host");
}

}  // namespace xlog::test
