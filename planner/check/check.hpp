// From the syntax tree to the checked program.
#pragma once

#include "parser/diagnostics.hpp"
#include "parser/syntax.hpp"
#include "planner/check/checked.hpp"

namespace xlog::check {

struct CheckOptions {
  int word_size = 64;
  bool legacy = false;
  const KnownIds* known_ids = nullptr;  // It must last until the program is lowered.
};

// The result is good only if no error is reported. Its schema has no sources yet.
checked::Program check_program(const syntax::Program& program, const CheckOptions& options, Diagnostics& diagnostics);

}  // namespace xlog::check
