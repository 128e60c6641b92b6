// One evaluation's stream, and the ways to wait for it.
#pragma once

#include <cuda_runtime_api.h>

#include <chrono>
#include <functional>
#include <thread>

#include "engine/backend/backend.hpp"
#include "gpu/mailbox.hpp"

namespace xlog::gpu {

// Throws DeviceFailure unless the call succeeded.
void check(cudaError_t status);

// A thread for CUDA calls. A plain one would begin on device 0, and make a context there.
std::jthread on_current_device(std::function<void()> work);

// It does not wait for the default stream. Its work ends before it does.
class Stream {
 public:
  Stream() { check(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking)); }
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  ~Stream();

  cudaStream_t get() const { return stream_; }
  // Its later work waits for the work that the other has now.
  void follow(const Stream& other) const;

 private:
  cudaStream_t stream_ = nullptr;
};

// A job's part of a launch.
struct Blocks {
  std::uint32_t first = 0;
  std::uint32_t count = 1;
};

class Device {
 public:
  explicit Device(Backend& backend);
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;

  Backend& backend() const { return backend_; }
  const Stream& queue() const { return stream_; }
  cudaStream_t stream() const { return stream_.get(); }
  std::uint32_t multiprocessors() const { return multiprocessors_; }
  std::uint32_t most_shared_bytes() const { return most_shared_bytes_; }  // For one block.
  const CostModel::Kernels& model() const { return backend_.model().kernels; }
  // How many items of a window or a set to keep in shared memory, where so many would fit.
  std::uint64_t shared_items(std::uint64_t fitting) const {
    return std::min<std::uint64_t>(fitting, model().most_shared_items);
  }
  // Enough blocks for the items, but no more than `per_multiprocessor` on each.
  std::uint32_t blocks_for(std::uint64_t items, std::uint32_t items_per_block, std::uint32_t per_multiprocessor) const;
  // How many lanes of a warp should take an item, so that few items are spread over all the warps.
  std::uint32_t lanes_for(std::uint64_t items, std::uint32_t warps) const {
    return std::clamp<std::uint64_t>(divide_up(items, warps), model().least_lanes, 32);
  }

  double lone_join_seconds() const { return lone_join_seconds_; }
  void note_lone_join(std::chrono::duration<double> time) const { lone_join_seconds_ += time.count(); }

  Array<Control> new_control() const { return backend_.allocate<Control>(1, Backend::Fill::Zero); }
  void clear(void* data, std::uint64_t bytes) const;
  // Here and below, `cleared` is zeroed once it has been read.
  void download(void* to, const void* from, std::uint64_t bytes, std::span<Value> cleared = {}) const;
  // Waits for the kernels that share the control block, and raises its flag if the evaluation is to stop.
  // Meanwhile `watch` sees the block about ten times a second.
  Control finish(Control* control, const std::function<void(const Control&)>& watch = {},
                 std::span<Value> cleared = {}) const;

 private:
  void copy_back(void* to, const void* from, std::uint64_t bytes, std::span<Value> cleared) const;

  Backend& backend_;
  Stream stream_;
  mutable Mailbox mailbox_{stream_.get()};
  mutable double lone_join_seconds_ = 0;
  std::uint32_t multiprocessors_;
  std::uint32_t most_shared_bytes_;
};

}  // namespace xlog::gpu
