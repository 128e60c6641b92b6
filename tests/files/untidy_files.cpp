// Files as people and spreadsheets save them read as the clean file does.
#include "tests/files/workshop.hpp"

namespace xlog::test {
namespace {

using namespace std::string_literals;

constexpr const char* pairs = "from: number, to: number";
constexpr const char* clean_pairs = "1\t2\n3\t-4\n5\t6\n";
constexpr const char* ages = "name: symbol, age: number";
constexpr const char* names = "left: symbol, right: symbol";

std::string utf16(std::u16string_view text, bool big_endian) {
  std::string bytes;
  for (const char16_t unit : text) {
    bytes += static_cast<char>(big_endian ? unit >> 8 : unit);
    bytes += static_cast<char>(big_endian ? unit : unit >> 8);
  }
  return bytes;
}

TEST_CASE("line ends, encodings and padding change nothing, and need no remark") {
  const std::string content = GENERATE(
      "1\t2\r\n3\t-4\r\n5\t6\r\n"s, "1\t2\r3\t-4\r5\t6\r"s, "1\t2\r3\t-4\r5\t6\n"s, "1\t2\r\r\n3\t-4\r\r\n5\t6"s,
      "\xef\xbb\xbf" + std::string(clean_pairs), "1\t2\t\n3\t-4\t\n5\t6\t\n"s, "1\t2\tsurplus\n3\t-4\t7\t8\n5\t6\n"s,
      "\n1\t2\n\n  \n3\t-4\n\t\n5\t6\n\r\n"s, " 1\t2 \n3 \t -4\n5\t6\n"s, "+1\t2.0\n3.00\t-4.\n05\t0x6\n"s,
      gzipped(clean_pairs), gzipped(gzipped(clean_pairs)),
      "1.000000000000000000e+00\t2.0E0\n0.3e1\t-4.000e+00\n5\t6\n"s, "1\t2\r3\t-4\r5\t6\r\n\n"s,
      gzipped("1\t2\n3\t") + gzipped("-4\n5\t6\n"), utf16(u"\ufeff1\t2\r\n3\t-4\r\n5\t6\r\n", false),
      utf16(u"\ufeff1\t2\n3\t-4\n5\t6", true), gzipped(utf16(u"1\t2\n3\t-4\n5\t6\n", false)));
  CAPTURE(content);
  const Ending ending = read_facts(pairs, content);
  CHECK_THAT(ending.errors + ending.notes, Catch::Matchers::Equals(""));
  CHECK(ending.rows == clean_pairs);
}

TEST_CASE("three zeros after a point are a fraction where another number shows that") {
  const auto [columns, content, rows] = GENERATE(table<std::string, std::string, std::string>({
      {pairs, "0.000\t1.000\n", "0\t1\n"},
      {pairs, "1\t2.000\n1234.000\t5\n", "1\t2\n1234\t5\n"},
      {pairs, "1.000\t2.0\n3\t4\n", "1\t2\n3\t4\n"},
      {"n: number, f: float", "1.000\t0.250\n2\t3\n", "1\t0.25\n2\t3\n"},
      {"n: number, f: float", "1\t2.000\n2\t3\n", "1\t2\n2\t3\n"},
  }));
  CAPTURE(content);
  const Ending ending = read_facts(columns, content);
  CHECK(ending.rows == rows);
  CHECK(ending.notes.empty());
}

TEST_CASE("a column in which every integer may be in thousands gets a warning, until the point is named") {
  const std::string content = "1\t45.000\n2\t7.000\n";
  const Ending doubted = read_facts(pairs, content);
  CHECK(doubted.rows == "1\t45\n2\t7\n");
  CHECK_THAT(doubted.notes, has_text(R"(r.facts:1:3: warning: "45.000" may mean 45 or 45000)"));
  const Ending settled = read_facts(pairs, content, R"(decimal=".")");
  CHECK(settled.rows == doubted.rows);
  CHECK(settled.notes.empty());
  CHECK(read_facts(pairs, content, R"(decimal=",")").status == 1);
}

TEST_CASE("a large file is decoded as a small one is") {
  const auto [mark, line_end] = GENERATE(table<std::string, std::string>({{"\xef\xbb\xbf", "\r\n"}, {"", "\r"}}));
  std::string content = mark;
  std::string clean;
  for (int i = 100'000; i < 150'000; ++i) {
    content += "a" + std::to_string(i) + "\tb" + line_end;
    clean += "a" + std::to_string(i) + "\tb\n";
  }
  CHECK((read_facts(names, content).rows == clean));
  CHECK((read_facts(names, gzipped(content)).rows == clean));
}

TEST_CASE("UTF-16 becomes UTF-8") {
  CHECK(read_facts(names, utf16(u"\ufeffgröße\t変\U0001f642\r\n", GENERATE(false, true))).rows ==
        "größe\t変\U0001f642\n");
}

TEST_CASE("without tabs, the one separator that fits is taken and named") {
  const auto [content, separator] = GENERATE(table<std::string, std::string>({
      {"1,2\n3,-4\n5,6\n", "commas"},
      {"1, 2\r\n3, -4\r\n5, 6", "commas"},
      {"\"1\",\"2\"\n3,-4,\n,\n5,6\n", "commas"},
      {"from;to\n1;2\n3;-4\n5;6\n", "semicolons"},
      {"1 2\n3 -4\n5 6\n", "spaces"},
      {"# From\tTo\n   1    2  \n3   -4\n5 6\n", "spaces"},
      {"Road network\nfrom to\n1 2\n3 -4\n5 6\n", "spaces"},
  }));
  CAPTURE(content);
  const Ending ending = read_facts(pairs, content);
  CHECK(ending.rows == clean_pairs);
  CHECK_THAT(ending.notes, has_text(separator));
}

TEST_CASE("quoted fields are decoded where the separator was found") {
  CHECK(read_facts(ages, "\"Doe, \"\"J\"\"\",7\n5\" disk,8\n").rows == "5\" disk\t8\nDoe, \"J\"\t7\n");
  CHECK(read_facts(ages, "\"New York\" 7\nRome  8\n").rows == "New York\t7\nRome\t8\n");
  CHECK(read_facts("age: number, name: symbol", "7, ann\n8, bob\n").rows == "7\tann\n8\tbob\n");
}

TEST_CASE("a line far down decides between separators") {
  std::string content;
  for (int i = 0; i < 100'000; ++i) content += "a b,c\n";
  CHECK(read_facts(names, content + "d,e\n").rows == "a b\tc\nd\te\n");
  CHECK(read_facts(names, content + "d e\n").rows == "a\tb,c\nd\te\n");
}

TEST_CASE("comments, a title and a header are skipped with a note") {
  const auto [top, note] = GENERATE(table<std::string, std::string>({
      {"# Nodes: 6 Edges: 3\r\n# From\tTo\r\n", "2 comment lines"},
      {"%% matrix\n", "1 comment line"},
      {"source\ttarget\n", "the header \"source\\ttarget\" on line 1"},
      {"Roads of the north\n\nfrom\tto\n", "the title \"Roads of the north\" on line 1, the header"},
      {"Roads\t\n\t\nfrom\tto\n", "the title"},
  }));
  CAPTURE(top);
  const Ending ending = read_facts(pairs, top + clean_pairs);
  CHECK(ending.rows == clean_pairs);
  CHECK_THAT(ending.notes, has_text("r.facts: note: skipped " + note));
}

TEST_CASE("the size line of a Matrix Market file is no row") {
  const std::string weighted = "from: number, to: number, weight: float";
  const std::string real = "%%MatrixMarket matrix coordinate real general\n";
  const std::string pattern = "%%MatrixMarket matrix coordinate pattern general\n";
  const auto [columns, content, parameters, rows] =
      GENERATE_COPY(table<std::string, std::string, std::string, std::string>({
          {weighted, real + "% a remark\n\n  3 3  2\n1 2 .5\n2 3 7\n\n", "", "1\t2\t0.5\n2\t3\t7\n"},
          {weighted, real + "3 3 0\n", "", ""},
          {pairs, real + "3 3 1\n1 2 .5", "delimiter=\" \"", "1\t2\n"},
          {pairs, pattern + "3 3 2\r\n1 2\r\n% more\r\n2 3\r\n", "headers=true", "1\t2\n2\t3\n"},
          {pairs, pattern + "3\t3\t1\n1\t2\n", "", "1\t2\n"},
      }));
  CAPTURE(content);
  const Ending ending = read_facts(columns, content, parameters);
  CHECK(ending.status == 0);
  CHECK(ending.rows == rows);
  CHECK_THAT(ending.notes, has_text("skipped Matrix Market's size line \"3"));
}

TEST_CASE("a symmetric Matrix Market file gets a note, and one without its size line loses no row") {
  const std::string banner = "%%MatrixMarket matrix coordinate pattern symmetric\n";
  CHECK_THAT(read_facts(pairs, banner + "2 2 1\n2 1\n").notes, has_text("in one order only"));
  CHECK(read_facts(pairs, banner + "2 1\n3 1\n").rows == "2\t1\n3\t1\n");
}

TEST_CASE("a title and a header are skipped over a first column of symbols") {
  const std::string top = GENERATE("name\tage\n", "Ages\n", "Ages\t\nname\tage\n", "# of people\n", "#name\tyears\n");
  CHECK(read_facts(ages, top + "ann\t7\n# more\nbob\t8\n").rows == "ann\t7\nbob\t8\n");
}

TEST_CASE("signs and capitals leave a comment, a title or a header what it is") {
  const std::string above =
      GENERATE("#####\n### 2 roads ###\n", "#ID\tTO\n", "#NOTE! Only roads\n", "#!/usr/bin/env xlog\n",
               "#I/O of roads\n", "#//////\n", "#TODO!\n", "#2024/01/02 12:00\n", "#C:/DATA\t2\n", "*** 2024 ***\n",
               "[1] Roads\t\n", "_1\t_2\n", "?x\t?n\n", "\u2116\t%\n", "\u8d77\u70b9\t\u7ec8\u70b9\n", "x\tMissing\n");
  CAPTURE(above);
  CHECK(read_facts("x: number, missing: number", above + "1\t2\n").rows == "1\t2\n");
}

TEST_CASE("a float that spells its column's name is a row") {
  CHECK(read_facts("inf: float", "inf\n2.5\n").rows == "2.5\ninf\n");
}

TEST_CASE("a header that names the columns in another order gets a warning") {
  CHECK_THAT(read_facts(pairs, "to\tfrom\n1\t2\n").notes, has_text("columns=\"1:0\""));
  CHECK(read_facts(pairs, "to\tfrom\n1\t2\n", "columns=\"1:0\"").rows == "2\t1\n");
}

TEST_CASE("a first column of row numbers, as pandas and R save it, is pointed out") {
  const std::string from_pandas = "\tfrom\tto\n0\t5\t6\n";
  CHECK_THAT(read_facts(pairs, from_pandas).errors, has_text("columns=\"1:2\""));
  CHECK(read_facts(pairs, from_pandas, "columns=\"1:2\"").rows == "5\t6\n");
  for (const std::string header : {"from\tto\n", "V1\tV2\n"}) {
    CHECK_THAT(read_facts(pairs, header + "1\t5\t6\n").notes, has_text(R"(row names, give columns="1:2")"));
    CHECK_THAT(read_facts(pairs, header + "5\t6\n").notes, !has_text("row names"));
  }
}

TEST_CASE("a first line that names the separator for Excel is no row") {
  CHECK(read_facts(names, "sep=;\r\na,b;c d\r\n").rows == "a,b\tc d\n");
  CHECK(read_facts(names, "sep=,\nx,y\na,b\n", "headers=true").rows == "a\tb\n");
  CHECK(read_facts(pairs, "sep=;\nfrom;to\n1;2\n").rows == "1\t2\n");
  CHECK(read_facts("s: symbol", "sep=;\n").rows == "sep=;\n");
}

TEST_CASE("a CR between quotes is data, in a file of one row too") {
  const Workshop shop;
  shop.put("r.facts", "\"a\",\"b\rc\"\n");
  shop.run(".decl r(s: symbol, t: symbol)\n.input r(rfc4180=true)\n.output r(rfc4180=true)");
  CHECK(shop.get("out/r.csv") == shop.get("r.facts"));
  CHECK(read_facts(names, "\"a\",\"b\"\r\"c\",\"d\"\n").rows == "a\tb\nc\td\n");
}

TEST_CASE("a file of only comments or only the columns' names is an empty relation") {
  const Ending ending = read_facts(pairs, GENERATE("", "\n", "# nothing\n", "From\tTo\n", "from,to\n"));
  CHECK(ending.status == 0);
  CHECK(ending.rows.empty());
}

TEST_CASE("a valid tab-separated file is all data") {
  const auto [columns, content] = GENERATE(table<std::string, std::string>({
      {names, "\t\n \t x \n\"a\t\"b\"\n#c\t%d\n[e\tf,g;h\n"},
      {ages, "#tag\t1\n%tag\t2\n"},
      {"text: symbol", "\n\"quoted, with a comma\"\n# no comment\na b\n"},
  }));
  const Ending ending = read_facts(columns, content);
  CHECK(ending.rows == content);
  CHECK(ending.notes.empty());
}

TEST_CASE("a header over symbols is kept with a warning in a tab-separated file, and refused in another") {
  const Ending tabs = read_facts(names, "left\tright\nm\tn\n");
  CHECK(tabs.rows == "left\tright\nm\tn\n");
  CHECK_THAT(tabs.notes, has_text("headers=true"));
  CHECK_THAT(read_facts(names, "Left,Right\nm,n\n").errors, has_text("all symbols") && has_text("headers=true"));
  CHECK(read_facts(names, "Left,Right\nm,n\n", "headers=true").rows == "m\tn\n");
  CHECK(read_facts(names, "Left,Right\nm,n\n", "headers=false").rows == "Left\tRight\nm\tn\n");
}

TEST_CASE("another extension stands in for a missing fact file") {
  const std::string name = GENERATE("r.tsv", "r.csv", "r.txt", "r.facts.gz", "r.tsv.gz", "r.csv.gz", "r.txt.gz");
  const Workshop shop;
  shop.put(name, name.ends_with(".gz") ? gzipped(clean_pairs) : clean_pairs);
  const Ending ending = shop.copy(pairs);
  CHECK(ending.rows == clean_pairs);
  CHECK_THAT(ending.notes, has_text(name + ": note: read for r"));
}

TEST_CASE("two stand-ins are refused, and the fact file wins over both") {
  const Workshop shop;
  shop.put("r.tsv", "7\t7\n");
  shop.put("r.csv", "8,8\n");
  CHECK_THAT(shop.copy(pairs).errors, has_text("r.tsv and") && has_text("r.csv could each"));
  shop.put("r.facts", clean_pairs);
  CHECK(shop.copy(pairs).rows == clean_pairs);
}

TEST_CASE("one column of symbols is unquoted only in a CSV file that stands in") {
  const Workshop shop;
  shop.put("r.csv", "\"a,b\"\nc\n");
  CHECK(shop.copy("s: symbol").rows == "a,b\nc\n");
  CHECK(shop.copy("s: symbol", "filename=\"r.csv\"").rows == "\"a,b\"\nc\n");
}

TEST_CASE("strict reading guesses nothing") {
  const auto [name, content] = GENERATE(table<std::string, std::string>({{"r.facts", "1,2\n"},
                                                                         {"r.facts", "from\tto\n1\t2\n"},
                                                                         {"r.facts", "# note\n1\t2\n"},
                                                                         {"r.facts", "1\t2\n\n"},
                                                                         {"r.facts", "1.0\t2\n"},
                                                                         {"r.tsv", "1\t2\n"}}));
  CAPTURE(name, content);
  Workshop shop;
  shop.put(name, content);
  CHECK(shop.copy(pairs).rows == "1\t2\n");
  shop.request.strict = true;
  CHECK(shop.copy(pairs).status == 1);
}

}  // namespace
}  // namespace xlog::test
