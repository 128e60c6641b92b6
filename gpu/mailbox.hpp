// Brings a few words from the device to a host that waits for them, in about half the time of a copy and a
// synchronisation. A kernel writes them into pinned memory, which the host polls.
#pragma once

#include <cuda_runtime_api.h>

#include <chrono>
#include <span>

#include "planner/ir/value.hpp"

namespace xlog::gpu {

class Mailbox {
 public:
  explicit Mailbox(cudaStream_t stream);
  Mailbox(const Mailbox&) = delete;
  Mailbox& operator=(const Mailbox&) = delete;
  ~Mailbox();

  // Sends the bytes after the stream's work, and then zeroes `cleared`. If it returns false, it has done neither.
  bool post(const void* from, std::uint64_t bytes, std::span<Value> cleared);
  // Throws DeviceFailure if they never will.
  bool has_arrived();
  // Waits for them.
  void take(void* to);

 private:
  using Clock = std::chrono::steady_clock;

  bool is_filled(std::uint32_t slot);

  cudaStream_t stream_;
  // Each has four bytes of the message below its ticket. So a slot shows by itself that it is new, and the kernel needs
  // no fence. The host empties what it has read, since tickets wrap around.
  Value* slots_ = nullptr;
  Value* device_slots_ = nullptr;  // Null where the system refuses to pin them.
  std::uint32_t used_ = 0;
  std::uint32_t ticket_ = 0;
  Clock::time_point asked_;  // When the driver was last asked about the stream.
};

}  // namespace xlog::gpu
