// What updates promise beyond the right rows, which the differential tests check.
#include <fmt/format.h>

#include "engine/base/machine.hpp"
#include "engine/maintain/deadline.hpp"
#include "engine/show/plan.hpp"
#include "tests/live/fixture.hpp"

namespace xlog::test {
namespace {

TEST_CASE("rows that only support each other go together") {
  LiveDatabase db = open_database(R"(
    .decl edge(x: number, y: number) .input edge
    .decl reached(x: number) .output reached
    reached(0).
    reached(y) :- reached(x), edge(x, y).)",
                                  Facts().add_text("edge", "0\t1\n1\t2\n2\t1\n0\t3\n2\t3\n3\t0\n"));
  const Update update = db.update({}, clauses("edge(0, 1)."));
  CHECK(rows(update.outputs.at("reached").lost) == Rows{"1", "2"});
  CHECK(rows(update.outputs.at("reached").gained).empty());
  CHECK(update.statistics.maintained == 1);
  CHECK(update.statistics.recomputed == 0);
}

TEST_CASE("a row that a new premise spares still goes with its other premise") {
  LiveDatabase db = open_database(R"(
    .decl edge(x: number, y: number) .input edge
    .decl reached, seen(x: number) .output reached
    reached(0).
    seen(y) :- reached(x), edge(x, y).
    reached(x) :- seen(x), x != 0.)",
                                  Facts().add_text("edge", "0\t1\n1\t2\n0\t5\n5\t6\n6\t7\n7\t8\n"));
  db.update(clauses("edge(2, 8)."), clauses("edge(7, 8). edge(0, 1)."));
  CHECK(rows(db.read("reached")) == Rows{"0", "5", "6", "7"});
}

TEST_CASE("a stratum that no change reaches is not touched") {
  LiveDatabase db = open_database(R"(
    .decl a, b, sign, twice, other(x: number) .input a, b .output twice, other
    sign(x % 2) :- a(x).
    twice(2 * x) :- sign(x).
    other(x) :- b(x).)",
                                  Facts().add_text("a", "1\n").add_text("b", "1\n"));
  CHECK(db.update(clauses("a(3).")).statistics.maintained == 1);
  CHECK(db.update(clauses("a(4).")).statistics.maintained == 2);
  CHECK(db.update(clauses("a(4)."), clauses("a(9).")).statistics.maintained == 0);
}

TEST_CASE("a row that is deleted and inserted stays, and so do the program's own facts") {
  LiveDatabase db = open_database(".decl r(x: number) .input r .output r r(1).", Facts().add_text("r", "1\n2\n3\n"));
  const Update update = db.update(clauses("r(2)."), clauses("r(1). r(2). r(3)."));
  CHECK(rows(update.outputs.at("r").lost) == Rows{"3"});
  CHECK(rows(db.read("r")) == Rows{"1", "2"});
}

TEST_CASE("values outside every earlier range, new symbols and new records") {
  LiveDatabase db = open_database(R"(
    .type Pair = [name: symbol, n: number]
    .decl item(name: symbol, n: number) .input item
    .decl pair(p: Pair) .decl label(text: symbol) .decl least(name: symbol) .output label, least
    pair([name, n]) :- item(name, n).
    label(cat(name, "=", to_string(n))) :- pair([name, n]).
    least(min(name)) :- item(name, _).)",
                                  Facts().add_text("item", "m\t1\n"));
  const Update update = db.update(Facts().add_text("item", "a\t-9223372036854775808\nz\t9223372036854775807\n"));
  CHECK(rows(update.outputs.at("label").gained) == Rows{"a=-9223372036854775808", "z=9223372036854775807"});
  CHECK(rows(update.outputs.at("least").gained) == Rows{"a"});
  CHECK(rows(update.outputs.at("least").lost) == Rows{"m"});
  CHECK(update.statistics.recomputed == 0);
}

