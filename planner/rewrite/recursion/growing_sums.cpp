#include "planner/rewrite/recursion/growing_sums.hpp"

#include <set>

#include "planner/check/rewriting.hpp"
#include "planner/ir/body.hpp"
#include "planner/ir/expressions.hpp"
#include "planner/rewrite/recursion/growth_checks.hpp"
#include "planner/rewrite/recursion/value_flow.hpp"
#include "planner/rewrite/walk.hpp"

namespace xlog::lowering {
namespace {

using checked::Function;

// The alternatives of a `;` count their common bindings through a set of all their named variables. A value that
// changes must not be among those, so a constant takes over its name.
void hide_changing_values(checked::Rule& rule, const Recursion& recursion) {
  Variables stays = Variables::of(fixed_variables(rule, recursion));
  for (const checked::Aggregate& aggregate : rule.body.aggregates) stays.add(aggregate.result);
  for (const VariableId id : keep_bound(rule)) {
    if (stays.has(id)) continue;
    const Kind kind = rule.variables[id].kind;
    const Expression constant = add_variable(rule, std::exchange(rule.variables[id].name, {}), kind);
    rule.body.conditions.push_back(equality(constant, Expression::constant(0, kind)));
  }
}

// An atom with a `_` that does not count is read through a set of its other columns, which would keep their passing
// values. Where each `_` stands for a value, the group decides it, so it may as well count.
void name_ignored_values(checked::Rule& rule, const Recursion& recursion) {
  check::for_each_body(rule.body, [&](const checked::Body& body) {
    for (const checked::Atom& atom : body.atoms) {
      const auto member = recursion.members.find(atom.relation);
      if (&body == &rule.body || member == recursion.members.end()) continue;
      std::vector<Value> wildcards;
      bool only_values = true;
      for (std::size_t c = 0; c < atom.arguments.size(); ++c) {
        if (!atom.arguments[c].is_variable() || !rule.variables[atom.arguments[c].value].wildcard) continue;
        wildcards.push_back(atom.arguments[c].value);
        only_values = only_values && member->second[c] != Function::None;
      }
      for (const Value id : wildcards) rule.variables[id] = {"", rule.variables[id].kind, !only_values};
    }
  });
}

// A binding comes again whenever a value that it tests changes, so the sum reads a set of the bindings without those.
//
//   c(x, sum 1) :- e(x, y), c(y, n), 2 < n.    becomes   matches(x, y) :- e(x, y), c(y, n), 2 < n.
//                                                        c(x, sum 1) :- matches(x, y).
void count_once(Workspace& workspace, Rule& rule, std::vector<Rule>& added) {
  const RelationId head = rule.head.relation;
  bool changes = false;
  std::map<VariableId, Attribute> columns;
  const auto keep = [&](const Atom& atom, std::size_t c) {
    if (!atom.terms[c].is_variable()) return;
    columns.try_emplace(atom.terms[c].id(), Attribute{rule.variables[atom.terms[c].id()],
                                                      workspace.relation(atom.relation).columns[c].type});
  };
  for (const Atom& atom : rule.atoms) {
    const Relation& read = workspace.relation(atom.relation);
    const Draft& draft = workspace.drafts[atom.relation];
    const bool is_open =
        draft.group == workspace.drafts[head].group && !read.aggregates.empty() && (!read.auxiliary || read.grows);
    changes = changes || is_open;
    for (std::size_t c = 0; c < atom.terms.size(); ++c) {
      if (!is_open || read.aggregates[c] == Aggregate::None) keep(atom, c);
    }
  }
  if (!changes) return;
  for (std::size_t c = 0; c < rule.head.terms.size(); ++c) keep(rule.head, c);

  Atom matches;
  std::vector<Attribute> attributes;
  for (const auto& [id, attribute] : columns) {
    matches.terms.push_back(Term::variable(id));
    attributes.push_back(attribute);
  }
  matches.relation = workspace.add_relation(head, "matches", std::move(attributes));
  added.emplace_back(rule).head = matches;
  rule.atoms = {std::move(matches)};
  rule.negations.clear();
  rule.conditions.clear();
  rule.lookups.clear();
  rule.suggested_orders.clear();
}

// A value that is never tested would still be computed from each passing one, and could fail or count as a binding.
std::optional<Obstacle> untested_value(const checked::Rule& rule, const ValueFlow& flow) {
  for (VariableId id = 0; id < rule.variables.size(); ++id) {
    const Expression value = Expression::variable(id, rule.variables[id].kind);
    if (const Trend trend = flow.trend(value); trend.falls && trend.rises)
      return Obstacle{rule.location, flow.moving_part(value) + " can both rise and fall"};
  }
  return std::nullopt;
}

// Two alternatives of a `;` share a binding while their values are equal, which may change from round to round.
std::optional<Obstacle> value_of_two_sources(const RecursiveGroup& group) {
  std::map<std::pair<RelationId, std::uint32_t>, std::vector<const checked::Rule*>> clauses;
  for (const checked::Rule* rule : group.rules) {
    if (std::ranges::any_of(rule->functions, adds_up)) clauses[{rule->head.relation, rule->clause}].push_back(rule);
  }
  for (const auto& entry : clauses) {
    std::map<std::string, std::set<std::string>> sources;  // The empty one stands for a value that does not move.
    for (const checked::Rule* rule : entry.second) {
      std::map<std::string, std::string> moving = ValueFlow(group, *rule, ValueFlow::Tests::Monotone).sources();
      checked::Rule copy = *rule;
      for (const VariableId id : keep_bound(copy)) {
        const checked::Variable& variable = rule->variables[id];
        if (variable.wildcard || variable.name.empty()) continue;
        sources[variable.name].insert(moving[variable.name]);
        if (sources[variable.name].size() == 1) continue;
        return Obstacle{rule->location, "the alternatives of a `;` give '" + check::written_name(variable) +
                                            "' different aggregated values; test those in a relation of their own"};
      }
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<Obstacle> obstacle_to_growth(const RecursiveGroup& group) {
  if (std::optional<Obstacle> obstacle = group.unruly_member()) return obstacle;
  for (const checked::Rule* rule : group.rules) {
    const ValueFlow flow(group, *rule, ValueFlow::Tests::Monotone);
    if (flow.obstacle()) return flow.obstacle();
    const RelationId head = rule->head.relation;
    for (std::size_t c = 0; c < rule->head.arguments.size(); ++c) {
      const Expression& argument = rule->head.arguments[c];
      const Function function = group.functions.at(head)[c];
      const Trend trend = flow.trend(argument);
      const bool is_unused = function == Function::Count && !rule->functions.empty();
      const bool improves =
          !trend.is_summed && (function == Function::Min ? !trend.rises : function == Function::Max && !trend.falls);
      if (trend.moves() && !is_unused && !improves)
        return Obstacle{rule->location, flow.moving_part(argument) + " goes into " + group.quoted(head) +
                                            ", where it may only be tested"};
    }
    if (std::optional<Obstacle> obstacle = untested_value(*rule, flow)) return obstacle;
    const auto reads_group = [&](const checked::Aggregate& aggregate) { return group.is_read_by(aggregate.body); };
    if (group.program.relations[head].equivalence && std::ranges::any_of(rule->body.aggregates, reads_group))
      return Obstacle{rule->location,
                      "a rule for the eqrel " + group.quoted(head) + " aggregates in its body; count in a head"};
  }
  return value_of_two_sources(group);
}

std::vector<VariableId> fixed_variables(checked::Rule rule, const Recursion& recursion) {
  for (checked::Atom& atom : rule.body.atoms) {
    const auto member = recursion.members.find(atom.relation);
    for (std::size_t c = 0; member != recursion.members.end() && c < atom.arguments.size(); ++c) {
      if (member->second[c] != Function::None) atom.arguments[c] = {};
    }
  }
  std::erase_if(rule.body.aggregates, [&](const checked::Aggregate& aggregate) {
    return reads_any(aggregate.body, [&](RelationId id) { return recursion.members.contains(id); });
  });
  return keep_bound(rule);
}

void rewrite_growing_sums(Workspace& workspace, const Recursion& recursion) {
  for (const auto& [id, functions] : recursion.members) {
    for (checked::Rule& rule : workspace.drafts[id].rules) {
      name_ignored_values(rule, recursion);
      saturate_tests(rule, recursion);
    }
    if (std::ranges::none_of(functions, adds_up)) continue;
    workspace.drafts[id].growth = Growth::Tested;
    std::vector<checked::Rule>& rules = workspace.drafts[id].rules;
    std::map<std::uint32_t, std::size_t> alternatives;
    for (const checked::Rule& rule : rules) ++alternatives[rule.clause];
    for (checked::Rule& rule : rules) {
      for (std::size_t c = 0; c < rule.functions.size(); ++c) {
        if (functions[c] == Function::Count) rule.head.arguments[c] = small_number(1, workspace.program.kind(id, c));
      }
      if (!rule.functions.empty() && alternatives[rule.clause] > 1) hide_changing_values(rule, recursion);
    }
  }
}

void finish_growing_sums(Workspace& workspace) {
  for (RelationId id = 0; id < workspace.drafts.size(); ++id)
    workspace.relation(id).grows = workspace.drafts[id].growth != Growth::None && has_sum(workspace.relation(id));
  std::vector<Rule> added;
  std::map<RelationId, std::vector<const Rule*>> sums;
  for (Rule& rule : workspace.program.rules) {
    const RelationId head = rule.head.relation;
    if (!workspace.relation(head).grows || workspace.drafts[head].growth != Growth::Tested) continue;
    count_once(workspace, rule, added);
    sums[head].push_back(&rule);
  }
  for (const auto& [id, rules] : sums) add_growth_checks(workspace, rules, added);
  for (Rule& rule : added) workspace.emit(std::move(rule));
}

}  // namespace xlog::lowering
