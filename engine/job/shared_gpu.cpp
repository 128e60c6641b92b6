#include "engine/job/shared_gpu.hpp"

#include <chrono>
#include <thread>

#include "engine/backend/backend.hpp"
#include "parser/error.hpp"

namespace xlog {

class SharedGpu::Turn final : public Accelerator {
 public:
  Turn(SharedGpu& shared, std::shared_ptr<const std::atomic<bool>> cancel)
      : gpu_(*shared.accelerator_), holder_(shared.holder_), cancel_(std::move(cancel)) {}
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn() override {
    const Turn* self = this;
    holder_.compare_exchange_strong(self, nullptr);
  }

  void start() override { gpu_.start(); }
  bool started() const override { return gpu_.started() && (!gpu_.wait().empty() || try_to_take()); }

  std::string wait() override {
    std::string problem = gpu_.wait();
    // It polls, since a signal handler may set the flag, and cannot wake anyone.
    while (problem.empty() && !try_to_take()) {
      if (cancel_->load()) throw LimitError("error: the run was stopped while it was waiting for the GPU");
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    return problem;
  }

  std::string name() const override { return gpu_.name(); }
  std::unique_ptr<Backend> open(const EvaluationOptions& options) override { return gpu_.open(options); }
  std::shared_ptr<DeviceMemory> memory() override { return gpu_.memory(); }
  void begin_range(const char* name) override { gpu_.begin_range(name); }
  void end_range() override { gpu_.end_range(); }

 private:
  bool try_to_take() const {
    const Turn* holder = nullptr;
    return holder_.compare_exchange_strong(holder, this) || holder == this;
  }

  Accelerator& gpu_;
  std::atomic<const Turn*>& holder_;
  std::shared_ptr<const std::atomic<bool>> cancel_;
};

std::unique_ptr<Accelerator> SharedGpu::queue_up(std::shared_ptr<const std::atomic<bool>> cancel) {
  return accelerator_ ? std::make_unique<Turn>(*this, std::move(cancel)) : nullptr;
}

}  // namespace xlog
