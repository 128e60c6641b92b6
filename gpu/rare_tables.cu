// The operations on tables that gpu/common.cu leaves out.
#include "gpu/loops.cuh"
#include "gpu/sort.cuh"

namespace xlog::gpu {

void launch_rare_map(const Device& device, std::uint64_t items, const MapKernel& kernel) {
  launch_map<false>(device, items, kernel);
}

void launch_rare_pass(const Device& device, std::uint64_t items, const ExpandKernel& kernel, Value* tiles,
                      bool writes) {
  launch_pass<false>(device, items, kernel, tiles, writes);
}

void sort_pairs(const Device& device, Array<Value>& keys, Array<Value>& values, std::uint64_t count,
                std::uint32_t bits) {
  SortBuffers by(device, keys, count);
  SortBuffers along(device, values, count);
  with_scratch(device, [&](void* scratch, std::size_t& bytes) {
    return cub::DeviceRadixSort::SortPairs(scratch, bytes, by.buffers, along.buffers, count, 0, bits, device.stream());
  });
  keys = by.current();
  values = along.current();
}

}  // namespace xlog::gpu
