// Streamed levels and the bit matrices of neighbourhoods, beside plain loops over a graph with hubs.
#include <algorithm>
#include <map>

#include "tests/operators/rewrites.hpp"

namespace xlog::test::rewrites {
namespace {

using Node = std::int64_t;
using Totals = std::map<Node, std::int64_t>;

// A hub's list is far longer than most, and ids have gaps.
bool linked(Node x, Node y) { return x < y && (x % 60 == 0 || y % 85 == 0 || (x * 7 + y * 13) % 11 < 2); }
Node weight(Node x, Node y) { return (x * 31 + y * 17) % 101 - 30; }

std::vector<Node> successors(Node x, Node nodes) {
  std::vector<Node> found;
  for (Node y = x; y < nodes; ++y) {
    if (linked(x, y)) found.push_back(y);
  }
  return found;
}

template <class Visit>
void for_each_triangle(Node nodes, const Visit& visit) {
  for (Node x = 0; x < nodes; ++x) {
    for (const Node y : successors(x, nodes)) {
      for (const Node z : successors(y, nodes)) {
        if (linked(x, z)) visit(x, y, z);
      }
    }
  }
}

template <class Visit>
void for_each_clique(Node nodes, const Visit& visit) {
  for_each_triangle(nodes, [&](Node x, Node y, Node z) {
    for (const Node u : successors(z, nodes)) {
      if (linked(x, u) && linked(y, u)) visit(x, y, z, u);
    }
  });
}

Rows as_rows(const Totals& totals) {
  Rows rows;
  for (const auto& [key, total] : totals) rows.push_back(fmt::format("{}\t{}", key, total));
  return rows;
}

// `w` has one row for each edge, and `twice` has two.
Query on_graph(Node nodes, const std::string& rules, const Tuning& tuning) {
  Relations inputs;
  for (Node x = 0; x < nodes; ++x) {
    for (const Node y : successors(x, nodes)) {
      inputs["e"].push_back(fmt::format("{}\t{}", x, y));
      inputs["w"].push_back(fmt::format("{}\t{}\t{}", x, y, weight(x, y)));
      for (const int label : {1, 2}) inputs["twice"].push_back(fmt::format("{}\t{}\t{}", x, y, label));
    }
  }
  return {
      ".decl w, twice(x: number, y: number, label: number) .input w, twice\n"
      ".decl r(key: number, total: number) .output r\n" +
          rules,
      inputs,
      {.tuning = tuning}};
}

std::vector<Tuning> tunings(const std::string& name) {
  return {{{name}}, {{name}, 16}, {.operators = {name}, .gpu_model = true}};
}

}  // namespace

TEST_CASE("a streamed level counts, sums or lists its matches") {
  using Add = std::function<void(Totals&, Node, Node, Node)>;
  const std::string plain = "e(x, y), e(x, z), e(y, z)";
  const auto [rule, words, add] =
      GENERATE_COPY(table<std::string, std::string, Add>({
          {"r(y, count(z)) :- " + plain, "counting in place", [](Totals& t, Node, Node y, Node) { ++t[y]; }},
          {"r(x, count(z)) :- " + plain + ", y + 20 < z, z <= x + 150", "streamed",
           [](Totals& t, Node x, Node y, Node z) {
             if (y + 20 < z && z <= x + 150) ++t[x];
           }},
          {"r(z % 7, sum(x * y)) :- " + plain, "streamed",
           [](Totals& t, Node x, Node y, Node z) { t[z % 7] += x * y; }},
          {"r(x, sum(3 * q)) :- e(x, y), e(x, z), w(y, z, q), x != 5", "streamed",
           [](Totals& t, Node x, Node y, Node z) {
             if (x != 5) t[x] += 3 * weight(y, z);
           }},
          {"r(x, sum(q)) :- w(x, y, p), w(x, z, q), w(y, z, s), p < q, q + s > 10", "streamed",
           [](Totals& t, Node x, Node y, Node z) {
             if (weight(x, y) < weight(x, z) && weight(x, z) + weight(y, z) > 10) t[x] += weight(x, z);
           }},
          {"r(x, sum(q * s)) :- e(x, y), twice(x, z, q), w(y, z, s)", "streamed",
           [](Totals& t, Node x, Node y, Node z) { t[x] += 3 * weight(y, z); }},
          {"r(x, count(z)) :- twice(x, y, _p), twice(x, z, _q), twice(y, z, _s)", "streamed",
           [](Totals& t, Node x, Node, Node) { t[x] += 8; }},
          {"r(x, max(y)) :- e(x, y), twice(x, z, _), twice(y, z, _)", "streamed",
           [](Totals& t, Node x, Node y, Node) { t[x] = std::max(t[x], y); }},
      }));
  const Tuning tuning = GENERATE(from_range(tunings("streams")));
  constexpr Node nodes = 260;
  Totals expected;
  for_each_triangle(nodes, [&, &add = add](Node x, Node y, Node z) { add(expected, x, y, z); });
  CHECK(on_graph(nodes, rule + ".", tuning).expect(words).outputs.at("r") == as_rows(expected));
}

TEST_CASE("labels of any width are summed in place") {
  // They take 7, 17 and 40 bits, so that the last do not fit a word of 32 beside their keys.
  const Node scale = GENERATE(1, 1000, 10'000'000'000);
  const auto [term, add] = GENERATE(table<std::string, Node (*)(Node, Node, Node)>({
      {"p + q", [](Node p, Node q, Node) { return p + q; }},
      {"q", [](Node, Node q, Node) { return q; }},
      {"p + t", [](Node p, Node, Node t) { return p + t; }},
      {"p * t", [](Node p, Node, Node t) { return p * t; }},
  }));
  const Tuning tuning = GENERATE(from_range(tunings("streams")));
  constexpr Node nodes = 260;
  Totals expected;
  for_each_triangle(nodes, [&, &add = add](Node x, Node y, Node z) {
    expected[x] += add(scale * weight(x, z), scale * weight(y, z), y % 3);
  });
  constexpr const char* rules = R"(
    .decl v(x: number, y: number, a: number, b: number) .printsize v
    v(x, y, {} * p, x % 3) :- w(x, y, p).
    r(x, sum({})) :- e(x, y), v(x, z, p, _), v(y, z, q, t).)";
  const Query query = on_graph(nodes, fmt::format(fmt::runtime(rules), scale, term), tuning);
  CHECK(query.expect("summing").outputs.at("r") == as_rows(expected));
}

TEST_CASE("an equality on the summed variable stays a test where labels are summed in place") {
  const Tuning tuning = GENERATE(from_range(tunings("streams")));
  constexpr Node nodes = 260;
  Totals expected;
  for_each_triangle(nodes, [&](Node x, Node y, Node z) {
    if (z == weight(x, z) * weight(y, z)) expected[x] += z;
  });
  const Query query = on_graph(nodes, "r(x, sum(z)) :- e(x, y), w(x, z, p), w(y, z, q), z = p * q.", tuning);
  CHECK(query.expect("streamed").outputs.at("r") == as_rows(expected));
}

TEST_CASE("a streamed level lists many labels of its edges") {
  const Tuning tuning = GENERATE(from_range(tunings("streams")));
  constexpr Node nodes = 130;
  Totals expected;
  for_each_triangle(nodes, [&](Node x, Node y, Node z) { expected[x] += 5 * weight(x, z) * weight(y, z) + 1; });
  const Query query = on_graph(nodes, R"(
    .decl v(x: number, y: number, a: number, b: number, c: number) .printsize v
    v(x, y, p, 2 * p, 1) :- w(x, y, p).
    r(x, sum(a * f + b * g + c * h)) :- e(x, y), v(x, z, a, b, c), v(y, z, f, g, h).)",
                               tuning);
  CHECK(query.expect("streamed").outputs.at("r") == as_rows(expected));
}

