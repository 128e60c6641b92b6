// The streams that only count.
#include "gpu/streams.cuh"

namespace xlog::gpu {

Control run(const Device& device, const Streams& streams) {
  if (streams.task == Streams::Task::List) return list_streams(device, streams);
  // A count that must look into further ranges gathers its matches as a sum does.
  if (streams.task == Streams::Task::Sum || streams.further_sides != 0) return sum_streams(device, streams);
  return streaming::run_streams<Streams::Task::Count>(device, streams);
}

}  // namespace xlog::gpu
