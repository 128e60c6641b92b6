// Recognises the rules of a transitive closure, in the forms that people write.
#pragma once

#include <optional>

#include "planner/ir/program.hpp"

namespace xlog::lowering {

// The paths of one or more steps. A rule such as `r(x, x) :- node(x).` is a step that stays where it is.
struct TransitiveClosure {
  std::vector<Rule> steps;
  // Where only such rules begin a path: those, and the column that then holds only their nodes.
  std::vector<Rule> starts;
  std::size_t start_column = 0;

  // Whether each step has no more rows than one of its atoms, so that storing all steps is cheap beside any search.
  bool has_small_steps() const;
};

// From all the rules of one relation, which has no given rows.
std::optional<TransitiveClosure> as_transitive_closure(const std::vector<Rule>& rules);

// The closure of these steps, by linear rules that carry that column unchanged.
std::vector<Rule> closure_carrying(std::vector<Rule> steps, std::size_t column);

}  // namespace xlog::lowering
