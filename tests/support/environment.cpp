// Reads the environment variables that steer the tests.
#include "tests/support/environment.hpp"

#include <cstdlib>
#include <stdexcept>

namespace xlog::test {

std::string environment_text(const char* name, const char* fallback) {
  const char* text = std::getenv(name);
  return text != nullptr && *text != '\0' ? text : fallback;
}

std::string backend_name() {
  std::string name = environment_text("XLOG_TEST_BACKEND", "cpu");
  if (name != "cpu" && name != "gpu") throw std::invalid_argument("XLOG_TEST_BACKEND must be cpu or gpu, not " + name);
  return name;
}

BackendChoice backend() { return backend_name() == "gpu" ? BackendChoice::Gpu : BackendChoice::Cpu; }

std::filesystem::path beside_executable(const std::string& name) {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path() / name;
}

std::uint64_t environment_number(const char* name, std::uint64_t fallback) {
  const std::string text = environment_text(name, "");
  return text.empty() ? fallback : std::stoull(text);
}

bool is_light() { return environment_number("XLOG_TEST_LIGHT", 0) != 0; }

}  // namespace xlog::test
