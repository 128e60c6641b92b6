#include "apps/python/session.hpp"

#include "engine/base/machine.hpp"
#include "parser/error.hpp"

namespace xlog::python {

Session::Session(ProgramText program, Request request) : program_(std::move(program)), request_(std::move(request)) {
  request_.evaluation.warn = [this](const std::string& warning) {
    const std::scoped_lock lock(mutex_);
    warnings_.push_back(warning);
  };
  apply_pragmas(request_, program_.pragmas());
  const int cores = usable_cores();
  threads_.initialize(request_.jobs.value_or(0) > 0 ? std::min(*request_.jobs, cores) : cores);
}

void Session::load(const Facts& facts, SharedGpu& gpu, bool keep_on_gpu) {
  const std::unique_ptr<Accelerator> turn = gpu.queue_up(request_.evaluation.cancel);
  if (turn && request_.evaluation.backend == BackendChoice::Gpu) turn->start();
  threads_.execute([&] {
    database_.emplace(program_, facts, LiveOptions{request_.evaluation, request_.strict, {}, keep_on_gpu}, turn.get());
  });
}

LiveDatabase& Session::open_database() {
  if (!database_) throw UsageError("error: the database is closed");
  return *database_;
}

std::vector<std::string> Session::take_warnings() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(warnings_, {});
}

void Session::close() { database_.reset(); }

}  // namespace xlog::python
