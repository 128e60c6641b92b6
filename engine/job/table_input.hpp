// From a caller's table to the rows of an input, on the host or on the GPU.
#pragma once

#include "engine/base/host_table.hpp"
#include "engine/base/options.hpp"
#include "engine/io/context.hpp"
#include "engine/io/endpoint.hpp"
#include "engine/io/input_table.hpp"

namespace xlog {

// Columns that lie on the GPU stay there where they can. Throws ProgramError or LimitError.
HostTable take_table(const InputTable& table, const Endpoint& relation, const std::vector<bool>& stored,
                     const IoContext& context, const EvaluationOptions& options);

}  // namespace xlog
