// Recognises a cycle of four edges, whatever its names and its order. Its tuned join counts paths, and visits no cycle.
//
// Whatever concerns only one edge, be it a constant, a comparison, a negation or a further atom, is pushed into the
// query for that edge. So filters never push a rule off its tuned operator.
#pragma once

#include <map>
#include <span>
#include <string>

#include "planner/plan/literals.hpp"

namespace xlog {

struct FourCycle {
  using Ends = std::pair<std::uint32_t, std::uint32_t>;  // Places in `variables`.

  std::vector<VariableId> variables;      // x, y, z and w, as engine/backend/kernels/cycle_kernels.hpp names them.
  std::map<Ends, Query> edges;            // Each head is the two ends, in the direction that the operator walks.
  std::map<Ends, Ends> same_as;           // The edges that have the rows of an earlier one.
  std::vector<VariablePair> comparisons;  // Between places that have no edge.
  bool counted = true;                    // Else each path through w is handed over.

  // The rest of the rule. Its root is the input after the query's last: (x, count), or else (x, z, w, count).
  Query rest;
};

// `refusal` gets the reason why a cycle of four edges must take the general join.
std::optional<FourCycle> find_four_cycle(const Query& query, std::span<const InputProfile> inputs,
                                         std::string& refusal);

}  // namespace xlog
