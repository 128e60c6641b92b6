// A relation under semi-naive evaluation. Its rows are in one of three states:
//
//   new      in its sink, where joins put them under its merge rule. No reader sees them.
//   recent   those that the last publish() added: the delta.
//   stable   those that it had before.
//
// As IndexedRows it is its stable and recent rows together. Outside its own SCC it is closed, and has only those.
#pragma once

#include "engine/storage/sink.hpp"

namespace xlog {

class StoredRelation : public IndexedRows {
 public:
  StoredRelation(Backend& backend, RowBounds bounds, std::shared_ptr<const Rows> rows);

  // Gives an empty relation its sink. `is_searched` says that its indexes should outlast the rows that it loses.
  void open(const SinkPlan& plan, bool is_searched, const CanPartition& can_partition);
  // With its sink, while it is open.
  std::uint64_t row_bytes() const { return std::max(rows().bytes(), open_ && open_->sink ? open_->sink->bytes() : 0); }
  Sink& sink() { return *open_->sink; }
  IndexedRows& recent() { return open_->recent; }
  // Rows that are gone, but that an index may still hold. Whoever searches it must exclude them.
  IndexedRows& erased() { return open_->erased; }

  // The recent rows become stable, and the new ones recent. The work is in proportion to the rows that come and go.
  Delta publish();
  // Removes stable or recent rows. The sink keeps them, so that they cannot come back.
  void erase(const Table& rows);
  // Makes erased() empty, at the cost of the indexes.
  void purge();
  // Moves to wider bounds, when there are no new rows. `refill` must give the wider sink the rows that it is handed.
  void widen(const SinkPlan& plan, const std::function<void(IndexedRows&)>& refill);

  void close();
  // After a failure. It keeps its rows, unless only the sink could list them.
  void abandon();

 private:
  class LiveRows;

  struct Open {
    std::unique_ptr<Sink> sink;
    bool loses_rows = false;
    bool sums = false;  // A row that it has lost may come back.
    IndexedRows recent;
    IndexedRows erased;
    std::shared_ptr<LiveRows> live;  // Where lost rows are tracked one by one. Else the sink lists the rows.
    std::uint64_t erased_work = 0;   // Spent on keeping `erased` sorted.
  };

  Delta publish_replacing();
  void remove(const Table& rows);

  std::unique_ptr<Open> open_;
};

}  // namespace xlog
