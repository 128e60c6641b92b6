// Times a live database against a fresh evaluation: random rows of the input are deleted, and then inserted again.
#include <fmt/format.h>
#include <tbb/global_control.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <chrono>
#include <random>

#include "engine/base/machine.hpp"
#include "engine/job/file_job.hpp"
#include "engine/job/runner.hpp"
#include "engine/live/live_database.hpp"
#include "gpu/gpu.hpp"

namespace xlog {
namespace {

struct Settings {
  std::string program;
  std::string facts = ".";
  std::string backend = "auto";
  int jobs = usable_cores();
  std::uint64_t rows = 10;
  std::uint64_t updates = 50;
  std::uint64_t runs = 3;
  bool sizes = false;
  bool verbose = false;
};

using Sizes = std::map<std::string, std::uint64_t>;

template <class Work>
double milliseconds(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
}

double median(std::vector<double> times) {
  std::ranges::sort(times);
  return times[times.size() / 2];
}

// The median time of evaluating, without reading the files, and the size of each result.
std::pair<double, Sizes> run_fresh(const Settings& settings, const EvaluationOptions& options,
                                   Accelerator* accelerator) {
  const Program program = compile_file(settings.program).program;
  std::vector<double> times;
  Sizes sizes;
  while (times.size() < settings.runs) {
    Job job(program, options, accelerator);
    FileJob files(job, {.facts = settings.facts});
    files.locate_inputs(true);
    files.load();
    times.push_back(milliseconds([&] { job.run(); }));
    for (const Directive& result : job.schema().directives) {
      if (result.action != Directive::Action::Input) sizes[result.name] = job.size(result);
    }
  }
  return {median(times), sizes};
}

// Draws from the rows of all inputs alike.
class Sampler {
 public:
  explicit Sampler(LiveDatabase& database) {
    for (const RelationInfo& relation : database.relations()) {
      if (!relation.is_input || !relation.is_held) continue;
      inputs_.emplace_back(relation.name, database.read(relation.name).table);
      for (std::uint64_t row = 0; row < inputs_.back().second->rows; ++row) rows_.emplace_back(inputs_.size() - 1, row);
    }
  }

  std::uint64_t size() const { return rows_.size(); }

  Facts draw(std::uint64_t count) {
    std::map<std::size_t, std::vector<std::uint64_t>> picked;
    for (std::uint64_t i = 0; i < std::min(count, size()); ++i) {
      std::swap(rows_[i], rows_[i + random_() % (size() - i)]);
      picked[rows_[i].first].push_back(rows_[i].second);
    }
    Facts facts;
    for (const auto& entry : picked) {
      const auto& [name, table] = inputs_[entry.first];
      std::vector<AnyColumn> columns;
      for (const PackedColumn& column : table->columns)
        columns.push_back(std::visit([&](const auto& values) { return pick(values, entry.second); }, column.values));
      facts.add(name, std::move(columns));
    }
    return facts;
  }

 private:
  template <class Values>
  static AnyColumn pick(const Values& values, const std::vector<std::uint64_t>& rows) {
    std::conditional_t<std::is_same_v<Values, PackedTexts>, Texts, Values> picked;
    for (const std::uint64_t row : rows) picked.emplace_back(values[row]);
    return picked;
  }

  std::vector<std::pair<std::string, std::shared_ptr<PackedTable>>> inputs_;
  std::vector<std::pair<std::size_t, std::uint64_t>> rows_;
  std::mt19937_64 random_{1};
};

struct Series {
  std::vector<double> times;
  std::vector<double> launches;
  std::vector<double> waits;
  std::uint64_t given_up = 0;  // Updates in which some stratum was.

  void time(LiveDatabase& database, const Facts& inserted, const Facts& deleted) {
    Update update;
    times.push_back(milliseconds([&] { update = database.update(inserted, deleted); }));
    launches.push_back(static_cast<double>(update.statistics.launches));
    waits.push_back(static_cast<double>(update.statistics.waits));
    given_up += update.statistics.given_up != 0 ? 1 : 0;
  }

