// Runs one rule semi-naively: once on everything, and from then on once for each atom whose relation has a delta.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "engine/eval/database.hpp"
#include "engine/eval/supplement_runner.hpp"

namespace xlog {

struct BoundJoin;

class RuleRunner {
 public:
  // The plan must outlive it. The relations of its recursive inputs are open whenever it runs.
  RuleRunner(Database& database, const RulePlan& plan);

  const RulePlan& plan() const { return plan_; }
  const Rule& rule() const { return *plan_.whole.rule; }
  bool recursive() const { return !plan_.recursive_inputs.empty(); }
  bool has_delta() const;
  // The join that ran on whole relations.
  Operator op() const { return whole_ ? whole_->op() : plain_join(plan_.whole.query, database_.backend().model()); }
  bool started_substring_outside() const { return effort_.started_outside; }
  // Of the partial results that it keeps between rounds.
  std::uint64_t bytes() const;

  // See QueryRunner::prepare(). Rules with one head may do this at once.
  void prepare_deltas(std::uint64_t round, const Sink& out);
  Status run_whole(Sink& out, JoinBatch* batch = nullptr);
  // It may be called again in the same round.
  Status run_deltas(std::uint64_t round, Sink& out, JoinBatch* batch = nullptr);
  // In a loop, and outside a recursion: before the run, and once it has ended well.
  void take_plan(KeptPlans& plans);
  void leave_plan(KeptPlans& plans);
  // After the bounds of its relations have changed.
  void forget_plans();

  // For a rule with one recursive atom, its join from the rows of `root`. Nothing if another input is empty.
  std::optional<BoundJoin> bind_from(const Table& root, Sink& out);

 private:
  StoredRelation& relation(std::size_t input) const { return database_.relation(plan_.whole.inputs[input]); }
  bool preconditions_hold(const Inputs& inputs);
  Inputs all_inputs() const;
  SupplementRunner::Deltas deltas() const;
  Status for_each_delta(std::uint64_t round, const SupplementRunner::Visit& visit);
  void try_supplement(const Inputs& inputs);
  Query specialised(Query query) const;
  QueryRunner& runner_of(std::size_t index);

  Database& database_;
  const RulePlan& plan_;
  std::optional<bool> preconditions_hold_;
  std::vector<std::unique_ptr<QueryRunner>> runners_;  // By recursive input. Each is made when it is first needed.
  std::unique_ptr<QueryRunner> whole_;
  std::unique_ptr<SupplementRunner> supplement_;  // In place of `runners_`.
  std::uint64_t round_ = 0;                       // The last in which it has read deltas.
  // By recursive input: the work at which to try a supplement without it.
  std::vector<double> supplement_at_;
  std::vector<Index> tail_indexes_;
  Effort effort_;
};

[[noreturn]] void throw_division_by_zero(const Program& program, const Rule& rule);
// Throws a ProgramError if the rule, on the relations as they are, divides an integer by zero.
void check_divisions(Database& database, const Rule& rule);

}  // namespace xlog
