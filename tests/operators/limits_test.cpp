// Running out of memory, and being cancelled, end in a LimitError and never in a wrong answer.
#include <algorithm>
#include <chrono>
#include <optional>
#include <thread>

#include "parser/error.hpp"
#include "tests/operators/graphs.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/pretend_gpu.hpp"

namespace xlog::test {
namespace {

constexpr std::uint64_t mebibyte = std::uint64_t{1} << 20;

// Takes a closure, a cyclic join, a negation, a float sum, a recursive minimum and a step on the host.
const std::string varied_program = closure_program + R"(
  .decl triangle(x: number, y: number, z: number)
  triangle(x, y, z) :- edge(x, y), path(y, z), path(x, z), !edge(x, z).
  .decl weight(x: number, w: float)
  weight(x, sum(to_float(z) / 10.0)) :- triangle(x, _, z).
  .decl hops(x: number, n: number)
  hops(0, 0).
  hops(y, min(n + 1)) :- hops(x, n), edge(x, y).
  .decl name(text: symbol)
  name(cat("n", to_string(n))) :- hops(_, n).
  .output path, triangle, weight, hops, name
)";

std::optional<Outcome> unless_limited(const std::string& program, const Relations& inputs, const RunOptions& options) {
  try {
    return run(program, inputs, options);
  } catch (const LimitError&) {
    return std::nullopt;
  }
}

std::vector<Tuning> every_route() {
  std::vector<Tuning> routes = {{}};
  for (const std::string& name : operator_names()) routes.push_back({{name}});
  return routes;
}

}  // namespace

TEST_CASE("each allocation may fail") {
  // No run tells its number of allocations, so many failures in a row without effect mean that the last has passed.
  constexpr std::uint64_t quiet_run = 40;
  const Tuning route = GENERATE(from_range(every_route()));
  const std::string program = route.operators.empty() ? varied_program : closure_program + ".output path";
  const Relations inputs = {{"edge", chain_edges(6)}};
  const Outcome expected = run(program, inputs);
  REQUIRE(expected.sizes.at("path") == pairs_of(6));
  RunOptions options = {.tuning = route};
  options.tuning.hash_slots = 4;
  std::uint64_t last_error = 0;
  for (std::uint64_t& failing = ++options.tuning.fail_allocation; failing <= last_error + quiet_run;
       failing += is_light() ? 7 : 1) {
    CAPTURE(route.operators, failing);
    if (const std::optional<Outcome> outcome = unless_limited(program, inputs, options)) {
      REQUIRE(outcome->outputs == expected.outputs);
      if (outcome->statistics.routes.empty()) continue;
    }
    last_error = failing;
  }
  CHECK(last_error > 0);
}

TEST_CASE("an allocation may fail inside a join that keeps its groups by thread") {
  const std::string program = edge_input("e") + R"(
    .decl common(a: number, b: number, n: number) .printsize common
    common(a, c, count(b)) :- e(a, b), e(b, c).)";
  const Relations inputs = {{"e", chain_edges(30)}};
  RunOptions options = {.backend = BackendChoice::Cpu, .tuning = {.slice_work = 8}, .threads = GENERATE(1, 2)};
  const std::uint64_t pairs = run(program, inputs, options).sizes.at("common");
  REQUIRE(pairs == 28);
  for (options.tuning.fail_allocation = 1; options.tuning.fail_allocation < 80; ++options.tuning.fail_allocation) {
    if (const std::optional<Outcome> outcome = unless_limited(program, inputs, options))
      CHECK(outcome->sizes.at("common") == pairs);
  }
}

TEST_CASE("under any memory limit the answer is right, or there is none") {
  const Tuning route = GENERATE(from_range(every_route()));
  const Relations inputs = {{"edge", chain_edges(is_light() ? 40 : 150)}};
  const Outcome expected = run(varied_program, inputs);
  std::vector<bool> answered;
  for (std::uint64_t memory = 64; memory <= 256 * mebibyte; memory *= 4) {
    CAPTURE(route.operators, memory);
    const std::optional<Outcome> outcome = unless_limited(varied_program, inputs, {.tuning = route, .memory = memory});
    answered.push_back(outcome.has_value());
    if (!outcome) continue;
    CHECK((outcome->outputs == expected.outputs));
    CHECK(outcome->statistics.peak_device_bytes <= memory);
  }
  // What the GPU cannot hold at all runs on the CPU.
  CHECK(answered.front() == (backend() == BackendChoice::Gpu));
  CHECK(answered.back());
}

