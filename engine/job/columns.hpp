// From a caller's table to the engine's values.
#pragma once

#include "engine/host_table.hpp"
#include "engine/io/context.hpp"
#include "engine/io/endpoint.hpp"
#include "engine/job/input_table.hpp"

namespace xlog {

// Takes the columns by name where the table has every name of the relation, and else by position. Symbols get the ids
// that a fact file of the same rows would give them. Throws ProgramError where a column or a value does not fit.
HostTable encode_table(const InputTable& table, const Endpoint& relation, const std::vector<bool>& stored,
                       const IoContext& context);

}  // namespace xlog
