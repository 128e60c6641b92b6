// Programs that the oracle can answer, and the routes to run them on.
#pragma once

#include <functional>

#include "tests/differential/programs.hpp"
#include "tests/oracle/oracle.hpp"
#include "tests/support/run.hpp"

namespace oracle {

// Room for the oracle on any program that these functions give.
inline constexpr std::uint64_t oracle_steps = 1'500'000;

struct Case {
  Program program;
  Answer answer;  // Done or an error.
};

using GraphProgram = Program (*)(Random& random, std::size_t nodes);

Case random_case(Random& random, Dialect dialect);
// On a graph that is small enough for the oracle to end soon.
Case graph_case(Random& random, GraphProgram generate, std::size_t most_nodes = 400);

// On inputs of thousands of rows, where the fast paths start. That is too much for the oracle.
Program large_program(Random& random);

// The engine's own choice, the GPU's plans, each operator forced, and tiny tables and slices.
// `work` is about the least slice.
// With XLOG_TEST_ROUTES, only that many of them, drawn at random.
std::vector<xlog::test::RunOptions> routes(Random& random, std::uint64_t work);

}  // namespace oracle
