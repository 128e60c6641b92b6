// A time limit on a backend's work.
#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>

#include "engine/backend/backend.hpp"

namespace xlog::live {

// How long some work may take, in seconds from its start.
struct Allowance {
  double end = 0;
  // The building of indexes, which serve later updates too, does not use up so much of it. Else a stratum that has once
  // been given up could never be maintained again.
  double spared = 0;
  // Once indexes have taken more than `slack`, it is too late to give up cheaply, and the work goes on until
  // `late_end`.
  double slack = CostModel::never;
  double late_end = 0;

  void note_indexing(double start, double stop) {
    slack -= stop - start;
    end = std::max({end, stop + std::min(end - start, spared), slack < 0 ? late_end : 0});
  }
};

// While this lives, the backend throws Interrupted once the time is up.
class Deadline {
 public:
  Deadline(Backend& backend, Allowance allowance) : backend_(backend), allowance_(allowance), end_(allowance.end) {
    backend.interrupt_when([this] { return elapsed() > end_.load(std::memory_order_relaxed); });
  }
  Deadline(const Deadline&) = delete;
  Deadline& operator=(const Deadline&) = delete;
  ~Deadline() { backend_.interrupt_when({}); }

  // For the building of indexes, which is never cut short.
  template <class Work>
  void invest(const Work& work) {
    backend_.poll();
    end_ = CostModel::never;
    const double start = elapsed();
    work();
    allowance_.note_indexing(start, elapsed());
    end_ = allowance_.end;
  }

 private:
  double elapsed() const { return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count(); }

  Backend& backend_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  Allowance allowance_;
  std::atomic<double> end_;
};

}  // namespace xlog::live
