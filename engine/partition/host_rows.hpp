// The rows of a small relation, for the host to decide by.
#pragma once

#include "engine/eval/database.hpp"

namespace xlog {

// In ascending order, with values in place of dense ids. Every rank must ask, and each gets them all.
std::vector<std::vector<Value>> host_rows(Database& database, RelationId id);

}  // namespace xlog
