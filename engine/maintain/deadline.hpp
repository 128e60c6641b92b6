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
  Deadline(Backend& backend, double seconds, double spared_share)
      : backend_(backend), spared_(seconds * spared_share), end_(seconds) {
    backend.interrupt_when([this] { return elapsed() > end_.load(std::memory_order_relaxed); });
  }
  Deadline(const Deadline&) = delete;
  Deadline& operator=(const Deadline&) = delete;
  ~Deadline() { backend_.interrupt_when({}); }

  // For indexes, which serve later updates too. Such work is never cut short, and does not use up the spared share of
  // the time, or a stratum that has once been given up could never be maintained again.
  template <class Work>
  void invest(const Work& work) {
    backend_.poll();
    const double end = end_.exchange(CostModel::never);
    const double left = end - elapsed();
    work();
    end_ = std::max(end, elapsed() + std::min(left, spared_));
  }

 private:
  double elapsed() const { return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count(); }

  Backend& backend_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  double spared_;
  std::atomic<double> end_;
};

}  // namespace xlog::live
