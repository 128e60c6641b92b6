// All that the engine asks of a run on several ranks. Each call is collective, and each decision in it rests on what
// all ranks know alike.
#pragma once

#include <memory>
#include <set>
#include <vector>

#include "engine/partition/routes.hpp"

namespace xlog {

class Accelerator;

// On the GPU if every rank has one, and else on the CPU. Unless the options bound its memory, they are made to, by this
// rank's share of what is free. The backend is interrupted once another rank has failed.
std::unique_ptr<Backend> open_rank_backend(EvaluationOptions& options, Accelerator* gpu, const OpenBackend& open_cpu);
std::vector<RankStatistics> statistics_of_ranks(const Backend& backend);

// For the relations of which each rank has read a share.
InputShares input_shares(Backend& backend, std::set<RelationId> relations);

// Gives every rank all rows of the relation. It does nothing where each has them.
void make_whole(Database& database, RelationId id);

// Runs an SCC on all ranks, and leaves each with a share of its results.
void run_on_ranks(Database& database, const Scc& scc, const Uses& uses, Routing routing);

// The first rank alone writes results, while the others serve them until they are dismissed. It merges the sorted
// shares as they come, so it never holds a whole relation.
void scan_shares(Database& database, RelationId id, const TableVisitor& visit);
void dismiss_ranks(Database& database);
void serve_results(Database& database);

}  // namespace xlog
