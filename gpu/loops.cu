#include <numeric>

#include "gpu/loops.cuh"

namespace xlog::gpu {
namespace {

void run_pass(const Device& device, std::uint64_t items, ExpandKernel kernel, const Counted& counted, bool writes) {
  Value* tiles = counted.tiles.get();
  if (!launch_pass<true>(device, items, kernel, tiles, writes)) launch_rare_pass(device, items, kernel, tiles, writes);
}

}  // namespace

// Only a hint: a failure shows again when a kernel is launched.
void load_common_module() {
  cudaFuncAttributes attributes{};
  cudaFuncGetAttributes(&attributes, map_items<PackColumn>);
}

void for_each(const Device& device, std::uint64_t items, MapKernel kernel) {
  if (items == 0) return;
  const Merge* merge = kernel.get_if<Merge>();
  if (merge != nullptr && merge->a.stride == 1) return merge_narrow_rows(device, *merge);
  if (!launch_map<true>(device, items, kernel)) launch_rare_map(device, items, kernel);
}

Counted count(const Device& device, std::uint64_t items, ExpandKernel kernel) {
  if (items == 0) return {};
  const std::uint32_t blocks = shape_for(device, items).blocks;
  Counted counted{.tiles = device.backend().allocate(blocks)};
  run_pass(device, items, kernel, counted, false);
  const std::vector<Value> tiles = device.backend().to_host(counted.tiles.get(), blocks);
  counted.total = std::reduce(tiles.begin(), tiles.end());
  return counted;
}

void count_each(const Device& device, const std::vector<Counting*>& countings) {
  std::vector<std::uint32_t> starts{0};
  for (const Counting* counting : countings)
    starts.push_back(starts.back() + shape_for(device, counting->items).blocks);
  const Array<Value> tiles = device.backend().allocate(starts.back());
  for (std::size_t c = 0; c < countings.size(); ++c)
    run_pass(device, countings[c]->items, countings[c]->kernel, {.tiles = {tiles, tiles.get() + starts[c]}}, false);
  const std::vector<Value> counts = device.backend().to_host(tiles.get(), starts.back());
  for (std::size_t c = 0; c < countings.size(); ++c)
    countings[c]->total = std::reduce(counts.begin() + starts[c], counts.begin() + starts[c + 1]);
}

void write(const Device& device, std::uint64_t items, ExpandKernel kernel, const Counted& counted) {
  if (counted.total != 0) run_pass(device, items, kernel, counted, true);
}

}  // namespace xlog::gpu
