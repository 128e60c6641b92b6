// Runs a whole SCC whose recursion keeps a best value: by components, by a search in order of value, or in topological
// order.
#include <algorithm>
#include <cmath>

#include "engine/backend/kernels/label_kernels.hpp"
#include "engine/base/parallel.hpp"
#include "engine/operators/closure_operator.hpp"
#include "engine/operators/condensation.hpp"
#include "engine/storage/label_rows.hpp"

namespace xlog {
namespace {

constexpr double binade = 0x1p52;  // The floats from one power of two to the next.

class LabelRun final : public ClosureOperator {
 public:
  LabelRun(Backend& backend, const Closure& closure, ClosureGraph graph)
      : backend_(backend),
        member_(closure.members[0]),
        labels_(closure.labels.value_or(Closure::Labels{})),
        graph_(std::move(graph)) {
    if (graph_.seeds.edges == 0) return;
    search_ = {.steps = {graph_.steps.view(), labels_.form}, .seeds = graph_.seeds.view()};
    search_.seed_values = column(graph_.seed_values, 0, values_);
    // Without a step, its table has no such columns.
    std::uint32_t next = 0;
    const LabelForm form = graph_.steps.edges != 0 ? labels_.form : LabelForm{};
    if (form.adds) search_.steps.addends = column(graph_.step_values, next++, addends_);
    if (form.has_floor) search_.steps.floors = column(graph_.step_values, next++, values_);
    if (form.has_limit) search_.steps.limits = column(graph_.step_values, next, limits_);
  }

  const ClosureGraph& graph() const override { return graph_; }

  ClosureProfile profile() override {
    return {.sources = graph_.seeds.edges == 0 ? 0 : graph_.sources.count,
            .states = graph_.states.count,
            .steps = graph_.steps.edges,
            .has_plain_labels = bound_merits(),
            .only_shares_labels = graph_.is_symmetric,
            .threads = backend_.is_host() ? thread_count() : 1,
            .available_bytes = backend_.available(),
            .reaches = [this](double share) {
              return share == 0 ||
                     reaches_share(to_host(backend_, graph_.seeds), to_host(backend_, graph_.steps), share);
            }};
  }

  ClosureResult run(const ClosurePlan& plan) override {
    if (graph_.seeds.edges == 0) return {{}, {no_rows()}, Operator::LabelSearch};
    const Range all{0, graph_.sources.count};
    if (all.size() > plan.sources_per_slice) return {{}, {in_slices(plan.sources_per_slice)}, Operator::LabelSearch};
    const Array<Value> merits = search(all);
    const Table rows = list_labels(backend_, keys(), all, {merits.get(), graph_.states.count});
    return {{}, {std::make_shared<TableRows>(rows)}, Operator::LabelSearch};
  }

 private:
  Array<Value> search(Range sources) {
    Array<Value> merits = backend_.allocate(sources.size() * graph_.states.count, Backend::Fill::Zero);
    search_.merits = merits.get();
    search_.seeds.offsets = graph_.seeds.view().offsets + sources.begin;
    search_.seeds.nodes = sources.size();
    if (graph_.is_symmetric) {
      share_in_components();
    } else if (order_) {
      offer_in_order(*order_);
    } else {
      search_.bucket_width = bucket_width();
      backend_.launch(search_);
    }
    backend_.poll();
    return merits;
  }

  std::shared_ptr<const Rows> in_slices(std::uint64_t step) {
    std::vector<LabelSlice> slices;
    for (std::uint64_t first = 0; first < graph_.sources.count; first += step) {
      const Range sources{first, std::min(first + step, graph_.sources.count)};
      slices.push_back(LabelSlice::packed(backend_, sources, graph_.states.count, search(sources).get()));
    }
    const LabelKeys label_keys = keys();
    auto matrices = std::make_shared<LabelRows>(backend_, label_keys, std::move(slices));
    if (matrices->bytes() < matrices->size() * label_keys.states.stride() * sizeof(Value)) return matrices;
    auto listed = std::make_shared<TableRows>();
    matrices->scan(backend_, [&](const Table& rows) { listed->add(rows, rows.count); });
    return listed;
  }

  // Widens `bounds` by its values.
  ColumnView column(const ClosureGraph::Payload& payload, std::uint32_t place, Bounds& bounds) {
    const Table& rows = payload.rows;
    const std::uint32_t c = payload.columns[place];
    const Bounds own =
        rows.layout->bounds()[c].span() <= 0x1p32 ? rows.layout->bounds()[c] : measure_column(backend_, rows, c);
    bounds = bounds | own;
    if (rows.stride() == 1) return {.data = rows.data.get(), .field = rows.field(c)};
    const ColumnView view{columns_.emplace_back(backend_.allocate(rows.count)).get()};
    backend_.for_each(rows.count, UnpackColumn{rows.view(), rows.field(c), nullptr, view});
    return view;
  }

  // The least and the most by which one step makes a value worse. Either may be negative or NaN.
  std::pair<double, double> losses() const {
    if (addends_.empty()) return {0, 0};
    const auto number = [&](Value value) {
      const double addend = to_float(arithmetic::convert(Kind::Float, labels_.form.kind, value));
      return labels_.form.scales ? std::log2(addend) * binade : addend;
    };
    return labels_.form.is_max ? std::pair(-number(addends_.high), -number(addends_.low))
                               : std::pair(number(addends_.low), number(addends_.high));
  }
  double longest_step() const { return losses().second; }

