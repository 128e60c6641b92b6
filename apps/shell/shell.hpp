// `xlog shell`: a live database, and statements for it from a terminal or a script.
#pragma once

#include "apps/console.hpp"
#include "engine/job/request.hpp"

namespace xlog::shell {

// Returns the exit status, or throws an xlog::Error. The console shows progress only while the facts are loaded.
int run_shell(Request request, Accelerator* accelerator, Console& console);

}  // namespace xlog::shell
