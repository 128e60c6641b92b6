// Runs one query by its plan, perhaps round after round. It plans again when its inputs have changed much, and
// tries other orders when it has much work.
#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <vector>

#include "engine/operators/context.hpp"
#include "engine/operators/join_batch.hpp"
#include "engine/storage/sink.hpp"
#include "planner/plan/query_plan.hpp"

namespace xlog {

// Where a query's rows go, and where its work is counted. Small joins may be left in the batch.
struct Output {
  Sink& sink;
  Effort& effort;
  JoinBatch* batch = nullptr;
};

class SetMerger;

class QueryRunner {
 public:
  // An `incremental` query has a delta as its root, and whatever its other inputs gain is joined by other queries. It
  // need not take a partial result further if it has done so in an earlier round.
  QueryRunner(Context& context, Query query, bool incremental = false);
  QueryRunner(QueryRunner&&) noexcept;
  ~QueryRunner();

  // After Redo::AllQueries, the same runner must run again.
  Status run(const Inputs& inputs, Output out);
  const QueryPlan& plan(const Inputs& inputs, const Sink& out);
  // Does ahead of run() what needs only to read the sink: the plan and the indexes.
  void prepare(const Inputs& inputs, const Sink& out);
  // For inputs that lose rows. A partial result may then be gone while another input gains a row, and come back later.
  void forget_partial_results() { remembers_ = false; }
  // For a runner that will not run again, and so must not give a run up for the sake of a better order.
  void keep_order();

  // Before its inputs are replaced by others like them. It keeps as much of its plan as still holds for those.
  void expect_other_rows();
  // The most telling of those that it has run.
  Operator op() const { return op_; }
  // The steps of all its runs.
  double work() const;
  // Of the partial results that it keeps between rounds.
  std::uint64_t bytes() const;

 private:
  friend class SetMerger;
  struct Halves;
  struct DueIndex;
  using Parts = std::deque<IndexedRows>;  // Of a rewrite.
  using BitmapColumns = std::vector<std::optional<std::uint32_t>>;
  using Indexes = std::vector<std::vector<Index>>;  // By reader, after the root.

  QueryStatistics statistics(const Inputs& inputs, const Sink& out) const;
  bool is_stale(const Inputs& inputs, const Sink& out) const;
  void review_plan(const Inputs& inputs, const Sink& out);
  bool has_empty_input(const Inputs& inputs) const;
  bool splits(const Inputs& inputs) const;
  const IndexedRows& root_of(const Inputs& inputs) const { return *inputs[plan_->join.readers[0].input]; }
  Status run_plainly(const Inputs& inputs, Output out);
  Status run_plan(const Inputs& inputs, Output out);
  Status run_whole(const Inputs& inputs, Output out);
  Status run_root(const Table& root, const Indexes& indexes, Output out);
  void drop_parts();
  Status run_halves(const Inputs& inputs, Output out);
  Status run_halves_on(const Inputs& inputs, Output out);

  // query_indexes.cpp
  Indexes indexes_of(const Inputs& inputs) const;
  std::size_t most_apart() const;
  void add_due_indexes(const Inputs& inputs, bool is_split, std::vector<DueIndex>& due) const;
  void prepare_indexes(const Inputs& inputs, bool is_split) const;

  // group_slices.cpp
  std::optional<std::uint32_t> slicing_column(const Inputs& inputs) const;
  bool suits_private_groups(std::uint32_t column, const Inputs& inputs) const;
  Status run_by_groups(std::uint32_t column, const Inputs& inputs, Output out);
  Status run_sealing(const Table& rows, const Inputs& inputs, Output out);

  // rewrite_runner.cpp
  Status run_rewrite(const QueryRewrite& rewrite, Inputs inputs, Output out);
  Status add_parts(const QueryRewrite& rewrite, Inputs inputs, Effort& effort, Parts& parts);
  Status run_piece(Query query, Inputs inputs, Output out, bool is_part);

  // order_trials.cpp
  double expected_work(const Inputs& inputs) const;
  double allowance(const Inputs& inputs) const;
  bool has_rivals(const Inputs& inputs) const;
  Status try_rivals(const Inputs& inputs, Output out, double least_work);
  std::pair<Status, double> try_order(const Order& order, const Inputs& inputs, Output out, double limit,
                                      double to_beat) const;

  Context& context_;
  Query query_;
  bool incremental_;
  bool remembers_ = incremental_;
  Operator op_;

  std::shared_ptr<const QueryPlan> plan_;
  BitmapColumns planned_forms_;  // Of the sink, and then of each atom. Empty until there is a plan.
  std::vector<std::uint64_t> planned_sizes_;
  std::vector<RowBounds> planned_bounds_;  // By input, unless it is incremental or some input was not plain rows.
  bool has_other_rows_ = false;
  std::unique_ptr<Halves> halves_;
  bool runs_split_ = false;
  std::unique_ptr<Parts> kept_parts_;  // Until the run that asked to be done again has ended.

  bool may_try_ = true;
  bool is_trial_ = false;
  Order measured_order_;  // The winner of the last trial.
  std::shared_ptr<WorkAccount> work_ = std::make_shared<WorkAccount>();
  double estimated_work_ = 0;  // Of all its runs.
  double tried_until_ = 0;     // Up to so much work, the last trial stands.
  double measured_work_per_root_ = 0;

  bool may_merge_sets_ = true;
  std::unique_ptr<SetMerger> merger_;
};

struct QueryRunner::Halves {
  QueryRunner first;
  QueryRunner second;
  std::unique_ptr<Sink> part;
  RowBounds bounds;
  double rows = 0;                 // That the second half has taken.
  std::uint64_t proven_roots = 0;  // A slice of so many has left memory to spare.
  double bitmaps_per_root = 0;     // In the last slice, if its part was a hash table of them.
};

// For the first half of a query. Its last column is the one that may travel as bitmaps. Where some `bitmaps` are
// expected, it starts as a hash table of them.
std::unique_ptr<Sink> make_part_sink(Backend& backend, const Query& first, const RowBounds& bounds,
                                     std::uint64_t bitmaps);

// A sink that never asks for memory, with the rows of one run.
std::unique_ptr<Sink> filled_sink(Backend& backend, const SinkPlan& plan, QueryRunner& runner, const Inputs& inputs);

// The rows of one query, which is not an aggregate. `op` gets its operator.
std::shared_ptr<const Rows> evaluate_query(Context& context, const Query& query, const Inputs& inputs,
                                           const RowBounds& bounds, Operator* op = nullptr);

// How many bindings the body has. Nothing if that takes more work than the limit, or if they are estimated at more than
// `most_estimated`.
std::optional<std::uint64_t> count_bindings(Context& context, Query query, const Inputs& inputs,
                                            std::uint64_t work_limit, double most_estimated);

// Gives the sink the rows, which may repeat.
Status insert_rows(Context& context, IndexedRows& rows, const SinkPlan& plan, Sink& out, JoinBatch* batch = nullptr);

}  // namespace xlog
