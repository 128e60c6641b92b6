#include "engine/operators/closure_graph.hpp"

#include "engine/operators/query_runner.hpp"

namespace xlog {
namespace {

// Some columns of a table, as keys in the given layout.
struct Keys {
  Table table;
  Columns columns;
  SharedLayout layout;

  bool are(const Keys& other) const {
    return table.data == other.table.data && table.count == other.table.count && table.layout == other.table.layout &&
           columns == other.columns && layout == other.layout;
  }

  Table packed(Backend& backend) const {
    if (!columns.empty()) return gather_tables(backend, {&table, 1}, layout, false, columns);
    return {layout, backend.allocate(table.count, Backend::Fill::Zero), table.count};
  }

  template <class Kernel>
  void for_each(Backend& backend, Kernel kernel) const {
    const Table rows = layout->words() == 1 ? table : packed(backend);
    std::vector<FieldMove> moves;
    moves.reserve(columns.size());
    for (std::uint32_t i = 0; i < columns.size(); ++i) moves.push_back({table.field(columns[i]), layout->field(i)});
    kernel.keys.rows = rows.view();
    const auto spilled = fill_small_array(backend, kernel.keys.moves, moves);
    backend.for_each(rows.count, kernel);
  }
};

// Sorted.
struct Pairs {
  Keys firsts;
  Keys seconds;
  Columns rest;

  std::uint64_t count() const { return firsts.table.count; }
};

class GraphBuilder {
 public:
  GraphBuilder(Context& context, const Closure& closure, const InputsOf& inputs_of)
      : context_(context), backend_(context.backend()), closure_(closure), inputs_of_(inputs_of) {
    for (const RuleQuery& seed : closure.seeds) add_if_matched(seeds_, seed);
    for (const RuleQuery& step : closure.steps) add_if_matched(steps_, step);
  }

  std::optional<ClosureGraph> build() {
    if (seeds_.empty()) return ClosureGraph{};

    const auto [source, state] = layouts();
    const Pairs seeds = pairs_of(seeds_, source, state);
    if (seeds.count() == 0) return ClosureGraph{.seed_operators = operators_};
    const auto is_too_large = [&](const Closure::Step& step) { return grows_too_much(step, seeds.count()); };
    if (std::ranges::any_of(closure_.steps, is_too_large)) return std::nullopt;
    const Pairs steps = closure_.steps.empty() ? seeds : pairs_of(steps_, state, state);
    if (seeds.count() + 2 * steps.count() >= most_edges) return std::nullopt;

    std::vector<Keys> ends{steps.firsts, steps.seconds};
    const bool shares_targets = seeds.seconds.are(steps.seconds);
    if (!shares_targets) ends.push_back(seeds.seconds);
    const Index states(backend_, distinct(ends));
    const Index sources(backend_, distinct({seeds.firsts}));
    ClosureGraph graph{sources.table(), states.table()};
    graph.steps = Graph::from_edges(backend_, number(steps.firsts, states), number(steps.seconds, states),
                                    graph.states.count, steps.count());
    graph.seed_operators = operators_;
    if (closure_.labels) {
      graph.seed_values = {seeds.firsts.table, seeds.rest};
      graph.step_values = {steps.firsts.table, steps.rest};
      graph.is_symmetric = closure_.labels->form.only_copies() && graph.sources.count == 1 &&
                           closure_.state_width() == 1 && steps.count() != 0 && shape_of(steps) == EdgeShape::Symmetric;
    }
    const Array<NodeId> targets = shares_targets ? graph.steps.targets : number(seeds.seconds, states);
    graph.seeds =
        Graph::from_edges(backend_, number(seeds.firsts, sources), targets, graph.sources.count, seeds.count());
    graph.seeds_are_steps = shares_targets && seeds.firsts.columns == steps.firsts.columns;
    return graph;
  }

 private:
  struct Part {
    const Rule* rule;
    const Query& query;
    Inputs inputs;
    RowBounds bounds;
  };

  void add_if_matched(std::vector<Part>& parts, const RuleQuery& rule) const {
    const Inputs inputs = inputs_of_(rule);
    if (std::ranges::any_of(rule.query.atoms, [&](const Atom& atom) { return inputs[atom.relation]->size() == 0; }))
      return;
    const RowBounds bounds = context_.head_bounds(rule.query, inputs);
    if (!bounds[0].empty()) parts.push_back({rule.rule, rule.query, inputs, bounds});
  }

  // Few seeds may reach few of the steps, and rounds would make only those.
  bool grows_too_much(const Closure::Step& step, std::uint64_t seeds) const {
    if (!step.multiplies && step.copies == 1) return false;
    const Inputs inputs = inputs_of_(step);
    std::uint64_t rows = 0;
    for (const Atom& atom : step.query.atoms) rows += inputs[atom.relation]->size();
    const std::uint64_t growth = backend_.model().closures.most_step_growth;
    if (step.copies > 1 && step.copies * rows > std::min(growth * growth * seeds + 4096, backend_.available() / 128))
      return true;
    if (!step.multiplies) return false;
    // A join may be costly although few of its bindings match.
    const std::uint64_t most =
        std::min(std::min(growth * rows, rows + growth * seeds) + 4096, backend_.available() / 128);
    return count_bindings(context_, step.query, inputs, 16 * most, 8.0 * static_cast<double>(most))
               .value_or(UINT64_MAX) > most;
  }

