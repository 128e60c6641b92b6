// The thresholds that choose between two ways to the same result. The defaults are the CPU's.
#pragma once

#include <cstdint>
#include <limits>

namespace xlog {

// In an adjacency list, ids and offsets have 32 bits, with room to spare for sums of them.
inline constexpr std::uint64_t most_edges = std::uint64_t{1} << 31;

struct CostModel {
  static constexpr std::uint64_t unlimited = UINT64_MAX;
  static constexpr double never = std::numeric_limits<double>::infinity();

  // Work is counted in steps of a join.
  struct Joins {
    bool pairwise = false;  // Never intersect, and store the result of each atom.
    bool fuses_aggregates = true;
    double greedy_work = 1024;       // A join that costs no more in its greedy order is not worth a wider search.
    double least_split_work = 2048;  // Early projection has a fixed cost.
    // To merge one partial result. Splitting where the later work is greater, and only there, loses at most a small
    // factor whether or not any bindings turn out to merge.
    double merge_work = 8;
    double dense_merges = 64;    // Where so many bindings must merge, the results fill a bit matrix, which is cheap.
    double kept_part_work = 24;  // Partial results outlive a round only if each had so much work ahead of it.
    std::uint64_t free_part_bytes = 1 << 18;      // Or if they take no more than this.
    double compact_index_work = 16;               // For each row that must be expanded before it is sorted.
    double recursive_index_share = 0.05;          // An index inside a recursion serves many rounds.
    std::uint64_t replan_growth = 8;              // An input that has grown so much may call for another order.
    std::uint64_t least_narrowed_rows = 1 << 21;  // A compact relation this large is not indexed for a negation.
    double most_asked_share = 0.25;               // Unless it is lists, and the body asks about so many of their rows.
    double slice_work = 1 << 22;                  // Between two chances to stop, or to grow a sink.
    std::uint64_t most_slice_roots = 1U << 31;    // Kernels count a slice's rows in 32 bits.
    std::size_t least_batched_rules = 4;  // On the CPU, a relation with so many runs its small joins side by side.
    std::uint64_t most_batched_roots = 1 << 16;  // A join this small shares its launch with others.
    // One with more runs alone if the product kernel suits it.
    std::uint64_t most_batched_product_roots = unlimited;
    // A level of an index is hashed for a join with so much work, in all and for each of its rows, if its ranges are so
    // long. The CPU merges, or makes a bit set of the range that it has in its cache.
    double least_hashed_work = never;
    double hashed_work_per_row = 16;
    double least_hashed_range = 16;
    double members_per_word = 8;  // An order may take so many times the steps if it leaves the words of a matrix whole.
  } joins;

  // A rewrite of a query has a fixed cost, and makes passes over its inputs.
  struct Rewrites {
    double least_work = 1 << 17;
    double work_per_row = 3;                 // Of its inputs.
    double ordered_work_per_row = 24;        // To order the nodes by degree, which sorts the graph once more.
    double filtered_work_per_row = 16;       // To copy the edges of a cyclic body through their filters.
    double least_fan_out = 2;                // Grouping an atom by a key must merge more rows than this.
    double least_witness_rows = 4096;        // A search for a first match among fewer needs no tree.
    std::size_t most_inequations = 5;        // Inclusion and exclusion doubles its terms with each.
    std::size_t most_cycle_inequations = 9;  // As a simple cycle of six edges has.
    double least_excluded_fan_out = 16;      // A negation is cheap, unless it keeps so many values from being counted.
    double work_per_part_row = 8;            // To group a path by its ends.
    double work_per_streamed_id = 0.125;     // With its share of the sum, in a triangle of counted paths.
    double bytes_per_part_row = 256;         // Such a part is held whole, and its size is only an estimate.
    double most_part_rows = 1 << 28;         // Slices of a larger one are as quick, and take less memory.
    double most_slices = 256;                // Of a query whose part might not fit. Each takes a pass over its inputs.
    double work_per_tree_row = 48;           // To make, sort and search a row of a range tree.
    double most_leading_share = 0.125;       // Of a large matrix, in sets that are the first of their kind.
    bool keeps_best_values = true;           // Subsumption by one value runs as a min or a max.
    double rows_per_asked_row = 32;  // With fewer, storing the questions costs more than the words of a matrix save.
  } rewrites;

  // A query that has much work measures other orders on samples of their roots.
  struct Trials {
    double least_work = 1 << 21;  // Less takes no longer than to think of other orders.
    double work_per_row = 4;      // For each row of its inputs, since a rival may need other indexes.
    double surprise = 16;         // A join of three atoms is left alone unless it exceeds its estimate so many times.
    std::size_t rivals = 3;       // Beside the author's orders.
    std::uint64_t sampled_roots = 1024;
  } trials;

