#include "apps/python/evaluation.hpp"

#include <fmt/format.h>

#include "engine/base/machine.hpp"
#include "engine/job/file_job.hpp"

namespace xlog::python {

Evaluation::Evaluation(const Program& program, Request request, SharedGpu& gpu)
    : request_(std::move(request)), gpu_(gpu.queue_up(request_.evaluation.cancel)) {
  request_.evaluation.warn = [this](const std::string& warning) {
    const std::scoped_lock lock(warnings_mutex_);
    warnings_.push_back(warning);
  };
  apply_pragmas(request_, program.schema.pragmas);
  // TBB complains on standard error of an arena with more threads than there are cores.
  const int cores = usable_cores();
  threads_.initialize(request_.jobs.value_or(0) > 0 ? std::min(*request_.jobs, cores) : cores);
  if (gpu_ && request_.evaluation.backend == BackendChoice::Gpu) gpu_->start();
  job_.emplace(program, request_.evaluation, gpu_.get(), request_.strict);
  clock_.enter(Phase::Load);
}

void Evaluation::add_table(const std::string& relation, const InputTable& table) {
  threads_.execute([&] { job_->add_table(relation, table); });
  given_.insert(relation);
}

void Evaluation::add_file(const std::string& relation, const std::filesystem::path& path) {
  threads_.execute([&] { job_->add_file(relation, path); });
  given_.insert(relation);
}

void Evaluation::add_folder(const std::filesystem::path& folder) {
  FileJob files(*job_, {.facts = folder});
  files.locate_inputs(true);
  threads_.execute([&] { files.load(); });
  for (const Directive& directive : job_->schema().directives) given_.insert(directive.name);
}

void Evaluation::require_inputs() const {
  Diagnostics diagnostics;
  for (const Directive& input : job_->schema().directives) {
    if (input.action != Directive::Action::Input || !job_->needs(input) || given_.contains(input.name)) continue;
    diagnostics.error(
        input.location,
        fmt::format("no facts were given for {0}; pass facts={{\"{0}\": rows}}, with [] for no rows", input.name));
  }
  diagnostics.throw_if_failed(*job_->schema().sources);
}

void Evaluation::run() {
  require_inputs();
  clock_.enter(Phase::Evaluate);
  threads_.execute([&] { job_->run(); });
  clock_.enter(Phase::Write);
}

std::string Evaluation::explain() {
  return threads_.execute([&] { return job_->explain(); });
}

std::shared_ptr<const PackedTable> Evaluation::read(const std::string& relation) {
  return threads_.execute([&] { return job_->read_table(relation); });
}

std::optional<DeviceTable> Evaluation::read_on_gpu(const std::string& relation) {
  return threads_.execute([&] { return job_->read_on_gpu(relation); });
}

std::string Evaluation::statistics() {
  const SetReport report{.statistics = job_->statistics()};
  clock_.enter(Phase::Write);
  clock_.move(report.statistics.context_wait_seconds, Phase::Evaluate, Phase::Startup);
  return statistics_json(clock_, {report}, 0);
}

std::vector<std::string> Evaluation::warnings() {
  const std::scoped_lock lock(warnings_mutex_);
  return warnings_;
}

void Evaluation::close() {
  job_.reset();
  gpu_.reset();
}

}  // namespace xlog::python
