// Packed rows in a backend's memory. A table never changes once it is filled, so copies share their data.
#pragma once

#include "engine/backend/backend.hpp"
#include "engine/backend/kernels/rows.hpp"
#include "planner/plan/cardinality.hpp"
#include "planner/plan/join_plan.hpp"

namespace xlog {

// Where each column lies in a row.
class Layout {
 public:
  // An empty order means the columns' own. `aligned` starts the last field at a multiple of 64, as words need.
  explicit Layout(RowBounds bounds, Columns order = {}, bool aligned = false);

  const RowBounds& bounds() const { return bounds_; }
  const Columns& order() const { return order_; }
  std::size_t arity() const { return bounds_.size(); }
  const Field& field(std::uint32_t column) const { return fields_[column]; }
  std::uint32_t words() const { return bits_.size(); }
  const std::vector<std::uint32_t>& bits() const { return bits_; }  // How many of each word are used.
  // No row's first word is greater.
  Value last_key() const;
  bool packs_like(const Layout& other) const { return order_ == other.order_ && fields_ == other.fields_; }

 private:
  RowBounds bounds_;
  Columns order_;
  std::vector<Field> fields_;
  std::vector<std::uint32_t> bits_;
};

using SharedLayout = std::shared_ptr<const Layout>;

inline SharedLayout make_layout(RowBounds bounds, Columns order = {}, bool aligned = false) {
  return std::make_shared<const Layout>(std::move(bounds), std::move(order), aligned);
}

struct Table {
  SharedLayout layout;
  Array<Value> data;
  std::uint64_t count = 0;       // Of entries. A bitmap one stands for up to 64 rows.
  bool is_bitmap = false;        // Only where a row is one word.
  bool sorted = false;           // And without repeats.
  std::uint64_t known_rows = 0;  // In its bitmaps, if someone has counted them.
  bool may_repeat = false;       // Only the bindings that a join goes on from do, where it has dropped a variable.

  std::uint32_t stride() const { return layout->words() + (is_bitmap ? 1 : 0); }
  RowsView view() const { return {data.get(), count, layout->words(), stride()}; }
  Field field(std::uint32_t column) const {
    return column == bits_column ? Field{0, ~Value{0}, layout->words(), 0} : layout->field(column);
  }
  Table slice(Range range) const {
    return {layout,    Array<Value>(data, data.get() + range.begin * stride()), range.size(), is_bitmap, sorted, 0,
            may_repeat};
  }
};

inline std::uint64_t bytes_of(const Table& table) { return table.count * table.stride() * sizeof(Value); }

}  // namespace xlog