TEST_CASE("a GPU with next to no memory left gives up, and does not go on a few rows at a time") {
  const Tuning route = GENERATE(from_range(every_route()));
  constexpr std::uint64_t nodes = 150;
  const Relations inputs = {{"edge", chain_edges(nodes)}};
  const Outcome expected = run(varied_program, inputs);
  PretendGpu pretend;
  RunOptions options = {.backend = BackendChoice::Gpu, .tuning = route, .accelerator = &pretend};
  for (options.memory = 256; options.memory <= mebibyte / 8; options.memory += options.memory / 2) {
    CAPTURE(route.operators, options.memory);
    const Outcome outcome = run(varied_program, inputs, options);
    CHECK((outcome.outputs == expected.outputs));
    CHECK(outcome.statistics.launches < pairs_of(nodes));
  }
}

TEST_CASE("running out of memory names the rule") {
  const std::string program = R"(.decl node(x: number) .input node
    .decl scattered(x: number, y: number, z: number) .printsize scattered .limitsize scattered(n=2000000)
    scattered(x * 6364136223846793005 + y, y * 1442695040888963407 + x, x * y) :- node(x), node(y).)";
  const auto run_in_a_mebibyte = [&] {
    run(program, {{"node", numbers_below(1000)}}, {.backend = BackendChoice::Cpu, .memory = mebibyte});
  };
  CHECK_THROWS_AS(run_in_a_mebibyte(), LimitError);
  CHECK_THROWS_WITH(run_in_a_mebibyte(), has_text("program.dl:3") && has_text("scattered"));
}

TEST_CASE("matches and witnesses need no memory", "[heavy]") {
  constexpr std::uint64_t memory = 24 * mebibyte;
  SECTION("triangles") {
    constexpr std::uint64_t n = 450;
    static_assert(triples_of(n) * 4 > 2 * memory);
    const Outcome outcome = run(triangle_count_program, {{"edge", edges_where(n, std::less())}}, {.memory = memory});
    CHECK(outcome.outputs.at("total") == single(triples_of(n)));
  }
  SECTION("a closure") {
    constexpr std::uint64_t n = 240;
    static_assert(n * n * n * 4 > 2 * memory);
    const std::string name = GENERATE("sparse-delta", "dense-delta");
    const Relations inputs = {{"edge", edges_where(n, std::not_equal_to())}};
    CHECK(run(closure_program, inputs, {.tuning = {{name}}, .memory = memory}).sizes.at("path") == n * n);
  }
}

TEST_CASE("an evaluation without end can be cancelled") {
  const std::string rules = GENERATE("r(0, 0). r(0, n + 1) :- r(0, n).", "r(x, 0) :- node(x). r(x, n + 1) :- r(x, n).",
                                     "r(0, 0). r(1 - x, min(n - 1)) :- r(x, n).",
                                     "r(0, count(a)) :- node(a), node(b), node(c), node(d), node(e), node(f), node(g), "
                                     "(a * b + c * d + e * f) % 7 = g % 7.");
  CAPTURE(rules);
  const auto cancel = std::make_shared<std::atomic<bool>>(false);
  const std::jthread canceller([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
    *cancel = true;
  });
  const std::string program = ".decl node(x: number) .input node .decl r(x: number, n: number) .printsize r\n" + rules;
  CHECK_THROWS_AS(run(program, {{"node", numbers_below(300)}}, {.cancel = cancel}), LimitError);
  CHECK(*cancel);
  // The backend serves the next evaluation as if nothing had happened.
  CHECK(run(closure_program, {{"edge", chain_edges(30)}}).sizes.at("path") == pairs_of(30));
}

}  // namespace xlog::test
