// Tables in host memory as lines of text.
#pragma once

#include <fmt/format.h>

#include "engine/io/packed_table.hpp"
#include "tests/support/run.hpp"

namespace xlog::test {

// With tabs between the fields.
inline Rows lines_of(const PackedTable& table) {
  Rows lines(table.rows);
  for (const PackedColumn& column : table.columns) {
    const char* separator = &column == table.columns.data() ? "" : "\t";
    for (std::size_t row = 0; row < lines.size(); ++row)
      std::visit([&](const auto& values) { lines[row] += fmt::format("{}{}", separator, values[row]); }, column.values);
  }
  return lines;
}

}  // namespace xlog::test
