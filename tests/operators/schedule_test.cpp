// Recursions of many rules: their tasks, their shared launches, and the orders that they learn.
#include <fmt/format.h>

#include <array>
#include <random>
#include <set>

#include "tests/operators/graphs.hpp"
#include "tests/support/catch.hpp"

namespace xlog::test {
namespace {

// In each round a token moves one step, through all the spokes at once. Its numbers are too sparse for a bit matrix.
std::string wheel(int spokes, int rounds, const std::string& more = "") {
  std::string program = ".decl hub(x: number, y: number) .printsize hub\nhub(0, 0). hub(0, 100000000000).\n" + more;
  for (int s = 0; s < spokes; ++s) {
    program += fmt::format(
        ".decl spoke{0}(x: number, y: number)\n"
        "spoke{0}(x + 1, y) :- hub(x, y), hub(0, y), x != {1}.  hub(x, y) :- spoke{0}(x, y), x % {2} = {0}.\n",
        s, rounds, spokes);
  }
  return program;
}

std::string row(std::uint64_t a, std::uint64_t b) { return fmt::format("{}\t{}", a, b); }

}  // namespace

TEST_CASE("the waits of a round do not grow with its rules") {
  const std::string more = GENERATE("",
                                    ".decl name(s: symbol) name(cat(\"n\", to_string(x))) :- hub(x, _).\n"
                                    "hub(0, 0) :- name(\"n7\").\n");
  const auto waits = [&](int spokes, int rounds) {
    const Outcome outcome = run(wheel(spokes, rounds, more), {}, {.tuning = {.gpu_model = true}});
    CHECK(outcome.sizes.at("hub") == 2 * static_cast<std::uint64_t>(rounds + 1));
    CHECK(outcome.statistics.launches > static_cast<std::uint64_t>(rounds));
    return outcome.statistics.waits;
  };
  // The first rounds also sample each relation.
  const std::uint64_t few = waits(5, 60) - waits(5, 40);
  const std::uint64_t many = waits(50, 60) - waits(50, 40);
  CHECK(few <= 20 * (more.empty() ? 6 : 16));
  CHECK(many <= few + 100);
}

TEST_CASE("a stage with more joins than one launch takes waits once for each launch") {
  const auto waits = [](int rounds) {
    const Outcome outcome = run(wheel(2500, rounds), {}, {.tuning = {.gpu_model = true}});
    CHECK(outcome.sizes.at("hub") == 2 * static_cast<std::uint64_t>(rounds + 1));
    return outcome.statistics.waits;
  };
  CHECK(waits(8) - waits(4) <= 4 * 8);
  // Nor does it wait for each of its relations, at the start or at the end.
  CHECK(waits(4) < 100);
}

TEST_CASE("a set that fills while its joins take several launches loses no row") {
  constexpr std::uint64_t rules = 5000;
  std::string program = ".decl r(step: number, x: number) .printsize r\nr(0, x * 1000003) :- x = range(0, 40).\n";
  for (std::uint64_t k = 1; k <= rules; ++k) program += fmt::format("r(1, x + {}) :- r(0, x).\n", k);
  program += "r(0, 7) :- r(1, 1).\n";
  // The second round shifts the first start's rows by seven.
  CHECK(run(program, {}, {.tuning = {.gpu_model = GENERATE(false, true)}}).sizes.at("r") == 41 + 40 * rules + 7);
}

TEST_CASE("a join whose roots differ in their work fills its set many times, and loses no row") {
  // Node x has x % 70 neighbours, and every 400th has 5,000. Rows of three such columns take two words.
  const bool is_wide = GENERATE(false, true);
  const std::string program = fmt::format(R"(
    .decl e(x: number, y: number)  .decl two(x: number, z: number, w: number) .printsize two
    e(x, (x * 31 + i * 7) % 6007) :- x = range(0, 2000), i = range(0, x % 70).
    e(x, y) :- x = range(0, 2000, 400), y = range(1000, 6000).
    two(x * 1000003, z * 1000033, {}) :- e(x, y), e(y, z), (x + z) % 5 = 0.
  )",
                                          is_wide ? "(x + z) * 1000000007" : "0");
  std::vector<std::set<int>> next(6007);
  for (int x = 0; x < 2000; ++x) {
    for (int i = 0; i < x % 70; ++i) next[x].insert((x * 31 + i * 7) % 6007);
    for (int y = 1000; x % 400 == 0 && y < 6000; ++y) next[x].insert(y);
  }
  std::uint64_t pairs = 0;
  for (int x = 0; x < 2000; ++x) {
    std::vector<bool> reached(next.size());
    for (const int y : next[x]) {
      for (const int z : next[y]) reached[z] = (x + z) % 5 == 0;
    }
    pairs += std::ranges::count(reached, true);
  }
  const RunOptions options{.tuning = {.operators = {"wcoj"}, .hash_slots = 16}, .threads = GENERATE(1, 5)};
  CHECK(run(program, {}, options).sizes.at("two") == pairs);
}

