#include <algorithm>
#include <cstring>

#include "gpu/jobs.cuh"
#include "gpu/lanes.hpp"

namespace xlog::gpu {
namespace {

constexpr std::uint32_t lane_threads = 256;
constexpr std::size_t most_commands = 512;  // In one launch.
constexpr std::uint16_t longest_chain = 32;

// One block takes less time for so many than the host does for a launch.
bool is_tiny(std::uint64_t items) { return items <= 3 * lane_threads; }

struct CopyWords {
  const Value* from = nullptr;
  Value* out = nullptr;

  XLOG_INLINE void operator()(std::uint64_t word) const { out[word] = from != nullptr ? from[word] : 0; }
};

template <class Kernel>
__device__ __forceinline__ void run_item(const Kernel& kernel, std::uint32_t item) {
  kernel(item);
}

// Of the rows from `first` on, a team apart, those that go before the own one. It compares a word of many rows at a
// time, so that their loads overlap.
__device__ __forceinline__ std::uint32_t count_before(RowsView rows, std::uint32_t own, std::uint32_t first,
                                                      std::uint32_t end) {
  constexpr std::uint32_t team = RankRows::threads_per_row;
  constexpr std::uint32_t at_once = 16;
  std::uint32_t before = 0;
  for (; first < end; first += at_once * team) {
    const auto below = [&](std::uint32_t row) {
      return (1U << least((greatest(row, first) - first + team - 1) / team, at_once)) - 1;
    };
    std::uint32_t tied = below(end);
    for (std::uint32_t word = 0; word < rows.words && tied != 0; ++word) {
      const Value mine = rows[own][word];
      Value others[at_once];
#pragma unroll
      for (std::uint32_t k = 0; k < at_once; ++k)
        others[k] = (tied >> k & 1) != 0 ? rows[first + k * team][word] : mine;
#pragma unroll
      for (std::uint32_t k = 0; k < at_once; ++k) {
        before += others[k] < mine ? 1 : 0;
        tied &= others[k] != mine ? ~(1U << k) : ~0U;
      }
    }
    before += __popc(tied & below(own));
  }
  return before;
}

// Equal rows keep their order.
__device__ __forceinline__ void run_item(const RankRows& pass, std::uint32_t item) {
  constexpr std::uint32_t team = RankRows::threads_per_row;
  const RowsView rows = pass.rows;
  const std::uint32_t tile = pass.tile;
  const auto count = static_cast<std::uint32_t>(rows.count);
  const std::uint32_t own = item / team;
  const std::uint32_t member = item % team;
  const Value first = rows[own][0];
  const auto goes_before = [&](std::uint32_t row) {
    const Value other = rows[row][0];
    if (other != first) return other < first;
    return row < own ? !key_less(rows[own], rows[row], rows.words) : key_less(rows[row], rows[own], rows.words);
  };
  const std::uint32_t start = pass.merges ? 0 : own / tile * tile;
  std::uint32_t before = 0;
  if (pass.merges) {
    for (std::uint32_t at = member * tile; at < count; at += team * tile)
      before += search(at, least(at + tile, count), goes_before) - at;
  } else {
    before = count_before(rows, own, start + member, least(start + tile, count));
  }
  const std::uint32_t members = ((1U << team) - 1) << (lane() - member);
  for (std::uint32_t step = team / 2; step > 0; step /= 2) before += __shfl_xor_sync(members, before, step);
  for (std::uint32_t word = member; word < rows.stride; word += team)
    pass.out[std::uint64_t{start + before} * rows.stride + word] = rows[own][word];
}

// A command's kind is the place of its kernel in the list.
template <class... Kernels>
struct KernelList {
  template <class Kernel>
  static constexpr std::uint16_t kind_of() {
    constexpr bool is_it[] = {std::is_same_v<Kernel, Kernels>...};
    return std::ranges::find(is_it, true) - is_it;
  }
  template <class Kernel>
  static constexpr bool has() {
    return kind_of<Kernel>() < sizeof...(Kernels);
  }

