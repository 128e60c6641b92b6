#include "tests/lower/results.hpp"

namespace xlog::test {
namespace {

std::string quotients(const std::string& rule) {
  return rows_of_r(R"(.decl t(a: number, b: number, s: symbol)  t(6, 0, "zero"). t(6, 2, "two"). t(6, 3, "three").
                      .decl odd(b: number) odd(3).  .decl nought(b: number) nought(0).
                      .decl r(x: number))" +
                   rule);
}

TEST_CASE("a zero divisor is an error unless the rest of the body rules the binding out") {
  CHECK_THROWS_WITH(quotients("r(a / b) :- t(a, b, _)."), has_text("division by zero"));
  CHECK(quotients("r(q) :- t(a, b, _), q = a / b, b != 0.") == "2; 3");
  CHECK(quotients("r(a % b) :- t(a, b, _), odd(b).") == "0");
  CHECK(quotients("r(a / b) :- t(a, b, _), !nought(b).") == "2; 3");
  CHECK(quotients("r(a / b) :- t(a, b, s), strlen(s) != 4.") == "2; 3");
  CHECK(quotients("r(a / b) :- t(a, b, _), 0 = count : { nought(b) }.") == "2; 3");
  CHECK(quotients("r(a / b) :- t(a, b, _), a / (b + 1) < 6.") == "2; 3");
}

TEST_CASE("a step that may itself fail, or an empty range, rules a zero divisor out too") {
  CHECK(quotients("r(a / b) :- t(a, b, _), 0 < to_number(to_string(b)).") == "2; 3");
  CHECK(quotients("r(q) :- t(a, b, _), q = a / b, q > 2, 0 < to_number(to_string(b)).") == "3");
  CHECK(quotients("r(a / b) :- t(a, b, _), odd(_), n = range(0, b, 1).") == "2; 3");
  CHECK(quotients("r(b) :- t(a, b, _), n = range(0, b, 1), s = to_string(a % b).") == "2; 3");
  CHECK(quotients("r(b) :- t(a, b, _), strlen(to_string(a / b)) = 1, 0 < to_number(to_string(b)).") == "2; 3");
  CHECK(quotients("r(a / b) :- t(a, b, _), 0 < sum 9 / n : { odd(n), n <= b + 1, b != 0 }.") == "2; 3");
  CHECK_THROWS_WITH(quotients("r(a / b) :- t(a, b, _), 0 <= to_number(to_string(b))."), has_text("division by zero"));
  CHECK_THROWS_WITH(quotients("r(a / b) :- t(a, b, _), odd(_), n = range(-1, b, 1)."), has_text("division by zero"));
}

TEST_CASE("what needs the quotient cannot rule a zero divisor out") {
  CHECK_THROWS_WITH(quotients("r(q) :- t(a, b, _), q = a / b, q > 100."), has_text("division by zero"));
  CHECK_THROWS_WITH(quotients("r(a / b) :- t(a, b, _), a / (b * 2) > 100."), has_text("division by zero"));
  CHECK_THROWS_WITH(quotients("r(strlen(to_string(a / b))) :- t(a, b, _)."), has_text("division by zero"));
  CHECK_THROWS_WITH(quotients("r(c) :- t(a, b, _), q = a / b, c = count : { odd(q) }."), has_text("division by zero"));
  CHECK_THROWS_WITH(quotients("r(a) :- t(a, b, _), _ = a / b."), has_text("division by zero"));
  CHECK_THROWS_WITH(quotients("r(q) :- t(a, b, _), q = a / b, q < q."), has_text("division by zero"));
  CHECK_THROWS_WITH(quotients("r(1 / 0)."), has_text("division by zero"));
}

TEST_CASE("an aggregate divides only for the groups that its rule asks for") {
  CHECK(quotients("r(s) :- odd(b), s = sum q : { t(a, b, _), q = a / b }.") == "2");
  CHECK(quotients("r(s) :- odd(4), s = sum a / b : { t(a, b, _) }.").empty());
  CHECK_THROWS_WITH(quotients("r(s) :- s = sum a / b : { t(a, b, _) }."), has_text("division by zero"));
}

TEST_CASE("a rule with many divisors still tells an error from a guarded binding") {
  std::string sum = "a / b";
  for (int i = 1; i < 12; ++i) sum += " + a / (b + " + std::to_string(i * 10) + ")";
  CHECK(quotients("r(" + sum + ") :- t(a, b, _), !nought(b).") == "2; 3");
  CHECK_THROWS_WITH(quotients("r(" + sum + ") :- t(a, b, _)."), has_text("division by zero"));
}

TEST_CASE("a 32-bit word wraps after every operator") {
  RunOptions narrow;
  narrow.compile.word_size = 32;
  CHECK(rows_of_r(R"(.decl a(x: number) a(2147483647).
                     .decl r(a: number, b: number, c: number, d: number, u: unsigned)
                     r((x + 1) / 2, x * x, -x bshru 28, 1 bshl 33, to_unsigned(-x)) :- a(x).)",
                  {}, narrow) == "-1073741824 1 8 2 2147483649");
}

}  // namespace
}  // namespace xlog::test
