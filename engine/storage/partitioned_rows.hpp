// Rows that are never in the backend's memory all at once. A join scans them as its root, piece by piece.
#pragma once

#include "engine/storage/partition_rows.hpp"

namespace xlog {

class PartitionedRows : public Rows {
 public:
  std::uint64_t entries() const final { return UINT64_MAX; }
  bool compact() const final { return true; }
  bool is_resident() const final { return false; }
  void scan(Backend& backend, const TableVisitor& visit) const final;
  // In passes, each of which collects and sorts a range of the first column.
  void scan_sorted(Backend& backend, const RowBounds& bounds, const TableVisitor& visit) const final;
  std::vector<Value> sample(Backend& /*backend*/) const override { return {}; }

  // Visits at least the rows within `box`, in tables of any form. An empty box stands for all.
  virtual void scan_within(Backend& backend, const RowBounds& box, const TableVisitor& visit) const = 0;
  // Visits all of them, in as compact a form as there is.
  virtual void for_each_piece(Backend& backend, const std::function<void(const IndexedRows&)>& visit) const;
  // Until they are counted, size() is a guess.
  virtual bool counted() const { return true; }

 private:
  void sort_within(Backend& backend, const RowBounds& bounds, RowBounds box, std::uint32_t column,
                   const TableVisitor& visit) const;
};

// All that is kept of a relation whose rows nothing reads.
class CountedRowsOnly final : public PartitionedRows {
 public:
  explicit CountedRowsOnly(std::uint64_t size) : size_(size) {}

  std::uint64_t size() const override { return size_; }
  void scan_within(Backend& backend, const RowBounds& box, const TableVisitor& visit) const override;

 private:
  std::uint64_t size_;
};

// Rows::scan_sorted(), in passes if a sorted copy of the rows does not fit.
void scan_in_order(Backend& backend, const IndexedRows& relation, const TableVisitor& visit);

// The relation's rows whose column passes the test, in the backend's memory.
std::vector<Table> pick_tables(Backend& backend, const IndexedRows& relation, std::uint32_t column,
                               const KeyFilter& test);

}  // namespace xlog