  // A query that has much work looks whether many keys of an atom have the same set of values.
  struct EqualSets {
    double least_work = 1 << 21;  // Of one run.
    double work_per_row = 32;  // Of all its runs, for each row of its inputs, since any of them may need another index.
    double work_per_entry = 8;        // Of one run, for each entry of the atom, which is sorted and hashed.
    double least_set_rows = 4;        // Smaller sets are joined as quickly as their leaders are.
    double most_leading_share = 0.5;  // Of the entries, those in sets that are the first of their kind.
    bool races = true;                // Else the leaders are taken without measuring.
  } equal_sets;

  // A recursive rule stores a part of its body once the delta of the remaining atom has had much work.
  struct Supplements {
    double least_work = 1 << 20;
    double work_per_row = 1;    // Of the rule's largest input, since the part starts with a pass over all of it.
    double most_share = 0.4;    // Of the rows that it is joined from. A larger part spares the delta too little.
    double bytes_per_row = 16;  // That must be free, for each row of the largest input.
  } supplements;

  struct Sinks {
    std::uint64_t least_sorted_rows = 1 << 14;  // For each rule that copies rows into a set, to sort and not hash them.
    bool hashes = true;                         // Else a set is sorted runs from the start.
    std::uint64_t least_hash_rows = 64;         // Growing costs a launch and a wait on a GPU.
    std::uint64_t least_log_rows = 256;
    std::uint64_t most_expected_rows = unlimited;  // How far an estimate may size a sink.
    std::uint64_t most_hinted_rows =
        1 << 18;                      // An overflow bears an estimate out, and a few megabytes are worth the bet.
    std::uint32_t quarters_full = 3;  // A CPU finds the next slots in the same cache line.
    std::uint32_t growth = 2;         // Of a full hash table, while memory is plentiful.
    std::uint64_t most_grown_bytes = 1 << 29;  // Past this, those of a recursion only double, since it may have many.
    double most_matrix_bytes = 1e15;
    double free_matrix_bytes = 1 << 18;     // A bit matrix this small costs nothing worth counting.
    double matrix_bytes_per_row = 256;      // A larger one replaces a hash set once it takes no more.
    double burst_bytes_per_row = 256;       // Or than this, in a recursion whose round has brought most of its rows.
    double most_reordered_bytes = 1 << 28;  // In a larger one, bitmaps of the first column would scatter sparse rows.
    std::uint64_t least_bitmap_rows = 1 << 15;  // From here on, a hash set looks whether its rows lie close together,
    double rows_per_bitmap = 6;                 // and if a bitmap would hold so many, it hashes bitmaps.
    double least_hard_work = 1 << 20;           // A set whose joins have done so much,
    double hard_work_per_row = 16;              // and so much for each row, takes bitmaps that are a quarter as full,
    double matrix_bytes_per_step = 32;          // or a matrix that this work would have paid for.
    std::uint64_t least_paged_words = 1 << 20;  // A matrix that fits the caches needs no pages.
    std::uint64_t most_history_entries = unlimited;  // While a matrix is sparse, it is read from its deltas.
    std::uint64_t least_sorted_bitmaps = 512;        // A matrix sorts such a delta once, for all its readers.
    std::uint64_t sealed_groups = 1 << 16;  // A larger aggregate goes in slices of so many, which stay in the caches.
    // Each thread of the CPU keeps the groups of one value in an array, if a join has so much work, in all and for each
    // value, and if an array of all the groups would leave the caches.
    double least_private_work = 1 << 18;
    double private_work_per_value = 32;
    double private_values_per_thread = 4;
    double least_private_keys = 1 << 18;
    double most_private_bytes = 1 << 26;
    std::uint64_t few_groups = 64;  // Of an array, for the lanes of a warp to add their terms up by group.
    double free_groups = 1 << 14;   // Groups are an array if it has no more cells than these,
    double groups_per_row = 16;     // and these for each row of input.
  } sinks;

