// The rewrites of inequalities and computed keys.
#include "tests/operators/rewrites.hpp"

namespace xlog::test::rewrites {

TEST_CASE("an aggregate under an inequality reads a range of an index") {
  const auto total = [](const std::string& aggregate) {
    const Query query{".decl r(x: number, v: number)\nr(x, " + aggregate + ") :- e(x, _), e(t, w), x < t.\n" +
                          ".decl total(v: number) .output total\ntotal(sum(v)) :- r(_, v).",
                      triples(100)};
    return query.expect("range of an index").outputs.at("total");
  };
  CHECK(total("count(t)") == single(pairs_of(100)));
  CHECK(total("min(w)") == single(3 * pairs_of(100)));
  CHECK(total("sum(w)") == single(3 * 99 * 100 * 199 / 6));
}

TEST_CASE("the parallel edges of a cycle are aggregated by their ends, or over a range of their labels") {
  // Each edge has the labels from 1 to `labels`.
  const auto total = [](int labels, const std::string& term, const std::string& filter, const std::string& words,
                        bool is_taken = true) {
    Query query{".decl w(x: number, y: number, t: number) .input w .decl r(n: number) .output r\nr(" + term +
                    ") :- w(a, b, p), w(b, c, q), w(a, c, s)" + filter + ".",
                {{"e", edges_where(n, std::less{})}}};
    for (const std::string& edge : query.inputs["e"]) {
      for (int label = 1; label <= labels; ++label) query.inputs["w"].push_back(fmt::format("{}\t{}", edge, label));
    }
    return query.expect(words, is_taken).outputs.at("r");
  };
  constexpr std::uint64_t triangles = n * (n - 1) * (n - 2) / 6;
  CHECK(total(3, "count(a)", "", "aggregated by their ends") == single(triangles * 27));
  CHECK(total(3, "sum(q)", ", p != 2", "aggregated by their ends") == single(triangles * 2 * 6 * 3));
  CHECK(total(3, "sum(p * q * s)", "", "aggregated by their ends") == single(triangles * 6 * 6 * 6));
  CHECK(total(3, "max(q)", "", "aggregated by their ends") == single(3));
  CHECK(total(3, "min(p + 2 * q + s + 1)", ", q > 1", "aggregated by their ends") == single(7));
  CHECK(total(3, "sum(p + q + s)", "", "summed apart") == single(triangles * 27 * 6));
  CHECK(total(1, "sum(p + q + s)", "", "summed apart", false) == single(triangles * 3));
  CHECK(total(3, "count(a)", ", p + q + s = 4", "aggregated by their ends", false) == single(triangles * 3));
  CHECK(total(1, "count(a)", "", "aggregated by their ends", false) == single(triangles));
  CHECK(total(4, "count(a)", ", p < q, q < s", "range of an index") == single(triangles * 4));
}

TEST_CASE("an aggregate under limits on two columns goes through a range tree") {
  const auto total = [](const std::string& limits, bool is_taken = true) {
    const Query query{".decl r(n: number) .output r\nr(count(x)) :- e(x, y), e(t, w), " + limits + ".", triples(100)};
    return query.expect("range tree", is_taken).outputs.at("r");
  };
  CHECK(total("t < x, w <= y") == single(pairs_of(100)));
  CHECK(total("t >= x, w <= y + 6") == single(100 + 99 + 98));
  // From two below to four above, and from four below to one above.
  CHECK(total("t >= x - 2, t < x + 5, w > y - 15, w <= y + 3") == single(98 + 99 + 100 + 99));
  CHECK(total("t < x, w != y", false) == single(pairs_of(100)));
}

TEST_CASE("a rule takes an aggregate in its body from the index itself") {
  const Query query{R"(.decl r(x: number, above: number, total: number, next: number) .output r
    r(x, above, total, next) :- e(x, y), above = count : { e(_, t), t > y }, above < 3,
        total = sum w : { e(s, w), s < x, s >= x - 2 }, next = max v : { e(_, v), v < y }.)",
                    triples(100),
                    {}};
  CHECK(query.expect("count : {").outputs.at("r") == Rows{"97\t2\t573\t288", "98\t1\t579\t291", "99\t0\t585\t294"});
}

