#include "planner/rewrite/provenance/extension.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "planner/rewrite/recursion/cycles.hpp"
#include "planner/rewrite/walk.hpp"

namespace xlog::why {

Extension::Extension(checked::Program& program, RelationId goal) : program_(program), rules_(program.relations.size()) {
  question_.goal = goal;
  const lowering::Graph graph = lowering::dependencies(program);
  groups_ = graph.components();
  recursive_ = erases_ = limited_ = std::vector<bool>(groups_.count);
  for (RelationId id = 0; id < program.relations.size(); ++id) {
    if (program.relations[id].size_limit) limited_[groups_.component[id]] = true;
    if (!program.relations[id].joins.empty()) erases_[groups_.component[id]] = true;
  }
  for (const checked::Rule& rule : program.rules) {
    const std::uint32_t group = groups_.component[rule.head.relation];
    if (rule.dominating || !rule.functions.empty()) erases_[group] = true;
    if (rule.dominating) continue;
    rules_[rule.head.relation].push_back(rule);
    for (const checked::Atom& atom : rule.body.atoms) {
      if (groups_.component[atom.relation] == group) recursive_[group] = true;
    }
  }
  describe_relations();

  checked::Program folded = program;
  lowering::fold_rules(folded);
  Diagnostics none;
  for (lowering::Recursion& recursion : lowering::classify_cycles(folded, graph, groups_, none)) {
    const std::uint32_t group = groups_.component[recursion.members.begin()->first];
    if (recursion.form == lowering::Recursion::Form::Growing) growing_[group] = std::move(recursion);
  }
}

void Extension::describe_relations() {
  for (RelationId id = 0; id < program_.relations.size(); ++id) {
    const checked::Relation& relation = program_.relations[id];
    const std::uint32_t group = groups_.component[id];
    Filter filter = limited_[group] && recursive_[group] ? Filter::SizeLimit : Filter::None;
    if (std::ranges::any_of(rules_[id], lowering::uses_counter)) filter = Filter::Counter;
    if (!relation.choice_domains.empty()) filter = Filter::Choice;
    if (!relation.joins.empty()) filter = Filter::Aggregate;
    question_.relations.push_back({relation.name, relation.columns, false, !relation.facts.empty(),
                                   relation.equivalence || !relation.joins.empty() || !rules_[id].empty(),
                                   relation.equivalence, filter, relation.location});
  }
  for (const checked::Rule& rule : program_.rules) {
    Filter& filter = question_.relations[rule.head.relation].filter;
    if (!rule.functions.empty()) filter = Filter::Aggregate;
    if (rule.dominating && filter != Filter::Aggregate) filter = Filter::Subsumption;
  }
  for (const Directive& directive : program_.schema.directives) {
    if (directive.action == Directive::Action::Input) question_.relations[directive.relation].has_input = true;
  }
}

Question Extension::extend() {
  const RelationId goal = question_.goal;
  const std::vector<checked::Rule>& asking = rules_[goal];
  const auto is_asked = [&](const checked::Atom& atom) { return atom.location.file == asking[0].location.file; };
  if (asking.size() == 1 && asking[0].body.atoms.size() == 1 && is_asked(asking[0].body.atoms[0]))
    question_.asked = asking[0].body.atoms[0];

  traced_[goal];
  add_steps(goal);
  for (std::size_t next = 0; next < question_.steps.size(); ++next) {
    for (const checked::Atom& atom : std::vector(question_.steps[next].rule.body.atoms)) {
      if (traced_.contains(atom.relation) || !question_.relations[atom.relation].has_rules) continue;
      traced_[atom.relation];
      add_steps(atom.relation);
    }
  }
  restrict_columns();
  add_heights();

  question_.holds = publish(goal);
  const RelationId fails = add_relation(goal, "fails", {});
  add_rule({.body = {.negations = {{goal}}}}, fails, {});
  add_attempts(fails);
  return std::move(question_);
}

RelationId Extension::add_relation(RelationId owner, std::string_view role, const std::vector<TypeId>& types) {
  checked::Relation relation{.name = fmt::format("{}@{}", question_.relations[owner].name, role),
                             .location = question_.relations[owner].location};
  for (const TypeId type : types) relation.columns.push_back({fmt::format("c{}", relation.columns.size()), type});
  Subject subject = question_.relations[owner];
  subject.columns = relation.columns;
  question_.relations.push_back(std::move(subject));
  program_.relations.push_back(std::move(relation));
  return program_.relations.size() - 1;
}

std::string Extension::publish(RelationId relation) {
  std::string name = fmt::format("@{}", relation);
  program_.schema.directives.push_back({Directive::Action::Output, relation, name});
  return name;
}

void Extension::add_rule(checked::Rule rule, RelationId head, Arguments arguments) {
  rule.head = {head, std::move(arguments), rule.head.location};
  rule.clause = UINT32_MAX - program_.rules.size();
  program_.rules.push_back(std::move(rule));
}

checked::Rule Extension::blank_rule(RelationId relation) const {
  checked::Rule rule{.head = {relation}, .location = program_.relations[relation].location};
  for (const Attribute& column : program_.relations[relation].columns)
    rule.head.arguments.push_back(lowering::add_variable(rule, column.name, program_.schema.kind(column)));
  return rule;
}

std::vector<TypeId> Extension::column_types(RelationId relation) const {
  std::vector<TypeId> types;
  for (const Attribute& column : program_.relations[relation].columns) types.push_back(column.type);
  return types;
}

std::vector<TypeId> Extension::types_of(const checked::Rule& rule, const Arguments& arguments) const {
  const std::vector<TypeId> by_variable =
      variable_types(program_.schema, rule,
                     [&](RelationId id) -> const std::vector<Attribute>& { return program_.relations[id].columns; });
  std::vector<TypeId> types;
  for (const Expression& argument : arguments)
    types.push_back(argument.is_variable() ? by_variable[argument.value] : primitive_type(argument.kind));
  return types;
}

}  // namespace xlog::why