  struct Tables {
    std::uint64_t most_idle_entries = 1 << 23;      // A larger index that no rule has read for many rounds is dropped.
    std::uint64_t slice_rows = 1 << 21;             // To hold at once, where rows are made only to be read.
    std::uint64_t most_listed_rows = 1 << 19;       // Likewise, between two parts of one join.
    std::uint64_t small_rows = 1 << 12;             // A pass over so few costs no more than its launch.
    std::uint64_t least_streamed_rows = unlimited;  // An input this large is sorted while it travels to a device.
    std::uint32_t rows_per_bucket = 16;             // Of a directory, at most, if the keys are spread evenly.
    std::uint32_t merge_grain = 2048;               // Rows for one item of a kernel that starts with a search.
    std::uint32_t offsets_grain = 2048;             // Neighbouring threads of a GPU should write neighbouring entries.
    std::uint64_t least_renumbered_rows = 1024;     // Fewer computed values gain nothing from dense ids.
    std::uint64_t most_spread_bitmaps = 0;  // So few become rows through one atomic counter, which spares a wait.
    std::uint64_t most_rows_packed_on_host = 2048;  // In the time of a launch and a transfer for each column.
    double least_pooling_ratio = 4;  // Bitmaps are searched for in a table so many times their number, to merge them.
    std::uint64_t ids_per_row = 8;   // Sparser values would waste an array by value.
    bool checks_order = false;       // Assert that each index is sorted, at the cost of a pass.
  } tables;

  struct Closures {
    bool enabled = true;
    std::uint64_t most_step_growth = 32;  // Steps that a join multiplies further are cheaper to follow in rounds.
    std::uint64_t least_sources = 16;     // With fewer, most of a row of bits stays empty.
    // The share of the states that a source must reach, times their mean degree. A bit costs 1/32 of a list entry, and
    // is found far more cheaply.
    double least_share_for_bits = 1.0 / 128;
    double least_share_for_searched_bits = 1.0 / 32;
    double most_rejected_share = 0.75;         // A search never gets to most pairs that such a guard rejects.
    double least_intersected_degree = 8;       // Rounds are few in such a graph, and its ranges are long.
    double least_share_for_labels = 1.0 / 32;  // That a source must reach, to have a value for each state.
    // So many labels are searched for at once, and more are then packed. But each slice needs enough sources to repay a
    // pass over the steps, and to give each thread a word of them.
    std::uint64_t sliced_labels = 1 << 21;
    std::uint64_t least_sliced_sources = 256;
    std::uint64_t sliced_sources_per_thread = 64;
    std::uint64_t most_lone_steps = 1 << 22;      // On more, a search from one source loses to rounds on all threads.
    std::uint64_t least_island_states = 1 << 16;  // With so many, it pays to look whether the graph falls apart.
    double least_shared_bytes = 1 << 26;  // In a matrix this large, the sources of different components share columns,
    double least_shared_reach = 256;      // if a source reaches enough states to pay for finding those,
    double least_narrowing = 4;          // and the matrix gets so many times narrower. It no longer gives bitmaps then.
    double bucket_width = 2;             // Of values that a search takes as equal, in mean steps over the mean degree.
    double least_minors_per_bitmap = 4;  // With fewer, a closure's bits are read as rows.
    std::uint64_t least_probed_steps = 1 << 23;  // So many are sampled where they lie, before they go to the host.
  } closures;

  // A level that intersects ranges postpones its long ones, and streams them in groups.
  struct Streams {
    double least_work = 1 << 16;             // Of that level, since its bindings must be sorted.
    double work_per_row = 4;                 // Of its indexes, which need narrow keys.
    double least_mean_range = 4;             // Of the shorter one. A sample easily misses the skew.
    double work_per_key = 1.0 / 16;          // Beside a search for it.
    std::uint32_t least_postponed = 4;       // A binding with no range this long is finished in place.
    std::uint32_t most_streamed = 1 << 20;   // So is one with none this short, which all workers should share.
    std::uint32_t least_marked = 8;          // Two shorter ranges are merged.
    std::uint64_t most_postponed = 1 << 20;  // More at once make larger groups, and take 40 bytes each.
  } streams;

  // The levels below a root work on bit matrices of its neighbourhood.
  struct Neighbourhoods {
    std::uint64_t least_rows = 2048;     // Below this, making the matrices takes longer than searching.
    double work_per_row = 3;             // Where the searches of a larger body are estimated at less, they stay.
    std::uint64_t most_words = 1 << 22;  // Of matrices at one time. They should stay in the caches.
    std::uint32_t most_lane_bits = 0;    // So many threads share an edge, as a power of two.
  } neighbourhoods;

  struct FourCycles {
    std::uint64_t least_rows = 2048;  // Below this, building adjacency lists takes longer than the general join.
    double most_ids = 1 << 26;        // Each window of them costs a GPU a pass.
  } four_cycles;

