#include "engine/io/packed_table.hpp"

#include "engine/base/device_table.hpp"
#include "parser/error.hpp"

namespace xlog {
namespace {

template <class Values>
PackedColumn downloaded(const DeviceColumn& column) {
  Values values(column.rows);
  if (column.rows != 0) column.memory->download(values.data(), column.values.data, column.rows * sizeof values[0]);
  return {column.name, std::move(values)};
}

}  // namespace

std::shared_ptr<PackedTable> to_host(const DeviceTable& table) {
  auto copy = std::make_shared<PackedTable>(PackedTable{.rows = table.rows()});
  for (const DeviceColumn& column : table.columns) {
    const NumberType type = column.values.type;
    if (width_of(type) != 8 || column.values.stride != 8)
      throw UsageError("error: to_host takes the columns of a result, whose 64-bit numbers lie side by side");
    copy->columns.push_back(type == NumberType::Int64    ? downloaded<Numbers>(column)
                            : type == NumberType::UInt64 ? downloaded<Unsigneds>(column)
                                                         : downloaded<Floats>(column));
  }
  return copy;
}

}  // namespace xlog
