// The compact result of a search for best labels: matrices of narrow cells, each for some of the sources. Rows are
// made only a matrix at a time, for whoever reads them.
#pragma once

#include "engine/backend/kernels/label_kernels.hpp"
#include "engine/storage/indexed_rows.hpp"

namespace xlog {

// What turns a cell into a row.
struct LabelKeys {
  // By id, in the layout of the rows, with all other fields zero.
  Table sources;
  Table states;
  std::uint32_t column = 0;  // Of the label.
  bool is_max = false;
  bool ascend = false;  // The rows are sorted if they come by source, and then by state.
};

struct LabelSlice {
  Range sources;
  Array<Value> storage;
  LabelMatrix matrix;
  Bounds merits;  // Of those that are not zero.

  // From a merit for each of the sources and each state.
  static LabelSlice packed(Backend& backend, Range sources, std::uint64_t states, const Value* merits);
};

Table list_labels(Backend& backend, const LabelKeys& keys, Range sources, const LabelMatrix& matrix);

class LabelRows final : public Rows {
 public:
  LabelRows(Backend& backend, LabelKeys keys, std::vector<LabelSlice> slices);

  std::uint64_t size() const override { return size_; }
  bool compact() const override { return true; }
  std::uint64_t bytes() const override;
  void scan(Backend& backend, const TableVisitor& visit) const override;
  void scan_sorted(Backend& backend, const RowBounds& bounds, const TableVisitor& visit) const override;
  std::vector<Value> sample(Backend& /*backend*/) const override { return {}; }
  void tighten(RowBounds& bounds) const override;

 private:
  LabelKeys keys_;
  std::vector<LabelSlice> slices_;
  std::vector<Counted> counted_;  // By slice.
  std::uint64_t size_ = 0;
};

}  // namespace xlog
