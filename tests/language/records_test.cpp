// The least and greatest of records, `!=` with patterns, and means in a head.
#include "tests/language/answer.hpp"
#include "tests/support/catch.hpp"

namespace xlog::test {
namespace {

// Node 3 is reached at 4 km through both 1 and 2, and first by a longer road.
std::string with_roads(const std::string& rules) {
  return R"(.type Step = [km: number, via: number]  .type Path = [node: number, rest: Path]
    .type Route = [km: number, path: Path]  .type Shape = Square {side: number} | Dot {} | Named {name: symbol}
    .decl road(x: number, y: number, km: number)
    road(0, 3, 9). road(0, 2, 1). road(2, 1, 1). road(1, 3, 2). road(2, 3, 3). road(3, 4, 1). road(4, 0, 1).
  )" + rules;
}

TEST_CASE("a recursive min of records keeps the best value with its witness, however it is written") {
  const std::string rules = GENERATE(
      "r(0, [0, 0]). r(y, min([d + w, x])) :- r(x, [d, _]), road(x, y, w).",
      "r(0, [0, 0]). r(y, min(t)) :- r(x, s), s = [d, _], road(x, y, w), t = [d + w, x].",
      "r(0, [0, 0]). r(y, min([d + w, x])) :- r(x, s), s != nil, s = [d, _], road(x, y, w).",
      ".decl start(s: Step) start([0, 0]). r(0, s) :- start(s). r(y, min([d + w, x])) :- r(x, [d, _]), road(x, y, w).",
      ".decl offer(y: number, s: Step) offer(0, [0, 0]). offer(y, [d + w, x]) :- r(x, [d, _]), road(x, y, w). r(y, "
      "min(s)) :- offer(y, s).");
  CHECK(answer("y: number, s: Step", with_roads(rules)) ==
        Rows{"0\t[0, 0]", "1\t[2, 2]", "2\t[1, 0]", "3\t[4, 1]", "4\t[5, 3]"});
}

TEST_CASE("a witness may be a whole path") {
  CHECK(answer("p: Route", with_roads(R"(.decl best(y: number, r: Route) best(0, [0, nil]).
    best(y, min([d + w, [x, p]])) :- best(x, [d, p]), road(x, y, w).  r(p) :- best(4, p).)")) ==
        Rows{"[5, [3, [1, [2, [0, nil]]]]]"});
}

TEST_CASE("rules that read only the fields of a best record make no record") {
  const Outcome outcome = run(with_roads(R"(.decl best(y: number, s: Step) best(0, [0, 0]).
    best(y, min([d + w, x])) :- best(x, [d, _]), road(x, y, w).
    .decl r(y: number, via: number) .output r  r(y, x) :- best(y, [_, x]), best(x, _), y > 2.)"));
  CHECK(outcome.outputs.at("r") == Rows{"3\t1", "4\t3"});
  for (const auto& relation : outcome.statistics.relations) CHECK(relation.name.find("@host") == std::string::npos);
}

TEST_CASE("records are ordered as in the output") {
  const std::string names = R"(.type P = [s: symbol, f: float] .decl v(s: symbol, f: float)
    v("z", 1). v("z", 0.0 / 0.0). v("a", 0.0 / 0.0). v("a", 7). v("m", -1).)";
  CHECK(answer("a: P, b: P", names + "r(min([s, f]), max([s, f])) :- v(s, f).") == Rows{"[a, 7]\t[z, nan]"});
  CHECK(answer("a: P, b: P", names + "r(a, b) :- a = min [s, f] : v(s, f), b = max [s, f] : v(s, f).") ==
        Rows{"[a, 7]\t[z, nan]"});
  CHECK(answer("s: Step", with_roads("r(nil). r(min([x, x])) :- n(x).")) == Rows{"nil"});
  CHECK(answer("s: Step", with_roads("r(nil). r(max([-x, x])) :- n(x).")) == Rows{"[-1, 1]"});
  const std::string shapes =
      with_roads(R"(.decl s(s: Shape) s($Named("z")). s($Named("b")). s($Dot). s($Square(5 - x)) :- n(x).)");
  CHECK(answer("a: Shape, b: Shape", shapes + "r(min(s), max(s)) :- s(s).") == Rows{"$Square(2)\t$Named(z)"});
  CHECK(answer("a: Shape", shapes + "r(a) :- a = min s : { s(s), s != $Square(_) }.") == Rows{"$Dot"});
  CHECK(answer("a: Shape", shapes + R"(r(max(s, $Named("c"), $Dot)) :- s(s).)") == Rows{"$Named(c)", "$Named(z)"});
}

TEST_CASE("a best record stands beside other aggregates, and takes input") {
  CHECK(answer("s: Step, y: number, c: number, m: float",
               with_roads("r(max([w, x]), y, count(x), mean(w)) :- road(x, y, w), y > 1, y < 4.")) ==
        Rows{"[1, 0]\t2\t1\t1", "[9, 0]\t3\t3\t4.666666666666667"});
  CHECK(answer("y: number, s: Step, hops: number", with_roads(R"(r(0, [0, 0], 0).
    r(y, min([d + w, x]), min(h + 1)) :- r(x, [d, _], h), road(x, y, w), y > 1.)")) ==
        Rows{"0\t[0, 0]\t0", "2\t[1, 0]\t1", "3\t[4, 2]\t1", "4\t[5, 3]\t2"});
  CHECK(run(with_roads(".decl r(y: number, s: Step) .input r .output r  r(y, min([w, x])) :- road(x, y, w), y > 2."),
            {{"r", {"3\t[2, 0]", "4\t[2, 0]", "7\tnil"}}})
            .outputs.at("r") == Rows{"3\t[2, 0]", "4\t[1, 3]", "7\tnil"});
}

TEST_CASE("in a body, the best record needs no declared type, and has witnesses") {
  CHECK(pairs(with_roads("r(y, x) :- n(y), [_, x] = max [w, z] : road(z, y, w).")) == Rows{"1\t2", "2\t0", "3\t0"});
  CHECK(pairs(with_roads("r(x, y) :- _ = min [w, [x % 2]] : road(x, y, w).")) == Rows{"0\t2", "2\t1", "4\t0"});
  CHECK_THROWS_WITH(numbers("r(1) :- _ = min [x, nil] : n(x)."), has_text("name it with `as`"));
}

TEST_CASE("`!=` with a `_` in a record says that the value does not have that form") {
  const auto where = [](const std::string& test) {
    return numbers(with_roads(R"(.decl p(i: number, p: Path, s: Shape)
      p(1, nil, $Dot). p(2, [7, nil], $Square(2)). p(3, [7, [3, nil]], $Square(2)). p(4, [8, [3, nil]], $Named("4")).
      r(i) :- p(i, _p, _s), )" +
                              test + "."));
  };
  CHECK(where("_p != [7, _]") == Rows{"1", "4"});
  CHECK(where("[_, [i, _]] != _p") == Rows{"1", "2", "4"});
  CHECK(where("!(_p = [_, _])") == Rows{"1"});
  CHECK(where("!(_p != [_, nil])") == Rows{"2"});
  CHECK(where("_s != $Square(_)") == Rows{"1", "4"});
  CHECK(where("_s != $Named(_), _s != $Square(_)") == Rows{"1"});
  CHECK(where("[_s, 1] != [$Named(to_string(i)), _]") == Rows{"1", "2", "3"});
  CHECK(where("[i, _, 1] != [2, 5, _]") == Rows{"1", "3", "4"});
  CHECK_THROWS_WITH(where("i != _"), has_text("`_` is unbound"));
  CHECK_THROWS_WITH(where("_p != [_ + 1, nil]"), has_text("`_` is unbound"));
  CHECK_THROWS_WITH(where("_p != [x, _]"), has_text("`x` is unbound"));
}

TEST_CASE("a mean in the head takes each binding once, and each plain row") {
  const auto means = [](const std::string& rules) { return answer("x: number, m: float", rules); };
  CHECK(means("r(x, mean(y)) :- e(x, y).") == Rows{"1\t2.5", "2\t3"});
  CHECK(means("r(0, mean(x)) :- e(x, y); e(x, y), y > 2.") == Rows{"0\t1.3333333333333333"});
  CHECK(means("r(x, mean(y)) :- e(x, y). r(2, 4). r(2, 4.0) :- n(_). r(5, 1).") == Rows{"1\t2.5", "2\t3.5", "5\t1"});
  CHECK(means("r(x, mean(range(0.0, to_float(x)))) :- n(x).") == Rows{"1\t0", "2\t0.5", "3\t1"});
  CHECK(means(R"(.decl f(x: number, y: float)  f(1, 1.5e308). f(1, 1.7e308). f(2, 5e-324). f(3, 1.0). f(3, -1.0 / 0.0).
    r(x, mean(y)) :- f(x, y).)") == Rows{"1\t1.6e+308", "2\t5e-324", "3\t-inf"});
  CHECK(answer("a: float, n: number, b: float", "r(mean(x), count(distinct x), mean(to_float(y) * 3)) :- e(x, y).",
               {.compile = {.word_size = 32}}) == Rows{"1.3333334\t2\t8"});
  CHECK_THROWS_WITH(numbers("r(mean(x)) :- n(x)."), has_text("is a float"));
  CHECK_THROWS_WITH(means("r(1, 1). r(y, mean(m)) :- r(x, m), e(x, y)."), has_text("cannot stratify"));
}

}  // namespace
}  // namespace xlog::test
