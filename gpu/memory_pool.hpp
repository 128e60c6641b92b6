// The device's allocator, which holds the budget.
//
// Blocks are cut from slabs, best fit, and a freed block joins its free neighbours. All work runs on one stream, so a
// block may be handed out again while kernels that use it are still queued. Slabs go back to the driver only to make
// room for a larger one. A program of many rules frees small blocks as fast as it takes them, so those are kept apart,
// by their size.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <set>
#include <vector>

namespace xlog::gpu {

class MemoryPool {
 public:
  // A budget of zero means what the device has free. With `exact`, each block is a slab of its own, so that a memory
  // checker sees where it ends.
  MemoryPool(std::uint64_t budget, bool exact);
  MemoryPool(const MemoryPool&) = delete;
  MemoryPool& operator=(const MemoryPool&) = delete;
  ~MemoryPool();

  // Null if there is no room.
  void* allocate(std::uint64_t bytes);
  void free(void* data, std::uint64_t bytes) noexcept;

  std::uint64_t available() const { return budget_ - used_ + spare_bytes_; }
  std::uint64_t peak() const { return peak_; }

 private:
  struct Block {
    std::uint64_t bytes = 0;
    char* slab = nullptr;
    bool free = true;
  };
  using BlockMap = std::map<char*, Block>;
  using FreeSet = std::set<std::pair<std::uint64_t, char*>>;  // By size.

  static constexpr std::uint32_t size_classes = 18;

  bool is_small(std::uint64_t bytes) const;
  FreeSet::iterator best_fit(std::uint64_t bytes);
  void* cut(std::uint64_t bytes);
  void give_back(void* data) noexcept;
  void give_back_spares() noexcept;
  bool add_slab(std::uint64_t bytes);
  void release_idle_slabs(std::uint64_t until_reserved) noexcept;
  void join_next(BlockMap::iterator block);

  std::uint64_t budget_;
  bool exact_;
  BlockMap blocks_;
  FreeSet free_;
  std::map<char*, std::uint64_t> slabs_;
  std::array<std::vector<void*>, size_classes> spares_;  // Of 2^i bytes. They count as used.
  std::uint64_t spare_bytes_ = 0;
  std::uint64_t used_ = 0;
  std::uint64_t reserved_ = 0;
  std::uint64_t peak_ = 0;
};

}  // namespace xlog::gpu
