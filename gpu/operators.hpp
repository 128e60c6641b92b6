// The parts of the GPU backend. Each run() is described beside its kernel.
#pragma once

#include "gpu/device.hpp"

namespace xlog::gpu {

// From any thread. Each kernel is still loaded at its first launch: doing that ahead only blocks other launches.
void load_common_module();

void for_each(const Device& device, std::uint64_t items, MapKernel kernel);
// For rows of one word.
void merge_narrow_rows(const Device& device, const Merge& merge);
Counted count(const Device& device, std::uint64_t items, ExpandKernel kernel);
void count_each(const Device& device, const std::vector<Counting*>& countings);
void write(const Device& device, std::uint64_t items, ExpandKernel kernel, const Counted& counted);
// Both sort by the lowest `bits` bits, and may replace the arrays. The second is stable.
void sort_keys(const Device& device, Array<Value>& keys, std::uint64_t count, std::uint32_t bits);
void sort_pairs(const Device& device, Array<Value>& keys, Array<Value>& values, std::uint64_t count,
                std::uint32_t bits);

Control run(const Device& device, const Join& join);
Control run(const Device& device, const JoinGroup& group);
Control run(const Device& device, const LongTail& tail);
Control run(const Device& device, const ProductJoin& product);
Control run(const Device& device, const Propagation& propagation);
Control run(const Device& device, const GuardFilter& filter);
Control run(const Device& device, const SourceSearch& search);
Control run(const Device& device, const Streams& streams);
Control run(const Device& device, const CycleCount& cycles);
Control run(const Device& device, const NeighbourhoodJoin& kernel);
Control run(const Device& device, const LabelSearch& search);
// Each of these is a module of its own, which most runs never load.
Control sum_streams(const Device& device, const Streams& streams);
Control list_streams(const Device& device, const Streams& streams);
Control list_neighbourhoods(const Device& device, const NeighbourhoodJoin& kernel);
Control match_paths(const Device& device, const CycleCount& cycles);
Control multiply_filtered(const Device& device, const ProductJoin& product);

}  // namespace xlog::gpu
