#include "planner/plan/holders.hpp"
#include "planner/plan/solve.hpp"

#include <algorithm>

namespace xlog {

Holders::Holders(const Query& query)
    : query_(query), atoms_(query.variables), negations_(query.variables), conditions_(query.variables) {
  const auto note = [](const auto& item, std::size_t place, std::vector<Places>& places) {
    for_each_variable(item, [&](VariableId variable) {
      if (places[variable].empty() || places[variable].back() != place) places[variable].push_back(place);
    });
  };
  for (std::size_t a = 0; a < query.atoms.size(); ++a) note(query.atoms[a].terms, a, atoms_);
  for (std::size_t n = 0; n < query.negations.size(); ++n) note(query.negations[n].terms, n, negations_);
  const std::vector<bool> none(query.variables);
  for (std::size_t c = 0; c < query.conditions.size(); ++c) {
    note(query.conditions[c], c, conditions_);
    if (const auto assignment = as_assignment(query.conditions[c], none)) given_.push_back(assignment->variable);
  }
}

std::vector<VariableId> Holders::bind(std::span<const VariableId> variables, std::vector<bool>& bound) const {
  std::vector<VariableId> fresh;
  const auto add = [&](VariableId variable) {
    if (!bound[variable]) fresh.push_back(variable);
    bound[variable] = true;
  };
  if (!given_.empty() && !bound[given_[0]]) std::ranges::for_each(given_, add);
  std::ranges::for_each(variables, add);
  for (std::size_t next = 0; next < fresh.size();) {
    for (const std::size_t c : conditions_[fresh[next++]]) {
      if (const auto assignment = as_assignment(query_.conditions[c], bound)) add(assignment->variable);
    }
  }
  return fresh;
}

Holders::Places Holders::joined(const std::vector<Places>& places, std::span<const VariableId> variables) {
  Places all;
  for (const VariableId variable : variables) all.insert(all.end(), places[variable].begin(), places[variable].end());
  std::ranges::sort(all);
  all.erase(std::unique(all.begin(), all.end()), all.end());
  return all;
}

}  // namespace xlog