TEST_CASE("a closure leaves out a negated pair whose key fills its word with ones") {
  LiveOptions options = patient_options();
  options.evaluation.tuning.operators = {"bit-closure"};
  LiveDatabase db = open_database(R"(
    .decl edge, barred, reach(x: number, y: number) .input edge, barred .output reach
    reach(x, x) :- edge(x, _).
    reach(x, z) :- reach(x, y), edge(y, z), !barred(x, z).)",
                                  Facts()
                                      .add_text("edge", "0\t9223372036854775807\n0\t-9223372036854775808\n")
                                      .add_text("barred", "0\t9223372036854775807\n"),
                                  options);
  CHECK(rows(db.read("reach")) == Rows{"0\t-9223372036854775808", "0\t0"});
}

TEST_CASE("a plan that relied on the earlier range of the values is not used beyond it") {
  LiveDatabase db = open_database(R"(
    .decl start, end(t: number) .input start, end
    .decl near(s: number, t: number) .output near
    near(s, t) :- start(s), end(t), t - s <= 5.)",
                                  Facts().add_text("start", "1\n2\n").add_text("end", "3\n9\n"));
  CHECK(rows(db.update(clauses("start(4).")).outputs.at("near").gained) == Rows{"4\t3", "4\t9"});
  CHECK(rows(db.update(clauses("start(9223372036854775807).")).outputs.at("near").gained) ==
        Rows{"9223372036854775807\t3", "9223372036854775807\t9"});
}

TEST_CASE("a radius that relied on a square not wrapping around is not used once it does") {
  LiveDatabase db = open_database(R"(
    .decl p, q(x: number, a: float) .input p, q
    .decl near(x: number, u: number) .output near
    near(x, u) :- p(x, a), q(u, b), abs(a - b) + to_float((x - u) * (x - u)) <= 1e17.)",
                                  Facts().add_text("p", "0\t0\n1\t1e18\n").add_text("q", "0\t0\n3\t3e18\n"));
  CHECK(rows(db.update(clauses("p(7, 3e18).")).outputs.at("near").gained) == Rows{"7\t3"});
  // Both squares come to about -8.8e18.
  CHECK(rows(db.update(clauses("p(3100000000, 4.5e18).")).outputs.at("near").gained) ==
        Rows{"3100000000\t0", "3100000000\t3"});
}

TEST_CASE("a sum whose terms cancel keeps its group, and one that loses them all does not") {
  LiveDatabase db = open_database(R"(
    .decl entry(account: number, amount: number) .decl frozen(account: number) .input entry, frozen
    .decl balance(account: number, amount: number) .output balance
    balance(a, sum(n)) :- entry(a, n), !frozen(a).)",
                                  Facts().add_text("entry", "1\t5\n1\t-5\n1\t7\n2\t3\n3\t4\n"));
  db.update({}, clauses("entry(1, 7). entry(2, 3)."));
  CHECK(rows(db.read("balance")) == Rows{"1\t0", "3\t4"});
  db.update(clauses("frozen(3)."));
  CHECK(rows(db.read("balance")) == Rows{"1\t0"});
  db.update(clauses("entry(3, 10)."), clauses("frozen(3)."));
  CHECK(rows(db.read("balance")) == Rows{"1\t0", "3\t14"});
}

TEST_CASE("shortest distances are maintained both ways") {
  LiveDatabase db = open_database(R"(
    .decl road(x: number, y: number, km: number) .input road
    .decl distance(x: number, km: number) .output distance
    distance(0, 0).
    distance(y, min(d + km)) :- distance(x, d), road(x, y, km).)",
                                  Facts().add_text("road", "0\t1\t5\n1\t2\t0\n2\t1\t0\n0\t2\t9\n2\t3\t1\n"));
  const Update longer = db.update({}, clauses("road(0, 1, 5)."));
  CHECK(rows(longer.outputs.at("distance").gained) == Rows{"1\t9", "2\t9", "3\t10"});
  const Update shorter = db.update(clauses("road(0, 3, 2)."));
  CHECK(rows(shorter.outputs.at("distance").lost) == Rows{"3\t10"});
  CHECK(longer.statistics.maintained + shorter.statistics.maintained == 2);
}

