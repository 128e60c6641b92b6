#include "planner/plan/supplement.hpp"

#include <algorithm>

#include "planner/plan/literals.hpp"
#include "planner/plan/split.hpp"

namespace xlog {
namespace {

// The literals that the other atoms settle go to the part. The rest still lacks its first atom.
Supplement divide_at(const Query& query, std::size_t last) {
  Supplement halves{{.variables = query.variables, .trusts_bounds = query.trusts_bounds}, query};
  halves.rest.atoms.clear();
  halves.rest.negations.clear();
  halves.rest.conditions.clear();
  halves.rest.suggested_orders.clear();
  halves.rest.is_injective = false;
  for (const Atom& atom : query.atoms) (atom.relation == last ? halves.rest : halves.part).atoms.push_back(atom);
  const std::vector<bool> held = variables_of_body(halves.part);
  for (const Atom& atom : query.negations)
    (all_bound(atom, held) ? halves.part : halves.rest).negations.push_back(atom);
  for (const Condition& condition : query.conditions)
    (all_bound(condition, held) ? halves.part : halves.rest).conditions.push_back(condition);
  return halves;
}

}  // namespace

std::optional<Supplement> find_supplement(const Query& query, std::span<const std::size_t> recursive, std::size_t last,
                                          std::size_t inputs) {
  if (query.atoms.size() < 3 || !query.uncounted.empty()) return std::nullopt;
  Supplement halves = divide_at(query, last);
  Query& part = halves.part;
  const std::vector<Term> far = halves.rest.atoms[0].terms;
  const std::vector<std::uint32_t> later = halves.rest.occurrences();
  const std::vector<bool> held = variables_of_body(part);
  const auto holders = [&](Term term) {
    return !term.is_variable()
               ? 0
               : std::ranges::count_if(part.atoms, [&](const Atom& atom) { return mentions(atom.terms, term.id()); });
  };
  const auto passes_on = [&](Term term) {
    return term.is_variable() && !held[term.id()] && mentions(query.head, term.id());
  };
  const auto links = [&](Term term) {
    return holders(term) == 1 && mentions(far, term.id()) && !mentions(query.head, term.id());
  };
  const auto is_selected = [&](Term term) { return holders(term) > 1 && later[term.id()] == 0; };
  const auto near = std::ranges::find_if(part.atoms, [&](const Atom& atom) {
    return std::ranges::count(recursive, atom.relation) != 0 && std::ranges::any_of(atom.terms, links) &&
           std::ranges::any_of(atom.terms, is_selected);
  });
  if (near == part.atoms.end() || std::ranges::none_of(far, passes_on) ||
      linked_variables(part, variables_of(*near, query.variables), std::vector<bool>(query.variables)) != held)
    return std::nullopt;

  halves.near = near->relation;
  for (VariableId v = 0; v < query.variables; ++v) {
    if (held[v] && later[v] != 0) part.head.push_back(Term::variable(v));
  }
  // A link passes from one atom to the part, so its values can travel as bitmaps.
  std::ranges::stable_partition(part.head, [&](Term term) { return !links(term); });
  part.kinds.assign(part.head.size(), Kind::Unsigned);
  halves.rest.atoms.insert(halves.rest.atoms.begin(), {static_cast<RelationId>(inputs), part.head});
  drop_absent_variables(part);
  drop_absent_variables(halves.rest);
  return halves;
}

}  // namespace xlog
