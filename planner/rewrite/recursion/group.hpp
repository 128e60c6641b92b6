// A recursive group of a checked program, as the tests for each form of recursion see it.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "planner/check/checked.hpp"

namespace xlog::lowering {

// What keeps a group from having some form. The reason continues a sentence, after "but".
struct Obstacle {
  Location location;
  std::string reason;
};

// A count, a sum or a mean, as opposed to a min or a max.
inline bool adds_up(checked::Function function) {
  return function != checked::Function::None && function != checked::Function::Min &&
         function != checked::Function::Max;
}

struct RecursiveGroup {
  const checked::Program& program;
  // For each relation of the program, the columns that hold nothing but counts. It may be empty where none does.
  const std::vector<std::vector<bool>>& counts;
  // For each member, what each column aggregates.
  std::map<RelationId, std::vector<checked::Function>> functions;
  std::vector<const checked::Rule*> rules;

  bool has(RelationId id) const { return functions.contains(id); }
  bool is_read_by(const checked::Body& body) const;
  bool is_aggregated(RelationId id) const;
  bool is_summed(RelationId id) const;
  std::string quoted(RelationId id) const { return "'" + program.relations[id].name + "'"; }

  // A member that holds more than plain counts, sums and extremes, or whose rows depend on the order of their arrival.
  std::optional<Obstacle> unruly_member() const;
};

}  // namespace xlog::lowering
