// The streams that list their matches.
#include "gpu/streams.cuh"

namespace xlog::gpu {

Control list_streams(const Device& device, const Streams& streams) {
  return streaming::run_streams<Streams::Task::List>(device, streams);
}

}  // namespace xlog::gpu
