#include "gpu/sort.cuh"

namespace xlog::gpu {

// Asking how much scratch space a sort needs loads its kernels.
void load_sort() {
  cub::DoubleBuffer<Value> none;
  std::size_t bytes = 0;
  cub::DeviceRadixSort::SortKeys(nullptr, bytes, none, std::uint64_t{1} << 20);
}

void sort(const Device& device, Array<Value>& keys, Array<Value>* values, std::uint64_t count, std::uint32_t bits) {
  if (bits == 0 || count < 2) return;
  if (values != nullptr) return sort_pairs(device, keys, *values, count, bits);
  SortBuffers sorted(device, keys, count);
  with_scratch(device, [&](void* scratch, std::size_t& bytes) {
    return cub::DeviceRadixSort::SortKeys(scratch, bytes, sorted.buffers, count, 0, bits, device.stream());
  });
  keys = sorted.current();
}

}  // namespace xlog::gpu
