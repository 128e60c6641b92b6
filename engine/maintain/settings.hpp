// When a live database maintains a stratum, and when it computes it again. None of it changes a result.
#pragma once

#include <cstdint>

namespace xlog {

struct Maintenance {
  // Of a stratum's last full evaluation. Maintenance that has taken longer is given up.
  double time_share = 0.2;
  // Less if the comparing of the new rows with the old, which follows the evaluation, would take the two past this
  // share. Until that has been timed, it is taken to need half of it.
  double wasted_share = 0.27;
  double least_seconds = 1e-3;  // Less cannot be told from a pause of the process.
  double spared_share = 0.25;   // Of that time. The making of indexes may use up the rest.
  // An insertion of no more rows than this, or than twice those of one that ended in time, is trusted to end soon. Its
  // indexes may take this share of the evaluation on top. If they take more, it goes on for as long as the evaluation.
  std::uint64_t trusted_rows = 64;
  double indexing_share = 0.05;
  double comparing_share = 0.08;  // Of its evaluation, to find out whether a recursion can keep its indexes.
  // A stratum that is given up so often in a row is computed at once for some updates, and needs no indexes for those.
  std::uint32_t losses_before_rest = 4;
  std::uint32_t most_rests = 16;
  // A change of more rows than this, and of more than that share of its relation, is not worth following.
  std::uint64_t least_sweeping_rows = 1 << 12;
  double sweeping_share = 1.0 / 32;
  std::uint64_t flat_rows = 1 << 9;  // A relation this small is copied for each change, which spares joins its layers.
  double layered_share = 1.0 / 16;   // Changes that have grown to this share of a relation are merged into it.
};

// What an update did with the strata that its changes reached.
struct UpdateStatistics {
  std::uint64_t maintained = 0;
  std::uint64_t recomputed = 0;
  std::uint64_t given_up = 0;  // Of those that were recomputed.
  std::uint64_t launches = 0;  // As in the statistics of a run.
  std::uint64_t waits = 0;
};

}  // namespace xlog
