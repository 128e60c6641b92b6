// A caller's table is filtered while it is read, and not sorted where a column shows its rows to be distinct.
#include <fmt/format.h>

#include <cmath>
#include <random>

#include "engine/io/row_order.hpp"
#include "engine/job/job.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/environment.hpp"

namespace xlog::test {
namespace {

struct Sales {
  // The days ascend, with a few sales on each.
  explicit Sales(std::size_t rows) {
    std::mt19937_64 random(rows);
    for (std::size_t row = 0; row < rows; ++row) {
      amounts.push_back(static_cast<std::int64_t>(random() % 100) - 50);
      days.push_back(row / 3);
      rates.push_back(row % 97 == 0 ? NAN : static_cast<double>(random() % 9) / 4 - 1);
      names.push_back("n" + std::to_string(random() % 500));
      text += fmt::format("{}\t{}\t{}\t{}\n", amounts.back(), days.back(), rates.back(), names.back());
    }
  }

  Numbers amounts;
  Unsigneds days;
  Floats rates;
  Texts names;
  std::string text;
};

Job job_for(const std::string& rules) {
  const std::string sale = ".decl sale(amount: number, day: unsigned, rate: float, name: symbol) .input sale\n";
  return Job(compile_text(sale + rules + "\n.output out").program,
             {.backend = backend(), .tuning = {.checks_order = true}}, accelerator());
}

std::uint64_t rows_held(const Job& job) {
  const std::vector<RelationStatistics> relations = job.statistics().relations;
  return std::ranges::find(relations, "sale", &RelationStatistics::name)->rows;
}

TEST_CASE("a table gives the results of its text, with fewer rows held where the rules want few") {
  const auto [rules, is_filtered] = GENERATE(table<std::string, bool>({
      {".decl out(n: symbol, s: number) out(n, sum(a)) :- sale(a, d, r, n), d >= 10, d < 900, r > -0.5, a <= 3.", true},
      {".decl out(s: float) out(s) :- s = sum r : { sale(a, _, r, _), r >= 0.25 - 0.5, r <= 0.5, -7 < a }.", true},
      {".decl out(d: unsigned, n: symbol) out(d, n) :- sale(7, d, _, n). out(d, n) :- sale(_, d, 0, n), d > 50.", true},
      {".decl out(d: unsigned) out(d) :- sale(1, d, _, _), !sale(2, d, _, _).", true},
      {".decl out(a: number, b: number) out(a, b) :- sale(a, d, _, _), sale(b, d, _, _), a < -40, b > 40.", true},
      {".decl out(n: number) out(n) :- n = count : { sale(a, _, _, _), a > 5, a < 2 }.", true},
      {".decl out(d: unsigned) out(d) :- sale(1, d, _, _). out(d) :- sale(_, d, _, \"n7\").", true},
      {".decl out(d: unsigned) out(d) :- sale(a, d, _, n), n = \"n7\", a > 0, !sale(_, d, _, \"absent\").", true},
      {".decl out(d: unsigned) out(d) :- sale(_, d, _, n), n < \"n7\".", false},
      {".decl out(d: unsigned) out(d) :- sale(_, d, r, _), !(r <= 0.5).", true},
      {".decl out(d: unsigned) out(d) :- sale(a, d, _, _), a != 3.", false},
      {".decl out(o: number) out(ord(n)) :- sale(1, _, _, n).", false},
      {".decl out(d: unsigned) out(d) :- sale(1, d, _, _). .printsize sale", false},
  }));
  CAPTURE(rules);
  const Sales sales(20'000);
  Job by_text = job_for(rules);
  by_text.add_text("sale", sales.text);
  by_text.run();
  Job by_table = job_for(rules);
  by_table.add("sale", {sales.amounts, sales.days, sales.rates, sales.names});
  by_table.run();
  CHECK_FALSE(by_text.read_text("out").empty());
  CHECK(by_table.read_text("out") == by_text.read_text("out"));
  CHECK((rows_held(by_table) < rows_held(by_text)) == is_filtered);
}

TEST_CASE("a bad value is an error even in a row that no rule wants") {
  Job job = job_for(".decl out(d: unsigned) out(d) :- sale(1, d, _, _).");
  CHECK_THROWS_WITH(job.add("sale", {Numbers{1, 2}, Numbers{5, -5}, Floats{0, 0}, Texts{"a", "b"}}),
                    has_text("in row 2, column day of sale"));
}

TEST_CASE("a row that divides by zero is not filtered away") {
  Job job = job_for(".decl out(a: number) out(a) :- sale(a, _, _, _), a > -5, 100 / a > 70.");
  job.add("sale", {Numbers{0}, Numbers{1}, Floats{0}, Texts{"a"}});
  CHECK_THROWS_WITH(job.run(), has_text("division by zero"));
}

TEST_CASE("a column shows rows to be distinct only if they are") {
  const auto order = [](const std::vector<Value>& pairs) {
    return order_of_rows(HostTable::from_rows(2, pairs.size() / 2, pairs));
  };
  CHECK(order({1, 9, 2, 3, 2, 4}) == RowOrder::Ascending);
  CHECK(order({9, 1, 3, 2, 4, 3}) == RowOrder::Distinct);
  CHECK(order({9, 1, 3, 1, 4, 1, 3, 2}) == RowOrder::Distinct);
  CHECK(order({9, 1, 3, 1, 9, 1, 3, 2}) == RowOrder::Unknown);
  CHECK(order({1, 1, 2, 2, 2, 2}) == RowOrder::Unknown);
  CHECK(order({9, 1, 3, 2, 9, 1}) == RowOrder::Unknown);

  // A repeat counts wherever it lies among the tasks.
  std::vector<Value> pairs;
  for (Value row = 0; row < 200'000; ++row) pairs.insert(pairs.end(), {row * 7919 % 1000, row / 2});
  CHECK(order(pairs) == RowOrder::Distinct);
  const std::size_t row = GENERATE(1, 65'536, 199'999);
  std::copy_n(&pairs[2 * row - 2], 2, &pairs[2 * row]);
  CHECK(order(pairs) == RowOrder::Unknown);
}

TEST_CASE("distinct rows that were never sorted come out sorted, and two tables of them share their repeats") {
  const int tables = GENERATE(1, 2);
  Job job(compile_text(".decl r(x: number, id: number) .input r .output r").program, {.backend = backend()},
          accelerator());
  for (int table = 0; table < tables; ++table) job.add("r", {Numbers{5, -1, 5}, Numbers{1, 2, 3}});
  job.run();
  CHECK(job.read_text("r") == "-1\t2\n5\t1\n5\t3\n");
}

}  // namespace
}  // namespace xlog::test
