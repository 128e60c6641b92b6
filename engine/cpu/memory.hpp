// The CPU backend's allocator, which holds its budget.
#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>

#include "engine/base/host_budget.hpp"
#include "engine/base/options.hpp"

namespace xlog::cpu {

class Memory {
 public:
  explicit Memory(const EvaluationOptions& options);
  Memory(const Memory&) = delete;
  Memory& operator=(const Memory&) = delete;
  ~Memory() { unmap_spares(0); }

  // Null if that would pass the budget. Any thread may allocate and free.
  std::shared_ptr<void> allocate(std::uint64_t bytes, bool zeroed);
  std::uint64_t available() const { return budget_ - std::min(budget_, held_.load()); }
  std::uint64_t peak() const { return peak_; }

 private:
  void* map(std::uint64_t bytes, bool zeroed);
  void* take_spare(std::uint64_t bytes);
  void unmap(void* data, std::uint64_t bytes, bool zeroed);
  void unmap_spares(std::uint64_t bytes_left);
  void trim_heap(std::uint64_t held);

  std::uint64_t budget_;
  HostBudget host_;  // Symbols and records take from the same limit, after budget_ was set.
  std::atomic<std::uint64_t> next_trim_ = 0;
  std::atomic<std::uint64_t> held_ = 0;
  std::atomic<std::uint64_t> peak_ = 0;

  // Fresh pages must be faulted in and cleared, which costs about as much as a pass of a sort. So freed blocks are
  // kept, by size, as far as that sets no new peak. Large blocks of zeros take no part.
  std::mutex mutex_;
  std::multimap<std::uint64_t, void*> spares_;
  std::uint64_t spare_bytes_ = 0;
  std::uint64_t most_spare_bytes_;  // None under a limit that the user has set.
  std::uint64_t filled_bytes_ = 0;
  std::uint64_t most_filled_bytes_ = 0;
};

}  // namespace xlog::cpu
