#include "engine/cpu/memory.hpp"

#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>

#include "engine/base/machine.hpp"
#include "engine/base/parallel.hpp"

namespace xlog::cpu {
namespace {

constexpr std::uint64_t huge_page = 2 << 20;

// Huge pages save most of the page faults, and most of the misses in the TLB that hash tables cause.
void* with_huge_pages(void* data, std::uint64_t bytes) {
  if (bytes >= 2 * huge_page) madvise(data, bytes, MADV_HUGEPAGE);
  return data;
}

// Unlike allocate_host_block(), it gives zeros for free, and its pages return to the system when it is unmapped.
void* map_pages(std::uint64_t bytes) {
  void* data = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return data != MAP_FAILED ? with_huge_pages(data, bytes) : nullptr;
}

// Most pages of a large block of zeros may never be touched. A small one is quicker to clear than to fault in.
bool stays_lazy(std::uint64_t bytes, bool zeroed) { return zeroed && bytes > 8 * huge_page; }

// The caller may hold a lock, or its thread's scratch space.
void clear(void* data, std::uint64_t bytes) {
  constexpr std::uint64_t piece = 1 << 18;
  in_isolation([&] {
    for_each_index((bytes + piece - 1) / piece, true, [&](std::size_t p) {
      std::memset(static_cast<char*>(data) + p * piece, 0, std::min(piece, bytes - p * piece));
    });
  });
}

}  // namespace

Memory::Memory(const EvaluationOptions& options)
    : budget_(options.memory != 0 ? options.memory : free_host_memory() / 10 * 9),
      host_(options.host_memory),
      most_spare_bytes_(options.memory != 0 || options.host_memory != 0 ? 0 : budget_ / 16) {
  if (options.host_memory != 0)
    budget_ = std::min(budget_, options.host_memory - std::min(options.host_memory, resident_bytes()));
}

// A growing relation leaves its earlier, smaller blocks behind in the heap, where no later one fits.
void Memory::trim_heap(std::uint64_t held) {
  next_trim_ = held + held / 32;
#ifdef __GLIBC__
  malloc_trim(0);
#endif
}

void* Memory::take_spare(std::uint64_t bytes) {
  if (spares_.empty()) return nullptr;
  auto best = spares_.lower_bound(bytes);
  if (best == spares_.end() || (best->first > 2 * bytes && best != spares_.begin())) --best;
  const auto [size, data] = *best;
  if (size > 4 * bytes) return nullptr;
  void* resized = mremap(data, size, bytes, MREMAP_MAYMOVE);
  if (resized == MAP_FAILED) return nullptr;
  spare_bytes_ -= size;
  spares_.erase(best);
  return with_huge_pages(resized, bytes);
}

void Memory::unmap_spares(std::uint64_t bytes_left) {
  for (; spare_bytes_ > bytes_left; spares_.erase(spares_.begin())) {
    munmap(spares_.begin()->second, spares_.begin()->first);
    spare_bytes_ -= spares_.begin()->first;
  }
}

void* Memory::map(std::uint64_t bytes, bool zeroed) {
  std::unique_lock lock(mutex_);
  const bool is_lazy = stays_lazy(bytes, zeroed);
  void* const spare = is_lazy ? nullptr : take_spare(bytes);
  const std::uint64_t filled = filled_bytes_ + bytes;
  unmap_spares(is_lazy ? 0 : std::min(available() - bytes, most_filled_bytes_ - std::min(most_filled_bytes_, filled)));
  void* data = spare != nullptr ? spare : map_pages(bytes);
  if (data != nullptr && !is_lazy) most_filled_bytes_ = std::max(most_filled_bytes_, filled_bytes_ = filled);
  lock.unlock();
  if (zeroed && spare != nullptr) clear(data, bytes);
  return data;
}

void Memory::unmap(void* data, std::uint64_t bytes, bool zeroed) {
  if (stays_lazy(bytes, zeroed)) return static_cast<void>(munmap(data, bytes));
  const std::lock_guard lock(mutex_);
  filled_bytes_ -= bytes;
  spares_.emplace(bytes, data);
  spare_bytes_ += bytes;
  unmap_spares(most_spare_bytes_);
}

std::shared_ptr<void> Memory::allocate(std::uint64_t bytes, bool zeroed) {
  if (bytes > available() || !host_.admits(bytes)) return nullptr;
  const bool mapped = bytes >= huge_page / 2;
  void* data = mapped ? map(bytes, zeroed) : zeroed ? std::calloc(bytes, 1) : std::malloc(bytes);
  if (data == nullptr) return nullptr;
  if (mapped && held_ + bytes > next_trim_) trim_heap(held_ + bytes);
  const std::uint64_t held = held_ += bytes;
  for (std::uint64_t peak = peak_; peak < held && !peak_.compare_exchange_weak(peak, held);) {
  }
  return {data, [this, bytes, mapped, zeroed](void* block) {
            mapped ? unmap(block, bytes, zeroed) : std::free(block);
            held_ -= bytes;
          }};
}

}  // namespace xlog::cpu
