// Counts the matches of a pattern in both directions, where an inequality only picks one of the two.
#include <algorithm>

#include "planner/ir/expressions.hpp"
#include "planner/plan/body_shape.hpp"
#include "planner/plan/literals.hpp"
#include "planner/plan/rewrites/query_rewrite.hpp"
#include "planner/plan/split.hpp"

namespace xlog {
namespace {

Query renamed(Query query, const std::vector<VariableId>& from, const std::vector<VariableId>& to) {
  for (VariableId i = 0; i < from.size(); ++i) substitute(query, from[i], Term::variable(query.variables + i));
  for (VariableId i = 0; i < to.size(); ++i) substitute(query, query.variables + i, Term::variable(to[i]));
  return query;
}

// Whether some automorphism of the body swaps the pair, and leaves the head's variables in their places.
bool has_mirror(const Query& query, VariablePair pair, std::span<const InputProfile> inputs) {
  constexpr std::size_t most_moved = 7;
  if (mentions(query.head, pair.left) || mentions(query.head, pair.right)) return false;
  std::vector<VariableId> from{pair.left, pair.right};
  for (const Term term : listed(variables_of_body(query))) {
    if (term.id() != pair.left && term.id() != pair.right && !mentions(query.head, term.id()))
      from.push_back(term.id());
  }
  if (from.size() > most_moved) return false;
  std::vector<VariableId> to = from;
  std::swap(to[0], to[1]);
  do {
    if (same_literals(query, renamed(query, from, to), inputs)) return true;
  } while (std::next_permutation(to.begin() + 2, to.end()));
  return false;
}

}  // namespace

std::optional<QueryRewrite> count_mirror_images(const RewriteInput& input) {
  const Query& query = input.query;
  const auto only_counts = [&](std::uint32_t c) {
    return query.aggregates[c] == Aggregate::None ||
           (query.aggregates[c] == Aggregate::Sum && query.head[c].is_constant());
  };
  if (!query.counts_bindings() || query.sums_floats() || !query.uncounted.empty() || !query.summaries.empty() ||
      !std::ranges::all_of(first_columns(query.head.size()), only_counts))
    return std::nullopt;
  for (std::size_t c = 0; c < query.conditions.size(); ++c) {
    const std::optional<VariablePair> pair = as_variable_pair(query.conditions[c]);
    if (!pair || pair->comparison != Comparison::Less) continue;
    const auto holds_both = [&](const Atom& atom) {
      return mentions(atom.terms, pair->left) && mentions(atom.terms, pair->right);
    };
    Query both = query;
    both.conditions[c].comparison = Comparison::NotEqual;
    // Half of a count that has wrapped around would be wrong.
    if (std::ranges::any_of(query.atoms, holds_both) || !has_mirror(both, *pair, input.inputs) ||
        body_shape(both).cyclic || most_bindings(query, input.inputs) >= 0x1p63 || !input.is_costly())
      continue;

    both.head = listed(group_variables(query));
    Query rest{.head = query.head, .kinds = query.kinds, .aggregates = query.aggregates, .variables = query.variables};
    const Expression twice = Expression::variable(rest.variables++, Kind::Unsigned);
    const Expression once = Expression::variable(rest.variables++, Kind::Unsigned);
    rest.atoms = {{input.input_of_part(0), both.head}};
    rest.atoms[0].terms.push_back(Term::variable(twice.value));
    rest.conditions = {lowering::equality(
        once, lowering::apply_to(Op::ShiftRight, Kind::Unsigned, {twice, lowering::small_number(1, Kind::Unsigned)}))};
    multiply_sums(rest, once.value);

    both.aggregates.assign(both.head.size(), Aggregate::None);
    both.head.push_back(Term::constant(1));
    both.aggregates.push_back(Aggregate::Sum);
    both.kinds.assign(both.head.size(), Kind::Unsigned);
    return QueryRewrite{"each match is counted with its mirror image, and the count is halved", {{both}}, rest};
  }
  return std::nullopt;
}

}  // namespace xlog
