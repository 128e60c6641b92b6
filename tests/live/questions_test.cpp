// Queries and `why` on a live database.
#include "tests/live/fixture.hpp"

namespace xlog::test {
namespace {

TEST_CASE("a query is any body of a rule") {
  LiveOptions options = patient_options();
  options.maintenance.flat_rows = GENERATE(0, 512);
  options.maintenance.layered_share = 1e9;
  LiveDatabase db = open_database(paths_program, chain(5).add_text("closed", "1\n2\n"), options);
  db.update(clauses("edge(4, 9). closed(3)."), clauses("edge(4, 5). closed(1)."));
  CHECK(rows(db.query("path(0, y), !closed(y)")) == Rows{"1", "4", "9"});
  CHECK(rows(db.query("path(x, 9), x > 2.")) == Rows{"3", "4"});
  CHECK(rows(db.query("edge(_, y), !edge(y, _)")) == Rows{"9"});
  CHECK(rows(db.query("n = count : { path(_, _) }")) == Rows{"15"});
  CHECK(rows(db.query("closed(x), s = sum y : { path(x, y) }")) == Rows{"2\t16", "3\t13"});
  CHECK(rows(db.query("last = max y : { edge(x, y) }")) == Rows{"9"});
  CHECK(rows(db.query("last = max y : { edge(x, y) }, x >= 0")) == Rows{"9\t4"});
  CHECK(rows(db.query("edge(0, x) ; closed(x), y = 1")) == Rows{"1", "2", "3"});
  CHECK(rows(db.query("edge(x, _via), edge(_via, 9)")) == Rows{"3"});
  CHECK(rows(db.query(R"(closed(x), s = cat("n", to_string(x)))")) == Rows{"2\tn2", "3\tn3"});
  CHECK(rows(db.query("x = 6 * 7")) == Rows{"42"});
  CHECK(db.query("path(0, 9)").table->rows == 1);
  CHECK(db.query("path(0, 5)").table->rows == 0);
  CHECK(rows(db.query("path(x, y)", {{"y", std::int64_t{1}}})) == Rows{"0"});
}

TEST_CASE("a query's symbols and records are the database's") {
  LiveDatabase db = open_database(
      R"(
    .type Place = [city: symbol, floor: number]
    .type Shape = Dot {} | Box {at: Place}
    .comp Site { .decl office(who: symbol, at: Place) .input office }
    .init site = Site
    .decl shape(s: Shape) .input shape)",
      Facts().add_text("site.office", "ann\t[Bern, 1]\nbob\t[Thun, 2]\n").add_text("shape", "$Dot\n$Box([Thun, 2])\n"));
  CHECK(rows(db.query(R"(site.office(who, ["Thun", 2]))")) == Rows{"bob"});
  CHECK(rows(db.query("site.office(who, [city, 1])")) == Rows{"ann\tBern"});
  CHECK(rows(db.query("site.office(who, at), shape($Box(at))")) == Rows{"bob\t[\"Thun\", 2]"});
  CHECK(db.query("site.office(who, at)").types == std::vector<std::string>{"symbol", "Place"});
  CHECK(db.query(R"(site.office("nobody", _))").table->rows == 0);
  db.update(clauses(R"(site.office("cy", ["Biel", 1 + 2]).)"));
  CHECK(rows(db.query(R"(site.office(who, [_, 3]))")) == Rows{"cy"});
}

TEST_CASE("a bad query is an error that names its cause") {
  LiveDatabase db = open_database(paths_program, chain(2));
  CHECK_THROWS_WITH(db.query("paht(x, y)"), has_text("did you mean `path`"));
  CHECK_THROWS_WITH(db.query("path(x, y"), has_text("<query>:1:"));
  CHECK_THROWS_AS(db.query(""), ProgramError);
  CHECK_THROWS_AS(db.query("!closed(x)"), ProgramError);
  CHECK_THROWS_WITH(db.query("path(x, _), y = 1 / x"), has_text("division by zero"));
  CHECK_THROWS_AS(db.query("path(x, y). edge(7, 8)"), UsageError);
  CHECK_THROWS_AS(db.update(clauses(".decl more(x: number)")), UsageError);
  CHECK(db.size("edge") == 2);
}

TEST_CASE("inline relations and equivalences are kept only for an output") {
  LiveDatabase db = open_database(R"(
    .decl link(x: number, y: number) .input link
    .decl same, shown(x: number, y: number) eqrel .printsize same .output shown
    .decl small(x: number) inline
    .decl near(x: number)
    same(x, y), shown(x, y) :- link(x, y).
    small(x) :- x < 3.
    near(x) :- same(1, x), small(x).)",
                                  Facts().add_text("link", "1\t5\n"));
  db.update(clauses("link(5, 2)."));
  CHECK(rows(db.read("near")) == Rows{"1", "2"});
  CHECK(db.size("same") == 9);
  CHECK(rows(db.query("shown(2, y)")) == Rows{"1", "2", "5"});
  CHECK_THROWS_WITH(db.read("same"), has_text("give it an .output"));
  CHECK_THROWS_WITH(db.query("small(1)"), has_text("give it an .output"));
  CHECK(db.why("near(2)").holds);
}

