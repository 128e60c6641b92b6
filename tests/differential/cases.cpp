// A program that is unbound or too large for the oracle is dropped, and the next is drawn from the same seed.
#include "tests/differential/cases.hpp"
#include "parser/error.hpp"
#include "tests/differential/compare.hpp"

#include <algorithm>
#include <future>
#include <thread>

namespace oracle {

namespace {

// The new rows mix the values that a column has with many more numbers.
Program with_many_facts(Random& random) {
  Program program = random_case(random, Dialect::Whole).program;
  const std::size_t values = random.one_of({60, 1000, 5000});
  const std::uint64_t stride = random.one_of<std::uint64_t>({1, 1, 1'000'003, 0x9e3779b97f4a7c15});
  for (Relation& relation : program.relations) {
    const std::vector<Row> given = relation.facts;
    relation.facts_in_program = given.empty() && relation.facts_in_program;
    for (std::size_t rows = given.empty() || relation.columns.empty() ? 0 : random.between(2000, 10'000); rows > 0;
         --rows) {
      Row& row = relation.facts.emplace_back(random.pick(given));
      for (Datum& datum : row) {
        if (is_integer(datum.type())) datum = Datum::integer(datum.type(), stride * random.below(values));
      }
    }
  }
  return program;
}

// Whether it has no fault, and few enough rows to compare as text. The clock only picks programs, and judges none.
bool ends_soon(Program program) {
  for (Relation& relation : program.relations) relation.report = Report::Size;
  xlog::test::RunOptions options{
      .backend = xlog::BackendChoice::Cpu, .memory = 64 << 20, .cancel = std::make_shared<std::atomic<bool>>(false)};
  std::promise<void> ended;
  const std::jthread timer([&, end = ended.get_future()] {
    *options.cancel = end.wait_for(std::chrono::milliseconds(500)) != std::future_status::ready;
  });
  std::uint64_t rows = 0;
  try {
    for (const auto& [name, size] : run_on_xlog(program, options).sizes) rows += size;
  } catch (const xlog::Error&) {
    rows = UINT64_MAX;
  }
  ended.set_value();
  return rows < 150'000;
}

}  // namespace

Case random_case(Random& random, Dialect dialect) {
  constexpr std::uint64_t steps = 60'000;
  for (;;) {
    Case result = {random_program(random, dialect)};
    result.answer = evaluate(result.program, steps);
    if (result.answer.verdict == Verdict::Done) return result;
    if (result.answer.verdict != Verdict::DivisionByZero) continue;
    // Work that no result needs is skipped, and its faults with it.
    for (Relation& relation : result.program.relations) relation.report = Report::Rows;
    return result;
  }
}

Case graph_case(Random& random, GraphProgram generate, std::size_t most_nodes) {
  constexpr std::size_t fewest_nodes = 6;
  std::size_t nodes = random.percent(25) ? random.between(fewest_nodes, 70) : random.between(70, most_nodes);
  for (;; nodes = std::max(nodes / 3, fewest_nodes)) {
    Case result = {generate(random, nodes)};
    result.answer = evaluate(result.program, oracle_steps / 3);
    if (result.answer.verdict == Verdict::Done) return result;
    if (!is_error(result.answer.verdict)) continue;
    for (Relation& relation : result.program.relations) relation.report = Report::Rows;
    return result;
  }
}

Program large_program(Random& random) {
  for (;;) {
    const auto generate = random.one_of<GraphProgram>({join_program, closure_program, recursion_program, motif_program,
                                                       order_program, disguised_program, nullptr, nullptr, nullptr});
    Program program = generate != nullptr ? generate(random, random.between(1500, 4000)) : with_many_facts(random);
    if (ends_soon(program)) return program;
  }
}

std::vector<xlog::test::RunOptions> routes(Random& random, std::uint64_t work) {
  const std::vector<std::string>& names = xlog::operator_names();
  const auto tiny = [&](std::vector<std::string> operators) {
    return xlog::Tuning{std::move(operators), random.one_of<std::uint64_t>({1, 2, 4, 16}),
                        random.between(work, 8 * work)};
  };
  std::vector<xlog::test::RunOptions> all = {{}, {.tuning = tiny({})}, {.tuning = {.gpu_model = true}}};
  for (const std::string& name : names) {
    if (!name.ends_with("parts")) all.push_back({.tuning = random.percent(35) ? tiny({name}) : xlog::Tuning{{name}}});
  }
  all.push_back({.tuning = tiny({random.pick(names), random.pick(names)})});
  // Some rewrites serve only a join that these force.
  all.push_back({.tuning = tiny({random.one_of({"tuned-patterns", "streams"}), "rewrites"})});
  all.push_back({.tuning = tiny({random.one_of({"bit-closure", "dense-delta"}), "rewrites"})});
  for (xlog::Tuning tuning : {xlog::Tuning{}, tiny({})}) {
    tuning.parts = random.between(2, 5);
    if (random.percent(70)) tuning.operators.emplace_back(random.one_of({"parts", "hashed-parts"}));
    all.push_back({.tuning = tuning});
  }
  if (const std::string wanted = xlog::test::environment_text("XLOG_TEST_OPERATOR", ""); !wanted.empty())
    std::erase_if(all, [&](const auto& route) { return std::ranges::count(route.tuning.operators, wanted) == 0; });
  if (const std::uint64_t count = xlog::test::environment_number("XLOG_TEST_ROUTES", all.size()); count < all.size()) {
    random.shuffle(all);
    all.resize(count);
  }
  return all;
}

}  // namespace oracle
