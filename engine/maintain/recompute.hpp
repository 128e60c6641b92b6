// Evaluates whole SCCs of a program on versions, by the routes of a plain run.
#pragma once

#include "engine/eval/database.hpp"
#include "engine/eval/rule_log.hpp"
#include "engine/maintain/version.hpp"
#include "engine/partition/routes.hpp"

namespace xlog::live {

// What an SCC reads, beside its members, their given rows and the mirrors of records.
std::vector<RelationId> read_from_below(const Program& program, const Scc& scc);

// The facts that the program's text gives the relation.
SharedVersion facts_of(Backend& backend, const Relation& relation);

class Recomputer {
 public:
  // All four must outlive it.
  Recomputer(const Program& program, Backend& backend, Dictionary& dictionary, const OpenBackend& open_cpu);

  Database& database() { return database_; }
  // A mirror of records, brought up to date. It is good until the next call of any method.
  SharedVersion mirror(RelationId id);

  struct Result {
    std::map<RelationId, SharedVersion> members;
    std::map<RelationId, SharedVersion> stamped;  // If they were asked for.
    Value last_stamp = 0;
    bool depends_on_order = false;
  };

  // The view has what the SCC reads, and its members' given rows. `number` of `count` is for the log.
  Result run(const Scc& scc, const View& view, std::size_t number, std::size_t count, bool stamps);
  // Whether values within the view's bounds could make a min or max wrap around.
  bool depends_on_order(const Scc& scc, const View& view);

  // Before SCCs run that have run before.
  void restart() { has_stale_steps_ = true; }
  // After a failure, which may have left a mirror without some of its rows.
  void forget_mirrors();

 private:
  class Loan;

  // Rows that fit nowhere are made again whenever they are read, so they keep this alive.
  struct Reports {
    RuleLog log;
    std::vector<RouteStatistics> routes;
  };

  const Program& program_;
  Database database_;
  std::shared_ptr<Reports> reports_;
  const OpenBackend& open_cpu_;
  bool has_stale_steps_ = false;
};

}  // namespace xlog::live
