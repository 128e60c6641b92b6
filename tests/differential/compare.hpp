// Runs an oracle's program on xlog, and tells how the results differ.
#pragma once

#include <optional>
#include <string>

#include "tests/oracle/oracle.hpp"
#include "tests/support/run.hpp"

namespace oracle {

struct Difference {
  enum class Kind { Rows, Refused, NotRefused, Failed };

  Kind kind = Kind::Rows;
  std::string text;
};

xlog::test::Outcome run_on_xlog(const Program& program, const xlog::test::RunOptions& route);

// How the operators that ran differ from those that `explain` names, or an empty string.
std::string unexplained_operators(const Program& program, const xlog::test::RunOptions& route);

// The answer's verdict is Done or an error.
std::optional<Difference> difference(const Program& program, const Answer& answer, const xlog::test::RunOptions& route);
std::optional<Difference> difference(const xlog::test::Outcome& got, const xlog::test::Outcome& expected);

std::string describe(const xlog::test::RunOptions& route);
// One text that can be saved and run: the rows of the inputs become facts.
std::string describe(Program program);

}  // namespace oracle