  // Whether each best path has no state twice, and no value along one can wrap around. Two such paths end to end are
  // allowed for, since rounds may join them.
  bool bound_merits() {
    const auto merit = [&](Value value) { return search_.steps.merit(value); };
    Bounds& reached = search_.reached = {std::min(merit(values_.low), merit(values_.high)),
                                         std::max(merit(values_.low), merit(values_.high))};
    if (!limits_.empty() && labels_.form.is_strict && std::max(merit(limits_.low), merit(limits_.high)) == ~Value{0})
      return false;
    const auto [least_loss, most_loss] = losses();
    const bool only_worsens = least_loss >= 0 && most_loss >= 0;
    if (labels_.form.scales && !(only_worsens && has_plain_products())) return false;
    if (!only_worsens) {
      if (std::isfinite(least_loss) && std::isfinite(most_loss))
        order_ = order_topologically(to_host(backend_, graph_.steps));
      if (!order_) return false;
    }
    if (labels_.form.kind == Kind::Float) {
      reached = Bounds::all();
      return std::isfinite(to_float(values_.low)) && std::isfinite(to_float(values_.high)) &&
             (limits_.empty() || limits_.high != float_nan);
    }
    const auto steps = 2 * static_cast<double>(graph_.states.count + 1);
    const double loss = steps * std::max(most_loss, 0.0);
    const double gain = steps * std::max(-least_loss, 0.0);
    if (std::max(loss, gain) >= 0x1p63 || static_cast<Value>(loss) >= reached.low ||
        static_cast<Value>(gain) > ~reached.high)
      return false;
    reached = {reached.low - static_cast<Value>(loss), reached.high + static_cast<Value>(gain)};
    return true;
  }

  // No product can then be negative or NaN.
  bool has_plain_products() const {
    return values_.low >= from_float(0.0) &&
           (addends_.empty() || (addends_.low >= from_float(0.0) && std::isfinite(to_float(addends_.high))));
  }

  void offer_in_order(const TopologicalOrder& order) const {
    const Array<NodeId> states = backend_.to_backend(order.states);
    backend_.for_each(search_.seeds.nodes, SeedLabels{search_});
    for (std::uint32_t begin = 0; const std::uint32_t end : order.level_ends) {
      backend_.poll();
      backend_.for_each(std::uint64_t{search_.seeds.nodes} * (end - begin),
                        OfferLabels{search_.steps, states.get() + begin, end - begin, search_.merits});
      begin = end;
    }
  }

  // A GPU does better to take all states at once where no step adds.
  double bucket_width() const {
    const double degree = static_cast<double>(graph_.steps.edges + 1) / static_cast<double>(graph_.states.count);
    if (longest_step() > 0 && std::isfinite(longest_step()))
      return backend_.model().closures.bucket_width * longest_step() / 2 / degree;
    if (!backend_.is_host()) return 1e300;
    if (labels_.form.scales) return binade;
    return labels_.form.kind == Kind::Float
               ? std::max((to_float(values_.high) / 64 - to_float(values_.low) / 64), 1e-300)
               : values_.span() / 64;
  }

  void share_in_components() const {
    const Array<std::uint32_t> drops = backend_.allocate<std::uint32_t>(graph_.states.count, Backend::Fill::Zero);
    const Forest forest{drops.get()};
    backend_.for_each(graph_.steps.edges,
                      LinkNodes{forest, graph_.steps.firsts.get(), graph_.steps.targets.get(), false, true});
    backend_.for_each(graph_.seeds.edges, ShareLabels{forest, search_.steps, graph_.seeds.targets.get(),
                                                      search_.seed_values, search_.merits});
    backend_.for_each(graph_.states.count, ShareLabels{forest, search_.steps, nullptr, {}, search_.merits});
  }

  LabelKeys keys() const {
    RowBounds bounds(member_.source.size() + member_.state.size() + 1);
    const auto [low, high] =
        std::minmax({search_.steps.merit(search_.reached.low), search_.steps.merit(search_.reached.high)});
    bounds[labels_.column] = {low, high};
    const auto places = [&](const Table& keys, const Columns& columns) {
      Columns from(bounds.size(), no_column);
      for (std::uint32_t i = 0; i < columns.size(); ++i)
        from[columns[i]] = i, bounds[columns[i]] = keys.layout->bounds()[i];
      return from;
    };
    const Columns in_sources = places(graph_.sources, member_.source);
    const Columns in_states = places(graph_.states, member_.state);
    const SharedLayout layout = make_layout(bounds);
    Columns order = member_.source;
    order.insert(order.end(), member_.state.begin(), member_.state.end());
    return {gather_tables(backend_, {&graph_.sources, 1}, layout, false, in_sources),
            gather_tables(backend_, {&graph_.states, 1}, layout, false, in_states), labels_.column, labels_.form.is_max,
            order == first_columns(order.size())};
  }

  Backend& backend_;
  const Closure::Member& member_;
  Closure::Labels labels_;
  ClosureGraph graph_;
  LabelSearch search_;
  std::vector<Array<Value>> columns_;
  Bounds values_;  // Of the seeds and the floors.
  Bounds addends_;
  Bounds limits_;
  std::optional<TopologicalOrder> order_;  // Where a step may make a value better.
};

}  // namespace

std::unique_ptr<ClosureOperator> make_label_search(Backend& backend, const Closure& closure, ClosureGraph graph) {
  return std::make_unique<LabelRun>(backend, closure, std::move(graph));
}

}  // namespace xlog
