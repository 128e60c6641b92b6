// Rows in host memory, column by column: what files are read into and written from.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "planner/ir/value.hpp"

namespace xlog {

class DeviceMemory;

// Every value lies in [low, high]. Where that span fits 32 bits, the column holds 32-bit distances from `low`.
// Otherwise it holds the values themselves.
class HostColumn {
 public:
  HostColumn() = default;
  // The entries start undefined.
  HostColumn(std::uint64_t rows, Value low, Value high);
  // Takes entries that are already laid out for that range.
  HostColumn(std::shared_ptr<void> data, Value low, Value high) : data_(std::move(data)), low_(low), high_(high) {}
  // Its pages take no memory until they are written.
  static HostColumn constant(std::uint64_t rows, Value value);

  Value low() const { return low_; }
  Value high() const { return high_; }
  bool narrow() const { return high_ - low_ <= UINT32_MAX; }
  std::size_t width() const { return narrow() ? 4 : 8; }
  void* data() const { return data_.get(); }
  const std::shared_ptr<void>& storage() const { return data_; }

  Value operator[](std::uint64_t row) const {
    return narrow() ? low_ + static_cast<const std::uint32_t*>(data())[row] : static_cast<const Value*>(data())[row];
  }
  void set(std::uint64_t row, Value value) {
    if (narrow()) {
      static_cast<std::uint32_t*>(data())[row] = static_cast<std::uint32_t>(value - low_);
    } else {
      static_cast<Value*>(data())[row] = value;
    }
  }

 private:
  std::shared_ptr<void> data_;
  Value low_ = 0;
  Value high_ = 0;
};

// What is known of a table's rows without sorting them. Rows that ascend are distinct too.
enum class RowOrder : std::uint8_t { Unknown, Distinct, Ascending };

struct HostTable {
  std::vector<HostColumn> columns;
  std::uint64_t rows = 0;  // Counted apart, since a table may have no columns.
  RowOrder order = RowOrder::Unknown;
  // If set, the entries of the columns lie there in place of the host, and only stage() may read them.
  std::shared_ptr<DeviceMemory> device;

  // `values` holds `rows` rows, one after another.
  static HostTable from_rows(std::size_t arity, std::uint64_t rows, std::span<const Value> values);
};

}  // namespace xlog
