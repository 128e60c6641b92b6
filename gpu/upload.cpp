#include "gpu/upload.hpp"

#include <deque>

namespace xlog::gpu {
namespace {

constexpr std::uint64_t piece_bytes = 8 << 20;

// A copy from pages that are pinned on the way, which is several times faster than through the driver's own buffer.
// One piece travels while the next is pinned.
class PinnedCopy {
 public:
  PinnedCopy(cudaStream_t stream, void* to, const void* from, std::uint64_t bytes)
      : stream_(stream), to_(static_cast<char*>(to)), from_(static_cast<const char*>(from)), bytes_(bytes) {}
  PinnedCopy(const PinnedCopy&) = delete;
  PinnedCopy& operator=(const PinnedCopy&) = delete;

  ~PinnedCopy() {
    if (!pinned_.empty()) cudaStreamSynchronize(stream_);
    for (void* start : pinned_) cudaHostUnregister(start);
  }

  // It may go further, since pieces end on round addresses, so that no two share a page.
  void send_until(std::uint64_t end) {
    for (std::uint64_t size = 0; sent_ < end; sent_ += size) {
      const char* start = from_ + sent_;
      size = std::min(bytes_ - sent_, 2 * piece_bytes - reinterpret_cast<std::uintptr_t>(start) % piece_bytes);
      if (bytes_ >= piece_bytes) try_to_pin(start, size);
      check(cudaMemcpyAsync(to_ + sent_, start, size, cudaMemcpyHostToDevice, stream_));
    }
  }

 private:
  // Where the system refuses, the copy merely takes the slow way.
  void try_to_pin(const char* start, std::uint64_t bytes) {
    void* pages = const_cast<char*>(start);
    if (cudaHostRegister(pages, bytes, cudaHostRegisterDefault) == cudaSuccess) pinned_.push_back(pages);
    static_cast<void>(cudaGetLastError());
  }

  cudaStream_t stream_;
  char* to_;
  const char* from_;
  std::uint64_t bytes_;
  std::uint64_t sent_ = 0;
  std::vector<void*> pinned_;
};

}  // namespace

void upload(const Device& device, void* to, const void* from, std::uint64_t bytes) {
  PinnedCopy(device.stream(), to, from, bytes).send_until(bytes);
}

void upload_in_pieces(const Device& device, std::span<const ColumnUpload> columns, std::span<const std::uint64_t> ends,
                      const std::function<void(Range)>& arrived) {
  const Stream transfers;
  // The pool hands out blocks that earlier kernels may still be using.
  transfers.follow(device.queue());
  std::deque<PinnedCopy> copies;
  for (const auto& [to, from, width] : columns) copies.emplace_back(transfers.get(), to, from, ends.back() * width);
  Range piece;
  for (const std::uint64_t end : ends) {
    piece = {piece.end, end};
    for (std::size_t c = 0; c < columns.size(); ++c) copies[c].send_until(end * columns[c].width);
    device.queue().follow(transfers);
    arrived(piece);
  }
}

}  // namespace xlog::gpu
