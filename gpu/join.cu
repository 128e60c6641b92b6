// Launches the general join: one at a time, or many small ones at once.
#include "gpu/jobs.cuh"
#include "gpu/join_walker.cuh"
#include "gpu/operators.hpp"

namespace xlog::gpu {
namespace {

constexpr std::uint32_t most_shared_registers = 64;
constexpr std::uint64_t most_queued_items = 1 << 23;  // For one launch.

__global__ void __launch_bounds__(join_threads, most_resident)
    walk_bindings(const __grid_constant__ Jobs<JoinLaunch> joins) {
  walk<true>(joins.load(joins.own()));
}

void launch_joins(const Device& device, Shape shape, const std::vector<JoinLaunch>& joins) {
  Array<JoinLaunch> uploaded;
  const auto upload = [&] { return (uploaded = device.backend().to_backend(joins)).get(); };
  launch(device, walk_bindings, shape, Jobs<JoinLaunch>(joins, upload));
}

std::uint32_t bank_bytes(const JoinView& join) { return join.registers * join_threads * sizeof(Value); }

bool fits_shared_memory(const Device& device, const JoinView& join) {
  return join.registers <= most_shared_registers && bank_bytes(join) + 8192 <= device.most_shared_bytes();
}

// One launch of one join, with the memory that it needs. The counter of its queue is zeroed whenever the host reads it.
struct Pass {
  JoinLaunch launch;
  Shape shape{};
  std::uint32_t levels = 0;  // That may still defer.
  Array<Value> tasks;
  Array<Value> spilled;

  // `sharers` is the number of joins in the launch.
  Pass(const Device& device, const JoinView& join, Range items, Queue in, std::uint32_t deferring,
       std::uint32_t sharers = 1)
      : levels(deferring) {
    Backend& backend = device.backend();
    const CostModel::Kernels& model = device.model();
    const bool in_shared = fits_shared_memory(device, join);
    const std::uint32_t resident =
        in_shared ? std::min(most_resident, device.most_shared_bytes() / (bank_bytes(join) + 5120)) : 1;
    const std::uint32_t warps =
        divide_up(device.multiprocessors() * resident * join_threads / 32, std::min(sharers, 4U));
    const std::uint32_t lanes = device.lanes_for(items.size(), warps);
    shape = {device.blocks_for(items.size(), join_threads / 32 * lanes, resident), join_threads,
             in_shared ? bank_bytes(join) : 0};
    launch = {join, items, in, {}, model.deferred_inner, model.deferred_last, lanes, nullptr, {0, shape.blocks}};
    if (!in_shared)
      launch.spilled = (spilled = backend.allocate(std::uint64_t{shape.blocks} * join_threads * join.registers)).get();
    Queue& out = launch.out;
    out.counter = join.sink.control->scheduling;
    out.stride = Queue::header + join.registers;
    const std::uint64_t most = divide_up(model.most_deferred, std::min(divide_up(sharers, 4), std::uint64_t{32}));
    // A root whose first levels are too short to defer has many ranges below them. One that finds no room leaves a
    // single thread with all its work, which no other can hide where roots are few.
    constexpr std::uint64_t tasks_per_root = 36;
    const std::uint64_t few =
        std::min<std::uint64_t>(tasks_per_root * items.size() + 32, std::max(model.most_deferred / 2 / sharers, 1024U));
    const std::uint64_t wanted = std::min(std::max(2 * items.size(), few), most);
    out.size = levels == 0 ? 0 : std::min(wanted, backend.available() / 256 / out.stride + 4);
    out.tasks = (tasks = backend.allocate(std::uint64_t{out.size} * out.stride)).get();
  }

  // What the pass deferred, and how many items that is, by the two words of its queue's counter.
  std::pair<Queue, std::uint64_t> deferred(const Value* counter) const {
    Queue queue = launch.out;
    const Value count = counter[0] >> Queue::item_bits;
    const Value items = count >= queue.size ? counter[1] : counter[0] & low_bits(Queue::item_bits);
    queue.size = std::min<Value>(count, queue.size);
    return {queue, count == 0 ? 0 : items};
  }
};

Control run_alone(const Device& device, const Pass& pass);

Control run_queue(const Device& device, const Pass& filler, Queue queue, std::uint64_t items, Control control) {
  const JoinView& join = filler.launch.join;
  for (std::uint64_t at = 0; at < items && control.stop == 0; at += most_queued_items) {
    control =
        run_alone(device, Pass(device, join, {at, std::min(at + most_queued_items, items)}, queue, filler.levels - 1));
  }
  return control;
}

Control run_alone(const Device& device, const Pass& pass) {
  if (pass.spilled) {
    launch_spilled(device, pass.shape, pass.launch);
  } else if (device.lone_join_seconds() >= device.model().lone_join_seconds) {
    launch_alone(device, pass.shape, pass.launch);
  } else {
    launch_joins(device, pass.shape, {pass.launch});
  }
  const auto start = std::chrono::steady_clock::now();
  const Control control = device.finish(pass.launch.join.sink.control, {}, {pass.launch.out.counter, 2});
  device.note_lone_join(std::chrono::steady_clock::now() - start);
  const auto [queue, items] = pass.deferred(control.scheduling);
  return run_queue(device, pass, queue, items, control);
}

// The passes count their queues in the group's results, so that one download brings all. Returns whether the last one
// brought what the joins have left.
bool run_together(const Device& device, std::vector<Pass> passes, const JoinGroup& group) {
  const std::size_t words = 2 * passes.size();
  Value* const counters = group.results + group.received.size() - words;
  std::vector<JoinLaunch> launches;
  Shape shape{0, join_threads};
  for (Pass& pass : passes) {
    pass.launch.out.counter = counters + 2 * launches.size();
    launches.emplace_back(pass.launch).blocks.first = shape.blocks;
    shape.blocks += pass.shape.blocks;
    shape.shared_bytes = std::max(shape.shared_bytes, pass.shape.shared_bytes);
  }
  launch_joins(device, shape, launches);
  device.download(group.received.data(), group.results, group.received.size_bytes(), {counters, words});
  device.backend().poll();

  bool is_current = true;
  std::vector<Pass> next;
  for (std::size_t i = 0; i < passes.size(); ++i) {
    const auto [queue, items] = passes[i].deferred(&group.received.last(words)[2 * i]);
    // The joins into a sink that has stopped will all run again.
    Value& stop = group.received[&launches[i].join.sink.control->stop - group.results];
    if (stop != 0) continue;
    if (items > 1 << 18) {
      stop = run_queue(device, passes[i], queue, items, {}).stop;
      is_current = false;
    } else if (items != 0) {
      next.emplace_back(device, launches[i].join, Range{0, items}, queue, passes[i].levels - 1, passes.size());
    }
  }
  return next.empty() ? is_current : run_together(device, std::move(next), group);
}

}  // namespace

Control run(const Device& device, const Join& join) {
  return run_alone(device, Pass(device, join.view, join.root, {}, join.view.level_count - 1));
}

Control run(const Device& device, const JoinGroup& group) {
  std::vector<Pass> passes;
  for (const Join& join : group.joins) {
    if (fits_shared_memory(device, join.view)) {
      passes.emplace_back(device, join.view, join.root, Queue{}, join.view.level_count - 1, group.joins.size());
    } else {
      run(device, join);
    }
  }
  if (passes.empty() || !run_together(device, std::move(passes), group))
    device.download(group.received.data(), group.results, group.received.size_bytes());
  return {};
}

}  // namespace xlog::gpu
