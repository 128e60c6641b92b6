#include <algorithm>
#include <cstring>

#include "gpu/lanes.hpp"
#include "gpu/warp.cuh"

namespace xlog::gpu {
namespace {

constexpr std::uint32_t lane_threads = 256;

// As many as the parameters of a launch hold, which spares them a transfer.
struct Commands {
  static constexpr std::size_t most = 4000 / sizeof(LaneCommand);
  LaneCommand items[most];
};

template <class Kernel>
__device__ __forceinline__ void run_command(const LaneCommand& command) {
  const Kernel& kernel = *reinterpret_cast<const Kernel*>(command.kernel);
  for (std::uint64_t i = thread_in_grid(); i < command.items; i += threads_in_grid()) kernel(i);
}

// Each row of the grid takes one command.
__global__ void __launch_bounds__(lane_threads)
    run_commands(const __grid_constant__ Commands few, const LaneCommand* many) {
  const LaneCommand& command = many != nullptr ? many[blockIdx.y] : few.items[blockIdx.y];
  switch (command.kind) {
    case LaneCommand::Kind::Copy: return run_command<CopyWords>(command);
    case LaneCommand::Kind::Repack: return run_command<Repack>(command);
    case LaneCommand::Kind::RankRows: return run_command<RankRows>(command);
    case LaneCommand::Kind::Merge: return run_command<Merge>(command);
    case LaneCommand::Kind::FillDirectory: return run_command<FillDirectory>(command);
  }
}

}  // namespace

template <class Kernel>
bool Lanes::add(LaneCommand::Kind kind, std::uint64_t items, const Kernel* kernel) {
  static_assert(sizeof(Kernel) <= sizeof LaneCommand::kernel);
  if (kernel == nullptr || !in_use() || items > device_.model().most_lane_items) return false;
  if (items != 0) std::memcpy(chains_[current_].emplace_back(LaneCommand{kind, items}).kernel, kernel, sizeof *kernel);
  return true;
}

bool Lanes::hold(std::uint64_t items, MapKernel kernel) {
  using Kind = LaneCommand::Kind;
  return add(Kind::Repack, items, kernel.get_if<Repack>()) || add(Kind::RankRows, items, kernel.get_if<RankRows>()) ||
         add(Kind::Merge, items, kernel.get_if<Merge>()) ||
         add(Kind::FillDirectory, items, kernel.get_if<FillDirectory>());
}

bool Lanes::hold_copy(void* to, const void* from, std::uint64_t bytes) {
  const CopyWords copy{static_cast<const Value*>(from), static_cast<Value*>(to)};
  const bool is_aligned = (reinterpret_cast<Value>(to) | reinterpret_cast<Value>(from) | bytes) % sizeof(Value) == 0;
  return is_aligned && add(LaneCommand::Kind::Copy, bytes / sizeof(Value), &copy);
}

void Lanes::flush() {
  constexpr std::size_t most_rows = 512;
  while (!chains_.empty()) {
    std::vector<LaneCommand> commands;
    for (const auto& [lane, chain] : chains_) {
      if (commands.size() < most_rows) commands.push_back(chain.front());
    }
    Commands few;
    std::copy_n(commands.begin(), std::min(commands.size(), Commands::most), few.items);
    const bool travels = commands.size() > Commands::most;
    if (travels && !buffer_) check(cudaMalloc(&buffer_, most_rows * sizeof(LaneCommand)));
    if (travels)
      check(cudaMemcpyAsync(buffer_, commands.data(), commands.size() * sizeof(LaneCommand), cudaMemcpyHostToDevice,
                            device_.stream()));
    const std::uint32_t blocks = device_.blocks_for(std::ranges::max(commands, {}, &LaneCommand::items).items,
                                                    lane_threads, commands.size() > 4 ? 1 : 4);
    launch(device_, run_commands, {blocks, lane_threads, 0, static_cast<std::uint32_t>(commands.size())}, few,
           travels ? buffer_ : nullptr);
    auto chain = chains_.begin();
    for (std::size_t done = 0; done < commands.size(); ++done) {
      chain->second.erase(chain->second.begin());
      chain = chain->second.empty() ? chains_.erase(chain) : std::next(chain);
    }
  }
}

}  // namespace xlog::gpu
