// The tuned join of 4-cycles on the CPU. A thread counts the paths from one node in an array of its own.
#include "engine/backend/kernels/cycle_kernels.hpp"
#include "engine/cpu/operators.hpp"
#include "engine/cpu/worker.hpp"

namespace xlog::cpu {
namespace {

XLOG_INLINE std::span<const NodeId> list_of(const Csr& graph, NodeId node) {
  return {graph.targets + graph.offsets[node], graph.degree(node)};
}

template <class Visit>
XLOG_INLINE void for_paths(const Csr& first, const Csr& second, NodeId x, Range zs, const Visit& visit) {
  for (const NodeId middle : list_of(first, x)) {
    const std::span<const NodeId> list = list_of(second, middle);
    for (auto z = zs.begin == 0 ? list.begin() : std::ranges::lower_bound(list, zs.begin);
         z != list.end() && *z < zs.end; ++z)
      visit(middle, *z);
  }
}

// Calls close(w, z, paths through y) for each path from x through w, unless both ways are the same. Returns the number
// of pairs of paths in that case.
template <class Close>
XLOG_INLINE Value close_paths(const CycleCount& cycles, NodeId x, std::vector<std::uint32_t>& paths,
                              const Close& close) {
  if (cycles.xw.degree(x) == 0) return 0;
  const Range zs = cycles.zs(x);
  Value marked = 0;
  Value earlier = 0;
  for_paths(cycles.xy, cycles.yz, x, zs, [&](NodeId, NodeId z) { earlier += paths[z]++, ++marked; });
  if (marked != 0 && cycles.per_earlier == 0)
    for_paths(cycles.xw, cycles.wz, x, zs, [&](NodeId w, NodeId z) { close(w, z, paths[z]); });
  if (marked > paths.size() / 16) {
    std::ranges::fill(paths, 0);
  } else {
    for_paths(cycles.xy, cycles.yz, x, zs, [&](NodeId, NodeId z) { paths[z] = 0; });
  }
  return earlier * cycles.per_earlier + marked * cycles.per_path;
}

void count_cycles_at(const CycleCount& cycles, Range xs, std::vector<std::uint32_t>& paths) {
  for (std::uint64_t x = xs.begin; x < xs.end; ++x) {
    Value total = 0;
    const Value pairs = close_paths(cycles, x, paths, [&](NodeId, NodeId, Value weight) { total += weight; });
    cycles.counts[x] = total + pairs;
  }
}

void emit_paths(const CycleCount& cycles, Range xs, std::vector<std::uint32_t>& paths) {
  std::vector<Value> registers = make_registers(cycles.paths.join);
  Emitter<BatchLog> emitter(cycles.paths.join.sink);
  for (std::uint64_t x = xs.begin; x < xs.end && atomic_load(&cycles.paths.join.sink.control->stop) == 0; ++x) {
    close_paths(cycles, x, paths, [&](NodeId w, NodeId z, Value weight) {
      if (weight != 0) cycles.match(registers.data(), emitter, x, z, w, weight);
    });
  }
  emitter.finish();
}

}  // namespace

Control run(Backend& backend, const CycleCount& cycles) {
  PerThread<std::vector<std::uint32_t>> paths;
  in_parts(backend, cycles.xs, 16, [&](Range xs) {
    (cycles.paths.present() ? emit_paths : count_cycles_at)(cycles, xs, paths.get(cycles.z_count));
  });
  return cycles.paths.present() ? *cycles.paths.join.sink.control : Control{};
}

}  // namespace xlog::cpu
