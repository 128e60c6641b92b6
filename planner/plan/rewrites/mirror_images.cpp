// Counts all the symmetric copies of a pattern, where inequalities only pick one of them, and then divides.
#include <algorithm>

#include "planner/ir/expressions.hpp"
#include "planner/plan/body_shape.hpp"
#include "planner/plan/rewrites/motif.hpp"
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

// A count that has wrapped around could not be divided.
bool has_exact_counts(const RewriteInput& input) {
  const Query& query = input.query;
  const auto only_counts = [&](std::uint32_t c) {
    return query.aggregates[c] == Aggregate::None ||
           (query.aggregates[c] == Aggregate::Sum && query.head[c].is_constant());
  };
  return query.counts_bindings() && !query.sums_floats() && query.uncounted.empty() && query.summaries.empty() &&
         std::ranges::all_of(first_columns(query.head.size()), only_counts) &&
         most_bindings(query, input.inputs) < 0x1p63;
}

// `all` has that many bindings for each of the query's.
QueryRewrite divided(const RewriteInput& input, Query all, std::uint64_t copies, const char* method) {
  const Query& query = input.query;
  all.head = listed(group_variables(query));
  Query rest{.head = query.head, .kinds = query.kinds, .aggregates = query.aggregates, .variables = query.variables};
  const Expression count = Expression::variable(rest.variables++, Kind::Unsigned);
  const Expression share = Expression::variable(rest.variables++, Kind::Unsigned);
  rest.atoms = {{input.input_of_part(0), all.head}};
  rest.atoms[0].terms.push_back(Term::variable(count.value));
  rest.conditions = {lowering::equality(
      share, lowering::apply_to(Op::Divide, Kind::Unsigned, {count, Expression::constant(copies, Kind::Unsigned)}))};
  multiply_sums(rest, share.value);

  all.aggregates.assign(all.head.size(), Aggregate::None);
  all.head.push_back(Term::constant(1));
  all.aggregates.push_back(Aggregate::Sum);
  all.kinds.assign(all.head.size(), Kind::Unsigned);
  return {method, {{all}}, rest};
}

// How many matches `all` has for each one of `some`, in any graph. Zero if that is not one number.
std::uint64_t copies_of_each(const Motif::Census& some, const Motif::Census& all) {
  if (some.empty() || some.size() != all.size()) return 0;
  const std::uint64_t copies = all.begin()->second / some.begin()->second;
  const auto agree = [&](const auto& a, const auto& b) { return a.first == b.first && copies * a.second == b.second; };
  return std::ranges::equal(some, all, agree) ? copies : 0;
}

}  // namespace

std::optional<QueryRewrite> count_mirror_images(const RewriteInput& input) {
  const Query& query = input.query;
  if (!has_exact_counts(input)) return std::nullopt;
  for (std::size_t c = 0; c < query.conditions.size(); ++c) {
    const std::optional<VariablePair> pair = as_variable_pair(query.conditions[c]);
    if (!pair || pair->comparison != Comparison::Less) continue;
    const auto holds_both = [&](const Atom& atom) {
      return mentions(atom.terms, pair->left) && mentions(atom.terms, pair->right);
    };
    Query both = query;
    both.conditions[c].comparison = Comparison::NotEqual;
    if (std::ranges::none_of(query.atoms, holds_both) && has_mirror(both, *pair, input.inputs) &&
        !body_shape(both).cyclic && input.is_costly())
      return divided(input, both, 2, "each match is counted with its mirror image, and the count is halved");
  }
  return std::nullopt;
}

std::optional<QueryRewrite> count_all_rotations(const RewriteInput& input) {
  constexpr std::size_t least_atoms = 5;  // Shorter cycles do better with the nodes ordered by degree.
  const Query& query = input.query;
  const auto orders = [](const Condition& c) { return c.comparison == Comparison::Less; };
  if (query.atoms.size() < least_atoms || std::ranges::none_of(query.conditions, orders) || !has_exact_counts(input))
    return std::nullopt;
  const std::optional<Motif> picked = as_motif(query, input.inputs);
  if (!picked || picked->has_triangle()) return std::nullopt;
  Query all = query;
  close_order(all);
  for (Condition& condition : all.conditions) {
    if (orders(condition)) condition.comparison = Comparison::NotEqual;
  }
  const std::optional<Motif> every = as_motif(all, input.inputs);
  const auto copies_where = [&](bool has_loops) {
    return every ? copies_of_each(picked->census(has_loops), every->census(has_loops)) : 0;
  };
  Query walks = query;
  walks.conditions.clear();
  const InputProfile& graph = input.inputs[query.atoms[0].relation];
  const std::uint64_t copies = copies_where(false);
  if (copies == 0 || !input.is_costly() || graph.shape() != EdgeShape::Symmetric ||
      !count_as_triangle(input.on(walks)) || (copies_where(true) != copies && graph.has_loops()))
    return std::nullopt;
  return divided(input, all, copies,
                 "each cycle is counted with its rotations and reflections, and the count is divided");
}

}  // namespace xlog
