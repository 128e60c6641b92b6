#include "engine/operators/pattern_join.hpp"

#include <array>
#include <ranges>
#include "engine/backend/kernels/neighbourhood.hpp"
#include "engine/backend/kernels/pattern_kernels.hpp"
#include "engine/operators/csr_graph.hpp"
#include "engine/operators/query_runner.hpp"
#include "planner/plan/patterns.hpp"

namespace xlog {
namespace {

class PatternRun {
 public:
  PatternRun(Context& context, const Pattern& pattern, const RowBounds& ids, const Inputs& inputs, Effort& effort)
      : context_(context),
        backend_(context.backend()),
        pattern_(pattern),
        inputs_(inputs),
        ids_(ids),
        effort_(effort) {}

  Status run(Sink& out) {
    for (const auto& [ends, query] : pattern_.edges) add_edge(ends, query);
    if (std::ranges::any_of(edges_, [](const auto& entry) { return entry.second->graph.edges == 0; })) return {};
    const auto has_parallel_edges = [](const auto& entry) { return entry.second->starts != nullptr; };
    if (pattern_.label_sum && std::ranges::none_of(edges_, has_parallel_edges)) return sum_labels(out);
    if (!pattern_.counted) return visit_matches(out);

    const bool has_neighbourhoods = pattern_.shape == Pattern::Shape::Neighbourhood;
    const std::shared_ptr<Edge> first = has_neighbourhoods ? all_neighbours() : edges_.at({0, 1});
    const Graph& xy = first->graph;
    const std::uint64_t items = pattern_.shape == Pattern::Shape::Cycle ? xy.nodes : xy.edges;
    const Array<Value> counts = backend_.allocate(items, Backend::Fill::Zero);
    if (has_neighbourhoods) {
      count_in_neighbourhoods(*first, counts.get());
    } else if (pattern_.shape == Pattern::Shape::Cycle) {
      backend_.launch(cycles(counts.get()));
    } else {
      backend_.launch(triangles(counts.get()));
    }
    backend_.poll();
    return finish_counted(xy, counts.get(), items, out);
  }

 private:
  struct Edge {
    Graph graph;
    Table rows;  // Sorted. It is kept for its labels, or to be united with others.
    Array<Value> starts;
    Array<Field> fields;

    Labels labels() const {
      if (!fields) return {};
      return {rows.view(), starts.get(), graph.edges, fields.get(),
              static_cast<std::uint32_t>(rows.layout->arity() - 2)};
    }
  };

  Csr view(std::uint32_t from, std::uint32_t to) const { return edges_.at({from, to})->graph.view(); }
  std::uint32_t id_count(std::uint32_t variable) const { return static_cast<std::uint32_t>(ids_[variable].span()); }

  void add_edge(Pattern::Ends ends, const Query& query) {
    const auto twin = pattern_.same_as.find(ends);
    const bool is_known = twin != pattern_.same_as.end() && ids_[ends.first] == ids_[twin->second.first] &&
                          ids_[ends.second] == ids_[twin->second.second];
    edges_[ends] = is_known ? edges_.at(twin->second) : make_edge(ends, sorted_rows(query));
  }

