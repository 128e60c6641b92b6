// The streams that only count.
#include "gpu/streams.cuh"

namespace xlog::gpu {

Control run(const Device& device, const Streams& streams) {
  if (streams.task == Streams::Task::Count) return streaming::run_streams<Streams::Task::Count>(device, streams);
  return streams.task == Streams::Task::Sum ? sum_streams(device, streams) : list_streams(device, streams);
}

}  // namespace xlog::gpu
