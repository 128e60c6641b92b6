// Results are whole, or the earlier ones stay.
#include <fmt/format.h>

#include "engine/io/staged_file.hpp"
#include "tests/files/workshop.hpp"

namespace xlog::test {
namespace {

using Names = std::vector<std::string>;

TEST_CASE("a symbol that would read back as other rows is refused") {
  const auto [row, parameters] = GENERATE(table<std::string, std::string>({
      {R"("a\tb", "c")", ""},
      {R"("a", "a long symbol\tand more")", ""},
      {R"("a", "b\nc")", ""},
      {R"("a", "a long symbol\r")", ""},
      {R"("a", "b\nc")", "IO=stdout"},
      {R"("a,b", "c")", "delimiter=\",\""},
      {R"("a:", "c")", "delimiter=\"::\""},
  }));
  CAPTURE(row, parameters);
  const Workshop shop;
  const Ending ending = shop.run(".decl r(s: symbol, t: symbol)\nr(" + row + ").\n.output r(" + parameters + ")");
  CHECK(ending.status == 1);
  CHECK_THAT(ending.errors, has_text("program.dl:3:") && has_text("rfc4180=true"));
}

TEST_CASE("a lone symbol may end with a newline, with a warning, unless the run is strict") {
  Workshop shop;
  const std::string program = ".decl copy(s: symbol)\n.output copy\ncopy(\"text\\n\").\n";
  const Ending ending = shop.run(program);
  CHECK(ending.rows == "text\n\n");
  CHECK_THAT(ending.notes, has_text("rfc4180=true"));
  CHECK(shop.run(program + R"(copy("a\nb\n").)").status == 1);
  shop.request.strict = true;
  CHECK(shop.run(program).status == 1);
}

TEST_CASE("a final newline is refused unless the relation's own head spells it") {
  const Workshop shop;
  const std::string program = R"(.decl word(s: symbol) word("a"). .decl line(s: symbol) line("b\n").
                                 .decl copy(s: symbol) .output copy )";
  CHECK(shop.run(program + R"(copy(cat(s, "!\n")) :- word(s).)").rows == "a!\n\n");
  const Ending passed_on = shop.run(program + "copy(s) :- line(s).");
  CHECK(passed_on.status == 1);
  CHECK_THAT(passed_on.errors, has_text("rfc4180=true"));
}

TEST_CASE("a final newline that came with the data is refused") {
  const Ending ending = read_facts("s: symbol", "\"text\n\"\n", "rfc4180=true");
  CHECK(ending.status == 1);
  CHECK_THAT(ending.errors, has_text("rfc4180=true"));
}

TEST_CASE("a number that holds the delimiter and a record that holds a tab are refused") {
  const Workshop shop;
  CHECK(shop.run(".decl r(x: float, y: float)\nr(1.5, 2.0).\n.output r(delimiter=\".\")").status == 1);
  CHECK(shop.run(".type P = [s: symbol]\n.decl r(p: P)\nr([\"a\\tb\"]).\n.output r").status == 1);
}

TEST_CASE("a symbol in a record is quoted where it must be, and reads back") {
  const Workshop shop;
  const std::string types = ".type P = [a: symbol, b: symbol]\n.type T = A {s: symbol}\n";
  REQUIRE(shop.run(types + R"dl(.decl r(p: P, t: T) .output r
    r(["a, b", "c"], $A("f(x)")). r(["a", "b, c"], $A("x[0]")). r([" x", "y "], $A("")).
    r(["\"q\\", "a\"b"], $A("g")). r(["x[0]", "f(x)"], $A("nil")).)dl")
              .errors.empty());
  const std::string text = R"dl([" x", y ]	$A()
["\"q\\", a"b]	$A(g)
[a, "b, c"]	$A(x[0])
["a, b", c]	$A("f(x)")
["x[0]", f(x)]	$A(nil)
)dl";
  CHECK(shop.get("out/r.csv") == text);
  CHECK(shop.copy("p: P, t: T", "filename=\"out/r.csv\"", types).rows == text);
}

TEST_CASE("a record whose brackets would not shelter the delimiter is refused") {
  const std::string program = ".type P = [a: symbol, n: number] .decl r(p: P) .output r(delimiter=\",\") ";
  CHECK(Workshop().run(program + "r([\"(a)\", 1]).").status == 0);
  CHECK_THAT(Workshop().run(program + "r([\"a)\", 1]).").errors, has_text("rfc4180=true"));
}

TEST_CASE("a failure among the renames, or after them, brings the earlier files back") {
  const Workshop shop;
  shop.put("out/a", "earlier");
  const bool in_rename = GENERATE(true, false);
  {
    StagedFiles staged;
    for (const char* name : {"out/a", "out/b", "out/c"})
      staged.add(shop.path(name), [](const Descriptor& file) { file.write("new"); });
    if (in_rename) std::filesystem::create_directory(shop.path("out/c"));
    CHECK_THROWS_AS(staged.commit([] { throw LimitError(""); }), Error);
  }
  CHECK(shop.get("out/a") == "earlier");
  CHECK(shop.list("out") == (in_rename ? Names{"a", "c"} : Names{"a"}));
}

TEST_CASE("a write leaves the drafts of a live run alone") {
  const Workshop shop;
  StagedFiles staged;
  staged.add(shop.path("out/a"), [](const Descriptor& file) { file.write("first"); });
  shop.put("out/b", "second");
  staged.commit();
  CHECK(shop.get("out/a") == "first");
  CHECK(shop.list("out") == Names{"a", "b"});
}

TEST_CASE("a number cast to a symbol or a record that does not exist is refused") {
  const std::string type = GENERATE("symbol", "P");
  const Ending ending = Workshop().run(".type P = [n: number]\n.decl r(v: " + type + ")\nr(as(n, " + type +
                                       ")) :- n = range(1000, 1003).\n.output r");
  CHECK_THAT(ending.errors, has_text("no such value exists"));
}

TEST_CASE("a run that fails at its last result replaces none, and leaves no draft") {
  const std::string last = GENERATE(".output bad", ".output good(filename=\"folder\")");
  CAPTURE(last);
  const Workshop shop;
  shop.put("out/good.csv", "earlier\n");
  std::filesystem::create_directory(shop.path("out/folder"));
  const Ending ending = shop.run(R"(.decl good, bad(s: symbol)
    good("new"). bad("a\nb").
    .printsize good
    .output good
    .output good(IO=sqlite)
  )" + last);
  CHECK(ending.status == 1);
  CHECK(ending.printed.empty());
  CHECK(shop.get("out/good.csv") == "earlier\n");
  CHECK(shop.list("out") == Names{"folder", "good.csv"});
}

TEST_CASE("results that are written side by side are whole, and warn in their order") {
  Workshop shop;
  shop.request.jobs = 4;
  std::string program =
      ".decl n(i: number) n(range(0, 3000)). .output n(filename=\"copy.csv\") .output n(filename=\"copy.csv\", "
      "headers=true)\n";
  for (char name = 'a'; name <= 'h'; ++name)
    program += fmt::format(".decl {0}(s: symbol) .output {0}  {0}(\"{0}\\n\").\n", name);
  const Ending ending = shop.run(program);
  CHECK(ending.rows.starts_with("i\n0\n"));
  CHECK(ending.rows.ends_with("\n2999\n"));
  std::size_t place = 0;
  for (char name = 'a'; name <= 'h'; ++name) {
    CHECK(shop.get(fmt::format("out/{}.csv", name)) == fmt::format("{}\n\n", name));
    place = ending.notes.find(fmt::format("a symbol of {} ends", name), place);
    REQUIRE(place != std::string::npos);
  }
}

TEST_CASE("a result keeps its permissions, and is written through a link") {
  using std::filesystem::perms;
  const Workshop shop;
  shop.put("real.csv", "earlier\n");
  std::filesystem::permissions(shop.path("real.csv"), perms::owner_read | perms::owner_write);
  std::filesystem::create_directory(shop.path("out"));
  std::filesystem::create_symlink("../real.csv", shop.path("out/r.csv"));
  REQUIRE(shop.run(".decl r(n: number)\nr(1).\n.output r").status == 0);
  CHECK(shop.get("real.csv") == "1\n");
  CHECK(std::filesystem::is_symlink(shop.path("out/r.csv")));
  CHECK(std::filesystem::status(shop.path("real.csv")).permissions() == (perms::owner_read | perms::owner_write));
}

TEST_CASE("the output folder is created even where no file goes to it") {
  const Workshop shop;
  CHECK(shop.run(".decl r(n: number)\n.printsize r").printed == "r\t0\n");
  CHECK(std::filesystem::is_directory(shop.path("out")));
}

TEST_CASE("an output folder that cannot be made is reported before any evaluation") {
  const Workshop shop;
  shop.put("out", "a file");
  CHECK_THAT(shop.run(".decl r(n: number)\nr(0).\nr(n + 1) :- r(n).\n.output r").errors,
             has_text("cannot create the folder"));
}

TEST_CASE("two relations cannot share a file, but can share a database") {
  const Workshop shop;
  const std::string relations = ".decl a, b(n: number)\na(1). b(2).\n";
  CHECK_THAT(shop.run(relations + ".output a(filename=x)\n.output b(filename=\"./x\")").errors,
             has_text("b would overwrite a"));
  REQUIRE(shop.run(relations + ".output a, b(IO=sqlite, dbname=x)").errors.empty());
  CHECK(shop.copy("n: number", "IO=sqlite, dbname=\"out/x\", name=a").rows == "1\n");
  CHECK(shop.copy("n: number", "IO=sqlite, dbname=\"out/x\", name=b").rows == "2\n");
}

TEST_CASE("a file's name is only a name") {
  const Workshop shop;
  const std::string name = "a b; $(echo c) `d` 'e'.gz";
  REQUIRE(shop.run(".decl r(n: number)\nr(1).\n.output r(compress=true, filename=\"" + name + "\")").status == 0);
  CHECK(shop.list("out") == Names{name});
  CHECK(shop.copy("n: number", "filename=\"out/" + name + "\"").rows == "1\n");
}

TEST_CASE("a batch writes each set to its own folder, and a bad set stops no other") {
  Workshop shop;
  shop.put("one/facts/r.facts", "1\n");
  shop.put("bad/facts/r.facts", "1x\n");
  shop.put("two/facts/r.facts", "2\n3\n");
  shop.request.facts = {shop.path("one/facts"), shop.path("bad/facts/"), shop.path("two/facts")};
  const Ending ending = shop.run(".decl r(n: number)\n.input r\nr(0).\n.output r\n.printsize r");
  CHECK(ending.status == 1);
  CHECK_THAT(ending.errors, has_text("bad/facts/r.facts:1:1"));
  CHECK_THAT(ending.printed, has_text("one/facts <==\nr\t2\n") && has_text("two/facts <==\nr\t3\n"));
  CHECK(shop.get("out/one/facts/r.csv") == "0\n1\n");
  CHECK(shop.get("out/two/facts/r.csv") == "0\n2\n3\n");
  CHECK(shop.list("out/bad/facts").empty());
}

}  // namespace
}  // namespace xlog::test
