// What an evaluation is doing just now. The evaluation writes it, and any thread may read it.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <mutex>
#include <optional>
#include <string>

namespace xlog {

struct Activity {
  std::string subject;      // The relations of the running stratum, or what is being done outside any.
  std::size_t stratum = 0;  // From 1. Zero outside a stratum.
  std::size_t strata = 0;
  std::uint64_t round = 0;  // Finished rounds of a recursion.

  std::uint64_t new_rows = 0;    // In the last of them.
  std::uint64_t total_rows = 0;  // Derived by the stratum so far.
  std::uint64_t device_bytes = 0;
  double stratum_seconds = 0;  // Until the end of that round.
  bool iterates = false;       // The stratum is a loop, and the rounds are its iterations.
};

class Monitor {
 public:
  template <class Change>
  void update(const Change& change) {
    const std::lock_guard lock(mutex_);
    change(activity_);
  }

  Activity activity() const {
    const std::lock_guard lock(mutex_);
    return activity_;
  }

  // How much of the running Workload is done, from 0 to 1.
  std::optional<double> share_done() const {
    const std::uint64_t total = total_;
    return total == 0 ? std::nullopt : std::optional(static_cast<double>(done_) / static_cast<double>(total));
  }

 private:
  friend class Workload;

  mutable std::mutex mutex_;
  Activity activity_;
  std::atomic<std::uint64_t> done_ = 0;
  std::atomic<std::uint64_t> total_ = 0;
};

// Work of a known amount, for as long as this lives. It does nothing without a monitor, or inside another workload.
class Workload {
 public:
  Workload(Monitor* monitor, std::uint64_t total)
      : monitor_(monitor != nullptr && total > 1 && monitor->total_ == 0 ? monitor : nullptr) {
    if (monitor_ == nullptr) return;
    monitor_->done_.store(0, std::memory_order_relaxed);
    monitor_->total_.store(total, std::memory_order_relaxed);
  }
  Workload(const Workload&) = delete;
  Workload& operator=(const Workload&) = delete;
  ~Workload() {
    if (monitor_ != nullptr) monitor_->total_.store(0, std::memory_order_relaxed);
  }

  // From any thread.
  void advance(std::uint64_t amount) const {
    if (monitor_ != nullptr) monitor_->done_.fetch_add(amount, std::memory_order_relaxed);
  }

  // Whether so long has passed since the last call that a larger step would make a bar stand still.
  bool steps_are_slow() {
    if (monitor_ == nullptr) return false;
    const auto now = std::chrono::steady_clock::now();
    const bool slow = now - std::chrono::milliseconds(200) > asked_;
    asked_ = now;
    return slow;
  }

 private:
  Monitor* monitor_;
  std::chrono::steady_clock::time_point asked_ = std::chrono::steady_clock::time_point::max();
};

}  // namespace xlog