TEST_CASE("the result of a functor inside a recursion goes with its argument") {
  LiveDatabase db = open_database(R"(
    .decl word(text: symbol) .input word .output word
    word(substr(text, 1, 9)) :- word(text), strlen(text) > 1.)",
                                  Facts().add_text("word", "abc\nxc\n"));
  db.update({}, clauses(R"(word("abc").)"));
  CHECK(rows(db.read("word")) == Rows{"c", "xc"});
}

TEST_CASE("a best value goes with the worse one that it came from") {
  const std::string rule =
      GENERATE(as<std::string>{}, "low(x, min(0)) :- low(x, _).", "low(x, min(0)) :- low(x, d), d < 9.",
               "low(x, min(max(d - 1, 0))) :- low(x, d).", "low(x, min(d)) :- low(x, _), low(2, d).");
  LiveDatabase db = open_database(
      ".decl seed, low(x: number, d: number) .input seed .output low\n"
      "low(x, min(d)) :- seed(x, d).\n" +
          rule,
      Facts().add_text("seed", "1\t5\n2\t0\n"));
  REQUIRE(rows(db.read("low")) == Rows{"1\t0", "2\t0"});
  db.update({}, clauses("seed(1, 5)."));
  CHECK(rows(db.read("low")) == Rows{"2\t0"});
}

TEST_CASE("a float that a cycle drove to infinity goes with its seed") {
  LiveDatabase db = open_database(R"(
    .decl seed, step, low(x: number, d: float) .input seed, step .output low
    low(x, min(d)) :- seed(x, d).
    low(x, min(d + w)) :- low(x, d), step(x, w).)",
                                  Facts().add_text("seed", "1\t5\n2\t3\n").add_text("step", "1\t-1e308\n"));
  REQUIRE(db.size("low") == 2);
  db.update({}, clauses("seed(1, 5.0)."));
  CHECK(rows(db.read("low")) == Rows{"2\t3"});
}

TEST_CASE("maintenance that takes too long is given up for an evaluation") {
  LiveOptions options = patient_options();
  options.maintenance = {.time_share = 0, .least_seconds = 0};
  LiveDatabase db = open_database(paths_program, chain(60), options);
  const Update update = db.update({}, clauses("edge(0, 1)."));
  CHECK(update.statistics.given_up == 1);
  CHECK(update.statistics.recomputed == 1);
  CHECK(update.outputs.at("path").lost.table->rows == 60);
  CHECK(db.size("path") == 60 * 59 / 2);
}

TEST_CASE("a recursion that a GPU gives up keeps its indexes, if there is time to compare") {
  const auto keeps_indexes = [](double comparing_share) {
    bool keeps = false;
    LiveOptions options = patient_options();
    options.evaluation.tuning.operators = {"sparse-delta"};
    options.evaluation.tuning.gpu_model = true;
    options.evaluation.log = [&](const std::string& line) { keeps = keeps || line == "path keeps its indexes"; };
    options.maintenance = {.time_share = 0, .least_seconds = 0, .comparing_share = comparing_share};
    LiveDatabase db = open_database(paths_program, chain(60), options);
    CHECK(db.update({}, clauses("edge(59, 60).")).statistics.given_up == 1);
    CHECK(db.size("path") == 60 * 59 / 2);
    return keeps;
  };
  CHECK(keeps_indexes(1e9));
  CHECK_FALSE(keeps_indexes(0));
}

TEST_CASE("a stratum that is always given up rests, and is then tried again") {
  LiveOptions options = patient_options();
  options.maintenance = {.time_share = 0, .least_seconds = 0, .trusted_rows = 0, .losses_before_rest = 2};
  LiveDatabase db = open_database(paths_program, chain(60), options);
  std::vector<std::uint64_t> given_up(5);
  for (int x = 0; x < 5; ++x)
    given_up[x] = db.update({}, clauses(fmt::format("edge({}, {}).", x, x + 1))).statistics.given_up;
  CHECK(given_up == std::vector<std::uint64_t>{1, 1, 0, 0, 1});
  CHECK(db.size("path") == 56 * 55 / 2);
  // Insertions have a record of their own.
  CHECK(db.update(clauses("edge(4, 5).")).statistics.given_up == 1);
}

