// The functors of mathematics, and those on strings.
#include <fmt/format.h>

#include <cmath>
#include <cstdlib>
#include <random>

#include "tests/language/answer.hpp"
#include "tests/support/catch.hpp"

namespace xlog::test {
namespace {

Rows floats(const std::string& program) { return answer("x: float", program); }

// Of every magnitude, and those at which a reduction of the argument cancels most.
std::vector<double> awkward_floats() {
  std::vector<double> all{0x1.6ac5b262ca1ffp+849,
                          0x1.921fb54442d18p+0,
                          0x1.921fb54442d18p+1,
                          1e22,
                          0x1.fffffffffffffp+1023,
                          0x1p-1074,
                          0x1.0000000000001p+0,
                          0x1.fffffffffffffp-1,
                          0.785,
                          709.78,
                          -745.1,
                          -720};
  std::mt19937_64 random(1);
  std::uniform_real_distribution<double> mantissa(-2, 2);
  for (int exponent = -1070; exponent < 1023; ++exponent) all.push_back(std::ldexp(mantissa(random), exponent));
  for (int i = 0; i < 3000; ++i) all.push_back(std::ldexp(mantissa(random), i % 12 - 2));
  return all;
}

TEST_CASE("exp, log, sin and cos are within a little over half a unit in the last place") {
  using Exact = long double (*)(long double);
  const auto [name, exact] =
      GENERATE(table<std::string, Exact>({{"exp", expl}, {"log", logl}, {"sin", sinl}, {"cos", cosl}}));
  const std::vector<double> arguments = awkward_floats();
  Rows given;
  given.reserve(arguments.size());
  for (const double x : arguments) given.push_back(fmt::format("{}\t{}", given.size(), x));
  const Rows rows =
      run(".decl v, r(i: number, x: float) .input v .output r  r(i, " + name + "(x)) :- v(i, x).", {{"v", given}})
          .outputs.at("r");
  REQUIRE(rows.size() == arguments.size());
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const double found = std::strtod(rows[i].c_str() + rows[i].find('\t'), nullptr);
    const long double wanted = exact(arguments[i]);
    const auto rounded = static_cast<double>(wanted);
    const double unit = std::nextafter(std::abs(rounded), INFINITY) - std::abs(rounded);
    // A subnormal result is rounded twice.
    const bool is_close = std::abs(found - wanted) <= (std::isnormal(rounded) ? 0.52L : 1) * unit;
    if (!is_close && found != rounded && !(std::isnan(found) && std::isnan(rounded)))
      FAIL(fmt::format("{}({}) gives {}, not {}", name, arguments[i], found, rounded));
  }
}

// The constants are computed on the host, and the rest by the backend.
TEST_CASE("a function gives the same bits in a join as for a constant") {
  const std::string name = GENERATE("exp", "log", "sin", "cos", "sqrt", "round");
  const std::vector<double> arguments = awkward_floats();
  std::string program = ".decl v(x: float, y: float)\n";
  for (std::size_t i = 0; i < arguments.size(); i += 7)
    program += fmt::format("v({0:e}, {1}({0:e})).\n", arguments[i], name);
  CHECK(floats(program + "r(x) :- v(x, y), y != " + name + "(x).  r(-1) :- v(x, " + name + "(x)).") == Rows{"-1"});
}

TEST_CASE("the functions at the ends of their domains") {
  const auto of = [](const std::string& call) {
    return answer("i: number, x: float",
                  ".decl v(i: number, x: float) v(1, -1.0 / 0.0). v(2, -1). v(3, 0). v(4, 1.0 / 0.0). v(5, 0.0 / 0.0)."
                  "r(i, " +
                      call + ") :- v(i, x).");
  };
  CHECK(of("log(x)") == Rows{"1\tnan", "2\tnan", "3\t-inf", "4\tinf", "5\tnan"});
  CHECK(of("sqrt(x)") == Rows{"1\tnan", "2\tnan", "3\t0", "4\tinf", "5\tnan"});
  CHECK(of("exp(1000 * x)") == Rows{"1\t0", "2\t0", "3\t1", "4\tinf", "5\tnan"});
  CHECK(of("cos(x * (x + 1))") == Rows{"1\tnan", "2\t1", "3\t1", "4\tnan", "5\tnan"});
  CHECK(of("abs(floor(x))") == Rows{"1\tinf", "2\t1", "3\t0", "4\tinf", "5\tnan"});
}

TEST_CASE("rounding keeps a float, and abs the type of its operand") {
  CHECK(answer("a: float, b: float, c: float", "r(floor(y), ceil(y), round(y)) :- n(x), y = to_float(x) * 2.5 - 5.") ==
        Rows{"-3\t-2\t-3", "0\t0\t0", "2\t3\t3"});
  CHECK(floats("r(round(0.49999999999999994)). r(round(4503599627370497.0)).") == Rows{"0", "4503599627370497"});
  CHECK(numbers("r(abs(1 - x * x)) :- n(x). r(abs(-9223372036854775808)).") ==
        Rows{"-9223372036854775808", "0", "3", "8"});
  CHECK(answer("x: unsigned", "r(abs(18446744073709551615)).") == Rows{"18446744073709551615"});
  CHECK_THROWS_WITH(floats("r(sqrt(x)) :- n(x)."), has_text("convert it with `to_float`"));
}

TEST_CASE("a 32-bit word rounds the result of a function") {
  const RunOptions narrow{.compile = {.word_size = 32}};
  CHECK(answer("x: number", "r(x) :- n(x), sqrt(to_float(x)) = 1.4142135.", narrow) == Rows{"2"});
  CHECK(answer("x: number", "r(abs(-2147483647 - x)) :- n(x), x = 1.", narrow) == Rows{"-2147483648"});
}

TEST_CASE("the name of a functor is still free for a relation, a variable, a type or a branch") {
  CHECK(numbers(R"(.type lower <: number  .type T = round {abs: number} | sin {}
    .decl log(exp: lower) .decl split(t: T)
    log(4). split($round(3)).
    r(abs(trim - floor)) :- log(floor), split($round(trim)), !log(trim).)") == Rows{"1"});
}

TEST_CASE("lower and upper map letters, and leave other bytes") {
  CHECK(symbols(R"(r(lower("MÜLLER-Ω 7")). r(upper("müller-ω 7")). r(lower("")).)") ==
        Rows{"", "MÜLLER-Ω 7", "müller-ω 7"});
  CHECK(symbols(R"(r(upper(cat("a", substr("ü", 0, 1), "b"))).)") == Rows{"A\xc3"
                                                                          "B"});
}

TEST_CASE("trim, replace and index_of") {
  CHECK(symbols(R"(r(trim(" \t a b\r\n")). r(trim("  ")).)") == Rows{"", "a b"});
  CHECK(symbols(R"(r(replace("aaaaa", "aa", "ab")). r(replace("x.y", ".", "")). r(replace("z", "", "-")).)") ==
        Rows{"ababa", "xy", "z"});
  CHECK(pairs(
            R"(r(1, index_of("abcbc", "bc")). r(2, index_of("abc", "x")).
    r(3, index_of("", "")). r(4, index_of("üa", "a")).)") == Rows{"1\t1", "2\t-1", "3\t0", "4\t2"});
}

TEST_CASE("a part of a constant binds a variable") {
  CHECK(symbols(R"(r(s) :- s = substr("hello", 1, 2). r(s) :- substr("hello", 4, 1) = s, n(_).)") == Rows{"el", "o"});
}

TEST_CASE("split gives each distinct piece") {
  CHECK(symbols(R"(r(split("b, a, , b", ", ")).)") == Rows{"", "a", "b"});
  CHECK(symbols(R"(r(split("aü", "")). r(split("", "")).)") == Rows{"a", "ü"});
  CHECK(symbols(R"(r(upper(trim(split(split("a, b;c", ";"), ",")))).)") == Rows{"A", "B", "C"});
  CHECK(pairs(R"(r(x, c) :- n(x), c = count : { _w = split("121312", to_string(x)) }.)") ==
        Rows{"1\t3", "2\t3", "3\t2"});
  CHECK(numbers(R"(r(x) :- n(x), to_string(x) = split("3 1 7", " ").)") == Rows{"1", "3"});
  CHECK(symbols(R"(r("a b,c"). r(split(s, " ")) :- r(s). r(split(s, ",")) :- r(s).)") ==
        Rows{"a", "a b", "a b,c", "b", "b,c", "c"});
}

TEST_CASE("an error in a run names the instance of its rule") {
  const auto in_two_instances = [](const std::string& value) {
    return numbers(".comp Inner { .decl v(x: number) r(" + value + R"() :- v(x). }
      .comp Outer { .init good = Inner  .init bad = Inner  good.v(1). bad.v(0). }  .init top = Outer)");
  };
  CHECK_THROWS_WITH(in_two_instances("1 / x"), has_text("rules out a zero divisor (in the instance `top.bad`)"));
  CHECK_THROWS_WITH(in_two_instances(R"(to_number(substr("x1", x, 1)))"),
                    has_text("with match (in the instance `top.bad`)"));
  CHECK_THROWS_WITH(numbers("r(1 / (x - 1)) :- n(x)."), !has_text("instance"));
}

}  // namespace
}  // namespace xlog::test
