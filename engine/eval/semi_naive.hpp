// Semi-naive evaluation of one SCC: rounds of stages, until no relation gains a row.
#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <vector>

#include "engine/eval/rule_log.hpp"
#include "engine/eval/rule_runner.hpp"
#include "engine/eval/scc_bounds.hpp"
#include "engine/operators/join_batch.hpp"

namespace xlog {

class SemiNaive {
 public:
  // Gets each delta as it is published.
  using Watcher = std::function<void(RelationId, const Table&)>;

  // The members' rows so far are their facts. The SCC must outlive it.
  SemiNaive(Database& database, const Scc& scc, SccPlan plan, RuleLog& log, CanPartition can_partition = {},
            Watcher watcher = {});
  SemiNaive(const SemiNaive&) = delete;
  SemiNaive& operator=(const SemiNaive&) = delete;

  // To the fixpoint, and finish().
  Status run();

  // The rest is for a recursion whose members also get rows from elsewhere. Once the status is not done, these do
  // nothing.
  Status status() const { return status_; }
  // Whether any member gained a row.
  bool run_round();
  void finish();
  // The rows are published in the next round, where they are new.
  void offer(RelationId id, const Table& rows);
  // Before the first round, to go on from an earlier fixpoint: the rules have run on all that restore() gets.
  void resume() { whole_round_ = 0; }
  void restore(RelationId id, const Table& rows);
  // Empties a member that no rule reads.
  void forget(RelationId id);

 private:
  struct LoggedRule {
    RuleRunner runner;
    RuleLog::Entry& entry;
    std::uint64_t first_round = 0;   // Where it starts late: it reads whole relations then.
    std::vector<RuleRunner> checks;  // For a division by zero, where the final relations would not show it.
  };

  struct Member {
    MemberPlan& plan;
    StoredRelation& relation;
    std::vector<LoggedRule> rules;
    std::vector<LoggedRule> erasers;
    std::optional<LoggedRule> square;  // While it stands in for the last rule.
    // Rows that enter with those of the rules: its host step's, or outside a recursion its facts.
    std::optional<IndexedRows> given;
    Status status;
    bool awake = false;
    bool makes_ids = false;
    // The places of the rules that may have a delta. A relation of a large analysis has hundreds that mostly have none.
    std::set<std::size_t> woken_rules;
    std::vector<std::pair<Member*, std::size_t>> reading_rules;  // Those that its own delta wakes.
  };

  // After a failure, the statistics still ask each relation for its size.
  struct Members : std::deque<Member> {
    ~Members();
  };

  struct Batch {
    JoinBatch joins;
    std::vector<RuleLog::Entry*> entries;  // By join.
  };

  const Relation& declaration(const Member& member) const { return database_.program().relations[member.plan.id]; }
  KeptPlans* kept_plans() const { return scc_.stratum.recursive ? nullptr : database_.kept_plans(); }
  Member* find(RelationId id);
  void add_member(MemberPlan& plan);
  void wake(Member& member);
  bool keep(Status status);

  void run_stage(std::vector<Member*> members);
  void run_host_steps(const std::vector<Member*>& members);
  void derive_all(std::vector<Member*> members);
  bool has_work(const Member& member) const;
  void link_rules();
  void prepare_rules(const std::vector<Member*>& members);
  Status derive_together(std::span<Member* const> members);
  Status derive(Member& member, Batch* batch);
  Status run_rule(LoggedRule& rule, Sink& out, JoinBatch* batch);
  void publish(const std::vector<Member*>& members);
  void publish(Member& member);
  void erase_subsumed(Member& member);
  bool limit_reached() const;
  void note_operators();

  // In semi_naive_sinks.cpp.
  void allow_more_ids(const std::vector<Member*>& members);
  void move_rows(Member& member);
  void move_all_rows();
  void widen(std::set<RelationId> changed);
  void try_long_tail();
  bool hash_matrices();
  void allow_matrices();

  Database& database_;
  Backend& backend_;
  const Scc& scc_;
  SccPlan plan_;
  RuleLog& log_;
  CanPartition can_partition_;
  Watcher watcher_;
  Status status_;

  std::deque<Rule> checks_;
  std::deque<RulePlan> check_plans_;
  Members members_;                          // As in the plan.
  std::vector<std::vector<Member*>> awake_;  // By stage. A round costs nothing for the others.
  std::vector<const Member*> limited_;
  std::vector<RelationId> mirrors_;  // That the rules read, where the SCC may add to them.

  std::optional<SccBounds> bounds_;  // Made when a host step first outgrows them.
  bool runs_tasks_;
  bool has_made_ids_ = false;  // Since the mirrors were last brought up to date.

  std::uint64_t round_ = 0;
  std::uint64_t whole_round_ = 1;  // In this round, rules read whole relations and not their deltas.
  std::uint64_t gained_ = 0;       // Rows, in this round.
  std::uint64_t thin_rounds_ = 0;
  std::uint64_t chained_round_ = UINT64_MAX;  // It publishes what the long tail has derived.
  // While the long tail keeps the members from being bit matrices: the rows that wide rounds must gain to end that.
  std::optional<std::uint64_t> rows_until_matrices_;
  std::uint64_t patience_ = backend_.model().rounds.thin_rounds;
};

}  // namespace xlog
