// The recursive groups of a checked program. A cycle through a negation, a count or a sum is accepted in three forms,
// in each of which its meaning does not depend on the order of evaluation. Any other is an error.
#pragma once

#include "parser/diagnostics.hpp"
#include "planner/rewrite/graph.hpp"
#include "planner/rewrite/recursion/group.hpp"

namespace xlog::lowering {

struct Recursion {
  // The first that fits applies.
  enum class Form : std::uint8_t {
    Iterated,  // iteration_column.hpp
    Growing,   // growing_sums.hpp
    Acyclic,   // acyclic_sums.hpp
  };

  Form form = Form::Iterated;
  std::map<RelationId, std::vector<checked::Function>> members;  // With what each column aggregates.
  std::map<RelationId, std::size_t> iteration_columns;
};

// From each relation to those that its rules read.
Graph dependencies(const checked::Program& program);

// The groups with such a cycle. Those that have none of the forms are reported. The rules must be folded, and their
// heads must agree on their aggregates.
std::vector<Recursion> classify_cycles(const checked::Program& program, const Graph& graph,
                                       const StrongComponents& groups, Diagnostics& diagnostics);

}  // namespace xlog::lowering
