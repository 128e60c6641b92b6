// The cells of one column in a block of rows, where all are numbers that plainly fit it.
#pragma once

#include <optional>

#include "engine/io/input_table.hpp"
#include "planner/ir/row_filter.hpp"

namespace xlog {

// Where their type proves that they fit, numbers are read only for the rows that are asked for: late materialization.
// Rows count from the start of the block.
class PlainNumbers {
 public:
  // Nothing, if any of those cells is something else.
  static std::optional<PlainNumbers> of(const InputColumn& column, std::uint64_t first, std::uint64_t rows,
                                        NumberEncoder encoder);

  void keep_within(ColumnRange range, std::vector<std::uint32_t>& rows) const;
  // To every `stride`-th word from `out` on.
  void encode(std::span<const std::uint32_t> rows, Value* out, std::size_t stride) const;

 private:
  PlainNumbers(NumberView numbers, NumberEncoder encoder) : numbers_(numbers), encoder_(encoder) {}

  template <class Visit>
  void for_each_value(std::span<const std::uint32_t> rows, const Visit& visit) const;

  NumberView numbers_;
  NumberEncoder encoder_;
  std::unique_ptr<Value[]> checked_;  // Values that had to be encoded at once, which `numbers_` then views.
};

}  // namespace xlog