TEST_CASE("pairs with nothing between them end at the nearest witness") {
  const std::string nodes = ".decl n(x: number)  n(y) :- e(_, y).\n.decl next(x: number, z: number) .printsize next\n";
  const auto size = [&](const std::string& rules, bool is_taken = true) {
    return Query{nodes + rules, triples(30), {}}.expect("@nearest", is_taken).sizes.at("next");
  };
  const std::string between = ".decl b(x: number, z: number)  b(x, z) :- n(x), n(y), n(z), x < y, y < z.\n";
  CHECK(size(between + "next(x, z) :- n(x), n(z), x < z, !b(x, z).") == 29);
  CHECK(size(between + "next(x, z) :- n(x), n(z), !b(x, z).") == 29 + 30 + pairs_of(30));
  CHECK(size("next(x, z) :- n(x), n(z), x < z, 0 = count : { n(y), x < y, y < z, y % 2 = 0 }.") == 29 + 14);
  CHECK(size(R"(.decl less(x: number, y: number)  less(x, y) :- n(x), n(y), x < y.
                .decl b(x: number, z: number)  b(x, z) :- less(x, y), less(y, z).
                next(x, z) :- less(x, z), !b(x, z).)") == 29);
  // Neither end is known to be in `n`, and `b` holds no pair of those that are not.
  CHECK(size(between + "next(x, z) :- e(x, _), e(z, _), x < z, !b(x, z).", false) == pairs_of(30) - pairs_of(9));
}

TEST_CASE("the tightest of several limits narrows a range, whether it is strict or not") {
  const auto count = [](const std::string& limits) {
    const Query query{
        ".decl r(n: number) .output r  r(count(x)) :- e(x, y), e(z, _), " + limits + ".", triples(10), {}};
    return query.expect("@nearest", false).outputs.at("r");
  };
  CHECK(count("z < y, z < x") == single(pairs_of(10)));
  CHECK(count("z <= y, z < x") == single(pairs_of(10)));
  CHECK(count("z < y, z <= x") == single(pairs_of(10) + 9));
  CHECK(count("z > x, z >= y") == single(9 + 7 + 4 + 1));
}

TEST_CASE("a number limits the ids that `ord` gives") {
  const Query query{R"(.decl s(x: symbol)  s(to_string(y)) :- e(_, y).
    .decl b(x: symbol, z: symbol)  b(x, z) :- s(x), s(y), s(z), ord(x) < ord(y), ord(y) < ord(z).
    .decl next(x: symbol, z: symbol)  next(x, z) :- s(x), s(z), ord(x) < ord(z), !b(x, z).
    .decl far(m: number)  far(-5).  far(9223372036854775807).
    .decl below(m: number, x: symbol)  below(m, x) :- far(m), s(x), ord(x) <= m.
    .decl above(m: number, x: symbol)  above(m, x) :- far(m), s(x), ord(x) > m.
    .printsize next, below, above)",
                    triples(30),
                    {}};
  CHECK(query.expect("@nearest").sizes ==
        std::map<std::string, std::uint64_t>{{"above", 30}, {"below", 30}, {"next", 29}});
}

