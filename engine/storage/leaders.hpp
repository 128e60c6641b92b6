// Merges the keys of a table that have equal sets of members.
#pragma once

#include "engine/storage/table_ops.hpp"

namespace xlog {

struct Leaders {
  Table of_keys;  // The columns of each key, and then those of its leader.
  Table sets;     // The table's entries whose keys lead.
  std::uint64_t hashed_entries = 0;
};

// The table is sorted and not empty, and its keys are the first columns in its order.
Leaders find_leaders(Backend& backend, const Table& table, std::uint32_t key_columns);

}  // namespace xlog
