// One run for the package: a job with its threads, its turn on the GPU, its warnings and its clock. It knows no Python.
#pragma once

#include <tbb/task_arena.h>

#include <mutex>
#include <optional>
#include <set>

#include "engine/job/request.hpp"
#include "engine/job/shared_gpu.hpp"
#include "engine/show/run_report.hpp"

namespace xlog::python {

// cancel() is for any thread. The rest is for one at a time.
class Evaluation {
 public:
  // The request gives the options, and the program's pragmas fill in those that it leaves open.
  Evaluation(const Program& program, Request request, SharedGpu& gpu);

  void add_table(const std::string& relation, const InputTable& table);
  void add_file(const std::string& relation, const std::filesystem::path& path);
  void add_folder(const std::filesystem::path& folder);

  // Throws ProgramError where a result depends on an `.input` that was given nothing.
  void run();
  std::string explain();

  std::shared_ptr<const PackedTable> read(const std::string& relation);
  std::optional<DeviceTable> read_on_gpu(const std::string& relation);
  std::uint64_t size(const std::string& relation) const { return job_->size(relation); }
  // As `--stats` writes them.
  std::string statistics();
  std::vector<std::string> warnings();

  void cancel() const { request_.evaluation.cancel->store(true); }
  // Frees the job's memory and the GPU. Only cancel() and warnings() may follow.
  void close();

 private:
  void require_inputs() const;

  Request request_;
  PhaseClock clock_;
  std::mutex warnings_mutex_;
  std::vector<std::string> warnings_;
  std::set<std::string> given_;
  tbb::task_arena threads_;
  std::unique_ptr<Accelerator> gpu_;
  std::optional<Job> job_;
};

}  // namespace xlog::python
