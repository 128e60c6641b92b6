#include "engine/operators/closure_operator.hpp"

#include <future>

#include "engine/operators/bound_join.hpp"
#include "engine/operators/closure_graph.hpp"
#include "engine/operators/condensation.hpp"
#include "engine/operators/islands.hpp"
#include "engine/storage/closure_rows.hpp"

namespace xlog {
namespace {

class ClosureRun final : public ClosureOperator {
 public:
  ClosureRun(Context& context, const Closure& closure, ClosureGraph graph, InputsOf inputs_of)
      : context_(context),
        backend_(context.backend()),
        closure_(closure),
        graph_(std::move(graph)),
        inputs_of_(std::move(inputs_of)) {}

  const ClosureGraph& graph() const override { return graph_; }

  ClosureProfile profile() override {
    return {.sources = graph_.sources.count,
            .states = graph_.states.count,
            .steps = graph_.steps.edges,
            .available_bytes = backend_.available(),
            .reaches = [this](double share) {
              return share == 0 ||
                     (!trial_is_sparse(share) && reaches_share(to_host(backend_, graph_.seeds), host_steps(), share));
            }};
  }

  ClosureResult run(const ClosurePlan& plan) override {
    if (graph_.seeds.edges == 0) return {{}, {closure_.members.size(), no_rows()}};
    if (plan.tries_islands) {
      if (std::optional<ClosureResult> result = by_islands()) return std::move(*result);
    }
    graph_.steps.firsts = nullptr;
    if (plan.tries_shared_columns) {
      if (std::optional<ClosureResult> result = by_shared_columns(host_steps())) return std::move(*result);
    }
    if (closure_.guard) bind_guard(closure_.guard->query, inputs_of_(*closure_.guard));
    if (plan.operators[0] == Operator::BitClosure) {
      if (plan.excess > 1) return {Status::needs_memory(plan.excess)};
      if (std::optional<ClosureResult> result = by_bits(host_steps())) return std::move(*result);
    }
    XLOG_ASSERT(std::ranges::count(plan.operators, Operator::SearchClosure) != 0);
    return search(plan.searches_into_bits);
  }

 private:
  // A row of source bits for each state, or for each component.
  struct Bits {
    Array<Value> words;
    Array<NodeId> row_of;
    std::uint64_t row_words = 0;
  };

  static std::uint64_t words_for(std::uint64_t columns) { return divide_up(columns, 1024) * 16; }
  std::uint64_t row_words() const { return words_for(graph_.sources.count); }

  // Many steps are slow to bring to the host for reaches_share(), so a few sources are first searched where they are.
  bool trial_is_sparse(double share) const {
    constexpr std::uint32_t windows = 4;
    constexpr std::uint32_t width = 8;
    if (graph_.steps.edges < backend_.model().closures.least_probed_steps || graph_.seeds.nodes <= width) return false;
    const double enough = share * windows * width * static_cast<double>(graph_.states.count);
    double reached = 0;
    for (std::uint32_t window = 0; window < windows && reached < enough; ++window) {
      Csr seeds = graph_.seeds.view();
      seeds.offsets += mix(window + 1) % (seeds.nodes - width);
      seeds.nodes = width;
      const Array<const NodeId*> lists = backend_.allocate<const NodeId*>(width);
      const Array<std::uint32_t> lengths = backend_.allocate<std::uint32_t>(width, Backend::Fill::Zero);
      std::vector<std::shared_ptr<void>> storage;
      backend_.launch(
          SourceSearch{seeds, graph_.steps.view(), {.lists = lists.get(), .lengths = lengths.get()}, {}, &storage});
      backend_.poll();
      for (const std::uint32_t length : backend_.to_host(lengths.get(), width)) reached += length;
    }
    return reached < enough;
  }

  const HostGraph& host_steps() {
    return host_steps_ ? *host_steps_ : host_steps_.emplace(to_host(backend_, graph_.steps));
  }

  std::optional<ClosureResult> by_islands() const {
    const std::vector<std::uint64_t> firsts = first_states();
    const std::optional<ClosedIslands> islands = close_islands(backend_, graph_, firsts);
    if (!islands) return std::nullopt;
    ClosureResult result{.rows = {closure_.members.size(), no_rows()}};
    for (std::size_t m = 0; m < closure_.members.size(); ++m) {
      if (firsts[m] == firsts[m + 1]) continue;
      const auto [sources, states] = sides_of(closure_.members[m]);
      ClosureRows::Side slots = in_columns(states, islands->states.get(), 64 * std::uint64_t{islands->row_words});
      slots.ascends = false;
      const ClosureView view{islands->rows[m].get(), islands->row_words, nullptr, islands->starts.get()};
      result.rows[m] = std::make_shared<ClosureRows>(
          backend_, view, sources, slots, std::vector<std::shared_ptr<void>>{islands->rows[m], islands->starts});
    }
    return result;
  }