TEST_CASE("indexes count against the time for maintenance, until it is too late to give up") {
  live::Allowance doubted{.end = 20, .spared = 5};
  doubted.note_indexing(1, 9);
  CHECK(doubted.end == 20);
  doubted.note_indexing(10, 18);
  CHECK(doubted.end == 23);

  live::Allowance trusted{.end = 20, .spared = 20, .slack = 5, .late_end = 100};
  trusted.note_indexing(1, 4);
  CHECK(trusted.end == 23);
  trusted.note_indexing(6, 9);
  CHECK(trusted.end == 100);
}

TEST_CASE("rows that a transitive rule has doubled its way to go with their edges") {
  LiveOptions options = patient_options();
  options.evaluation.tuning.gpu_model = true;
  const int cut = GENERATE(range(0, 19));
  LiveDatabase db = open_database(R"(
    .decl edge(x: number, y: number) .input edge
    .decl path, back(x: number, y: number) .output path
    path(x, y) :- edge(x, y).
    path(x, z) :- path(x, y), path(y, z).
    back(y, x) :- path(x, y), x = y.
    path(x, y) :- back(x, y), edge(y, x).)",
                                  chain(20), options);
  const std::uint64_t before = db.size("path");
  const Update update = db.update({}, clauses(fmt::format("edge({}, {}).", cut, cut + 1)));
  CHECK(update.statistics.maintained == 1);
  CHECK(before - db.size("path") == static_cast<std::uint64_t>((cut + 1) * (20 - cut)));
}

TEST_CASE("rows of a long tail go with the rows of another relation that they rest on") {
  LiveOptions options = patient_options();
  options.evaluation.tuning.operators = {"sparse-delta"};
  LiveDatabase db = open_database(R"(
    .decl edge(x: number, y: number) .input edge
    .decl even, odd(x: number) .output even, odd
    even(0).
    odd(y) :- even(x), edge(x, y).
    even(y) :- odd(x), edge(x, y).)",
                                  chain(1000), options);
  const Update update = db.update({}, clauses("edge(900, 901)."));
  CHECK(update.statistics.maintained == 1);
  CHECK(db.size("even") == 451);
  CHECK(db.size("odd") == 450);
}

TEST_CASE("the waits of an update on a GPU do not grow with the rules of a recursion") {
  const auto waits = [](int rules) {
    std::string text =
        ".decl edge(x: number, y: number) .input edge .decl seed, reached(x: number) .input seed\n"
        ".output reached reached(x) :- seed(x).\n";
    for (int r = 0; r < rules; ++r)
      text += fmt::format("reached(y) :- reached(x), edge(x, y), x % {} = {}.\n", rules, r);
    LiveOptions options = patient_options();
    options.evaluation.tuning.gpu_model = true;
    LiveDatabase db = open_database(text, chain(20), options);
    const Update update = db.update(clauses("seed(0)."));
    CHECK(db.size("reached") == 21);
    CHECK(update.statistics.maintained == 1);
    return update.statistics.waits;
  };
  CHECK(waits(16) < 2 * waits(2));
}

