#include "engine/job/runner.hpp"

#include <fmt/core.h>
#include <tbb/global_control.h>
#include <tbb/task_arena.h>

#include <algorithm>

#include "engine/cluster/launch.hpp"
#include "engine/io/staged_file.hpp"
#include "engine/job/machine.hpp"

namespace xlog {

namespace {

// From this much input on, a job is likely enough to want the GPU that its context is made during loading.
constexpr std::uint64_t large_input_bytes = 4 << 20;

}  // namespace

int status_of(const std::function<int()>& work, const std::function<void(const std::string&)>& fail) {
  try {
    return work();
  } catch (const Error& error) {
    if (*error.what() != '\0') fail(error.what());
    return error.status();
  } catch (const std::bad_alloc&) {
    fail("error: out of memory on the host");
    return LimitError("").status();
  } catch (const std::exception& error) {
    fail(fmt::format("error: {}", error.what()));
    return ProgramError("").status();
  }
}

Accelerator& require_gpu_build(Accelerator* accelerator) {
  if (accelerator != nullptr) return *accelerator;
  throw LimitError("error: no usable GPU: this build of xlog has no CUDA backend; use --backend cpu or auto");
}

Runner::Runner(Request request, Accelerator* accelerator, PhaseClock clock)
    : request_(std::move(request)), accelerator_(accelerator), clock_(clock) {
  if (!request_.evaluation.warn) request_.evaluation.warn = [](const std::string&) {};
}

int Runner::run() {
  int status = attempt([&] { together(request_.evaluation.cluster, [&] { compile_and_run(); }); });
  for (const SetReport& report : reports_) status = std::max(status, report.status);
  if (request_.stats.empty()) return status;
  clock_.enter(Phase::Write);
  return std::max(status, attempt([&] { write_file(request_.stats, statistics_json(clock_, reports_, status)); }));
}

int Runner::attempt(const std::function<void()>& work) const {
  const auto succeed = [&] {
    work();
    return 0;
  };
  return status_of(succeed, request_.fail);
}

void Runner::compile_and_run() {
  if (request_.evaluation.backend == BackendChoice::Gpu && request_.command == Request::Command::Run) {
    require_gpu_build(accelerator_).start();
  }
  if (!request_.stats.empty()) prepare_target(request_.stats);
  Compiled compiled = compile_file(request_.program, request_.compile);
  apply_pragmas(request_, compiled.program.schema.pragmas);
  for (const std::string& warning : compiled.warnings) request_.evaluation.warn(warning);

  Cluster* cluster = request_.evaluation.cluster;
  const int cores = cluster != nullptr ? share_of_cores(*cluster) : usable_cores();
  const int jobs = request_.jobs.value_or(0) > 0 ? *request_.jobs : cores;
  request_.evaluation.log(fmt::format("compiled {} in {:.3f} s; threads: {}", request_.program.string(),
                                      clock_.enter(Phase::Startup), jobs));
  const tbb::global_control threads(tbb::global_control::max_allowed_parallelism, jobs);
  tbb::task_arena(jobs).execute([&] { run_sets(std::move(compiled.program)); });
}

void Runner::run_sets(Program program) {
  const std::vector<Folders> sets = folders_of(request_);
  const bool batch = sets.size() > 1;
  Cluster* cluster = request_.evaluation.cluster;
  for (const Folders& folders : sets) {
    SetReport& report = reports_.emplace_back(SetReport{folders.facts.string()});
    report.status = attempt([&] {
      job_.reset();
      clock_.enter(Phase::Startup);
      together(cluster, [&] { run_set(batch ? Program(program) : std::move(program), folders, batch); });
    });
    if (job_ && !request_.stats.empty()) {
      clock_.enter(Phase::Write);
      report.statistics = job_->statistics();
      clock_.move(report.statistics.context_wait_seconds, Phase::Evaluate, Phase::Startup);
    }
    if (report.status == 0 || !batch || report.status == ClosedPipe().status()) continue;
    request_.fail(fmt::format("error: the facts in {} gave no results", report.facts));
    const Value cancelled = request_.evaluation.cancel->load() ? 1 : 0;
    if ((cluster != nullptr ? cluster->sum(cancelled) : cancelled) != 0) return;
  }
}

void Runner::run_set(Program program, const Folders& folders, bool in_batch) {
  Job& job = job_.emplace(std::move(program), request_.evaluation, accelerator_, request_.strict);
  FileJob files(job, folders);
  if (request_.command == Request::Command::Check) return;
  const bool runs = request_.command == Request::Command::Run;
  files.locate_inputs(runs);
  if (in_batch && files.reads_standard_input()) throw UsageError("error: a batch cannot read standard input");
  const Cluster* cluster = request_.evaluation.cluster;
  if (runs && (cluster == nullptr || cluster->is_first())) files.prepare_outputs();
  const bool may_use_gpu = runs && accelerator_ != nullptr && request_.evaluation.backend != BackendChoice::Cpu;
  if (may_use_gpu && files.input_bytes() >= large_input_bytes) accelerator_->start();

  clock_.enter(Phase::Load);
  files.load();
  request_.evaluation.log(fmt::format("loaded {} bytes from {} in {:.3f} s", files.input_bytes(),
                                      folders.facts.string(), clock_.enter(Phase::Evaluate)));
  const std::string heading = in_batch ? fmt::format("==> {} <==\n", folders.facts.string()) : "";
  if (!runs) return request_.print(heading + job.explain());
  job.run();
  request_.evaluation.log(fmt::format("evaluated in {:.3f} s", clock_.enter(Phase::Write)));
  job.deliver([&] { files.write(request_.print, heading); });
  request_.evaluation.log(fmt::format("wrote the results in {:.3f} s", clock_.enter(Phase::Write)));
}

}  // namespace xlog
