// Takes the new rows that joins derive for one relation, under its merge rule. No reader sees them until publish().
#pragma once

#include "engine/storage/indexed_rows.hpp"
#include "engine/storage/status.hpp"
#include "planner/plan/physical_plan.hpp"

namespace xlog {

struct Accumulator;
struct SinkView;

struct Delta {
  Table table;
  std::uint64_t rows = 0;
};

class Sink {
 public:
  virtual ~Sink() = default;

  virtual Operator form() const = 0;
  // Of the key: the columns that are not aggregated, in order.
  virtual const Layout& key_layout() const = 0;
  // All that a join needs of it but its own registers and control block. `control` is set to its starting state.
  virtual SinkView view(Control& control) = 0;
  virtual std::vector<Accumulator> accumulators() const;
  // Of the last column in the key's order.
  virtual bool takes_bitmaps() const { return false; }
  // A hint, before a join, of how many new rows it may bring.
  virtual void expect(std::uint64_t /*rows*/) {}
  // After each slice of a join. A slice that is not `divisible` has only one root.
  virtual Status settle(const Control& control, bool divisible) = 0;
  // Whether a row may come twice. If not, a join that was given up needs discard(), and then all queries run again.
  virtual bool takes_repeats() const { return true; }
  virtual void discard() {}
  // Whether a join of that work gains by seal(), which tells it that the groups so far will get nothing more. Only
  // discard() loses them then.
  virtual bool seals(double /*work*/) const { return false; }
  virtual void seal() {}
  virtual std::uint64_t sealed() const { return 0; }
  // Offers it all its rows from one join, whose root is sorted by that column of the key. If it accepts, it starts
  // empty and seals the groups of each value by itself, until end_private_groups().
  virtual bool begin_private_groups(std::uint32_t /*key_column*/) { return false; }
  virtual void end_private_groups(bool /*is_complete*/) {}
  // The rows that publish() would add, for a profile. It may cost as much as publish().
  virtual std::uint64_t collected() const = 0;
  // The published rows that the next publish() will replace by better ones.
  virtual Table superseded() const { return {}; }
  // Optional. If it gives a count to make, that must be made before publish().
  virtual Counting* begin_publish() { return nullptr; }
  virtual Delta publish() = 0;
  // The published rows. The view may read the sink, so it is good only until the next publish().
  virtual std::shared_ptr<const Rows> rows() const = 0;
  // The published rows, in a form that outlives the sink.
  virtual std::shared_ptr<const Rows> finish() { return rows(); }
  // Moves to wider bounds, when there are no new rows. False where a new sink may as well be given the rows.
  virtual bool widen(const RowBounds& /*bounds*/) { return false; }
  virtual std::uint64_t bytes() const = 0;

  CanPartition can_partition = [] { return false; };
};

std::unique_ptr<Sink> make_sink(Backend& backend, const SinkPlan& plan, const CanPartition& can_partition = {});

// The forms, among which make_sink() chooses. Those that can take over from a hash set start with its rows.
std::unique_ptr<Sink> make_list(Backend& backend, SharedLayout layout, bool publishes_deltas);
std::unique_ptr<Sink> make_set_sink(Backend& backend, const SinkPlan& plan);
// With `bitmaps`, about how many there are, the matrix is a hash table of them.
std::unique_ptr<Sink> make_matrix_sink(Backend& backend, SharedLayout layout, const Table& published,
                                       const Table& collected, std::uint64_t bitmaps = 0);
std::unique_ptr<Sink> make_sorted_runs(Backend& backend, SharedLayout layout, const Table& published,
                                       const Table& collected);
std::unique_ptr<Sink> make_aggregate_sink(Backend& backend, const SinkPlan& plan);

// Calls `derive` until the sink has kept all that it gave.
template <class Derive>
Status fill(const Derive& derive) {
  for (;;) {
    if (const Status status = derive(); !status.asks_for(Status::Redo::AllQueries)) return status;
  }
}

}  // namespace xlog
