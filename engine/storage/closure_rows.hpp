// The compact result of a closure: pairs of dense ids, as a bit matrix or as lists. Rows are made only a slice at a
// time, for whoever reads them.
#pragma once

#include "engine/backend/kernels/closure_kernels.hpp"
#include "engine/storage/indexed_rows.hpp"

namespace xlog {

class ClosureRows final : public Rows {
 public:
  struct Side {
    Table rows;           // By id, with the other side's fields zero.
    Range ids;            // Those that belong to the relation.
    bool leads = false;   // The ids ascend with the relation's first column.
    Columns columns;      // Its own.
    bool ascends = true;  // So do its values with the ids in one row of bits, if it has only one column.
  };

  // `storage` keeps alive the bits or lists of the view.
  ClosureRows(Backend& backend, ClosureView view, Side majors, Side minors, std::vector<std::shared_ptr<void>> storage);

  // From now on, scan() gives bitmaps of the minors, if those are one column whose values lie close together.
  void offer_bitmaps(Backend& backend) { bitmaps_ = bitmaps_of(backend, minors_); }

  std::optional<std::uint32_t> bitmap_column() const override {
    return bitmaps_ ? std::optional(minors_.columns[0]) : std::nullopt;
  }
  bool scans_whole_sets() const override { return bitmaps_ && majors_.columns.size() == 1; }
  bool gives_bitmaps(Backend& backend, std::uint32_t column) const override;
  void scan_for(Backend& backend, std::optional<std::uint32_t> column, const TableVisitor& visit) const override;
  std::uint64_t size() const override { return size_; }
  bool compact() const override { return true; }
  // Majors that share their bits count once each.
  std::uint64_t bytes() const override {
    return view_.bits != nullptr ? majors_.ids.size() * view_.row_words * sizeof(Value) : size_ * sizeof(NodeId);
  }
  void scan(Backend& backend, const TableVisitor& visit) const override;
  void scan_sorted(Backend& backend, const RowBounds& bounds, const TableVisitor& visit) const override;
  std::vector<Value> sample(Backend& /*backend*/) const override { return {}; }

  const ClosureView& view() const { return view_; }
  const Side& majors() const { return majors_; }
  const Side& minors() const { return minors_; }

 private:
  struct Bitmaps {
    SharedLayout layout;
    Array<ClosureWords::Group> groups;
    std::uint32_t count = 0;
  };
  // Those of the transpose, if the column is that of the majors.
  std::optional<Bitmaps> bitmaps_across(Backend& backend, std::uint32_t column) const;
  std::optional<Bitmaps> bitmaps_of(Backend& backend, const Side& side) const;
  void scan_bitmaps(Backend& backend, const Bitmaps& bitmaps, const TableVisitor& visit) const;
  // The minors that one call of transposed() should take.
  std::uint64_t strip_width(const Backend& backend) const;

  // Calls `read` with the kernel for some majors, and its number of items.
  template <class Read>
  auto with_reader(const Backend& backend, Range majors, const Read& read) const;
  // Visits the rows in slices of the majors, which end only where `may_end_at` allows.
  void in_slices(Backend& backend, const std::function<bool(std::uint64_t)>& may_end_at,
                 const std::function<void(Table)>& visit) const;

  // Rows that share their first column must be sorted together. Says whether an id of the leading side starts a new
  // one.
  std::function<bool(std::uint64_t)> first_column_changes(Backend& backend) const;
  // Some minors of a bit matrix, as the majors of another.
  ClosureRows transposed(Backend& backend, Range minors) const;

  ClosureView view_;
  Side majors_;
  Side minors_;
  std::vector<std::shared_ptr<void>> storage_;
  std::uint64_t size_ = 0;
  std::optional<Bitmaps> bitmaps_;
};

}  // namespace xlog