TEST_CASE("a level of three ranges is streamed") {
  const auto [term, add] = GENERATE(table<std::string, Node (*)(Node, Node, Node)>({
      {"count(u)", [](Node, Node, Node) -> Node { return 1; }},
      {"sum(p + q)", [](Node y, Node z, Node u) { return weight(y, u) + weight(z, u); }},
      {"sum(u * q)", [](Node, Node z, Node u) { return u * weight(z, u); }},
  }));
  const Tuning tuning = GENERATE(from_range(tunings("streams")));
  constexpr Node nodes = 180;
  Totals expected;
  for_each_clique(nodes, [&, add = add](Node x, Node y, Node z, Node u) { expected[x] += add(y, z, u); });
  const Query query = on_graph(nodes, R"(
    .decl t(x: number, y: number, z: number) .printsize t
    t(x, y, z) :- e(x, y), e(x, z), e(y, z).
    .decl v(x: number, y: number, z: number, label: number) .printsize v
    v(x, y, z, p) :- t(x, y, z), w(y, z, p).
    r(x, )" + term + ") :- t(x, y, z), v(x, y, u, p), v(x, z, u, q), t(y, z, u).",
                               tuning);
  CHECK(query.expect("and then looked up in further ranges").outputs.at("r") == as_rows(expected));
}

