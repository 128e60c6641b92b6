// Which variables can take only a few values, whatever the inputs hold: those that come from a short list of facts,
// from constants, or from an aggregate without groups.
#pragma once

#include <vector>

#include "planner/check/context.hpp"

namespace xlog::check {

// A greatest fixpoint over the columns, so a constant that a recursion only passes on stays one of few.
class FewValues {
 public:
  explicit FewValues(const Context& context);

  // For each variable of the rule.
  std::vector<bool> variables(const checked::Rule& rule) const;

  bool is_recursive(RelationId id) const { return recursive_[id]; }

 private:
  // Returns whether a column of the head turned out to have many values.
  bool narrow(const checked::Rule& rule);
  bool has_few(const Expression& expression, const checked::Rule& rule, const std::vector<bool>& variables) const;

  std::vector<bool> recursive_;             // By relation.
  std::vector<std::vector<bool>> columns_;  // By relation.
};

}  // namespace xlog::check
