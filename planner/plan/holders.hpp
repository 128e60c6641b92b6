// Which parts of a body hold each variable, so that binding one costs no pass over the body.
#pragma once

#include <span>

#include "planner/plan/query.hpp"

namespace xlog {

class Holders {
 public:
  using Places = std::vector<std::size_t>;  // Ascending, without repeats.

  explicit Holders(const Query& query);

  const Places& atoms(VariableId variable) const { return atoms_[variable]; }
  const Places& negations(VariableId variable) const { return negations_[variable]; }
  const Places& conditions(VariableId variable) const { return conditions_[variable]; }
  Places atoms(std::span<const VariableId> variables) const { return joined(atoms_, variables); }
  Places conditions(std::span<const VariableId> variables) const { return joined(conditions_, variables); }

  // As bind_variables(), where `bound` started empty and only this has changed it. Returns those that were not bound.
  std::vector<VariableId> bind(std::span<const VariableId> variables, std::vector<bool>& bound) const;

 private:
  static Places joined(const std::vector<Places>& places, std::span<const VariableId> variables);

  const Query& query_;
  std::vector<Places> atoms_;
  std::vector<Places> negations_;
  std::vector<Places> conditions_;
  std::vector<VariableId> given_;  // Equalities bind these from constants alone.
};

}  // namespace xlog
