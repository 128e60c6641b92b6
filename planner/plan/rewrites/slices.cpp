// Runs a query once for each slice of a variable's values.
#include <map>
#include <utility>

#include "planner/ir/expressions.hpp"
#include "planner/plan/literals.hpp"
#include "planner/plan/rewrites/query_rewrite.hpp"

namespace xlog {
namespace {

// By a hash, since the heavy values of a graph often lie together.
Condition is_in_slice(VariableId variable, std::size_t slice, std::size_t count) {
  Expression hash = Expression::variable(variable, Kind::Unsigned);
  for (const auto& [op, operand] : {std::pair(Op::Multiply, Value{0x9e3779b97f4a7c15}),
                                    std::pair(Op::Divide, Value{1} << 40), std::pair(Op::Modulo, Value{count})})
    hash = lowering::apply_to(op, Kind::Unsigned, {hash, Expression::constant(operand, Kind::Unsigned)});
  return lowering::equality(hash, Expression::constant(slice, Kind::Unsigned));
}

}  // namespace

// The rows of each slice are stored, so that its plan is made from a sample of those.
QueryRewrite in_slices(const RewriteInput& input, VariableId variable, std::size_t count, const char* method) {
  const Query& query = input.query;
  QueryRewrite result{method};
  std::vector<Query> slices(count, query);
  for (std::size_t s = 0; s < count; ++s) {
    slices[s].is_slice = true;
    std::map<std::pair<const Cardinality*, VariableId>, RelationId> stored;
    for (Atom& atom : slices[s].atoms) {
      const auto column =
          static_cast<VariableId>(std::ranges::find(atom.terms, Term::variable(variable)) - atom.terms.begin());
      if (column == atom.terms.size()) continue;
      const std::vector<Term> columns = listed(std::vector(atom.terms.size(), true));
      const auto [entry, is_new] = stored.try_emplace({input.inputs[atom.relation].cardinality, column},
                                                      input.input_of_part(result.parts.size()));
      const Atom whole{std::exchange(atom.relation, entry->second), columns};
      if (!is_new) continue;
      result.parts.push_back({{.head = columns,
                               .atoms = {whole},
                               .conditions = {is_in_slice(column, s, count)},
                               .variables = static_cast<std::uint32_t>(columns.size())}});
    }
  }
  result.rest = aggregate_again(query, input.input_of_part(result.parts.size()));
  result.parts.push_back(std::move(slices));
  return result;
}

}  // namespace xlog