  // The rows' first two columns, in the order of their layout, are the ends.
  std::shared_ptr<Edge> make_edge(Pattern::Ends ends, const Table& rows) const {
    auto edge = std::make_shared<Edge>();
    std::vector<Field> fields;
    for (const std::uint32_t column : rows.layout->order()) fields.push_back(rows.field(column));
    Table pairs = rows;
    if (fields.size() > 2) {
      edge->fields = backend_.to_backend(std::vector(fields.begin() + 2, fields.end()));
      const Expanded starts = expand(backend_, rows.count, GroupStarts{rows.view(), fields[1]}, 1);
      if (starts.count != rows.count) {
        edge->starts = starts.data;
        pairs = allocate_table(backend_, rows.layout, starts.count);
        backend_.for_each(starts.count, Gather{rows.view(), starts.data.get(), pairs.data.get()});
      }
    }
    if (fields.size() > 2 || pattern_.shape == Pattern::Shape::Neighbourhood) edge->rows = rows;
    const auto ids_of = [&](std::uint32_t end) {
      Array<NodeId> ids = backend_.allocate<NodeId>(pairs.count);
      backend_.for_each(
          pairs.count,
          UnpackColumn{
              pairs.view(), fields[end], nullptr, {ids.get(), ids_[end == 0 ? ends.first : ends.second].low, true}});
      return ids;
    };
    // Edge (0, 1) comes first, so a twin that it shares its graph with also has what it needs.
    const std::uint32_t nodes = id_count(ends.first);
    edge->graph = ends == Pattern::Ends{0, 1} || pairs.stride() != 1
                      ? Graph::from_edges(backend_, ids_of(0), ids_of(1), nodes, pairs.count)
                      : Graph::from_column(backend_, {.data = pairs.data.get(), .field = fields[0]},
                                           ids_[ends.first].low, ids_of(1), nodes, pairs.count);
    return edge;
  }

  Table sorted_rows(const Query& edge) const {
    if (const std::optional<Columns> order = as_permutation(edge)) {
      const IndexedRows& relation = *inputs_[edge.atoms[0].relation];
      return sorted_copy(backend_, relation.rows().tables(backend_), make_layout(relation.bounds(), *order));
    }
    const RowBounds bounds = context_.head_bounds(edge, inputs_);
    return sorted_copy(backend_, evaluate_query(context_, edge, inputs_, bounds)->tables(backend_),
                       make_layout(bounds));
  }

  TriangleJoin triangles(Value* counts) const {
    const Graph& xy = edges_.at({0, 1})->graph;
    return {.xs = xy.firsts.get(),
            .ys = xy.targets.get(),
            .edges = {0, xy.edges},
            .xz = view(0, 2),
            .yz = view(1, 2),
            .z_count = id_count(2),
            .counts = counts,
            .lows = {ids_[0].low, ids_[1].low, ids_[2].low},
            .labels = {edges_.at({0, 1})->labels(), edges_.at({0, 2})->labels(), edges_.at({1, 2})->labels()}};
  }

  CycleCount cycles(Value* counts) const {
    CycleCount cycles{view(0, 1), view(1, 2),  view(0, 3),
                      view(3, 2), id_count(2), {0, id_count(0)},
                      counts,     {},          {ids_[0].low, ids_[2].low, ids_[3].low}};
    if (counts != nullptr && edges_.at({0, 1}) == edges_.at({0, 3}) && edges_.at({1, 2}) == edges_.at({3, 2}))
      std::tie(cycles.per_earlier, cycles.per_path) = std::pair(2, 1);
    for (const VariablePair pair : pattern_.comparisons) {
      if (pair.left % 2 == 0) cycles.z_side = pair.left == 0 ? 1 : -1;
      if (pair.left % 2 != 0)
        std::tie(cycles.per_earlier, cycles.per_path) = std::pair(pair.comparison == Comparison::Less ? 1 : 2, 0);
    }
    return cycles;
  }

  // The union of the edges that leave the first variable.
  std::shared_ptr<Edge> all_neighbours() const {
    const SharedLayout layout = make_layout({ids_[0], ids_[1]});
    const auto differs = [&](const auto& entry) { return entry.first.first == 0 && entry.second != edges_.at({0, 1}); };
    if (std::ranges::none_of(edges_, differs)) return edges_.at({0, 1});
    std::vector<Table> parts;
    for (const auto& [ends, edge] : edges_) {
      if (ends.first == 0)
        parts.push_back(gather_tables(backend_, {&edge->rows, 1}, layout, false, edge->rows.layout->order()));
    }
    return make_edge({0, 1}, sort_owned(backend_, gather_tables(backend_, parts, layout)));
  }

