// `xlog why`: from a fact to its derivation.
#pragma once

#include "engine/job/request.hpp"
#include "engine/show/derivation.hpp"

namespace xlog {

// `program` is the request's, compiled as for a run. Reads the fact files, and writes nothing.
Derivation derive_fact(const Request& request, const Program& program, Accelerator* accelerator);

}  // namespace xlog
