#include <algorithm>

#include "planner/ir/print.hpp"
#include "tests/lower/results.hpp"

namespace xlog::test {
namespace {

// One triangle 1 2 3, with a tail. Node 5 has no edge.
const std::string small_graph = R"(
  .decl e(x: number, y: number)  e(1, 2). e(1, 3). e(2, 3). e(3, 4).
  .decl n(x: number)             n(1). n(2). n(3). n(5).
)";

std::string pairs_over_graph(const std::string& rules) {
  return rows_of_r(small_graph + ".decl r(x: number, v: number)\n" + rules);
}

TEST_CASE("an outer variable stays bound where only a trivial condition mentions it") {
  CHECK(rows_of_r(R"(.decl e(x: number, y: number) e(1, 2). e(3, 4).
                     .decl r(m: number, n: number)
                     r(m, n) :- m = max b : { e(_, b) }, n = count : { y = y }, e(x, y).)") == "4 1");
}

TEST_CASE("an empty group counts and sums to zero, and has no least, greatest or mean") {
  CHECK(pairs_over_graph("r(x, c) :- n(x), c = count : { e(x, _) }.") == "1 2; 2 1; 3 1; 5 0");
  CHECK(pairs_over_graph("r(x, c) :- n(x), c = sum y : { e(x, y) }.") == "1 5; 2 3; 3 4; 5 0");
  CHECK(pairs_over_graph("r(x, c) :- n(x), c = min y : { e(x, y) }.") == "1 2; 2 3; 3 4");
  CHECK(pairs_over_graph("r(x, c) :- n(x), c = max y : { e(x, y) }.") == "1 3; 2 3; 3 4");
  CHECK(rows_of_r(small_graph + ".decl r(x: number, m: float) r(x, m) :- n(x), m = mean to_float(y) : { e(x, y) }.") ==
        "1 2.5; 2 3; 3 4");
  CHECK(pairs_over_graph("r(0, c) :- c = count : { e(x, x) }.") == "0 0");
}

TEST_CASE("conditions on a count hold whether or not they exclude zero") {
  const std::string rule = "r(x, c) :- n(x), c = count : { e(x, y), e(y, z) }, ";
  CHECK(pairs_over_graph(rule + "c > 0.") == "1 2; 2 1");
  CHECK(pairs_over_graph(rule + "c > 1.") == "1 2");
  CHECK(pairs_over_graph(rule + "c >= 2.") == "1 2");
  CHECK(pairs_over_graph(rule + "c >= 0.") == "1 2; 2 1; 3 0; 5 0");
  CHECK(pairs_over_graph(rule + "c != 1.") == "1 2; 3 0; 5 0");
  CHECK(pairs_over_graph(rule + "c != 0, x != 1.") == "2 1");
  CHECK(pairs_over_graph("r(x, c) :- n(x), c = sum y - 3 : { e(x, y) }, c != 0.") == "1 -1; 3 1");
}

TEST_CASE("an aggregate over several atoms counts only its named variables") {
  CHECK(pairs_over_graph("r(0, c) :- c = count : { n(x), e(x, _) }.") == "0 3");
  CHECK(pairs_over_graph("r(0, c) :- c = count : { n(x), e(x, y) }.") == "0 4");
  CHECK(pairs_over_graph("r(0, c) :- c = sum x : { n(x), e(x - 1, _), n(_) }.") == "0 5");
  CHECK(pairs_over_graph(R"(.type P = [a: number, b: number]  .decl p(p: P)  p([x, y]) :- e(x, y).
                            .decl s(a: number, b: number) eqrel  s(1, 2). s(3, 3).
                            r(0, c) :- c = count : { p([x, _]), s(x, _), s(_, _) }.)") == "0 4");
}

TEST_CASE("an aggregate sees outer variables that its own body does not bind") {
  CHECK(pairs_over_graph("r(x, c) :- n(x), c = count : { n(y), y < x }.") == "1 0; 2 1; 3 2; 5 3");
  CHECK(pairs_over_graph("r(x, c) :- n(x), c = sum x * y : { n(y), !e(x, y) }.") == "1 6; 2 16; 3 33; 5 55");
  CHECK(pairs_over_graph("r(x, c) :- e(x, _), c = count : { i = range(0, x) }.") == "1 1; 2 2; 3 3");
}

TEST_CASE("aggregates nest, feed each other and give witnesses") {
  CHECK(pairs_over_graph("r(x, s) :- n(x), s = sum c : { e(x, y), c = count : { e(_, y) } }.") == "1 3; 2 2; 3 1; 5 0");
  CHECK(pairs_over_graph("r(m, c) :- m = max x : { e(x, _) }, c = count : { e(_, m) }.") == "3 2");
  CHECK(pairs_over_graph("r(w, m) :- m = min y - w : { e(w, y) }.") == "1 1; 2 1; 3 1");
  CHECK(pairs_over_graph("r(y, w) :- n(y), _ = max w * 2 : { e(w, y) }.") == "2 1; 3 2");
}

TEST_CASE("a long chain of aggregates in one rule stays a chain of short rules") {
  std::string rule = "r(x0, x60) :- n(x0)";
  for (int i = 0; i < 60; ++i)
    rule += ", x" + std::to_string(i + 1) + " = count : { n(y), y <= x" + std::to_string(i) + " }";
  CHECK(pairs_over_graph(rule + ".") == "1 1; 2 2; 3 3; 5 3");
  const Program program = lowered(small_graph + ".decl r(x: number, v: number)" + rule + ".");
  CHECK(std::ranges::count_if(program.rules, [](const Rule& r) { return r.atoms.size() > 20; }) == 1);
}

TEST_CASE("a recursive rule may aggregate a lower relation") {
  CHECK(pairs_over_graph("r(1, 0). r(y, t + c) :- r(x, t), e(x, y), c = count : { e(_, y) }.") ==
        "1 0; 2 1; 3 2; 3 3; 4 3; 4 4");
  CHECK(pairs_over_graph("r(0, 0). r(i + 1, c) :- r(i, _), i < 4, c = count : { e(x, y), e(y, z), x <= i }.") ==
        "0 0; 1 0; 2 2; 3 3; 4 3");
}

TEST_CASE("head aggregates range over distinct bindings") {
  CHECK(pairs_over_graph("r(y, count(y)) :- e(_, y).") == "2 1; 3 2; 4 1");
  CHECK(pairs_over_graph("r(0, count(distinct y)) :- e(_, y).") == "0 3");
  CHECK(pairs_over_graph("r(x, count(y)) :- e(x, y), (y > 2 ; x < 3).") == "1 2; 2 1; 3 1");
  CHECK(pairs_over_graph("r(x, count(y)) :- e(x, y), y > 2.  r(x, count(y)) :- e(x, y), x < 3.") == "1 3; 2 2; 3 1");
  CHECK(pairs_over_graph("r(0, sum(x)) :- e(x, _) ; n(x).") == "0 18");
}

TEST_CASE("facts, input and plain rules each add their distinct rows") {
  CHECK(pairs_over_graph("r(x, sum(y)) :- e(x, y).  r(1, 100). r(x, 100) :- e(x, _), x < 3.") == "1 105; 2 103; 3 4");
  CHECK(rows_of_r(small_graph + ".decl r(x: number, v: number) .input r  r(x, count(y)) :- e(x, y).",
                  {{"r", {"1\t10", "1\t10", "9\t1"}}}) == "1 12; 2 1; 3 1; 9 1");
}

TEST_CASE("a head holds several aggregates") {
  CHECK(rows_of_r(small_graph + R"(.decl r(c: number, d: number, lo: number, s: number, g: number)
                                   r(count(x), count(distinct x), min(y), sum(y), y % 2) :- e(x, y).)") ==
        "2 2 2 6 0; 2 2 3 6 1");
}

TEST_CASE("min and max may be recursive, and only a monotone one may leave plain rounds") {
  const std::string start = small_graph + ".decl r(x: number, v: number) r(1, 0).";
  const std::string shortest = start + "r(y, min(d + y)) :- r(x, d), e(x, y), d < 100.";
  CHECK(rows_of_r(shortest) == "1 0; 2 2; 3 3; 4 7");
  CHECK_FALSE(lowered(shortest).strata.back().plain_rounds);
  CHECK(lowered(start + "r(y, min(5 - d)) :- r(x, d), e(x, y).").strata.back().plain_rounds);
  CHECK(lowered(start + "r(y, min(d + 1)) :- r(x, d), e(x, y), d > 3.").strata.back().plain_rounds);
}

TEST_CASE("a count over a join is one rule, in body form as in head form") {
  const std::string edges = ".decl e(x: number, y: number) .input e  .decl r(x: number, c: number)";
  const Program head = lowered(edges + "r(x, count(z)) :- e(x, y), e(y, z), e(x, z).");
  const Program body = lowered(edges + R"(.decl node(x: number)  node(x) :- e(x, _).
                                          r(x, c) :- node(x), c = count : { e(x, y), e(y, z), e(x, z) }, c > 0.)");
  CHECK(head.rules.size() == 1);
  CHECK(to_string(body) == to_string(head));
}

TEST_CASE("sums wrap at the word size") {
  RunOptions narrow;
  narrow.compile.word_size = 32;
  const std::string big = ".decl a(x: number) a(2147483647). a(2). .decl r(x: number)";
  CHECK(rows_of_r(big + "r(s) :- s = sum x : { a(x) }.", {}, narrow) == "-2147483647");
  CHECK(rows_of_r(big + "r(sum(x)) :- a(x).", {}, narrow) == "-2147483647");
  CHECK(rows_of_r(big + "r(sum(x)) :- a(x).") == "2147483649");
}

TEST_CASE("cycles through negation or aggregation, and disagreeing heads, are located errors") {
  const std::string start = ".decl r(x: number) .decl s(x: number)\ns(x) :- r(x).\n";
  CHECK_THROWS_WITH(lowered(start + "r(1) :- !s(1)."), has_text("program.dl:3:") && has_text("r -> s -> r"));
  CHECK_THROWS_WITH(lowered(start + "r(m) :- m = min x : { s(x) }."), has_text("subsumption"));
  CHECK_THROWS_WITH(lowered(start + "r(count(x)) :- s(x)."), has_text("counted or summed inside"));
  CHECK_THROWS_WITH(lowered(start + "r(min(x)) :- s(x).\nr(max(x)) :- s(x)."),
                    has_text("program.dl:4:") && has_text("line 3"));
}

TEST_CASE("a rule that plainly never matches closes a recursion as any other does") {
  const std::string never = GENERATE("v > v", "1 = 2", "v > 100");
  CHECK(rows_of_r(R"(.decl least(v: number) least(min(2)). least(min(1)) :- least(_).
                     .decl r(v: number) r(v) :- least(v).
                     least(min(v)) :- r(v), )" +
                  never + ".") == "1; 2");
}

}  // namespace
}  // namespace xlog::test
