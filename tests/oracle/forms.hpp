// How a recursive group is to be read, where a negation, a count or a sum may lie on its cycle.
#pragma once

#include <map>
#include <vector>

#include "tests/oracle/program.hpp"

namespace oracle {

struct GroupForm {
  enum class Kind { Plain, Iterated, Growing, Acyclic };

  // Relations that derive each other within one iteration, or else one that is derived in one go.
  struct Layer {
    std::vector<std::size_t> relations;
    bool recursive = false;
  };

  Kind kind = Kind::Plain;
  std::map<std::size_t, std::size_t> iteration_columns;
  std::vector<Layer> layers;  // Each follows those that it reads in the same iteration.
};

// It tells the forms apart, and takes the group to have one of them.
GroupForm form_of(const Program& program, const std::vector<std::size_t>& group);

// Whether its head has a count or a sum.
bool is_summed(const Program& program, std::size_t relation);

}  // namespace oracle
