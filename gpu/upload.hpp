// Copies from the host's ordinary memory to the device.
#pragma once

#include "gpu/device.hpp"

namespace xlog::gpu {

// The source may be changed or freed as soon as this returns.
void upload(const Device& device, void* to, const void* from, std::uint64_t bytes);
// See Backend::upload_in_pieces().
void upload_in_pieces(const Device& device, std::span<const ColumnUpload> columns, std::span<const std::uint64_t> ends,
                      const std::function<void(Range)>& arrived);

}  // namespace xlog::gpu
