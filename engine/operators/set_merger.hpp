// Runs a query on the leaders of equal sets (planner/plan/equal_sets.hpp), where that takes less work.
//
// Only a run can tell. So from time to time both ways race on the same input, and the winner takes the later runs. The
// work between two races grows fourfold, so they stay a bounded share of all.
#pragma once

#include "engine/operators/query_runner.hpp"
#include "engine/storage/leaders.hpp"
#include "planner/plan/equal_sets.hpp"

namespace xlog {

class SetMerger {
 public:
  explicit SetMerger(const CostModel& model) : model_(model.equal_sets) {}

  // The runner has a plan for the inputs, and the sink takes repeats.
  Status run(QueryRunner& runner, const Inputs& inputs, Output out);
  // Of the runs that went through leaders.
  double merged_work() const { return merged_work_; }

 private:
  struct Halves {
    EqualSets plan;
    QueryRunner first;
    QueryRunner second;
  };

  double expected_work(const QueryRunner& runner, const Inputs& inputs) const;
  std::optional<Leaders> leaders_worth_trying(QueryRunner& runner, const Inputs& inputs, const Sink& out, double work,
                                              bool compares);
  void prepare_halves(const QueryRunner& runner, const EqualSets& plan);
  Status run_plainly(QueryRunner& runner, const Inputs& inputs, Output out);
  Status run_on(const Leaders& leaders, Context& context, Inputs inputs, Output out);
  Status race(QueryRunner& runner, const Leaders& leaders, const Inputs& inputs, Output out);

  const CostModel::EqualSets& model_;
  std::unique_ptr<Halves> halves_;
  bool leaders_win_ = false;
  double share_ = 0;        // Of the entries, those that the last leaders had.
  double merged_work_ = 0;  // Of all the runs on leaders.
  double next_race_ = 0;    // After so much work of both ways.

  // Of the last plain run, whose work a batch may add to the runner's account only later.
  double roots_ = 0;
  double steps_before_ = 0;
};

}  // namespace xlog
