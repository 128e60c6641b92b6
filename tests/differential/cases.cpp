// A program that is unbound or too large for the oracle is dropped, and the next is drawn from the same seed.
#include "tests/differential/cases.hpp"

#include <algorithm>

namespace oracle {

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
  }
}

std::vector<xlog::test::RunOptions> routes(Random& random, std::uint64_t work) {
  const std::vector<std::string>& names = xlog::operator_names();
  const auto tiny = [&](std::vector<std::string> operators) {
    return xlog::Tuning{std::move(operators), random.one_of<std::uint64_t>({1, 2, 4, 16}),
                        random.between(work, 8 * work)};
  };
  std::vector<xlog::test::RunOptions> all = {{}, {.tuning = tiny({})}};
  for (const std::string& name : names)
    all.push_back({.tuning = random.percent(35) ? tiny({name}) : xlog::Tuning{{name}}});
  all.push_back({.tuning = tiny({random.pick(names), random.pick(names)})});
  for (xlog::Tuning tuning : {xlog::Tuning{}, tiny({})}) {
    tuning.parts = random.between(2, 5);
    all.push_back({.tuning = tuning});
  }
  if (const std::uint64_t count = xlog::test::environment_number("XLOG_TEST_ROUTES", all.size()); count < all.size()) {
    random.shuffle(all);
    all.resize(count);
  }
  return all;
}

}  // namespace oracle
