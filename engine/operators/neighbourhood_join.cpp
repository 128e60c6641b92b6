#include "engine/operators/neighbourhood_join.hpp"

#include <algorithm>
#include <array>
#include <ranges>

#include "engine/backend/kernels/neighbourhood.hpp"
#include "engine/operators/continuation.hpp"
#include "engine/operators/csr_graph.hpp"

namespace xlog {
namespace {

static_assert(Neighbourhood::most_variables + Neighbourhood::most_labels + 1 <= NeighbourhoodJoin::Listing::most_words);

class NeighbourhoodRun {
 public:
  NeighbourhoodRun(Context& context, const QueryPlan& plan, const Inputs& inputs, Output out)
      : backend_(context.backend()),
        plan_(*plan.neighbourhood),
        inputs_(inputs),
        ids_(plan.ids[0]),
        rest_(context, plan_.rest, inputs, out) {
    RowBounds bounds(plan_.given.size(), ids_);
    for (const auto& [edge, column] : plan_.labels)
      bounds.push_back(inputs[plan_.edges.at(edge).atom.relation]->bounds()[column]);
    if (plan_.counts()) bounds.push_back(Bounds::all());
    layout_ = make_layout(bounds);
  }

  Status run() {
    for (const auto& [ends, edge] : plan_.edges) edges_[ends] = &edge_of(edge);
    const Edge neighbours = all_neighbours();
    const Graph& graph = neighbours.graph;
    const Array<NodeId> roots = neighbours.index.narrow_keys(backend_, neighbours.first_column(), ids_.low);
    NeighbourhoodJoin kernel{.neighbours = graph.view(), .roots = roots.get()};
    const Array<Csr> graphs = backend_.to_backend(describe(kernel, graph));
    kernel.graphs = graphs.get();
    const auto [batches, starts] = place_matrices(kernel);
    kernel.starts = starts.get();

    const bool lists = plan_.listed > 2;
    const Array<Value> counts = backend_.allocate(lists ? 0 : graph.edges, Backend::Fill::Zero);
    kernel.counts = counts.get();
    for (const Batch& batch : batches) {
      const Array<Value> bits = backend_.allocate(batch.words, Backend::Fill::Zero);
      kernel.edges = batch.edges;
      kernel.bits = bits.get();
      if (!lists) launch(kernel);
      if (const Status status = lists ? list(kernel, batch.words) : Status{}; !status.done()) return status;
    }
    if (lists) return {};
    const Expanded rows = expand(
        backend_, graph.edges, CountedRows{counts.get(), roots.get(), graph.targets.get(), layout_->field(0).shift}, 2);
    return rest_.run({layout_, rows.data, rows.count, false, true});
  }

 private:
  struct Edge {
    Index index;
    Graph graph;

    std::uint32_t first_column() const { return index.table().layout->order()[0]; }
  };

  // Of whole roots, whose matrices fit the caches together.
  struct Batch {
    Range edges;
    std::uint64_t words = 0;
  };

  Edge make_edge(const Index& index) const { return {index, Graph::from_index(backend_, index, ids_, ids_.low)}; }

  const Edge& edge_of(const Neighbourhood::Edge& edge) {
    IndexedRows* rows = inputs_[edge.atom.relation];
    Columns order = edge.ends;
    for (const std::uint32_t c : first_columns(rows->bounds().size())) {
      if (std::ranges::count(order, c) == 0) order.push_back(c);
    }
    if (order == Columns{1, 0} && rows->profile().shape() == EdgeShape::Symmetric) order = {0, 1};
    const auto known = distinct_.find({rows, order});
    if (known != distinct_.end()) return known->second;
    return distinct_.emplace(std::pair(rows, order), make_edge(rows->index({order})[0])).first->second;
  }

  // The union of the edges that leave the centre.
  Edge all_neighbours() const {
    std::vector<const Edge*> leaving;
    for (const auto& [ends, edge] : edges_) {
      if (ends.first == 0 && std::ranges::count(leaving, edge) == 0) leaving.push_back(edge);
    }
    if (leaving.size() == 1) return *leaving[0];
    const SharedLayout layout = make_layout({ids_, ids_});
    std::vector<Table> parts;
    for (const Edge* edge : leaving) {
      const Table& rows = edge->index.table();
      const Columns& order = rows.layout->order();
      parts.push_back(gather_tables(backend_, {&rows, 1}, layout, false, {order[0], order[1]}));
    }
    return make_edge({backend_, sort_owned(backend_, gather_tables(backend_, parts, layout))});
  }

  // Fills in the variables, and returns the graphs.
  std::vector<Csr> describe(NeighbourhoodJoin& kernel, const Graph& neighbours) const {
    std::array<std::vector<const Edge*>, 2> used;  // For matrices, and for masks.
    kernel.variable_count = plan_.variables.size();
    for (NeighbourhoodJoin::Variable& variable : kernel.variables)
      std::ranges::fill(variable.matrix, NeighbourhoodJoin::none);
    for (const auto& [ends, edge] : edges_) {
      if (ends.first == 0 && edge->graph.offsets == neighbours.offsets) continue;
      std::vector<const Edge*>& known = used[ends.first == 0 ? 1 : 0];
      NeighbourhoodJoin::Variable& variable = kernel.variables[ends.second];
      (ends.first == 0 ? variable.mask : variable.matrix[ends.first]) = std::ranges::find(known, edge) - known.begin();
      if (std::ranges::count(known, edge) == 0) known.push_back(edge);
    }
    for (const auto [left, right, comparison] : plan_.comparisons) {
      const int wrong_side = comparison == Comparison::NotEqual ? 0 : left < right ? 1 : 4;
      kernel.variables[std::max(left, right)].excludes[std::min(left, right)] |=
          wrong_side | (comparison == Comparison::LessEqual ? 0 : 2);
    }
    kernel.matrices = used[0].size();
    kernel.masks = used[1].size();
    std::vector<Csr> graphs;
    for (const Edge* edge : used | std::views::join) graphs.push_back(edge->graph.view());
    return graphs;
  }

