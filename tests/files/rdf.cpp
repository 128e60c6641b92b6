// N-Triples and Turtle.
#include "tests/files/workshop.hpp"
#include "tests/support/catch.hpp"

namespace xlog::test {
namespace {

constexpr const char* triple_columns = "s: symbol, p: symbol, o: symbol";

Ending read_rdf_file(const std::string& name, const std::string& content) {
  const Workshop shop;
  shop.put(name, content);
  return shop.copy(triple_columns, "filename=\"" + name + "\"");
}

TEST_CASE("a term is a symbol in canonical N-Triples") {
  const auto [written, canonical] = GENERATE(table<std::string, std::string>({
      {R"("M\u00FCller \U0001F600")", "\"Müller \U0001F600\""},
      {"\"a\tb\\u0022\\'\\\\\\n\\u0001\\u0000c\"", R"("a\tb\"'\\\n\u0001\u0000c")"},
      {R"("x"@en-GB)", R"("x"@en-gb)"},
      {R"("x"^^<http://www.w3.org/2001/XMLSchema#string>)", R"("x")"},
      {R"("01"^^<a:int>)", R"("01"^^<a:int>)"},
      {R"("")", R"("")"},
      {R"(<a:\u00E9\u005C>)", R"(<a:é\u005C>)"},
      {"_:b1", "_:b1"},
  }));
  CHECK(read_rdf_file("r.nt", "<a:s> <a:p> " + written + " .\n").rows == "<a:s>\t<a:p>\t" + canonical + "\n");
}

TEST_CASE("Turtle's short forms are spelled out") {
  const Ending ending = read_rdf_file("r.ttl", R"(@base <http://a/b/> . PREFIX : <../c#>
    :s a <T> ; :p 1, true, """two
lines""", [ :q 'x'^^:t ] .)");
  CHECK(ending.rows ==
        "<http://a/c#s>\t<http://a/c#p>\t\"1\"^^<http://www.w3.org/2001/XMLSchema#integer>\n"
        "<http://a/c#s>\t<http://a/c#p>\t\"true\"^^<http://www.w3.org/2001/XMLSchema#boolean>\n"
        "<http://a/c#s>\t<http://a/c#p>\t\"two\\nlines\"\n"
        "<http://a/c#s>\t<http://a/c#p>\t_:b1\n"
        "<http://a/c#s>\t<http://www.w3.org/1999/02/22-rdf-syntax-ns#type>\t<http://a/b/T>\n"
        "_:b1\t<http://a/c#q>\t\"x\"^^<http://a/c#t>\n");
  CHECK_THAT(read_rdf_file("r.ttl", "<#s> <a:p> <a:o> .").rows, has_text("<file:///") && has_text("/r.ttl#s>"));
}

TEST_CASE("a relative IRI is resolved as in RFC 3986") {
  const auto [relative, whole] = GENERATE(table<std::string, std::string>({
      {"g/../h", "http://a/b/c/h"},
      {"./g/.", "http://a/b/c/g/"},
      {"g/./h/..", "http://a/b/c/g/"},
      {"g//../h", "http://a/b/c/g/h"},
      {"/../g", "http://a/g"},
      {"../../../g", "http://a/g"},
      {"..g/g..", "http://a/b/c/..g/g.."},
      {"g?y/../x#s/./x", "http://a/b/c/g?y/../x#s/./x"},
      {"http://a/b/../c", "http://a/b/../c"},
  }));
  const std::string start = "@base <http://a/b/x/> . @base <y/../../c/d> . @prefix p: <" + relative + "> .\n";
  CHECK(read_rdf_file("r.ttl", start + "<" + relative + "> <a:p> p: .").rows ==
        "<" + whole + ">\t<a:p>\t<" + whole + ">\n");
}

TEST_CASE("in Turtle, the final dot may touch any term") {
  const std::string term =
      GENERATE("42", "-7", "4.5", "1e3", "true", "'42'", "'.'", "'a'@en", "'a'^^:t", ":o", "_:x", "[]");
  const std::string start = "@prefix : <a:> . :s :p " + term;
  const std::string spaced = read_rdf_file("r.ttl", start + " .").rows;
  CHECK_THAT(spaced, has_text("<a:s>\t<a:p>\t"));
  for (const char* end : {".", ".\n", ".# end"}) CHECK(read_rdf_file("r.ttl", start + end).rows == spaced);
}

TEST_CASE("an RDF file gives the same rows however it was saved") {
  const std::string clean = "# two\n<a:s> <a:p> <a:o> .\n\n<a:s> <a:p> \"#\" . # end\n";
  std::string wide = "\xff\xfe";
  for (const char c : clean) wide += {c, '\0'};
  const std::string name = GENERATE("r.nt", "r.ttl.gz", "R.TTL");
  for (const std::string& content : std::vector<std::string>{clean, gzipped(clean), "\xef\xbb\xbf" + clean, wide,
                                                             "<a:s> <a:p> <a:o> .\r\n<a:s>\t<a:p>\t\"#\".\r\n",
                                                             "<a:s> <a:p> <a:o> .\r<a:s> <a:p> \"#\" ."})
    CHECK(read_rdf_file(name, content).rows == "<a:s>\t<a:p>\t\"#\"\n<a:s>\t<a:p>\t<a:o>\n");
}

TEST_CASE("an RDF file may be empty, or longer than a piece") {
  for (const char* content : {"", "# nothing\n"}) CHECK(read_rdf_file("r.ttl", content).status == 0);
  std::string content;
  for (int i = 0; i < 30'000; ++i)
    content += "<http://example.org/s" + std::to_string(i) + ">\n <a:p> \"\"\"a\nb\nc\"\"\", <a:o> .\n";
  const Workshop shop;
  shop.put("r.ttl", content);
  CHECK(shop.run(".decl r(s: symbol, p: symbol, o: symbol) .input r .printsize r").printed == "r\t60000\n");
}

TEST_CASE("a mistake in an RDF file is an error with its place") {
  const auto [name, line, problem] = GENERATE(table<std::string, std::string, std::string>({
      {"r.nt", "<a:s> <a:p> <a:o>", "ends inside a statement"},
      {"r.nt", "<a:s> <a:p>", "not valid N-Triples"},
      {"r.nt", "<a:s", "not valid N-Triples"},
      {"r.nt", "<a:s> <a:p> \"open", "not valid N-Triples"},
      {"r.nt", "<a:s> <a:p> <a:o> <a:graph> .", "not valid N-Triples"},
      {"r.nt", "<s> <a:p> <a:o> .", "not valid N-Triples"},
      {"r.nt", "<a:s> <a:p> <a:b c> .", "not valid N-Triples"},
      {"r.nt", "<a:s> <a:p> \"M\xfcller\" .", "UTF-8"},
      {"r.nt", R"(<a:s> <a:p> "\uD83D" .)", "not valid N-Triples"},
      {"r.nt", "a\tb\tc", "not valid N-Triples"},
      {"r.ttl", "ex:s <a:p> <a:o> .", R"(the prefix of "ex:s" is not declared)"},
      {"r.ttl", "<a:s> <a:p> [ <a:q> 1 .", "not valid Turtle"},
      {"r.ttl", "<a:s> <a:p> 1 ;", "not valid Turtle"},
      {"r.ttl", "_:B1 <a:p> _:b1 .", "rename one kind"},
      {"r.ttl", "<a:g> { <a:s> <a:p> 1 }", "not valid Turtle"},
      {"r.ttl", "} <a:s> <a:p> 1 .", "not valid Turtle"},
      {"r.ttl", std::string(3, '\0') + "x", "not valid Turtle"},
      {"r.ttl", "<a:s> <a:p> " + std::string(200'000, '('), "nested too deeply"},
  }));
  const Ending ending = read_rdf_file(name, "<a:s> <a:p> <a:o> .\n" + line);
  CHECK(ending.status == 1);
  CHECK_THAT(ending.errors, has_text(name + ":2:") && has_text(problem));
}

TEST_CASE("two RDF files share no blank node") {
  const Workshop shop;
  shop.put("a.ttl", "[] <a:p> _:x, _:f2_x .");
  shop.put("b.ttl", "[] <a:p> _:x .");
  const std::string declarations = R"(.decl a, r(s: symbol, p: symbol, o: symbol) .output r(filename="copy.csv")
    .input a(filename="a.ttl") .input r(filename="b.ttl"))";
  const std::string second = "_:f2_b1\t<a:p>\t_:f2_x\n";
  CHECK(shop.run(declarations).rows == second);
  CHECK(shop.run(declarations + R"( .input r(filename="./a.ttl"))").rows ==
        "_:b1\t<a:p>\t_:f1_f2_x\n_:b1\t<a:p>\t_:x\n" + second);
}

TEST_CASE("IO=rdf reads any name, and a directive for delimited text keeps its meaning") {
  const Workshop shop;
  shop.put("data.txt", "<a:s> <a:p> 'x' .");
  shop.put("r.nt", "<a:s> <a:p> \"\\u0078\" .\n");
  const std::string row = "<a:s>\t<a:p>\t\"x\"\n";
  CHECK(shop.copy(triple_columns, R"(IO=rdf, filename="data.txt")").rows == row);
  CHECK(shop.copy(triple_columns, "IO=rdf").rows == row);
  CHECK(shop.copy(triple_columns, R"(filename="r.nt", delimiter=" ")").rows == "<a:s>\t<a:p>\t\"\\u0078\"\n");
  CHECK_THAT(shop.copy("s: symbol, o: symbol", "IO=rdf").errors, has_text("three columns of symbols"));
  CHECK_THAT(shop.copy("line: symbol", R"(filename="r.nt")").notes, has_text("is read as delimited text"));
}

TEST_CASE("results are written as N-Triples, and read back") {
  Workshop shop;
  const std::string program = R"(.decl r(s: symbol, p: symbol, o: symbol)
    r("_:x", "<a:p>", "\"ü\tb\"@EN"). r("<a:s>", "<a:p>", "_:x").
    .output r(IO=rdf) .output r(filename="packed.nt.gz"))";
  REQUIRE(shop.run(program).status == 0);
  const std::string triples = "<a:s> <a:p> _:x .\n_:x <a:p> \"ü\\tb\"@en .\n";
  CHECK(shop.get("out/r.nt") == triples);
  CHECK(shop.get("out/packed.nt.gz") == gzipped(triples));
  CHECK(shop.copy(triple_columns, R"(filename="out/r.nt")").rows == "<a:s>\t<a:p>\t_:x\n_:x\t<a:p>\t\"ü\\tb\"@en\n");
  shop.request.output = "-";
  CHECK(shop.run(program).printed == triples + triples);
}

TEST_CASE("a row that is no triple is refused, and the earlier result stays") {
  const auto [row, problem] = GENERATE(table<std::string, std::string>({
      {R"("<a:s>", "<a:p>", "plain")", "in column o is no RDF term"},
      {R"("<a:s>", "<a:p>", "ex:o")", "is no RDF term"},
      {R"("<a:s>", "<a:p>", "")", "is no RDF term"},
      {R"("<a:s>", "<a:p>", "<a:o> . #")", "is no RDF term"},
      {R"("<a:s>", "<a:p>", "\"a\"b\"")", "is no RDF term"},
      {R"("<s>", "<a:p>", "<a:o>")", "in column s is no RDF term"},
      {R"("\"s\"", "<a:p>", "<a:o>")", "cannot be a subject"},
      {R"("<a:s>", "_:p", "<a:o>")", "is no IRI"},
  }));
  const Workshop shop;
  shop.put("out/r.nt", "earlier");
  CHECK_THAT(shop.run(".decl r(s: symbol, p: symbol, o: symbol) .output r(IO=rdf) r(" + row + ").").errors,
             has_text(problem));
  CHECK(shop.get("out/r.nt") == "earlier");
}

}  // namespace
}  // namespace xlog::test
