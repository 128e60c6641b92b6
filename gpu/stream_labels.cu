// The streams that sum labels or list matches.
#include "gpu/streams.cuh"

namespace xlog::gpu {

Control stream_labels(const Device& device, const Streams& streams) {
  return streams.task == Streams::Task::Sum ? streaming::run_streams<Streams::Task::Sum>(device, streams)
                                            : streaming::run_streams<Streams::Task::List>(device, streams);
}

}  // namespace xlog::gpu