  // Also chooses how many lanes share an edge. Returns the batches, and where each root's matrices start in its own.
  std::pair<std::vector<Batch>, Array<Value>> place_matrices(NeighbourhoodJoin& kernel) const {
    const CostModel::Neighbourhoods& model = backend_.model().neighbourhoods;
    const Csr& graph = kernel.neighbours;
    const std::vector<std::uint32_t> offsets = backend_.to_host(graph.offsets, graph.nodes + 1);
    // A listing has two more words for each item.
    const std::uint64_t item_words = plan_.listed > 2 ? 2 << model.most_lane_bits : 0;
    std::vector<Batch> batches(1);
    std::vector<Value> starts(graph.nodes);
    std::uint64_t pairs = 0;
    for (NodeId root = 0; root < graph.nodes; ++root) {
      const std::uint64_t degree = offsets[root + 1] - offsets[root];
      if (degree == 0) continue;
      if (batches.back().words + batches.back().edges.size() * item_words / 8 > model.most_words)
        batches.push_back({{offsets[root]}});
      starts[root] = batches.back().words;
      batches.back().words += (kernel.matrices * degree + kernel.masks) * (divide_up(degree, 64) + 1);
      batches.back().edges.end = offsets[root + 1];
      pairs += degree * degree;
    }
    kernel.lane_bits = std::min(model.most_lane_bits, bit_length(pairs / graph.edges / 2));
    return {batches, backend_.to_backend(starts)};
  }

  void launch(const NeighbourhoodJoin& kernel) const {
    backend_.launch(kernel);
    backend_.poll();
  }

  // Fills in where the labels of each edge begin.
  std::vector<NeighbourhoodJoin::Label> describe_labels(NeighbourhoodJoin::Listing& listing) const {
    std::vector<NeighbourhoodJoin::Label> labels;
    for (const auto& [ends, column] : plan_.labels) {
      const Table& rows = edges_.at(ends)->index.table();
      labels.push_back({rows.view(), rows.field(column), layout_->field(plan_.given.size() + labels.size())});
    }
    for (std::uint32_t to = 1; to < plan_.listed; ++to) {
      for (std::uint32_t from = 0; from <= to; ++from) {
        listing.first_label[to][from] = std::ranges::count_if(plan_.labels, [&](const Neighbourhood::Label& label) {
          return std::pair(label.edge.second, label.edge.first) < std::pair(to, from);
        });
      }
    }
    return labels;
  }

  // What leads a listing from a one of its matrices to the labels of that edge.
  struct LabelPaths {
    Array<NeighbourhoodJoin::Label> labels;
    Array<Value> ranks;
    Array<std::uint32_t> places;
  };

  LabelPaths locate_labels(NeighbourhoodJoin& kernel, std::uint64_t words) const {
    if (plan_.labels.empty()) return {};
    LabelPaths paths{backend_.to_backend(describe_labels(kernel.listing)), backend_.allocate(words)};
    const RankOnes ranking{kernel.bits, paths.ranks.get()};
    const Counted ones = backend_.count(words, ranking);
    backend_.write(words, ranking, ones);
    paths.places = backend_.allocate<std::uint32_t>(ones.total);
    kernel.listing.labels = paths.labels.get();
    kernel.listing.ranks = paths.ranks.get();
    kernel.listing.places = paths.places.get();
    backend_.for_each(kernel.items(), LocateEdges{kernel});
    return paths;
  }

  // The bindings of the listed variables are counted first, and then go through the rest a window at a time.
  Status list(NeighbourhoodJoin kernel, std::uint64_t words) {
    const Array<Value> sizes = backend_.allocate(kernel.items(), Backend::Fill::Zero);
    const Array<Value> starts = backend_.allocate(kernel.items());
    kernel.counts = sizes.get();
    kernel.counts_items = true;
    kernel.variable_count = plan_.listed;
    launch(kernel);
    const PrefixSums sums{sizes.get(), starts.get()};
    const Counted counted = backend_.count(kernel.items(), sums);
    backend_.write(kernel.items(), sums, counted);

    kernel.variable_count = plan_.variables.size();
    NeighbourhoodJoin::Listing& listing =
        kernel.listing = {.words = layout_->words(), .variables = plan_.listed, .starts = starts.get()};
    for (std::uint32_t c = 0; c < plan_.given.size(); ++c) listing.fields[plan_.given[c]] = layout_->field(c);
    const LabelPaths paths = locate_labels(kernel, words);
    Status status;
    for (Range& window = listing.window; window.end < counted.total && status.done();) {
      window = {window.end, std::min(window.end + listed_at_once(backend_, *layout_), counted.total)};
      Table rows = allocate_table(backend_, layout_, window.size());
      rows.may_repeat = true;
      listing.rows = rows.data.get();
      launch(kernel);
      status = rest_.run(rows);
    }
    return status;
  }

  Backend& backend_;
  const Neighbourhood& plan_;
  const Inputs& inputs_;
  Bounds ids_;
  Continuation rest_;
  SharedLayout layout_;  // Of the rest's root.
  std::map<std::pair<const IndexedRows*, Columns>, Edge> distinct_;
  std::map<Neighbourhood::Ends, const Edge*> edges_;
};

}  // namespace

Status run_neighbourhood(Context& context, const QueryPlan& plan, const Inputs& inputs, Output out) {
  return NeighbourhoodRun(context, plan, inputs, out).run();
}

}  // namespace xlog