  std::optional<ClosureResult> by_bits(const HostGraph& steps) const {
    const Condensation condensation = condense(steps);
    Bits bits;
    if (const Array<Value> admitted = closure_.guard ? unless_negated(*closure_.guard) : nullptr) {
      bits = seeded(graph_.states.count, nullptr);
      if (!propagate(bits, schedule_sweeps(steps, condensation), admitted.get())) return std::nullopt;
    } else {
      bits = seeded(condensation.level.size(), backend_.to_backend(condensation.component));
      propagate(bits, condensation.schedule, nullptr);
      if (closure_.guard && !apply_guard(bits, steps, condensation)) return std::nullopt;
    }
    const ClosureView view{.bits = bits.words.get(), .row_words = row_words(), .row_of = bits.row_of.get()};
    return ClosureResult{{}, member_rows(view, false, {bits.words, bits.row_of}), Operator::BitClosure};
  }

  // Nothing, unless the matrix gets much narrower, and is then full enough.
  std::optional<ClosureResult> by_shared_columns(const HostGraph& steps) const {
    const CostModel::Closures& model = backend_.model().closures;
    const HostGraph seeds = to_host(backend_, graph_.seeds);
    const SharedColumns shared = share_columns(seeds, steps);
    const double narrowing = static_cast<double>(graph_.sources.count) / static_cast<double>(shared.width);
    const std::uint64_t words = words_for(shared.width);
    if (narrowing < model.least_narrowing || steps.nodes() * words * sizeof(Value) > backend_.available() / 2 ||
        !reaches_share(seeds, steps, model.least_share_for_bits / narrowing))
      return std::nullopt;
    const Condensation condensation = condense(steps);
    const Bits bits = seeded(condensation.level.size(), backend_.to_backend(condensation.component),
                             backend_.to_backend(shared.column_of_seed).get(), words);
    propagate(bits, condensation.schedule, nullptr);
    const Array<NodeId> firsts = backend_.to_backend(shared.first_of_state);
    const ClosureView view{bits.words.get(), words, bits.row_of.get(), firsts.get()};
    return ClosureResult{
        {}, member_rows(view, false, {bits.words, bits.row_of, firsts}, &shared), Operator::BitClosure};
  }

  Bits seeded(std::uint64_t rows, Array<NodeId> row_of) const {
    return seeded(rows, std::move(row_of), graph_.seeds.firsts.get(), row_words());
  }

  Bits seeded(std::uint64_t rows, Array<NodeId> row_of, const NodeId* column_of_seed, std::uint64_t words) const {
    Bits bits{backend_.allocate(rows * words, Backend::Fill::Zero), std::move(row_of), words};
    const Graph& seeds = graph_.seeds;
    backend_.for_each(seeds.edges,
                      SeedBits{column_of_seed, seeds.targets.get(), bits.row_of.get(), words, bits.words.get()});
    return bits;
  }

  bool propagate(const Bits& bits, const Schedule& schedule, const Value* admitted) const {
    const Array<Propagation::Edge> edges = backend_.to_backend(schedule.edges);
    const Array<std::uint32_t> level_ends = backend_.to_backend(schedule.level_ends);
    const Array<std::uint32_t> repeats_from = backend_.to_backend(schedule.repeats_from);
    const Control control = backend_.launch(Propagation{bits.words.get(), bits.row_words, edges.get(), level_ends.get(),
                                                        static_cast<std::uint32_t>(schedule.level_ends.size()),
                                                        static_cast<std::uint32_t>(schedule.edges.size()), admitted,
                                                        repeats_from.get(), closure_.guards_origin});
    backend_.poll();
    return control.stop == 0;
  }

