// Gustavson's sparse accumulator, for any aggregate. Where the root of a join is sorted by a column of the group, a
// thread of the CPU takes all the roots of one value. It keeps their groups in an array of its own, with a cell for
// each value of the other columns, and then turns the cells that it has touched into rows.
#pragma once

#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "engine/backend/kernels/sink_kernels.hpp"

namespace xlog {

struct PrivateGroups {
  std::uint32_t key_column = 0;  // The one that the root is sorted by.
  std::vector<GroupColumn> columns;
  std::uint32_t words = 1;  // Of a row.

  // What a launch has made: blocks of rows, each with their number.
  std::vector<std::pair<std::shared_ptr<Value>, std::uint64_t>> blocks;
  std::mutex mutex;
};

}  // namespace xlog
