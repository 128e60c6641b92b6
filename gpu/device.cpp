#include "gpu/device.hpp"

#include <cstring>

namespace xlog::gpu {
namespace {

std::uint32_t attribute(cudaDeviceAttr which) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, which, 0));
  return value;
}

void raise_flag(Control* control) {
  cudaStream_t beside = nullptr;
  check(cudaStreamCreateWithFlags(&beside, cudaStreamNonBlocking));
  const Value flag = Control::cancelled;
  check(cudaMemcpyAsync(&control->stop, &flag, sizeof flag, cudaMemcpyHostToDevice, beside));
  check(cudaStreamSynchronize(beside));
  check(cudaStreamDestroy(beside));
}

}  // namespace

void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  static_cast<void>(cudaGetLastError());
  throw Halt(std::string("the GPU failed: ") + cudaGetErrorString(status));
}

Device::Device(Backend& backend)
    : backend_(backend),
      multiprocessors_(attribute(cudaDevAttrMultiProcessorCount)),
      most_shared_bytes_(attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin)) {
  check(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking));
}

Device::~Device() {
  cudaStreamSynchronize(stream_);
  cudaFreeHost(mailbox_);
  cudaStreamDestroy(stream_);
}

std::uint32_t Device::blocks_for(std::uint64_t items, std::uint32_t items_per_block,
                                 std::uint32_t per_multiprocessor) const {
  return std::clamp<std::uint64_t>(divide_up(items, items_per_block), 1,
                                   multiprocessors_ * std::max(1U, per_multiprocessor));
}

void Device::clear(void* data, std::uint64_t bytes) const { check(cudaMemsetAsync(data, 0, bytes, stream_)); }

// Pinned memory makes a small download quicker, but takes as long to get as some hundreds of them save.
void* Device::mailbox() const {
  if (++downloads_ == 128) check(cudaMallocHost(&mailbox_, mailbox_bytes));
  return mailbox_;
}

void Device::download(void* to, const void* from, std::uint64_t bytes) const {
  if (bytes == 0) return;
  const bool small = bytes <= mailbox_bytes && mailbox() != nullptr;
  check(cudaMemcpyAsync(small ? mailbox_ : to, from, bytes, cudaMemcpyDeviceToHost, stream_));
  check(cudaStreamSynchronize(stream_));
  if (small) std::memcpy(to, mailbox_, bytes);
}

Control Device::finish(Control* control) const {
  Control result;
  void* pinned = mailbox();
  if (pinned != nullptr) check(cudaMemcpyAsync(pinned, control, sizeof result, cudaMemcpyDeviceToHost, stream_));
  while (cudaStreamQuery(stream_) == cudaErrorNotReady && !backend_.stopping()) {
  }
  if (backend_.stopping()) raise_flag(control);
  if (pinned == nullptr) check(cudaMemcpyAsync(&result, control, sizeof result, cudaMemcpyDeviceToHost, stream_));
  check(cudaStreamSynchronize(stream_));
  backend_.poll();
  if (pinned != nullptr) std::memcpy(static_cast<void*>(&result), pinned, sizeof result);
  return result;
}

}  // namespace xlog::gpu
