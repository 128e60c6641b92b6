// Runs a program's SCCs in order, each by the route that suits it, and frees what no later one reads.
#pragma once

#include <vector>

#include "engine/partition/routes.hpp"

namespace xlog {

// How far an evaluation has come.
struct Progress {
  std::vector<bool> finished;  // By SCC.
  bool may_migrate = false;    // Whether the backend may be interrupted for a better one.
  bool resumable = false;      // After that: whether a copy of the database can go on from there.
  std::vector<RouteStatistics> routes;
};

// Runs one SCC, which has no bounds yet, by the route that suits it. Returns whether its result may depend on the order
// of its rounds.
bool run_scc(Database& database, const Scc& scc, const Uses& uses, Routing routing);

// All but the database must outlive it, since streams run later.
void run_program(Database& database, RuleLog& log, Progress& progress, const OpenBackend& open_cpu);

}  // namespace xlog
