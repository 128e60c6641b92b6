#include <fmt/format.h>

#include <algorithm>

#include "tests/check/verdict.hpp"

namespace xlog::test {
namespace {

std::string warnings_in(const std::string& text) { return verdict_with_relations(text).warnings; }

TEST_CASE("unbound variables are refused") {
  const auto [text, error] = GENERATE(table<std::string, std::string>({
      {"r(total) :- n(totl).", "2:3: error: the variable `total` is unbound; did you mean `totl`?"},
      {"s(ann).", "a symbol needs quotes"},
      {"r(x) :- n(x + 1).", "`x` is unbound"},
      {"r(x) :- n(x), !e(x, y).", "`y` is unbound"},
      {"r(x) :- n(x); n(_).", "`x` is unbound"},
      {"r(x) :- x = y, y = x.", "is unbound"},
      {"r(x) :- n(x), y = y.", "`y` is unbound"},
      {"r(_) :- n(_).", "2:3: error: `_` is unbound"},
      {"r(x) :- n(x), x > _.", "`_` is unbound"},
      {"r(x) :- n(x), !n(_ + 1).", "`_` is unbound"},
      {"e(x, c) :- c = count : e(x, _).", "only `min` and `max` have witnesses"},
      {"r(x) :- x = min y : { n(y), y < x }.", "needs an aggregate's result in turn"},
      {"r(x) :- x = sum y : n(_).", "`y` is unbound"},
      {"r(x) :- x = count : e(y, _), y = count : e(x, _).", "needs an aggregate's result in turn"},
      {".decl i(x: number) inline no_inline i(x) :- x > 0. r(x) :- n(x), i(x).", "2:39: error: the variable `x`"},
      {".decl i(x: number) inline i(x) :- x > 0.\nr(x) :- i(x).", "3:3: error: the variable `x` is unbound"},
      {".decl i(x: number) inline i(x) :- x > 0, i(x - 1).", "`x` is unbound"},
      {".decl i(x: number) inline i(x) :- x > 0. .output i", "`x` is unbound"},
      {".decl i(x: number) inline i(x) :- x > 0. r(1) :- !i(y).", "`y` is unbound"},
  }));
  CHECK_THAT(errors_in(text), has_text(error));
}

TEST_CASE("one run reports errors of every kind, each once") {
  const std::string errors = errors_in("r(x) :- absent(x).\nr(\"a\").\nr(y), n(y) :- n(1); n(2).");
  CHECK(std::ranges::count(errors, '\n') == 4);
  for (const char* place : {"2:9:", "3:3:", "4:3:", "4:9:"}) CHECK_THAT(errors, has_text(place));
}

TEST_CASE("an aggregate knows its outer variables and witnesses") {
  const Verdict result = verdict_with_relations("e(w, m) :- m = min y : { e(x, y), e(y, w), e(z, z) }, n(x).");
  const checked::Rule& rule = result.program.rules.at(0);
  const checked::Aggregate& aggregate = rule.body.aggregates.at(0);
  REQUIRE(aggregate.outer.size() == 1);
  REQUIRE(aggregate.witnesses.size() == 1);
  CHECK(rule.variables[aggregate.outer[0]].name == "x");
  CHECK(rule.variables[aggregate.witnesses[0]].name == "w");
}

TEST_CASE("the alternatives of one head share a clause") {
  const std::vector<checked::Rule> rules =
      verdict_with_relations("r(x), n(x) :- n(x), (x = 1; !(x > 2, x < 9)).").program.rules;
  REQUIRE(rules.size() == 6);
  CHECK(rules[0].clause == rules[2].clause);
  CHECK(rules[2].clause != rules[3].clause);
}

TEST_CASE("a plan that does not fit its rule gets a warning") {
  const auto warnings_in = [](const std::string& text) {
    const Verdict result = verdict_with_relations(text);
    CHECK(result.errors.empty());
    return result.warnings;
  };
  const std::string rule = "r(x) :- r(x), e(x, y), r(y), !n(x). .plan ";
  CHECK(warnings_in(rule + "0: (3, 1, 2), 1: (1, 2, 3)").empty());
  for (const char* order : {"0: (1, 2)", "0: (1, 1, 3)", "0: (0, 1, 2)", "0: (1, 2, 99999999999999999999999)"}) {
    CHECK_THAT(warnings_in(rule + order), has_text("each of the rule's 3 positive atoms once"));
  }
  CHECK_THAT(warnings_in(rule + "2: (1, 2, 3)"), has_text("its last version is 1"));
  CHECK_THAT(warnings_in("r(x) :- n(x). .plan 0: (1)"), has_text("for recursive rules"));
  CHECK(warnings_in(".decl i(x: number) inline i(x) :- x < 9. r(y) :- r(x), i(y), e(x, y). .plan 0: (2, 1)").empty());
  CHECK(warnings_in(".comp C { .decl a, b(x: number) b(1). a(x) :- a(x), b(x). .plan 1: (2, 1) }"
                    ".init used = C .init spare = C used.b(x) :- used.a(x).")
            .empty());
}

TEST_CASE("rules that grow past the limits are refused") {
  std::string alternatives = "r(x) :- n(x)";
  for (int i = 0; i < 2'000; ++i) alternatives += ", (x > 1; x < 0)";
  CHECK_THAT(errors_in(alternatives + "."), has_text("multiply out"));

  std::string long_body = "r(x) :- n(x)";
  for (int i = 0; i < 4'000; ++i) long_body += ", n(x)";
  CHECK_THAT(errors_in(long_body + "."), has_text("more than 4000 conditions"));

  const std::string step = GENERATE("i{1}(x) :- i{0}(x), i{0}(x + 1).", "i{1}(x) :- i{0}(x); i{0}(x + 1).");
  std::string inlined = ".decl i0(x: number) inline i0(x) :- x > 0.\n";
  for (int i = 0; i < 50; ++i) inlined += fmt::format(fmt::runtime(".decl i{1}(x: number) inline " + step), i, i + 1);
  CHECK_THAT(errors_in(inlined), has_text("`inline` relations in this rule multiply out"));
}

TEST_CASE("an inline relation that can be stored never grows a rule past the limits") {
  std::string text = ".decl i0(x: number) inline i0(x) :- n(x).\n";
  for (int i = 0; i < 50; ++i)
    text += fmt::format(".decl i{1}(x: number) inline i{1}(x) :- i{0}(x), i{0}(x + 1); i{0}(x).", i, i + 1);
  CHECK(errors_in(text + "r(x) :- i50(x).").empty());
}

TEST_CASE("likely slips get warnings") {
  CHECK(warnings_in("r(x) :- e(x, y).") ==
        "2:14: warning: the variable `y` is used only once; write `_` if any value will do [var-appears-once]\n");
  CHECK_THAT(warnings_in("r(node) :- e(node, nod)."), has_text("did you mean `node`?"));
  CHECK_THAT(warnings_in("n(x) :- r(x)."), has_text("the relation `r` is never filled"));
  CHECK_THAT(warnings_in("e(x, y) :- n(x), n(y)."), has_text("2:18: warning: nothing joins `n` with `n`"));
  CHECK_THAT(warnings_in("e(x, m) :- n(x), m = sum x : n(x)."), has_text("not the `x` outside"));
  CHECK_THAT(warnings_in("r(c) :- c = count : { n(x), e(x, _) }."), has_text("count as one here"));
}

TEST_CASE("a cross product gets a warning only where two of its sides can be large") {
  std::string many_facts;
  for (int i = 0; i < 200; ++i) many_facts += "r(" + std::to_string(i) + "). ";
  const auto [side, large] = GENERATE_COPY(table<std::string, bool>({
      {"r(1). r(2).", false},
      {"r(x) :- n(x), x = 7.", false},
      {"r(c + 1) :- c = count : n(_).", false},
      {"r(max(x)) :- n(x).", false},
      {".decl q(x: number) q(1). q(x) :- r(x). r(x) :- q(x), n(x).", false},
      {many_facts, true},
      {"r(1). r(x) :- n(x).", true},
      {"r(c) :- n(x), c = count : { n(z), z < x }.", true},
      {"r(0). r(x + 1) :- r(x), x < 1000000.", true},
      {"r(0). r(y) :- r(x), y = x + 1, x < 1000000.", true},
      {"r(x) :- x = range(0, 1000000).", true},
      {".decl q(x: number) q(x) :- n(x). r(x) :- q(x).", true},
  }));
  CAPTURE(side);
  CHECK((warnings_in(side + " e(x, y) :- r(x), n(y).").find("[cross-product]") != std::string::npos) == large);
}

TEST_CASE("an iteration that hands one value to every node is no cross product") {
  const std::string start = ".decl v(i: number, x: number, share: number) v(0, x, x) :- n(x). ";
  CHECK_THAT(warnings_in(start + "v(i + 1, x, s / 2) :- e(i, s), v(i, 0, _), n(x)."), !has_text("[cross-product]"));
  CHECK_THAT(warnings_in(start + "v(i + 1, x, y) :- v(i, y, _), n(x)."), has_text("[cross-product]"));
}

TEST_CASE("each kind of warning has its own limit, and a pragma silences it alone") {
  std::string text;
  for (int i = 0; i < 150; ++i) text += "r(x) :- e(x, y).\n";
  text += "e(x, y) :- n(x), n(y).\n";
  const std::string all = warnings_in(text);
  CHECK_THAT(all, has_text("101:14: warning") && !has_text("102:14: warning") && has_text("[cross-product]"));
  CHECK_THAT(warnings_in(text + R"(.pragma "wno" "var-appears-once, dollar-sign")"),
             !has_text("only once") && !has_text("no warning") && has_text("[cross-product]"));
  CHECK_THAT(warnings_in(R"(.pragma "wno" "cross-prodct")"), has_text("did you mean `cross-product`?"));
}

TEST_CASE("a message inside a component names the instances that it holds for") {
  const std::string copy = ".comp Copy<T> { .decl c(x: T) c(x) :- n(x). }\n";
  CHECK_THAT(errors_in(copy + ".init good = Copy<number> .init bad = Copy<symbol>"),
             has_text("(in the instance `bad`)") && !has_text("good"));
  CHECK_THAT(errors_in(copy + ".comp Outer { .init inner = Copy<Absent> } .init outer = Outer"),
             has_text("`Absent`") && has_text("(in the instance `outer.inner`)"));
  CHECK_THAT(errors_in(".comp C { r(x) :- x > 1. } .init a = C .init b = C"), has_text("(in the instances `a`, `b`)"));
  CHECK_THAT(warnings_in(".comp C { r(x) :- e(x, y). } .init a = C .init b = C .init c = C .init d = C"),
             has_text("(in the instances `a`, `b`, `c` and 1 more) [var-appears-once]"));
  CHECK_THAT(errors_in(".comp C { r(1). } .init a = C r(x) :- x > 1."), !has_text("instance"));
}

TEST_CASE("what is plainly meant gets no warning") {
  CHECK(warnings_in(R"(
    r(x) :- e(x, _y), n(_).  e(x, y) :- n(x), n(y), x < y.  r(x) :- x = min x : n(x).  r(c) :- c = count : e(_, _).
    .decl unused())")
            .empty());
  CHECK(warnings_in(".pragma \"no-warn\" r(x) :- e(x, y).").empty());
}

}  // namespace
}  // namespace xlog::test
