#include "planner/plan/rewrites/body_branch.hpp"

#include <map>

#include "planner/plan/order.hpp"
#include "planner/plan/solve.hpp"

namespace xlog {
namespace {

// As take_definition(), and through the operands that have such definitions of their own, as earlier rewrites leave
// them.
std::optional<Expression> take_nest(Query& query, std::size_t column, Op op) {
  const Term term = query.head[column];
  std::optional<Expression> nest = take_definition(query, term, {op});
  if (!nest || !nest->operands[0].is_variable()) return nest;
  Expression& first = nest->operands[0];
  std::vector<bool> own(query.variables);
  own[first.value] = true;
  if (touches(Condition{.left = nest->operands[1]}, own)) return nest;
  Query inner = query;
  inner.head[column] = Term::variable(first.value);
  std::optional<Expression> value = take_nest(inner, column, op);
  if (!value || value->kind != nest->kind) return nest;
  query.conditions = std::move(inner.conditions);
  first = std::move(*value);
  return nest;
}

// Takes out of the query the term of a column, if its operator distributes over the aggregate and nothing else reads
// it. Integers wrap around, which does no harm to a sum of products, but would change the least of some sums.
std::optional<Expression> take_distributive_term(Query& query, std::size_t column, const KnownBounds* known) {
  const Aggregate how = query.aggregates[column];
  if (how == Aggregate::None || query.kinds[column] >= Kind::Float) return std::nullopt;
  if (how == Aggregate::Sum) return take_nest(query, column, Op::Multiply);
  if (known == nullptr) return std::nullopt;
  Query untermed = query;
  std::optional<Expression> sum = take_nest(untermed, column, Op::Add);
  if (!sum || sum->kind != query.kinds[column] || !is_far_from_overflow(*sum, BoundsInference(query, *known)))
    return std::nullopt;
  query = std::move(untermed);
  return sum;
}

// With those operands, of which there is at least one.
Expression like(const Expression& term, std::span<const Expression> operands) {
  Expression result = operands[0];
  for (const Expression& operand : operands.subspan(1))
    result = lowering::apply_to(term.op, term.kind, {result, operand});
  return result;
}

}  // namespace

std::vector<bool> bound_by_atoms(const Query& query) {
  std::vector<VariableId> held;
  for (const Atom& atom : query.atoms) for_each_variable(atom.terms, [&](VariableId v) { held.push_back(v); });
  std::vector<bool> bound(query.variables);
  bind_variables(query, held, bound);
  return bound;
}

// A term that cannot be parted goes back into the body, where it may link more variables to the branch.
BodyBranch BodyBranch::around(const Query& query, Term start, const std::vector<bool>& walls,
                              const KnownBounds* known) {
  Columns columns = first_columns(query.aggregates.size());
  for (;;) {
    Query parted = query;
    std::map<std::uint32_t, Expression> terms;
    for (const std::uint32_t c : columns) {
      if (start == query.head[c]) continue;
      if (std::optional<Expression> term = take_distributive_term(parted, c, known)) terms[c] = std::move(*term);
    }
    const std::vector<bool> linked = linked_variables(parted, variables_of({0, {start}}, query.variables), walls);
    std::vector<bool> inside = linked;
    std::vector<OtherOperands> rests;
    columns.clear();
    for (const auto& [c, term] : terms) {
      std::vector<Expression> operands = operands_of(term, term.op);
      const auto others = std::ranges::stable_partition(
          operands, [&](const Expression& e) { return touches(Condition{.left = e}, linked); });
      if (others.empty() || others.size() == operands.size()) continue;
      const Expression own = like(term, {operands.begin(), others.begin()});
      if (!all_bound(own, linked)) continue;
      if (own.is_variable()) {
        parted.head[c] = Term::variable(own.value);
      } else {
        parted.conditions.push_back(lowering::equality(lowering::to_expression(query.head[c], query.kinds[c]), own));
        inside[query.head[c].id()] = true;
      }
      rests.push_back({c, term.op, like(term, others)});
      columns.push_back(c);
    }
    if (columns.size() != terms.size()) continue;
    BodyBranch branch(parted, inside);
    branch.other_operands = std::move(rests);
    return branch;
  }
}

}  // namespace xlog
