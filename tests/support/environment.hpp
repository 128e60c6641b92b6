// What a test takes from its surroundings. No path of the build tree is compiled in, so the executables can be moved.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

#include "engine/backend/accelerator.hpp"
#include "engine/base/options.hpp"

namespace xlog::test {

// XLOG_TEST_BACKEND, as `--backend` spells it: "cpu", the default, or "gpu".
std::string backend_name();
BackendChoice backend();

// The one accelerator of the process. Null unless the backend is the GPU.
Accelerator* accelerator();

// The ranks that run the tests together, under mpirun. Else null.
Cluster* cluster();

// A file in the folder of the running test executable, such as "xlog".
std::filesystem::path beside_executable(const std::string& name);

std::string environment_text(const char* name, const char* fallback);
std::uint64_t environment_number(const char* name, std::uint64_t fallback);

// XLOG_TEST_LIGHT: do little, because a sanitizer makes everything slow.
bool is_light();

}  // namespace xlog::test
