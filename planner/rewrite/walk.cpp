#include "planner/rewrite/walk.hpp"

#include <utility>
#include "planner/ir/expressions.hpp"

namespace xlog::lowering {
namespace {

void count_results(const checked::Body& body, std::vector<std::uint32_t>& counts) {
  for (const checked::Aggregate& aggregate : body.aggregates) {
    ++counts[aggregate.result];
    // A condition that always holds may have been the only mention of one.
    for (const VariableId id : aggregate.outer) ++counts[id];
    count_results(aggregate.body, counts);
  }
}

}  // namespace

std::vector<std::uint32_t> count_occurrences(const checked::Rule& rule) {
  std::vector<std::uint32_t> counts(rule.variables.size());
  for_each_expression_of_rule(rule,
                              [&](const Expression& e) { e.for_each_variable([&](VariableId id) { ++counts[id]; }); });
  count_results(rule.body, counts);
  return counts;
}

bool uses_counter(const checked::Rule& rule) {
  bool found = false;
  for_each_expression_of_rule(rule, [&](const Expression& e) { found = found || any_part(e, is_counter); });
  return found;
}

std::vector<TypeId> field_types(const Schema& schema, TypeId type, const Expression& record) {
  const Type& declared = schema.types[type];
  std::vector<TypeId> types;
  const std::vector<Attribute>* fields = &declared.fields;
  if (!declared.branches.empty() && !record.operands.empty() && record.operands[0].is_constant()) {
    const auto branch = static_cast<std::size_t>(to_signed(record.operands[0].value));
    if (branch < declared.branches.size()) fields = &declared.branches[branch].fields;
    types.push_back(primitive_type(Kind::Signed));
  }
  for (const Attribute& field : *fields) types.push_back(field.type);
  if (types.size() == record.operands.size()) return types;
  types.clear();
  for (const Expression& field : record.operands) types.push_back(primitive_type(field.kind));
  return types;
}

void make_variable(checked::Rule& rule, Expression& argument) {
  if (argument.is_variable() || argument.is_constant()) return;
  const Expression name = add_variable(rule, "", argument.kind);
  rule.body.conditions.push_back(equality(name, std::exchange(argument, name)));
}

Expression add_variable(checked::Rule& rule, std::string name, Kind kind) {
  rule.variables.push_back({std::move(name), kind});
  return Expression::variable(rule.variables.size() - 1, kind);
}

}  // namespace xlog::lowering