  void print(const char* kind, std::uint64_t rows, double fresh) const {
    const double most = std::ranges::max(times);
    fmt::print("{:8}{:>9}{:>9}{:>12.2f}{:>10.1f}%{:>12.2f}{:>9.1f}%{:>10}{:>10}{:>8}\n", kind, rows, times.size(),
               median(times), 100 * median(times) / fresh, most, 100 * most / fresh, given_up, median(launches),
               median(waits));
    std::fflush(stdout);
  }
};

int time_updates(const Settings& settings) {
  const std::unique_ptr<Accelerator> accelerator = gpu::make_accelerator();
  const tbb::global_control threads(tbb::global_control::max_allowed_parallelism, settings.jobs);
  // Both sides of the comparison must be on one backend.
  if (settings.backend == "gpu") require_gpu_build(accelerator.get()).wait();
  const bool on_gpu =
      settings.backend == "gpu" || (settings.backend == "auto" && accelerator && accelerator->wait().empty());
  LiveOptions options{{.backend = on_gpu ? BackendChoice::Gpu : BackendChoice::Cpu}};
  const auto [fresh, sizes] = run_fresh(settings, options.evaluation, accelerator.get());
  if (settings.verbose) options.evaluation.log = [](const std::string& line) { fmt::print(stderr, "{}\n", line); };

  std::optional<LiveDatabase> database;
  const double loading = milliseconds([&] {
    database.emplace(ProgramText::of_file(settings.program), Facts().add_folder(settings.facts), options,
                     accelerator.get());
  });
  const auto mebibytes = [&] { return static_cast<double>(database->bytes()) / (1 << 20); };
  fmt::print("on the {}, a fresh evaluation takes {:.1f} ms, and loading the database {:.1f} ms, to {:.1f} MiB\n",
             on_gpu ? "GPU" : "CPU", fresh, loading, mebibytes());
  fmt::print("{:8}{:>9}{:>9}{:>12}{:>11}{:>12}{:>10}{:>10}{:>10}{:>8}\n", "", "rows", "updates", "median ms",
             "of fresh", "most ms", "of fresh", "given up", "launches", "waits");
  Sampler sampler(*database);
  const auto time_series = [&, fresh = fresh](std::uint64_t rows, std::uint64_t updates) {
    Series deletions;
    Series insertions;
    while (deletions.times.size() < updates) {
      const Facts facts = sampler.draw(rows);
      deletions.time(*database, {}, facts);
      insertions.time(*database, facts, {});
    }
    insertions.print("insert", rows, fresh);
    deletions.print("delete", rows, fresh);
  };
  time_series(settings.rows, settings.updates);
  fmt::print("after those, {:.1f} MiB\n", mebibytes());
  for (std::uint64_t rows = 10 * settings.rows; settings.sizes && rows < 10 * sampler.size(); rows *= 10)
    time_series(std::min(rows, sampler.size()), 1);

  for (const auto& [name, size] : sizes) {
    if (database->size(name) != size)
      throw ProgramError(
          fmt::format("error: {} ends with {} rows, and a fresh run has {}", name, database->size(name), size));
  }
  return 0;
}

}  // namespace
}  // namespace xlog

int main(int argc, char** argv) {
  const auto run = [&] {
    xlog::Settings settings;
    CLI::App app("Times the updates of a live database against a fresh evaluation.");
    app.add_option("program", settings.program)->required();
    app.add_option("-F,--facts", settings.facts, "Folder of the fact files");
    app.add_option("--backend", settings.backend, "auto is the GPU where there is one")
        ->check(CLI::IsMember({"auto", "cpu", "gpu"}));
    app.add_option("-j,--jobs", settings.jobs, "Threads")->check(CLI::PositiveNumber);
    app.add_option("--rows", settings.rows, "In each update")->check(CLI::PositiveNumber);
    app.add_option("--updates", settings.updates, "Deletions, and as many insertions")->check(CLI::PositiveNumber);
    app.add_option("--runs", settings.runs, "Fresh evaluations, of which the median counts")
        ->check(CLI::PositiveNumber);
    app.add_flag("--sizes", settings.sizes, "Also time one update of each tenfold size, up to the whole input");
    app.add_flag("-v,--verbose", settings.verbose, "Log each stratum that is computed");
    CLI11_PARSE(app, argc, argv);
    return xlog::time_updates(settings);
  };
  return xlog::status_of(run, [](const std::string& message) { fmt::print(stderr, "{}\n", message); });
}