TEST_CASE("a view of pairs gives way to its body where its readers only aggregate it") {
  const std::string less = R"(.decl less(x: number, y: number)  less(x, y) :- e(x, _), e(y, _), x < y.
    .decl first(x: number) .output first  first(y) :- e(y, _), !less(_, y).
    .decl r(n: number) .output r  r(sum(y)) :- less(x, _), e(x, y).)";
  const std::string plain =
      ".decl n(x: number)  n(x) :- e(x, _).  .decl below(x: number, y: number)\n"
      "below(x, y) :- n(x), n(y), x < y.  .decl r(n: number) .output r\n";
  CHECK(Query{plain + "r(sum(x)) :- below(x, _).", triples(10), {}}.expect("below(", false).outputs.at("r") ==
        single(triples_of(10)));
  CHECK(Query{plain + "r(x) :- below(x, y), e(x, y), x > 2.", triples(10), {}}.expect("below(").outputs.at("r") ==
        single(3));
  CHECK(Query{plain + "r(y) :- n(y), !below(_, y).", triples(10), {}}.expect("@some").outputs.at("r") == single(0));
  // Its body has variables that it drops, and a sum must not count those.
  const Outcome kept = Query{less, triples(10), {}}.expect("less(");
  CHECK(kept.outputs == Relations{{"first", single(0)}, {"r", single(3 * triples_of(10))}});
}

TEST_CASE("a join under an inequality is aggregated before the range is read") {
  const auto total = [](const std::string& rule, const std::string& words, bool is_taken = true) {
    const Query query{
        ".decl r(x: number, v: number)\n" + rule + "\n.decl total(v: number) .output total\ntotal(sum(v)) :- r(_, v).",
        triples(10)};
    return query.expect(words, is_taken).outputs.at("total");
  };
  // The paths of two edges start at 0, 1, 2 and 3, and end at 0, 9, 18 and 27.
  CHECK(total("r(x, sum(w)) :- e(x, _), e(t, u), e(u, w), t < x.", "tie to the rest") ==
        single(9 * 8 + 18 * 7 + 27 * 6));
  CHECK(total("r(x, x) :- e(x, _), e(t, u), e(u, w), x < w - t - 20.", "tie to the rest") == single(pairs_of(4)));
  CHECK(total("r(x, min(w - x)) :- e(x, _), e(t, w), x < t.", "out of the term") == single(2 * pairs_of(9) + 3 * 9));
  CHECK(total("r(x, max(x - w)) :- e(x, _), e(t, w), t < x.", "out of the term") == single(pairs_of(10)));
  CHECK(total("r(x, sum(2 * (x - t))) :- e(x, _), e(t, _), t < x.", "out of the term") == single(2 * triples_of(11)));
  // The least of these sums is one that has wrapped around.
  CHECK(total("r(x, min(t + x * 9223372036854775805)) :- e(x, 3), e(t, _), x < t.", "out of the term", false) ==
        Rows{"-9223372036854775808"});
  CHECK(total("r(0, sum(t - x)) :- e(x, _), e(t, _), x < t.", "out of the term") == single(triples_of(11)));
  CHECK(total("r(0, max(w - y)) :- e(x, y), e(t, w), x < t.", "out of the term") == single(27));
  // The intervals [t, 3t) hold 2, 4, 6, 6, 5, 4, 3, 2 and 1 of the points.
  CHECK(total("r(x, count(t)) :- e(x, _), e(t, w), t <= x, x < w.", "have ended") == single(33));
  CHECK(total("r(x, count(t)) :- e(x, _), e(t, w), w <= x, x <= t.", "have ended") == single(1));
  CHECK(total("r(x, count(t)) :- e(x, y), e(t, w), t <= x, w != y.", "inclusion") == single(pairs_of(10)));
}

TEST_CASE("a distance, or the lesser of two values, is taken case by case") {
  const auto total = [](const std::string& term, const std::string& filter, bool is_taken = true) {
    const Query query{".decl r(x: number, v: number)\nr(x, " + term + ") :- e(x, y), e(t, _)" + filter +
                          ".\n.decl total(v: number) .output total\ntotal(sum(v)) :- r(_, v).",
                      triples(10)};
    return query.expect("a case of its own", is_taken).outputs.at("total");
  };
  CHECK(total("sum(abs(t - x))", "") == single(2 * triples_of(11)));
  CHECK(total("min(abs(t - x))", ", t != x") == single(10));
  CHECK(total("min(abs(t - y))", "") == single(3 * pairs_of(7)));
  CHECK(total("sum(min(t, x))", "") == single(pairs_of(10) + 2 * triples_of(10)));
  CHECK(total("sum(max(t, y))", "") == single(45 + 51 + 66 + 10 * 3 * (pairs_of(10) - pairs_of(3))));
  // One atom has both values.
  CHECK(total("sum(abs(y - x))", "", false) == single(10 * 2 * pairs_of(10)));
  // The difference wraps around for t = 9 and x = 0 alone, and its absolute value is then the least number.
  CHECK(total("min(abs(t - (x - 9223372036854775799)))", ", x = 0", false) == Rows{"-9223372036854775808"});
}

