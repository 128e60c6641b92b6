// Aggregates over a large matrix, through the leaders of its equal sets.
#include <algorithm>

#include "planner/plan/rewrites/body_branch.hpp"

namespace xlog {
namespace {

// Those that the group or an inequality between two atoms needs, so that no branch can aggregate them away.
std::vector<bool> exported_variables(const Query& query) {
  std::vector<bool> exported = group_variables(query);
  for (const Condition& condition : query.conditions) {
    const auto holds = [&](const Atom& atom) { return all_bound(condition, variables_of(atom, query.variables)); };
    if (condition.comparison != Comparison::Equal && std::ranges::none_of(query.atoms, holds))
      for_each_variable(condition, [&](VariableId v) { exported[v] = true; });
  }
  return exported;
}

// What hangs on the leader through `own`, if that has nothing more to do with the `other` side.
std::optional<BodyBranch> side_of(const Query& query, const std::vector<bool>& walls, Term own, Term other) {
  if (walls[own.id()]) return std::nullopt;
  BodyBranch branch = BodyBranch::around(query, own, walls);
  const std::vector<bool> held = variables_of_body(branch.body);
  if (held[other.id()] || !branch.can_be_aggregated() || (!query.counts_bindings() && !branch.gives_a_term()) ||
      !all_bound(Atom{0, listed(held)}, bound_by_atoms(branch.body)))
    return std::nullopt;
  return branch;
}

}  // namespace

std::optional<QueryRewrite> merge_equal_sets(const RewriteInput& input, std::size_t atom) {
  Query query = input.query;
  const Atom matrix = query.atoms[atom];
  const InputProfile& profile = input.inputs[matrix.relation];
  if (!may_aggregate_early(query) || query.has_distinct_sets || !query.uncounted.empty() ||
      !profile.is_probed_by_bit() || matrix.terms.size() != 2 ||
      listed(variables_of(matrix, query.variables)).size() != 2)
    return std::nullopt;
  const std::uint32_t key_column = profile.bitmap_column == 0U ? 1 : 0;
  const Term key = matrix.terms[key_column];
  const Term member = matrix.terms[1 - key_column];
  const Term leader = Term::variable(query.variables++);
  query.atoms[atom].relation = input.input_of_part(1);
  query.atoms[atom].terms[key_column] = leader;
  query.atoms.push_back({input.input_of_part(0), {key, leader}});
  query.suggested_orders.clear();

  std::vector<bool> walls = exported_variables(query);
  walls[leader.id()] = true;
  std::optional<BodyBranch> branch = side_of(query, walls, key, member);
  if (!branch) branch = side_of(query, walls, member, key);
  if (!branch) return std::nullopt;
  const std::vector<Term> columns = branch->aggregate();
  branch->rest.atoms.push_back({input.input_of_part(2), columns});
  return QueryRewrite{.method = "keys with equal sets are joined through one of them, if they are many",
                      .parts = {{std::move(branch->body)}},
                      .rest = std::move(branch->rest),
                      .merged_input = matrix.relation};
}

}  // namespace xlog
