#include "planner/rewrite/pragma_flags.hpp"

#include <algorithm>

namespace xlog {

void override_pragmas(const std::vector<std::string>& given, std::vector<syntax::Setting>& pragmas) {
  std::vector<syntax::Setting> settings;
  for (const std::string_view pragma : given) {
    const std::string_view key = pragma.substr(0, pragma.find(':'));
    std::erase_if(pragmas, [&](const syntax::Setting& own) { return own.key.text == key; });
    settings.push_back({{key}, pragma.substr(std::min(key.size() + 1, pragma.size()))});
  }
  pragmas.insert(pragmas.end(), settings.begin(), settings.end());
}

}  // namespace xlog
