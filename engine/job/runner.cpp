#include "engine/job/runner.hpp"

#include <fmt/format.h>
#include <tbb/global_control.h>
#include <tbb/task_arena.h>

#include <algorithm>

#include "engine/base/machine.hpp"
#include "engine/base/monitor.hpp"
#include "engine/io/staged_file.hpp"
#include "engine/job/check_command.hpp"
#include "engine/job/run_files.hpp"
#include "engine/job/why_command.hpp"
#include "engine/partition/cluster/launch.hpp"
#include "engine/show/plan.hpp"

namespace xlog {

namespace {

// From this much input on, a job is likely enough to want the GPU that its context is made during loading.
constexpr std::uint64_t large_input_bytes = 4 << 20;

std::string all_text(const Sources& sources) {
  std::string text;
  for (std::uint32_t file = 0; file < sources.size(); ++file) text += sources.text(file);
  return text;
}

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
  request_.evaluation.profile = !request_.profile.empty();
  profiled_.name = request_.program.string();
}

int Runner::run() {
  const auto work = [&] {
    int answer = 0;
    together(request_.evaluation.cluster, [&] { answer = compile_and_run(); });
    return answer;
  };
  int status = attempt(work, profiled_.error);
  for (const SetReport& report : reports_) status = std::max(status, report.status);
  clock_.enter(Phase::Write);
  status = std::max(status, write_report(request_.profile, [&] { return profile_page(profiled_, clock_, reports_); }));
  clock_.enter(Phase::Write);
  return std::max(status, write_report(request_.stats, [&] { return statistics_json(clock_, reports_, status); }));
}

int Runner::attempt(const std::function<int()>& work, std::string& error) const {
  return status_of(work, [&](const std::string& message) { request_.fail(error = message); });
}

int Runner::write_report(const std::filesystem::path& file, const std::function<std::string()>& content) const {
  const auto write = [&] {
    if (file.empty()) return 0;
    const std::string report = content();
    if (!reports_checked_ && !is_free_for_report(file, report)) {
      throw ProgramError(fmt::format(
          "error: {} is left as it was, since it holds no earlier report, and the program may need it", file.string()));
    }
    write_file(file, report);
    return 0;
  };
  return status_of(write, request_.fail);
}

void Runner::announce(const char* subject) const {
  if (Monitor* monitor = request_.evaluation.monitor) monitor->update([&](Activity& now) { now = {subject}; });
}

Compiled Runner::compile() {
  request_.compile.host_makes_ids = request_.evaluation.cluster != nullptr;
  Snapshot* const snapshot = request_.executable.empty() ? nullptr : &executable_.program;
  Compiled compiled = request_.snapshot ? compile_snapshot(*request_.snapshot, request_.compile)
                                        : compile_file(request_.program, request_.compile, snapshot);
  apply_pragmas(request_, compiled.program.schema.pragmas);
  // An executable's warnings were given when it was written.
  if (request_.snapshot) return compiled;
  for (const std::string& warning : compiled.warnings) request_.evaluation.warn(warning);
  return compiled;
}

void Runner::save_executable() {
  executable_.flags = request_.executable_flags;
  for (const std::filesystem::path& folder : request_.evaluation.library_folders)
    executable_.library_folders.push_back(std::filesystem::current_path() / folder);
  executable_.library_folders.push_back(std::filesystem::current_path());
  write_executable(std::exchange(request_.executable, {}), executable_);
}

int Runner::compile_and_run() {
  if (request_.evaluation.backend == BackendChoice::Gpu && request_.command == Request::Command::Run) {
    require_gpu_build(accelerator_).start();
  }
  for (std::filesystem::path* report : {&request_.stats, &request_.profile}) {
    // One that cannot be written is not tried again at the end.
    const std::filesystem::path file = std::exchange(*report, {});
    if (!file.empty()) prepare_target(file);
    *report = file;
  }
  if (request_.command == Request::Command::Check && request_.format == ShownAs::Json) return check_as_json(request_);
  Compiled compiled = compile();
  const std::vector<Folders> sets = folders_of(request_);
  Cluster* cluster = request_.evaluation.cluster;
  together(cluster, [&] {
    if (cluster != nullptr) require_same_on_ranks(*cluster, "programs", all_text(*compiled.program.schema.sources));
    if (cluster != nullptr && !cluster->is_first()) return;
    const Diagnostics overwrites = find_overwrites(request_, compiled.program, sets);
    reports_checked_ = true;
    overwrites.throw_if_failed(*compiled.program.schema.sources);
  });

  profiled_.sources = compiled.program.schema.sources;
  if (request_.evaluation.profile) profiled_.graph = relation_graph(compiled.program);

  const int cores = cluster != nullptr ? share_of_cores(*cluster) : usable_cores();
  const int jobs = request_.jobs.value_or(0) > 0 ? *request_.jobs : cores;
  request_.evaluation.log(fmt::format("compiled {} in {:.3f} s; threads: {}", request_.program.string(),
                                      clock_.enter(Phase::Startup), jobs));
  const tbb::global_control threads(tbb::global_control::max_allowed_parallelism, jobs);
  if (request_.command == Request::Command::Why)
    return tbb::task_arena(jobs).execute([&] { return answer_why(compiled.program); });
  tbb::task_arena(jobs).execute([&] { run_sets(std::move(compiled.program), sets); });
  return 0;
}

int Runner::answer_why(const Program& program) {
  const Derivation derivation = derive_fact(request_, program, accelerator_);
  request_.print(format_derivation(derivation, request_.format, request_.style));
  return derivation.holds ? 0 : 1;
}

void Runner::run_sets(Program program, const std::vector<Folders>& sets) {
  const bool batch = sets.size() > 1;
  Cluster* cluster = request_.evaluation.cluster;
  for (const Folders& folders : sets) {
    SetReport& report = reports_.emplace_back(SetReport{folders.facts.string()});
    const auto run = [&] {
      job_.reset();
      clock_.enter(Phase::Startup);
      together(cluster, [&] { run_set(batch ? Program(program) : std::move(program), folders, batch); });
      return 0;
    };
    report.status = attempt(run, report.error);
    if (job_ && (!request_.stats.empty() || !request_.profile.empty())) {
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
  if (!request_.executable.empty()) save_executable();
  if (request_.command == Request::Command::Check) return;
  const bool runs = request_.command == Request::Command::Run;
  files.locate_inputs(runs);
  if (in_batch && files.reads_standard_input()) throw UsageError("error: a batch cannot read standard input");
  const Cluster* cluster = request_.evaluation.cluster;
  if (runs && (cluster == nullptr || cluster->is_first())) files.prepare_outputs();
  const bool may_use_gpu = runs && accelerator_ != nullptr && request_.evaluation.backend != BackendChoice::Cpu;
  if (may_use_gpu && files.input_bytes() >= large_input_bytes) accelerator_->start();

  clock_.enter(Phase::Load);
  announce(files.reads_standard_input() ? "" : "reading the facts");
  files.load();
  announce("sorting the facts");
  request_.evaluation.log(fmt::format("loaded {} bytes from {} in {:.3f} s", files.input_bytes(),
                                      folders.facts.string(), clock_.enter(Phase::Evaluate)));
  const std::string heading =
      in_batch && request_.format == ShownAs::Text ? fmt::format("==> {} <==\n", folders.facts.string()) : "";
  if (!runs) {
    PlanDescription plan = job.plan();
    if (!request_.explained.empty()) restrict_plan(plan, request_.explained);
    return request_.print(heading + format_plan(plan, request_.format, request_.style));
  }
  job.run();
  request_.evaluation.log(fmt::format("evaluated in {:.3f} s", clock_.enter(Phase::Write)));
  announce("writing the results");
  job.deliver([&] { files.write(request_.print, heading); });
  request_.evaluation.log(fmt::format("wrote the results in {:.3f} s", clock_.enter(Phase::Write)));
}

}  // namespace xlog
