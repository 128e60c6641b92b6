#include "planner/check/few_values.hpp"

#include <algorithm>
#include <numeric>
#include <set>
#include <utility>

#include "planner/check/dependencies.hpp"
#include "planner/check/traverse.hpp"

namespace xlog::check {

namespace {

// A product with a side of this size is at most two orders of magnitude larger than its other side.
constexpr std::size_t most_values = 100;

bool has_few_facts(const checked::Relation& relation, std::size_t column) {
  std::set<Value> values;
  for (std::size_t at = column; at < relation.facts.size() && values.size() <= most_values;
       at += relation.columns.size())
    values.insert(relation.facts[at]);
  return values.size() <= most_values;
}

// Grounding has not yet said which variables an aggregate takes from its rule.
std::vector<bool> used_outside_aggregates(const checked::Rule& rule) {
  std::vector<bool> used(rule.variables.size());
  const auto see = [&](const Expression& expression) {
    expression.for_each_variable([&](VariableId id) { used[id] = true; });
  };
  for (const checked::Atom& atom : rule.body.atoms) std::ranges::for_each(atom.arguments, see);
  for (const Condition& condition : rule.body.conditions) {
    see(condition.left);
    see(condition.right);
  }
  return used;
}

}  // namespace

FewValues::FewValues(const Context& context) : recursive_(Dependencies(relation_edges(context.program)).cyclic) {
  const checked::Program& program = context.program;
  for (RelationId id = 0; id < program.relations.size(); ++id) {
    std::vector<bool>& columns = columns_.emplace_back();
    for (std::size_t c = 0; c < program.relations[id].columns.size(); ++c)
      columns.push_back(!context.traits[id].is_input && has_few_facts(program.relations[id], c));
  }
  std::vector<std::vector<std::size_t>> readers(program.relations.size());
  for (std::size_t rule = 0; rule < program.rules.size(); ++rule) {
    for (const checked::Atom& atom : program.rules[rule].body.atoms) readers[atom.relation].push_back(rule);
  }
  std::vector<std::size_t> pending(program.rules.size());
  std::iota(pending.begin(), pending.end(), 0);
  while (!pending.empty()) {
    const checked::Rule& rule = program.rules[pending.back()];
    pending.pop_back();
    if (rule.dominating || !narrow(rule)) continue;
    pending.insert(pending.end(), readers[rule.head.relation].begin(), readers[rule.head.relation].end());
  }
}

std::vector<bool> FewValues::variables(const checked::Rule& rule) const {
  std::vector<bool> few(rule.variables.size());
  const std::vector<bool> outside = used_outside_aggregates(rule);
  bool grew = false;
  const auto mark = [&](VariableId id) {
    grew = grew || !few[id];
    few[id] = true;
  };
  for (const checked::Atom& atom : rule.body.atoms) {
    for (std::size_t c = 0; c < atom.arguments.size(); ++c) {
      if (columns_[atom.relation][c]) for_each_pattern_variable(atom.arguments[c], mark);
    }
  }
  do {
    grew = false;
    for (const Condition& condition : rule.body.conditions) {
      if (condition.comparison != Comparison::Equal) continue;
      if (has_few(condition.right, rule, few)) for_each_pattern_variable(condition.left, mark);
      if (has_few(condition.left, rule, few)) for_each_pattern_variable(condition.right, mark);
    }
    for (const checked::Aggregate& aggregate : rule.body.aggregates) {
      bool few_groups = true;
      for_each_expression(aggregate.body, [&](const Expression& expression) {
        expression.for_each_variable([&](VariableId id) { few_groups = few_groups && (few[id] || !outside[id]); });
      });
      if (few_groups) mark(aggregate.result);
    }
  } while (grew);
  return few;
}

bool FewValues::narrow(const checked::Rule& rule) {
  std::vector<bool>& columns = columns_[rule.head.relation];
  if (std::ranges::count(columns, true) == 0) return false;
  const std::vector<bool> few = variables(rule);
  const auto aggregates = [&](std::size_t c) {
    return !rule.functions.empty() && rule.functions[c] != checked::Function::None;
  };
  std::vector<bool> kept(columns.size());
  bool few_groups = true;
  for (std::size_t c = 0; c < kept.size(); ++c) {
    kept[c] = aggregates(c) || has_few(rule.head.arguments[c], rule, few);
    few_groups = few_groups && kept[c];
  }
  for (std::size_t c = 0; c < kept.size(); ++c) kept[c] = columns[c] && (aggregates(c) ? few_groups : bool{kept[c]});
  return std::exchange(columns, kept) != kept;
}

// A recursion that computes can make any number of values from one.
bool FewValues::has_few(const Expression& expression, const checked::Rule& rule,
                        const std::vector<bool>& variables) const {
  if (uses(expression, Op::Range) || uses(expression, Op::Split) || uses(expression, Op::Counter)) return false;
  const bool may_grow = recursive_[rule.head.relation] && !expression.is_variable();
  bool few = true;
  expression.for_each_variable([&](VariableId id) { few = few && variables[id] && !may_grow; });
  return few;
}

}  // namespace xlog::check
