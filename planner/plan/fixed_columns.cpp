#include "planner/plan/fixed_columns.hpp"

#include <map>

namespace xlog {

// A variable that some atom holds with more values stays, since a constant there would change that atom's index.
Query with_fixed_columns(Query query, const KnownBounds& known) {
  if (!query.uncounted.empty() || !query.summaries.empty()) return query;
  std::map<VariableId, Bounds> values;
  for (const Atom& atom : query.atoms) {
    const RowBounds& columns = known.input(atom.relation);
    for (std::size_t c = 0; c < columns.size(); ++c) {
      if (!atom.terms[c].is_variable()) continue;
      Bounds& all = values[atom.terms[c].id()];
      all = all | (columns[c].empty() ? Bounds::all() : columns[c]);
    }
  }
  for (const auto& [variable, bounds] : values) {
    if (bounds.low == bounds.high) substitute(query, variable, Term::constant(bounds.low));
  }
  query.trusts_bounds = true;
  return query;
}

bool is_fixed(const Query& query, std::span<const InputProfile> inputs, const Atom& atom, std::size_t column) {
  const Term term = atom.terms[column];
  return query.trusts_bounds && term.is_constant() &&
         inputs[atom.relation].cardinality->bounds()[column] == Bounds{term.value, term.value};
}

}  // namespace xlog
