#include "tests/check/verdict.hpp"

namespace xlog::test {
namespace {

const std::string records =
    ".type P = [a: number, b: symbol] .type Q = [a: number, b: symbol] .type T = A {x: number} | B {} "
    ".decl p(x: P) .decl q(x: Q) .decl t(x: T)\n";
const std::string subtypes =
    ".type Cat <: symbol .type Dog <: symbol .type Kitten <: Cat .type Pet = Cat | Dog "
    ".decl cat_(x: Cat) .decl dog(x: Dog) .decl kitten(x: Kitten) .decl pet(x: Pet)\n";

TEST_CASE("values of the wrong type are refused") {
  const auto [text, error] = GENERATE(table<std::string, std::string>({
      {"r(x) :- s(x).",
       "3:3: error: type mismatch: `x` is a symbol, but column `x` of `r` must be a number; convert it with "
       "`to_number`"},
      {"r(1.5).", "this value is a float"},
      {"r(1u).", "this value is an unsigned"},
      {"r(x) :- n(x), u(y), x < y.", "`y` is an unsigned"},
      {"f(x % 2) :- f(x).", "operand of `%` must be a number or an unsigned"},
      {"u(-x) :- u(x).", "operand of `-`"},
      {"r(x) :- n(x), contains(\"a\", x).", "must be a symbol"},
      {"s(substr(x, x, 1)) :- s(x).", "operand of `substr` must be a number"},
      {"r(1) :- _ = sum x : s(x).", "the target of `sum` must be numeric"},
      {"s(sum(x)) :- s(x).", "the target of `sum` must be numeric"},
      {"f(count(x)) :- n(x).", "this `count` is a number or an unsigned"},
      {"p([1, 2]).", "3:7: error: type mismatch: this value is numeric, but field `b` of `P`"},
      {"p([1]).", "a record of 1 field"},
      {"p(x) :- q(x).", "`x` is of type `Q`"},
      {"r(1) :- x = [1, 2], p(x).", "type mismatch"},
      {"r(1) :- p(x), p(y), x < y.", "numeric or a symbol"},
      {"t([1]).", "must be of type `T`"},
      {"t(nil).", "has branches"},
      {"p(as(0, P)).", "the operand of `as`"},
      {".functor g(x: symbol): number r(@g(1)).", "this argument of `g` must be a symbol"},
  }));
  CHECK_THAT(errors_in(records + text), has_text(error));
}

TEST_CASE("wrong names and counts of arguments are refused") {
  const auto [text, error] = GENERATE(table<std::string, std::string>({
      {"r(x) :- e(x).", "`e(x, y)` takes 2 arguments, but is given 1"},
      {"t($A()).", "`$A(x)` takes 1 argument, but is given 0"},
      {"t(A(1)).", "a branch is written `$A(...)`"},
      {"r(strln(\"a\")).", "did you mean `strlen`?"},
      {"r(range(1)).", "at least 2 arguments"},
      {"r(@absent(1)).", "the functor `absent` is not declared"},
      {"r(y) :- n(x), y = count(x).", "whole argument of a rule's head"},
      {"f(1.0 + mean(x)) :- f(x).", "must be a whole argument"},
      {"r(count(x + 1)) :- n(x).", "`count` takes a variable"},
      {"r(sum(distinct x)) :- n(x).", "`count(distinct x)`"},
      {"r(y) :- y = count : { n(x); e(x, x) }.", "cannot have alternatives"},
      {"r(autoinc()).", "a fact holds only constants"},
  }));
  CHECK_THAT(errors_in(records + text), has_text(error));
}

TEST_CASE("a number must fit its type at the word size") {
  CHECK(errors_in("r(-9223372036854775808). r(0x7fffffffffffffff). u(18446744073709551615). f(1e308).").empty());
  for (const char* fact :
       {"r(9223372036854775808).", "r(-9223372036854775809).", "u(-1).", "u(18446744073709551616).", "f(1e309)."}) {
    CHECK_THAT(errors_in(fact), has_text("2:3: error: this constant is out of range for a 64-bit"));
  }
  CHECK(verdict_with_relations("r(-2147483648). u(0xffffffff).", {.word_size = 32}).errors.empty());
  for (const char* fact : {"r(2147483648).", "u(0x100000000).", "f(1e39)."}) {
    CHECK_THAT(verdict_with_relations(fact, {.word_size = 32}).errors, has_text("out of range for a 32-bit"));
  }
}

TEST_CASE("a head must take every value that the body allows") {
  CHECK(errors_in(subtypes + R"(
    pet(x) :- kitten(x).  s(x) :- pet(x).  cat_(x) :- pet(x), kitten(x).  cat_(x) :- pet(x), kitten(y), x = y.
    dog(x) :- dog(x), !cat_(x).  dog("rex").  dog(cat(x, "!")) :- s(x).  dog(as(x, Dog)) :- cat_(x).)")
            .empty());
  CHECK_THAT(errors_in(subtypes + "cat_(x) :- pet(x)."),
             has_text("`x` is of type `Pet`, which is no subtype of `Cat`"));
  CHECK_THAT(errors_in(subtypes + "cat_(x) :- pet(x), !dog(x)."), has_text("write `as(x, Cat)`"));
  CHECK_THAT(errors_in(subtypes + "dog(as(x, Pet)) :- dog(x)."), has_text("no subtype of `Dog`"));
  CHECK_THAT(errors_in(subtypes + "pet(x) :- kitten(x), dog(x)."), has_text("shares no value with `Dog`"));
}

TEST_CASE("legacy programs may mix subtypes") {
  CHECK(verdict_with_relations(subtypes + "cat_(x) :- s(x).", {.legacy = true}).errors.empty());
  const Verdict mixed = verdict_with_relations(subtypes + ".type Old  cat_(x) :- dog(x).");
  CHECK(mixed.errors.empty());
  CHECK_THAT(mixed.warnings, has_text("no subtype of `Cat`"));
}

TEST_CASE("constant facts become rows, with symbols numbered as they appear") {
  const Verdict result =
      verdict(records + R"(.decl s(x: symbol) s("z"). s(x) :- x = "y". p([1, "x"]). p([1, "x"]). p(nil). t($B()).)");
  const checked::Program& program = result.program;
  CHECK(program.schema.symbols == std::vector<std::string>{"z", "y", "x"});
  CHECK(program.schema.records == std::vector<std::vector<Value>>{{from_signed(1), 2}, {from_signed(1)}});
  CHECK(program.relations.at(0).facts == std::vector<Value>{1, 1, nil_record});
  CHECK(program.rules.size() == 1);
}

}  // namespace
}  // namespace xlog::test
