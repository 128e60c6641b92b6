#include "engine/operators/query_runner.hpp"

#include <algorithm>
#include <deque>
#include <utility>

#include "engine/base/monitor.hpp"
#include "engine/operators/bound_join.hpp"
#include "engine/operators/cycle_join.hpp"
#include "engine/operators/join_batch.hpp"
#include "engine/operators/neighbourhood_join.hpp"
#include "engine/operators/product.hpp"
#include "engine/operators/set_merger.hpp"
#include "engine/operators/streamed_join.hpp"

namespace xlog {
namespace {

// Errors multiply along a long body, and what an inequality lets through is only guessed.
bool is_hard_to_estimate(const Query& query) {
  return query.atoms.size() > 3 || std::ranges::any_of(query.conditions, [](const Condition& condition) {
           return condition.comparison == Comparison::Less || condition.comparison == Comparison::LessEqual;
         });
}

// Below this, a size makes no difference to a plan.
constexpr std::uint64_t least_planned_rows = 32;

bool has_plain_rows(const IndexedRows* input) { return !input->rows().compact() && !input->rows().is_bitmap(); }

bool same_half(const Query& a, const Query& b) {
  return a.head == b.head && a.atoms == b.atoms && a.negations == b.negations && a.conditions == b.conditions &&
         a.root == b.root && a.uncounted == b.uncounted;
}

}  // namespace

QueryRunner::QueryRunner(Context& context, Query query, bool incremental)
    : context_(context),
      query_(std::move(query)),
      incremental_(incremental),
      op_(plain_join(query_, context.backend().model())) {}
QueryRunner::QueryRunner(QueryRunner&&) noexcept = default;
QueryRunner::~QueryRunner() = default;

std::uint64_t QueryRunner::bytes() const {
  return halves_ ? (halves_->part ? halves_->part->bytes() : 0) + halves_->first.bytes() + halves_->second.bytes() : 0;
}

double QueryRunner::work() const { return work_->steps + (merger_ ? merger_->merged_work() : 0); }

bool QueryRunner::has_empty_input(const Inputs& inputs) const {
  return std::ranges::any_of(query_.atoms, [&](const Atom& atom) { return inputs[atom.relation]->size() == 0; });
}

void QueryRunner::prepare(const Inputs& inputs, const Sink& out) {
  if (has_empty_input(inputs)) return;
  plan(inputs, out);
  runs_split_ = splits(inputs);
  prepare_indexes(inputs, runs_split_);
}

Status QueryRunner::run(const Inputs& inputs, Output out) {
  if (has_empty_input(inputs)) return {};
  out.sink.expect(0);
  if (!may_merge_sets(plan(inputs, out.sink)) || !may_merge_sets_ || !out.sink.takes_repeats())
    return run_plainly(inputs, out);
  if (!merger_) merger_ = std::make_unique<SetMerger>(context_.backend().model());
  return merger_->run(*this, inputs, out);
}

Status QueryRunner::run_plainly(const Inputs& inputs, Output out) {
  for (;;) {
    plan(inputs, out.sink);
    const bool may_give_up = has_rivals(inputs);
    const bool is_surprising =
        is_hard_to_estimate(query_) || work_->steps > context_.backend().model().trials.surprise * estimated_work_;
    if (may_give_up && is_surprising && work_->steps + expected_work(inputs) > allowance(inputs)) {
      if (const Status status = try_rivals(inputs, out, 0); !status.done()) return status;
      continue;
    }

    const double most = std::max(allowance(inputs), context_.backend().model().trials.surprise * expected_work(inputs));
    Effort effort = may_give_up ? out.effort.part(most) : Effort{.limit = out.effort.left()};
    estimated_work_ += expected_work(inputs);
    const std::optional<std::uint32_t> column = slicing_column(inputs);
    const Output counted{out.sink, effort, out.batch};
    Status status = column ? run_by_groups(*column, inputs, counted) : run_plan(inputs, counted);
    work_->steps += static_cast<double>(effort.work);
    out.effort.add(effort);
    const bool has_ids_now = status.code == Status::Code::NeedsIds && context_.dictionary().grow();
    if (has_ids_now || (status.code == Status::Code::OverLimit && out.effort.left() != 0)) {
      status = has_ids_now ? Status{} : try_rivals(inputs, out, static_cast<double>(effort.work));
      if (status.done() && !out.sink.takes_repeats()) out.sink.discard();
      if (status.done())
        status = Status::full(out.sink.takes_repeats() ? Status::Redo::Query : Status::Redo::AllQueries);
    }
    if (!status.asks_for(Status::Redo::Query)) return status;
  }
}

bool QueryRunner::is_stale(const Inputs& inputs, const Sink& out) const {
  if (planned_forms_.empty() || planned_forms_[0].has_value() != out.takes_bitmaps()) return true;
  const std::uint64_t growth = query_.atoms.size() > 1 ? context_.backend().model().joins.replan_growth : 0;
  for (std::size_t a = 0; a < query_.atoms.size(); ++a) {
    const IndexedRows& input = *inputs[query_.atoms[a].relation];
    if (input.rows().bitmap_column() != planned_forms_[a + 1] ||
        (growth != 0 && input.size() > growth * planned_sizes_[a]))
      return true;
  }
  return false;
}

void QueryRunner::keep_order() {
  may_try_ = false;
  if (!halves_) return;
  halves_->first.keep_order();
  halves_->second.keep_order();
}

void QueryRunner::expect_other_rows() {
  has_other_rows_ = plan_ != nullptr;
  if (!halves_) return;
  halves_->first.expect_other_rows();
  halves_->second.expect_other_rows();
}

// The order serves as long as the sizes are much the same. So does the compiled join, unless it took something for
// granted: that a sum cannot wrap, that counts fit a word, or what a rewrite or a join on lists found in the rows.
void QueryRunner::review_plan(const Inputs& inputs, const Sink& out) {
  const std::uint64_t growth = context_.backend().model().joins.replan_growth;
  bool keeps_order = !is_stale(inputs, out) && !planned_bounds_.empty() && std::ranges::all_of(inputs, has_plain_rows);
  double most_bindings = 1;
  for (std::size_t a = 0; keeps_order && a < query_.atoms.size(); ++a) {
    const std::uint64_t rows = inputs[query_.atoms[a].relation]->size();
    keeps_order = growth * std::max(rows, least_planned_rows) >= planned_sizes_[a];
    most_bindings *= static_cast<double>(rows);
  }
  bool keeps_join = keeps_order && !plan_->rewrite && !plan_->cycle && !plan_->neighbourhood && !out.takes_bitmaps() &&
                    (!plan_->query.float_weight || most_bindings < 0x1p63);
  if (std::ranges::any_of(plan_->query.conditions, &Condition::never_wraps)) {
    for (std::size_t i = 0; keeps_join && i < inputs.size(); ++i)
      keeps_join = holds(planned_bounds_[i], inputs[i]->bounds());
  }
  if (keeps_join) return;

  measured_order_ = keeps_order ? plan_->order : Order{};
  if (!keeps_order) measured_work_per_root_ = 0;
  // The sizes that chose the order stay the measure, however slowly they drift.
  const std::vector<std::uint64_t> sizes = planned_sizes_;
  planned_forms_.clear();
  halves_ = nullptr;
  plan(inputs, out);
  if (keeps_order) planned_sizes_ = sizes;
}

QueryStatistics QueryRunner::statistics(const Inputs& inputs, const Sink& out) const {
  QueryStatistics statistics{std::vector<InputProfile>(inputs.size()), &context_.domain_bounds(),
                             context_.backend().available(), incremental_};
  statistics.takes_bitmaps = out.takes_bitmaps();
  statistics.is_trial = is_trial_;
  statistics.measured_order = measured_order_;
  if (!query_.head.empty())
    statistics.last_column = query_.aggregates.empty() ? out.key_layout().order().back() : query_.head.size() - 1;
  for (const auto* atoms : {&query_.atoms, &query_.negations}) {
    for (const Atom& atom : *atoms) statistics.inputs[atom.relation] = inputs[atom.relation]->profile();
  }
  return statistics;
}

const QueryPlan& QueryRunner::plan(const Inputs& inputs, const Sink& out) {
  if (std::exchange(has_other_rows_, false)) review_plan(inputs, out);
  if (!is_stale(inputs, out)) return *plan_;
  planned_forms_.clear();
  planned_sizes_.clear();
  plan_ = std::make_shared<QueryPlan>(plan_query(query_, statistics(inputs, out), context_.backend().model()));
  op_ = std::max(op_, plan_->op);
  kept_parts_ = nullptr;
  const std::optional<Split>& split = plan_->split;
  if (!split) {
    halves_ = nullptr;
    runs_split_ = false;
  } else if (!halves_ || !same_half(halves_->first.query_, split->first)) {
    halves_ = std::make_unique<Halves>(
        Halves{QueryRunner(context_, split->first, incremental_), QueryRunner(context_, split->second, incremental_)});
    for (QueryRunner* half : {&halves_->first, &halves_->second}) {
      // A sum that starts again needs all its bindings again, also from a half that is itself a set.
      half->remembers_ = remembers_ && !query_.counts_bindings();
      half->may_try_ = may_try_;
      half->may_merge_sets_ = may_merge_sets_;
      half->is_trial_ = is_trial_;
      half->work_->whole = work_;
    }
  }
  planned_forms_.push_back(out.takes_bitmaps() ? std::optional(out.key_layout().order().back()) : std::nullopt);
  for (const Atom& atom : query_.atoms) {
    planned_forms_.push_back(inputs[atom.relation]->rows().bitmap_column());
    planned_sizes_.push_back(std::max(inputs[atom.relation]->size(), least_planned_rows));
  }
  planned_bounds_.clear();
  if (!incremental_ && std::ranges::all_of(inputs, has_plain_rows)) {
    for (const IndexedRows* input : inputs) planned_bounds_.push_back(input->bounds());
  }
  return *plan_;
}

Status QueryRunner::run_plan(const Inputs& inputs, Output out) {
  if (plan_->rewrite) return run_rewrite(*plan_->rewrite, inputs, out);
  if (plan_->cycle) return run_four_cycle(context_, *plan_, inputs, out);
  if (plan_->neighbourhood) return run_neighbourhood(context_, *plan_, inputs, out);
  runs_split_ = splits(inputs);
  return runs_split_ ? run_halves(inputs, out) : run_whole(inputs, out);
}

bool QueryRunner::splits(const Inputs& inputs) const {
  return plan_->split && static_cast<double>(root_of(inputs).size()) >= plan_->least_split_roots;
}

Status QueryRunner::run_whole(const Inputs& inputs, Output out) {
  if (plan_->join.readers.size() > 2 && context_.backend().model().rounds.runs_tasks && thread_count() > 1)
    prepare_indexes(inputs, false);
  if (takes_streams(*plan_, inputs)) return run_streamed(context_, *plan_, inputs, out);
  const Indexes indexes = indexes_of(inputs);
  const Reader& root = plan_->join.readers[0];
  if (root.input == no_input) return run_root(context_.unit(), indexes, out);
  // A batch would hold all the slices of a large root at once.
  if (root_of(inputs).entries() > static_cast<double>(context_.backend().model().joins.most_batched_roots))
    out.batch = nullptr;
  Status status;
  const std::optional<std::uint32_t> wanted =
      root.index.is_bitmap ? std::optional(root.index.order.back()) : std::nullopt;
  inputs[root.input]->rows().scan_for(context_.backend(), wanted, [&](const Table& table) {
    if (!status.done()) return;
    if (!wanted || (table.is_bitmap && table.layout->order().back() == wanted)) {
      status = run_root(table, indexes, out);
    } else {
      const SharedLayout layout = make_layout(inputs[root.input]->bounds(), root.index.order, true);
      status = run_root(sorted_copy(context_.backend(), {&table, 1}, layout, true), indexes, out);
    }
  });
  return status;
}

Status QueryRunner::run_root(const Table& root, const Indexes& indexes, Output out) {
  Backend& backend = context_.backend();
  const QueryPlan& plan = *plan_;
  const bool took_bitmaps = out.sink.takes_bitmaps();
  const auto rows = static_cast<double>(root.count);
  out.sink.expect(static_cast<std::uint64_t>(std::min(2 * rows + 1024, rows * std::max(1.0, plan.bindings_per_root))));
  if (out.sink.takes_bitmaps() != took_bitmaps) return Status::full(Status::Redo::Query);
  const bool is_small = out.batch != nullptr && out.batch->takes(plan, root, out.sink);

  std::uint32_t choices = 1;
  for (const std::vector<Index>& runs : indexes) choices *= runs.size();
  std::vector<Source> sources(1 + indexes.size(), {&root, {root.view()}});
  const auto product_of_sources = [&] {
    return out.sink.takes_bitmaps() ? as_product(plan.join, sources, out.sink.key_layout()) : std::nullopt;
  };
  const auto launch = [&](Range slice) {
    const BoundJoin bound = bind_join(context_, plan.query, plan.join, sources, &out.sink);
    Join join{bound.view, slice};
    join.view.work_limit = out.effort.left();
    const std::optional<MatrixProduct> product = product_of_sources();
    return product ? backend.launch(ProductJoin{*product, join}) : backend.launch(join);
  };
  // A sum that fills its sink starts again as a whole, so its slices serve only to show progress.
  const double slice_work = backend.model().joins.slice_work * (plan.query.counts_bindings() ? 16 : 1);
  Status status;
  for (std::uint32_t choice = 0; choice < choices && status.done(); ++choice) {
    std::vector<Index> chosen;
    for (std::size_t r = 0, rest = choice; r < indexes.size(); rest /= indexes[r++].size()) {
      const Index& index = indexes[r][rest % indexes[r].size()];
      sources[1 + r] = {&index.table(), index.view()};
      if (is_small) chosen.push_back(index);
    }
    if (is_small && (root.count <= backend.model().joins.most_batched_product_roots || !product_of_sources())) {
      out.batch->add({plan_, root, std::move(chosen), &out.sink, out.effort.left(), work_});
      continue;
    }
    status = run_slices(backend, out.sink, {0, root.count}, slice_work / plan.work_per_root, true, out.effort, launch);
  }
  return status;
}

// A part that is kept says that its rows have reached the sink. After a run that was given up they may have got only
// as far as a later part, and that holds at any depth.
void QueryRunner::drop_parts() {
  if (!halves_) return;
  halves_->part = nullptr;
  halves_->first.drop_parts();
  halves_->second.drop_parts();
}

// The root goes through both halves a slice at a time, which bounds the partial results.
Status QueryRunner::run_halves(const Inputs& inputs, Output out) {
  Backend& backend = context_.backend();
  const Query& first = halves_->first.query_;
  const RowBounds bounds = context_.head_bounds(first, inputs);
  if (std::exchange(work_->was_stopped, false)) drop_parts();
  if (!remembers_ || bounds != halves_->bounds) halves_->part = nullptr;
  halves_->bounds = bounds;

  const std::size_t root = first.atoms[*first.root].relation;
  Inputs sliced = inputs;
  const CostModel::Joins& model = backend.model().joins;
  auto step = static_cast<std::uint64_t>(std::min<double>(
      model.most_slice_roots, std::max(1024.0, static_cast<double>(backend.available()) / 8 / plan_->work_per_root)));
  step = std::max(step, std::min(4 * halves_->proven_roots, model.most_slice_roots));
  const std::uint64_t entries = inputs[root]->rows().entries();
  const Workload workload(step < entries ? backend.options().monitor : nullptr, entries);
  Status status;
  inputs[root]->scan([&](const Table& table) {
    for (std::uint64_t at = 0; at < table.count && status.done();) {
      const Table slice = table.slice({at, std::min(at + step, table.count)});
      IndexedRows piece(backend, inputs[root]->bounds(), std::make_shared<TableRows>(slice, slice.count));
      sliced[root] = slice.count == entries ? inputs[root] : &piece;
      status = run_halves_on(sliced, out);
      at += slice.count;
      workload.advance(slice.count);
      const bool crowded = halves_->part->bytes() > backend.available() / 4;
      const bool is_roomy = halves_->part->bytes() < backend.available() / 32;
      halves_->proven_roots = is_roomy ? std::max(halves_->proven_roots, slice.count) : 0;
      if (crowded || !first.aggregates.empty()) halves_->part = nullptr;
      step = crowded ? divide_up(step, 2) : std::min({2 * step, table.count, model.most_slice_roots});
    }
  });
  // A bit matrix takes no more room for more rows.
  const bool pays = halves_->part && (halves_->part->bytes() <= model.free_part_bytes ||
                                      halves_->second.work_->steps >= model.kept_part_work * halves_->rows);
  if (!remembers_ || !pays) halves_->part = nullptr;
  if (!status.done()) drop_parts();
  return status;
}

Status QueryRunner::run_halves_on(const Inputs& inputs, Output out) {
  Backend& backend = context_.backend();
  std::unique_ptr<Sink>& part = halves_->part;
  // A partial result that a sum is to count must be handed on each time that it arises.
  const Query& first = halves_->first.query_;
  const auto roots = static_cast<double>(inputs[first.atoms[*first.root].relation]->rows().entries());
  const bool is_fresh = !part || query_.counts_bindings();
  if (is_fresh) {
    const auto bitmaps = static_cast<std::uint64_t>(
        std::min(halves_->bitmaps_per_root * roots, static_cast<double>(backend.available()) / 4096));
    part = make_part_sink(backend, first, halves_->bounds,
                          bitmaps > backend.model().sinks.least_bitmap_rows / 8 ? bitmaps : 0);
  }
  if (const Status status = fill([&] { return halves_->first.run(inputs, {*part, out.effort}); }); !status.done())
    return status;
  const Delta delta = part->publish();
  if (is_fresh)
    halves_->bitmaps_per_root =
        delta.table.is_bitmap && part->bytes() != 0 ? static_cast<double>(delta.table.count) / roots : 0;
  halves_->rows += static_cast<double>(delta.table.count);
  IndexedRows middle(backend, halves_->bounds, std::make_shared<TableRows>(delta.table, delta.rows));
  Inputs extended = inputs;
  extended.push_back(&middle);
  return halves_->second.run(extended, out);
}

std::unique_ptr<Sink> make_part_sink(Backend& backend, const Query& first, const RowBounds& bounds,
                                     std::uint64_t bitmaps) {
  if (const SharedLayout layout = bitmaps != 0 ? make_layout(bounds, {}, true) : nullptr;
      layout && layout->words() == 1 && layout->bits()[0] < 64)
    return make_matrix_sink(backend, layout, {layout}, {layout}, bitmaps);
  SinkPlan plan = plan_sink(first, {}, backend.model());
  if (!bounds.empty()) plan.passing_columns = {static_cast<std::uint32_t>(bounds.size() - 1)};
  set_bounds(plan, bounds, backend.model());
  return make_sink(backend, plan);
}

std::unique_ptr<Sink> filled_sink(Backend& backend, const SinkPlan& plan, QueryRunner& runner, const Inputs& inputs) {
  std::unique_ptr<Sink> sink = make_sink(backend, plan);
  Effort effort;
  const Status status = fill([&] { return runner.run(inputs, {*sink, effort}); });
  XLOG_ASSERT(status.done());
  return sink;
}

std::shared_ptr<const Rows> evaluate_query(Context& context, const Query& query, const Inputs& inputs,
                                           const RowBounds& bounds, Operator* op) {
  SinkPlan plan = plan_sink(query, bounds, context.backend().model());
  plan.distinct = query.keeps_every_variable();
  QueryRunner runner(context, query);
  const std::unique_ptr<Sink> sink = filled_sink(context.backend(), plan, runner, inputs);
  if (op != nullptr) *op = runner.op();
  sink->publish();
  return sink->finish();
}

std::optional<std::uint64_t> count_bindings(Context& context, Query query, const Inputs& inputs,
                                            std::uint64_t work_limit, double most_estimated) {
  Backend& backend = context.backend();
  query.head = {Term::constant(1)};
  query.kinds = {Kind::Unsigned};
  query.aggregates = {Aggregate::Sum};
  QueryRunner runner(context, query);
  const std::unique_ptr<Sink> total = make_sink(backend, plan_sink(query, {Bounds::all()}, backend.model()));
  const QueryPlan& plan = runner.plan(inputs, *total);
  const std::uint64_t roots = plan.order.empty() ? 1 : inputs[plan.join.readers[0].input]->size();
  if (plan.bindings_per_root * static_cast<double>(roots) > most_estimated) return std::nullopt;
  Effort effort{.limit = work_limit};
  if (!fill([&] { return runner.run(inputs, {*total, effort}); }).done()) return std::nullopt;
  const Table row = total->publish().table;
  return row.count == 0 ? 0 : backend.to_host(row.data.get(), 1)[0];
}

Status insert_rows(Context& context, IndexedRows& rows, const SinkPlan& plan, Sink& out, JoinBatch* batch) {
  Query query{.kinds = plan.kinds,
              .aggregates = plan.aggregates,
              .variables = static_cast<std::uint32_t>(plan.bounds.size()),
              .stays_fused = true};
  for (VariableId v = 0; v < query.variables; ++v) query.head.push_back(Term::variable(v));
  query.atoms.push_back({0, query.head});
  Effort effort;
  return QueryRunner(context, std::move(query)).run({&rows}, {out, effort, batch});
}

}  // namespace xlog