TEST_CASE("thin rounds over a small domain take the long tail, and wide ones after it a bit matrix") {
  const std::string chain = R"(
    .decl even, odd(x: number) .printsize even, odd
    even(0).
    odd(x + 1) :- even(x), x < 20000.
    even(x + 1) :- odd(x), x < 20000.
  )";
  const std::string fan = R"(
    .decl step(s: number) step(range(1, 300)).
    even(x + 2 * s) :- even(x), step(s), x >= 20000, x < 100000.
  )";
  const Tuning tuning{.gpu_model = GENERATE(false, true)};
  const Outcome thin = run(chain, {}, {.tuning = tuning});
  CHECK(thin.sizes.at("even") == 10001);
  CHECK(thin.sizes.at("odd") == 10000);
  CHECK(thin.statistics.waits < 1000);
  const Outcome wide = run(chain + fan, {}, {.tuning = tuning});
  CHECK(wide.sizes.at("even") == 50000 + 299);
  CHECK(wide.statistics.waits < 2000);
  CHECK(wide.statistics.rules.back().operator_name == "dense-delta");
}

TEST_CASE("equal sets are joined once, whichever side is their key") {
  // Each of 600 variables holds all of 600 objects and one of its own. So the variables' sets differ, but not the
  // objects'.
  const std::string program = R"(
    .decl n(x: number) n(range(0, 600)).
    .decl holds, loads(from: number, to: number)
    holds(v, o) :- n(v), n(o).
    holds(v, 1000 + v) :- n(v).
    loads(v, o) :- n(v), n(o), (v + o) % 3 != 0.
    .decl near, aliases(x: number, y: number) .printsize near, aliases
    near(v, o) :- loads(v, b), holds(b, o).
    aliases(v, w) :- holds(v, o), holds(w, o), loads(v, w).
  )";
  const Tuning tuning = GENERATE(Tuning{}, Tuning{{"equal-sets"}}, Tuning{{"equal-sets", "sparse-delta"}},
                                 Tuning{.hash_slots = 64, .slice_work = 4096}, Tuning{.gpu_model = true});
  const Outcome outcome = run(program, {}, {.tuning = tuning});
  CHECK(outcome.sizes.at("near") == 600 * (600 + 400));
  CHECK(outcome.sizes.at("aliases") == 600 * 400);
}

