// xlog why.
#include <nlohmann/json.hpp>

#include "tests/cli/terminal.hpp"

namespace xlog::test {
namespace {

// The tree, without the rules that are listed below it.
std::string tree_of(const std::string& program, const std::string& fact, int status = 0,
                    const std::string& facts = "") {
  const Terminal terminal;
  terminal.put("p.dl", program);
  terminal.put("in.facts", facts);
  terminal.put("fact", fact);
  const Reply reply = terminal.run(R"sh(xlog why p.dl -q "$(cat fact)" $B)sh");
  CHECK_THAT(reply.err, Catch::Matchers::Equals(""));
  CHECK(reply.status == status);
  return "\n" + reply.out.substr(0, std::min(reply.out.find("\nline "), reply.out.size()));
}

std::size_t height_of(const nlohmann::json& nodes, std::size_t node) {
  std::size_t height = 0;
  for (const std::size_t premise : nodes.at(node).at("premises"))
    height = std::max(height, 1 + height_of(nodes, premise));
  return height;
}

TEST_CASE("why prints the tree and its rules, and writes nothing") {
  const ReachTerminal terminal;
  const Reply reply = terminal.run(
      GENERATE("xlog why reach.dl -F facts 'path(1, 3)' $B", "xlog why 'path(1,3).' -F facts reach.dl $B"));
  CHECK(reply.status == 0);
  CHECK(reply.out == R"(path(1, 3)  line 5
├─ path(1, 2)  line 4
│  └─ edge(1, 2)  input
└─ edge(2, 3)  input

line 4: path(x, y) :- edge(x, y).
line 5: path(x, z) :- path(x, y), edge(y, z).
)");
  CHECK_FALSE(terminal.has("path.csv"));
}

TEST_CASE("why follows a sum back through its iterations, and through acyclic data") {
  CHECK(tree_of(".decl v(i: number, x: number)\nv(0, 3).\nv(i + 1, sum(2 * x)) :- v(i, x), !v(i, 12).\n", "v(2, 12)") ==
        R"(
v(2, 12)  line 3: 1 match
└─ v(1, 6)  line 3: 1 match
   └─ v(0, 3)  1 match
      └─ v(0, 3)  fact
)");
  CHECK_THAT(tree_of(".decl in, cost(a: number, b: number)\n.input in\ncost(x, 5) :- in(_, x), !in(x, _).\n"
                     "cost(a, sum(c + 1)) :- in(a, b), cost(b, c).\n",
                     "cost(1, _)", 0, "1\t2\n2\t3\n"),
             has_text("\ncost(1, 7)  line 4") && has_text("cost(2, 6)  line 4") && has_text("cost(3, 5)  line 3"));
}

TEST_CASE("why cites no match of a growing count that rests on the conclusion") {
  // 3 needs two of 1, 2 and 4, and 4 follows from 3. Then line 6 would give 3 a shorter derivation, from itself.
  const std::string counting = GENERATE("votes(y, count(x)) :- in(x, y), on(x). on(y) :- votes(y, n), n >= 2.",
                                        "on(y) :- in(_, y), n = count : { in(x, y), on(x) }, n >= 2.");
  const std::string tree =
      tree_of(".decl in, votes(x: number, y: number) .input in\n.decl on(x: number)\non(1). on(2).\n" + counting +
                  "\non(4) :- on(3).\non(3) :- 3 <= count : on(_).\n",
              "on(3)", 0, "1\t3\n2\t3\n4\t3\n");
  CHECK_THAT(tree, has_text("on(3)  line 4") && has_text("3 matches, of which 1 came later") &&
                       has_text("on(1)  fact") && has_text("on(2)  fact") && !has_text("on(4)"));
}

TEST_CASE("the derivation is a lowest one, under any form of the recursion") {
  // 1 reaches 100 in 99 steps of one, or in 9 steps of 11.
  const auto [rule, height] = GENERATE(table<std::string, std::size_t>(
      {{"p(x, y), in(y, z)", 9}, {"in(x, y), p(y, z)", 9}, {"p(x, y), p(y, z)", 5}, {"p(x, y), p(y, z), x < y", 5}}));
  CAPTURE(rule);
  const Terminal terminal;
  terminal.put("p.dl",
               ".decl in, p(x: number, y: number)\n.input in\np(x, y) :- in(x, y).\np(x, z) :- " + rule + ".\n");
  const Reply reply = terminal.run(
      "for i in $(seq 120); do echo $i$'\\t'$((i + 1)); echo $i$'\\t'$((i + 11)); done >in.facts\n"
      "xlog why p.dl 'p(1, 100)' --format json $B");
  const nlohmann::json answer = nlohmann::json::parse(reply.out);
  CHECK(answer.at("holds") == true);
  CHECK(height_of(answer.at("nodes"), 0) == height);
}

TEST_CASE("the heights of earlier strata count") {
  CHECK(tree_of(R"(.decl deep, near, r(x: number)
    deep(0). deep(x + 1) :- deep(x), x < 5.
    near(4).
    r(x) :- deep(x).
    r(x) :- near(x).
    r(x + 1) :- r(x), x < 9.)",
                "r(5)") == R"(
r(5)  line 6
├─ r(4)  line 5
│  └─ near(4)  fact
└─ 4 < 9
)");
}

TEST_CASE("why shows negations, functors, records and components") {
  CHECK(tree_of(R"(.type Pair = [name: symbol, n: number]
    .type Shape = Dot {} | Box {of: Pair}
    .comp C { .decl in(p: Pair) .decl bad(s: Shape, n: number) .decl out(s: Shape, text: symbol)
      out($Box([s, n + 1]), cat(s, "!")) :- in([s, n]), !bad($Box([s, n]), _), contains("a", s), s < "z". }
    .init c = C
    c.in(["a\"", 1]). c.bad($Dot(), 1).)",
                R"(c.out($Box(["a\"", 2]), _))") == R"(
c.out($Box(["a\"", 2]), "a\"!")  line 4
├─ c.in(["a\"", 1])  fact
├─ !c.bad($Box(["a\"", 1]), _)  no such row
├─ contains("a", "a\"")
└─ "a\"" < "z"
)");
}

