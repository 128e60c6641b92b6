// Where the fact does not hold: how far the body of each of its relation's rules matches.
#include <algorithm>

#include "planner/ir/body.hpp"
#include "planner/ir/expressions.hpp"
#include "planner/rewrite/provenance/extension.hpp"
#include "planner/rewrite/walk.hpp"

namespace xlog::why {
namespace {

bool is_ground(const Expression& expression) { return lowering::Variables::of(expression).list().empty(); }

// On bindings that the rest of the body rules out, these may fail or never end.
bool needs_whole_body(const Expression& expression) {
  return lowering::any_part(expression,
                            [](const Expression& e) { return lowering::needs_guard(e) || is_generator(e.op); });
}

bool needs_whole_body(const Condition& condition) {
  return needs_whole_body(condition.left) || needs_whole_body(condition.right);
}

void add_literals(checked::Body& to, const checked::Body& from) {
  to.atoms.insert(to.atoms.end(), from.atoms.begin(), from.atoms.end());
  to.negations.insert(to.negations.end(), from.negations.begin(), from.negations.end());
  to.conditions.insert(to.conditions.end(), from.conditions.begin(), from.conditions.end());
  to.aggregates.insert(to.aggregates.end(), from.aggregates.begin(), from.aggregates.end());
}

// Atoms first, then the other literals one by one, and last all that cannot be tried apart.
std::vector<checked::Body> literals_in_turn(const checked::Body& body) {
  std::vector<checked::Body> literals(1);
  checked::Body last{.aggregates = body.aggregates};
  const auto place = [&](bool waits) -> checked::Body& { return waits ? last : literals.emplace_back(); };
  lowering::Variables late;
  for (const checked::Aggregate& aggregate : body.aggregates) late.add(aggregate.result);
  const auto waits = [&](const checked::Atom& atom) {
    return late.meets(atom.arguments) ||
           std::ranges::any_of(atom.arguments, [](const Expression& e) { return needs_whole_body(e); });
  };
  for (const checked::Atom& atom : body.atoms) place(waits(atom)).atoms.push_back(atom);
  for (const Condition& condition : body.conditions)
    place(needs_whole_body(condition) || late.meets(condition)).conditions.push_back(condition);
  for (const checked::Atom& atom : body.negations) place(waits(atom)).negations.push_back(atom);
  literals.push_back(std::move(last));
  return literals;
}

}  // namespace

Attempt Extension::attempt(const checked::Rule& rule, const checked::Atom& asked, RelationId fails) {
  Attempt result{rule, std::vector<std::optional<Expression>>(rule.variables.size())};
  std::vector<checked::Body> literals = literals_in_turn(rule.body);
  checked::Rule so_far{.variables = rule.variables, .location = rule.location};
  for (std::size_t c = 0; c < asked.arguments.size(); ++c) {
    const Expression& argument = rule.head.arguments[c];
    if (!is_ground(asked.arguments[c]) || check::uses(argument, Op::Counter)) continue;
    if (!rule.functions.empty() && rule.functions[c] != checked::Function::None) continue;
    const Condition fits = lowering::equality(argument, asked.arguments[c]);
    if (argument.is_variable()) result.values[argument.value] = asked.arguments[c];
    (lowering::computes(argument) ? literals.back() : so_far.body).conditions.push_back(fits);
  }
  RelationId before = fails;
  for (checked::Body& literal : literals) {
    add_literals(so_far.body, literal);
    checked::Rule probe = so_far;
    if (lowering::uses_counter(probe)) break;
    lowering::defer_arguments(probe);
    keep_bound(probe);
    probe.body.atoms.push_back({before});
    before = add_relation(rule.head.relation, "probe", {});
    add_rule(std::move(probe), before, {});
    result.probes.push_back({std::move(literal), publish(before)});
  }
  return result;
}

// The row that agrees with the fact on its group, or on a choice domain.
void Extension::add_rivals(const checked::Atom& asked, RelationId fails) {
  std::vector<std::vector<std::uint32_t>> keys = program_.relations[asked.relation].choice_domains;
  for (const checked::Rule& rule : rules_[asked.relation]) {
    if (rule.functions.empty()) continue;
    keys.assign(1, {});
    for (std::uint32_t c = 0; c < rule.functions.size(); ++c) {
      if (rule.functions[c] == checked::Function::None) keys[0].push_back(c);
    }
  }
  const RelationId rivals = add_relation(asked.relation, "rivals", column_types(asked.relation));
  for (const std::vector<std::uint32_t>& key : keys) {
    if (!std::ranges::all_of(key, [&](std::uint32_t c) { return is_ground(asked.arguments[c]); })) continue;
    checked::Rule rule = blank_rule(asked.relation);
    for (const std::uint32_t c : key) rule.head.arguments[c] = asked.arguments[c];
    rule.body.atoms = {rule.head, {fails}};
    add_rule(rule, rivals, rule.head.arguments);
  }
  question_.rivals = publish(rivals);
}

void Extension::add_attempts(RelationId fails) {
  if (!question_.asked) return;
  const checked::Atom asked = *question_.asked;
  for (const checked::Rule& rule : rules_[asked.relation]) question_.attempts.push_back(attempt(rule, asked, fails));
  add_rivals(asked, fails);
}

}  // namespace xlog::why
