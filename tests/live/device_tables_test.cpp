// Columns that stay on the GPU. Without one, the CPU stands in for it.
#include "tests/live/fixture.hpp"
#include "tests/support/pretend_gpu.hpp"

namespace xlog::test {
namespace {

// The memory under test, which counts what leaves it.
class WatchedMemory final : public DeviceMemory {
 public:
  explicit WatchedMemory(std::shared_ptr<DeviceMemory> real) : real_(std::move(real)) {}

  int number() const override { return real_->number(); }
  std::shared_ptr<void> allocate(std::uint64_t bytes) override { return is_full ? nullptr : real_->allocate(bytes); }
  void download(void* to, const void* from, std::uint64_t bytes) override {
    downloaded += bytes;
    real_->download(to, from, bytes);
  }
  void synchronize() override { real_->synchronize(); }
  std::unique_ptr<Backend> open(const EvaluationOptions& options) override { return real_->open(options); }

  bool is_full = false;
  std::atomic<std::uint64_t> downloaded = 0;

 private:
  std::shared_ptr<DeviceMemory> real_;
};

struct OnGpu {
  OnGpu() {
    REQUIRE(gpu->wait().empty());
    memory = std::make_shared<WatchedMemory>(gpu->memory());
  }

  template <class Number>
  DeviceColumn column(NumberType type, const std::vector<Number>& numbers) const {
    const std::shared_ptr<void> data = memory->allocate(numbers.size() * sizeof(Number));
    const EvaluationOptions options;
    const std::unique_ptr<Backend> device = memory->open(options);
    device->upload(data.get(), numbers.data(), numbers.size() * sizeof(Number));
    device->wait();
    return {"", numbers.size(), {data.get(), type, sizeof(Number)}, memory, data};
  }
  DeviceColumn column(const Numbers& numbers) const { return column(NumberType::Int64, numbers); }

  Job copy(const std::string& columns, const InputTable& table, EvaluationOptions options = {}) const {
    Job job(compile_text(".decl r(" + columns + ") .input r .output r").program, std::move(options), gpu);
    job.add_table("r", table);
    job.run();
    return job;
  }

