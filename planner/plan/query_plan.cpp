#include "planner/plan/query_plan.hpp"

#include <algorithm>
#include <array>

#include "planner/plan/bit_matrix.hpp"
#include "planner/plan/body_shape.hpp"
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

RowBounds pattern_ids(const Pattern& pattern, const QueryStatistics& statistics) {
  const KnownBounds known = known_bounds(statistics);
  RowBounds ids(pattern.variables.size());
  Bounds all;
  for (const auto& [ends, edge] : pattern.edges) {
    const RowBounds bounds = head_bounds(edge, known);
    ids[ends.first] = ids[ends.first] | bounds[0];
    ids[ends.second] = ids[ends.second] | bounds[1];
    all = all | bounds[0] | bounds[1];
  }
  // Variables over much the same values share their ids, so that one adjacency can serve several edges.
  // Those that the operator compares must.
  const bool must_share = pattern.shape == Pattern::Shape::Neighbourhood || !pattern.comparisons.empty();
  if (must_share || all.span() <= 2 * std::ranges::max(ids, {}, &Bounds::span).span()) ids.assign(ids.size(), all);
  return ids;
}

// Why the data suit the general join better, or null.
const char* pattern_obstacle(const QueryPlan& plan, const QueryStatistics& statistics, const CostModel& model) {
  std::uint64_t largest = 0;
  for (const Atom& atom : plan.query.atoms) largest = std::max(largest, statistics.inputs[atom.relation].rows);
  std::uint64_t listed = 0;
  for (const auto& [ends, edge] : plan.pattern->edges) listed += statistics.inputs[edge.atoms[0].relation].rows;
  const double most_ids = std::min<double>(model.patterns.ids_per_row * largest + 65536, 1 << 26);
  const bool is_cycle = plan.pattern->shape == Pattern::Shape::Cycle;

  if (model.patterns.least_rows == CostModel::unlimited ||
      (!model.joins.fuses_aggregates && !plan.query.aggregates.empty()))
    return "--operator asks for another";
  if (largest < model.patterns.least_rows) return "the inputs are so small that the general join is quicker";
  if (std::ranges::any_of(plan.pattern_ids, [&](Bounds ids) { return ids.empty() || ids.span() > most_ids; }))
    return "the values are too sparse to number adjacency lists";
  if (largest >= most_edges || (is_cycle && plan.pattern_ids[2].span() > model.patterns.most_cycle_ids))
    return "the graph is too large";
  if (std::ranges::any_of(plan.query.atoms, [&](const Atom& atom) {
        const InputProfile& input = statistics.inputs[atom.relation];
        return plan.pattern->is_whole_body
                   ? input.is_probed_by_bit() && 4 * input.bitmaps() < static_cast<double>(input.rows)
                   : input.bitmap_column.has_value();
      }))
    return "the general join reads an input as bitmaps";
  return 20 * listed < statistics.available_bytes ? nullptr : "adjacency lists would not fit in memory";
}

// Where the pattern is only a part of the body, the rest may spare the general join most of its matches.
bool pattern_pays(const QueryPlan& plan, const QueryStatistics& statistics, const CostModel& model) {
  if (plan.pattern->is_whole_body || plan.query.root || model.patterns.work_per_edge == 0) return true;
  Query edges{.variables = plan.query.variables};
  double rows = 0;
  for (const auto& [ends, edge] : plan.pattern->edges) {
    edges.atoms.push_back(edge.atoms[0]);
    rows += static_cast<double>(statistics.inputs[edge.atoms[0].relation].rows);
  }
  const double work = order_cost(plan.query, statistics.inputs);
  return 3 * work >= model.patterns.work_per_edge * rows && 4 * work >= order_cost(edges, statistics.inputs);
}