  // Fills in the variables, and returns the graphs.
  std::vector<Csr> describe(NeighbourhoodCount& kernel, const Edge& neighbours) const {
    std::array<std::vector<const Edge*>, 2> distinct;  // For matrices, and for masks.
    kernel.variable_count = pattern_.variables.size();
    for (NeighbourhoodCount::Variable& variable : kernel.variables)
      std::ranges::fill(variable.matrix, NeighbourhoodCount::none);
    for (const auto& [ends, edge] : edges_) {
      if (ends.first == 0 && edge.get() == &neighbours) continue;
      std::vector<const Edge*>& known = distinct[ends.first == 0 ? 1 : 0];
      NeighbourhoodCount::Variable& variable = kernel.variables[ends.second];
      (ends.first == 0 ? variable.mask : variable.matrix[ends.first]) =
          std::ranges::find(known, edge.get()) - known.begin();
      if (std::ranges::count(known, edge.get()) == 0) known.push_back(edge.get());
    }
    for (const auto [left, right, comparison] : pattern_.comparisons) {
      const int wrong_side = comparison == Comparison::NotEqual ? 0 : left < right ? 1 : 4;
      kernel.variables[std::max(left, right)].excludes[std::min(left, right)] |=
          wrong_side | (comparison == Comparison::LessEqual ? 0 : 2);
    }
    kernel.matrices = distinct[0].size();
    kernel.masks = distinct[1].size();
    std::vector<Csr> graphs;
    for (const Edge* edge : distinct | std::views::join) graphs.push_back(edge->graph.view());
    return graphs;
  }

  // In batches of roots, whose matrices fit the caches together.
  void count_in_neighbourhoods(const Edge& neighbours, Value* counts) const {
    const Graph& graph = neighbours.graph;
    const CostModel::Patterns& model = backend_.model().patterns;
    NeighbourhoodCount kernel{.neighbours = graph.view(), .roots = graph.firsts.get(), .counts = counts};
    const Array<Csr> graphs = backend_.to_backend(describe(kernel, neighbours));
    const std::vector<std::uint32_t> offsets = backend_.to_host(graph.offsets.get(), graph.nodes + 1);
    struct Batch {
      Range edges;
      std::uint64_t words = 0;
    };
    std::vector<Batch> batches(1);
    std::vector<Value> starts(graph.nodes);
    std::uint64_t pairs = 0;
    for (NodeId root = 0; root < graph.nodes; ++root) {
      const std::uint64_t degree = offsets[root + 1] - offsets[root];
      if (degree == 0) continue;
      if (batches.back().words > model.neighbourhood_words) batches.push_back({{offsets[root]}});
      starts[root] = batches.back().words;
      batches.back().words += (kernel.matrices * degree + kernel.masks) * (divide_up(degree, 64) + 1);
      batches.back().edges.end = offsets[root + 1];
      pairs += degree * degree;
    }
    const Array<Value> placed = backend_.to_backend(starts);
    kernel.graphs = graphs.get();
    kernel.starts = placed.get();
    kernel.lane_bits = std::min(model.most_lane_bits, bit_length(pairs / graph.edges / 2));
    for (const Batch& batch : batches) {
      const Array<Value> bits = backend_.allocate(batch.words, Backend::Fill::Zero);
      kernel.edges = batch.edges;
      kernel.bits = bits.get();
      backend_.launch(kernel);
      backend_.poll();
    }
  }

  Status sum_labels(Sink& out) {
    const Pattern::LabelSum& plan = *pattern_.label_sum;
    const std::shared_ptr<Edge> first = edges_.at({0, 1});
    const std::uint64_t edges = first->graph.edges;
    const bool has_totals = plan.columns[1] || plan.columns[2];
    const Array<Value> counts = backend_.allocate((has_totals ? 2 : 1) * edges, Backend::Fill::Zero);
    TriangleJoin join = triangles(counts.get());
    LabelSum& sum = join.sum = {.totals = has_totals ? counts.get() + edges : nullptr,
                                .bias = plan.kind == Kind::Signed ? sign_bit : 0,
                                .multiplies = plan.op == Op::Multiply};
    std::size_t e = 0;
    for (const auto& [ends, edge] : edges_) {
      // A field without bits is a constant, in whatever row.
      sum.weights[e] = {{counts.get(), edges, 0, 0}, {sum.bias + (sum.multiplies ? 1 : 0)}};
      if (const std::optional<std::uint32_t> column = plan.columns[e])
        sum.weights[e] = {edge->rows.view(), edge->rows.field(edge->rows.layout->order()[*column])};
      ++e;
    }
    backend_.launch(join);
    backend_.poll();
    return finish_counted(first->graph, counts.get(), edges, out, sum);
  }

