// A relation is a set, so rows that differ only in fields that are not read become one. A sum or a count then misses
// some, which its author seldom means.
#pragma once

#include <string>

#include "engine/base/host_table.hpp"
#include "engine/io/context.hpp"
#include "engine/io/endpoint.hpp"

namespace xlog {

// For a table whose source has more fields than were read. Does nothing unless the endpoint feeds a sum or a count.
// Each share of a file looks only at its own rows.
void warn_of_merged_rows(const HostTable& table, const Endpoint& endpoint, const std::string& source,
                         const IoContext& context);
// Likewise, for rows that lie elsewhere.
void warn_of_merged_rows(const std::function<std::uint64_t()>& count_repeats, const Endpoint& endpoint,
                         const std::string& source, const IoContext& context);

}  // namespace xlog
