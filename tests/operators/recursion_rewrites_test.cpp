// The rewrites of closures, best values and other recursions.
#include "tests/operators/rewrites.hpp"

namespace xlog::test::rewrites {

TEST_CASE("a set that moves along a closure follows its steps") {
  const Query query{reach + R"(
    .decl has(x: number, y: number) .printsize has
    has(-1, x) :- e(x, _), x % 4 = 0.
    has(s, z) :- has(s, y), reach(y, z).)",
                    chain_of_rings(5)};
  CHECK(query.expect("has(s, y), e(y, z)").sizes.at("has") == 20);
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

TEST_CASE("many sources count their hops together") {
  const Query query{
      ".decl d(x: number, y: number, n: number)  .decl total(n: number) .output total\n"
      "d(x, x, 0) :- e(x, _).  d(x, z, min(n + 2)) :- d(x, y, n), e(y, z).  total(sum(n)) :- d(_, _, n).",
      {{"e", chain_edges(70)}},
      {.tuning = {{"label-search"}}}};
  CHECK(query.expect("in order of value").outputs.at("total") == single(2 * triples_of(71)));
}

TEST_CASE("the labels of many sources are packed into cells of any width") {
  const std::uint64_t step = GENERATE(0ULL, 1ULL, 3ULL, 900ULL, 1ULL << 24, 1ULL << 40);
  const std::string aggregate = GENERATE("min(n + ", "max(n - ");
  const Query query{
      ".decl d(x: number, y: number, n: number)  .decl total(n: number) .output total\n"
      "d(x, x, 0) :- e(x, _).  total(sum(max(n, -n))) :- d(_, _, n).\n"
      "d(x, z, " +
          aggregate + std::to_string(step) + ")) :- d(x, y, n), e(y, z).",
      {{"e", chain_edges(70)}},
      {.tuning = {.operators = {"label-search"}, .slice_work = 20}}};
  CHECK(query.expect("in order of value").outputs.at("total") == single(step * triples_of(71)));
}

TEST_CASE("the best value beyond a closure's end flows along its steps") {
  const auto total = [](const std::string& rest, bool is_taken) {
    const Query query{reach + ".decl v(x: number, n: number)  v(y, 100 - y) :- e(_, y).\n" +
                          ".decl m(x: number, n: number)  m(x, max(n)) :- reach(x, y), v(y, n)" + rest +
                          ".\n.decl r(n: number) .output r  r(sum(n)) :- m(_, n).",
                      {{"e", chain_edges(10)}}};
    return query.expect("@best", is_taken).outputs.at("r");
  };
  CHECK(total("", true) == single(900 - pairs_of(10)));
  CHECK(total(", y > x + 1", false) == single(800 - (pairs_of(10) - 1)));
}

TEST_CASE("what hangs on a closure's end goes back along its steps") {
  const auto rows = [](const std::string& rules, const std::string& role, bool is_taken = true) {
    const Query query{reach + ".decl v(x: number, n: number)  v(y, y % 4) :- e(_, y).\n" +
                          ".decl r(x: number, n: number) .printsize r\n" + rules,
                      {{"e", chain_edges(10)}}};
    return query.expect(role, is_taken).sizes.at("r");
  };
  CHECK(rows("r(x, 0) :- reach(x, y), v(y, 3).", "@leads") == 7);
  CHECK(rows("r(x, 0) :- reach(x, y), reach(y, z), z < 5.", "@leads") == 3);
  CHECK(rows("r(x, n) :- reach(x, y), v(y, n).", "@leads") == 6 * 4 + 3 + 2 + 1);
  CHECK(rows("r(x, n) :- v(x, n), reach(x, y), v(y, m), n < m.", "@best") == 6);
  CHECK(rows("r(x, n) :- e(x, 8), reach(x, y), v(y, n).", "@leads", false) == 2);
  CHECK(rows("r(x, n) :- v(x, n), reach(x, y), v(y, n).", "@leads", false) == 5);
}

TEST_CASE("a closure with empty paths is answered from its steps, for the nodes where it begins") {
  const auto total = [](const std::string& rules, bool is_taken = true) {
    const Query query{".decl p(x: number, y: number)  p(x, x) :- e(x, _), x % 3 = 0.\n" + rules +
                          ".decl m(x: number, y: number)  m(x, max(y)) :- p(x, y).\n"
                          ".decl r(n: number) .output r  r(sum(y)) :- m(_, y).",
                      {{"e", chain_edges(10)}}};
    return query.expect("@best", is_taken).outputs.at("r");
  };
  CHECK(total("p(x, z) :- p(x, y), e(y, z).") == single(3 * 9));
  CHECK(total("p(x, z) :- e(x, y), p(y, z).") == single(7 * 6));
  CHECK(total("p(x, z) :- p(x, y), e(z, y).  p(x, z) :- p(x, y), e(y, z).") == single(3 * 9));
  CHECK(total("p(x, y) :- e(x, y).  p(x, z) :- p(x, y), e(y, z).") == single(9 * 9));
  CHECK(total("p(x, z) :- p(x, y), e(z, y).  p(x, z) :- e(x, y), p(y, z).", false) == single(7 * 6));
}

TEST_CASE("a sum over a closure visits the pairs of one node of each strong component") {
  const auto total = [](const std::string& rule, bool is_taken) {
    const Query query{reach + ".decl w(x: number, v: number)  w(y, y / 4) :- e(_, y).\n" +
                          ".decl s(x: number, n: number)  .decl r(n: number) .output r  r(sum(n)) :- s(_, n).\n" + rule,
                      chain_of_rings(20),
                      {.tuning = {.operators = {"rewrites", "bit-closure"}, .slice_work = 64}}};
    const Outcome outcome = query.expect("equal sets", is_taken);
    CHECK(std::ranges::any_of(outcome.log, [](const auto& line) { return line.starts_with("equal sets"); }) ==
          is_taken);
    return outcome.outputs.at("r");
  };
  // The nodes of ring k are reached from the rings up to k.
  CHECK(total("s(x, sum(v)) :- reach(x, y), w(y, v).", true) == single(16 * 2 * triples_of(21)));
  CHECK(total("s(y, sum(v)) :- reach(x, y), w(x, v).", true) == single(16 * triples_of(21)));
  CHECK(total("s(0, count(x)) :- reach(x, y), w(y, b), x < 4 * b.", true) == single(16 * pairs_of(20)));
  CHECK(total("s(x, sum(v)) :- reach(x, y), w(y, v), x / 4 = y / 4.", false) == single(16 * pairs_of(20)));
}

TEST_CASE("one end of a closure is replaced by its labels before the other is joined") {
  const auto size_of = [](const std::string& rule, bool is_taken) {
    const Query query{reach + ".printsize reach  .decl ring(x: number, k: number)  ring(x, x / 4) :- e(x, _).\n" +
                          ".decl r(a: number, b: number) .printsize r\n" + rule,
                      chain_of_rings(20),
                      {.tuning = {.operators = {"rewrites", "bit-closure"}, .slice_work = 64}}};
    return query.expect("same labels", is_taken).sizes.at("r");
  };
  CHECK(size_of("r(a, b) :- reach(x, y), ring(x, a), ring(y, b).", true) == pairs_of(21));
  CHECK(size_of("r(a, b) :- reach(x, y), ring(x, a), ring(y, b), a + 2 < b.", true) == pairs_of(18));
  CHECK(size_of("r(a, b) :- reach(x, y), ring(x, a), ring(y, b), y < x.", true) == 20);
  // Neither end can be settled without the other's label.
  CHECK(size_of("r(a, b) :- reach(x, y), ring(x, a), ring(y, b), x < 4 * b, 4 * a < y.", false) == pairs_of(20));
}

TEST_CASE("the pairs of a strong component are not listed to be counted") {
  const Query query{reach +
                        ".decl same(x: number, y: number)  same(x, y) :- reach(x, y), reach(y, x).\n"
                        ".decl r(n: number) .output r  r(count(x)) :- same(x, _).",
                    chain_of_rings(10)};
  CHECK(query.expect("same(", false).outputs.at("r") == single(160));
}

TEST_CASE("the most probable paths are searched in order of value, unless a factor is negative") {
  const auto at_the_end = [](const std::string& factor, bool is_searched) {
    const Query query{".decl w(x: number, y: number, q: float)  w(x, y, " + factor + ") :- e(x, y).\n" +
                          ".decl p(x: number, v: float)  p(0, 1024.0).  p(y, max(v * q)) :- p(x, v), w(x, y, q).\n" +
                          ".decl r(v: float) .output r  r(v) :- p(7, v).",
                      {{"e", chain_edges(8)}},
                      {}};
    const Outcome outcome = query.expect("in order of value");
    CHECK((std::ranges::count(outcome.statistics.rules, "label-search", &RuleStatistics::operator_name) != 0) ==
          is_searched);
    return outcome.outputs.at("r");
  };
  CHECK(at_the_end("0.5", true) == Rows{"8"});
  CHECK(at_the_end("-0.5", false) == Rows{"-8"});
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

}  // namespace xlog::test::rewrites
