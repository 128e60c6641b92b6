// Files of many pieces, read and written in parallel, against plain loops.
#include <fmt/format.h>
#include <tbb/global_control.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <map>
#include <random>
#include <set>

#include "engine/io/output_order.hpp"
#include "engine/io/readers.hpp"
#include "engine/io/text/text_writer.hpp"
#include "tests/files/workshop.hpp"

namespace xlog::test {
namespace {

using Table = std::vector<std::vector<Value>>;

// Reads and sorts without a program.
struct Bench {
  explicit Bench(const std::vector<Kind>& kinds) {
    for (int kind = 0; kind <= static_cast<int>(Kind::Record); ++kind)
      schema.types.push_back({"type", static_cast<Kind>(kind)});
    for (const Kind kind : kinds) endpoint.attributes.push_back({"column", primitive_type(kind)});
  }

  HostTable read(const std::string& text, int threads) {
    const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, threads);
    const std::vector<bool> stored(endpoint.attributes.size(), true);
    return tbb::task_arena(threads).execute(
        [&] { return read_delimited(InputText(text, "text", context), endpoint, stored, context); });
  }

  Schema schema;
  Dictionary dictionary{schema};
  IoContext context{schema, dictionary};
  Endpoint endpoint{"r"};
};

void append_rows(const HostTable& table, Table& rows) {
  for (std::uint64_t i = 0; i < table.rows; ++i) {
    std::vector<Value>& row = rows.emplace_back();
    for (const HostColumn& column : table.columns) row.push_back(column[i]);
  }
}

Table rows_of(const HostTable& table) {
  Table rows;
  append_rows(table, rows);
  return rows;
}

// With long shared prefixes, prefixes of each other, and bytes on both sides of ASCII.
std::string random_symbol(std::mt19937_64& random) {
  std::string text(random() % 4 == 0 ? random() % 40 : 0, 'p');
  for (auto length = random() % 7; length > 0; --length) text += std::string_view("ab\0\xff~ \1", 7)[random() % 7];
  return "s" + text;
}

TEST_CASE("columns have their exact range, however it grows, and are narrow where they can be") {
  std::mt19937_64 random(1);
  Table expected;
  std::string text;
  for (std::int64_t i = 0; i < 150'000; ++i) {
    // The rows get shorter, so the first estimate of their number is too low.
    const std::int64_t falling = 4'294'967'400 - i;
    const auto widening = static_cast<std::int64_t>(i == 140'000 ? -(1LL << 40) : random() % 1000);
    const auto any = static_cast<std::int64_t>(random() >> random() % 64);
    expected.push_back({from_signed(falling), from_signed(widening), from_signed(any)});
    text += std::to_string(falling) + '\t' + std::to_string(widening) + '\t' + std::to_string(any);
    text += i < 20'000 ? '\t' + std::string(150, 'x') + '\n' : "\t\n";
  }
  const HostTable table = Bench({Kind::Signed, Kind::Signed, Kind::Signed}).read(text, GENERATE(1, 3));
  CHECK((rows_of(table) == expected));
  CHECK(table.columns[0].narrow());
  CHECK(to_signed(table.columns[0].low()) == 4'294'967'400 - 149'999);
  CHECK(to_signed(table.columns[0].high()) == 4'294'967'400);
  CHECK(to_signed(table.columns[1].low()) == -(1LL << 40));
  CHECK(to_signed(table.columns[1].high()) == 999);
}

TEST_CASE("rows with any surplus give the same columns, where columns= allows it") {
  std::mt19937_64 random(3);
  const std::array surpluses{"", ",", ",7", ",a,b", ",\"two\nlines\""};
  const std::size_t kinds = GENERATE(4, 5);
  std::string text;
  std::string expected;
  for (int i = 0; i < 50'000; ++i) {
    text += fmt::format("{},{}{}\n", i, 3 * i, surpluses.at(random() % kinds));
    expected += fmt::format("{}\t{}\n", i, 3 * i);
  }
  CHECK((read_facts("x: number, y: number", text, "columns=\"0:1\"").rows == expected));
}

TEST_CASE("integers of every length are read exactly") {
  std::mt19937_64 random(2);
  Table expected;
  std::string text;
  for (int i = 0; i < 100'000; ++i) {
    const std::vector<Value>& row =
        expected.emplace_back(std::vector{random() >> (i < 30'000 ? 38 + random() % 26 : random() % 64),
                                          random() >> (i < 30'000 ? 38 + random() % 26 : random() % 64)});
    text += std::to_string(row[0]) + '\t' + std::to_string(row[1]) + (i % 3 == 0 ? "\r\n" : "\n");
  }
  CHECK((rows_of(Bench({Kind::Unsigned, Kind::Unsigned}).read(text, 2)) == expected));
}

// Blocks of like numbers take the paths for whole columns, and the others those for one field.
TEST_CASE("floats of every form are read as strtod reads them, and written as fmt writes them") {
  std::mt19937_64 random(5);
  const auto digits = [&](std::uint64_t count) {
    std::string text;
    while (text.size() < count) text += static_cast<char>('0' + (random() % 4 == 0 ? 0 : random() % 10));
    return text;
  };
  Bench bench({Kind::Float});
  Table expected;
  std::string text;
  std::string shortest;
  for (int i = 0; i < 120'000; ++i) {
    const std::uint64_t most = i < 40'000 ? 3 : i < 80'000 ? 10 : 22;
    std::string number = (random() % 3 == 0 ? "-" : "") + digits(1 + random() % most);
    if (random() % 8 != 0) number += "." + digits(random() % (most + 2));
    if (i > 110'000 && i % 3 == 0) number += "e-" + digits(2);
    expected.push_back({from_float(std::strtod(number.c_str(), nullptr))});
    text += number + '\n';
    shortest += fmt::format("{}\n", to_float(expected.back()[0]));
  }
  const HostTable table = bench.read(text, 1);
  CHECK((rows_of(table) == expected));
  std::string written;
  write_text([&](const SliceConsumer& consume) { consume(table); }, bench.endpoint, bench.context,
             [&](TextBuffer& block) { written += view(block); });
  CHECK((written == shortest));
}

TEST_CASE("a bad number among thousands of good ones is found") {
  const std::string bad = GENERATE("", "-", ".", "-.", "1.2.3", "1-2", "--1", "1:", "/1", "1\xb0", "123456789x", "1 2");
  std::string text;
  for (int i = 0; i < 3000; ++i) text += "7\t" + (i == 2500 ? bad : std::to_string(i)) + '\n';
  const Kind kind = GENERATE(Kind::Signed, Kind::Unsigned, Kind::Float);
  CHECK_THROWS_WITH(Bench({kind, kind}).read(text, 1), has_text("text:2501:"));
}

TEST_CASE("the shares of a file hold each row once") {
  const Workshop shop;
  Bench bench({Kind::Signed, Kind::Signed});
  bench.endpoint.path = shop.path("r.facts");
  const std::size_t count = GENERATE(1, 2, 5000);
  const std::size_t shares = GENERATE(1, 2, 7);
  std::string text = "from,to\n";
  for (std::size_t i = 0; i < count; ++i) text += fmt::format("{},{}\n", i, i * i);
  shop.put("r.facts", text);
  const auto share = [&](std::size_t index, std::uint64_t least_bytes) {
    IoContext context = bench.context;
    context.share = {index, shares};
    return read_share(bench.endpoint, {true, true}, context, least_bytes);
  };
  Table rows;
  for (std::size_t index = 0; index < shares; ++index) append_rows(share(index, 0).value_or(HostTable{}), rows);
  CHECK((rows == rows_of(bench.read(text, 1))));
  CHECK(!share(0, text.size() + 1));
}

TEST_CASE("a share learns from the others what the rest of the file holds") {
  const Workshop shop;
  Bench bench({Kind::Signed, Kind::Signed});
  bench.endpoint.path = shop.path("r.facts");
  // The first of two shares is told, question by question, what the second has found.
  const auto first_share = [&](const std::string& text, std::vector<std::uint64_t> told) {
    shop.put("r.facts", text);
    std::size_t asked = 0;
    bench.context.share = {0, 2, [&](char, std::uint64_t own) { return own + told.at(asked++); }};
    return read_share(bench.endpoint, {true, true}, bench.context, 0).value_or(HostTable{}).rows;
  };
  const std::string commas = "1,2\n3,4\n5,6\n\"7\",8\t\n";
  CHECK(first_share(commas, {0, 0}) == 3);
  CHECK(first_share(commas, {1}) == 0);
  const std::string uneven = "1\t2\n3\t4\t\n5\t6\n7\t8\n9\t10\tsurplus\n";
  CHECK(first_share(uneven, {0}) == 4);
  CHECK_THROWS_WITH(first_share(uneven, {1}), has_text("the first row has 2"));
  const std::string matrix = "%%MatrixMarket matrix coordinate pattern general\n9 9 5\n1 2\n3 4\n5 6\n7 8\n";
  CHECK(first_share(matrix, {0, 2, 0}) == 3);
  CHECK_THROWS_WITH(first_share(matrix, {0, 1}), has_text("announces 5 rows, but the file has 4"));
}

TEST_CASE("symbols are numbered by first appearance at any thread count") {
  std::mt19937_64 random(3);
  std::map<std::string, Value> ids{{"known", 0}};
  Table expected;
  std::string text;
  for (int i = 0; i < 200'000; ++i) {
    const std::string first = i % 1000 == 0 ? "known" : "group" + std::to_string(i / 7);
    const std::string second = random_symbol(random);
    const Value first_id = ids.emplace(first, ids.size()).first->second;
    expected.push_back({first_id, from_signed(i), ids.emplace(second, ids.size()).first->second});
    // The spaces make the parser start the row again.
    text.append(first)
        .append(i % 11 == 0 ? "\t " : "\t")
        .append(std::to_string(i))
        .append("\t")
        .append(second)
        .append("\n");
  }
  Bench bench({Kind::Symbol, Kind::Signed, Kind::Symbol});
  bench.dictionary.symbols.intern("known");
  CHECK((rows_of(bench.read(text, GENERATE(1, 2, 5))) == expected));
  REQUIRE(bench.dictionary.symbols.size() == ids.size());
  std::vector<std::uint32_t> in_byte_order;
  bool found_again = true;
  for (const auto& [symbol, id] : ids) {
    in_byte_order.push_back(static_cast<std::uint32_t>(id));
    found_again = found_again && bench.dictionary.symbols.intern(symbol) == id;
  }
  CHECK(found_again);
  CHECK((bench.dictionary.symbols.by_rank() == in_byte_order));
}

TEST_CASE("a piece never ends inside a quoted field") {
  Bench bench({Kind::Signed, Kind::Symbol, Kind::Symbol});
  bench.endpoint.rfc4180 = true;
  const std::string huge(700'000, '\n');
  std::string text;
  for (int i = 0; i < 60'000; ++i)
    text += std::to_string(i) + (i == 30'000 ? ",a,\"" + huge + "\"\n" : ",5\" disk,\"x\n1,\"\"y\"\",z\n\"\n");
  const HostTable table = bench.read(text, 3);
  REQUIRE(table.rows == 60'000);
  CHECK(bench.dictionary.symbols.size() == 4);
  CHECK(bench.dictionary.symbols.text(table.columns[2][59'999]) == "x\n1,\"y\",z\n");
  CHECK((bench.dictionary.symbols.text(table.columns[2][30'000]) == huge));
}

TEST_CASE("rows come out sorted by content, in one pass or in many") {
  using enum Kind;
  const auto kinds = GENERATE(std::vector{Symbol, Symbol}, std::vector{Unsigned, Symbol},
                              std::vector{Symbol, Unsigned, Symbol, Unsigned});
  const std::uint64_t sort_bytes = GENERATE(std::uint64_t{default_sort_bytes}, std::uint64_t{1000});
  Bench bench(kinds);
  std::mt19937_64 random(4);
  std::set<std::vector<Value>> rows;
  for (int i = 0; i < 70'000; ++i) {
    std::vector<Value> row(kinds.size());
    for (std::size_t c = 0; c < row.size(); ++c) {
      row[c] = kinds[c] == Symbol ? bench.dictionary.symbols.intern(random_symbol(random)) : random() >> random() % 64;
    }
    rows.insert(row);
  }
  Table expected(rows.begin(), rows.end());
  std::vector<HostTable> slices;
  for (std::size_t begin = 0; begin < expected.size(); begin += 40'000) {
    std::vector<Value> values;
    const std::size_t end = std::min(expected.size(), begin + 40'000);
    for (std::size_t i = begin; i < end; ++i) values.insert(values.end(), expected[i].begin(), expected[i].end());
    slices.push_back(HostTable::from_rows(kinds.size(), end - begin, values));
  }
  std::ranges::sort(expected, [&](const auto& a, const auto& b) {
    return compare_rows(bench.schema, bench.dictionary, bench.endpoint.attributes, a.data(), b.data()) < 0;
  });
  Table sorted;
  scan_in_output_order([&](const SliceConsumer& consume) { std::ranges::for_each(slices, consume); }, rows.size(),
                       bench.endpoint.attributes, bench.context,
                       [&](const HostTable& slice) { append_rows(slice, sorted); }, sort_bytes);
  CHECK((sorted == expected));
}

TEST_CASE("a large result has the same bytes at any thread count, packed too") {
  std::string expected;
  for (int i = 0; i < 250'000; ++i) expected += std::to_string(i) + '\t' + std::to_string(401 * i - 1000) + '\n';
  Workshop shop;
  shop.put("r.facts", expected);
  shop.request.jobs = GENERATE(1, 4);
  const Ending ending =
      shop.run(".decl r(x: number, y: number)\n.input r\n.output r(filename=\"copy.csv\")\n.output r(compress=true)");
  CHECK((ending.rows == expected));
  CHECK((shop.get("out/r.csv.gz") == gzipped(expected)));
}

TEST_CASE("a column that can change no result is checked, but not stored") {
  Bench bench({Kind::Symbol, Kind::Signed, Kind::Signed});
  const auto read = [&](const std::string& text) {
    return read_delimited(InputText(text, "text", bench.context), bench.endpoint, {false, true, false}, bench.context);
  };
  CHECK(rows_of(read("a\t1\t7\nb\t2\t8\n")) == Table{{0, from_signed(1), 0}, {0, from_signed(2), 0}});
  CHECK(bench.dictionary.symbols.size() == 0);
  CHECK_THROWS_WITH(read("a\t1\t7\nb\t2\t8x\n"), has_text("text:2:5"));
}

TEST_CASE("a column that is only counted, or that only moves ord, still counts") {
  const Workshop shop;
  shop.put("r.facts", "b\ta\nc\ta\na\td\n");
  const std::string input = ".decl r(s: symbol, t: symbol)\n.input r\n.decl copy(v: number)\n.output copy\n";
  CHECK(shop.run(input + "copy(n) :- n = count : r(_, _).").rows == "3\n");
  CHECK(shop.run(input + "copy(ord(t)) :- r(_, t).").rows == "1\n3\n");
  CHECK(shop.run(input + "copy(strlen(t)) :- r(_, t).").rows == "1\n");
}

}  // namespace
}  // namespace xlog::test
