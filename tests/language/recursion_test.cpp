// Recursion through aggregates and negation: its three forms, and what is refused.
#include <algorithm>
#include "parser/error.hpp"
#include "tests/language/answer.hpp"

namespace xlog::test {
namespace {

// The message, whether the compiler or the run gives it.
std::string error_of(const std::string& program) {
  try {
    pairs(program);
  } catch (const ProgramError& error) {
    return error.what();
  }
  return "no error";
}

std::uint64_t rows_held(const std::string& relation, const std::string& program) {
  const Outcome outcome = run(program);
  return std::ranges::find(outcome.statistics.relations, relation, &RelationStatistics::name)->rows;
}

TEST_CASE("an iteration may be raised in the head, lowered in the body, named, or spelled out") {
  const Rows doubling{"0\t1", "1\t2", "2\t4"};
  const std::string start = "r(0, 1). ";
  CHECK(pairs(start + "r(i + 1, sum(v)) :- r(i, v), e(1, _), i < 2.") == doubling);
  CHECK(pairs(start + "r(i, sum(v)) :- n(i), i < 3, r(i - 1, v), e(1, _).") == doubling);
  CHECK(pairs(start + "r(j, sum(v)) :- r(i, v), e(1, _), j = 1 + i, j <= 2.") == doubling);
  CHECK(pairs(start + "r(1, sum(2 * v)) :- r(0, v). r(2, sum(2 * v)) :- r(1, v).") == doubling);
  CHECK(pairs(start + "r(i + 1, s) :- i = range(0, 2), s = sum 2 * v : { r(j, v), j = i }.") == doubling);
}

TEST_CASE("a rule may read several iterations back") {
  CHECK(pairs("r(0, 0). r(1, 1). r(i + 1, sum(v)) :- r(i, v), i > 0, i < 6. r(i + 2, sum(v)) :- r(i, v), i < 5.") ==
        Rows{"0\t0", "1\t1", "2\t1", "3\t2", "4\t3", "5\t5", "6\t8"});
}

TEST_CASE("iterations that only an earlier relation supplies run too, however far apart") {
  CHECK(numbers("r(x) :- n(x), !r(x - 1).") == Rows{"1", "3"});
  CHECK(numbers("r(x * 1000000000000) :- n(x). r(i + 1) :- n(x), i = x * 2000000000000, !r(i).") ==
        Rows{"1000000000000", "2000000000000", "3000000000000", "4000000000001", "6000000000001"});
  CHECK(pairs("r(i, c) :- i = range(-1, 2), c = count : r(i - 1, _).") == Rows{"-1\t0", "0\t1", "1\t1"});
}

TEST_CASE("the iteration column does not wrap around") {
  const std::string step = " r(i + 1, sum(v)) :- r(i, v).";
  CHECK(pairs("r(9223372036854775806, 5)." + step) == Rows{"9223372036854775806\t5", "9223372036854775807\t5"});
  CHECK(answer("i: number, v: number", "r(2147483646, 5)." + step, {.compile = {.word_size = 32}}) ==
        Rows{"2147483646\t5", "2147483647\t5"});
}

TEST_CASE("each iteration has its own strings, choices and subsumption") {
  CHECK(answer("i: number, s: symbol", R"(r(0, "a"). r(i + 1, cat(s, to_string(i))) :- r(i, s), !r(i, "a01").)") ==
        Rows{"0\ta", "1\ta0", "2\ta01"});
  CHECK(pairs(R"(.decl pick(i: number, x: number) choice-domain i
                 pick(i, x) :- i = range(0, 3), n(x), !r(i - 1, x).
                 r(i, x) :- pick(i, x).)") == Rows{"0\t1", "1\t2", "2\t1"});
  const std::string order = GENERATE("a < b", "a < b, n(a)");
  CHECK(pairs("r(i, x) :- i = range(0, 3), n(x), !r(i - 1, x). r(i, a) <= r(i, b) :- " + order + ".") ==
        Rows{"0\t3", "1\t2", "2\t3"});
}

TEST_CASE("a division by zero counts only in an iteration where the rule matches") {
  CHECK(pairs("r(0, 6). r(i + 1, sum(v / (2 - i))) :- r(i, v), i < 2.") == Rows{"0\t6", "1\t3", "2\t3"});
  CHECK_THAT(error_of("r(0, 6). r(i + 1, sum(v / (2 - i))) :- r(i, v), i < 3."), has_text("division by zero"));
}

TEST_CASE("only the iterations that a reader can ask for are kept") {
  const auto [reader, rows] = GENERATE(table<std::string, std::uint64_t>({{"v(50, x)", 2},
                                                                          {"v(i, x), i >= 98", 6},
                                                                          {"wanted(i), v(i + 1, x)", 4},
                                                                          {"over(i), v(i, x)", 2},
                                                                          {"v(i, x), !going(i)", 2},
                                                                          {"x = count : { v(7, _) }", 2},
                                                                          {"i = max j : v(j, _), v(i, x)", 202}}));
  CAPTURE(reader);
  CHECK(rows_held("v", R"(.decl v(i: number, x: number) .decl over, going, wanted, r(i: number) .output r
      wanted(3). wanted(30). v(0, 0). v(0, 1).
      over(i) :- v(i, 101).  going(i) :- v(i, _), !over(i).
      v(i + 1, x + 1) :- v(i, x), going(i).
      r(x) :- )" + reader + ".") == rows);
}

TEST_CASE("a reader that negates several atoms of a loop sees the rows that refuse it") {
  const std::string loop = R"(.decl a, b(i: number, x: number) a(1, 1). a(1, 2).
      b(i, x) :- a(i, x). a(i + 1, x) :- b(i, x), !a(i, 9), i < 3. )";
  CHECK(numbers(loop + "r(i) :- i = range(0, 5), !a(i, _), !b(i, _).") == Rows{"0", "4"});
  CHECK(numbers(loop + "r(i) :- i = range(0, 5), !a(i, 1), !a(i, 2).") == Rows{"0", "4"});
}

TEST_CASE("one loop may read another") {
  CHECK(pairs(R"(.decl a, b(i: number, v: number)
      a(0, 1). a(i + 1, sum(2 * v)) :- a(i, v), i < 3.
      b(0, 0). b(i + 1, sum(v + w)) :- b(i, v), a(i, w).
      r(v, w) :- a(i, v), b(i, w), i > 1.)") == Rows{"4\t3", "8\t7"});
}

const std::string spread = ".decl on(x: number) on(1). r(y, count(x)) :- e(x, y), on(x). ";

TEST_CASE("a growing count passes any test that growth keeps true") {
  const std::string test =
      GENERATE("c >= 1", "c != 0", "3 - c < 3", "m = c * 10, m > 5", "to_float(c) / 4 > 0.1",
               "d = count : e(_, y), to_float(c) / to_float(d) > 0.4", "n(k), k > 0, c * k > 2", "10 + -2 * c < 9",
               "c * c > 0", "sqrt(to_float(c)) > 0.5", "3u < to_unsigned(c) + 3u");
  CAPTURE(test);
  const int word_size = GENERATE(64, 32);
  CHECK(answer("x: number, c: number", spread + "on(y) :- r(y, c), " + test + ".",
               {.compile = {.word_size = word_size}}) == Rows{"2\t1", "3\t2"});
}

TEST_CASE("a count in the body may grow too, and starts at zero") {
  CHECK(numbers("r(y) :- n(y), d = count : e(_, y), c = count : { e(x, y), r(x) }, c >= d.") == Rows{"1", "2", "3"});
  CHECK(numbers("r(y) :- n(y), c = count : { e(x, y), r(x) }, c >= 1.").empty());
}

TEST_CASE("a binding counts once, however often the value that it tests changes") {
  CHECK(pairs("r(1, 1). r(y, count(x)) :- e(x, y), r(x, c), c > 0. r(4, count(c)) :- r(3, c), c > 0.") ==
        Rows{"1\t1", "2\t1", "3\t2", "4\t1"});
  CHECK(pairs("r(1, 1). r(y, count(x)) :- (e(x, y) ; x = 3, y = 4), r(x, c), (c > 0 ; c > 1).") ==
        Rows{"1\t1", "2\t1", "3\t2", "4\t1"});
}

TEST_CASE("what is computed from a count and never tested sees only its final value") {
  CHECK(pairs("r(1, 1). r(y, count(s)) :- e(x, y), r(x, c), s = to_string(c). r(4, count(s)) :- r(3, c), s = "
              "to_string(c).") == Rows{"1\t1", "2\t1", "3\t2", "4\t1"});
}

TEST_CASE("a growing sum of floats is exact, while its table and its keys widen") {
  // Each 1 is lost unless it is added to all the others first. The strings make the ids outgrow their bits.
  const Outcome outcome =
      run(R"(.decl on(x: number, s: symbol) .decl total(s: symbol, v: float) .decl r(v: float) .output r
      on(0, "0").
      total("all", sum(v)) :- on(x, _), (x = 0, v = 9007199254740992.0 ; x = 7, v = 1e-200 ; x > 0, x <= 400, x != 7, v = 1.0).
      total(cat(s, "-", to_string(k)), sum(1.0)) :- on(_, s), k = range(0, 60).
      on(x + 1, to_string(x + 1)) :- on(x, s), x < 400, total(cat(s, "-0"), v), v > 0.5, total("all", w), w > 0.
      r(v - 9007199254740992.0) :- total("all", v).)");
  CHECK(outcome.outputs.at("r") == Rows{"400"});
}

TEST_CASE("a growing sum that overflows is an error, and one that just fits is not") {
  const std::string start = ".decl on(x: number) on(1). on(y) :- r(y, s), s > 0. r(9, sum(0)) :- on(1).\n";
  const auto with_terms = [&](const std::string& first, const std::string& later) {
    return start + "r(0, sum(v)) :- on(x), (x = 1, v = " + first + " ; x != 1, v = " + later + ").";
  };
  CHECK(pairs(with_terms("9223372036854775806", "1")) == Rows{"0\t9223372036854775807", "9\t0"});
  CHECK_THAT(error_of(with_terms("9223372036854775807", "1")), has_text("sum for 'r' overflows"));
  // Four such terms wrap around to zero.
  CHECK_THAT(error_of(start + "r(0, sum(4611686018427387904)) :- on(1), k = range(0, 4)."), has_text("overflows"));
  const RunOptions narrow{.compile = {.word_size = 32}};
  CHECK(answer("x: number, c: number", with_terms("2147483646", "1"), narrow) == Rows{"0\t2147483647", "9\t0"});
  CHECK_THROWS_WITH(answer("x: number, c: number", with_terms("2147483647", "1"), narrow), has_text("overflows"));
}

TEST_CASE("a test of a growing count does not wrap around") {
  const auto [word_size, greatest] =
      GENERATE(table<int, std::string>({{64, "9223372036854775807"}, {32, "2147483647"}}));
  const std::string test = GENERATE("c + g > 0", "m = c * g * 2, m > 0", "-g - c - c < 0", "-(-g - c) > 0",
                                    "to_number(to_unsigned(c) + to_unsigned(g)) > 0");
  CAPTURE(test);
  CHECK(answer("x: number, c: number", spread + "on(y) :- r(y, c), g = " + greatest + ", " + test + ".",
               {.compile = {.word_size = word_size}}) == Rows{"2\t1", "3\t2"});
}

TEST_CASE("a negative term of a growing sum names its rule") {
  const std::string start = ".decl on(x: number) on(1). on(y) :- r(y, s), s > 0.\n";
  CHECK_THAT(error_of(start + "r(y, sum(4 - x * y)) :- e(x, y), on(x)."),
             has_text("program.dl:3:1") && has_text("'r' adds the term -2"));
  CHECK_THAT(error_of(start + "r(y, 1) :- e(_, y), 0 < sum x - 2 : { e(x, y), on(x) }."), has_text("the term -1"));
  CHECK_THAT(error_of(start + "r(9, -4). r(y, count(x)) :- e(x, y), on(x)."), has_text("the term -4"));
  // No binding that the recursion reaches has one.
  CHECK(pairs(start + "r(y, sum(y - 3 * x + 1)) :- e(x, y), on(x).") == Rows{"2\t0", "3\t1"});
}

TEST_CASE("a negative partial sum keeps its sign when a tiny term comes later") {
  CHECK(answer("x: number, v: float", R"(r(3, -2.5).  r(x, sum(v)) :- e(x, y), r(y, v).
      r(1, sum(v * 0.000000000000000000000000000001)) :- r(2, v).)") == Rows{"1\t-5", "2\t-2.5", "3\t-2.5"});
}

TEST_CASE("a sum over acyclic data waits for all that feeds it") {
  const int word_size = GENERATE(64, 32);
  const auto totals = [&](const std::string& rules) {
    return answer("x: number, v: number", "r(3, 10). " + rules, {.compile = {.word_size = word_size}});
  };
  CHECK(totals("r(x, sum(v - 15)) :- e(x, y), r(y, v).") == Rows{"1\t-25", "2\t-5", "3\t10"});
  CHECK(totals("r(x, sum(w)) :- e(x, y), r(y, v), w = v * y. r(2, 1).") == Rows{"1\t92", "2\t31", "3\t10"});
  CHECK(totals("r(x, sum(v)) :- (e(x, y) ; n(x), n(y), x < y), r(y, v).") == Rows{"1\t20", "2\t10", "3\t10"});
  CHECK(
      totals(".decl best(x: number, v: number) best(x, max(v)) :- e(x, y), r(y, v). r(x, sum(v + 1)) :- best(x, v).") ==
      Rows{"1\t12", "2\t11", "3\t10"});
  CHECK(totals("r(x, sum(v * 65536)) :- e(x, y), r(y, v).")[0] == (word_size == 32 ? "1\t655360" : "1\t42950328320"));
}

TEST_CASE("a cycle in the data names rows on it, and none that only depends on it") {
  const std::string program =
      ".decl uses(a: number, b: number) uses(0, 5). uses(5, 6). uses(6, 7). uses(7, 6). uses(7, 9). r(9, 1).\n"
      "r(a, sum(c)) :- uses(a, b), r(b, c).";
  CHECK_THAT(error_of(program),
             has_text("program.dl:3:1") && has_text("r(6, _) -> r(7, _) -> r(6, _)") && !has_text("r(5"));
  // It comes before what the missing rows would cause.
  CHECK_THAT(error_of(".decl mean(m: number) .output mean mean(1 / c) :- c = count : r(0, _). " + program),
             has_text("has a cycle"));
}

TEST_CASE("any other cycle is refused, with the nearest form and what spoils it") {
  const auto [program, form, reason] = GENERATE(table<std::string, std::string, std::string>({
      {"r(x, y) :- e(x, y), !r(y, x).", "an iteration column", "no rule raises a column"},
      {"r(i + 1, sum(v)) :- r(i, v), !r(0, 5).", "an iteration column",
       "column 'x' of 'r' in the head is not column 'x'"},
      {"r(i - 1, sum(v)) :- r(i, v), v > 0.", "an iteration column", "is less than"},
      {"r(i + 1, v) :- r(i, v), !r(i + 1, 0).", "an iteration column", "stays within one value of column 'x'"},
      {"r(i + 1, v) :- r(i, _), v = min w : r(_, w).", "an iteration column", "plus a constant"},
      {"r(i + 1, v) :- v = min w : r(i, w).", "an iteration column", "write min or max in the head"},
      {".limitsize r(n=5) r(i + 1, v) :- r(i, v), !r(i, 0).", "an iteration column", "size limit"},
      {spread + "on(y) :- r(y, c), c < 2.", "only grows", "'c' is in a condition that could turn false"},
      {spread + "on(y) :- r(y, c), c = 2.", "only grows", "'c' is in a condition that could turn false"},
      {spread + "on(y) :- r(y, c), n(k), c * k > 2.", "only grows", "may be negative"},
      {spread + "on(y) :- r(y, c), n(k), m = count : { on(_), k > 0 }, c * k + m > 0.", "only grows",
       "may be negative"},
      {spread + "on(y) :- r(y, c), 10 / c < 6.", "only grows", "could turn false"},
      {spread + "on(y) :- r(y, c), to_unsigned(c) - 5u > 10u.", "only grows", "wraps around below zero"},
      {spread + "on(y) :- r(y, c), m = 1u - to_unsigned(c), m < 1u.", "only grows", "wraps around below zero"},
      {spread + "on(y) :- r(y, c), to_unsigned(c - 5) > 10u.", "only grows", "wraps around below zero"},
      {".decl c(n: number) c(count(x)) :- r(x, _). r(x + 1, 0) :- r(x, _), c(k), k < 5.", "only grows",
       "could turn false"},
      {spread + "on(y) :- r(y, c), s = to_string(c).", "only grows", "'s' can both rise and fall"},
      {"r(1, 1). r(y, count(x)) :- e(x, y), (r(x, c) ; r(y, c)), c > 0.", "only grows", "give 'c' different"},
      {"r(1, 1). r(y, count(x)) :- e(x, y), r(x, c), (m = c + 1 ; m = 2), m > 0.", "only grows", "give 'm' different"},
      {spread + "on(y) :- r(y, 2).", "only grows", "must equal a given value"},
      {spread + "on(y) :- r(y, c), n(c).", "only grows", "'c' is looked up in 'n'"},
      {spread + "\non(c) :- r(_, c).", "only grows", "on line 3, the aggregated value 'c' goes into 'on'"},
      {"r(x, sum(v)) :- e(x, y), r(y, v), v < 9.", "acyclic data", "'v' is tested"},
      {"r(v, sum(v)) :- r(_, v).", "acyclic data", "decides the group"},
      {".decl s(x: number, v: number) s(x, v) :- r(x, v). r(x, sum(v)) :- e(x, y), s(y, v).", "acyclic data",
       "'s' has no aggregate"},
      {"r(x, s) :- n(x), s = sum v : { e(x, y), r(y, v) }.", "acyclic data", "write it in the head"},
  }));
  CAPTURE(program);
  CHECK_THAT(error_of(program), has_text("cannot stratify") && has_text(form + ", but") && has_text(reason));
}

}  // namespace
}  // namespace xlog::test