TEST_CASE("why explains the matches of an aggregate down to the input") {
  const std::string program = R"(.decl in, twice, degree, least(x: number, y: number) .input in
    twice(x, 2 * y) :- in(x, y).
    degree(x, count(y)) :- twice(x, y).
    least(x, m) :- in(x, _), m = min y : { twice(x, y) }, 0 = count : { in(m, _) }.
    .decl all(n: number) all(n) :- n = sum x : { x = range(0, 1000) }.)";
  CHECK(tree_of(program, "degree(1, 2)", 0, "1\t3\n1\t4\n") == R"(
degree(1, 2)  line 3: 2 matches
├─ twice(1, 6)  line 2
│  └─ in(1, 3)  input
└─ twice(1, 8)  line 2
   └─ in(1, 4)  input
)");
  CHECK_THAT(tree_of(program, "least(1, _)", 0, "1\t3\n1\t4\n"), has_text("twice(1, 6)  line 2") &&
                                                                     has_text("6 = min y : { twice(1, y) }") &&
                                                                     has_text("0 = count : { in(6, _) }  no match"));
  CHECK_THAT(tree_of(program, "all(_)"), has_text("499500 = sum x") && has_text("1,000 matches, too many to list"));
  CHECK_THAT(tree_of(program, "degree(1, 7)", 1, "1\t3\n"), has_text("degree(1, 1)  holds in its place"));
}

TEST_CASE("why follows the best rows of a recursive min and of subsumption") {
  const std::string program =
      ".decl in(x: number, y: number, w: number) .input in .decl d(x: number, d: number) d(1, 0).\n";
  const std::string rule = GENERATE("d(y, min(n + w)) :- d(x, n), in(x, y, w).",
                                    "d(y, n + w) :- d(x, n), in(x, y, w). d(x, a) <= d(x, b) :- b < a.");
  CHECK(tree_of(program + rule, "d(3, _)", 0, "1\t3\t9\n1\t2\t1\n2\t3\t1\n3\t1\t1\n") == R"(
d(3, 2)  line 2
├─ d(2, 1)  line 2
│  ├─ d(1, 0)  fact
│  └─ in(1, 2, 1)  input
└─ in(2, 3, 1)  input
)");
  CHECK_THAT(tree_of(".decl r(n: number) r(0). r(n + 1) :- r(n), n < 3. r(a) <= r(b) :- a < b.", "r(3)"),
             has_text("r(3)  from rows that better ones have replaced"));
}