  Status finish_counted(const Graph& xy, const Value* counts, std::uint64_t items, Sink& out,
                        const LabelSum& sum = {}) {
    RowBounds bounds{ids_[0], ids_[1], Bounds::all()};
    if (sum.present()) bounds.push_back(Bounds::all());
    CountedRows kernel{counts};
    if (pattern_.shape == Pattern::Shape::Cycle) bounds.erase(bounds.begin() + 1);
    const SharedLayout layout = make_layout(bounds);
    if (pattern_.shape != Pattern::Shape::Cycle)
      kernel = {counts, xy.firsts.get(), xy.targets.get(), layout->field(0).shift, sum};
    const Expanded rows = expand(backend_, items, kernel, layout->words());
    edges_.clear();
    IndexedRows counted(backend_, bounds,
                        std::make_shared<TableRows>(Table{layout, rows.data, rows.count, false, true}));
    Inputs extended = inputs_;
    extended.push_back(&counted);
    QueryRunner rest(context_, sum.present() ? pattern_.label_sum->rest : pattern_.rest);
    rest.keep_order();
    return rest.run(extended, {out, effort_});
  }

  Control run_slice(Range slice, const Remainder& rest) const {
    if (pattern_.shape == Pattern::Shape::Cycle) {
      CycleCount paths = cycles(nullptr);
      paths.xs = slice;
      paths.paths = rest;
      return backend_.launch(paths);
    }
    TriangleJoin join = triangles(nullptr);
    join.edges = slice;
    join.matches = rest;
    return backend_.launch(join);
  }

  // A list that overflows is made again. Counting takes a fraction of that time, and is exact where nothing filters.
  std::uint64_t listed_triangles(const Sink& out) const {
    const Query& rest = pattern_.rest;
    if (pattern_.shape != Pattern::Shape::Triangle || out.form() != Operator::Scan || rest.atoms.size() != 1 ||
        !rest.negations.empty() || !rest.conditions.empty())
      return 0;
    const std::uint64_t edges = edges_.at({0, 1})->graph.edges;
    const Array<Value> counts = backend_.allocate(edges, Backend::Fill::Zero);
    backend_.launch(triangles(counts.get()));
    backend_.poll();
    return backend_.count(edges, SumValues{counts.get()}).total;
  }

  Status visit_matches(Sink& out) const {
    const Graph& xy = edges_.at({0, 1})->graph;
    const RemainderPlan rest = plan_remainder(pattern_.rest, inputs_);
    out.expect(std::max<std::uint64_t>(xy.edges, listed_triangles(out)));
    return run_slices(backend_, out, {0, pattern_.shape == Pattern::Shape::Cycle ? xy.nodes : xy.edges},
                      static_cast<double>(most_edges), false, effort_, [&](Range slice) {
                        return run_slice(slice,
                                         bind_join(context_, pattern_.rest, rest.plan, rest.sources, &out).remainder);
                      });
  }

  Context& context_;
  Backend& backend_;
  const Pattern& pattern_;
  const Inputs& inputs_;
  const RowBounds& ids_;
  Effort& effort_;
  std::map<Pattern::Ends, std::shared_ptr<Edge>> edges_;
};

}  // namespace

Status run_pattern(Context& context, const QueryPlan& plan, const Inputs& inputs, Sink& out, Effort& effort) {
  return PatternRun(context, *plan.pattern, plan.pattern_ids, inputs, effort).run(out);
}

}  // namespace xlog