TEST_CASE("a row that another is beyond in two columns is found by the best witness") {
  // Row x has the value 7x mod 10: 0, 7, 4, 1, 8, 5, 2, 9, 6, 3.
  const auto beaten = [](const std::string& head, const std::string& limits, bool is_taken = true) {
    Query query{".decl r(x: number) .output r\nr(" + head + ") :- e(s, u), e(t, v), " + limits + "."};
    query.inputs["e"] = edges_where(10, [](std::uint64_t x, std::uint64_t y) { return y == 7 * x % 10; });
    return query.expect("best witness", is_taken).outputs.at("r");
  };
  CHECK(beaten("s", "s < t, u < v") == numbers_below(7));
  CHECK(beaten("s", "s < t, v < u") == Rows{"1", "2", "4", "5", "7", "8"});
  CHECK(beaten("s", "s <= t, u <= v, (s < t ; u < v)") == numbers_below(7));
  CHECK(beaten("s", "s < t, t <= s + 2, v < u - 3") == Rows{"1", "4", "7"});
  // The head needs a column of each atom.
  CHECK(beaten("10 * s + t", "s < t, u + 7 < v", false) == Rows{"4", "7", "37"});
}

TEST_CASE("a Pareto front by subsumption is found by the best witness") {
  const auto front = [](const std::string& rules, bool is_taken = true) {
    Query query{rules + " .output r"};
    query.inputs["e"] = edges_where(10, [](std::uint64_t x, std::uint64_t y) { return y == 7 * x % 10; });
    return query.expect("best witness", is_taken).outputs.at("r");
  };
  const std::string pairs = ".decl r(a: number, b: number)  r(x / 2, y) :- e(x, y).  r(a, b) <= r(c, d) :- ";
  CHECK(front(pairs + "a <= c, b <= d.") == Rows{"3\t9", "4\t6"});
  CHECK(front(pairs + "a < c, b <= d.") == Rows{"3\t9", "4\t3", "4\t6"});
  // A row that is subsumed at once must not derive another.
  CHECK(front(pairs + "a <= c, b <= d.  r(5, 0) :- r(0, 0).", false) == Rows{"3\t9", "4\t6"});
  CHECK(front(R"(.decl r(a: float, b: float)  r(9, 0.0 / 0.0).  r(to_float(x / 2), to_float(y)) :- e(x, y).
                 r(a, b) <= r(c, d) :- a <= c, b <= d.)") == Rows{"3\t9", "4\t6", "9\tnan"});
  CHECK(front(R"(.decl f(a: number, b: number, c: number)  f(x, y, (9 - x) / 4) :- e(x, y).
                 f(a, b, c) <= f(x, y, z) :- a <= x, b <= y, c <= z.
                 .decl r(a: number)  r(a) :- f(a, _, _).)") == Rows{"1", "4", "5", "7", "8", "9"});
}

TEST_CASE("a moving average of integers reads a range of an index") {
  const std::string total = "\n.decl r(sum: float) .output r  r(sum(a)) :- m(_, a).";
  const Query small{".decl m(t: number, a: float)  m(t, a) :- e(t, _), a = mean v : { e(u, v), u <= t }." + total,
                    triples(100)};
  CHECK(small.expect("summed as such").outputs.at("r") == single(3 * pairs_of(100) / 2));
  // As an integer, each of these sums would wrap around.
  const Query large{
      ".decl m(t: number, a: float)  m(t, a) :- e(t, _), a = mean 2 ^ 62 + v : { e(u, v), u <= t + 2 }.\n"
      ".decl r(n: number) .output r  r(count(t)) :- m(t, 2.0 ^ 62).",
      triples(100)};
  CHECK(large.expect("summed as such", false).outputs.at("r") == single(100));
}

TEST_CASE("a product finds the greatest key of a full word") {
  const std::string program =
      R"(.decl wide(k: unsigned, v: unsigned) .decl pair(k: unsigned, w: unsigned) .input wide, pair
    .decl r(v: unsigned, w: unsigned) .output r
    r(v, w) :- pair(k, w), wide(k, v).)";
  const std::string last = std::to_string(UINT64_MAX >> 1);
  const Relations inputs{{"wide", {"0\t0", last + "\t1"}}, {"pair", {last + "\t5"}}};
  CHECK(run(program, inputs, {.tuning = {{"dense-delta"}, 16}}).outputs.at("r") == Rows{"1\t5"});
}

TEST_CASE("rules that are linked by computed values share no cross product") {
  const Query query{
      ".decl a(x: number) .decl b(x: number) .printsize a, b\n"
      "a(x) :- e(x, w), e(y, _), e(z, _), s = x + w, y = s + 1, z = s + 2.\n"
      "b(x) :- e(x, w), e(y, _), e(z, _), s = x - w, y = s + 50, z = s + 51.",
      triples(100)};
  CHECK(query.expect("@shared", false).sizes == std::map<std::string, std::uint64_t>{{"a", 25}, {"b", 26}});
}

TEST_CASE("an equality that cannot be solved gets a stored key") {
  const Query query{".decl r(x: number, y: number) .printsize r\nr(x, y) :- e(x, _), e(y, _), x / 2 = y / 5.",
                    triples(100)};
  CHECK(query.expect("stored as a key").sizes.at("r") == 20 * 2 * 5);
}

TEST_CASE("a rank by a computed key is read from an index of that") {
  const Query query{
      ".decl r(n: number) .output r\nr(count(x)) :- e(x, a), e(y, b), y % 10 * 1000 + b < x % 10 * 1000 + a.",
      triples(100)};
  CHECK(query.expect("stored as a key").outputs.at("r") == single(pairs_of(100)));
}

TEST_CASE("products and distances are solved for the unknown") {
  const auto pairs = [](const std::string& condition) {
    const Query query{".decl r(x: number, y: number) .printsize r\nr(x, y) :- e(x, _), e(y, _), " + condition + ".",
                      triples(100)};
    return query.expect("stored as a key", false).sizes.at("r");
  };
  CHECK(pairs("x * 2 = y * 3") == 34);
  CHECK(pairs("x * 7 < y - 90") == 9 + 2);
  CHECK(pairs("3 * x - 297 >= y - 3") == 4 + 1);
  CHECK(pairs("(x + 1) * (y + 1) <= 6") == 6 + 3 + 2 + 1 + 1 + 1);
  CHECK(pairs("abs(x - y) <= 2") == 100 + 2 * 99 + 2 * 98);
}

TEST_CASE("a distance between floats keeps the pairs that rounding lets through") {
  const std::string program = R"(
    .decl v(x: float) .input v .decl r(a: float, b: float) .printsize r
    r(a, b) :- v(a), v(b), abs(a - b) <= 1.0.)";
  // 1 - -1e-20 rounds to 1. An infinity is at no distance from itself.
  CHECK(run(program, {{"v", {"-1e-20", "1", "2.5", "inf", "nan"}}}).sizes.at("r") == 3 + 2);
}

