// The physical plan of one query: which join runs it, in what order, and where it is split.
#pragma once

#include <span>

#include "planner/plan/cost_model.hpp"
#include "planner/plan/four_cycle.hpp"
#include "planner/plan/join_plan.hpp"
#include "planner/plan/neighbourhood.hpp"
#include "planner/plan/rewrites/query_rewrite.hpp"
#include "planner/plan/split.hpp"
#include "planner/plan/streamed_level.hpp"

namespace xlog {

// As users see them. A rule that became several is known by the last of their operators in this order.
enum class Operator : std::uint8_t {
  Host,
  Scan,
  Join,
  Pairwise,
  Wcoj,
  TunedWcoj,
  Unfused,
  SortedRuns,
  SparseDelta,
  DenseDelta,
  FusedAggregate,
  LabelSearch,
  SearchClosure,
  BitClosure,
};

const char* name_of(Operator op);

struct QueryStatistics {
  std::vector<InputProfile> inputs;
  const std::vector<Bounds>* domains = nullptr;  // See KnownBounds.
  std::uint64_t available_bytes = 0;
  bool incremental = false;  // The root is a delta.
  // The column of the head that its sink would hold as bitmaps, and whether it does already.
  std::uint32_t last_column = 0;
  bool takes_bitmaps = false;
  bool is_trial = false;                 // Only the general join is wanted.
  std::span<const Move> measured_order;  // If set, it has done best in a trial, and only its estimates are made anew.
};

struct QueryPlan {
  Query query;
  Operator op = Operator::Scan;

  // One of these three, or else the order below.
  std::optional<QueryRewrite> rewrite;
  std::optional<FourCycle> cycle;
  std::optional<Neighbourhood> neighbourhood;
  RowBounds ids;         // Of each variable of the last two. An id is a distance from the low end.
  std::string obstacle;  // Why a body that has the shape of one of them does not take it.

  Order order;
  JoinPlan join;
  std::optional<StreamedLevel> streamed;  // The size of the root decides whether it does stream.
  double work_per_root = 1;
  double bindings_per_root = 1;
  std::optional<Split> split;
  std::vector<VariableId> kept;  // By its first half, which numbers them anew.
  double least_split_roots = 0;  // A delta that was large enough for the split may be tiny in a later round.
};

// Called when a query first runs, and again when its inputs have grown or changed their form.
QueryPlan plan_query(Query query, QueryStatistics statistics, const CostModel& model);

// The orders to try against that of the plan, which is for the same query and statistics.
std::vector<Order> rival_orders(const QueryPlan& plan, QueryStatistics statistics, const CostModel& model);

// The operator of a query that intersects nothing.
Operator plain_join(const Query& query, const CostModel& model);

}  // namespace xlog
