// The memory that xlog shares with other libraries of the process, through CUDA's primary context.
#pragma once

#include "engine/base/device_table.hpp"

namespace xlog::gpu {

std::shared_ptr<DeviceMemory> make_device_memory(int device);

}  // namespace xlog::gpu
