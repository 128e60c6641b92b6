// Generators of programs with their facts. Each program is one that xlog accepts, but may not end.
#pragma once

#include "tests/differential/random.hpp"
#include "tests/oracle/program.hpp"

namespace oracle {

enum class Dialect {
  Relational,  // Makes no new value, so only the order of the values matters.
  Core,        // Adds arithmetic, counts and sums.
  Whole,       // Adds records, strings, bits, ranges, witnesses, eqrel, choice, subsumption and components.
};

// Any rules over a few small relations.
Program random_program(Random& random, Dialect dialect);

// The shapes for which the engine has operators of their own, on graphs of about `nodes` nodes.
Program join_program(Random& random, std::size_t nodes);
Program closure_program(Random& random, std::size_t nodes);
Program recursion_program(Random& random, std::size_t nodes);
Program load_program(Random& random, std::size_t nodes);

// The three forms of a recursion through an aggregate or a negation.
Program iterated_program(Random& random, std::size_t nodes);
Program growing_program(Random& random, std::size_t nodes);
Program acyclic_program(Random& random, std::size_t nodes);

// The shapes that the engine rewrites, and near misses.
Program motif_program(Random& random, std::size_t nodes);
Program order_program(Random& random, std::size_t nodes);
Program disguised_program(Random& random, std::size_t nodes);

}  // namespace oracle
