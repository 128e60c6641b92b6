// Finds out in one pass that a table needs no sort to remove its repeats.
#pragma once

#include "engine/base/host_table.hpp"

namespace xlog {

// Rows are shown to be distinct by a column that never descends, such as a key or a time, and holds each of its values
// in a few rows that differ. Any other table is given up at the first rows that show it.
RowOrder order_of_rows(const HostTable& table);

}  // namespace xlog
