// A time limit on a backend's work.
#pragma once

#include <atomic>
#include <chrono>

#include "engine/backend/backend.hpp"

namespace xlog::live {

// While this lives, the backend throws Interrupted once the time is up.
class Deadline {
 public:
  Deadline(Backend& backend, double seconds) : backend_(backend), end_(seconds) {
    backend.interrupt_when([this] { return elapsed() > end_.load(std::memory_order_relaxed); });
  }
  Deadline(const Deadline&) = delete;
  Deadline& operator=(const Deadline&) = delete;
  ~Deadline() { backend_.interrupt_when({}); }

  template <class Work>
  void without_counting(const Work& work) {
    backend_.poll();
    const double left = end_.exchange(CostModel::never) - elapsed();
    work();
    end_ = elapsed() + left;
  }

 private:
  double elapsed() const { return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count(); }

  Backend& backend_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::atomic<double> end_;
};

}  // namespace xlog::live