TEST_CASE("why explains an equivalence by a chain") {
  const std::string program =
      ".decl same(x: symbol, y: symbol) eqrel\nsame(\"a\", \"b\"). same(\"c\", \"b\"). same(\"d\", \"e\").";
  CHECK(tree_of(program, R"(same("a", "c"))") == R"(
same("a", "c")  eqrel: by this chain, read in either direction
├─ same("a", "b")  fact
└─ same("c", "b")  fact
)");
  CHECK_THAT(tree_of(program, R"(same("e", "d"))"), has_text("by symmetry"));
  CHECK_THAT(tree_of(program, R"(same("e", "e"))"), has_text("by reflexivity"));
  CHECK_THAT(tree_of(program, R"(same("a", "e"))", 1), has_text("no chain"));
}

TEST_CASE("why agrees with a run on choices, size limits, autoinc and ord") {
  const std::string program = R"(.decl in(s: symbol) .input in
    .decl one(n: number, s: symbol) choice-domain n
    one(1, s) :- in(s).
    .decl numbered, coded(s: symbol, n: number) .output numbered, coded
    numbered(s, autoinc()) :- in(s).
    coded(s, ord(s)) :- in(s).
    .decl n(x: number) .limitsize n(n=3)
    n(0). n(x + 1) :- n(x).)";
  const auto ask = [&](const char* fact, int status) { return tree_of(program, fact, status, "z\ny\nx\n"); };
  CHECK_THAT(ask(R"(one(1, "x"))", 0), has_text(R"(in("x")  input)"));
  CHECK_THAT(ask(R"(one(1, "y"))", 1),
             has_text("another row was chosen") && has_text(R"(one(1, "x")  holds in its place)"));
  CHECK_THAT(ask(R"(numbered("z", 2))", 0), has_text(R"(in("z")  input)"));
  CHECK_THAT(ask(R"(coded("x", 2))", 0), has_text(R"(in("x")  input)"));
  CHECK_THAT(ask("n(2)", 0), has_text("n(0)  fact"));
  CHECK_THAT(ask("n(3)", 1), has_text(".limitsize"));
}

TEST_CASE("a fact that does not hold has status 1, and each rule says where it fails") {
  CHECK(tree_of(R"(.decl in(x: number, y: number) .input in .decl r(x: number, y: number)
    r(x, y) :- in(x, y).
    r(x, z) :- in(x, y), in(y, z), !in(z, x).
    r(x, 0) :- in(x, _).
    r(x, z) :- in(x, y), z = 6 / (y - 2), y != 2.)",
                "r(1, 3)", 1, "1\t2\n2\t3\n3\t1\n") == R"(
r(1, 3)  does not hold
├─ in(1, 3)  line 2: fails
├─ !in(3, 1)  line 3: fails wherever in(1, y), in(y, 3) holds
├─ r(x, 0)  line 4: the head does not fit
└─ y != 2  line 5: fails wherever in(1, y) holds
)");
}

TEST_CASE("a deep or shared derivation prints in linear space") {
  const std::string tree =
      tree_of(".decl a, b, n(x: number) n(0). a(x), b(x) :- n(x), x < 200. n(x + 1) :- a(x), b(x).", "n(200)");
  CHECK(tree.size() < 200 * 1000);
  CHECK_THAT(tree, has_text("see below") && has_text("n(0)  fact"));
}

TEST_CASE("why reads standard input once, and answers for an inline relation") {
  const Terminal terminal;
  terminal.put("p.dl",
               ".decl r(x: number) .input r(IO=stdin)\nr(x - 1) :- r(x), x > 0.\n.decl odd(x: number) inline\nodd(x) "
               ":- r(x), x % 2 = 1.");
  CHECK_THAT(terminal.run("echo 2 | xlog why p.dl 'odd(1)' $B").out,
             has_text("odd(1)  inline\n├─ r(1)  line 2") && has_text("r(2)  input"));
}

TEST_CASE("a wrong question is refused") {
  const auto [words, status, message] = GENERATE(table<std::string, int, std::string>({
      {"", 2, "name the fact"},
      {"'pth(1, 2)'", 1, "did you mean `path`"},
      {"'path(1)'", 1, "<fact>:1:1: error"},
      {"'path(a, 2)'", 1, "write \"a\""},
      {"'path(\"a\", 2)'", 1, "<fact>:1:6: error"},
      {"'path(1, 2'", 1, "<fact>:1:"},
      {"'path(1, 2) :- edge(1, 2)'", 2, "one fact"},
      {"'path(1, 2)' -F .", 2, "one folder"},
  }));
  CAPTURE(words);
  const Reply reply = ReachTerminal().run("xlog why reach.dl -F facts " + words);
  CHECK(reply.status == status);
  CHECK(reply.out.empty());
  CHECK_THAT(reply.err, has_text(message));
}

}  // namespace
}  // namespace xlog::test