TEST_CASE("a radius around a point keeps the points on its edge, and the squares that wrap around") {
  const auto near = [](const std::string& type, const std::string& condition, std::vector<std::string> far = {}) {
    for (int place = 0; place < 41 * 41; ++place) far.push_back(fmt::format("{}\t{}", place / 41, place % 41));
    const std::string program = fmt::format(R"(
      .decl p(x: {0}, y: {0}) .input p .decl centre(x: {0}, y: {0}) centre(10, 10). centre(30, 30).
      .decl r(x: {0}, y: {0}, u: {0}) .printsize r
      r(x, y, u) :- centre(u, v), p(x, y), {1}.)",
                                            type, condition);
    return run(program, {{"p", far}}).sizes.at("r");
  };
  const std::string squares = "(x - u) * (x - u) + (y - v) * (y - v)";
  for (const char* type : {"number", "float"}) {
    // Gauss's circle problem: 81 points lie within a radius of 5, and 12 of them on the circle.
    CHECK(near(type, squares + " <= 25") == 2 * 81);
    CHECK(near(type, "a = x - u, b = y - v, a * a + b * b < 25") == 2 * (81 - 12));
    CHECK(near(type, "abs(x - u) + abs(y - v) <= 3") == 2 * 25);
    // A difference limits neither coordinate.
    CHECK(near(type, "u = 10, abs(x - u) - abs(y - v) <= -29") == 1 + 3);
  }
  CHECK(near("float", "sqrt(" + squares + ") <= 5") == 2 * 81);
  // The square of 2^32 is 0.
  CHECK(near("number", "u = 10, " + squares + " <= 0", {"4294967306\t10"}) == 2);
}