TEST_CASE("a sweeping change is not followed at all") {
  LiveDatabase db = open_database(".decl edge, back(x: number, y: number) .input edge back(y, x) :- edge(x, y).");
  const Update update = db.update(chain(10'000));
  CHECK(update.statistics.recomputed == 1);
  CHECK(update.statistics.given_up == 0);
  CHECK(db.size("back") == 10'000);
}

TEST_CASE("a stratum that depends on order is computed again, with its host steps") {
  LiveDatabase db = open_database(R"(
    .decl offer(x: number, y: number) .input offer
    .decl taken(x: number, y: number) choice-domain x .output taken
    taken(x, y) :- offer(x, y).)",
                                  Facts().add_text("offer", "1\t5\n1\t7\n"));
  CHECK(rows(db.update({}, clauses("offer(1, 5).")).outputs.at("taken").gained) == Rows{"1\t7"});
  REQUIRE(db.recomputed_strata().size() == 1);
  CHECK(db.recomputed_strata()[0].first == "taken");
}

TEST_CASE("an error anywhere in an update leaves the database as it was") {
  LiveDatabase db = open_database(R"(
    .decl n, copy, share(x: number) .decl text(s: symbol) .decl parsed(x: number) .input n, text .output copy
    copy(x) :- n(x).
    share(60 / x) :- copy(x).
    parsed(to_number(s)) :- text(s).)",
                                  Facts().add_text("n", "2\n"));
  CHECK_THROWS_WITH(db.update(clauses("n(3). n(0)."), clauses("n(2).")), has_text("division by zero"));
  CHECK_THROWS_AS(db.update(clauses(R"(n(3). text("three").)")), ProgramError);
  CHECK_THROWS_AS(db.update(Facts().add_text("n", "3\nfour\n")), ProgramError);
  CHECK_THROWS_WITH(db.update(clauses("n(3). copy(3).")), has_text("no .input copy"));
  CHECK_THROWS_AS(db.update(Facts().add_file("n", "/no/such/file")), ProgramError);
  CHECK(rows(db.read("copy")) == Rows{"2"});
  CHECK(rows(db.read("share")) == Rows{"30"});
  db.update(clauses("n(3)."));
  CHECK(rows(db.read("share")) == Rows{"20", "30"});
}

TEST_CASE("an update beyond the memory limit fails, and a smaller one then works") {
  LiveOptions options = patient_options();
  options.evaluation.memory = 4 << 20;
  // A GPU would go on in the host's memory.
  if (backend() == BackendChoice::Gpu) options.evaluation.host_memory = resident_bytes() + (32 << 20);
  LiveDatabase db = open_database(R"(
    .decl start, up(x: number) .input start .output up
    up(x) :- start(x).
    up(4 * x + d) :- up(x), d = range(0, 4), x > 0.)",
                                  {}, options);
  CHECK_THROWS_AS(db.update(clauses("start(1).")), LimitError);
  CHECK(rows(db.update(clauses("start(0).")).outputs.at("up").gained) == Rows{"0"});
}

TEST_CASE("updates that undo each other leave no memory behind") {
  LiveDatabase db = open_database(paths_program, chain(120));
  const std::uint64_t start = db.bytes();
  for (std::int64_t i = 0; i < (is_light() ? 4 : 40); ++i) {
    const Facts edge = Facts().add("edge", {Numbers{i % 3}, Numbers{i % 3 + 1}});
    db.update({}, edge);
    db.update(edge);
  }
  CHECK(db.size("path") == 120 * 121 / 2);
  CHECK(db.bytes() <= start + start / 2);
}

TEST_CASE("rules in an update read the database as it was") {
  LiveDatabase db = open_database(paths_program, chain(3));
  db.update(clauses("edge(y, x) :- edge(x, y)."), clauses("edge(x, y) :- edge(x, y)."));
  CHECK(rows(db.read("edge")) == Rows{"1\t0", "2\t1", "3\t2"});
}

TEST_CASE("added rules evaluate only the strata that they can change") {
  LiveOptions options = patient_options();
  std::string log;
  options.evaluation.log = [&](const std::string& line) { log += line + '\n'; };
  LiveDatabase db = open_database(paths_program, chain(3), options);
  db.update(clauses("closed(2)."));
  log.clear();
  db.extend(".decl open(x: number) .output open open(y) :- path(0, y), !closed(y).");
  CHECK_THAT(log, has_text(": open") && !has_text(": path"));
  CHECK(rows(db.read("open")) == Rows{"1", "3"});

  db.extend("path(x, x) :- edge(x, _).");
  CHECK(rows(db.read("open")) == Rows{"0", "1", "3"});
  CHECK_THROWS_WITH(db.extend("open(x) :- missing(x)."), has_text("missing"));
  CHECK_THROWS_WITH(db.extend("open(1 / x) :- path(x, _)."), has_text("division by zero"));
  CHECK(rows(db.update({}, clauses("closed(2).")).outputs.at("open").gained) == Rows{"2"});
  CHECK_THAT(format_plan(db.plan()), has_text("edge: 3 rows"));
}

}  // namespace
}  // namespace xlog::test
