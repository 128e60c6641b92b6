// Reads a relation's rows, in file order, and numbers new symbols by first appearance. All throw ProgramError.
#pragma once

#include <optional>
#include <vector>

#include "engine/base/host_table.hpp"
#include "engine/io/endpoint.hpp"
#include "engine/io/text/input_text.hpp"

namespace xlog {

// Opens the endpoint and reads it in its format. A column that is not `stored` may come out as zeros.
HostTable read_table(const Endpoint& endpoint, const std::vector<bool>& stored, const IoContext& context);
// As if the endpoint's file or stream held these bytes.
HostTable read_table(std::string bytes, const Endpoint& endpoint, const std::vector<bool>& stored,
                     const IoContext& context);

// The rows of the context's share of a file. The shares hold each row once and in order. Gives nothing, to every share
// alike and without a warning, unless this is a delimited file of `least_bytes` without records or quotes.
std::optional<HostTable> read_share(const Endpoint& endpoint, const std::vector<bool>& stored, const IoContext& context,
                                    std::uint64_t least_bytes);

HostTable read_delimited(const InputText& text, const Endpoint& endpoint, const std::vector<bool>& stored,
                         const IoContext& context);
HostTable read_json(const InputText& text, const Endpoint& endpoint, const std::vector<bool>& stored,
                    const IoContext& context);
HostTable read_rdf(const InputText& text, const Endpoint& endpoint, const std::vector<bool>& stored,
                   const IoContext& context);
HostTable read_sqlite(const Endpoint& endpoint, const std::vector<bool>& stored, const IoContext& context);

}  // namespace xlog
