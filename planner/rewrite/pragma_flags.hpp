// Pragmas that are given from outside a program.
#pragma once

#include "parser/syntax.hpp"

namespace xlog {

// Each is KEY or KEY:VALUE, and takes the place of the program's with that key. The settings then point into them.
void override_pragmas(const std::vector<std::string>& given, std::vector<syntax::Setting>& pragmas);

}  // namespace xlog
