#include "engine/base/options.hpp"

#include <mutex>

namespace xlog {

EvaluationOptions with_serial_callbacks(EvaluationOptions options) {
  const auto mutex = std::make_shared<std::mutex>();
  for (auto* callback : {&options.warn, &options.log}) {
    *callback = [given = std::move(*callback), mutex](const std::string& line) {
      const std::scoped_lock lock(*mutex);
      if (given) given(line);
    };
  }
  return options;
}

}  // namespace xlog
