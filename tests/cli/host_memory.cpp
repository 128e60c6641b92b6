// --host-memory bounds the whole process, so each case needs a process of its own.
#include "tests/cli/terminal.hpp"

namespace xlog::test {
namespace {

std::uint64_t peak_mebibytes(const Terminal& terminal) {
  const std::string statistics = terminal.get("stats.json");
  const std::string key = "\"host\": ";
  return std::stoull(statistics.substr(statistics.find(key, statistics.find("peak_bytes")) + key.size())) >> 20;
}

TEST_CASE("symbols, records, eqrel and choice are held to --host-memory") {
  const std::string rules =
      GENERATE(R"(.decl r(s: symbol) r("a"). r(cat(s, s)) :- r(s), strlen(s) < 100000000.)",
               R"(.decl long, r(s: symbol) long("a"). long(cat(s, s)) :- long(s), strlen(s) < 256.
         r(cat(s, to_string(i))) :- long(s), strlen(s) = 256, n(i).)",
               R"(.type R = [a: number, b: number, c: number, d: number, e: number, f: number, g: number, h: number]
         .decl r(x: R) r([i, 1, 2, 3, 4, 5, 6, 7]) :- n(i).)",
               ".decl r(x: number, y: number) eqrel r(i, -100 * i) :- n(i).",
               ".decl r(x: number, y: number) choice-domain x, y, (x, y) r(i, -i) :- n(i).");
  CAPTURE(rules);
  const Terminal terminal;
  terminal.put("p.dl", ".decl n(i: number) .input n .printsize r\n" + rules);
  REQUIRE(
      terminal.run("echo '.decl r() .printsize r' >idle.dl; xlog idle.dl --backend cpu --stats stats.json").status ==
      0);
  const std::uint64_t limit = peak_mebibytes(terminal) + 64;
  const Reply reply =
      terminal.run("seq 1000000 >n.facts; xlog p.dl --backend cpu -j2 --stats stats.json --host-memory " +
                   std::to_string(limit) + "M");
  CHECK(reply.status == 3);
  CHECK_THAT(reply.err, has_text("out of memory") || has_text("out of host memory"));
#ifndef __SANITIZE_ADDRESS__  // It holds freed blocks back, and adds its own to each.
  CHECK(peak_mebibytes(terminal) <= limit + limit / 4);
#endif
}

TEST_CASE("strings and records that fit --host-memory run") {
  const Terminal terminal;
  terminal.put("p.dl", R"(.type R = [s: symbol, n: number]
    .decl r(x: R) .printsize r
    r([cat("n", to_string(i)), i]) :- i = range(0, 100000).)");
  CHECK(terminal.run("xlog p.dl --backend cpu --host-memory 1G").out == "r\t100000\n");
}

}  // namespace
}  // namespace xlog::test
