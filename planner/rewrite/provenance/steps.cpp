// From a relation's rules, given rows and qualifiers to the steps that a derivation can take.
#include <algorithm>

#include "planner/ir/body.hpp"
#include "planner/ir/expressions.hpp"
#include "planner/rewrite/provenance/extension.hpp"
#include "planner/rewrite/walk.hpp"

namespace xlog::why {
namespace {

using checked::Function;
using lowering::add_variable;
using lowering::equality;

bool is_extreme(Function function) { return function == Function::Min || function == Function::Max; }

// Gives the aggregate's own variables and its witnesses new ids.
void make_private(checked::Aggregate& aggregate, checked::Rule& rule) {
  std::map<Value, Value> ids;
  for (const VariableId id : aggregate.outer) ids[id] = id;
  const auto rename = [&](auto& id) {
    if (!ids.contains(id)) {
      ids[id] = rule.variables.size();
      rule.variables.push_back(checked::Variable(rule.variables[id]));
    }
    id = ids[id];
  };
  const auto rename_in = [&](Expression& e) { check::for_each_leaf(e, [&](Expression& leaf) { rename(leaf.value); }); };
  rename_in(aggregate.target);
  check::for_each_expression(aggregate.body, rename_in);
  check::for_each_body(aggregate.body, [&](checked::Body& body) {
    for (checked::Aggregate& inner : body.aggregates) {
      rename(inner.result);
      std::ranges::for_each(inner.outer, rename);
      std::ranges::for_each(inner.witnesses, rename);
    }
  });
  aggregate.witnesses.clear();
}

template <class Item>
void add_all(std::vector<Item>& to, const std::vector<Item>& from) {
  to.insert(to.end(), from.begin(), from.end());
}

// A match that reaches a min or a max becomes part of the rule. Returns the conditions that say that it does.
std::vector<Condition> expose_extremes(checked::Rule& rule) {
  std::vector<Condition> reaches;
  for (std::size_t i = 0; i < rule.body.aggregates.size(); ++i) {
    const checked::Aggregate match = rule.body.aggregates[i];
    if (!is_extreme(match.function)) continue;
    make_private(rule.body.aggregates[i], rule);
    add_all(rule.body.atoms, match.body.atoms);
    add_all(rule.body.negations, match.body.negations);
    add_all(rule.body.conditions, match.body.conditions);
    add_all(rule.body.aggregates, match.body.aggregates);
    reaches.push_back(equality(Expression::variable(match.result, match.target.kind), match.target));
  }
  return reaches;
}

void name_arguments(checked::Atom& atom, checked::Rule& rule, std::vector<Condition>& definitions) {
  for (Expression& argument : atom.arguments) {
    if (argument.is_variable() || argument.is_constant()) continue;
    const Expression name = add_variable(rule, "", argument.kind);
    definitions.push_back(equality(name, std::exchange(argument, name)));
  }
}

Tally make_tally(checked::Rule rule, Arguments key) {
  std::vector<Condition> definitions;
  name_arguments(rule.head, rule, definitions);
  for (checked::Atom& atom : rule.body.atoms) name_arguments(atom, rule, definitions);
  add_all(rule.body.conditions, definitions);
  rule.functions.clear();
  return {std::move(rule), std::move(key)};
}

// `autoinc()` would give other numbers a second time. Its value is taken from the relation instead.
void forget_counters(Step& step) {
  const auto counts = [](const Condition& c) { return lowering::any_part(c, lowering::is_counter); };
  std::erase_if(step.rule.body.conditions, counts);
  std::erase_if(step.rule.body.negations, [](const checked::Atom& atom) {
    return std::ranges::any_of(atom.arguments, [](const Expression& e) { return check::uses(e, Op::Counter); });
  });
  std::erase_if(step.rule.body.aggregates, [](const checked::Aggregate& aggregate) {
    return lowering::uses_counter({.body = {.aggregates = {aggregate}}});
  });
  step.rule.body.atoms.push_back(step.rule.head);
  keep_bound(step.rule);
  step.rule.body.atoms.pop_back();
  step.shown_conditions = 0;
}

// p(x, z) :- p(x, y), p(y, z).
bool is_transitivity(const checked::Rule& rule) {
  const checked::Body& body = rule.body;
  const auto is_pair = [&](const checked::Atom& atom) {
    return atom.relation == rule.head.relation && atom.arguments.size() == 2 &&
           std::ranges::all_of(atom.arguments, &Expression::is_variable) && atom.arguments[0] != atom.arguments[1];
  };
  if (body.atoms.size() != 2 || !body.negations.empty() || !body.conditions.empty() || !body.aggregates.empty() ||
      !is_pair(rule.head) || !std::ranges::all_of(body.atoms, is_pair))
    return false;
  const auto chains = [&](const Arguments& first, const Arguments& second) {
    return first[0] == rule.head.arguments[0] && first[1] == second[0] && second[1] == rule.head.arguments[1];
  };
  const Arguments& a = body.atoms[0].arguments;
  const Arguments& b = body.atoms[1].arguments;
  return chains(a, b) || chains(b, a);
}

// One min or max has its value from one match, which explains it as for any other rule.
bool aggregates_many_matches(const checked::Rule& rule) {
  const auto aggregated = std::ssize(rule.functions) - std::ranges::count(rule.functions, Function::None);
  return aggregated > 1 || aggregated > std::ranges::count_if(rule.functions, is_extreme);
}

}  // namespace

Step Extension::rule_step(const checked::Rule& rule) const {
  Step step{.rule = rule};
  if (const auto first = first_bindings_.find(&rule); first != first_bindings_.end()) step.first = first->second;
  step.rule.functions.clear();
  std::vector<Condition> hidden = expose_extremes(step.rule);
  name_arguments(step.rule.head, step.rule, hidden);
  for (checked::Atom& atom : step.rule.body.atoms) name_arguments(atom, step.rule, hidden);
  step.shown_conditions = step.rule.body.conditions.size();
  add_all(step.rule.body.conditions, hidden);
  if (lowering::uses_counter(rule)) forget_counters(step);
  for (std::size_t i = 0; i < step.rule.body.aggregates.size(); ++i) {
    const checked::Aggregate& aggregate = step.rule.body.aggregates[i];
    if (is_extreme(aggregate.function)) continue;
    const Arguments key = as_arguments(step.rule, aggregate.outer);
    const checked::Rule matches{.head = {rule.head.relation, key},
                                .body = aggregate.body,
                                .variables = step.rule.variables,
                                .location = aggregate.location};
    step.tallies.emplace_back(make_tally(matches, key)).aggregate = i;
  }
  return step;
}

Step Extension::aggregate_step(RelationId id, std::optional<RelationId> given) const {
  const std::size_t lattices = program_.relations[id].joins.size();
  const auto aggregating = std::ranges::find_if(rules_[id], aggregates_many_matches);
  const auto group_of = [&](const Arguments& row) {
    Arguments group;
    for (std::size_t c = 0; c < row.size() - lattices; ++c) {
      if (aggregating == rules_[id].end() || aggregating->functions[c] == Function::None) group.push_back(row[c]);
    }
    return group;
  };
  Step step{.basis = Step::Basis::Aggregate, .rule = blank_rule(id)};
  if (aggregating != rules_[id].end()) step.rule.location = aggregating->location;
  const auto add_tally = [&](checked::Rule rule) -> Tally& {
    rule.head.arguments = group_of(rule.head.arguments);
    return step.tallies.emplace_back(make_tally(std::move(rule), group_of(step.rule.head.arguments)));
  };
  for (const checked::Rule& rule : rules_[id]) {
    if (!lowering::uses_counter(rule)) add_tally(rule);
  }
  if (given) {
    checked::Rule rows = blank_rule(*given);
    rows.body.atoms = {rows.head};
    add_tally(std::move(rows)).given = true;
  }
  return step;
}

// The relation keeps its own given rows, since a choice or a size limit sees in which round they come.
std::optional<RelationId> Extension::given_rows(RelationId id) {
  if (!question_.relations[id].has_input && !question_.relations[id].has_facts) return std::nullopt;
  if (given_.contains(id)) return given_[id];
  const RelationId given = given_[id] = add_relation(id, "given", {});
  question_.relations[given].columns = program_.relations[given].columns = program_.relations[id].columns;
  question_.relations[given].has_rules = false;
  program_.relations[given].facts = program_.relations[id].facts;
  std::vector<Directive>& directives = program_.schema.directives;
  for (std::size_t i = 0, count = directives.size(); i < count; ++i) {
    if (directives[i].action != Directive::Action::Input || directives[i].relation != id) continue;
    const auto io = directives[i].parameters.find("IO");
    if (io == directives[i].parameters.end() || io->second != "stdin") {
      directives.emplace_back(Directive(directives[i])).relation = given;
      continue;
    }
    // Standard input can be read only once.
    directives[i].relation = given;
    checked::Rule copy = blank_rule(given);
    copy.body.atoms = {copy.head};
    add_rule(copy, id, copy.head.arguments);
  }
  return given;
}

bool Extension::loses_premises(RelationId id) const {
  const std::uint32_t group = groups_.component[id];
  return erases_[group] && (recursive_[group] || question_.relations[id].equivalence);
}

// Only where the relation has no other recursion, so that it is the closure of its other rules.
const checked::Rule* Extension::transitive_rule(RelationId id) const {
  const auto rule = std::ranges::find_if(rules_[id], is_transitivity);
  const auto recurs_otherwise = [&](const checked::Rule& other) {
    return !is_transitivity(other) && std::ranges::any_of(other.body.atoms, [&](const checked::Atom& atom) {
      return groups_.component[atom.relation] == groups_.component[id];
    });
  };
  const Subject& subject = question_.relations[id];
  if (rule == rules_[id].end() || subject.filter != Filter::None || subject.equivalence) return nullptr;
  return std::ranges::any_of(rules_[id], recurs_otherwise) ? nullptr : &*rule;
}

RelationId Extension::add_links(RelationId id, std::span<const Step> steps) {
  const RelationId links = add_relation(id, "links", column_types(id));
  traced_[links].is_link = true;
  for (Step step : steps) {
    step.rule.head.relation = links;
    question_.steps.push_back(std::move(step));
  }
  return links;
}

// A linear recursion does far less work than `p, p`, and keeps to the rows that start where the fact does.
void Extension::add_chain(RelationId id, RelationId links, Location rule) {
  Step step{.basis = Step::Basis::Chain, .rule = blank_rule(id)};
  const Arguments ends = step.rule.head.arguments;
  const Expression middle = add_variable(step.rule, "middle", ends[0].kind);
  step.rule.body.atoms = {{id, {ends[0], middle}}, {links, {middle, ends[1]}}};
  step.rule.location = rule;
  question_.steps.push_back(std::move(step));
}

void Extension::add_equivalence(RelationId id, RelationId links) {
  checked::Rule rule = blank_rule(id);
  const Expression x = rule.head.arguments[0];
  const Expression z = rule.head.arguments[1];
  const Expression y = add_variable(rule, "middle", x.kind);
  const auto add = [&](const Expression& last, std::vector<checked::Atom> atoms) {
    rule.head.arguments[1] = last;
    rule.body.atoms = std::move(atoms);
    question_.steps.push_back({Step::Basis::Equivalence, rule});
  };
  add(z, {{links, {z, x}}});
  add(x, {{links, {x, y}}});
  add(x, {{links, {y, x}}});
  add(z, {{id, {x, y}}, {links, {y, z}}});
  add(z, {{id, {x, y}}, {links, {z, y}}});
}

void Extension::add_steps(RelationId id) {
  if (const auto growing = growing_.extract(groups_.component[id])) add_arrivals(growing.mapped());
  const std::optional<RelationId> given = given_rows(id);
  const checked::Rule* transitive = transitive_rule(id);
  // In a recursion, the matches of a lattice's group may rest on the group's own row.
  const bool joins_once = !program_.relations[id].joins.empty() && !recursive_[groups_.component[id]];
  const bool is_tally = joins_once || std::ranges::any_of(rules_[id], aggregates_many_matches);
  std::vector<Step> steps;
  if (is_tally) steps.push_back(aggregate_step(id, given));
  for (const checked::Rule& rule : rules_[id]) {
    if (!is_tally && (transitive == nullptr || !is_transitivity(rule))) steps.push_back(rule_step(rule));
  }
  if (given && !is_tally) {
    Step& step = steps.emplace_back(Step{.basis = Step::Basis::Given, .rule = blank_rule(id)});
    step.rule.body.atoms = {{*given, step.rule.head.arguments}};
  }
  for (Step& step : steps) {
    if (question_.relations[id].filter != Filter::None) step.guard = id;
  }
  add_all(question_.steps, steps);
  if (transitive != nullptr) add_chain(id, add_links(id, steps), transitive->location);
  if (question_.relations[id].equivalence) add_equivalence(id, add_links(id, steps));
  if (loses_premises(id))
    question_.steps.push_back({.basis = Step::Basis::Replaced, .rule = blank_rule(id), .guard = id});
}

}  // namespace xlog::why
