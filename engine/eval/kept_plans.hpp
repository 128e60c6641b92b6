// Carries the runners of a loop's rules, with their plans and what their trials have found, into its next iteration.
#pragma once

#include <map>
#include <memory>

#include "engine/operators/query_runner.hpp"
#include "planner/ir/program.hpp"

namespace xlog {

class KeptPlans {
 public:
  // Null unless the same rule ran in the iteration before.
  std::unique_ptr<QueryRunner> take(const Rule& rule);
  void keep(const Rule& rule, std::unique_ptr<QueryRunner> runner);
  // Drops those that were not taken. A rule that computes with the counter is another in each iteration.
  void end_iteration();

 private:
  using Runners = std::multimap<RelationId, std::pair<Rule, std::unique_ptr<QueryRunner>>>;  // By head.

  Runners earlier_;
  Runners running_;
};

}  // namespace xlog
