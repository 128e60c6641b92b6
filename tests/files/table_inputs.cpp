// Inputs whose columns have names: SQLite tables, and sources with more fields than the relation reads.
#include "engine/io/sqlite/sqlite.hpp"
#include "tests/files/workshop.hpp"

namespace xlog::test {
namespace {

void make_database(const Workshop& shop, const std::string& name, const std::vector<std::string>& statements) {
  shop.put(name, "");
  const SqliteDatabase database(shop.path(name), name, true);
  for (const std::string& sql : statements) database.execute(sql);
}

TEST_CASE("an SQLite table is read by columns=, else by name, else by position") {
  const Workshop shop;
  make_database(shop, "r.sqlite", {"CREATE TABLE r(id, DST, src)", "INSERT INTO r VALUES (1, 20, 10)"});
  CHECK(shop.copy("src: number, dst: number", "IO=sqlite").rows == "10\t20\n");
  CHECK(shop.copy("src: number, dst: number", "IO=sqlite, columns=\"1:0\"").rows == "20\t1\n");
  CHECK(shop.copy("src: number, other: number", "IO=sqlite").rows == "1\t20\n");
}

TEST_CASE("an SQLite REAL keeps all its digits") {
  const Workshop shop;
  make_database(shop, "r.sqlite", {"CREATE TABLE r(x REAL)", "INSERT INTO r VALUES (0.1 + 0.2), (0.3), (5), (9e999)"});
  CHECK(shop.copy("x: float", "IO=sqlite").rows == "0.3\n0.30000000000000004\n5\ninf\n");
  CHECK(shop.copy("x: symbol", "IO=sqlite").rows == "0.3\n0.30000000000000004\n5.0\nInf\n");
}

TEST_CASE("NULL is the empty symbol, and no number") {
  const Workshop shop;
  make_database(shop, "r.sqlite", {"CREATE TABLE r(n, x)", "INSERT INTO r VALUES (1, NULL)"});
  CHECK(shop.copy("n: number, x: symbol", "IO=sqlite").rows == "1\t\n");
  CHECK_THAT(shop.copy("n: number, x: number", "IO=sqlite").errors,
             has_text("in row 1, column x of r, the value is NULL"));
}

TEST_CASE("a file: URI names a database, whatever the folders") {
  const Workshop shop;
  make_database(shop, "my data?.db", {"CREATE TABLE r(n)", "INSERT INTO r VALUES (7)"});
  const std::string path = shop.path("my%20data%3f.db").string();
  const std::string scheme = GENERATE("file:", "file://", "file://localhost");
  CHECK(shop.copy("n: number", "IO=sqlite, dbname=\"" + scheme + path + "?mode=ro&cache=private#part\"").rows == "7\n");
  CHECK(shop.run(".decl s(n: number)\ns(8).\n.output s(IO=sqlite, dbname=\"" + scheme + path + "?mode=rwc\")")
            .errors.empty());
  CHECK(shop.copy("n: number", "IO=sqlite, name=s, dbname=\"my data?.db\"").rows == "8\n");
}

TEST_CASE("a URI under which a result would be lost is refused") {
  const auto [uri, message] = GENERATE(table<std::string, std::string>({{":memory:", "in memory"},
                                                                        {"file:x?mode=memory", "in memory"},
                                                                        {"file:x?mode=ro", "only for reading"},
                                                                        {"file://data/x", "another host"}}));
  CHECK_THAT(Workshop().run(".decl s(n: number)\ns(8).\n.output s(IO=sqlite, dbname=\"" + uri + "\")").errors,
             has_text(message));
}

TEST_CASE("an input that feeds a sum or a count warns where unread fields told its rows apart") {
  const Workshop shop;
  shop.put("sales.tsv", "ann\t5\tmonday\nann\t5\ttuesday\nbob\t2\tmonday\n");
  shop.put("sales.csv", "day,who,amount\n1,ann,5\n2,ann,5\n1,bob,2\n");
  shop.put("sales.json", R"([{"who": "ann", "amount": 5, "day": 1}, {"who": "ann", "amount": 5, "day": 2}])");
  make_database(shop, "sale.sqlite",
                {"CREATE TABLE sale(day, who, amount)", "INSERT INTO sale VALUES (1, 'ann', 5), (2, 'ann', 5)"});
  const std::string source =
      GENERATE("filename=\"sales.tsv\"", "filename=\"sales.csv\"", "IO=jsonfile, filename=\"sales.json\"", "IO=sqlite");
  const std::string rule = GENERATE("total(n) :- n = sum a : sale(_, a).", "total(n) :- n = count : sale(_, _).",
                                    "total(n) :- sale(w, _), n = count : { sale(w, a), a > 1 }.");
  CAPTURE(source, rule);
  const std::string program =
      ".decl sale(who: symbol, amount: number)\n.input sale(" + source + ")\n.decl total(n: number)\n.output total\n";
  CHECK_THAT(shop.run(program + rule).notes, has_text("sale lost 1 repeated row"));
  CHECK_THAT(shop.run(program + "total(n) :- n = max a : sale(_, a).").notes, !has_text("lost"));
}

TEST_CASE("an input keeps the columns that only an aggregate over a range reads") {
  const Workshop shop;
  shop.put("r.facts", "1\t2\t30\ta\n1\t4\t50\ta\n1\t4\t50\tb\n");
  shop.put("from.facts", "1\t3\n");
  const auto [aggregate, expected] = GENERATE(
      table<std::string, std::string>({{"min v", "50\n"}, {"max t", "4\n"}, {"sum v", "100\n"}, {"count", "2\n"}}));
  CAPTURE(aggregate);
  shop.run(
      ".decl r(k: number, t: number, v: number, note: symbol)\n.decl from(k: number, t: number)\n.input r, from\n"
      ".decl a(n: number)\n.output a\na(n) :- from(k, s), n = " +
      aggregate + " : { r(k, t, v, _), s <= t }.");
  CHECK(shop.get("out/a.csv") == expected);
}

TEST_CASE("rows that are distinct, or repeated whole, give no warning") {
  const Workshop shop;
  shop.put("r.facts", GENERATE("1\t5\tx\n2\t5\tx\n", "1\t5\n1\t5\n2\t5\n"));
  const Ending ending =
      shop.run(".decl r(id: number, n: number)\n.input r\n.decl t(n: number)\n.output t\nt(s) :- s = sum n : r(_, n).");
  CHECK(shop.get("out/t.csv") == "10\n");
  CHECK(ending.notes.empty());
}

}  // namespace
}  // namespace xlog::test
