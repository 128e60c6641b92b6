#include "engine/storage/relation.hpp"

#include "engine/backend/kernels/sink.hpp"

namespace xlog {

// A sorted table and the changes to it, which are applied only when someone scans it or they have caught up with it.
class StoredRelation::LiveRows final : public Rows {
 public:
  explicit LiveRows(SharedLayout layout) : table_{.layout = std::move(layout), .sorted = true} {}

  std::uint64_t size() const override { return size_; }
  void scan(Backend& backend, const TableVisitor& visit) const override {
    if (size_ != 0) visit(settled(backend));
  }
  std::vector<Value> sample(Backend& backend) const override { return sample_rows(backend, settled(backend)); }

  // No row is added twice, and a removed one was there.
  void change(Backend& backend, const Table& rows, bool adds) {
    XLOG_ASSERT(adds || rows.count <= size_);
    (adds ? added_ : removed_).push_back(rows);
    size_ += adds ? rows.count : -rows.count;
    changes_ += rows.count;
    if (changes_ > table_.count) settled(backend);
  }

  void widen(Backend& backend, const SharedLayout& layout) {
    table_ = sorted_copy(backend, {&settled(backend), 1}, layout);
  }

  const Table& settled(Backend& backend) const {
    const std::lock_guard lock(mutex_);
    if (changes_ == 0) return table_;
    in_isolation([&] {
      const Table all = merge(backend, table_, sorted_copy(backend, added_, table_.layout));
      table_ = subtract(backend, all, sorted_copy(backend, removed_, table_.layout));
    });
    XLOG_ASSERT(table_.count == size_);
    added_ = removed_ = {};
    changes_ = 0;
    return table_;
  }

 private:
  std::uint64_t size_ = 0;
  mutable std::mutex mutex_;
  mutable Table table_;
  mutable std::vector<Table> added_;
  mutable std::vector<Table> removed_;
  mutable std::uint64_t changes_ = 0;
};

std::vector<Accumulator> Sink::accumulators() const { return {}; }

std::unique_ptr<Sink> make_sink(Backend& backend, const SinkPlan& plan, const CanPartition& can_partition) {
  std::unique_ptr<Sink> sink = plan.distinct             ? make_list(backend, make_layout(plan.bounds), plan.recursive)
                               : plan.aggregates.empty() ? make_set_sink(backend, plan)
                                                         : make_aggregate_sink(backend, plan);
  if (can_partition) sink->can_partition = can_partition;
  return sink;
}

StoredRelation::StoredRelation(Backend& backend, RowBounds bounds, std::shared_ptr<const Rows> rows)
    : IndexedRows(backend, std::move(bounds), std::move(rows)) {}

void StoredRelation::open(const SinkPlan& plan, bool is_searched, const CanPartition& can_partition) {
  XLOG_ASSERT(size() == 0 && plan.bounds == bounds());
  if (!open_)
    open_ = std::make_unique<Open>(Open{
        nullptr, plan.loses_rows(), plan.merge == MergeRule::GrowingSum, {backend(), bounds()}, {backend(), bounds()}});
  open_->recent.replace(no_rows());
  open_->sink = nullptr;
  open_->sink = make_sink(backend(), plan, can_partition);
  if (plan.merge == MergeRule::Subsumption || (plan.loses_rows() && is_searched))
    open_->live = std::make_shared<LiveRows>(make_layout(bounds()));
}

// A better extremum is always a new row. But a sum may stay as it was, or come back to a value that it had.
Delta StoredRelation::publish_replacing() {
  const Table superseded = sink().superseded();
  if (!open_->sums || superseded.count == 0) {
    remove(superseded);
    return sink().publish();
  }
  const auto sorted = [&](const std::vector<Table>& parts) {
    return sorted_copy(backend(), parts, make_layout(bounds()));
  };
  const Table before = sorted({superseded});
  const Table after = sorted({sink().publish().table});
  const Table added = subtract(backend(), after, before);
  if (erased().size() != 0 &&
      subtract(backend(), added, sorted(erased().rows().tables(backend()))).count != added.count)
    purge();
  remove(subtract(backend(), before, after));
  return {added, added.count};
}

Delta StoredRelation::publish() {
  const Delta delta = open_->live ? publish_replacing() : sink().publish();
  recent().replace(delta.table.count == 0 ? no_rows() : std::make_shared<TableRows>(delta.table, delta.rows));
  if (delta.rows == 0) return delta;
  if (open_->live) {
    open_->live->change(backend(), delta.table, true);
    grow(open_->live, delta.table);
  } else if (open_->loses_rows) {
    replace(sink().rows());
  } else {
    grow(sink().rows(), delta.table);
  }
  return delta;
}

// Indexes are rebuilt once the rows that they wrongly hold have cost as much as that will.
void StoredRelation::remove(const Table& rows) {
  if (rows.count == 0) return;
  open_->live->change(backend(), rows, false);
  open_->erased_work += erased().size() + rows.count;
  if (open_->erased_work > size()) {
    drop_indexes();
    return purge();
  }
  const SharedLayout layout = make_layout(bounds());
  const Table all = merge(backend(), sorted_copy(backend(), erased().rows().tables(backend()), layout),
                          sorted_copy(backend(), {&rows, 1}, layout));
  erased().replace(std::make_shared<TableRows>(all));
}

void StoredRelation::erase(const Table& rows) {
  const SharedLayout layout = make_layout(bounds());
  const Table sorted = sorted_copy(backend(), {&rows, 1}, layout);
  remove(sorted);
  const Table delta = sorted_copy(backend(), recent().rows().tables(backend()), layout);
  recent().replace(std::make_shared<TableRows>(subtract(backend(), delta, sorted)));
}

void StoredRelation::purge() {
  if (erased().size() != 0) drop_indexes();
  // Only erased() tells that a row is coming back, so no removal may be left waiting.
  if (open_->live && open_->sums) open_->live->settled(backend());
  erased().replace(no_rows());
  open_->erased_work = 0;
}

void StoredRelation::widen(const SinkPlan& plan, const std::function<void(IndexedRows&)>& refill) {
  const bool in_place = sink().widen(plan.bounds);
  IndexedRows held(backend(), bounds(), in_place ? no_rows() : sink().finish());
  replace(no_rows());
  purge();
  for (IndexedRows* rows : {static_cast<IndexedRows*>(this), &recent(), &erased()}) rows->set_bounds(plan.bounds);
  if (!in_place) {
    open_->sink = make_sink(backend(), plan, sink().can_partition);
    refill(held);
    sink().publish();
  }
  if (open_->live) open_->live->widen(backend(), make_layout(bounds()));
  rehouse(open_->live ? open_->live : sink().rows());
}

void StoredRelation::close() {
  purge();
  if (open_->live) {
    open_->sink = nullptr;
    rehouse(rows_of(backend(), open_->live->tables(backend())));
  } else {
    rehouse(sink().finish());
  }
  open_ = nullptr;
}

void StoredRelation::abandon() {
  if (open_ && open_->loses_rows) replace(open_->live ? open_->live : no_rows());
  open_ = nullptr;
}

}  // namespace xlog