  struct Rounds {
    bool runs_tasks = true;       // The members of a stage, and SCCs that do not read each other, run in parallel.
    bool batches_stages = false;  // The small joins of all the members of a stage share one launch.
    // The indexes of one query are tasks too, if they have so many values to sort, and no more rows than that.
    std::uint64_t least_index_task_values = 512;
    std::uint64_t most_index_task_rows = 1 << 19;
    std::uint64_t most_squared_rows = 0;    // A transitive relation this small is joined with itself, for fewer rounds.
    std::uint64_t thin_rows = 32;           // A round that gains no more is all overhead.
    std::uint64_t thin_rounds = 64;         // After so many in a row, the long tail takes over.
    std::uint64_t migrated_rows = 1 << 15;  // Travel to a GPU in the time that it takes for one round.
    double launch_seconds = 20e-6;          // What a GPU takes for a small kernel, with its share of the waits.
    std::uint64_t launches_per_rule = 16;   // A rule that runs at all needs about so many.
    std::uint32_t id_headroom_bits = 2;     // For the symbols and records that a recursion has yet to make.
  } rounds;

  // Shares are of the backend's budget.
  struct Partitions {
    enum class Cuts : std::uint8_t { ByData, Ranges, Hashes };

    std::uint64_t least_pieces = 0;        // If set, an SCC is partitioned although it may fit.
    std::uint64_t least_budget = 1 << 20;  // In less memory, a slice costs more to set up than to run.
    Cuts cuts = Cuts::ByData;
    bool unfolds = true;
    bool spills_on_host = false;           // The CPU has nowhere else to put rows, unless the user grants it.
    double least_spilled_bytes = 4096;     // Moving less gains nothing.
    double crowded_share = 0.5;            // With less free before an SCC, other relations are spilled,
    double roomy_share = 0.75;             // until this much is.
    double fetched_share = 1.0 / 8;        // Of what is free. A larger relation stays spilled, and is scanned.
    std::uint64_t large_rows = unlimited;  // With more rows, or a quarter of the budget, a relation is large.
    double light_share = 1.0 / 12;         // After a slice that takes less, the next may be wider.
    double stream_margin = 1.5;  // A stream takes so many times the slices, since its reader needs memory too.
    std::uint64_t most_guessed_rows = unlimited;  // For a stream that has not been counted.
    double most_sorted_excess = 4;  // A spilled result of more times the GPU's free memory is sorted by the CPU.
    // Where rows keep crossing between parts, a sweep is little more than a round, and the CPU does better.
    double most_fetches = never;  // Of each row.
    double most_sweeps = never;
    double most_wide_misses = never;  // Parts that needed many times the memory.
  } partitions;

  struct Ranks {
    std::uint64_t small_rows = 1 << 20;   // Every rank may keep a copy of a recursive relation with no more.
    std::uint64_t result_rows = 1 << 21;  // On their way to the first rank at once.
    double least_shared_work = 1 << 18;   // Less ends before evening it out could pay.
  } ranks;

  struct Kernels {
    std::uint32_t deepest_call = 16;             // On the CPU each level walked by a call takes kilobytes of stack.
    std::uint64_t most_partial_sums = 1 << 20;   // A thread of the CPU keeps its own float sums for so many groups.
    std::uint32_t least_filtered_searches = 32;  // In one range of an intersection, before it gets a bit set.
    // The CPU's product takes a row of so many bitmaps as plain words. It copies a factor for that if it reads it so
    // many times, and collects rows of the root in blocks if their words are not too few beside the ids of the result.
    std::uint64_t least_dense_words = 16;
    std::uint64_t least_dense_reads = 4;
    std::uint64_t ids_per_blocked_word = 16;
    // The shortest ranges of candidates that a GPU's thread leaves to the next launch, above the last level and at it.
    // A launch ends with its slowest thread, so even short ones are better spread.
    std::uint32_t deferred_inner = 4;
    std::uint32_t deferred_last = 128;
    std::uint32_t most_deferred = 1 << 17;  // What finds no room in the queue, the warp does itself.
    // A kernel for one join alone is about a twentieth faster. It is loaded once such joins have taken so long.
    double lone_join_seconds = 0.03;
    std::uint32_t least_lanes = 1;             // That take roots. Fewer diverge less.
    std::uint64_t least_product_roots = 8192;  // The general join spreads a few long ranges better.
    std::uint32_t heavy_pairs = 256;           // A product gives so many a block, or 8 times as many in a wide round.
    std::uint32_t ranked_tile = 1024;          // So few rows are sorted in one pass, by comparing each with all.
    std::uint64_t most_lane_items = 1 << 17;   // A pass over more keeps the device busy by itself.
    std::uint32_t most_shared_items = UINT32_MAX;  // Caps what shared memory would hold: windows, tiles, seen sets.
    std::uint64_t first_arena_entries = 1 << 23;   // For the lists of a search, until their lengths are known.
  } kernels;

  // Whether so many ids are few enough for an array by id, beside so many rows.
  bool suits_array(double ids, std::uint64_t rows) const {
    return ids <= static_cast<double>(tables.ids_per_row * rows + 65536) && ids <= 1 << 26;
  }

  static CostModel for_gpu();
};

}  // namespace xlog
