// The streams that sum labels.
#include "gpu/streams.cuh"

namespace xlog::gpu {

Control sum_streams(const Device& device, const Streams& streams) {
  return streaming::run_streams<Streams::Task::Sum>(device, streams);
}

}  // namespace xlog::gpu
