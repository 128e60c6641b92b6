// A naive evaluator: every round runs every rule on all rows. It shares no code with xlog.
#pragma once

#include <cstdint>
#include <vector>

#include "tests/oracle/program.hpp"

namespace oracle {

enum class Verdict {
  Done,
  DivisionByZero,
  NegativeTerm,  // In a sum that may only grow.
  Cycle,         // In the data of a recursive sum.
  TooLarge,      // It needs more steps than were allowed.
  Unbound,       // Some variable has no value, so the program is not valid.
};

// Whether xlog must end the run with an error.
constexpr bool is_error(Verdict verdict) { return verdict > Verdict::Done && verdict < Verdict::TooLarge; }

struct Answer {
  Verdict verdict = Verdict::Done;
  std::vector<std::vector<Row>> relations;  // Sorted rows, where it is done.
};

// The program must be one that xlog accepts. A step is about one row looked at.
Answer evaluate(const Program& program, std::uint64_t steps);

}  // namespace oracle
