// The plan, the profile, progress and colour.
#include <nlohmann/json.hpp>

#include "engine/show/progress.hpp"
#include "tests/cli/terminal.hpp"

namespace xlog::test {
namespace {

constexpr const char* endless_program = ".decl r(n: number)\n.printsize r\nr(0).\nr(n + 1) :- r(n).\n";

// The plan of the last rule, over a ring of 3000 edges.
nlohmann::json plan_of(const std::string& rules, const std::string& flags = "") {
  const Terminal terminal;
  terminal.put("p.dl", ".decl e, r(x: number, y: number)\n.input e\n.printsize r\n" + rules);
  const Reply reply =
      terminal.run("paste <(seq 3000) <(seq 2 3001) >e.facts; xlog explain p.dl --format json $B " + flags);
  return nlohmann::json::parse(reply.out).at("strata").back().at("rules").back();
}

// What a terminal of 100 columns is sent.
std::string on_a_terminal(const Terminal& terminal, const std::string& command) {
  terminal.put("command", "stty cols 100\n" + command);
  return terminal.run("unset NO_COLOR; TERM=xterm script -qc 'bash command' /dev/null").out;
}

TEST_CASE("explain names the pattern, the operator, and what rules out a faster one") {
  const std::string base = "r(x, y) :- e(x, y).\n";
  const auto [rules, flags, pattern, name, why] =
      GENERATE_COPY(table<std::string, std::string, std::string, std::string, std::string>({
          {base, "", "projection", "scan", "[]"},
          {"r(x, z) :- e(x, y), e(y, z).", "", "acyclic join", "join", "[]"},
          {"r(x, z) :- e(x, y), e(y, z), e(x, z).", "", "triangle", "wcoj", "[]"},
          {"r(x, count(z)) :- e(x, y), e(y, z), e(x, z).", "", "triangle, aggregated", "fused-aggregate", "[]"},
          {"r(x, z) :- e(x, y), e(y, z), e(x, z).", "--operator pairwise", "triangle", "pairwise", "[]"},
          {"r(a, a) :- e(a, b), e(b, c), e(c, d), e(d, a).", "--operator wcoj", "4-cycle", "wcoj", "--operator"},
          {"r(a, d) :- e(a, b), e(a, c), e(a, d), e(b, c), e(b, d), e(c, d).", "--operator searches", "4-clique",
           "wcoj", "--operator"},
          {"r(a, c) :- e(a, b), e(b, c), e(c, d), e(d, f), e(f, a).", "", "cyclic join", "wcoj", "[]"},
          {"r(a + b, c + d) :- e(a, b), e(b, c), e(c, d), e(d, a).", "", "4-cycle", "wcoj", "all four"},
          {base + "r(x, z) :- r(x, y), e(y, z).", "", "closure over (y) that carries (x)", "bit-closure", "[]"},
          // The GPU's model starts with a larger bit matrix than the CPU's.
          {base + "r(x, z) :- r(x, y), r(z, y).", "", "non-linear recursion",
           std::string(backend_name()) == "gpu" ? "dense-delta" : "sparse-delta", "line 5 reads"},
      }));
  CAPTURE(rules);
  const nlohmann::json rule = plan_of(rules, flags);
  CHECK_THAT(rule.at("pattern").get<std::string>(), Catch::Matchers::StartsWith(pattern));
  CHECK(rule.at("operator") == name);
  CHECK(rule.at("backend") == backend_name());
  CHECK_THAT(rule.at("why").dump(), has_text(why));
}

TEST_CASE("explain gives an order for each delta, as text and for Graphviz") {
  const ReachTerminal terminal;
  const std::string command = "xlog explain reach.dl -F facts --operator sparse-delta $B";
  CHECK_THAT(terminal.run(command).out,
             has_text("edge: 2 rows") && has_text("order    x, y from new path; then z from edge"));
  CHECK_THAT(terminal.run(command + " --format dot").out,
             has_text("digraph") && has_text(R"("path" -> "rule 2")") && has_text(R"("rule 2" -> "path")"));
  CHECK(plan_of("r(x, y) :- e(x, y).\nr(x, z) :- r(x, y), r(z, y).").at("orders").size() == 2);
}

TEST_CASE("explain names the variables that an early cut keeps") {
  const Terminal terminal;
  terminal.put("p.dl",
               ".decl e(x: number, y: number) .input e .decl r(x: number) .output r\n"
               "r(z) :- e(c, z), e(b, c), e(a, b), a < 100.");
  const Reply reply =
      terminal.run(R"(join -j 2 -t $'\t' -o 1.1,2.1 <(seq 0 999) <(seq 0 999) >e.facts; xlog explain p.dl $B)");
  CHECK_THAT(reply.out, has_text("a, b from e; then c from e; then z from e; cut early, keeping (b)"));
}

TEST_CASE("explain names the relation whose equal sets a rule may merge") {
  const Terminal terminal;
  terminal.put("p.dl",
               ".decl holds, loads(a: number, b: number) .input holds, loads .decl r(v: number, o: number) .output r\n"
               "r(v, o) :- loads(v, b), holds(b, o).");
  const auto plan_for = [&](const std::string& last) {
    return terminal
        .run("n=" + last + R"(; join -j 2 -t $'\t' -o 1.1,2.1 <(seq 0 $n) <(seq 0 $n) >holds.facts
      seq 0 $n | sed 's/.*/&\t&/' >loads.facts; xlog explain p.dl $B $flags)")
        .out;
  };
  CHECK_THAT(plan_for("99; flags='--operator equal-sets'"), has_text("may merge equal sets of holds"));
  CHECK_THAT(plan_for("99"), has_text("order") && !has_text("equal sets"));
}

TEST_CASE("explain says for which delta a rule may store the join of its other atoms") {
  const Terminal terminal;
  terminal.put("p.dl",
               ".decl load, p(a: number, b: number) .output p  load(1, 2). p(2, 3). p(3, 4).\n"
               "p(y, w) :- load(y, x), p(x, z), p(z, w).");
  const std::string lines = terminal.run("xlog explain p.dl $B | grep 'may store'").out;
  CHECK(std::ranges::count(lines, '\n') == 1);
  CHECK_THAT(lines, has_text("z, w from new p"));
}

TEST_CASE("the profile counts each rule's new rows and each round's, in every kind of set") {
  const std::string name = GENERATE("sparse-delta", "dense-delta", "sorted-runs");
  CAPTURE(name);
  const ReachTerminal terminal;
  REQUIRE(terminal.run("paste <(seq 50) <(seq 2 51) >edge.facts; xlog reach.dl --profile p.html $B --operator " + name)
              .status == 0);
  const std::string page = terminal.get("p.html");
  const std::string rule = page.substr(page.find("path(x, z) :- path(x, y), edge(y, z)."));
  CHECK_THAT(rule.substr(0, rule.find('\n')), has_text(name) && has_text(">1,225<"));
  CHECK_THAT(page,
             has_text("path, round 1: 50 rows") && has_text("path, round 50: 1 row<") && !has_text("did not finish"));
}

TEST_CASE("users' text stays text in the profile, which loads nothing") {
  const Terminal terminal;
  terminal.put("<b>.dl", ".decl r, s(x: symbol)\n.output r\ns(\"a\").\nr(x) :- s(x), x != \"</pre><script>&\xff\".\n");
  REQUIRE(terminal.run("mkdir '<u>'; xlog '<b>.dl' -F '<u>' --profile p.html $B").status == 0);
  CHECK_THAT(terminal.get("p.html"), has_text("&#60;/pre&#62;&#60;script&#62;&#38;?") && has_text("&#60;b&#62;.dl") &&
                                         !has_text("<script") && !has_text("<u>") && !has_text("src=") &&
                                         !has_text("//"));
}

TEST_CASE("the profile is written at a limit, on Ctrl-C and after an error") {
  const Terminal terminal;
  terminal.put("p.dl", endless_program);
  terminal.put("bad.dl", "r(1).");
  const auto [command, status, text] = GENERATE(table<std::string, int, std::string>({
      {"echo '.limitsize r(n=1000000000)' >>p.dl; xlog p.dl --memory 1M --profile p.html --backend cpu", 3,
       "<polyline"},
      {"set -m; mkfifo log; xlog p.dl -v --profile p.html $B 2>log & exec 3<log; grep -qm1 stratum <&3; kill -INT $!; "
       "wait $!",
       130, "unfinished"},
      {"xlog bad.dl --profile p.html", 1, "bad.dl:1:1: error"},
  }));
  CAPTURE(command);
  CHECK(terminal.run(command).status == status);
  CHECK_THAT(terminal.get("p.html"), has_text("did not finish") && has_text(text) && has_text("</html>"));
}

TEST_CASE("progress shows on a terminal, and not when quiet or piped") {
  const Terminal terminal;
  terminal.put("p.dl", ".decl r(n: number)\n.input r\n.printsize r\n");
  // A pipe without a writer keeps the run waiting.
  const std::string run = "mkfifo r.facts; xlog p.dl --timeout 2 $B";
  CHECK_THAT(on_a_terminal(terminal, "NO_COLOR=1; export NO_COLOR; " + run),
             has_text("\r0:01  reading the facts") && has_text("\r\033[Kerror"));
  CHECK_THAT(on_a_terminal(terminal, run + " -q & " + run + " | cat; wait"),
             has_text("out of time") && !has_text("0:01"));
}

TEST_CASE("a loop is one stratum of the plan and of the log, and its slices show their pattern") {
  const Terminal terminal;
  terminal.put("p.dl", R"(.decl kept(i: number, x: number, y: number) .printsize kept
      .decl support(i: number, x: number, y: number, n: number)
      kept(0, x, y) :- x = range(0, 60), y = range(0, 60), x != y.
      support(i, x, y, count(z)) :- kept(i, x, y), kept(i, x, z), kept(i, y, z), i < 2.
      kept(i + 1, x, y) :- support(i, x, y, n), n >= 3.)");
  CHECK_THAT(terminal.run("xlog explain p.dl $B").out,
             has_text("(iterated): kept") && has_text("pattern  triangle, aggregated"));
  const Reply reply = terminal.run("xlog run p.dl -v $B");
  CHECK(reply.out == "kept\t10620\n");
  CHECK_THAT(reply.err, has_text("and 3 iterations"));
}

TEST_CASE("a line of progress has what fits") {
  const ProgressReading reading{{"sg", 2, 5, 13, 1'200'000, 45'000'000, 0, 9}, 0.43, 72, 3 << 20};
  CHECK(progress_line(reading, 100, {}) ==
        "1:12  stratum 2/5  sg  round 14  +1.20M  45.0M rows  5.00M/s  3.00 MiB  [####------] 43%");
  CHECK(progress_line(reading, 40, {}) == "1:12  stratum 2/5  round 14  45.0M rows");
  CHECK(progress_line(reading, 0, {}).empty());
  ProgressReading in_loop = reading;
  in_loop.activity.iterates = true;
  CHECK_THAT(progress_line(in_loop, 100, {}), has_text("sg  iteration 14  +1.20M"));
}

TEST_CASE("colour is for terminals without NO_COLOR") {
  const ReachTerminal terminal;
  const std::string command = GENERATE("xlog reach.dl", "xlog explain reach.dl -F facts --backend cpu",
                                       "xlog why reach.dl -F facts 'path(1, 3)'");
  CHECK_THAT(on_a_terminal(terminal, command), has_text("\033[0m"));
  CHECK_THAT(on_a_terminal(terminal, "NO_COLOR=1 " + command), !has_text("\033[0m"));
  CHECK_THAT(on_a_terminal(terminal, command + " 2>&1 | cat"), !has_text("\033"));
}

}  // namespace
}  // namespace xlog::test