  PretendGpu pretend;
  Accelerator* gpu = accelerator() != nullptr ? accelerator() : &pretend;
  std::shared_ptr<WatchedMemory> memory;
};

TEST_CASE_METHOD(OnGpu, "device columns of every type go in and come out without a download") {
  const DeviceTable table{{column<std::int8_t>(NumberType::Int8, {7, -128, 7}),
                           column<std::uint16_t>(NumberType::UInt16, {65535, 0, 65535}),
                           column<std::uint64_t>(NumberType::UInt64, {UINT64_MAX, 1, UINT64_MAX}),
                           column<float>(NumberType::Float32, {-0.5F, 2.25F, -0.5F}),
                           column<double>(NumberType::Float64, {3, -4e15, 3}),
                           column<std::int32_t>(NumberType::Int32, {-1, 16, -1})}};
  const std::optional<DeviceTable> result =
      copy("a: number, b: unsigned, c: unsigned, d: float, e: number, f: float", view_of(table)).read_on_gpu("r");
  CHECK(memory->downloaded == 0);
  REQUIRE(result);
  CHECK(result->columns[3].name == "d");
  CHECK(lines_of(*to_host(*result)) ==
        Rows{"-128\t0\t1\t2.25\t-4000000000000000\t16", "7\t65535\t18446744073709551615\t-0.5\t3\t-1"});
}

TEST_CASE_METHOD(OnGpu, "a strided device column is read in its own order, on both sides") {
  const DeviceColumn matrix = column({1, 10, 2, 20, 3, 30});
  DeviceTable table{{matrix, matrix}};
  table.columns[0].values.stride = 16;
  table.columns[1].values = {matrix.values.address(5), NumberType::Int64, -16};
  table.columns[0].rows = table.columns[1].rows = 3;
  const BackendChoice choice = GENERATE(BackendChoice::Auto, BackendChoice::Cpu);
  Job job = copy("x: number, y: number", view_of(table), {.backend = choice});
  CHECK(job.read_text("r") == "1\t30\n2\t20\n3\t10\n");
  CHECK(job.read_on_gpu("r").has_value() == (choice == BackendChoice::Auto));
  CHECK((memory->downloaded == 0) == (choice == BackendChoice::Auto));
}

TEST_CASE_METHOD(OnGpu, "the host takes a device table that the GPU cannot") {
  const InputTable fractions = view_of({{column<double>(NumberType::Float64, {1, 2.5})}});
  CHECK_THROWS_WITH(copy("x: number", fractions), has_text("in row 2, column x of r"));
  CHECK_THROWS_WITH(copy("x: unsigned", view_of({{column({-1})}})), has_text("in row 1, column x of r"));

  const Texts names{"b", "a"};
  Job mixed = copy("x: number, name: symbol", {{view_of(column({2, 1})), view_of(std::span(names))}, 2},
                   {.backend = BackendChoice::Gpu});
  CHECK(mixed.read_text("r") == "1\ta\n2\tb\n");
  CHECK_FALSE(mixed.read_on_gpu("r"));

  memory->is_full = true;
  CHECK(copy("x: float", fractions).read_text("r") == "1\n2.5\n");
}

TEST_CASE_METHOD(OnGpu, "a closure over sparse ids leaves the GPU with its values") {
  constexpr std::int64_t nodes = 300;
  Numbers from;
  Numbers to;
  for (std::int64_t node = 0; node < nodes; ++node)
    from.push_back(node * 1'000'003 - 77), to.push_back(from.back() + 1'000'003);
  Job job(compile_text(paths_program).program, {}, gpu);
  job.add_table("edge", view_of({{column(from), column(to)}}));
  job.run();
  const std::optional<DeviceTable> path = job.read_on_gpu("path");
  REQUIRE(path);
  CHECK(path->rows() == nodes * (nodes + 1) / 2);
  CHECK(lines_of(*to_host(*path)) == lines_of(*job.read_table("path")));
}

TEST_CASE_METHOD(OnGpu, "surplus device columns that told summed rows apart get a warning") {
  std::string warnings;
  Job job(compile_text(".decl r, total(x: number) .input r .output total total(sum(x)) :- r(x).").program,
          {.warn = [&](const std::string& warning) { warnings += warning; }}, gpu);
  DeviceTable table{{column({1, 2, 3}), column({5, 5, 6})}};
  table.columns[1].name = "x";
  job.add_table("r", view_of(table));
  CHECK_THAT(warnings, has_text("r lost 1 repeated row"));
  CHECK(memory->downloaded == 0);
}

TEST_CASE_METHOD(OnGpu, "a live database takes and gives device columns") {
  const auto edges = [&](const Numbers& from, const Numbers& to) {
    return Facts().add_table("edge", view_of({{column(from), column(to)}}));
  };
  const auto downloaded = [](const Answer& answer) { return lines_of(*to_host(answer.on_gpu.value())); };
  LiveDatabase db(ProgramText::of_text(paths_program), edges({1, 2}, {2, 3}), {.keep_on_gpu = true}, gpu);
  CHECK(db.is_on_gpu());
  const Update update = db.update(edges({3}, {-4}), edges({1}, {2}));
  CHECK(downloaded(update.outputs.at("path").gained) == Rows{"2\t-4", "3\t-4"});
  CHECK(downloaded(update.outputs.at("path").lost) == Rows{"1\t2", "1\t3"});
  CHECK(downloaded(db.read("path")) == Rows{"2\t-4", "2\t3", "3\t-4"});
  CHECK(downloaded(db.query("path(3, y)")) == Rows{"-4"});
  CHECK(downloaded(db.query("path(9, y)")).empty());
  CHECK(rows(db.query("path(3, y), name = to_string(y)")) == Rows{"-4\t-4"});
  CHECK(memory->downloaded == 0);
}

}  // namespace
}  // namespace xlog::test