TEST_CASE("a level far below the root is streamed, and so is one in a recursion") {
  const Tuning tuning = GENERATE(from_range(tunings("streams")));
  constexpr Node nodes = 130;
  Totals squares;
  for (Node x = 0; x < nodes; ++x) {
    for (const Node y : successors(x, nodes)) {
      for (const Node u : successors(x, nodes)) {
        for (const Node z : successors(y, nodes)) {
          if (linked(u, z) && (x + y + z + u) % 3 == 0) ++squares[x];
        }
      }
    }
  }
  const Query cycle =
      on_graph(nodes, "r(x, count(z)) :- e(x, y), e(x, u), e(y, z), e(u, z), (x + y + z + u) % 3 = 0.", tuning);
  CHECK(cycle.expect("streamed").outputs.at("r") == as_rows(squares));

  // Triangles come in the order of y, so each finds the edges that it needs.
  std::map<Node, std::vector<bool>> reached;
  for_each_triangle(nodes, [&](Node x, Node y, Node z) {
    std::vector<bool>& from_x = reached.try_emplace(x, nodes).first->second;
    if (y % 4 == 0 || from_x[y]) from_x[z] = true;
  });
  Totals sizes;
  for (const auto& [x, from_x] : reached) {
    if (const auto count = std::ranges::count(from_x, true)) sizes[x] = count;
  }
  Tuning in_rounds = tuning;
  in_rounds.operators.emplace_back("sparse-delta");
  const Query growing = on_graph(nodes, R"(
    .decl p(x: number, y: number)
    p(x, z) :- e(x, y), y % 4 = 0, e(x, z), e(y, z).
    p(x, z) :- p(x, y), e(x, z), e(y, z).
    r(x, count(z)) :- p(x, z).)",
                                 in_rounds);
  CHECK(growing.expect("triangle").outputs.at("r") == as_rows(sizes));
}

TEST_CASE("the bit matrices of a neighbourhood list what the rest of a rule needs") {
  using Add = std::function<void(Totals&, Node, Node, Node, Node)>;
  const auto
      [head, more, is_counted, add] =
          GENERATE(
              table<std::string, std::string, bool, Add>(
                  {
                      {"r(u, count(x))", "", true, [](Totals& t, Node, Node, Node, Node u) { ++t[u]; }},
                      {"r(z, sum(y))", "", true, [](Totals& t, Node, Node y, Node z, Node) { t[z] += y; }},
                      {"r(x, sum(y * z + u))", "", false,
                       [](Totals& t, Node x, Node y, Node z, Node u) { t[x] += y * z + u; }},
                      {"r(x, sum(k))", ", w(y, u, k), !e(x + 1, z)", false,
                       [](Totals& t, Node x, Node y, Node z, Node u) {
                         if (!linked(x + 1, z)) t[x] += weight(y, u);
                       }},
                  }));
  const Tuning tuning = GENERATE(from_range(tunings("tuned-patterns")));
  constexpr Node nodes = 180;
  Totals expected;
  for_each_clique(nodes, [&, &add = add](Node x, Node y, Node z, Node u) { add(expected, x, y, z, u); });
  const Query query =
      on_graph(nodes, head + " :- e(x, y), e(x, z), e(x, u), e(y, z), e(y, u), e(z, u)" + more + ".", tuning);
  query.expect("counting in place", is_counted);
  CHECK(query.expect("bit matrices").outputs.at("r") == as_rows(expected));
}

TEST_CASE("the bit matrices of a neighbourhood give the labels of their edges") {
  using Weigh = Node (*)(Node, Node, Node, Node);
  const auto [rule, words, weigh] = GENERATE(table<std::string, std::string, Weigh>({
      {"sum(a + b * c - d * f + g)) :- w(x, y, a), w(x, z, b), w(x, u, c), w(y, z, d), w(y, u, f), w(z, u, g)",
       "with the labels of their edges",
       [](Node x, Node y, Node z, Node u) {
         return weight(x, y) + weight(x, z) * weight(x, u) - weight(y, z) * weight(y, u) + weight(z, u);
       }},
      {"sum(b * d)) :- e(x, y), w(x, z, b), e(x, u), w(y, z, d), e(y, u), e(z, u)", "of their edges, counting in place",
       [](Node x, Node y, Node z, Node) { return weight(x, z) * weight(y, z); }},
      {"sum(a)) :- w(x, y, a), e(x, z), e(x, u), e(y, z), e(y, u), e(z, u)", "bit matrices",
       [](Node x, Node y, Node, Node) { return weight(x, y); }},
      {"sum(d * g + u)) :- e(x, y), e(x, z), e(x, u), twice(y, z, d), e(y, u), twice(z, u, g), d <= g",
       "parallel edges are intersected as one", [](Node, Node, Node, Node u) { return 7 + 3 * u; }},
  }));
  Tuning tuning = GENERATE(from_range(tunings("tuned-patterns")));
  if (words.starts_with("parallel")) tuning.operators.emplace_back("rewrites");
  constexpr Node nodes = 180;
  Totals expected;
  for_each_clique(nodes, [&, weigh = weigh](Node x, Node y, Node z, Node u) { expected[x] += weigh(x, y, z, u); });
  CHECK(on_graph(nodes, "r(x, " + rule + ".", tuning).expect(words).outputs.at("r") == as_rows(expected));
}

