#include "planner/plan/rewrites/body_branch.hpp"

#include "planner/plan/order.hpp"

namespace xlog {
namespace {

// Takes out of the query the product of integers that a column sums, unless something else reads it.
std::vector<Expression> take_factors(Query& query, std::size_t column) {
  if (query.aggregates[column] != Aggregate::Sum || query.kinds[column] == Kind::Float) return {};
  const std::optional<Expression> product = take_definition(query, query.head[column], {Op::Multiply});
  return product ? operands_of(*product, Op::Multiply) : std::vector<Expression>{};
}

Expression product_of(std::span<const Expression> factors, Kind kind) {
  Expression product = factors.empty() ? lowering::small_number(1, kind) : factors[0];
  for (std::size_t i = 1; i < factors.size(); ++i)
    product = lowering::apply_to(Op::Multiply, kind, {product, factors[i]});
  return product;
}

}  // namespace

std::vector<bool> bound_by_atoms(const Query& query) {
  std::vector<VariableId> held;
  for (const Atom& atom : query.atoms) for_each_variable(atom.terms, [&](VariableId v) { held.push_back(v); });
  std::vector<bool> bound(query.variables);
  bind_variables(query, held, bound);
  return bound;
}

// Integers wrap around, so a product distributes over their sums.
BodyBranch BodyBranch::around(const Query& query, Term start, const std::vector<bool>& walls) {
  const std::vector<bool> seed = variables_of({0, {start}}, query.variables);
  for (std::size_t c = 0; c < query.aggregates.size(); ++c) {
    Query parted = query;
    std::vector<Expression> factors = take_factors(parted, c);
    if (factors.empty() || start == query.head[c]) continue;
    std::vector<bool> inside = linked_variables(parted, seed, walls);
    const auto others = std::ranges::stable_partition(
        factors, [&](const Expression& e) { return touches(Condition{.left = e}, inside); });
    const Expression own = product_of({factors.begin(), others.begin()}, query.kinds[c]);
    if (others.empty() || others.size() == factors.size() || !all_bound(own, inside)) continue;
    parted.conditions.push_back(lowering::equality(lowering::to_expression(query.head[c], query.kinds[c]), own));
    inside[query.head[c].id()] = true;
    BodyBranch branch(parted, inside);
    branch.other_factors = {c, product_of(others, query.kinds[c])};
    return branch;
  }
  return {query, linked_variables(query, seed, walls)};
}

}  // namespace xlog