  // A guard that only negates the whole pair need not be asked: its rows are the bits to leave out. Null for any other.
  Array<Value> unless_negated(const RuleQuery& guard) const {
    const Query& query = guard.query;
    if (query.atoms.size() != 1 || query.negations.size() != 1 || !query.conditions.empty() ||
        graph_.sources.stride() + graph_.states.stride() != 2)
      return nullptr;
    const std::optional<Columns> from = as_permutation({.head = query.atoms[0].terms, .atoms = query.negations});
    const IndexedRows& negated = *inputs_of_(guard)[query.negations[0].relation];
    const std::uint64_t words = graph_.states.count * row_words();
    if (!from || negated.size() == 0 || (negated.rows().compact() && negated.size() > words)) return nullptr;

    Array<Value> admitted = backend_.allocate(words);
    backend_.for_each(words, FillWords{~Value{0}, admitted.get()});
    negated.scan([&](const Table& table) {
      const Table rows = expand_bitmaps(backend_, table);
      RejectPairs kernel{.sides = {{rows.view()}, {rows.view()}},
                         .known = {graph_.sources.view(), graph_.states.view()},
                         .row_words = row_words(),
                         .out = admitted.get()};
      std::array<Array<FieldMove>, 2> spilled;
      auto column = from->begin();
      for (const int side : {0, 1}) {
        const Table& keys = side == 0 ? graph_.sources : graph_.states;
        std::vector<FieldMove> moves(keys.layout->arity());
        for (std::uint32_t c = 0; c < moves.size(); ++c) moves[c] = {rows.field(*column++), keys.field(c)};
        spilled[side] = fill_small_array(backend_, kernel.sides[side].moves, moves);
      }
      backend_.for_each(rows.count, kernel);
    });
    return admitted;
  }

  GuardFilter::Tally tally(const GuardFilter& filter) const {
    const Control control = backend_.launch(filter);
    return {control.scheduling[0], control.scheduling[1]};
  }

  // The unguarded closure holds every pair that the guard can be asked about. False if a search would do better: one
  // never gets to most of these pairs where the guard rejects many.
  bool apply_guard(Bits& bits, const HostGraph& steps, const Condensation& condensation) const {
    GuardFilter filter{guard_, bits.words.get(), bits.row_of.get(), row_words(), 61};
    const GuardFilter::Tally sample = tally(filter);
    if (static_cast<double>(sample.rejected) >
        backend_.model().closures.most_rejected_share * static_cast<double>(sample.asked))
      return false;
    const Array<Value> admitted = backend_.allocate(graph_.states.count * row_words(), Backend::Fill::Zero);
    filter.stride = 1;
    filter.admitted = admitted.get();
    // The host has nothing else to do while a device filters.
    const bool beside = sample.rejected != 0 && !backend_.is_host();
    std::future<Schedule> sweeps = std::async(beside ? std::launch::async : std::launch::deferred, schedule_sweeps,
                                              std::cref(steps), std::cref(condensation));
    const GuardFilter::Tally all = tally(filter);
    backend_.poll();
    if (all.rejected == 0) return true;
    bits = {};
    bits = seeded(graph_.states.count, nullptr);
    return propagate(bits, sweeps.get(), admitted.get());
  }

  void bind_guard(const Query& query, const Inputs& inputs) {
    std::vector<Field> fields;
    for (const Table* side : {&graph_.sources, &graph_.states}) {
      for (std::uint32_t c = 0; c < side->layout->arity(); ++c) fields.push_back(side->field(c));
    }
    guard_ = {.on_origin = closure_.guards_origin,
              .sources = graph_.sources.view(),
              .states = graph_.states.view(),
              .source_columns = static_cast<std::uint32_t>(closure_.source_width())};
    const RemainderPlan plan = plan_remainder(query, inputs);
    if (set_comparison(plan.plan, fields)) return;
    guard_join_ = bind_join(context_, query, plan.plan, plan.sources, nullptr);
    guard_fields_ = backend_.to_backend(fields);
    guard_.rest = guard_join_.remainder;
    guard_.fields = guard_fields_.get();
    guard_.columns = fields.size();
  }

  // False unless the guard is one comparison between the source and the state.
  bool set_comparison(const JoinPlan& plan, const std::vector<Field>& fields) {
    if (plan.steps.size() != 1 || plan.steps[0].action != Step::Action::Compare) return false;
    const std::vector<Access::Column>& columns = plan.accesses[0].columns;
    const auto left = std::ranges::find(columns, plan.steps[0].a, &Access::Column::reg);
    const auto right = std::ranges::find(columns, plan.steps[0].b, &Access::Column::reg);
    if (left == columns.end() || right == columns.end()) return false;
    const auto [source, state] = std::minmax(left->column, right->column);
    if (source >= guard_.source_columns || state < guard_.source_columns) return false;
    guard_.source_first = left->column == source;
    guard_.comparison = plan.steps[0].comparison;
    guard_.of_source = fields[source];
    guard_.of_state = fields[state];
    return guard_.compares = true;
  }

  ClosureResult search(bool into_bits) const {
    ClosureView result;
    std::vector<std::shared_ptr<void>> storage;
    const auto keep = [&](const auto& array) {
      storage.push_back(array);
      return array.get();
    };
    const std::uint64_t sources = graph_.sources.count;
    if (into_bits) {
      result.row_words = divide_up(graph_.states.count, 64);
      result.bits = keep(backend_.allocate(sources * result.row_words, Backend::Fill::Zero));
    } else {
      result.lists = keep(backend_.allocate<const NodeId*>(sources));
      result.lengths = keep(backend_.allocate<std::uint32_t>(sources, Backend::Fill::Zero));
    }
    backend_.launch(SourceSearch{graph_.seeds.view(), graph_.steps.view(), result, guard_, &storage});
    backend_.poll();
    return {{}, member_rows(result, true, storage)};
  }