TEST_CASE("parallel edges are numbered where their labels are compared") {
  Tuning tuning = GENERATE(from_range(tunings("streams")));
  tuning.operators.emplace_back("rewrites");
  constexpr Node nodes = 180;
  Totals expected;
  for_each_triangle(nodes, [&](Node x, Node, Node) { expected[x] += 4; });
  const std::string words = "parallel edges are intersected as one";
  const Query query =
      on_graph(nodes, "r(x, count(z)) :- twice(x, y, p), twice(x, z, q), twice(y, z, s), (p + q + s) % 2 = 0.", tuning);
  CHECK(query.expect(words).outputs.at("r") == as_rows(expected));
  on_graph(nodes, "r(x, count(z)) :- w(x, y, p), w(x, z, q), w(y, z, s), (p + q + s) % 2 = 0.", tuning)
      .expect(words, false);
}

TEST_CASE("a weighted 4-cycle is aggregated through its paths") {
  using Add = void (*)(Node&, Node, Node);
  const auto [term, add] = GENERATE(table<std::string, Add>({
      {"sum(p * q * s * t)", [](Node& total, Node product, Node) { total += product; }},
      {"sum(p + q + s + t)", [](Node& total, Node, Node sum) { total += sum; }},
      {"max(p + q + s + t + 200)", [](Node& total, Node, Node sum) { total = std::max(total, sum + 200); }},
  }));
  const std::uint64_t slots = GENERATE(0, 16);
  constexpr Node nodes = 90;
  Totals expected;
  for (Node x = 0; x < nodes; ++x) {
    for (const Node y : successors(x, nodes)) {
      for (const Node u : successors(x, nodes)) {
        for (const Node z : successors(y, nodes)) {
          if (!linked(u, z)) continue;
          add(expected[x], weight(x, y) * weight(y, z) * weight(x, u) * weight(u, z),
              weight(x, y) + weight(y, z) + weight(x, u) + weight(u, z));
        }
      }
    }
  }
  const std::string words = term.starts_with("sum(p +") ? "summed apart"
                            : slots != 0                ? "in slices"
                                                        : "once for both sides";
  const Query query =
      on_graph(nodes, "r(x, " + term + ") :- w(x, y, p), w(y, z, q), w(x, u, s), w(u, z, t).", {{"rewrites"}, slots});
  CHECK(query.expect(words).outputs.at("r") == as_rows(expected));
}

TEST_CASE("a path that ends in a node's weight is aggregated from there, unless a test ties its ends") {
  using Add = void (*)(Node&, Node, Node);
  const auto [term, add] = GENERATE(table<std::string, Add>({
      {"sum(p * q * s)", [](Node& total, Node product, Node) { total += product; }},
      {"max(p + q + s + 200)", [](Node& total, Node, Node sum) { total = std::max(total, sum + 200); }},
  }));
  const bool ties_ends = GENERATE(false, true);
  constexpr Node nodes = 90;
  Totals expected;
  for (Node x = 0; x < nodes; ++x) {
    for (const Node y : successors(x, nodes)) {
      for (const Node z : successors(y, nodes)) {
        if (ties_ends && x * z % 3 == 1) continue;
        add(expected[x], weight(x, y) * weight(y, z) * weight(z, z), weight(x, y) + weight(y, z) + weight(z, z));
      }
    }
  }
  const std::string rule = ".decl v(x: number, weight: number) .input v\nr(x, " + term +
                           ") :- w(x, y, p), w(y, z, q), v(z, s)" + (ties_ends ? ", x * z % 3 != 1." : ".");
  Query query = on_graph(nodes, rule, {{"rewrites"}});
  for (Node z = 0; z < nodes; ++z) query.inputs["v"].push_back(fmt::format("{}\t{}", z, weight(z, z)));
  CHECK(query.expect("aggregated apart", !ties_ends).outputs.at("r") == as_rows(expected));
}

TEST_CASE("filters and attributes are pushed into the edges of a cyclic body") {
  const std::string triangle = "e(a, b), e(b, c), e(a, c)";
  CHECK(count_in_complete_graph(triangle + ", a > 1, b > 1, c > 1", "pushed into the edges") ==
        single(6 * triples_of(n - 2)));
  CHECK(count_in_complete_graph(triangle + ", a + b + c != 3", "pushed into the edges", false) ==
        single(6 * triples_of(n) - 6));
}

}  // namespace xlog::test::rewrites
