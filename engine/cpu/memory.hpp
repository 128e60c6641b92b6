// The CPU backend's allocator, which holds its budget.
#pragma once

#include <atomic>
#include <memory>

#include "engine/options.hpp"

namespace xlog::cpu {

// What this process may still take: the least of what the machine and its control groups have free.
std::uint64_t free_host_memory(const std::filesystem::path& root = "/");

class Memory {
 public:
  explicit Memory(const EvaluationOptions& options);

  // Null if that would pass the budget. Blocks may be freed by any thread.
  std::shared_ptr<void> allocate(std::uint64_t bytes, bool zeroed);
  std::uint64_t available() const { return budget_ - std::min(budget_, held_.load()); }
  std::uint64_t peak() const { return peak_; }

 private:
  void trim_heap(std::uint64_t held);

  std::uint64_t budget_;
  std::uint64_t next_trim_ = 0;
  std::atomic<std::uint64_t> held_ = 0;
  std::uint64_t peak_ = 0;
};

}  // namespace xlog::cpu