void plan_pattern(QueryPlan& plan, const QueryStatistics& statistics, const CostModel& model) {
  const Query& query = plan.query;
  const bool has_other_root = query.root && (!statistics.incremental || query.stays_fused || !query.uncounted.empty());
  if (query.atoms.size() < 3 || statistics.is_trial || has_other_root || !query.summaries.empty() ||
      !body_shape(query).cyclic)
    return;
  plan.pattern = find_pattern(query, statistics.inputs, plan.no_pattern);
  if (!plan.pattern) return;
  plan.shape = plan.pattern->shape;
  plan.pattern_ids = pattern_ids(*plan.pattern, statistics);
  const char* obstacle = pattern_obstacle(plan, statistics, model);
  if (obstacle == nullptr && !pattern_pays(plan, statistics, model))
    obstacle = "the general join is estimated to do less";
  plan.no_pattern = obstacle != nullptr ? obstacle : "";
  if (obstacle != nullptr) plan.pattern.reset();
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
    if (level.form != Level::Form::Intersect) continue;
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

void plan_general_join(QueryPlan& plan, QueryStatistics& statistics, const CostModel& model) {
  price_indexes(statistics, model);
  const Order& order = plan.order = choose_order(
      plan.query, statistics.inputs, {model.joins.pairwise, statistics.measured_order, {}, model.joins.greedy_work});
  plan.join = compile_join(plan.query, order, statistics.inputs,
                           statistics.takes_bitmaps ? std::optional(statistics.last_column) : std::nullopt);
  if (order.empty()) return;
  constexpr double rows_per_bitmap = 8;
  const InputProfile& root = statistics.inputs[plan.query.atoms[order[0].atoms[0]].relation];
  plan.work_per_root = (root.bitmap_column ? rows_per_bitmap : 1) * (1 + work_from(order, 1));
  for (const Move& move : std::span(order).subspan(1)) {
    plan.bindings_per_root *= move.bindings;
    if (move.atoms.size() > 1) plan.op = Operator::Wcoj;
  }
  share_indexes(plan.join, plan.query, statistics.inputs);
  hash_levels(plan, statistics, model.joins);
  plan_split(plan, statistics, model);
}

// In place of a general join that visits the rows of a large matrix one by one.
void plan_merged_sets(QueryPlan& plan, const QueryStatistics& statistics, const CostModel& model) {
  const Query& query = plan.query;
  if (query.root || statistics.is_trial || model.rewrites.least_work == CostModel::never || query.atoms.size() < 2)
    return;
  const bool lists_members = std::ranges::count(plan.join.levels, Level::Form::Bits, &Level::form) != 0;
  const bool keeps_words = plan.join.drops_words && !lists_members;
  std::optional<QueryRewrite> rewrite;
  for (std::size_t a = 0; a < query.atoms.size() && !keeps_words && !rewrite; ++a)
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
  return rival_orders(plan.query, statistics.inputs, plan.order, model.trials.rivals);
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
  mark_safe_arithmetic(plan.query, known_bounds(statistics));
  note_compact_inputs(statistics, model);
  plan.rewrite = narrowed_negation(plan.query, statistics, model);
  if (plan.rewrite ||
      plan_rewrite(plan, statistics, model,
                   {narrow_atom, sum_as_integers, drop_unread_labels, fold_common_label, count_guarded_twins,
                    order_by_degree, exclude_negated_atoms, exclude_equal_pairs, aggregate_atom_first}))
    return plan;
  plan_pattern(plan, statistics, model);
  if (plan.pattern && !plan.pattern->is_whole_body && plan_rewrite(plan, statistics, model, {aggregate_branch_first})) {
    plan.pattern.reset();
  } else if (plan.pattern && !plan.query.root) {
    plan.op = Operator::TunedWcoj;
  } else if (!plan_rewrite(
                 plan, statistics, model,
                 {count_twins, count_mirror_images, compare_by_rank, join_before_range, aggregate_range, sum_by_digits,
                  separate_term, exclude_ended_intervals, key_by_range_tree, aggregate_branch_first, count_as_triangle,
                  count_paths_first, class_intervals, store_computed_key})) {
    plan_general_join(plan, statistics, model);
    plan_merged_sets(plan, statistics, model);
  }
  return plan;
}

bool takes_pattern(const QueryPlan& plan, const std::function<std::uint64_t(RelationId)>& rows,
                   const CostModel& model) {
  if (!plan.pattern || !plan.query.root) return plan.pattern.has_value();
  double edges = 0;
  for (const auto& [ends, edge] : plan.pattern->edges) edges += static_cast<double>(rows(edge.atoms[0].relation));
  return static_cast<double>(rows(plan.query.atoms[*plan.query.root].relation)) * plan.work_per_root >=
         model.patterns.work_per_edge * edges;
}

}  // namespace xlog
