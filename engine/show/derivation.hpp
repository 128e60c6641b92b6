// The answer of `xlog why`, as plain data.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "engine/show/text.hpp"

namespace xlog {

struct Derivation {
  enum class Kind {
    Rule,         // A row, from its premises by the rule at `location`.
    Given,        // A row of the input, or a fact of the program.
    Equivalence,  // A row of an `eqrel`, from a chain of others.
    Aggregate,    // A value or a row, from the matches below it.
    Match,        // One match of several atoms, or the matches of one rule.
    Negation,
    Condition,
    Derived,  // A row whose derivation is not shown.
    Missing,  // What does not hold.
  };

  struct Node {
    Kind kind = Kind::Rule;
    std::string text;
    std::string note;
    Location location;  // Of a rule, or else line 0.
    std::vector<std::size_t> premises;
  };

  bool holds = false;
  std::vector<Node> nodes;  // The first is the root. A node may be a premise of several.
  std::shared_ptr<const Sources> sources;
};

// Its length is linear in the number of nodes, however deep or shared they are.
std::string format_derivation(const Derivation& derivation, ShownAs format, Style style = {});

}  // namespace xlog
