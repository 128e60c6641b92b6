#include "tests/lower/results.hpp"

namespace xlog::test {
namespace {

RunOptions with_library(const std::string& name = "test_functors") {
  RunOptions options;
  options.library_folders = {beside_executable("")};
  options.libraries = {name};
  return options;
}

TEST_CASE("functors take and give numbers, floats and symbols") {
  CHECK(rows_of_r(R"(.functor minus(a: number, b: number): number
                     .functor scaled(x: float, times: unsigned): float
                     .functor repeated(s: symbol, times: number): symbol
                     .functor answer(): number
                     .decl r(a: number, f: float, s: symbol)
                     r(@minus(i, @answer()), @scaled(0.5, to_unsigned(i)), @repeated(@repeated("a", i), 2)) :-
                         i = range(1, 3).)",
                  {}, with_library()) == "-41 0.5 aa; -40 1 aaaa");
}

TEST_CASE("functors use 32-bit words when the program does") {
  RunOptions options = with_library();
  options.compile.word_size = 32;
  CHECK(rows_of_r(R"(.functor narrow_minus(a: number, b: number): number
                     .functor narrow_half(x: float): float
                     .decl r(a: number, f: float)  r(@narrow_minus(-1, 2), @narrow_half(3.0)).)",
                  {}, options) == "-3 1.5");
}

TEST_CASE("a functor is not called for a binding that the body rules out") {
  CHECK(rows_of_r(R"(.functor hundred_over(x: number): number
                     .decl a(x: number) a(0). a(5).  .decl b(x: number) b(0).
                     .decl r(q: number)  r(q) :- a(x), q = @hundred_over(x), q > 1, !b(x).)",
                  {}, with_library()) == "20");
}

TEST_CASE("each call that is written is made, but instances with the same input share it") {
  const std::string start = R"(.functor ticket(x: number): number  .decl n(x: number) n(1).
      .comp Draw { .decl t(x: number)  t(@ticket(x)) :- n(x). }  .init a = Draw  .init b = Draw
      .decl c(x: number)  c(@ticket(x)) :- n(x).  .decl r(same: number) )";
  CHECK(rows_of_r(start + "r(1) :- a.t(x), b.t(x).", {}, with_library()) == "1");
  CHECK(rows_of_r(start + "r(1) :- a.t(x), c(x).  r(0) :- a.t(x), c(y), x != y.", {}, with_library()) == "0");
}

TEST_CASE("a symbol's pointer stays valid, and is the same in every call") {
  CHECK(rows_of_r(R"(.functor remember(s: symbol): number  .functor recall(place: number): symbol
                     .decl word(s: symbol)  word(cat("word ", to_string(i))) :- i = range(0, 3000).
                     .decl place(s: symbol, p: number)  place(s, @remember(s)) :- word(s).
                     .decl r(n: number)
                     r(count(s)) :- place(s, p), @recall(p) = s, @remember(cat(s, "")) = p.)",
                  {}, with_library()) == "3000");
}

TEST_CASE("a missing library or function, or a null symbol, is a located error") {
  const auto calling = [](const std::string& name) {
    return ".functor " + name + "(x: number): symbol\n.decl r(s: symbol) r(@" + name + "(1)).";
  };
  CHECK_THROWS_WITH(rows_of_r(calling("no_text"), {}, with_library("absent")), has_text("libabsent.so"));
  CHECK_THROWS_WITH(rows_of_r(calling("absent"), {}, with_library()),
                    has_text("program.dl:1:") && has_text("'absent'"));
  CHECK_THROWS_WITH(rows_of_r(calling("no_text"), {}, with_library()), has_text("null"));
}

}  // namespace
}  // namespace xlog::test