TEST_CASE("a recursion finds the intervals that hold a point, while they grow too") {
  // Interval i starts at 10 i. Most are short, and a few reach over many others.
  constexpr std::uint64_t intervals = 700;
  const auto end_of = [](std::uint64_t i) { return 10 * i + (i % 97 == 5 ? 400 : i % 13); };
  Relations inputs;
  for (std::uint64_t i = 0; i < intervals; ++i) inputs["given"].push_back(row(10 * i, end_of(i)));
  std::uint64_t pairs = 0;
  for (std::uint64_t point = 0; point <= 10 * intervals; point += 7) {
    for (std::uint64_t i = 0; i < intervals; ++i) pairs += 10 * i < point && point + 1 <= end_of(i) ? 1 : 0;
  }
  const std::string spans = GENERATE("span(a, b) :- given(a, b).", "span(a, b) :- given(a, b), at(p), a <= p + 500.");
  const std::string program = edge_input("given") + spans + R"(
    .decl span, inside(a: number, b: number) .decl at(p: number) .printsize inside
    at(0).
    at(p + 7) :- at(p), p + 7 <= 7000.
    inside(p, a) :- at(p), span(a, b), a < p, p + 1 <= b.
    at(p) :- inside(p, _).)";
  const Tuning tuning = GENERATE(Tuning{}, Tuning{.hash_slots = 64, .slice_work = 16}, Tuning{.gpu_model = true});
  CHECK(run(program, inputs, {.tuning = tuning}).sizes.at("inside") == pairs);
}

TEST_CASE("many small rules give the same rows on any number of threads") {
  const int threads = GENERATE(1, 2, 7);
  CHECK(run(wheel(12, 100), {}, {.threads = threads}).sizes.at("hub") == 202);
}

TEST_CASE("a join that is stopped loses no row, alone or in a batch") {
  // One key of `wide` has nearly all its rows, which a sample of `seed` cannot show.
  const std::string program = edge_input("wide") + edge_input("narrow") + R"(
    .decl seen(x: number, n: number) .printsize seen
    seen(0, 0).
    seen(z, n + 1) :- seen(x, n), wide(x, y), wide(x, v), narrow(v, y), narrow(y, z), n < 40.
    seen(x, n + 1) :- seen(x, n), n < 40, x = 0.
    seen(x, 0) :- seen(x, 39).
    seen(0, n) :- seen(x, n), x < 0.)";
  Relations inputs;
  for (std::uint64_t y = 1; y <= 300; ++y) {
    inputs["wide"].push_back(row(0, y));
    inputs["narrow"].push_back(row(y, y + 1));
  }
  const Tuning tuning = GENERATE(Tuning{}, Tuning{.slice_work = 16}, Tuning{.slice_work = 16, .gpu_model = true});
  // Node 0 at each step, and the nodes 3 to 301 at each step too.
  CHECK(run(program, inputs, {.tuning = tuning, .threads = 4}).sizes.at("seen") == 41 * 300);
}

TEST_CASE("a join that is stopped loses no row in a body that is cut twice") {
  const std::string program = edge_input("bars") + R"(
    .decl has(k: number, x: number, t: number) .decl other(y: number) .input has, other
    .decl key(k: number, v: number) .decl found(x: number, v: number, t: number, y: number) .printsize found
    key(0, 5).
    key(x % 3, v) :- found(x, v, _, _).
    found(x, (v - 2) % 3, t, y) :- key(k, v), has(k, x, t), other(y), bars(y, z), x != z.)";
  std::mt19937 random(GENERATE(range(0U, 40U)));
  const auto below = [&](std::uint32_t bound) { return static_cast<int>(random() % bound); };
  Relations inputs{{"other", {"0", "1", "2"}}};
  std::vector<std::array<int, 3>> has(16);
  for (auto& [k, x, t] : has) {
    k = below(3), x = below(6), t = below(6);
    inputs["has"].push_back(fmt::format("{}\t{}\t{}", k, x, t));
  }
  std::vector<std::pair<int, int>> bars(4);
  for (auto& [y, z] : bars) {
    y = below(3), z = below(6);
    inputs["bars"].push_back(fmt::format("{}\t{}", y, z));
  }

  std::set<std::array<int, 4>> found;
  for (std::vector<std::pair<int, int>> keys{{0, 5}}; !keys.empty();) {
    const auto [key, v] = keys.back();
    keys.pop_back();
    for (const auto& [k, x, t] : has) {
      for (const auto& [y, z] : bars) {
        if (k == key && x != z && found.insert({x, (v - 2) % 3, t, y}).second) keys.emplace_back(x % 3, (v - 2) % 3);
      }
    }
  }
  for (const std::uint64_t work : {1U, 3U, 7U})
    CHECK(run(program, inputs, {.tuning = {.hash_slots = 1, .slice_work = work}}).sizes.at("found") == found.size());
}