TEST_CASE("why reads the resident rows, and derives none of them again") {
  LiveOptions options = patient_options();
  std::string log;
  options.evaluation.log = [&](const std::string& line) { log += line + '\n'; };
  LiveDatabase db = open_database(R"(
    .decl edge, path(x: symbol, y: symbol) .input edge
    .decl reach(x: symbol, n: number)
    path(x, y) :- edge(x, y).
    path(x, z) :- path(x, y), edge(y, z), z != "wall".
    reach(x, count(y)) :- path(x, y).)",
                                  Facts().add_text("edge", "a\tb\n"), options);
  db.update(clauses(R"(edge("b", "c").)"));
  log.clear();
  CHECK_THAT(format_derivation(db.why(R"(path("a", "c"))"), ShownAs::Text), has_text(R"(path("a", "c")  line 5
├─ path("a", "b")  line 4
│  └─ edge("a", "b")  input
├─ edge("b", "c")  input
└─ "c" != "wall")"));
  CHECK_THAT(log, has_text("path@height") && !has_text(": path\n"));
  CHECK_THAT(format_derivation(db.why(R"(reach("a", 2))"), ShownAs::Text), has_text(R"(edge("b", "c")  input)"));
  db.update({}, clauses(R"(edge("a", "b").)"));
  CHECK_FALSE(db.why(R"(path("a", "c"))").holds);
}

TEST_CASE("recursions through sums follow an update, and why explains their rows") {
  LiveDatabase db = open_database(R"(
    .decl edge(x: number, y: number) .input edge
    .decl walks(i: number, x: number, n: number)
    .decl lost, ways(x: number, n: number)
    .decl gone, unwalked(x: number)
    walks(0, 0, 1).
    walks(i + 1, y, sum(n)) :- walks(i, x, n), edge(x, y), i < 3.
    unwalked(x) :- edge(x, _), !walks(_, x, _).
    gone(0). gone(1).
    lost(y, count(x)) :- edge(x, y), gone(x).
    gone(y) :- lost(y, n), n >= 2.
    ways(0, 1).
    ways(y, sum(n)) :- ways(x, n), edge(x, y).)",
                                  Facts().add_text("edge", "0\t1\n1\t2\n2\t3\n7\t8\n"));
  db.update(clauses("edge(0, 2). edge(1, 3). edge(0, 7)."));
  CHECK(rows(db.query("walks(2, x, n)")) == Rows{"2\t1", "3\t2", "8\t1"});
  CHECK(db.size("unwalked") == 0);
  CHECK(rows(db.read("gone")) == Rows{"0", "1", "2", "3"});
  CHECK_THROWS_WITH(db.update(clauses("edge(3, 1).")), has_text("the data has a cycle"));
  CHECK(rows(db.query("ways(3, n)")) == Rows{"3"});
  for (const char* fact : {"walks(2, 3, 2)", "gone(3)", "ways(3, 3)"})
    CHECK_THAT(format_derivation(db.why(fact), ShownAs::Text), has_text("edge(1, 3)  input"));
}

}  // namespace
}  // namespace xlog::test
