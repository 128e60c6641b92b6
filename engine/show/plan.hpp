// The plan of an evaluation as plain data, and the forms in which `xlog explain` prints it.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "engine/show/text.hpp"

namespace xlog {

struct PlanDescription {
  struct Input {
    std::string name;
    std::uint64_t rows = 0;
  };

  // One atom gives the variables, or several are intersected on one.
  struct Level {
    std::vector<std::string> variables;
    std::vector<std::string> atoms;
  };

  struct Order {
    bool from_delta = false;  // The first level reads only the new rows of its relation.
    std::vector<Level> levels;
    bool projects_early = false;
    std::vector<std::string> projected;   // The variables that it then keeps.
    std::vector<std::string> equal_sets;  // The relations of whose equal sets it may join only one.
    bool supplement = false;              // It may store the join of the atoms other than its delta's.
  };

  struct Rule {
    Location location;  // Of the user's rule that it comes from.
    std::string text;   // As it runs, after the rewrites.
    std::string head;
    std::vector<std::string> reads;
    std::vector<std::string> negates;
    std::string pattern;
    std::string operator_name;           // As in the statistics.
    std::string method;                  // What that means here.
    std::vector<Order> orders;           // In a recursion, one for each atom that has a delta.
    std::string backend;                 // "cpu", "gpu" or "auto".
    std::vector<std::string> reasons;    // Why no faster route is taken.
    std::vector<std::string> fallbacks;  // The operators that may take its place, if the data turn out otherwise.
    bool tuned = false;                  // Its "wcoj" is a tuned join, and not the general one.
  };

  struct Stratum {
    std::vector<std::string> relations;
    bool recursive = false;
    std::string division;  // How it can be divided where it does not fit, or among processes.
    std::vector<Rule> rules;
    std::size_t number = 0;  // From 1.
    bool iterated = false;   // Its rules run in order, once for each value of an iteration column.
  };

  std::string backend;
  std::string backend_reason;
  std::vector<Input> inputs;
  std::vector<Stratum> strata;
  std::shared_ptr<const Sources> sources;
};

// Leaves only the rules for these relations, and the inputs that those read. Throws UsageError for an unknown name.
void restrict_plan(PlanDescription& plan, const std::vector<std::string>& relations);

std::string format_plan(const PlanDescription& plan, ShownAs format = ShownAs::Text, Style style = {});

}  // namespace xlog
