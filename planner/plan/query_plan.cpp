#include "planner/plan/query_plan.hpp"

#include <algorithm>
#include <array>

#include "planner/plan/bit_matrix.hpp"
#include "planner/plan/bitmap_route.hpp"
#include "planner/plan/body_shape.hpp"
#include "planner/plan/distances.hpp"
#include "planner/plan/literals.hpp"
#include "planner/plan/shared_indexes.hpp"

namespace xlog {
namespace {

KnownBounds known_bounds(const QueryStatistics& statistics) {
  return {[&](std::size_t input) -> const RowBounds& { return statistics.inputs[input].cardinality->bounds(); },
          statistics.domains};
}

// A compact relation's bitmaps can be asked about whole rows, if an index of them fits. An index of its rows costs less
// than to store about as many questions.
std::optional<QueryRewrite> narrowed_negation(const Query& query, const QueryStatistics& statistics,
                                              const CostModel& model) {
  constexpr double bytes_per_sorted_word = 32;
  const auto fits = [&](double words) {
    return bytes_per_sorted_word * words < static_cast<double>(statistics.available_bytes);
  };
  for (std::size_t n = 0; n < query.negations.size(); ++n) {
    const Atom& atom = query.negations[n];
    const InputProfile& input = statistics.inputs[atom.relation];
    const bool is_whole = std::ranges::count(atom.terms, Term::Form::Wildcard, &Term::form) == 0;
    if (!input.stays_compact || (input.is_probed_by_bit() && is_whole && fits(2 * input.bitmaps()))) continue;
    QueryRewrite rewrite = narrow_negation(query, n, statistics.inputs.size());
    const auto rows = static_cast<double>(input.rows);
    if (input.bitmap_column || !input.packs || !is_whole || !fits(rows) ||
        order_cost(rewrite.parts[0][0], statistics.inputs) < model.joins.most_asked_share * rows)
      return rewrite;
  }
  return std::nullopt;
}

RewriteInput rewrite_input(const Query& query, const QueryStatistics& statistics, const CostModel& model) {
  return {query, statistics.inputs, model.rewrites, statistics.available_bytes, known_bounds(statistics)};
}

bool plan_rewrite(QueryPlan& plan, const QueryStatistics& statistics, const CostModel& model,
                  std::initializer_list<Rewriter> rewriters) {
  // Each takes a pass over the body for each of its atoms.
  constexpr std::size_t most_atoms = 24;
  const Query& query = plan.query;
  if (query.root || statistics.is_trial || model.rewrites.least_work == CostModel::never || query.atoms.size() < 2 ||
      query.atoms.size() > most_atoms || most_bindings(query, statistics.inputs) < model.rewrites.least_work)
    return false;
  return std::ranges::any_of(rewriters, [&](Rewriter rewriter) {
    plan.rewrite = rewriter(rewrite_input(query, statistics, model));
    return plan.rewrite.has_value();
  });
}

// Why the data do not suit adjacency lists of the `edges` over those ids, or null.
const char* obstacle_to_lists(const std::vector<Atom>& edges, const RowBounds& ids, std::uint64_t least_rows,
                              const QueryStatistics& statistics, const CostModel& model) {
  std::uint64_t largest = 0;
  std::uint64_t listed = 0;
  for (const Atom& atom : edges) {
    const InputProfile& input = statistics.inputs[atom.relation];
    if (input.is_probed_by_bit() && 4 * input.bitmaps() < static_cast<double>(input.rows))
      return "an input is read as bitmaps";
    largest = std::max(largest, input.rows);
    listed += input.rows;
  }
  if (least_rows == CostModel::unlimited) return "--operator asks for another";
  if (largest < least_rows) return "the inputs are so small that searching is quicker";
  if (std::ranges::any_of(ids, [&](Bounds each) { return each.empty() || !model.suits_array(each.span(), largest); }))
    return "the values are too sparse to number adjacency lists";
  if (largest >= most_edges) return "the graph is too large";
  return 20 * listed < statistics.available_bytes ? nullptr : "adjacency lists would not fit in memory";
}

RowBounds cycle_ids(const FourCycle& cycle, const QueryStatistics& statistics) {
  const KnownBounds known = known_bounds(statistics);
  RowBounds ids(cycle.variables.size());
  Bounds all;
  for (const auto& [ends, edge] : cycle.edges) {
    const RowBounds bounds = head_bounds(edge, known);
    ids[ends.first] = ids[ends.first] | bounds[0];
    ids[ends.second] = ids[ends.second] | bounds[1];
    all = all | bounds[0] | bounds[1];
  }
  // Variables over much the same values share their ids, so that one adjacency can serve several edges.
  // Those that the operator compares must.
  if (!cycle.comparisons.empty() || all.span() <= 2 * std::ranges::max(ids, {}, &Bounds::span).span())
    ids.assign(ids.size(), all);
  return ids;
}

bool plan_cycle(QueryPlan& plan, const QueryStatistics& statistics, const CostModel& model) {
  std::optional<FourCycle> cycle = find_four_cycle(plan.query, statistics.inputs, plan.obstacle);
  if (!cycle) return false;
  plan.ids = cycle_ids(*cycle, statistics);
  const char* obstacle = obstacle_to_lists(plan.query.atoms, plan.ids, model.four_cycles.least_rows, statistics, model);
  if (obstacle == nullptr && plan.ids[2].span() > model.four_cycles.most_ids) obstacle = "the graph is too large";
  plan.obstacle = obstacle != nullptr ? obstacle : "";
  if (obstacle != nullptr) return false;
  plan.cycle = std::move(cycle);
  plan.op = Operator::TunedWcoj;
  return true;
}

// Where the neighbourhood is only a part of the body, the rest may spare the searches most of its matches.
bool matrices_pay(const Neighbourhood& around, const Query& edges, const Query& query,
                  std::span<const InputProfile> inputs, const CostModel::Neighbourhoods& model) {
  const Query& rest = around.rest;
  if (model.work_per_row == 0 || (rest.atoms.size() == 1 && around.listed == 2)) return true;
  double rows = 0;
  for (const Atom& atom : edges.atoms) rows += static_cast<double>(inputs[atom.relation].rows);
  const double work = order_cost(query, inputs);
  return work >= model.work_per_row * rows && 4 * work >= order_cost(edges, inputs);
}

// Whether two rows of an edge's input may have the same ends.
bool has_parallel_rows(const Neighbourhood::Edge& edge, std::span<const InputProfile> inputs) {
  const auto& is_key = inputs[edge.atom.relation].is_key;
  const auto [first, second] = std::minmax(edge.ends[0], edge.ends[1]);
  return edge.atom.terms.size() > 2 && !(is_key && is_key({first, second}));
}

// Plans it unless something stands in the way. Parallel edges must be numbered first.
void plan_neighbourhood(QueryPlan& plan, Neighbourhood around, const QueryStatistics& statistics,
                        const CostModel& model) {
  Query edges{.variables = plan.query.variables};
  Bounds ids;
  for (const auto& [ends, edge] : around.edges) {
    edges.atoms.push_back(edge.atom);
    for (const std::uint32_t c : edge.ends) ids = ids | statistics.inputs[edge.atom.relation].cardinality->bounds()[c];
  }
  plan.ids = {ids};
  const char* obstacle = obstacle_to_lists(edges.atoms, plan.ids, model.neighbourhoods.least_rows, statistics, model);
  if (obstacle == nullptr && !matrices_pay(around, edges, plan.query, statistics.inputs, model.neighbourhoods))
    obstacle = "searching is estimated to do less";
  if (obstacle == nullptr && around.labels.size() > Neighbourhood::most_labels) obstacle = "it reads too many labels";
  const auto is_parallel = [&](const auto& entry) { return has_parallel_rows(entry.second, statistics.inputs); };
  if (obstacle == nullptr && std::ranges::any_of(around.edges, is_parallel)) {
    if (plan_rewrite(plan, statistics, model, {number_parallel_edges})) return;
    obstacle = "an edge has several labels";
  }
  if (obstacle != nullptr) {
    plan.obstacle = obstacle;
    return;
  }
  plan.neighbourhood = std::move(around);
  plan.op = Operator::Wcoj;
}

// A body that the bit matrices or the tuned join suit is only rewritten where that spares them work.
bool plan_on_lists(QueryPlan& plan, const QueryStatistics& statistics, const CostModel& model) {
  const Query& query = plan.query;
  if (query.atoms.size() < 4 || query.root || statistics.is_trial || !query.summaries.empty() ||
      (!model.joins.fuses_aggregates && !query.aggregates.empty()) || !body_shape(query).cyclic)
    return false;
  std::optional<Neighbourhood> around = find_neighbourhood(query, statistics.inputs.size());
  if (!around) return plan_cycle(plan, statistics, model);
  // Twins whose neighbours no atom holds would be counted for more keys than the matrices have steps.
  const bool is_whole = around->rest.atoms.size() == 1;
  if (plan_rewrite(plan, statistics, model,
                   {is_whole ? count_guarded_twins : count_twins, aggregate_branch_first, filter_edges_first}))
    return true;
  plan_neighbourhood(plan, std::move(*around), statistics, model);
  return plan.neighbourhood || plan.rewrite;
}

// Whether the variables that the half keeps decide all its others, so that no two of its bindings could merge.
bool merges_nothing(const Query& half, std::span<const InputProfile> inputs) {
  std::vector<bool> known = variables_of({0, half.head}, half.variables);
  return std::ranges::all_of(half.atoms, [&](const Atom& atom) {
    const InputProfile& input = inputs[atom.relation];
    Columns key = first_columns(atom.terms.size());
    std::erase_if(key, [&](std::uint32_t c) { return atom.terms[c].is_variable() && !known[atom.terms[c].id()]; });
    for_each_variable(atom.terms, [&](VariableId v) { known[v] = true; });
    return key.size() == atom.terms.size() || input.rows == 1 ||
           (!key.empty() && input.is_key && input.cardinality->keys(key).fan_out < 2 && input.is_key(key));
  });
}

void plan_split(QueryPlan& plan, const QueryStatistics& statistics, const CostModel& model) {
  Query rooted = plan.query;
  rooted.root = plan.order[0].atoms[0];
  if (!model.joins.fuses_aggregates && !rooted.aggregates.empty() && !rooted.stays_fused) {
    plan.split = split_before_aggregate(rooted, statistics.inputs.size());
  } else {
    // These terms are bitmaps, or will be once the root and the head are bit matrices.
    std::vector<Term> bitmaps;
    const Atom& root = rooted.atoms[*rooted.root];
    const InputProfile& input = statistics.inputs[root.relation];
    if (!root.terms.empty())
      bitmaps.push_back(root.terms[input.bitmap_column.value_or(matrix_order(input.cardinality->bounds()).back())]);
    if (!rooted.head.empty()) bitmaps.push_back(rooted.head[statistics.last_column]);
    plan.split = split_early(rooted, plan.order, statistics.inputs.size(), model.joins, bitmaps);
    if (plan.split && !statistics.incremental && !model.joins.pairwise && rooted.counts_bindings() &&
        merges_nothing(plan.split->first, statistics.inputs))
      plan.split.reset();
    if (statistics.incremental && !model.joins.pairwise)
      plan.least_split_roots = model.joins.least_split_work / plan.work_per_root;
  }
  if (!plan.split) return;
  for_each_variable(plan.split->first.head, [&](VariableId v) { plan.kept.push_back(v); });
  drop_absent_variables(plan.split->first);
  drop_absent_variables(plan.split->second);
  plan.split->second.stays_fused = true;
}

void note_compact_inputs(QueryStatistics& statistics, const CostModel& model) {
  for (InputProfile& input : statistics.inputs)
    input.stays_compact = !statistics.incremental && input.compact && input.rows > model.joins.least_narrowed_rows;
}

void price_indexes(QueryStatistics& statistics, const CostModel& model) {
  for (InputProfile& input : statistics.inputs) {
    input.index_cost = (input.compact ? model.joins.compact_index_work : 1) *
                       (statistics.incremental || input.outlasts_loop ? model.joins.recursive_index_share : 1);
  }
}

// Where long ranges are searched many times for each row that they have. The deepest level has the most searches. An
// index that grows would have to hash all its rows in every round.
void hash_levels(QueryPlan& plan, const QueryStatistics& statistics, const CostModel::Joins& model) {
  const double work = work_from(plan.order, 0);
  if (statistics.incremental || work < model.least_hashed_work) return;
  for (const Level& level : plan.join.levels) {
    if (level.form != Level::Form::Intersect || (plan.streamed && &level == &plan.join.levels[plan.streamed->level]))
      continue;
    for (const Access& access : std::span(plan.join.accesses).subspan(level.first_access, level.accesses)) {
      Reader& reader = plan.join.readers[access.reader];
      const InputProfile& input = statistics.inputs[reader.input];
      Columns above(reader.index.order.begin(), reader.index.order.begin() + access.prefix);
      std::ranges::sort(above);
      if (!reader.index.is_bitmap && work >= model.hashed_work_per_row * static_cast<double>(input.rows) &&
          input.rows < statistics.available_bytes / 64 &&
          input.cardinality->keys(above).fan_out >= model.least_hashed_range)
        reader.index.hashed_level = access.prefix;
    }
  }
}

// In place of an order that would take the words of a large matrix apart.
void plan_words(QueryPlan& plan, const QueryStatistics& statistics, const CostModel::Joins& model) {
  if (plan.query.root || !statistics.measured_order.empty() || model.pairwise || plan.join.keeps_words()) return;
  std::optional<Order> order = order_by_words(plan.query, statistics.inputs);
  if (!order || work_from(*order, 0) > model.members_per_word * work_from(plan.order, 0)) return;
  JoinPlan join = compile_join(plan.query, *order, statistics.inputs, std::nullopt);
  if (join.keeps_words()) std::tie(plan.order, plan.join) = std::pair(std::move(*order), std::move(join));
}

void plan_general_join(QueryPlan& plan, QueryStatistics& statistics, const CostModel& model) {
  price_indexes(statistics, model);
  // A delta may be too small to stream.
  const bool may_stream = !statistics.incremental && plan.query.atoms.size() > 2 &&
                          model.streams.least_work != CostModel::never && body_shape(plan.query).cyclic;
  const Order& order = plan.order = choose_order(plan.query, statistics.inputs,
                                                 {.pairwise = model.joins.pairwise,
                                                  .script = statistics.measured_order,
                                                  .greedy_cost = model.joins.greedy_work,
                                                  .streams = may_stream ? &model.streams : nullptr,
                                                  .labels = may_stream ? LabelOrder::WindowsEarly : LabelOrder::Any});
  plan.join = compile_join(plan.query, order, statistics.inputs,
                           statistics.takes_bitmaps ? std::optional(statistics.last_column) : std::nullopt);
  if (order.empty()) return;
  if (!statistics.takes_bitmaps) plan_words(plan, statistics, model.joins);
  constexpr double rows_per_bitmap = 8;
  const InputProfile& root = statistics.inputs[plan.query.atoms[order[0].atoms[0]].relation];
  plan.work_per_root = (root.bitmap_column ? rows_per_bitmap : 1) * (1 + work_from(order, 1));
  for (const Move& move : std::span(order).subspan(1)) {
    plan.bindings_per_root *= move.bindings;
    if (move.atoms.size() > 1) plan.op = Operator::Wcoj;
  }
  share_indexes(plan.join, plan.query, statistics.inputs);
  plan_split(plan, statistics, model);
  if (!plan.split)
    plan.streamed = choose_streamed_level(plan.query, order, plan.join, statistics.inputs, model.streams);
  hash_levels(plan, statistics, model.joins);
}

// In place of streams whose matches the rest of the join would have to find again, for the sake of their labels.
void plan_numbered_edges(QueryPlan& plan, const QueryStatistics& statistics, const CostModel& model) {
  if (!plan.streamed) return;
  QueryPlan numbered{plan.query};
  numbered.op = plain_join(plan.query, model);
  if (plan_rewrite(numbered, statistics, model, {number_parallel_edges})) plan = std::move(numbered);
}

std::size_t expanded_inputs(const JoinPlan& join, const QueryStatistics& statistics) {
  return std::ranges::count_if(std::span(join.readers).subspan(1), [&](const Reader& reader) {
    return statistics.inputs[reader.input].stays_compact && !reader.index.is_bitmap;
  });
}

// In place of a general join that visits the rows of a large matrix one by one.
void plan_merged_sets(QueryPlan& plan, const QueryStatistics& statistics, const CostModel& model) {
  const Query& query = plan.query;
  if (query.root || statistics.is_trial || model.rewrites.least_work == CostModel::never || query.atoms.size() < 2)
    return;
  std::optional<QueryRewrite> rewrite;
  for (std::size_t a = 0; a < query.atoms.size() && !plan.join.keeps_words() && !rewrite; ++a)
    rewrite = merge_equal_sets(rewrite_input(query, statistics, model), a);
  if (!rewrite) return;
  plan = {Query(query)};
  plan.op = plain_join(query, model);
  plan.rewrite = std::move(rewrite);
}

}  // namespace

std::vector<Order> rival_orders(const QueryPlan& plan, QueryStatistics statistics, const CostModel& model) {
  note_compact_inputs(statistics, model);
  price_indexes(statistics, model);
  std::vector<Order> rivals = rival_orders(plan.query, statistics.inputs, plan.order, model.trials.rivals);
  if (std::ranges::none_of(statistics.inputs, &InputProfile::stays_compact)) return rivals;
  // A trial counts steps, and not what it takes to list a large relation for an index.
  std::erase_if(rivals, [&](const Order& order) {
    const JoinPlan join = compile_join(plan.query, order, statistics.inputs,
                                       statistics.takes_bitmaps ? std::optional(statistics.last_column) : std::nullopt);
    return expanded_inputs(join, statistics) > expanded_inputs(plan.join, statistics);
  });
  return rivals;
}

const char* name_of(Operator op) {
  constexpr std::array names{
      "host",        "scan",         "join",        "pairwise",        "wcoj",         "wcoj",           "unfused",
      "sorted-runs", "sparse-delta", "dense-delta", "fused-aggregate", "label-search", "search-closure", "bit-closure"};
  return names[static_cast<std::size_t>(op)];
}

Operator plain_join(const Query& query, const CostModel& model) {
  return query.atoms.size() < 2 ? Operator::Scan : model.joins.pairwise ? Operator::Pairwise : Operator::Join;
}

QueryPlan plan_query(Query query, QueryStatistics statistics, const CostModel& model) {
  if (!statistics.incremental && query.visits_every_binding() && most_bindings(query, statistics.inputs) < 0x1p63)
    query.float_weight = Term::constant(1);
  QueryPlan plan{std::move(query)};
  plan.op = plain_join(plan.query, model);
  const KnownBounds known = known_bounds(statistics);
  limit_coordinates(plan.query, known);
  mark_safe_arithmetic(plan.query, known);
  note_compact_inputs(statistics, model);
  plan.rewrite = narrowed_negation(plan.query, statistics, model);
  if (plan.rewrite ||
      plan_rewrite(plan, statistics, model,
                   {narrow_atom, merge_keys_by_label, sum_as_integers, drop_unread_labels, fold_common_label,
                    count_all_rotations, count_guarded_twins, order_by_degree, exclude_negated_atoms,
                    exclude_equal_pairs, aggregate_atom_first, merge_parallel_edges}))
    return plan;
  if (plan_on_lists(plan, statistics, model) ||
      plan_rewrite(plan, statistics, model,
                   {count_twins, count_mirror_images, compare_by_rank, join_before_range, aggregate_range,
                    test_best_witness, sum_by_digits, separate_term, split_by_order, exclude_ended_intervals,
                    key_by_range_tree, aggregate_branch_first, sum_terms_apart, count_as_triangle, count_paths_first,
                    class_intervals, store_computed_key, filter_edges_first}))
    return plan;
  plan_general_join(plan, statistics, model);
  plan_numbered_edges(plan, statistics, model);
  if (!plan.rewrite) plan_merged_sets(plan, statistics, model);
  return plan;
}

}  // namespace xlog