  template <class Kernel>
  __device__ __forceinline__ static void run_as(const LaneCommand& command) {
    const Kernel& kernel = *reinterpret_cast<const Kernel*>(command.kernel);
    for (std::uint32_t i = thread_in(command.blocks); i < command.items; i += threads_in(command.blocks))
      run_item(kernel, i);
  }

  __device__ __forceinline__ static void run(const LaneCommand& command) {
    std::uint32_t kind = 0;
    ((command.kind == kind++ ? run_as<Kernels>(command) : void()), ...);
  }
};

using LaneKernels = KernelList<CopyWords, Repack, RankRows, Merge, FillDirectory, SpreadBitmaps>;

__global__ void __launch_bounds__(lane_threads) run_commands(const __grid_constant__ Jobs<LaneCommand> commands) {
  const std::uint32_t last = commands.own();
  for (std::uint32_t next = last - commands.all()[last].earlier; next <= last; ++next) {
    LaneKernels::run(commands.load(next));
    __syncthreads();
  }
}

}  // namespace

template <class Kernel>
void Lanes::add(std::uint64_t items, const Kernel& kernel) {
  static_assert(sizeof kernel <= sizeof LaneCommand::kernel);
  if (items == 0) return;
  std::size_t& depth = depths_[current_];
  const bool is_same_lane = std::exchange(last_, current_) == current_ && depth != 0;
  const LaneCommand* before = is_same_lane ? &steps_[depth - 1].back() : nullptr;
  const bool is_chained =
      before != nullptr && is_tiny(items) && is_tiny(before->items) && before->earlier < longest_chain;
  const std::uint16_t earlier = is_chained ? before->earlier + 1 : 0;
  if (!is_chained && depth++ == steps_.size()) steps_.emplace_back();
  LaneCommand& command =
      steps_[depth - 1].emplace_back(LaneCommand{{0, is_tiny(items) ? 1 : device_.blocks_for(items, lane_threads, 8)},
                                                 LaneKernels::kind_of<Kernel>(),
                                                 earlier,
                                                 static_cast<std::uint32_t>(items)});
  std::memcpy(command.kernel, &kernel, sizeof kernel);
}

bool Lanes::hold(std::uint64_t items, MapKernel kernel) {
  return takes(items) && kernel.visit([&]<class Kernel>(const Kernel& concrete) {
    if constexpr (LaneKernels::has<Kernel>()) add(items, concrete);
    return LaneKernels::has<Kernel>();
  });
}

bool Lanes::hold_copy(void* to, const void* from, std::uint64_t bytes) {
  const bool is_aligned = (reinterpret_cast<Value>(to) | reinterpret_cast<Value>(from) | bytes) % sizeof(Value) == 0;
  if (!is_aligned || !takes(bytes / sizeof(Value))) return false;
  add(bytes / sizeof(Value), CopyWords{static_cast<const Value*>(from), static_cast<Value*>(to)});
  return true;
}

void Lanes::hold(const RankRows& pass) { add(pass.rows.count * RankRows::threads_per_row, pass); }

void Lanes::launch_commands(std::span<LaneCommand> commands) {
  std::uint32_t blocks = 0;
  for (LaneCommand& command : commands) {
    command.earlier = std::min<std::ptrdiff_t>(command.earlier, &command - commands.data());
    if (command.earlier == 0) blocks += command.blocks.count;
    command.blocks.first = blocks - command.blocks.count;
  }
  const auto upload = [&] {
    if (buffer_ == nullptr) check(cudaMalloc(&buffer_, most_commands * sizeof(LaneCommand)));
    check(cudaMemcpyAsync(buffer_, commands.data(), commands.size_bytes(), cudaMemcpyHostToDevice, device_.stream()));
    return buffer_;
  };
  launch(device_, run_commands, {blocks, lane_threads}, Jobs<LaneCommand>(commands, upload));
}

void Lanes::flush() {
  depths_.clear();
  for (std::vector<LaneCommand>& commands : std::exchange(steps_, {})) {
    for (std::size_t at = 0; at < commands.size(); at += most_commands)
      launch_commands(std::span(commands).subspan(at, std::min(most_commands, commands.size() - at)));
  }
}

}  // namespace xlog::gpu
