#include "planner/rewrite/walk.hpp"

#include <algorithm>
#include <utility>

#include "planner/ir/body.hpp"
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

void bind_pattern(const Expression& pattern, Variables& bound) {
  check::for_each_pattern_variable(pattern, [&](VariableId id) { bound.add(id); });
}

Variables bound_by(const checked::Body& body) {
  Variables bound;
  for (const checked::Atom& atom : body.atoms) {
    for (const Expression& argument : atom.arguments) bind_pattern(argument, bound);
  }
  for (std::size_t before = SIZE_MAX; std::exchange(before, bound.list().size()) != bound.list().size();) {
    for (const Condition& condition : body.conditions) {
      if (condition.comparison != Comparison::Equal) continue;
      if (bound.covers(condition.left)) bind_pattern(condition.right, bound);
      if (bound.covers(condition.right)) bind_pattern(condition.left, bound);
    }
    for (const checked::Aggregate& aggregate : body.aggregates) {
      if (!bound.covers(aggregate.outer)) continue;
      bound.add(aggregate.result);
      bound.add(aggregate.witnesses);
    }
  }
  return bound;
}

}  // namespace

std::vector<std::uint32_t> count_occurrences(const checked::Rule& rule) {
  std::vector<std::uint32_t> counts(rule.variables.size());
  for_each_expression_of_rule(rule,
                              [&](const Expression& e) { e.for_each_variable([&](VariableId id) { ++counts[id]; }); });
  count_results(rule.body, counts);
  return counts;
}

void fold_rules(checked::Program& program) {
  for (checked::Rule& rule : program.rules) {
    for_each_expression_of_rule(rule, [&](Expression& expression) {
      if (program.schema.word_size == 32) wrap_to_32_bits(expression);
      fold_constants(expression);
    });
  }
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

bool computes(const Expression& expression) {
  return any_part(expression, [](const Expression& e) { return e.op > Op::Constant && e.op != Op::Pack; });
}

void defer_arguments(checked::Rule& rule) {
  for (checked::Atom& atom : rule.body.atoms) {
    for (Expression& argument : atom.arguments) {
      if (computes(argument)) make_variable(rule, argument);
    }
  }
}

std::vector<VariableId> keep_bound(checked::Rule& rule) {
  const Variables bound = bound_by(rule.body);
  const std::vector<std::uint32_t> occurrences = count_occurrences(rule);
  std::erase_if(rule.body.negations, [&](const checked::Atom& atom) {
    bool unbound = false;
    for_each_variable(atom.arguments, [&](VariableId id) {
      const bool matches_anything = rule.variables[id].wildcard && occurrences[id] == 1;
      unbound = unbound || (!bound.has(id) && !matches_anything);
    });
    return unbound;
  });
  std::erase_if(rule.body.conditions, [&](const Condition& condition) { return !bound.covers(condition); });
  std::erase_if(rule.body.aggregates,
                [&](const checked::Aggregate& aggregate) { return !bound.has(aggregate.result); });
  return bound.list();
}

}  // namespace xlog::lowering
