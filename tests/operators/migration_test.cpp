// `auto` moves a running fixpoint to the accelerator.
#include <chrono>
#include <thread>

#include "engine/base/dictionary.hpp"
#include "engine/cpu/cpu_backend.hpp"
#include "engine/job/backend_choice.hpp"
#include "engine/job/evaluator.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/pretend_gpu.hpp"
#include "tests/support/run.hpp"

namespace xlog::test {
namespace {

// Ready once it has been asked so often that the recursion must be under way.
// It opens the GPU where the tests run on one, and else a second CPU backend.
class ReadyAccelerator final : public Accelerator {
 public:
  void start() override {}
  bool started() const override { return ++asked >= 500; }
  std::string wait() override { return {}; }
  std::string name() const override { return "ready"; }

  std::unique_ptr<Backend> open(const EvaluationOptions& options) override {
    ++opened;
    return accelerator() != nullptr ? accelerator()->open(options) : make_cpu_backend(options);
  }

  mutable std::atomic<int> asked = 0;
  int opened = 0;
};

}  // namespace

TEST_CASE("a fixpoint goes on where it was on the other backend", "[heavy]") {
  const Program program = compile_text(R"(
    .decl far(x: number)
    far(1000000000000). far(5). far(-7000000000).
    .decl both(x: number)
    both(x) :- far(x), far(y), x < y.
    .decl walk(x: number, n: number)
    walk(x, 0) :- both(x).
    walk(x, n + 1) :- walk(x, n), n < 200000.
    .decl total(s: number)
    .output total
    total(sum(x + n)) :- walk(x, n).
  )")
                              .program;
  Dictionary dictionary(program.schema);
  ReadyAccelerator ready;
  Evaluator evaluator(program, dictionary, &ready, {.tuning = {.hash_slots = 64}});
  evaluator.run();
  CHECK(ready.opened == 1);

  std::int64_t total = 0;
  evaluator.scan(program.schema.directives[0].relation,
                 [&](const HostTable& rows) { total = to_signed(rows.columns[0][0]); });
  CHECK(total == 200001 * (5 - 7000000000) + std::int64_t{200000} * 200001);
  for (const RuleStatistics& rule : evaluator.statistics().rules) CHECK(rule.rounds < 200000);
}

TEST_CASE("after the GPU has failed, auto finishes on the CPU and says why", "[alone]") {
  const std::string program = ".decl n(x: number) .printsize n\nn(0). n(x + 1) :- n(x), n(y), y = x - x, x < 30000.";
  PretendGpu failing;
  failing.launches_before_failure = 3;
  const Outcome outcome =
      run(program, {}, {.backend = BackendChoice::Auto, .tuning = {.hash_slots = 64}, .accelerator = &failing});
  CHECK(outcome.sizes.at("n") == 30001);
  CHECK(std::ranges::count(outcome.log, "the GPU failed: the launch timed out, so the program runs on the CPU") == 1);
  CHECK_THROWS_WITH(run(program, {}, {.backend = BackendChoice::Gpu, .accelerator = &failing}), has_text("timed out"));
}

TEST_CASE("auto leaves a program to the CPU while its launches alone would take longer on a GPU", "[alone]") {
  const auto migrates = [](std::size_t rules) {
    PretendGpu gpu;
    const EvaluationOptions options;
    std::unique_ptr<Backend> cpu;
    const auto work = [&](std::unique_ptr<Backend> backend) {
      cpu = std::move(backend);
      std::this_thread::sleep_for(std::chrono::milliseconds(30));  // A shorter job never asks for the GPU.
      cpu->poll();
    };
    bool migrated = false;
    race(gpu, options, rules, {work, [&] { migrated = true; }});
    return migrated;
  };
  CHECK(migrates(1));
  CHECK(!migrates(100'000'000));
}

TEST_CASE("only a functor that is called keeps auto off the GPU", "[alone]") {
  PretendGpu gpu;
  const auto backend_for = [&](const std::string& value) {
    const std::string program = ".functor abs(x: number): number .decl n(x: number) .output n n(" + value + ").";
    return explain(program, {}, {.backend = BackendChoice::Auto, .accelerator = &gpu}).backend;
  };
  CHECK(backend_for("1") == "auto");
  CHECK(backend_for("@abs(1)") == "cpu");
}

}  // namespace xlog::test
