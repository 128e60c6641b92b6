// The C++ API.
#include <future>
#include <thread>

#include "engine/backend/backend.hpp"
#include "engine/io/arrow.hpp"
#include "engine/job/job.hpp"
#include "engine/job/shared_gpu.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/environment.hpp"

namespace xlog::test {
namespace {

constexpr const char* routes_program = R"(
  .type Leg = [to: symbol, km: float]
  .decl road(from: symbol, to: symbol, km: float, lanes: unsigned)
  .input road
  .decl route(from: symbol, leg: Leg, lanes: unsigned, km: float, sign: number)
  .output route
  route(a, [b, km], lanes, km, -1) :- road(a, b, km, lanes).
)";

Job routes_job() { return Job(compile_text(routes_program).program, {.backend = backend()}, accelerator()); }

TEST_CASE("a job takes columns and text, and gives sorted columns and text") {
  Job job = routes_job();
  job.add("road", {Texts{"z", "a", "z"}, Texts{"y", "b", "y"}, Floats{1.5, 2, 1.5}, Numbers{1, 2, 1}});
  job.add_text("road", "m\tn\t0.25\t3\n");
  job.run();
  CHECK(job.size("route") == 3);
  const std::vector<AnyColumn> expected{Texts{"a", "m", "z"}, Texts{R"(["b", 2])", R"(["n", 0.25])", R"(["y", 1.5])"},
                                        Unsigneds{2, 3, 1}, Floats{2, 0.25, 1.5}, Numbers{-1, -1, -1}};
  CHECK((job.read("route") == expected));
  CHECK(job.read_text("route") == "a\t[b, 2]\t2\t2\t-1\nm\t[n, 0.25]\t3\t0.25\t-1\nz\t[y, 1.5]\t1\t1.5\t-1\n");
}

TEST_CASE("a job refuses columns that do not fit, and adds none of them") {
  Job job = routes_job();
  const Texts one{"a"};
  CHECK_THROWS_WITH(job.add("raod", {}), has_text("no .input raod; did you mean `road`?"));
  CHECK_THROWS_WITH(job.add("road", {one}), has_text("has 4 columns"));
  CHECK_THROWS_WITH(job.add("road", {one, one, Floats{}, Numbers{1}}), has_text("differ in length"));
  CHECK_THROWS_WITH(job.add("road", {one, one, Floats{1}, Numbers{-1}}), has_text("row 1, column lanes"));
  CHECK_THROWS_WITH(job.add("road", {one, one, Floats{1}, Texts{"2.000"}}), has_text("may mean 2 or 2000"));
  CHECK_THROWS_WITH(job.add("road", {Numbers{1}, one, Floats{1}, Numbers{1}}), has_text("as text"));
  job.run();
  CHECK(job.size("route") == 0);
}

TEST_CASE("a job's steps have an order") {
  Job job = routes_job();
  CHECK_THROWS_AS(job.read("route"), UsageError);
  job.run();
  CHECK_THROWS_AS(job.run(), UsageError);
  CHECK_THROWS_AS(job.add_text("road", ""), UsageError);
  CHECK_THROWS_AS(job.read("road"), UsageError);
}

TEST_CASE("a job can be moved between its steps") {
  Job first = routes_job();
  first.add_text("road", "m\tn\t0.25\t3\n");
  Job second = std::move(first);
  second.run();
  first = std::move(second);
  CHECK(first.read_text("route") == "m\t[n, 0.25]\t3\t0.25\t-1\n");
}

constexpr const char* copy_program = R"(
  .decl r(name: symbol, n: number, u: unsigned, f: float)
  .input r
  .output r
)";

Job copy_job() { return Job(compile_text(copy_program).program, {.backend = backend()}, accelerator()); }

