// The streams that only count.
#include "gpu/streams.cuh"

namespace xlog::gpu {

Control run(const Device& device, const Streams& streams) {
  return streams.task == Streams::Task::Count ? streaming::run_streams<Streams::Task::Count>(device, streams)
                                              : stream_labels(device, streams);
}

}  // namespace xlog::gpu
