// A live database for the package, with its threads and its warnings. It knows no Python.
#pragma once

#include <tbb/task_arena.h>

#include <mutex>

#include "engine/job/request.hpp"
#include "engine/job/shared_gpu.hpp"
#include "engine/live/live_database.hpp"

namespace xlog::python {

// cancel() is for any thread. The rest is for one at a time.
class Session {
 public:
  // The request gives the options, and the program's pragmas fill in those that it leaves open.
  Session(ProgramText program, Request request);

  // It takes a turn on the GPU as a run does. Later calls share the GPU with any runs.
  void load(const Facts& facts, SharedGpu& gpu, bool keep_on_gpu);

  // Throws UsageError once it is closed.
  template <class Work>
  auto with_database(const Work& work) {
    LiveDatabase& database = open_database();
    return threads_.execute([&] { return work(database); });
  }

  void cancel(bool is_set) const { request_.evaluation.cancel->store(is_set); }
  // Those since the last call.
  std::vector<std::string> take_warnings();
  void close();

 private:
  LiveDatabase& open_database();

  ProgramText program_;
  Request request_;
  std::mutex mutex_;
  std::vector<std::string> warnings_;
  tbb::task_arena threads_;
  std::optional<LiveDatabase> database_;
};

}  // namespace xlog::python
