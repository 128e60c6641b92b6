// The compact result of a closure: pairs of dense ids, as a bit matrix or as lists. Rows are made only a slice at a
// time, for whoever reads them.
#pragma once

#include "engine/storage/relation.hpp"

namespace xlog {

class Grid final : public Rows {
 public:
  // `majors` and `minors` are sorted, and `storage` keeps alive what else the view points to.
  Grid(Backend& backend, GridView view, Table majors, Table minors, bool major_leads,
       std::vector<std::shared_ptr<void>> storage);

  std::uint64_t size() const override { return size_; }
  bool compact() const override { return true; }
  void scan(Backend& backend, const TableVisitor& visit) const override;
  void scan_sorted(Backend& backend, const RowBounds& bounds, const TableVisitor& visit) const override;
  std::vector<Value> sample(Backend& /*backend*/) const override { return {}; }

  const GridView& view() const { return view_; }
  const Table& majors() const { return majors_; }
  const Table& minors() const { return minors_; }
  bool major_leads() const { return major_leads_; }

 private:
  // The kernel for a rectangle, and its number of items.
  std::pair<ExpandKernel, std::uint64_t> reader(const Backend& backend, Range majors, Range minors) const;
  // Visits the rows of `ids`, which are majors or minors, in slices that end only where `may_end_at` allows.
  void in_slices(Backend& backend, bool by_major, const std::function<bool(std::uint64_t)>& may_end_at,
                 const std::function<void(Table)>& visit) const;

  GridView view_;
  Table majors_;
  Table minors_;
  bool major_leads_;  // The first column is among the majors'.
  std::vector<std::shared_ptr<void>> storage_;
  std::uint64_t size_ = 0;
};

}  // namespace xlog
