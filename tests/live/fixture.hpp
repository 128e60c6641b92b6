// A live database on the backend under test, with rows as text on both sides.
#pragma once

#include "engine/live/live_database.hpp"
#include "parser/error.hpp"
#include "tests/support/answers.hpp"
#include "tests/support/catch.hpp"

namespace xlog::test {

// No clock decides what they do: a stratum that can be maintained is.
inline LiveOptions patient_options() {
  return {.evaluation = {.backend = backend(), .tuning = {.checks_order = true}},
          .maintenance = {.least_seconds = 1e9}};
}

inline LiveDatabase open_database(const std::string& program, const Facts& facts = {},
                                  const LiveOptions& options = patient_options()) {
  return LiveDatabase(ProgramText::of_text(program), facts, options, accelerator());
}

inline Facts clauses(const std::string& text) { return Facts().add_clauses(text); }
inline Rows rows(const Answer& answer) { return lines_of(*answer.table); }

inline constexpr const char* paths_program = R"(
  .decl edge, path(x: number, y: number)
  .decl closed(x: number)
  .input edge, closed
  .output path
  path(x, y) :- edge(x, y).
  path(x, z) :- path(x, y), edge(y, z).
)";

// From 0 to `length`.
inline Facts chain(std::int64_t length) {
  Numbers from;
  Numbers to;
  for (std::int64_t node = 0; node < length; ++node) from.push_back(node), to.push_back(node + 1);
  return Facts().add("edge", {from, to});
}

}  // namespace xlog::test
