// Rewrites that only save work: each must apply, and must change no row.
#include "planner/ir/print.hpp"
#include "tests/lower/results.hpp"

namespace xlog::test {
namespace {

bool has_host_step(const Program& program) {
  return std::ranges::any_of(program.relations, [](const Relation& relation) { return relation.host.has_value(); });
}

TEST_CASE("tests on strings need no host step") {
  const std::string start = R"(.decl s(x: symbol) s(""). s("ab"). s("abc"). s("cab"). s("é").  .decl r(x: symbol) )";
  const auto [body, rows] = GENERATE(table<std::string, std::string>({
      {R"(contains("ab", x))", "ab; abc; cab"},
      {R"(!contains("c", x), x != "")", "ab; é"},
      {"strlen(x) = 2", "ab; é"},
      {R"(substr(x, 0, 2) = "ab")", "ab; abc"},
      {R"(strlen(x) > 1, substr(x, 1, -1) = "ab")", "cab"},
      {R"(strlen(x) = 3, substr(x, strlen(x) - 1, 9) != "c")", "cab"},
  }));
  const std::string program = start + "r(x) :- s(x), " + body + ".";
  CAPTURE(body);
  CHECK(rows_of_r(program) == rows);
  CHECK_FALSE(has_host_step(lowered(program)));
}

TEST_CASE("a substring that starts outside its string warns from inside a join") {
  const Outcome outcome = run(R"(.decl s(x: symbol) s("a").  .decl r(x: symbol) .output r
                                 r(x) :- s(x), substr(x, 5, 1) = "".)");
  CHECK(outcome.outputs.at("r") == Rows{"a"});
  REQUIRE(outcome.warnings.size() == 1);
  CHECK_THAT(outcome.warnings[0], has_text("substr starts"));
}

TEST_CASE("a transitive rule inside a larger recursion is made linear") {
  const std::string program = R"(.decl e(x: number, y: number) .input e
      .decl a(x: number, y: number)  .decl back(x: number, y: number) .printsize back  .decl r(n: number)
      a(x, y) :- e(x, y).  a(x, z) :- a(x, y), a(y, z).
      back(y, x) :- a(x, y), x = 10, y = 19.  a(x, y) :- back(x, y).
      r(n) :- n = count : { a(_, _) }.)";
  // The pairs of the chain, and those that the cycle of ten nodes adds.
  // The rule as it was written stands in never, at first, and throughout.
  const Tuning tuning = GENERATE(Tuning{}, Tuning{.hash_slots = 8}, Tuning{.gpu_model = true});
  CHECK(rows_of_r(program, {{"e", chain(29)}}, {.tuning = tuning}) == std::to_string(30 * 29 / 2 + 10 * 11 / 2));
  CHECK_THAT(to_string(lowered(program)), has_text("a@step"));
}

TEST_CASE("a transitive rule is made linear beside other rules that read its relation") {
  // The chain has the nodes 0 to 9, and `a` starts with 4 to 5 and 7 to 8.
  const auto [rules, pairs, is_linear] = GENERATE(table<std::string, int, bool>({
      {"a(x, z) :- e(x, v), a(v, w), e(w, z).", 10, true},
      {"a(x, z) :- a(x, y), e(y, z).", 7, true},
      {"a(x, z) :- e(x, y), a(y, z).", 13, true},
      {"a(x, z) :- a(x, y), e(y, z).  a(x, z) :- e(x, y), a(y, z).", 31, true},
      {"a(x, z) :- a(x, y), e(y, z), x != 7.", 6, false},
      {"a(y, x) :- a(x, y), x = y + 1.", 2, false},
  }));
  const std::string program = R"(.decl e(x: number, y: number) .input e  .decl a(x: number, y: number)
      .decl r(n: number)  r(n) :- n = count : { a(_, _) }.
      a(4, 5).  a(7, 8).  a(x, z) :- a(x, y), a(y, z). )" +
                              rules;
  CAPTURE(rules);
  CHECK(rows_of_r(program, {{"e", chain(9)}}) == std::to_string(pairs));
  CHECK((to_string(lowered(program)).find("a@step") != std::string::npos) == is_linear);
}

