// Work on small tables that is held back, so that independent chains of it share their launches. See Lane.
#pragma once

#include <unordered_map>
#include <vector>

#include "engine/backend/kernels/table_kernels.hpp"
#include "gpu/device.hpp"

namespace xlog::gpu {

// One of the two passes of a rank sort, in which a row's place is the number of rows that go before it. The first sorts
// each tile, by comparing a row with all the others. The second merges the tiles, by searching each.
struct RankRows {
  static constexpr std::uint32_t threads_per_row = 8;
  static constexpr std::uint32_t most_tiles = 64;

  RowsView rows;
  std::uint32_t tile = 0;
  bool merges = false;
  Value* out = nullptr;
};

struct LaneCommand {
  Blocks blocks;
  std::uint16_t kind = 0;
  std::uint16_t earlier = 0;  // So many commands before it run first, on the same one block.
  std::uint32_t items = 0;
  Value kernel[sizeof(Repack) / sizeof(Value)];
};

class Lanes {
 public:
  explicit Lanes(const Device& device) : device_(device) {}
  Lanes(const Lanes&) = delete;
  Lanes& operator=(const Lanes&) = delete;
  ~Lanes() { cudaFree(buffer_); }

  void enter(const void* lane) {
    if (nesting_++ == 0) current_ = lane;
  }
  void leave() {
    if (--nesting_ == 0) current_ = nullptr;
  }
  bool in_use() const { return current_ != nullptr; }
  bool holds_work() const { return !depths_.empty(); }

  // False if the work is not held back. The caller must then flush() before it does it.
  bool hold(std::uint64_t items, MapKernel kernel);
  // From null, it writes zeros.
  bool hold_copy(void* to, const void* from, std::uint64_t bytes);
  // Outside a lane, the caller must flush() before and after.
  void hold(const RankRows& pass);

  // One launch for the first step of every lane, one for the second, and so on. A step is one command, or several tiny
  // ones.
  void flush();

 private:
  template <class Kernel>
  void add(std::uint64_t items, const Kernel& kernel);
  bool takes(std::uint64_t items) const { return in_use() && items <= device_.model().most_lane_items; }
  void launch_commands(std::span<LaneCommand> commands);

  const Device& device_;
  const void* current_ = nullptr;
  const void* last_ = nullptr;  // The lane of the last command.
  std::uint32_t nesting_ = 0;
  LaneCommand* buffer_ = nullptr;  // Outside the pool, since a flush is how a full pool gets its blocks back.
  std::unordered_map<const void*, std::size_t> depths_;  // How many steps each lane has.
  std::vector<std::vector<LaneCommand>> steps_;          // By their place in their lanes.
};

}  // namespace xlog::gpu
