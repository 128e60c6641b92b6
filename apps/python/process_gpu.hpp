// The one CUDA context of the process.
#pragma once

#include <unistd.h>

#include <optional>

#include "engine/job/shared_gpu.hpp"
#include "gpu/gpu.hpp"

namespace xlog::python {

class ProcessGpu {
 public:
  // In a forked child, the thread that made the context is gone and cannot be waited for.
  ~ProcessGpu() {
    if (getpid() == process_) delete shared_;
  }

  SharedGpu& shared() const { return *shared_; }

  std::optional<std::string> name() const {
    Accelerator* gpu = shared_->accelerator();
    return gpu != nullptr && gpu->wait().empty() ? std::optional(gpu->name()) : std::nullopt;
  }

 private:
  pid_t process_ = getpid();
  SharedGpu* shared_ = new SharedGpu(gpu::make_accelerator());
};

}  // namespace xlog::python