TEST_CASE("a table of many blocks reads as its fact file does, and its first bad row is named") {
  Texts names;
  Numbers numbers;
  std::string text;
  for (std::int64_t row = 0; row < 100'000; ++row) {
    names.push_back(std::to_string(row * 7919 % 30'011));
    numbers.push_back(row << (row / 4000));
    text += names.back() + '\t' + std::to_string(numbers.back()) + "\t1\t2\n";
  }
  Numbers ones(names.size(), 1);
  const Floats twos(names.size(), 2);
  Job columns = copy_job();
  Job file = copy_job();
  columns.add("r", {names, numbers, ones, twos});
  file.add_text("r", text);
  ones[90'000] = ones[70'000] = -1;
  CHECK_THROWS_WITH(columns.add("r", {names, numbers, ones, twos}), has_text("row 70001, column u"));
  columns.run();
  file.run();
  CHECK(columns.size("r") == names.size());
  CHECK((columns.read("r") == file.read("r")));
}

TEST_CASE("an Arrow stream outlives its job, and feeds another") {
  const std::vector<AnyColumn> rows{Texts{"", "a long name with\ta tab", "\xff"}, Numbers{INT64_MIN, 0, INT64_MAX},
                                    Unsigneds{UINT64_MAX, 0, 1}, Floats{-0.5, 1e300, 0}};
  ArrowArrayStream stream{};
  {
    Job job = copy_job();
    job.add("r", rows);
    job.run();
    export_arrow(job.read_table("r"), &stream);
  }
  InputTable table = import_arrow(&stream);
  CHECK_THROWS_AS(import_arrow(&stream), UsageError);
  std::swap(table.columns[0], table.columns[3]);
  Job job = copy_job();
  job.add_table("r", table);
  job.run();
  CHECK((job.read("r") == rows));
}

TEST_CASE("a column of an exported batch outlives the batch") {
  ArrowArrayStream stream{};
  export_arrow(std::make_shared<PackedTable>(PackedTable{{{"x", Numbers{4, 5}}}, 2}), &stream);
  ArrowArray batch{};
  REQUIRE(stream.get_next(&stream, &batch) == 0);
  stream.release(&stream);
  ArrowArray column = *batch.children[0];
  batch.children[0]->release = nullptr;
  batch.release(&batch);
  CHECK(static_cast<const std::int64_t*>(column.buffers[1])[1] == 5);
  column.release(&column);
}

struct ReadyGpu : Accelerator {
  void start() override {}
  bool started() const override { return true; }
  std::string wait() override { return ""; }
  std::string name() const override { return "ready"; }
  std::unique_ptr<Backend> open(const EvaluationOptions& /*options*/) override { return nullptr; }
};

TEST_CASE("jobs take turns on a shared GPU") {
  SharedGpu gpu(std::make_unique<ReadyGpu>());
  const auto never = std::make_shared<std::atomic<bool>>(false);
  auto first = gpu.queue_up(never);
  const auto second = gpu.queue_up(never);
  CHECK(first->wait().empty());
  CHECK(first->started());
  CHECK_FALSE(second->started());
  CHECK_THROWS_AS(gpu.queue_up(std::make_shared<std::atomic<bool>>(true))->wait(), LimitError);
  CHECK_FALSE(second->started());

  std::future<std::string> waiting = std::async(std::launch::async, [&] { return second->wait(); });
  first.reset();
  CHECK(waiting.get().empty());
  CHECK_FALSE(gpu.queue_up(never)->started());
}

TEST_CASE("warnings and lines of the log from several threads come one at a time") {
  int lines = 0;
  const auto count = [&](const std::string&) {
    const int before = lines;
    std::this_thread::yield();
    lines = before + 1;
  };
  const EvaluationOptions options = with_serial_callbacks({.warn = count, .log = count});
  const auto call = [](const auto& callback) {
    for (int line = 0; line < 1000; ++line) callback("");
  };
  {
    const std::jthread warning(call, options.warn);
    const std::jthread logging(call, options.log);
    call(options.log);
  }
  CHECK(lines == 3000);
}

}  // namespace
}  // namespace xlog::test