  // States are sorted by their tags. Entry m is the first of member m.
  std::vector<std::uint64_t> first_states() const {
    const Table& states = graph_.states;
    if (!closure_.tagged()) return {0, states.count};
    const std::vector<Value> keys = backend_.to_host(states.data.get(), states.count * states.stride());
    std::vector<std::uint64_t> firsts;
    for (Value tag = 0; tag <= closure_.members.size(); ++tag) {
      firsts.push_back(xlog::search<std::uint64_t>(
          0, states.count, [&](std::uint64_t id) { return states.field(0).get(&keys[id * states.stride()]) < tag; }));
    }
    return firsts;
  }

  // The members share the bits or lists, and each reads its own states.
  std::vector<std::shared_ptr<const Rows>> member_rows(const ClosureView& view, bool sources_are_majors,
                                                       const std::vector<std::shared_ptr<void>>& storage,
                                                       const SharedColumns* shared = nullptr) const {
    const std::vector<std::uint64_t> firsts = first_states();
    std::vector<std::shared_ptr<const Rows>> result;
    for (std::size_t m = 0; m < closure_.members.size(); ++m) {
      auto [sources, states] = sides_of(closure_.members[m]);
      states.ids = {firsts[m], firsts[m + 1]};
      if (shared != nullptr) sources = in_columns(sources, backend_.to_backend(shared->sources).get(), shared->width);
      if (!sources_are_majors) std::swap(sources, states);
      if (firsts[m] == firsts[m + 1]) {
        result.push_back(std::make_shared<TableRows>());
      } else {
        auto rows = std::make_shared<ClosureRows>(backend_, view, sources, states, storage);
        rows->offer_bitmaps(backend_);
        result.push_back(std::move(rows));
      }
    }
    return result;
  }

  // The side in that order, of which a row of bits has `width` neighbours.
  ClosureRows::Side in_columns(const ClosureRows::Side& side, const Value* order, std::uint64_t width) const {
    const Table rows = allocate_table(backend_, side.rows.layout, side.rows.count);
    backend_.for_each(rows.count, Gather{side.rows.view(), order, rows.data.get()});
    return {rows, {0, width}, false, side.columns};
  }

  // The sources and the states, each in the member's own columns.
  std::pair<ClosureRows::Side, ClosureRows::Side> sides_of(const Closure::Member& member) const {
    const auto outside_source = [&](std::uint32_t c) { return std::ranges::count(member.source, c) == 0; };
    RowBounds bounds(member.source.size() + std::ranges::count_if(member.state, outside_source));
    const auto places = [&](const Table& keys, const Columns& columns, std::uint32_t first) {
      Columns from(bounds.size(), no_column);
      for (std::uint32_t i = 0; i < columns.size(); ++i) {
        from[columns[i]] = first + i;
        bounds[columns[i]] = keys.layout->bounds()[first + i];
      }
      return from;
    };
    const Columns in_sources = places(graph_.sources, member.source, 0);
    const Columns in_states = places(graph_.states, member.state, closure_.tagged() ? 1 : 0);
    const SharedLayout layout = make_layout(bounds);
    const auto side = [&](const Table& keys, const Columns& from, bool leads) {
      Columns own = first_columns(from.size());
      std::erase_if(own, [&](std::uint32_t c) { return from[c] == no_column; });
      return ClosureRows::Side{gather_tables(backend_, {&keys, 1}, layout, false, from), {0, keys.count}, leads, own};
    };
    return {side(graph_.sources, in_sources, in_sources[0] == 0), side(graph_.states, in_states, member.state[0] == 0)};
  }

  Context& context_;
  Backend& backend_;
  const Closure& closure_;
  ClosureGraph graph_;
  InputsOf inputs_of_;
  std::optional<HostGraph> host_steps_;
  Guard guard_;
  BoundJoin guard_join_;
  Array<Field> guard_fields_;
};

}  // namespace

std::unique_ptr<ClosureOperator> prepare_closure(Context& context, const Closure& closure, InputsOf inputs_of) {
  std::optional<ClosureGraph> graph = build_closure_graph(context, closure, inputs_of);
  if (graph && closure.labels) return make_label_search(context.backend(), closure, std::move(*graph));
  return graph ? std::make_unique<ClosureRun>(context, closure, std::move(*graph), std::move(inputs_of)) : nullptr;
}

}  // namespace xlog
