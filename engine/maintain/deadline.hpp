// A time limit on a backend's work.
#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>

#include "engine/backend/backend.hpp"

namespace xlog::live {

// While this lives, the backend throws Interrupted once the time is up.
class Deadline {
 public:
  Deadline(Backend& backend, double seconds) : backend_(backend), seconds_(seconds), end_(seconds) {
    backend.interrupt_when([this] { return elapsed() > end_.load(std::memory_order_relaxed); });
  }
  Deadline(const Deadline&) = delete;
  Deadline& operator=(const Deadline&) = delete;
  ~Deadline() { backend_.interrupt_when({}); }

  // For work that later updates gain from too, and that must not be cut short. It counts only where it would take the
  // whole past the limit by more than a quarter, and leaves the rest a quarter of the limit.
  template <class Work>
  void prepare(const Work& work) {
    backend_.poll();
    const double start = elapsed();
    end_ = CostModel::never;
    work();
    preparing_ += elapsed() - start;
    end_ = std::clamp(1.25 * seconds_, preparing_ + seconds_ / 4, preparing_ + seconds_);
  }

 private:
  double elapsed() const { return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count(); }

  Backend& backend_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  double seconds_;
  double preparing_ = 0;
  std::atomic<double> end_;
};

}  // namespace xlog::live
