#include "planner/check/rewriting.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "planner/check/traverse.hpp"

namespace xlog::check {

namespace {

bool have_same_fields(const Expression& a, const Expression& b) {
  return a.op == Op::Pack && b.op == Op::Pack &&
         std::ranges::equal(a.operands, b.operands, {}, &Expression::kind, &Expression::kind);
}

void add_split(Condition condition, std::vector<Condition>& conditions) {
  const Comparison comparison = condition.comparison;
  Expression& left = condition.left;
  Expression& right = condition.right;
  if (comparison != Comparison::Equal || !have_same_fields(left, right))
    return conditions.push_back(std::move(condition));
  for (std::size_t i = 0; i < left.operands.size(); ++i) {
    add_split({comparison, std::move(left.operands[i]), std::move(right.operands[i])}, conditions);
  }
}

}  // namespace

std::string written_name(const checked::Variable& variable) { return variable.name.substr(0, variable.name.find('#')); }

void substitute(Expression& expression, const Substitution& replacement) {
  for_each_leaf(expression, [&](Expression& leaf) { leaf = replacement(leaf.value); });
}

void substitute(checked::Body& body, const Substitution& replacement) {
  for_each_expression(body, [&](Expression& expression) { substitute(expression, replacement); });
  for_each_body(body, [&](checked::Body& level) {
    for (checked::Aggregate& aggregate : level.aggregates) {
      aggregate.result = replacement(aggregate.result).value;
      for (VariableId& id : aggregate.outer) id = replacement(id).value;
      for (VariableId& id : aggregate.witnesses) id = replacement(id).value;
    }
  });
}

void split_record_equalities(checked::Body& body) {
  for_each_body(body, [](checked::Body& level) {
    for (Condition& condition : std::exchange(level.conditions, {})) add_split(std::move(condition), level.conditions);
  });
}

bool never_equal(const Expression& a, const Expression& b) {
  if (a.is_constant() && b.is_constant()) return a.value != b.value;
  if (a.op != Op::Pack || b.op != Op::Pack) return false;
  if (!have_same_fields(a, b)) return true;
  return !std::ranges::equal(a.operands, b.operands, std::not_fn(never_equal));
}

checked::Aggregate copy_aggregate(checked::Aggregate aggregate, const std::vector<VariableId>& shared,
                                  std::vector<checked::Variable>& variables) {
  std::map<VariableId, VariableId> copies;
  for (const VariableId id : shared) copies[id] = id;
  checked::Body holder;
  holder.aggregates.push_back(std::move(aggregate));
  substitute(holder, [&](VariableId id) {
    const auto [copy, is_new] = copies.try_emplace(id, variables.size());
    if (is_new) variables.emplace_back(checked::Variable(variables[id])).name += "#copy";
    return Expression::variable(copy->second, variables[id].kind);
  });
  return std::move(holder.aggregates[0]);
}

void drop_identities(checked::Body& body) {
  for_each_body(body, [](checked::Body& level) {
    std::erase_if(level.conditions, [](const Condition& condition) {
      return condition.comparison == Comparison::Equal && condition.left.is_variable() &&
             condition.left == condition.right;
    });
  });
}

void keep_used_variables(checked::Rule& rule, const std::vector<checked::Variable>& all) {
  std::vector<checked::Variable> kept;
  std::map<VariableId, VariableId> new_ids;
  const Substitution renumber = [&](VariableId id) {
    const auto [new_id, is_new] = new_ids.try_emplace(id, kept.size());
    if (is_new) kept.push_back(all[id]);
    return Expression::variable(new_id->second, all[id].kind);
  };
  for (Expression& argument : rule.head.arguments) substitute(argument, renumber);
  if (rule.dominating) {
    for (Expression& argument : rule.dominating->arguments) substitute(argument, renumber);
  }
  substitute(rule.body, renumber);
  rule.variables = std::move(kept);
}

}  // namespace xlog::check