TEST_CASE("instances of a component with the same input are evaluated once") {
  const auto [wiring, rows, recursions] = GENERATE(table<std::string, std::string, int>({
      {"b.edge(x, y) :- e(x, y).  b.far(2).", "3 3", 1},
      {"b.edge(x, y) :- a.edge(x, y).  b.far(2).", "3 3", 1},
      {"b.edge(x, y) :- e(x, y).  b.far(3).", "3 1", 1},
      {"b.edge(y, x) :- e(x, y).  b.far(2).", "3 0", 2},
      {"b.edge(x, y) :- e(x, y).  b.edge(3, 4).  b.far(2).", "3 6", 2},
  }));
  const std::string program = R"(.decl e(x: number, y: number) .input e  .decl r(m: number, n: number)
      .comp Paths {
        .decl edge(x: number, y: number)  .decl path(x: number, y: number)  .decl far(d: number)  .decl long(n: number)
        path(x, y) :- edge(x, y).  path(x, z) :- path(x, y), edge(y, z).
        long(n) :- far(d), n = count : { path(x, y), y - x >= d }.
      }
      .init a = Paths  .init b = Paths  a.edge(x, y) :- e(x, y).  a.far(2).
      r(m, n) :- a.long(m), b.long(n). )" +
                              wiring;
  CAPTURE(wiring);
  CHECK(rows_of_r(program, {{"e", chain(3)}}) == rows);
  CHECK(std::ranges::count(lowered(program).strata, true, &Stratum::recursive) == recursions);
}

TEST_CASE("a relation that is closed under paths follows their steps, unless it tests the way") {
  const auto [test, rows, follows] = GENERATE(table<std::string, std::string, bool>(
      {{"", "0; 1; 2; 3; 4", true}, {", z != 2", "0; 1; 3; 4", false}, {", y = 0", "0; 1; 2; 3; 4", false}}));
  const std::string program =
      R"(.decl e(x: number, y: number) .input e  .decl a(x: number, y: number)  .decl r(x: number)
      a(x, y) :- e(x, y).  a(x, z) :- a(x, y), a(y, z).  a(x, x) :- r(x).
      r(0).  r(z) :- r(y), a(y, z))" +
      test + ".";
  CAPTURE(test);
  CHECK(rows_of_r(program, {{"e", chain(4)}}) == rows);
  CHECK((to_string(lowered(program)).find("r(y), a@step(y, z)") != std::string::npos) == follows);
}

TEST_CASE("an atom that tests an aggregate's value is not crossed with its keys") {
  const std::string program = R"(.decl e(x: number, y: number) .input e  .decl r(x: number)
      r(x) :- e(x, _), n = min a : { e(a, b), e(b, _), a > x }, e(n, 5), n - x < 8.)";
  CHECK(rows_of_r(program, {{"e", chain(9)}}) == "3");
  CHECK_THAT(to_string(lowered(program)), has_text("r@keys(x) :- e(x, _)."));
}

TEST_CASE("a join that is asked about one constant is not stored whole") {
  const std::string program = R"(.decl e(x: number, y: number) .input e  .decl r(y: number)
      .decl later(x: number, y: number)  later(x, y) :- e(x, _), e(y, _), x < y.
      r(y) :- later(197, y).  r(y) :- later(196, y), y < 198.)";
  CHECK(rows_of_r(program, {{"e", chain(200)}}) == "197; 198; 199");
  CHECK(most_rows(program, {{"e", chain(200)}}) <= 200);
}

TEST_CASE("a negated inline cross product is not stored") {
  const std::string program = R"(.decl e(x: number, y: number) .input e  .decl r(x: number)
      .decl both(x: number, y: number) inline  both(x, y) :- e(x, _), e(y, _).
      r(x) :- e(x, y), !both(x, y).)";
  CHECK(rows_of_r(program, {{"e", chain(200)}}) == "199");
  CHECK(most_rows(program, {{"e", chain(200)}}) <= 200);
}

}  // namespace
}  // namespace xlog::test
