// The general join's methods of intersection, and columns that have one value.
#include <fmt/format.h>

#include "tests/operators/graphs.hpp"
#include "tests/support/catch.hpp"

namespace xlog::test {

TEST_CASE("searching, bit sets and hashed levels find the same cliques") {
  // The nodes fall into three classes, each of which is a clique. Each edge has two rows.
  constexpr std::uint64_t per_class = 70;
  const std::string spread = GENERATE("x", "x * x * x * 1000003");
  const std::string order = GENERATE("", ", a < b, b < c, c < d");
  const Tuning tuning = GENERATE(Tuning{{"wcoj"}}, Tuning{{"wcoj"}, 16});
  const std::string program = fmt::format(R"(
    .decl node(x: number, id: number)
    node(x, {}) :- x = range(0, {}).
    .decl e(from: number, to: number, label: number)
    e(a, b, l) :- node(x, a), node(y, b), x < y, x % 3 = y % 3, l = range(0, 2).
    .decl clique(a: number, b: number, c: number, d: number) .printsize clique
    clique(a, b, c, d) :- e(a, b, _), e(a, c, _), e(b, c, _), e(a, d, _), e(b, d, _), e(c, d, 1){}.
    .decl triangles(n: number) .output triangles
    triangles(count(c)) :- e(a, b, 0), e(a, c, 1), e(b, c, 1).)",
                                          spread, 3 * per_class, order);
  const Outcome outcome = run(program, {}, {.tuning = tuning});
  CHECK(outcome.sizes.at("clique") == 3 * triples_of(per_class) * (per_class - 3) / 4);
  CHECK(outcome.outputs.at("triangles") == single(3 * triples_of(per_class)));
}

TEST_CASE("a column of one value is not joined, until it gets another") {
  const std::string start = edge_input("edge") + R"(
    .decl to(context: symbol, x: number, heap: number, o: number) .printsize to
    to("", x, 7, x) :- edge(x, _).
    to(c, z, h, o) :- to(c, x, h, y), to(c, z, _, x), to(_, y, h, o).
    to(c, y, h, o) :- to(c, x, h, o), edge(x, y).)";
  const Relations inputs{{"edge", chain_edges(100)}};
  const std::uint64_t pairs = pairs_of(100) + 99;
  const Tuning tuning = GENERATE(Tuning{}, Tuning{{"dense-delta"}}, Tuning{.hash_slots = 8, .slice_work = 64});
  CHECK(run(start, inputs, {.tuning = tuning}).sizes.at("to") == pairs);
  // A host step makes the second context once a path has reached the end.
  const std::string later = R"(to(lower("X"), x, 7, x) :- edge(x, _), to("", 99, _, 0).)";
  const std::string made = R"(to(lower(cat(c, "X")), x, 7, x) :- edge(x, _), to(c, 99, _, 0), strlen(c) = 0.)";
  for (const std::string& more : {later, made})
    CHECK(run(start + more, inputs, {.tuning = tuning}).sizes.at("to") == 2 * pairs);
}

TEST_CASE("an index that is too large for the caches finds keys that have no row, one and many") {
  // The keys of each `a` lie close together in a wide column, so the directory leaves long ranges to search. The
  // recursion makes the wanted keys a delta, from which the join must start.
  const Outcome outcome = run(R"(
    .decl n(i: number)  n(i) :- i = range(0, 2400).
    .decl big(a: number, k: number, v: number)
    big(a, a * 100000 + k, v) :- n(a), a < 800, n(k), n(v), v < k % 3 * 2 + k % 2.
    .decl asked(a: number, k: number)
    asked(a, a * 100000 + k) :- n(a), a < 800, n(i), i < 8, k = i * 343 - 1.
    .decl missing(a: number, k: number) .printsize missing
    missing(a, k) :- asked(a, k), !big(a, k, _).
    .decl step(i: number)  step(0).  step(i + 1) :- step(i), i < 3.
    .decl wanted(a: number, k: number)  wanted(a, k) :- step(3), asked(a, k).
    .decl found(a: number, k: number, v: number) .printsize found
    found(a, k, v) :- wanted(a, k), big(a, k, v).
    step(0) :- found(_, _, 9).
    .printsize big)",
                              {});
  CHECK(outcome.sizes.at("big") == std::uint64_t{800} * 400 * 15);
  // One key of each `a` lies below its rows and one above. The others have 0, 3, 4, 1, 2 and 5 rows.
  CHECK(outcome.sizes.at("missing") == std::uint64_t{800} * 3);
  CHECK(outcome.sizes.at("found") == std::uint64_t{800} * 15);
}

}  // namespace xlog::test
