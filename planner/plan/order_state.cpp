#include "planner/plan/order_state.hpp"

#include <algorithm>
#include <utility>

#include "planner/plan/fixed_columns.hpp"

namespace xlog::ordering {

Body::Body(const Query& query, std::span<const InputProfile> inputs)
    : query_(query), inputs_(inputs), holders_(query), needed_in_(query.atoms.size()), shares_(query.atoms.size()) {
  const std::vector<bool> needed = query.needed();
  std::vector<std::size_t> last_in(query.variables, SIZE_MAX);
  for (std::size_t a = 0; a < query.atoms.size(); ++a) {
    for_each_variable(query.atoms[a].terms, [&](VariableId variable) {
      if (needed[variable] && std::exchange(last_in[variable], a) != a) needed_in_[a].push_back(variable);
    });
  }
}

bool Body::is_fixed(std::size_t atom, std::size_t column) const {
  return xlog::is_fixed(query_, inputs_, query_.atoms[atom], column);
}

double Body::share_matching(std::size_t atom) const {
  if (shares_[atom]) return *shares_[atom];
  Atom selecting = query_.atoms[atom];
  for (std::size_t c = 0; c < selecting.terms.size(); ++c) {
    if (is_fixed(atom, c)) selecting.terms[c] = {};
  }
  shares_[atom] = input(atom).cardinality->share_matching(selecting);
  return *shares_[atom];
}

std::vector<VariableId> Body::unbound_in(std::size_t atom, const std::vector<bool>& bound) const {
  std::vector<VariableId> variables = needed_in_[atom];
  std::erase_if(variables, [&](VariableId variable) { return bound[variable]; });
  return variables;
}

Columns Body::bound_columns(std::size_t atom, const std::vector<bool>& bound) const {
  Columns columns;
  const std::vector<Term>& terms = query_.atoms[atom].terms;
  columns.reserve(terms.size());
  for (std::uint32_t c = 0; c < terms.size(); ++c) {
    if (terms[c].is_constant() || bound[terms[c].id()]) columns.push_back(c);
  }
  return columns;
}

bool Body::is_narrowed(std::size_t atom, const std::vector<bool>& bound) const {
  const std::vector<Term>& terms = query_.atoms[atom].terms;
  for (std::size_t c = 0; c < terms.size(); ++c) {
    if (terms[c].is_constant() ? !is_fixed(atom, c) : bound[terms[c].id()]) return true;
  }
  return false;
}

bool Body::is_open(std::size_t atom, const State& state) const {
  return std::ranges::any_of(needed_in_[atom], [&](VariableId variable) { return !state.bound[variable]; });
}

Sides Body::limited_sides(VariableId variable, const std::vector<bool>& bound) const {
  Sides sides;
  for (const std::size_t c : holders_.conditions(variable)) {
    if (const auto limit = as_limit(query_.conditions[c], variable, bound))
      (limit->is_upper ? sides.upper : sides.lower) = true;
  }
  return sides;
}

}  // namespace xlog::ordering
