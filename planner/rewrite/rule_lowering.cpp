// The order of a rule's steps, and the context of each.
#include "planner/rewrite/rule_lowering.hpp"

#include <fmt/format.h>

#include "parser/limits.hpp"
#include "planner/ir/division_checks.hpp"
#include "planner/ir/expressions.hpp"
#include "planner/rewrite/walk.hpp"

namespace xlog::lowering {
namespace {

// A long body with many steps would be repeated for each, so there a step gets only the literals near its inputs.
constexpr std::size_t long_body = 16;
constexpr std::size_t near_links = 4;
// Around a variable that many literals hold, all is near. So here a step gets one atom, if one will do.
constexpr std::size_t very_long_body = 48;

bool aggregate_needs_guard(const checked::Aggregate& aggregate) {
  bool found = aggregate.function != checked::Function::Count && any_part(aggregate.target, needs_guard);
  for_each_expression(aggregate.body, [&](const Expression& e) { found = found || any_part(e, needs_guard); });
  return found;
}

// Whether the condition only gives a value to a variable that nothing else in the body uses.
bool only_defines(const Condition& condition, const Goal& goal) {
  const auto is_unused = [&](const Expression& side) {
    if (!side.is_variable()) return false;
    std::size_t uses = 0;
    const auto count = [&](VariableId id) { uses += id == side.value ? 1 : 0; };
    for_each_variable(static_cast<const Body&>(goal), count);
    for (const checked::Aggregate* aggregate : goal.aggregates) for_each_variable(aggregate->outer, count);
    return uses == 1;
  };
  return condition.comparison == Comparison::Equal && (is_unused(condition.left) || is_unused(condition.right));
}

// An empty range rules a binding out, so it must come before any verdict on a division.
bool may_excuse(const Expression& call, const Goal& goal) {
  return call.op == Op::Range && may_divide_by_zero(goal.conditions);
}

std::size_t count_calls(const Expression& expression) {
  if (is_host_call(expression)) return 1;
  std::size_t calls = 0;
  for (const Expression& operand : expression.operands) calls += count_calls(operand);
  return calls;
}

std::size_t count_aggregates(const checked::Body& body) {
  std::size_t count = body.aggregates.size();
  for (const checked::Aggregate& aggregate : body.aggregates) count += count_aggregates(aggregate.body);
  return count;
}

// Calls within a call are part of its step.
std::size_t count_steps(const checked::Rule& rule) {
  std::size_t steps = count_aggregates(rule.body);
  for_each_expression_of_rule(rule, [&](const Expression& expression) { steps += count_calls(expression); });
  return steps;
}

bool has_steps(const Goal& goal) {
  return !goal.aggregates.empty() ||
         std::ranges::any_of(goal.conditions, [](const Condition& c) { return any_part(c, is_host_call); });
}

}  // namespace

RuleLowering::RuleLowering(Workspace& workspace, const checked::Rule& rule)
    : workspace_(workspace), rule_(rule), variables_(rule.variables), occurrences_(count_occurrences(rule)) {
  for (checked::Variable& variable : variables_) {
    if (variable.wildcard) variable.name.clear();
  }
}

void RuleLowering::run(bool erases) {
  const Diagnostics::Within within(workspace_.diagnostics, rule_.instance);
  if (count_steps(rule_) > limits::steps) {
    return workspace_.diagnostics.error(
        rule_.location,
        fmt::format("this rule has more than {} aggregates, records and calls of string or user functors; split it",
                    limits::steps));
  }
  Goal goal = flatten(rule_.body);
  Atom head = flatten(rule_.head, goal);
  const bool counted = erases || has_sum(workspace_.relation(head.relation)) || uses_counter(rule_);
  // The steps of an erasing rule must be ready when a row arrives, or a dominated row would derive others first.
  const RelationId early = erases ? workspace_.drafts[head.relation].unerased.value_or(head.relation) : head.relation;
  retarget(goal.atoms, head.relation, early);
  const std::vector<Aggregate>& aggregates = workspace_.relation(head.relation).aggregates;
  bool aggregates_ids = false;
  for (std::size_t c = 0; c < aggregates.size(); ++c)
    aggregates_ids |= aggregates[c] != Aggregate::None && workspace_.program.kind(head.relation, c) >= Kind::Symbol;
  resolve(goal, {Variables::of(head), counted, !erases && !aggregates_ids});
  retarget(goal.atoms, early, head.relation);
  emit(std::move(head), goal, erases);
}

// Steps that cannot fail come first, since their results may rule out the bindings on which the others would.
// Those that need a quotient come last, for the same reason.
void RuleLowering::resolve(Goal& goal, const Use& use) {
  while (has_steps(goal)) {
    unpack_records(goal);
    if (!has_steps(goal)) return;
    if (take_step(goal, use, false, Divisions::Skip) || take_step(goal, use, true, Divisions::Skip) ||
        take_step(goal, use, true, Divisions::Allow))
      continue;
    if (use.is_final && make_ids_in_join(goal, use)) continue;
    const std::size_t variables = variables_.size();
    lower_final_calls(goal, use);
    if (variables_.size() > variables) continue;
    workspace_.diagnostics.error(rule_.location,
                                 "the functors and aggregates of this rule need each other's results; bind their "
                                 "arguments with an atom");
    return;
  }
}

// Unless `exact`, takes only a step that cannot fail.
bool RuleLowering::take_step(Goal& goal, const Use& use, bool exact, Divisions divisions) {
  const Variables bound = bound_variables(goal, divisions);
  for (Condition& condition : goal.conditions) {
    for (Expression* side : {&condition.left, &condition.right}) {
      Expression* call = ready_call(*side, bound);
      if (call == nullptr || is_counter(*call) || (only_defines(condition, goal) && !may_excuse(*call, goal))) continue;
      if (!exact && any_part(*call, needs_guard)) continue;
      lower_call(goal, *call, exact);
      return true;
    }
  }
  const auto ready = std::ranges::find_if(goal.aggregates, [&](const checked::Aggregate* aggregate) {
    return bound.covers(aggregate->outer) && (exact || !aggregate_needs_guard(*aggregate));
  });
  if (ready == goal.aggregates.end()) return false;
  const checked::Aggregate& aggregate = **ready;
  goal.aggregates.erase(ready);
  lower_aggregate(goal, use, aggregate, exact);
  return true;
}

// A step that cannot fail may see more bindings than it needs, so what is unrelated to its inputs is left out.
Context RuleLowering::context_for(const Goal& goal, const std::vector<VariableId>& inputs, bool exact) const {
  if (exact) return {evaluable_part(goal), true};
  if (goal.atoms.size() > very_long_body && !inputs.empty()) {
    if (std::optional<Body> atom = covering_atom(goal, inputs, true)) return {std::move(*atom), false};
  }
  const Body known = evaluable_part(goal, Divisions::Skip);
  if (known.atoms.size() > long_body && !inputs.empty()) {
    Body near = evaluable_part(connected_part(connected_part(known, inputs, near_links), {inputs[0]}));
    if (joined_atoms(near) == near.atoms.size() && bound_variables(near).covers(inputs))
      return {std::move(near), false};
  }
  return {connected_part(known, inputs), false};
}

// One atom that holds all the inputs, with the filters on it. One from outside the recursion is preferred.
std::optional<Body> RuleLowering::covering_atom(const Body& body, const std::vector<VariableId>& inputs,
                                                bool recursive_too) const {
  const Atom* best = nullptr;
  for (const Atom& atom : body.atoms) {
    if (is_mirror(atom) || !Variables::of(atom).covers(inputs) || (is_recursive(atom) && !recursive_too)) continue;
    if (best == nullptr || (is_recursive(*best) && !is_recursive(atom))) best = &atom;
  }
  if (best == nullptr) return std::nullopt;
  return evaluable_part({{*best}, body.negations, body.conditions}, Divisions::Skip);
}

bool RuleLowering::is_recursive(const Atom& atom) const {
  return workspace_.drafts[atom.relation].group == workspace_.drafts[rule_.head.relation].group;
}

bool RuleLowering::is_recursive(const Body& body) const {
  return std::ranges::any_of(body.atoms, [&](const Atom& atom) { return is_recursive(atom); });
}

bool RuleLowering::is_mirror(const Atom& atom) const { return workspace_.relation(atom.relation).mirrors_records; }

std::size_t RuleLowering::joined_atoms(const Body& body) const {
  return std::ranges::count_if(body.atoms, [&](const Atom& atom) { return !is_mirror(atom); });
}

VariableId RuleLowering::fresh(Kind kind) {
  variables_.push_back({"", kind});
  return variables_.size() - 1;
}

// A column takes its type from an atom of the source where it can, so that records keep their order.
Atom RuleLowering::new_relation(std::string_view role, const std::vector<VariableId>& columns, const Body& source) {
  std::vector<Attribute> attributes;
  for (const VariableId id : columns) {
    Attribute& attribute = attributes.emplace_back(Attribute{variables_[id].name, primitive_type(variables_[id].kind)});
    for (const Atom& atom : source.atoms) {
      const auto term = std::ranges::find(atom.terms, Term::variable(id));
      if (variables_[id].kind != Kind::Record || term == atom.terms.end() || is_mirror(atom)) continue;
      attribute.type = workspace_.relation(atom.relation).columns[term - atom.terms.begin()].type;
      break;
    }
  }
  const RelationId id = workspace_.add_relation(rule_.head.relation, role, std::move(attributes));
  workspace_.relation(id).location = rule_.location;
  if (!is_recursive(source)) workspace_.drafts[id].group = no_group;
  return atom_of(id, columns);
}

// An atom with just these variables, which may be in another order, that holds where the source does.
Atom RuleLowering::project(std::string_view role, const std::vector<VariableId>& columns, const Body& source) {
  if (source.is_lone_atom()) {
    const Atom& atom = source.atoms[0];
    const bool changes = is_recursive(atom) && !workspace_.relation(atom.relation).aggregates.empty();
    if (!changes && atom.terms.size() == columns.size() && Variables::of(atom).covers(columns)) return atom;
  }
  Atom head = new_relation(role, columns, source);
  emit(head, source);
  return head;
}

// The same for the inputs of a step. The rule reports a division by zero once the step has had its say.
Atom RuleLowering::project_context(std::string_view role, const std::vector<VariableId>& columns, const Body& context) {
  const std::vector<Body> cases = sparing_zero_divisors(context, columns);
  if (cases.size() == 1) return project(role, columns, context);
  Atom head = new_relation(role, columns, context);
  for (const Body& body : cases) emit(head, body);
  return head;
}

void RuleLowering::emit(Atom head, const Body& body, bool erases) {
  if (workspace_.diagnostics.failed()) return;
  if (has_too_many_dependent_divisors(body)) {
    return workspace_.diagnostics.error(
        rule_.location, fmt::format("this rule has more than {} divisors that are computed by dividing; split it",
                                    limits::dependent_divisors));
  }
  Rule rule{.head = std::move(head),
            .atoms = body.atoms,
            .negations = body.negations,
            .conditions = body.conditions,
            .erases = erases,
            .location = rule_.location,
            .origin = workspace_.origin_name(rule_.head.relation),
            .instance = rule_.instance,
            .suggested_orders = rule_.suggested_orders};
  if (!erases) rule.lookups = lookups_in(body);
  rule.variables.reserve(variables_.size());
  for (const checked::Variable& variable : variables_) rule.variables.push_back(variable.name);
  workspace_.emit(std::move(rule));
}

}  // namespace xlog::lowering
