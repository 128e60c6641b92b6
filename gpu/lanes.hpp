// Work on small tables that is held back, so that independent chains of it share their launches. See Lane.
#pragma once

#include <map>
#include <vector>

#include "engine/backend/kernels/table_kernels.hpp"
#include "gpu/device.hpp"

namespace xlog::gpu {

struct CopyWords {
  const Value* from = nullptr;
  Value* out = nullptr;

  XLOG_INLINE void operator()(std::uint64_t word) const { out[word] = from[word]; }
};

struct LaneCommand {
  enum class Kind : std::uint64_t { Copy, Repack, RankRows, Merge, FillDirectory };

  Kind kind = Kind::Copy;
  std::uint64_t items = 0;
  Value kernel[sizeof(Repack) / sizeof(Value)];
};

class Lanes {
 public:
  explicit Lanes(const Device& device) : device_(device) {}
  Lanes(const Lanes&) = delete;
  Lanes& operator=(const Lanes&) = delete;
  ~Lanes() { cudaFree(buffer_); }

  void use(const void* lane) { current_ = lane; }
  bool in_use() const { return current_ != nullptr; }
  bool holds_work() const { return !chains_.empty(); }

  // False if the work is not held back. The caller must then flush() before it does it.
  bool hold(std::uint64_t items, MapKernel kernel);
  bool hold_copy(void* to, const void* from, std::uint64_t bytes);

  // One launch for the first command of every chain, one for the second, and so on.
  void flush();

 private:
  template <class Kernel>
  bool add(LaneCommand::Kind kind, std::uint64_t items, const Kernel* kernel);

  const Device& device_;
  const void* current_ = nullptr;
  LaneCommand* buffer_ = nullptr;  // Outside the pool, since a flush is how a full pool gets its blocks back.
  std::map<const void*, std::vector<LaneCommand>> chains_;
};

}  // namespace xlog::gpu
