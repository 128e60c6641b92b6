#include "gpu/memory_pool.hpp"

#include <algorithm>
#include <bit>

#include "gpu/device.hpp"

namespace xlog::gpu {
namespace {

constexpr std::uint64_t alignment = 256;
constexpr std::uint64_t mebibyte = 1 << 20;
constexpr std::uint64_t largest_usual_slab = 128 * mebibyte;
constexpr std::uint64_t large_pool = 4096 * mebibyte;

std::uint32_t size_class_of(std::uint64_t bytes) { return std::bit_width(std::max(bytes, alignment) - 1); }

}  // namespace

MemoryPool::MemoryPool(std::uint64_t budget, bool exact) : exact_(exact) {
  std::size_t free = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&free, &total));
  // The driver needs some for the kernels' code and stacks.
  const std::uint64_t usable = free - std::min<std::uint64_t>(free / 8, 512 * mebibyte);
  budget_ = budget == 0 ? usable : std::min(budget, usable);
}

MemoryPool::~MemoryPool() {
  for (const auto& slab : slabs_) cudaFree(slab.first);
}

// Rounding up would waste too much of a small budget.
bool MemoryPool::is_small(std::uint64_t bytes) const {
  return !exact_ && budget_ >= 1024 * mebibyte && bytes <= std::uint64_t{1} << (size_classes - 1);
}

void* MemoryPool::allocate(std::uint64_t bytes) {
  if (!is_small(bytes)) return cut(exact_ ? bytes : divide_up(bytes, alignment) * alignment);
  const std::uint32_t size_class = size_class_of(bytes);
  std::vector<void*>& spares = spares_[size_class];
  if (spares.empty()) return cut(std::uint64_t{1} << size_class);
  void* data = spares.back();
  spares.pop_back();
  spare_bytes_ -= std::uint64_t{1} << size_class;
  return data;
}

void MemoryPool::free(void* data, std::uint64_t bytes) noexcept {
  if (!is_small(bytes)) return give_back(data);
  spares_[size_class_of(bytes)].push_back(data);
  spare_bytes_ += std::uint64_t{1} << size_class_of(bytes);
}

void MemoryPool::give_back_spares() noexcept {
  for (std::vector<void*>& spares : spares_) {
    for (void* data : spares) give_back(data);
    spares.clear();
  }
  spare_bytes_ = 0;
}

// A small block would keep a large slab from going back to the driver. Only a large pool can afford the calls for
// another.
MemoryPool::FreeSet::iterator MemoryPool::best_fit(std::uint64_t bytes) {
  const auto first = free_.lower_bound({bytes, nullptr});
  if (reserved_ < large_pool) return first;
  return std::find_if(first, free_.end(), [&](const auto& block) {
    return slabs_.at(blocks_.at(block.second).slab) <= std::max(largest_usual_slab, bytes + bytes / 4);
  });
}

void* MemoryPool::cut(std::uint64_t bytes) {
  if (bytes > available()) return nullptr;
  auto best = best_fit(bytes);
  if (best == free_.end()) {
    give_back_spares();
    best = best_fit(bytes);
  }
  if (best == free_.end()) best = add_slab(bytes) ? best_fit(bytes) : free_.lower_bound({bytes, nullptr});
  if (best == free_.end()) return nullptr;
  const auto [size, data] = free_.extract(best).value();
  Block& block = blocks_.at(data);
  block = {bytes, block.slab, false};
  if (size > bytes) {
    blocks_[data + bytes] = {size - bytes, block.slab};
    free_.emplace(size - bytes, data + bytes);
  }
  used_ += bytes;
  return data;
}

void MemoryPool::give_back(void* data) noexcept {
  const auto block = blocks_.find(static_cast<char*>(data));
  used_ -= block->second.bytes;
  block->second.free = true;
  free_.emplace(block->second.bytes, block->first);
  join_next(block);
  if (block != blocks_.begin()) join_next(std::prev(block));
  if (exact_) release_idle_slabs(0);
}

void MemoryPool::join_next(BlockMap::iterator block) {
  const auto next = std::next(block);
  if (next == blocks_.end() || !block->second.free || !next->second.free || next->second.slab != block->second.slab)
    return;
  free_.erase({block->second.bytes, block->first});
  free_.erase({next->second.bytes, next->first});
  free_.emplace(block->second.bytes += next->second.bytes, block->first);
  blocks_.erase(next);
}

// Each call to the driver costs far more than a kernel, so slabs grow with the pool.
bool MemoryPool::add_slab(std::uint64_t bytes) {
  const std::uint64_t usual =
      std::min(std::clamp(reserved_ / 8, 32 * mebibyte, largest_usual_slab), budget_ / 16 / alignment * alignment);
  std::uint64_t size = exact_ ? bytes : std::max(bytes, usual);
  release_idle_slabs(std::min(budget_ - std::min(budget_, size), used_ + used_ / 16 + 128 * mebibyte));
  if (reserved_ + size > budget_) size = bytes;
  if (reserved_ + size > budget_) return false;
  void* data = nullptr;
  cudaError_t status = cudaMalloc(&data, size);
  if (status == cudaErrorMemoryAllocation) {
    release_idle_slabs(0);
    status = cudaMalloc(&data, size = bytes);
    static_cast<void>(cudaGetLastError());
    if (status == cudaErrorMemoryAllocation) return false;
  }
  check(status);
  char* slab = static_cast<char*>(data);
  slabs_[slab] = size;
  blocks_[slab] = {size, slab};
  free_.emplace(size, slab);
  peak_ = std::max(peak_, reserved_ += size);
  return true;
}

// cudaFree waits for the device, so no kernel can still be using a slab. A fault that it meets is reported by the next
// call that is checked.
void MemoryPool::release_idle_slabs(std::uint64_t until_reserved) noexcept {
  for (auto entry = free_.end(); entry != free_.begin() && reserved_ > until_reserved;) {
    const auto [size, data] = *--entry;
    const auto slab = slabs_.find(data);
    if (slab == slabs_.end() || slab->second != size) continue;
    cudaFree(data);
    reserved_ -= size;
    slabs_.erase(slab);
    blocks_.erase(data);
    entry = free_.erase(entry);
  }
}

}  // namespace xlog::gpu