TEST_CASE("the successor by ord is read from an index") {
  const Query query{R"(
    .decl v(x: symbol) v(to_string(x)) :- e(x, _).
    .decl next(x: symbol, n: number) .printsize next
    next(x, n) :- v(x), n = min ord(y) : { v(y), ord(y) > ord(x) }.)",
                    triples(100)};
  CHECK(query.expect("over a range").sizes.at("next") == 99);
}

TEST_CASE("intervals that overlap are found by their length") {
  const std::string head = ".decl r(a: number, l: number) .printsize r\nr(a, l) :- e(a, b), e(l, h), ";
  std::uint64_t overlaps = 0;
  for (int a = 0; a < 100; ++a) {
    for (int l = 0; l < 100; ++l) overlaps += l <= 3 * a && a <= 3 * l ? 1 : 0;
  }
  CHECK(Query{head + "l <= b, a <= h.", triples(100)}.expect("classed by their length").sizes.at("r") == overlaps);
  CHECK(Query{head + "max(a, l) <= min(b, h).", triples(100)}.expect("classed by their length").sizes.at("r") ==
        overlaps);
  // Either start may be the lesser one.
  CHECK(Query{head + "min(a, l) < max(b, h).", triples(100)}.expect("classed by their length", false).sizes.at("r") ==
        100 * 100 - 1);
  // A point between the ends is a closed range already.
  CHECK(Query{head + "l <= a, a <= h, b = 9.", triples(100)}.expect("classed by their length", false).sizes.at("r") ==
        3);
}

TEST_CASE("edges that are joined by their ends are no intervals") {
  const std::string diamond = "e(a, b), e(a, c), e(b, c), e(a, d), e(b, d), !e(c, d), a < b, c < d";
  CHECK(count_in_complete_graph(diamond, "classed by their length", false).empty());
}

TEST_CASE("a running total of floats is rounded once") {
  const Query query{R"(
    .decl v(t: number, x: float) .input v
    .decl r(t: number, s: float, k: number) .output r
    r(t, sum(x), count(u)) :- v(t, _), v(u, x), u <= t.)",
                    {{"v",
                      {"1\t1e308", "2\t1e308", "3\t0.1", "4\t-1e308", "5\t-1e308", "6\t-0.1", "7\t5e-324", "8\t0",
                       "9\t0.25", "10\tinf", "11\t-inf"}}}};
  CHECK(query.expect("cut into digits").outputs.at("r") ==
        Rows{"1\t1e+308\t1", "2\tinf\t2", "3\tinf\t3", "4\t1e+308\t4", "5\t0.1\t5", "6\t0\t6", "7\t5e-324\t7",
             "8\t5e-324\t8", "9\t0.25\t9", "10\tinf\t10", "11\tnan\t11"});
}

