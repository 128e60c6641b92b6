// What a job and a live database both need to read their input.
#pragma once

#include "engine/base/options.hpp"
#include "engine/io/context.hpp"
#include "engine/io/endpoint.hpp"

namespace xlog {

// It ends the reading or writing of files after a cancel, or beyond the host's memory.
Checkpoint make_checkpoint(const EvaluationOptions& options);

// A file in place of the input's own, with its other parameters. Throws ProgramError where it is missing.
Endpoint locate_given_file(Directive input, std::vector<Attribute> attributes, const std::filesystem::path& path,
                           const IoContext& context);

}  // namespace xlog
