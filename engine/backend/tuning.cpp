#include "engine/backend/tuning.hpp"

#include <algorithm>

namespace xlog {
namespace {

void force_operator(CostModel& model, std::string_view name) {
  using Cuts = CostModel::Partitions::Cuts;
  if (name == "wcoj" || name == "unfused" || name == "pairwise") {
    model.trials.least_work = model.rewrites.least_work = CostModel::never;
    model.equal_sets.least_work = model.supplements.least_work = CostModel::never;
  }
  if (name == "wcoj" || name == "unfused") model.joins.least_split_work = CostModel::never;
  if (name == "wcoj" || name == "pairwise") model.four_cycles.least_rows = CostModel::unlimited;
  if (name == "pairwise" || name == "searches")
    model.neighbourhoods.least_rows = CostModel::unlimited, model.streams.least_work = CostModel::never;
  if (name == "pairwise") model.joins.pairwise = true;
  if (name == "unfused") model.joins.fuses_aggregates = false;
  if (name == "tuned-patterns") {
    model.four_cycles.least_rows = model.neighbourhoods.least_rows = 0;
    model.neighbourhoods.work_per_row = 0;
  }
  if (name == "tuned-patterns" || name == "streams") {
    model.streams.least_work = model.streams.work_per_row = model.streams.least_mean_range = 0;
    model.streams.least_postponed = 2;
    model.streams.least_marked = 3;
  }
  if (name == "streams") {
    model.four_cycles.least_rows = model.neighbourhoods.least_rows = CostModel::unlimited;
    model.rewrites.least_work = CostModel::never;
  }
  if (name == "rewrites") {
    model.rewrites = {0, 0, 0, 0, 1, 0};
    model.rewrites.most_leading_share = 1;
    model.sinks.sealed_groups = 1;
  }
  if (name == "supplements") model.supplements = {0, 0, CostModel::never, 0};
  if (name == "equal-sets") model.equal_sets = {0, 0, 0, 0, 2, false}, model.closures.enabled = false;
  if (name == "sparse-delta" || name == "sorted-runs") model.rewrites.keeps_best_values = false;
  if (name == "label-search") model.closures.least_share_for_labels = 0;
  if (name == "islands") model.closures.least_island_states = 0;
  if (name == "shared-columns") {
    model.closures.least_shared_bytes = model.closures.least_narrowing = model.closures.least_share_for_bits = 0;
    model.closures.least_sources = 0;
  }
  if (name == "sparse-delta" || name == "dense-delta" || name == "sorted-runs" || name == "hashed-bitmaps")
    model.closures.enabled = false;
  if (name == "sparse-delta") model.sinks.most_matrix_bytes = 0, model.sinks.rows_per_bitmap = CostModel::never;
  if (name == "hashed-bitmaps")
    model.sinks = {.least_bitmap_rows = 0, .rows_per_bitmap = 0}, model.sinks.most_matrix_bytes = 0;
  if (name == "dense-delta") model.sinks.free_matrix_bytes = 8e9;
  if (name == "sorted-runs") model.sinks.hashes = false;
  if (name.ends_with("-closure")) model.closures.least_intersected_degree = CostModel::never;
  if (name == "search-closure") model.closures.least_share_for_bits = CostModel::never;
  if (name == "bit-closure") {
    if (model.closures.least_share_for_bits != CostModel::never) model.closures.least_share_for_bits = 0;
    model.closures.least_share_for_searched_bits = 0;
    model.closures.least_sources = 0;
    model.closures.most_rejected_share = 1;
  }
  if (name == "parts" || name == "hashed-parts") {
    model.partitions.cuts = name == "parts" ? Cuts::Ranges : Cuts::Hashes;
    model.partitions.unfolds = false;
  }
}

// Small inputs then fill, grow and overflow whatever large ones do.
void shrink_tables(CostModel& model, std::uint64_t rows) {
  model.sinks.least_hash_rows = model.sinks.least_log_rows = rows;
  model.sinks.most_expected_rows = model.sinks.least_paged_words = model.sinks.most_history_entries = 0;
  model.sinks.least_hard_work = static_cast<double>(64 * rows);
  model.sinks.hard_work_per_row = 2;
  model.sinks.least_sorted_bitmaps = std::min(model.sinks.least_sorted_bitmaps, rows);
  model.sinks.free_groups = 1;
  model.joins.least_hashed_work = static_cast<double>(8 * rows);
  model.joins.hashed_work_per_row = model.joins.least_hashed_range = 1;
  model.sinks.least_sorted_rows = 4 * rows;
  model.sinks.groups_per_row = 0;
  model.tables.least_streamed_rows = 8;
  model.tables.least_renumbered_rows = 1;
  model.closures.least_probed_steps = 64;
  model.neighbourhoods.most_words = 16 * rows;
  model.rewrites.most_part_rows = static_cast<double>(4 * rows);
  model.rewrites.most_slices = 3;
  model.streams.most_postponed = 2 * rows;
  model.streams.most_streamed = 8 * rows;
  model.tables.most_listed_rows = 4 * rows;
  model.closures.least_minors_per_bitmap = 0;
  model.rounds.id_headroom_bits = 0;
  model.rounds.launch_seconds = 0;
  model.rounds.most_squared_rows = 8 * rows;
  model.kernels = {.least_filtered_searches = 0,
                   .least_dense_words = 1,
                   .least_dense_reads = 0,
                   .ids_per_blocked_word = 256,
                   .deferred_inner = 2,
                   .deferred_last = 3,
                   .most_deferred = 8,
                   .lone_join_seconds = 0,
                   .least_lanes = 32,
                   .least_product_roots = 0,
                   .heavy_pairs = 3,
                   .ranked_tile = 4,
                   .most_shared_items = 4,
                   .first_arena_entries = 0};
}

void shrink_slices(CostModel& model, std::uint64_t roots) {
  model.joins.most_slice_roots = roots;
  model.joins.most_batched_roots = std::max(model.joins.most_batched_roots, roots);
  if (model.joins.least_split_work != CostModel::never) model.joins.least_split_work = 0;
  model.joins.least_narrowed_rows = 0;
  if (model.trials.least_work != CostModel::never) model.trials = {8.0 * static_cast<double>(roots), 0, 0, 3, 4};
  if (model.equal_sets.races && model.equal_sets.least_work != CostModel::never)
    model.equal_sets = {4.0 * static_cast<double>(roots), 0, 0, 1, 2};
  if (model.supplements.least_work != CostModel::never)
    model.supplements = {std::min(model.supplements.least_work, static_cast<double>(roots)), 0, 2, 0};
  model.joins.least_batched_rules = 1;
  model.closures.sliced_labels = model.closures.sliced_sources_per_thread = 0;
  model.closures.least_sliced_sources = roots;
  model.sinks.sealed_groups = roots;
  model.sinks.least_private_work = model.sinks.private_work_per_value = model.sinks.private_values_per_thread = 0;
  model.sinks.least_private_keys = 0;
  model.rounds.thin_rounds = 1;
  model.kernels.deepest_call = 2;
}

void force_pieces(CostModel& model, std::uint64_t pieces) {
  model.partitions = {.least_pieces = pieces,
                      .cuts = model.partitions.cuts,
                      .unfolds = model.partitions.unfolds,
                      .spills_on_host = true,
                      .least_spilled_bytes = 0,
                      .crowded_share = CostModel::never,
                      .roomy_share = CostModel::never,
                      .fetched_share = 0,
                      .large_rows = 4 * pieces,
                      .light_share = 0,
                      .stream_margin = 1,
                      .most_guessed_rows = 64};
  model.ranks = {.small_rows = 4 * pieces, .result_rows = 64 * pieces, .least_shared_work = 0};
}

}  // namespace

const std::vector<std::string>& operator_names() {
  static const std::vector<std::string> names{"wcoj",           "pairwise",       "unfused",     "sorted-runs",
                                              "sparse-delta",   "dense-delta",    "bit-closure", "search-closure",
                                              "tuned-patterns", "hashed-bitmaps", "rewrites",    "label-search",
                                              "islands",        "shared-columns", "equal-sets",  "supplements",
                                              "parts",          "hashed-parts",   "streams",     "searches"};
  return names;
}

CostModel cost_model_for(bool on_gpu, const EvaluationOptions& options) {
  const Tuning& tuning = options.tuning;
  CostModel model = on_gpu || tuning.gpu_model ? CostModel::for_gpu() : CostModel{};
  if (options.memory != 0) {
    model.joins.least_narrowed_rows = model.tables.slice_rows =
        std::clamp<std::uint64_t>(options.memory / 256, 64, model.tables.slice_rows);
    model.tables.most_listed_rows = std::min(model.tables.most_listed_rows, model.tables.slice_rows);
  }
  for (const std::string& name : tuning.operators) force_operator(model, name);
  if (tuning.hash_slots != 0) shrink_tables(model, tuning.hash_slots);
  if (tuning.slice_work != 0) shrink_slices(model, tuning.slice_work);
  if (tuning.parts != 0) force_pieces(model, tuning.parts);
  // Tasks would make the peak of memory, and the n-th allocation, a matter of chance.
  if (options.memory != 0 || options.host_memory != 0 || tuning.parts != 0 || tuning.fail_allocation != 0 ||
      options.cluster != nullptr)
    model.rounds.runs_tasks = false;
  model.tables.checks_order = tuning.checks_order;
  return model;
}

}  // namespace xlog