TEST_CASE("a sum whose second half is stopped keeps the groups of its earlier slices") {
  constexpr std::uint64_t nodes = 56;
  const auto scattered = [](std::uint64_t node) { return (37 * node + 25) % nodes; };
  std::vector<std::set<std::uint64_t>> next(nodes);
  for (std::uint64_t spoke = 0; spoke < nodes; ++spoke) {
    if (spoke % 5 != 1) next[scattered(0)].insert(scattered(spoke));
    if (spoke % 5 != 2) next[scattered(spoke)].insert(scattered(0));
  }
  std::set<std::pair<std::uint64_t, std::uint64_t>> groups;
  for (std::uint64_t a = 0; a < nodes; ++a) {
    for (const std::uint64_t b : next[a]) {
      if (std::ranges::none_of(next[a], [&](std::uint64_t t) { return next[b].contains(t); })) continue;
      for (const std::uint64_t c : next[b]) {
        const bool returns = std::ranges::any_of(next[c], [&](std::uint64_t d) { return next[d].contains(a); });
        if (returns && std::to_string(c) < std::to_string(a)) groups.emplace(a, c);
      }
    }
  }
  const std::string program = R"(
    .decl e(x: symbol, y: symbol) .input e
    .decl houses(a: symbol, c: symbol, n: number) .printsize houses
    houses(a, c, count(b)) :- e(b, c), e(b, t), e(a, t), e(a, b), e(d, a), e(c, d), c < a.)";
  const Relations inputs{{"e", edges_where(nodes, [&](auto from, auto to) { return next[from].contains(to); })}};
  for (std::uint64_t work = 20; work <= 160; work += 20)
    CHECK(run(program, inputs, {.tuning = {.hash_slots = 4, .slice_work = work}}).sizes.at("houses") == groups.size());
}

TEST_CASE("a growing count that starts a round again gets the stored bindings of its other rules again") {
  const std::string program = R"(
    .decl child(x: number, y: number, w: number)
    .decl marked(x: number, y: number)
    .decl reached(x: number)
    .decl hits(x: number, n: number) .output hits
    child(x, y, x + y) :- x = range(0, 30), y = range(2 * x + 1, 2 * x + 3).
    marked(x, x + 1) :- x = range(0, 30), x % 7 = 0.
    reached(0).
    reached(x) :- hits(x, _).
    hits(y, count(w)) :- marked(y, z), child(x, y, w), reached(x).
    hits(y, count(w)) :- child(x, y, w), reached(x).)";
  Rows expected;
  for (std::uint64_t y = 1; y <= 60; ++y) expected.push_back(row(y, y < 30 && y % 7 == 0 ? 2 : 1));
  const Tuning tuning{.operators = {"unfused", "pairwise"}, .hash_slots = 4, .slice_work = 150};
  CHECK(run(program, {}, {.tuning = tuning}).outputs.at("hits") == expected);
}

TEST_CASE("rows that lie close together in a passing column are hashed as bitmaps") {
  const std::string program = edge_input("next") + R"(
    .decl holds(at: number, context: number, value: number) .printsize holds
    holds(0, c * 100000, v) :- c = range(0, 20), v = range(0, 600).
    holds(y, c, v) :- holds(x, c, v), next(x, y), holds(0, c, 0).)";
  Relations inputs;
  for (std::uint64_t x = 0; x < 200; ++x) inputs["next"].push_back(row(x * x, (x + 1) * (x + 1)));
  const Tuning tuning = GENERATE(Tuning{}, Tuning{{"hashed-bitmaps"}, 2});
  const Outcome outcome = run(program, inputs, {.tuning = tuning});
  CHECK(outcome.sizes.at("holds") == 201 * 20 * 600);
  CHECK(outcome.statistics.rules.back().operator_name == "dense-delta");
}

}  // namespace xlog::test
