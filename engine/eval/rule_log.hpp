// What each of the user's rules and each stratum has cost, and which of them is running. All that shows an evaluation
// from outside hangs on these calls: statistics, the profile, progress, the log and a profiler's ranges.
#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <span>

#include "engine/backend/kernels/rows.hpp"
#include "engine/base/parallel.hpp"
#include "engine/base/statistics.hpp"
#include "planner/ir/program.hpp"
#include "planner/plan/query_plan.hpp"

namespace xlog {

class Accelerator;
class Backend;
class Sink;
struct Table;
class StoredRelation;
class Database;
struct EvaluationOptions;

class RuleLog {
 public:
  // A user's rule may have become several, which share one entry.
  struct Entry : RuleStatistics {
    Operator op = Operator::Host;  // The most telling of theirs.
    std::string instance;          // Empty unless they all come from one.
    std::string range_name;        // For a profiler.
  };

  // The accelerator may be null.
  RuleLog(const EvaluationOptions& options, Accelerator* accelerator) : options_(&options), accelerator_(accelerator) {}

  // Before anything is allocated on a backend, and again for one that takes over.
  void use(Backend& backend);
  // Whether rows are counted for each rule.
  bool profiles() const;
  // It lives as long as the log.
  template <class RuleOrStep>
  Entry& entry(const RuleOrStep& rule) {
    return entry(rule.location, rule.origin, rule.instance);
  }

  // `number` counts from 1. After a migration the same stratum may begin again.
  template <class Work>
  void time_stratum(const Database& database, const Stratum& stratum, std::size_t number, std::size_t count,
                    const Work& work) {
    const StratumScope scope(*this, database, stratum, number, count);
    work();
    finish_stratum(database, stratum);
  }

  // For one that has run beside others, and has taken so long.
  void add_stratum(const Database& database, const Stratum& stratum, std::size_t number, std::size_t count,
                   double seconds);

  // In a recursion. `round` may have skipped some, and what was published since the last call is then spread over them.
  void published(RelationId relation, std::uint64_t rows) {
    new_rows_ += rows;
    if (const auto found = series_.find(relation); found != series_.end()) found->second.waiting += rows;
  }
  // If set, it gets the rows that a recursion publishes, in their order. Other routes derive rows without it. The
  // deltas of the round after a long tail are `chained`: they hold the rows of many rounds.
  std::function<void(RelationId, const Table&, bool chained)> on_delta;
  void end_round(std::uint64_t round);
  // In a loop, the iterations are what is counted and shown, in place of the rounds within them.
  void end_iteration() { count_rounds({round_, round_ + 1}); }
  std::uint64_t rounds() const { return round_; }
  // For another fixpoint in the same stratum. Its rounds count from 1 again, and are shown after those so far.
  void restart_rounds() { rounds_before_ = round_; }

  // Charges the time that `work` takes to the rule, and the rows that it adds to `out`, if that is given. If it throws,
  // the rule stays the current one.
  template <class Work>
  void time(Entry& entry, const Work& work, const Sink* out = nullptr) {
    Entry* const entries = &entry;
    RuleScope scope(*this, {&entries, 1}, out);
    work();
    scope.finish();
  }

  // The same for work that several rules share, in the proportions that `shares` has when it ends.
  template <class Work>
  void time_together(std::span<Entry* const> entries, std::span<const double> shares, const Work& work) {
    RuleScope scope(*this, entries, nullptr, shares);
    work();
    scope.finish();
  }
  // Rows that did not pass through time(). Of several rules that ran as one operator, the last counts the rows.
  void derived(std::span<Entry* const> entries, std::uint64_t rows) const;
  void note(Entry& entry, const char* backend, Operator op, std::uint64_t rounds);
  // For a profile: the memory of a relation and its indexes, and of a rule's partial results.
  void holds(RelationId id, const StoredRelation& relation);
  void holds(Entry& entry, std::uint64_t bytes);
  const std::map<RelationId, RelationMemory>& memory() const { return memory_; }

  // The rule that has failed, or else the last to begin. Null before the first.
  const Entry* current() const { return stopped_ != nullptr && stopped_->unfinished ? stopped_ : current_; }
  std::vector<RuleStatistics> statistics() const;
  const std::vector<StratumStatistics>& strata() const { return strata_; }

 private:
  using Clock = std::chrono::steady_clock;

  // The scopes do their accounts when they end, so that work that is stopped counts too.
  class RuleScope {
   public:
    RuleScope(RuleLog& log, std::span<Entry* const> entries, const Sink* out, std::span<const double> shares = {});
    RuleScope(const RuleScope&) = delete;
    RuleScope& operator=(const RuleScope&) = delete;
    ~RuleScope();
    void finish();

   private:
    RuleLog& log_;
    std::span<Entry* const> entries_;
    std::span<const double> shares_;
    const Sink* out_;
    std::uint64_t rows_before_;
    Clock::time_point start_;
    bool finished_ = false;
  };

  class StratumScope {
   public:
    StratumScope(RuleLog& log, const Database& database, const Stratum& stratum, std::size_t number, std::size_t count);
    StratumScope(const StratumScope&) = delete;
    StratumScope& operator=(const StratumScope&) = delete;
    ~StratumScope();

   private:
    RuleLog& log_;
  };

  struct Series {
    std::size_t index = 0;  // Among the stratum's deltas.
    std::uint64_t waiting = 0;
  };

  static double seconds_since(Clock::time_point start) {
    return std::chrono::duration<double>(Clock::now() - start).count();
  }
  void begin_stratum(const Database& database, const Stratum& stratum, std::size_t number, std::size_t count);
  void finish_stratum(const Database& database, const Stratum& stratum);

  void count_rounds(Range rounds);
  Entry& entry(Location location, const std::string& head, const std::string& instance);
  std::uint64_t device_bytes() const;

  const EvaluationOptions* options_;
  Accelerator* accelerator_;
  Backend* backend_ = nullptr;
  std::uint64_t budget_ = 0;
  std::map<std::pair<Location, std::string>, Entry> entries_;
  const Entry* current_ = nullptr;
  const Entry* stopped_ = nullptr;  // Other rules may have begun since.
  mutable LazyMutex mutex_;         // For the entries, since rules may run in parallel.
  std::map<RelationId, RelationMemory> memory_;
  std::vector<StratumStatistics> strata_;

  // Of the running stratum.
  std::size_t number_ = 0;
  bool iterates_ = false;
  Clock::time_point stratum_start_;
  std::uint64_t rounds_before_ = 0;  // Those of earlier fixpoints in it, as before a migration.
  std::uint64_t round_ = 0;
  std::uint64_t new_rows_ = 0;
  std::map<RelationId, Series> series_;
};

}  // namespace xlog
