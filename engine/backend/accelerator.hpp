// The engine's view of a GPU that may not be ready yet, or not be there at all.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "engine/base/options.hpp"

namespace xlog {

class Backend;
class DeviceMemory;

class Accelerator {
 public:
  virtual ~Accelerator() = default;

  // Begins to create the context on another thread, if that has not begun.
  virtual void start() = 0;
  // Whether wait() would return at once.
  virtual bool started() const = 0;
  // Starts, and waits for the context. Returns why there is no usable GPU, or an empty string.
  virtual std::string wait() = 0;
  // The GPU's name. This and open() may be called once wait() has found a GPU. Use the backend on the thread
  // that opened it, since CUDA keeps the current device for each thread.
  virtual std::string name() const = 0;
  virtual std::unique_ptr<Backend> open(const EvaluationOptions& options) = 0;
  // Likewise: for columns that other libraries share. Null where they cannot.
  virtual std::shared_ptr<DeviceMemory> memory() { return nullptr; }

  // For ranks, which spread over a machine's GPUs: the UUID of each device that the process sees, without making a
  // context, and the choice of one of them before start(). Otherwise it is the first.
  virtual std::vector<std::string> visible_gpus() { return {}; }
  virtual void select_gpu(std::size_t /*device*/) {}

  // A named range of this thread's time, for the vendor's profiler. Ranges nest, and need no context.
  virtual void begin_range(const char* /*name*/) {}
  virtual void end_range() {}
};

}  // namespace xlog
