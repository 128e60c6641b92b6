#include <sys/mman.h>

#include <atomic>
#include <cstring>

#include "gpu/device.hpp"

namespace xlog::gpu {
namespace {

constexpr std::uint32_t mailbox_slots = 4096;
constexpr std::size_t mailbox_bytes = mailbox_slots * sizeof(Value);
constexpr std::uint32_t posting_threads = 256;
// Only the driver knows of a kernel that has failed, and it is too slow to ask all the time.
constexpr std::chrono::microseconds silence(200);

__global__ void __launch_bounds__(posting_threads)
    post_words(const std::uint32_t* from, std::uint32_t count, Value ticket, volatile Value* slots, Value* cleared,
               std::uint32_t cleared_words) {
  for (std::uint32_t i = threadIdx.x; i < count; i += posting_threads) slots[i] = ticket << 32 | from[i];
  __syncthreads();
  for (std::uint32_t i = threadIdx.x; i < cleared_words; i += posting_threads) cleared[i] = 0;
}

}  // namespace

// This takes a fifth of the time of cudaMallocHost. After a fork, a private page could be replaced by a copy that the
// GPU does not see.
Mailbox::Mailbox(cudaStream_t stream) : stream_(stream) {
  void* pages = mmap(nullptr, mailbox_bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) throw std::bad_alloc();
  slots_ = static_cast<Value*>(pages);
  if (cudaHostRegister(pages, mailbox_bytes, cudaHostRegisterMapped) == cudaSuccess)
    cudaHostGetDevicePointer(&device_slots_, pages, 0);
  static_cast<void>(cudaGetLastError());
}

Mailbox::~Mailbox() {
  cudaStreamSynchronize(stream_);
  if (device_slots_ != nullptr) cudaHostUnregister(slots_);
  munmap(slots_, mailbox_bytes);
}

bool Mailbox::post(const void* from, std::uint64_t bytes, std::span<Value> cleared) {
  constexpr std::uint64_t width = sizeof(std::uint32_t);
  if (bytes > mailbox_slots * width || (reinterpret_cast<std::uintptr_t>(from) | bytes) % width != 0) return false;
  if (device_slots_ == nullptr) return false;
  used_ = bytes / width;
  ticket_ = ticket_ % UINT32_MAX + 1;
  post_words<<<1, posting_threads, 0, stream_>>>(static_cast<const std::uint32_t*>(from), used_, ticket_, device_slots_,
                                                 cleared.data(), cleared.size());
  check(cudaGetLastError());
  asked_ = Clock::now();
  return true;
}

bool Mailbox::is_filled(std::uint32_t slot) {
  if (std::atomic_ref(slots_[slot]).load(std::memory_order_acquire) >> 32 == ticket_) return true;
  if (Clock::now() - asked_ < silence) return false;
  if (const cudaError_t status = cudaStreamQuery(stream_); status != cudaErrorNotReady) check(status);
  asked_ = Clock::now();
  return false;
}

bool Mailbox::has_arrived() { return is_filled(0); }

void Mailbox::take(void* to) {
  for (std::uint32_t slot = 0; slot < used_; ++slot) {
    while (!is_filled(slot)) {
    }
    const auto word = static_cast<std::uint32_t>(slots_[slot]);
    std::memcpy(static_cast<char*>(to) + slot * sizeof word, &word, sizeof word);
  }
  std::memset(slots_, 0, used_ * sizeof(Value));
}

}  // namespace xlog::gpu