TEST_CASE("floats are summed over a range of the edge that closes a cycle") {
  Query query{R"(
    .decl w(x: number, y: number, t: number, v: float) .input w
    .decl r(s: float) .output r
    r(sum(v)) :- e(a, b), e(b, c), w(a, c, t, v), b < t.)",
              {{"e", edges_where(12, std::less{})}}};
  for (const std::string& edge : query.inputs["e"]) {
    for (int t = 1; t <= 4; ++t) query.inputs["w"].push_back(fmt::format("{}\t{}\t{}", edge, t, t / 4.0));
  }
  // The nodes 1, 2 and 3 are the middle one of 10, 18 and 24 triangles.
  CHECK(query.expect("cut into digits").outputs.at("r") == single((10 * (2 + 3 + 4) + 18 * (3 + 4) + 24 * 4) / 4));
}

TEST_CASE("a window of floats has the same sums whether it is short or long") {
  constexpr std::uint64_t times = 30'000;
  const std::uint64_t width = GENERATE(5U, 1000U);
  std::uint64_t quarters = 0;
  for (std::uint64_t t = 0; t < times; ++t) quarters += 3 * t * std::min(width, times - t);
  const std::string rules = fmt::format(R"(
    .decl v, s(t: number, x: float) .decl r(n: number) .output r
    v(t, to_float(x) / 4) :- e(t, x).
    s(t, sum(x)) :- v(t, _), v(u, x), u <= t, t - u < {}.
    r(sum(to_number(4 * x))) :- s(_, x).)",
                                        width);
  const Query query{rules, triples(times), {.tuning = {.gpu_model = GENERATE(false, true)}}};
  CHECK(query.expect("cut into digits").outputs.at("r") == single(quarters));
}

TEST_CASE("a rewrite reads a relation that is held as a bit matrix") {
  const std::string rules =
      ".decl v(x: number) v(x) :- e(x, _).\n"
      ".decl r(x: number, y: number) .printsize r\nr(x, y) :- v(x), v(y), x % 50000 = y % 50000.";
  // Without the rewrite, this would take 10^10 steps.
  CHECK(Query{rules, triples(100'000), {}}.expect("stored as a key").sizes.at("r") == 200'000);
}

TEST_CASE("a solved inequality keeps the rows that wrap around") {
  const std::string program =
      edge_input("e") + ".decl r(s: number, t: number) .output r\nr(s, t) :- e(s, _), e(_, t), t - s <= 5.";
  const Relations inputs{{"e", {"-9223372036854775807\t9223372036854775807", "0\t5", "1\t7"}}};
  CHECK(run(program, inputs).outputs.at("r") == Rows{"-9223372036854775807\t5", "-9223372036854775807\t7",
                                                     "-9223372036854775807\t9223372036854775807", "0\t5", "1\t5"});
}

TEST_CASE("ranks and successors of symbols are read from an index of their ranks") {
  // The ids are in another order than the bytes.
  Relations inputs;
  for (std::uint64_t i = 0; i < 50; ++i) inputs["name"].push_back(fmt::format("n{:02}", i * 7 % 50));
  const std::string start = ".decl name(s: symbol) .input name .decl r(s: symbol, v: ";
  const Query rank{start + "number) .output r  r(s, k) :- name(s), k = count : { name(t), t < s }.", inputs};
  const Query next{start + "symbol) .output r  r(s, u) :- name(s), u = min t : { name(t), t > s }.", inputs};
  Rows ranks;
  Rows successors;
  for (std::uint64_t i = 0; i < 50; ++i) {
    ranks.push_back(fmt::format("n{:02}\t{}", i, i));
    if (i != 49) successors.push_back(fmt::format("n{:02}\tn{:02}", i, i + 1));
  }
  CHECK(rank.expect("by their ranks").outputs.at("r") == ranks);
  CHECK(next.expect("by their ranks").outputs.at("r") == successors);
}

}  // namespace xlog::test::rewrites
