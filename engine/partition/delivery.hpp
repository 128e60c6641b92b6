// Hands a finished relation to the host, in the order of its rows.
#pragma once

#include "engine/eval/database.hpp"

namespace xlog {

using HostTableVisitor = std::function<void(const HostTable&)>;

// The backend that `open_cpu` gives takes over where the GPU has too little memory left to sort the rows.
void deliver_rows(Database& database, RelationId id, const std::function<std::unique_ptr<Backend>()>& open_cpu,
                  const HostTableVisitor& visit);

}  // namespace xlog
