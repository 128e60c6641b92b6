#include "engine/operators/cycle_join.hpp"

#include "engine/backend/kernels/cycle_kernels.hpp"
#include "engine/operators/bound_join.hpp"
#include "engine/operators/continuation.hpp"
#include "engine/operators/csr_graph.hpp"

namespace xlog {
namespace {

class CycleRun {
 public:
  CycleRun(Context& context, const QueryPlan& plan, const Inputs& inputs)
      : context_(context), backend_(context.backend()), cycle_(*plan.cycle), inputs_(inputs), ids_(plan.ids) {}

  Status run(Output out) {
    for (const auto& [ends, query] : cycle_.edges) add_edge(ends, query);
    if (std::ranges::any_of(edges_, [](const auto& entry) { return entry.second.edges == 0; })) return {};
    if (!cycle_.counted) return visit_paths(out);

    const Array<Value> counts = backend_.allocate(id_count(0), Backend::Fill::Zero);
    backend_.launch(kernel(counts.get()));
    backend_.poll();
    const Expanded rows = expand(backend_, id_count(0), CountedRows{counts.get()}, 2);
    edges_.clear();
    return Continuation(context_, cycle_.rest, inputs_, out)
        .run({make_layout({ids_[0], Bounds::all()}), rows.data, rows.count, false, true});
  }

 private:
  Csr view(std::uint32_t from, std::uint32_t to) const { return edges_.at({from, to}).view(); }
  std::uint32_t id_count(std::uint32_t variable) const { return static_cast<std::uint32_t>(ids_[variable].span()); }

  void add_edge(FourCycle::Ends ends, const Query& query) {
    const auto twin = cycle_.same_as.find(ends);
    const bool is_known = twin != cycle_.same_as.end() && ids_[ends.first] == ids_[twin->second.first] &&
                          ids_[ends.second] == ids_[twin->second.second];
    edges_[ends] = is_known ? edges_.at(twin->second)
                            : Graph::from_index(backend_, index_of(query), ids_[ends.first], ids_[ends.second].low);
  }

  Index index_of(const Query& edge) const {
    if (const std::optional<Columns> order = as_permutation(edge))
      return inputs_[edge.atoms[0].relation]->index({*order})[0];
    const RowBounds bounds = context_.head_bounds(edge, inputs_);
    return {backend_, sorted_copy(backend_, evaluate_query(context_, edge, inputs_, bounds)->tables(backend_),
                                  make_layout(bounds))};
  }

  CycleCount kernel(Value* counts) const {
    CycleCount cycles{view(0, 1), view(1, 2),  view(0, 3),
                      view(3, 2), id_count(2), {0, id_count(0)},
                      counts,     {},          {ids_[0].low, ids_[2].low, ids_[3].low}};
    if (counts != nullptr && cycles.xy.offsets == cycles.xw.offsets && cycles.yz.offsets == cycles.wz.offsets)
      std::tie(cycles.per_earlier, cycles.per_path) = std::pair(2, 1);
    for (const VariablePair pair : cycle_.comparisons) {
      if (pair.left % 2 == 0) cycles.z_side = pair.left == 0 ? 1 : -1;
      if (pair.left % 2 != 0)
        std::tie(cycles.per_earlier, cycles.per_path) = std::pair(pair.comparison == Comparison::Less ? 1 : 2, 0);
    }
    return cycles;
  }

  Status visit_paths(Output out) const {
    const RemainderPlan rest = plan_remainder(cycle_.rest, inputs_);
    out.sink.expect(edges_.at({0, 1}).edges);
    const auto launch = [&](Range slice) {
      const BoundJoin bound = bind_join(context_, cycle_.rest, rest.plan, rest.sources, &out.sink);
      CycleCount paths = kernel(nullptr);
      paths.xs = slice;
      paths.paths = bound.remainder;
      return backend_.launch(paths);
    };
    return run_slices(backend_, out.sink, {0, id_count(0)}, id_count(0), false, out.effort, launch);
  }

  Context& context_;
  Backend& backend_;
  const FourCycle& cycle_;
  const Inputs& inputs_;
  const RowBounds& ids_;
  std::map<FourCycle::Ends, Graph> edges_;
};

}  // namespace

Status run_four_cycle(Context& context, const QueryPlan& plan, const Inputs& inputs, Output out) {
  return CycleRun(context, plan, inputs).run(out);
}

}  // namespace xlog
