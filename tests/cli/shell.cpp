// xlog shell, with a script. tests/python/test_shell.py has it in a terminal.
#include "tests/cli/terminal.hpp"

namespace xlog::test {
namespace {

Reply run_script(const std::string& script, const std::string& arguments = "reach.dl -F facts") {
  const ReachTerminal terminal;
  terminal.put("more.tsv", "3\t4\n");
  terminal.put("script", script);
  Reply reply = terminal.run("xlog shell $B " + arguments + " <script");
  CHECK_FALSE(terminal.has("path.csv"));
  return reply;
}

TEST_CASE("a script's queries and updates print plain rows") {
  const Reply reply = run_script(R"(path(1, y)?
+edge(3, 4). -edge(1, 2).  // One update.
?- path(x,
        4).
path(2, 4)? path(1, 2)?
.sizes
)");
  CHECK(reply.err.empty());
  CHECK(reply.status == 0);
  CHECK(reply.out == "2\n3\n-path\t1\t2\n-path\t1\t3\n+path\t2\t4\n+path\t3\t4\n2\n3\n()\nedge\t2\npath\t3\n");
}

TEST_CASE("a script adds rules, and reads and explains their rows") {
  const Reply reply = run_script(R"(.decl far(x: number,
  name: symbol)
far(x, "a. b? // c") :-
  path(x, y), /* a comment.
  */ !edge(x, y).
.insert edge more.tsv
far(x, name)?
.delete edge more.tsv
.why path(1, 3)
.explain far
.quit
nonsense(
)");
  CHECK(reply.err.empty());
  CHECK_THAT(reply.out, has_text("+path\t3\t4\n1\ta. b? // c\n2\ta. b? // c\n-path\t1\t4\n") &&
                            has_text("└─ edge(2, 3)  input") && has_text("far(x, \"a. b? // c\")"));
}

TEST_CASE("a script stops at its first error") {
  const auto [line, status, message] =
      GENERATE(table<std::string, int, std::string>({{"paht(x, y)?", 1, "did you mean `path`"},
                                                     {"+edge(1, \"two\").", 1, "<facts>:1:"},
                                                     {"+path(1, 2).", 2, "no .input path"},
                                                     {".sizes nothing", 2, "no relation nothing"},
                                                     {".rows many", 2, "takes a number"},
                                                     {".insert edge missing.tsv", 1, "missing.tsv"},
                                                     {".hlep", 1, "hlep"},
                                                     {"path(1, y?", 1, "<query>:1:"}}));
  const Reply reply = run_script("edge(1, y)?\n" + line + "\nedge(2, y)?\n");
  CHECK(reply.out == "2\n");
  CHECK(reply.status == status);
  CHECK_THAT(reply.err, has_text(message) && has_text("stopped at its line 2"));
}

TEST_CASE("a script whose last statement has no end fails") {
  const Reply reply = run_script("path(1, y)\n");
  CHECK(reply.status == 1);
  CHECK_THAT(reply.err, has_text("has no end"));
}

TEST_CASE("the shell starts without a program, or without facts") {
  CHECK(run_script(".decl r(x: float)\n.input r\n+r(0.5).\nr(x)?\n", "").out == "0.5\n");
  const Reply empty = run_script("+edge(7, 8).\n", "reach.dl");
  CHECK(empty.out == "+path\t7\t8\n");
  CHECK_THAT(empty.err, has_text("warning"));
  CHECK(run_script("", "reach.dl -F nowhere").status == 1);
  CHECK(run_script("", "reach.dl -F facts -D results").status == 2);
}

TEST_CASE("help and exit need no dot") {
  const Reply reply = run_script("help\nexit\nnonsense(\n");
  CHECK(reply.status == 0);
  CHECK_THAT(reply.out, has_text(".sizes"));
}

TEST_CASE("a time limit ends a script") {
  const Reply reply = run_script("path(x, y + 1) :- path(x, y).\n", "reach.dl -F facts --timeout 1");
  CHECK(reply.status == 3);
  CHECK_THAT(reply.err, has_text("out of time"));
}

}  // namespace
}  // namespace xlog::test
