// The physical plan of an SCC, as plain data. The evaluator runs it, and `explain` prints it.
//
// It says how each member holds its rows and which operator runs each rule. Where the data may turn out otherwise, it
// lists the fallbacks, and the evaluator takes no others. Each query's own plan (query_plan.hpp) is made when the query
// first runs, since most deltas of a large recursion never have a row.
#pragma once

#include <functional>
#include <memory>

#include "planner/plan/closure.hpp"
#include "planner/plan/query_plan.hpp"
#include "planner/plan/scc.hpp"

namespace xlog {

// How a new row combines with those that a relation has.
enum class MergeRule : std::uint8_t {
  Set,
  Sum,          // Each group gets all its contributions in one round.
  GrowingSum,   // They come over the rounds, and a new total replaces its group's row.
  Extremum,     // min and max: a better row replaces its group's.
  Subsumption,  // A set from which rules, or its host step, erase rows for good.
};

// Whether the running SCC could be done in pieces. An operator whose fast form lacks room then asks for memory, where
// it would otherwise take a slow form. It is called only when that matters.
using CanPartition = std::function<bool()>;

struct SinkPlan {
  MergeRule merge = MergeRule::Set;
  RowBounds bounds;
  std::vector<Aggregate> aggregates;
  std::vector<Kind> kinds;
  bool recursive = false;       // It publishes more than once.
  bool may_widen = false;       // A host step of its recursion may outgrow the bounds.
  bool distinct = false;        // No row comes twice, so the rows are only listed.
  bool has_one_query = false;   // All its rows come from one run of one query.
  std::vector<Operator> forms;  // The first, and those that it may take as it grows.
  std::uint64_t expected_rows = 0;
  // Those that its recursive rules copy from one atom and use for nothing else. Bitmaps of them pass through whole.
  Columns passing_columns;
  bool may_reorder = false;  // Such a column may be the first, although the rows are then costly to list in order.

  bool may_become(Operator form) const { return std::ranges::count(forms, form) != 0; }
  bool loses_rows() const { return recursive && merge != MergeRule::Set && merge != MergeRule::Sum; }
};

// For wider bounds.
void set_bounds(SinkPlan& sink, RowBounds bounds, const CostModel& model);
// For the result of one query.
SinkPlan plan_sink(const Query& query, RowBounds bounds, const CostModel& model);

struct RulePlan {
  RuleQuery whole;
  std::vector<Query> preconditions;  // Parts of the body that no round changes, and that only have to match.
  // Its inputs whose deltas it must read, and those of them that may lose rows.
  std::vector<std::size_t> recursive_inputs;
  std::vector<std::size_t> erasable_inputs;
  bool may_supplement = false;  // It may store a part of its body, where one of its deltas has much work.
  std::optional<Operator> op;   // Unless its join or the form of its head's sink decides.

  // The query that reads the delta of one recursive input. After the rule's own inputs it takes the delta of each
  // recursive one, and then the erased rows of each erasable one.
  Query delta_query(std::size_t index) const;
};

struct MemberPlan {
  RelationId id = 0;
  std::size_t stage = 0;
  SinkPlan sink;
  bool is_searched = false;  // Some rule of the recursion reads more of it than its delta.
  std::vector<RulePlan> rules;
  std::vector<RulePlan> erasers;
  // Where its last rule is a transitive one that was made linear: the rule as it was. It stands in while the relation
  // is small, since it doubles the length of the paths in each round.
  std::optional<RulePlan> square;
  std::vector<std::size_t> readers;  // Among the members.
};

// What a closure's graph is like. A graph that is too large to list has none.
struct ClosureProfile {
  std::uint64_t sources = 0;
  std::uint64_t states = 0;
  std::uint64_t steps = 0;
  bool has_plain_labels = false;    // No step improves a value, and every value has a merit.
  bool only_shares_labels = false;  // Symmetric steps copy the labels of one source.
  std::size_t threads = 1;
  std::uint64_t available_bytes = 0;
  std::function<bool(double share)> reaches;  // Whether a source reaches that share of the states, by a sample.
};

struct SccStatistics {
  std::function<std::uint64_t(RelationId)> rows;
  // Empty where the inputs have yet to be derived.
  std::function<std::optional<ClosureProfile>(const Closure&)> measure;
  CanPartition can_partition;
  // Those of which a large input gives bitmaps, the cheapest first. It may be empty.
  std::function<Columns(RelationId)> bitmap_columns;
  std::function<const RowBounds&(RelationId)> bounds;  // Empty where the inputs have yet to be derived.
};

struct ClosurePlan {
  std::unique_ptr<const Closure> closure;
  std::vector<Operator> operators;      // The first, and its fallbacks. Those of the rounds may follow.
  bool searches_into_bits = false;      // Else a search gives lists.
  bool tries_islands = false;           // The search first looks whether all components are small.
  bool tries_shared_columns = false;    // Then, whether they are many enough for a narrow bit matrix.
  double excess = 0;                    // Over 1, the bits need so many times the memory.
  std::uint64_t sources_per_slice = 0;  // Of a search for labels.
};

struct SccPlan {
  std::optional<ClosurePlan> closure;  // In place of rounds.
  bool may_be_closure = false;         // Once its inputs are known.
  std::string no_closure;
  std::vector<MemberPlan> members;  // By id.
  std::size_t stages = 0;
  // The final relations do not show all that the rounds saw, so divisions are checked in each round.
  bool has_passing_states = false;
  bool may_take_long_tail = false;
  bool loses_rows = false;  // Some member does.
};

// The plan points into the SCC's rules. Without `measure`, a closure's operators are all that its data could call for.
SccPlan plan_scc(const Program& program, const Scc& scc, const SccStatistics& statistics, const CostModel& model);

// The plan of a rule with no head, for the members of the same SCC.
RulePlan plan_check(const Program& program, const SccPlan& plan, const Rule& check);

}  // namespace xlog
