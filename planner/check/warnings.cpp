#include "planner/check/warnings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "parser/suggest.hpp"
#include "planner/check/dependencies.hpp"
#include "planner/check/few_values.hpp"
#include "planner/check/traverse.hpp"

namespace xlog::check {

namespace {

// Groups of variables that atoms, conditions and aggregates tie together.
class Ties {
 public:
  explicit Ties(const checked::Rule& rule) : leaders_(rule.variables.size()) {
    std::iota(leaders_.begin(), leaders_.end(), 0);
    for (const auto* atoms : {&rule.body.atoms, &rule.body.negations}) {
      for (const checked::Atom& atom : *atoms) tie_all(atom.arguments);
    }
    for (const Condition& condition : rule.body.conditions) tie_all({condition.left, condition.right});
    for (const checked::Aggregate& aggregate : rule.body.aggregates) {
      std::optional<VariableId> first = aggregate.result;
      for_each_expression(aggregate.body, [&](const Expression& expression) { tie(expression, first); });
    }
  }

  VariableId group(VariableId id) {
    while (leaders_[id] != id) id = leaders_[id] = leaders_[leaders_[id]];
    return id;
  }

 private:
  void tie(const Expression& expression, std::optional<VariableId>& first) {
    expression.for_each_variable([&](VariableId id) {
      if (!first) first = id;
      leaders_[group(id)] = group(*first);
    });
  }

  void tie_all(const std::vector<Expression>& expressions) {
    std::optional<VariableId> first;
    for (const Expression& expression : expressions) tie(expression, first);
  }

  std::vector<VariableId> leaders_;
};

void warn_of_cross_product(const checked::Rule& rule, const FewValues& few_values, const Context& context) {
  const Diagnostics::Within within(context.diagnostics, rule.instance);
  const std::vector<bool> few = few_values.variables(rule);
  Ties ties(rule);
  std::set<VariableId> in_head;
  for (const Expression& argument : rule.head.arguments) {
    argument.for_each_variable([&](VariableId id) {
      if (!few[id]) in_head.insert(ties.group(id));
    });
  }
  // A recursion that counts its iterations joins one at a time, and what each computes is no list of keys.
  for (const Expression& step : rule.head.arguments) {
    const bool counts = step.op == Op::Add && step.operands[0].is_variable() && step.operands[1].is_constant();
    if (!counts || !few_values.is_recursive(rule.head.relation)) continue;
    const VariableId group = ties.group(step.operands[0].value);
    const auto is_key = [&](const Expression& e) {
      return e.is_variable() && e.kind != Kind::Float && ties.group(e.value) == group;
    };
    if (std::ranges::none_of(rule.head.arguments, is_key)) in_head.erase(group);
  }
  const checked::Atom* first = nullptr;
  VariableId first_group = 0;
  for (const checked::Atom& atom : rule.body.atoms) {
    std::optional<VariableId> group;
    for (const Expression& argument : atom.arguments)
      argument.for_each_variable([&](VariableId id) { group = ties.group(id); });
    if (!group || !in_head.contains(*group)) continue;
    if (first == nullptr) std::tie(first, first_group) = std::pair(&atom, *group);
    if (*group == first_group) continue;
    const auto& relations = context.program.relations;
    return context.diagnostics.warning(
        Warning::CrossProduct, atom.location,
        fmt::format("nothing joins `{}` with `{}`, so this is a cross product: every pair of their rows",
                    relations[atom.relation].name, relations[first->relation].name));
  }
}

}  // namespace

void warn_of_lone_variables(const syntax::Clause& clause, Diagnostics& diagnostics) {
  std::map<std::string_view, const syntax::Term*> lone;  // Null once it has been seen again.
  const auto see = [&](const syntax::Term& term) {
    if (term.form != syntax::Form::Variable) return;
    const auto [entry, is_new] = lone.try_emplace(term.text, &term);
    if (!is_new) entry->second = nullptr;
  };
  for (const syntax::Term& head : clause.heads) head.walk(see);
  if (clause.dominating != nullptr) clause.dominating->walk(see);
  if (clause.body != nullptr) clause.body->walk(see);
  for (const auto& [name, term] : lone) {
    if (term == nullptr || name.starts_with('_') || name.starts_with("?_")) continue;
    if (!diagnostics.wants(Warning::LoneVariable)) return;
    NearestName nearest(name);
    for (const auto& other : lone) nearest.consider(other.first);
    const std::optional<std::string>& meant = nearest.best();
    diagnostics.warning(Warning::LoneVariable, term->location,
                        fmt::format("the variable `{}` is used only once; {}", name,
                                    meant ? "did you mean `" + *meant + "`?" : "write `_` if any value will do"));
  }
}

void warn_of_cross_products(const Context& context) {
  if (!context.diagnostics.wants(Warning::CrossProduct)) return;
  const FewValues few_values(context);
  for (const checked::Rule& rule : context.program.rules) {
    const bool is_joined_elsewhere = rule.dominating || context.traits[rule.head.relation].is_inline;
    if (rule.body.atoms.size() > 1 && !is_joined_elsewhere) warn_of_cross_product(rule, few_values, context);
  }
}

void warn_of_empty_relations(const Context& context) {
  const checked::Program& program = context.program;
  std::vector<bool> has_rules(program.relations.size());
  std::vector<bool> is_read(program.relations.size());
  for (const checked::Rule& rule : program.rules)
    has_rules[rule.head.relation] = has_rules[rule.head.relation] || !rule.dominating;
  for (const auto& sources : relation_edges(program)) {
    for (const RelationId source : sources) is_read[source] = true;
  }
  for (RelationId id = 0; id < program.relations.size(); ++id) {
    const checked::Relation& relation = program.relations[id];
    const bool is_filled = has_rules[id] || !relation.facts.empty() || context.traits[id].is_input;
    if (is_filled || !(is_read[id] || context.traits[id].is_result)) continue;
    context.diagnostics.warning(Warning::EmptyRelation, relation.location,
                                fmt::format("the relation `{0}` is never filled, so it is empty; give "
                                            "it facts, rules or `.input {0}`",
                                            relation.name));
  }
}

}  // namespace xlog::check
