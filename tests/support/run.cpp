// Drives a job as the command line does, with texts in place of files.
#include "tests/support/run.hpp"

#include <tbb/global_control.h>
#include <tbb/task_arena.h>

#include <sstream>
#include <stdexcept>

#include "engine/job/job.hpp"
#include "engine/partition/cluster/cluster.hpp"

namespace xlog::test {
namespace {

std::string as_text(const Rows& rows) {
  std::string text;
  for (const std::string& row : rows) text.append(row).append("\n");
  return text;
}

// Results are read on the first rank, and every rank checks them.
std::string read_everywhere(Job& job, const std::function<std::string()>& read) {
  std::string text;
  job.deliver([&] { text = read(); });
  return cluster() != nullptr ? from_first_rank(*cluster(), [&] { return text; }) : text;
}

std::uint64_t read_size(Job& job, const Directive& result) {
  return std::stoull(read_everywhere(job, [&] { return std::to_string(job.size(result)); }));
}

Rows read_rows(Job& job, const Directive& output) {
  Rows rows;
  std::istringstream text(read_everywhere(job, [&] { return job.read_text(output.name); }));
  for (std::string row; std::getline(text, row);) rows.push_back(row);
  if (rows.size() != read_size(job, output))
    throw std::logic_error("the rows of " + output.name + " are not as many as its size");
  return rows;
}

Job loaded_job(const std::string& program, const Relations& inputs, const RunOptions& options, Outcome& outcome) {
  CompileOptions compile = options.compile;
  compile.host_makes_ids = compile.host_makes_ids || cluster() != nullptr;
  Compiled compiled = compile_text(program, "program.dl", compile);
  outcome.warnings = std::move(compiled.warnings);
  EvaluationOptions evaluation = {.backend = options.backend,
                                  .memory = options.memory,
                                  .host_memory = options.host_memory,
                                  .tuning = options.tuning,
                                  .library_folders = options.library_folders,
                                  .libraries = options.libraries,
                                  .warn = [&](const std::string& warning) { outcome.warnings.push_back(warning); }};
  evaluation.log = [&](const std::string& line) { outcome.log.push_back(line); };
  evaluation.tuning.checks_order = true;
  evaluation.profile = options.profile;
  evaluation.cluster = cluster();
  if (options.cancel) evaluation.cancel = options.cancel;
  Job job(std::move(compiled.program), evaluation, options.accelerator, /*strict=*/true);
  for (const auto& [name, rows] : inputs) job.add_text(name, as_text(rows));
  return job;
}

Outcome run_job(const std::string& program, const Relations& inputs, const RunOptions& options) {
  Outcome outcome;
  Job job = loaded_job(program, inputs, options, outcome);
  job.run();
  for (const Directive& directive : job.schema().directives) {
    if (directive.action == Directive::Action::Output) outcome.outputs[directive.name] = read_rows(job, directive);
    if (directive.action == Directive::Action::PrintSize) outcome.sizes[directive.name] = read_size(job, directive);
  }
  outcome.statistics = job.statistics();
  return outcome;
}

}  // namespace

PlanDescription explain(const std::string& program, const Relations& inputs, const RunOptions& options) {
  Outcome outcome;
  return loaded_job(program, inputs, options, outcome).plan();
}

Outcome run(const std::string& program, const Relations& inputs, const RunOptions& options) {
  const auto work = [&] {
    Outcome outcome;
    together(cluster(), [&] { outcome = run_job(program, inputs, options); });
    return outcome;
  };
  if (options.threads == 0) return work();
  // Lifts TBB's limit, so that a test can have more threads than the machine has cores.
  const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, options.threads);
  return tbb::task_arena(options.threads).execute(work);
}

}  // namespace xlog::test
