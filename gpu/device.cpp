#include "gpu/device.hpp"

#include <chrono>

namespace xlog::gpu {
namespace {

int current_device() {
  int device = 0;
  check(cudaGetDevice(&device));
  return device;
}

std::uint32_t attribute(cudaDeviceAttr which) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, which, current_device()));
  return value;
}

// While kernels run.
void copy_beside(void* to, const void* from, std::uint64_t bytes) {
  const Stream beside;
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, beside.get()));
  check(cudaStreamSynchronize(beside.get()));
}

}  // namespace

void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  static_cast<void>(cudaGetLastError());
  throw DeviceFailure(std::string("the GPU failed: ") + cudaGetErrorString(status));
}

std::jthread on_current_device(std::function<void()> work) {
  return std::jthread([device = current_device(), work = std::move(work)] {
    if (cudaSetDevice(device) == cudaSuccess) work();
  });
}

Stream::~Stream() {
  cudaStreamSynchronize(stream_);
  cudaStreamDestroy(stream_);
}

void Stream::follow(const Stream& other) const {
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  const std::unique_ptr<CUevent_st, decltype(&cudaEventDestroy)> owner(event, cudaEventDestroy);
  check(cudaEventRecord(event, other.stream_));
  check(cudaStreamWaitEvent(stream_, event));
}

Device::Device(Backend& backend)
    : backend_(backend),
      multiprocessors_(attribute(cudaDevAttrMultiProcessorCount)),
      most_shared_bytes_(attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin)) {}

std::uint32_t Device::blocks_for(std::uint64_t items, std::uint32_t items_per_block,
                                 std::uint32_t per_multiprocessor) const {
  return std::clamp<std::uint64_t>(divide_up(items, items_per_block), 1,
                                   multiprocessors_ * std::max(1U, per_multiprocessor));
}

void Device::clear(void* data, std::uint64_t bytes) const { check(cudaMemsetAsync(data, 0, bytes, stream())); }

void Device::copy_back(void* to, const void* from, std::uint64_t bytes, std::span<Value> cleared) const {
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToHost, stream()));
  check(cudaStreamSynchronize(stream()));
  if (!cleared.empty()) clear(cleared.data(), cleared.size_bytes());
}

void Device::download(void* to, const void* from, std::uint64_t bytes, std::span<Value> cleared) const {
  if (bytes == 0) return;
  backend_.note_wait();
  mailbox_.post(from, bytes, cleared) ? mailbox_.take(to) : copy_back(to, from, bytes, cleared);
}

Control Device::finish(Control* control, const std::function<void(const Control&)>& watch,
                       std::span<Value> cleared) const {
  using Clock = std::chrono::steady_clock;
  backend_.note_wait();
  Control result;
  const bool is_posted = mailbox_.post(control, sizeof result, cleared);
  const auto is_running = [&] {
    return is_posted ? !mailbox_.has_arrived() : cudaStreamQuery(stream()) == cudaErrorNotReady;
  };
  for (auto seen = Clock::now(); is_running() && !backend_.stopping();) {
    if (!watch || Clock::now() - seen < std::chrono::milliseconds(100)) continue;
    copy_beside(&result, control, sizeof result);
    watch(result);
    seen = Clock::now();
  }
  if (backend_.stopping()) copy_beside(&control->stop, &Control::cancelled, sizeof control->stop);
  is_posted ? mailbox_.take(&result) : copy_back(&result, control, sizeof result, cleared);
  backend_.poll();
  return result;
}

}  // namespace xlog::gpu
