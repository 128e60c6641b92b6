#include "planner/plan/cost_model.hpp"

namespace xlog {

// A launch and a wait cost as much as a hundred thousand steps, so everything is done in larger pieces.
CostModel CostModel::for_gpu() {
  return {.joins = {.least_split_work = 1 << 18,
                    .free_part_bytes = 1 << 28,
                    .least_narrowed_rows = 1 << 25,
                    .slice_work = 1 << 28,
                    .most_batched_roots = 1 << 17,
                    .most_batched_product_roots = 8191,
                    .least_hashed_work = 1 << 25},
          .rewrites = {.least_work = 1 << 22},
          .trials = {.least_work = 1 << 27, .work_per_row = 16, .sampled_roots = 1 << 15},
          .equal_sets = {.least_work = 1 << 25, .work_per_row = 8},
          .supplements = {.least_work = 1 << 23},
          .sinks = {.least_hash_rows = 8192,
                    .quarters_full = 2,
                    .growth = 4,
                    .free_matrix_bytes = 1 << 24,
                    .matrix_bytes_per_row = 384,
                    .burst_bytes_per_row = 1536,
                    .least_bitmap_rows = 1 << 19,
                    .rows_per_bitmap = 3,
                    .least_hard_work = 1 << 26,
                    .least_paged_words = unlimited,
                    .least_sorted_bitmaps = unlimited,
                    .sealed_groups = 1 << 21,
                    .free_groups = 1 << 20},
          .tables = {.slice_rows = 1 << 25,
                     .most_listed_rows = 1 << 25,
                     .small_rows = 1 << 20,
                     .least_streamed_rows = 12 << 20,
                     .merge_grain = 4,
                     .offsets_grain = 1,
                     .most_spread_bitmaps = 1 << 17,
                     .least_pooling_ratio = never},
          .closures = {.least_share_for_bits = 1.0 / 256,
                       .sliced_labels = 1 << 25,
                       .least_sliced_sources = 1024,
                       .most_lone_steps = unlimited,
                       .bucket_width = 16},
          .streams = {.least_work = 1 << 23, .least_marked = 64, .most_postponed = 1 << 25},
          .neighbourhoods = {.most_lane_bits = 5},
          .four_cycles = {.most_ids = 1 << 20},
          .rounds = {.runs_tasks = false, .batches_stages = true, .most_squared_rows = 1 << 20},
          .partitions = {.most_fetches = 16, .most_sweeps = 64, .most_wide_misses = 4}};
}

}  // namespace xlog