  EdgeShape shape_of(const Pairs& steps) const {
    const Part& first = steps_[0];
    if (steps_.size() == 1 && as_permutation(first.query))
      return first.inputs[first.query.atoms[0].relation]->profile().shape();
    return check_edges(backend_, Index(backend_, steps.firsts.table)).shape;
  }

  // A state's bounds hold every step, even from a state that no source reaches.
  std::pair<SharedLayout, SharedLayout> layouts() const {
    RowBounds source(closure_.source_width());
    RowBounds state(closure_.state_width());
    for (const Part& seed : seeds_) {
      widen(source, seed.bounds);
      widen(state, {seed.bounds.begin() + source.size(), seed.bounds.end()});
    }
    for (const Part& step : steps_) {
      widen(state, step.bounds);
      widen(state, {step.bounds.begin() + state.size(), step.bounds.end()});
    }
    if (closure_.steps.empty()) {
      widen(state, source);
      source = state;
    }
    return {make_layout(source), make_layout(state)};
  }

  // The rows of a part, and which of their columns make its head.
  std::pair<std::vector<Table>, Columns> rows_of(const Part& part) {
    if (const std::optional<Columns> from = as_permutation(part.query))
      return {part.inputs[part.query.atoms[0].relation]->rows().tables(backend_), *from};
    return {evaluate_query(context_, part.query, part.inputs, part.bounds, &operators_[part.rule])->tables(backend_),
            first_columns(part.query.head.size())};
  }

  // A table that is sorted the right way is used as it is.
  std::pair<Table, Columns> sorted_union(const std::vector<Part>& parts, const SharedLayout& layout) {
    std::vector<Table> pieces;
    for (const Part& part : parts) {
      const auto [tables, from] = rows_of(part);
      const bool in_order = tables.size() == 1 && tables[0].sorted && tables[0].layout->order() == from;
      if (parts.size() == 1 && in_order && !tables[0].is_bitmap) return {tables[0], from};
      pieces.push_back(gather_tables(backend_, tables, layout, false, from));
    }
    if (pieces.size() == 1) return {sort_owned(backend_, std::move(pieces[0]), false), layout->order()};
    return {sort_owned(backend_, gather_tables(backend_, std::exchange(pieces, {}), layout)), layout->order()};
  }

  Pairs pairs_of(const std::vector<Part>& parts, const SharedLayout& first, const SharedLayout& second) {
    RowBounds bounds = first->bounds();
    bounds.insert(bounds.end(), second->bounds().begin(), second->bounds().end());
    const std::size_t ends = bounds.size();
    for (const Part& part : parts) {
      bounds.resize(part.bounds.size());
      for (std::size_t c = ends; c < bounds.size(); ++c) bounds[c] = bounds[c] | part.bounds[c];
    }
    const auto [table, columns] = sorted_union(parts, make_layout(bounds));
    const auto middle = columns.begin() + first->arity();
    const auto end = columns.begin() + ends;
    return {{table, {columns.begin(), middle}, first}, {table, {middle, end}, second}, {end, columns.end()}};
  }

  // Sorted. Dense keys are marked in a bit set, which takes neither a sort nor a copy of them.
  Table distinct(const std::vector<Keys>& lists) const {
    const SharedLayout& layout = lists[0].layout;
    std::uint64_t rows = 0;
    for (const Keys& keys : lists) rows += keys.table.count;
    if (layout->words() == 1 && layout->last_key() < 64 * rows + 65536) {
      const std::uint64_t words = layout->last_key() / 64 + 1;
      const Array<Value> bits = backend_.allocate(words, Backend::Fill::Zero);
      for (const Keys& keys : lists) keys.for_each(backend_, MarkKeys{.out = bits.get()});
      const Expanded found = expand(backend_, words, ListBits{bits.get()}, 1);
      return {layout, found.data, found.count, false, true};
    }
    std::vector<Table> parts;
    parts.reserve(lists.size());
    for (const Keys& keys : lists) parts.push_back(keys.packed(backend_));
    return sort_owned(backend_, gather_tables(backend_, std::exchange(parts, {}), layout));
  }

  Array<NodeId> number(const Keys& keys, const Index& known) const {
    Array<NodeId> ids = backend_.allocate<NodeId>(keys.table.count);
    const bool has_all_keys = keys.layout->words() == 1 && keys.layout->last_key() == known.table().count - 1;
    keys.for_each(backend_, NumberKeys{.known = known.view(), .out = ids.get(), .has_all_keys = has_all_keys});
    return ids;
  }

  Context& context_;
  Backend& backend_;
  const Closure& closure_;
  const InputsOf& inputs_of_;
  std::vector<Part> seeds_;
  std::vector<Part> steps_;
  std::map<const Rule*, Operator> operators_;
};

}  // namespace

std::optional<ClosureGraph> build_closure_graph(Context& context, const Closure& closure, const InputsOf& inputs_of) {
  return GraphBuilder(context, closure, inputs_of).build();
}

}  // namespace xlog
