#include "planner/rewrite/recursion/loop_rewrite.hpp"

#include "planner/ir/body.hpp"
#include "planner/ir/expressions.hpp"
#include "planner/rewrite/walk.hpp"

namespace xlog::lowering {
namespace {

template <class Item>
void erase_at(std::vector<Item>& items, std::size_t place) {
  items.erase(items.begin() + static_cast<std::ptrdiff_t>(place));
}

// Leaves out the literals in which `unwanted` holds for a part of some expression.
template <class Test>
void drop_literals(checked::Body& body, const Test& unwanted) {
  const auto has_part = [&](const Expression& e) { return any_part(e, unwanted); };
  std::erase_if(body.conditions, [&](const Condition& condition) { return any_part(condition, unwanted); });
  std::erase_if(body.negations,
                [&](const checked::Atom& atom) { return std::ranges::any_of(atom.arguments, has_part); });
  std::erase_if(body.aggregates, [&](const checked::Aggregate& aggregate) {
    bool found = has_part(aggregate.target);
    for_each_expression(aggregate.body, [&](const Expression& e) { found = found || has_part(e); });
    return found;
  });
}

// An aggregate that took the iteration only to choose its slice needs no key for it.
void drop_unused_keys(checked::Aggregate& aggregate) {
  Variables used = Variables::of(aggregate.target);
  for_each_expression(aggregate.body, [&](const Expression& e) { used.add(e); });
  std::erase_if(aggregate.outer, [&](VariableId id) { return !used.has(id); });
}

}  // namespace

LoopRewrite::LoopRewrite(Workspace& workspace, const Recursion& recursion, std::vector<checked::Relation>& declared)
    : workspace_(workspace), columns_(recursion.iteration_columns) {
  const auto [first, first_column] = *columns_.begin();
  const Attribute iteration = workspace.relation(first).columns[first_column];
  kind_ = workspace.program.schema.kind(iteration);
  steps_ = workspace.add_relation(first, "steps", {iteration});
  counter_ = workspace.add_relation(first, "iteration", {iteration});
  workspace.relation(counter_).loop = {LoopPart::Role::Counter, counter_, steps_};
  for (const auto& [id, column] : columns_) {
    gather_given_rows(id);
    std::vector<Attribute> columns = workspace.relation(id).columns;
    erase_at(columns, column);
    const RelationId slice = slices_[{id, 0}] = workspace.add_relation(id, "now", std::move(columns));
    workspace.relation(slice).stands_in = true;
    declared.resize(slice + 1);
    declared[slice].joins.swap(declared[id].joins);
    declared[slice].choice_domains.swap(declared[id].choice_domains);
    for (std::vector<std::uint32_t>& domain : declared[slice].choice_domains) {
      std::erase(domain, column);
      for (std::uint32_t& c : domain) c -= c > column ? 1 : 0;
    }
  }
}

bool LoopRewrite::is_read_by(const checked::Body& body) const {
  return reads_any(body, [&](RelationId id) { return has(id); });
}

// What a plain rule gives to many iterations, from outside the group, is derived once and then looked up.
void LoopRewrite::gather_given_rows(RelationId id) {
  const auto stays = [&](const checked::Rule& rule) {
    return !rule.functions.empty() || is_read_by(rule.body) ||
           Offsets(iteration_of(rule.head), rule.body.conditions).constant();
  };
  std::vector<checked::Rule>& rules = workspace_.drafts[id].rules;
  const auto leaving = std::ranges::stable_partition(rules, stays);
  if (leaving.empty()) return workspace_.derive_given_rows(id);
  const RelationId given = workspace_.divert_given_rows(id, "given");
  for (checked::Rule& rule : leaving)
    workspace_.drafts[given].rules.emplace_back(std::move(rule)).head.relation = given;
  rules.erase(leaving.begin(), leaving.end());
  checked::Rule& copy = rules.emplace_back(workspace_.blank_rule(id));
  copy.body.atoms = {{given, copy.head.arguments}};
}

checked::Atom LoopRewrite::sliced(checked::Atom atom, std::int64_t offset) {
  const RelationId now = slices_.at({atom.relation, 0});
  const auto [slice, is_new] = slices_.try_emplace({atom.relation, offset});
  if (is_new) {
    const std::string role = offset == -1 ? "before" : std::to_string(-offset) + "_before";
    slice->second = workspace_.add_relation(now, role, workspace_.relation(now).columns);
    workspace_.relation(slice->second).loop = {LoopPart::Role::Earlier, counter_, now,
                                               static_cast<std::uint64_t>(-offset)};
  }
  erase_at(atom.arguments, columns_.at(atom.relation));
  atom.relation = slice->second;
  return atom;
}

Expression LoopRewrite::read_counter(checked::Rule& rule, checked::Body& body) const {
  const Expression now = add_variable(rule, "", kind_);
  body.atoms.push_back({counter_, {now}});
  return now;
}

void LoopRewrite::slice_rules() {
  for (const auto& entry : columns_) {
    Draft& whole = workspace_.drafts[entry.first];
    Draft& slice = workspace_.drafts[slices_.at({entry.first, 0})];
    for (checked::Rule& rule : std::exchange(whole.rules, {})) {
      if (std::ranges::none_of(rule.body.atoms, [&](const checked::Atom& atom) { return has(atom.relation); }))
        add_step(rule);
      slice.rules.push_back(slice_rule(std::move(rule)));
    }
    for (checked::Rule& rule : std::exchange(whole.subsumptions, {}))
      slice.subsumptions.push_back(slice_rule(std::move(rule)));
  }
}

// The iterations in which a rule may derive a row although no slice has one. More than those do no harm, so whatever
// could fail is left out if it can be.
void LoopRewrite::add_step(const checked::Rule& rule) {
  checked::Rule step{
      .body = rule.body, .variables = rule.variables, .location = rule.location, .instance = rule.instance};
  const Expression iteration = add_variable(step, "", kind_);
  step.body.conditions.push_back(equality(iteration, iteration_of(rule.head)));
  const Offsets offsets(iteration, step.body.conditions);
  if (const std::optional<Value> constant = offsets.constant())
    return workspace_.relation(steps_).facts.push_back(*constant);

  std::erase_if(step.body.negations, [&](const checked::Atom& atom) { return has(atom.relation); });
  std::erase_if(step.body.aggregates, [&](const checked::Aggregate& aggregate) { return is_read_by(aggregate.body); });
  defer_arguments(step);
  for (const auto unwanted : {needs_guard, is_counter}) {
    checked::Rule trial = step;
    drop_literals(trial.body, unwanted);
    for (const VariableId id : keep_bound(trial)) {
      const Expression term = Expression::variable(id, trial.variables[id].kind);
      const std::optional<std::int64_t> offset = offsets.of(term);
      if (!offset) continue;
      trial.head = {steps_, {Offsets::shifted(term, -*offset)}};
      return workspace_.drafts[steps_].rules.push_back(std::move(trial));
    }
  }
  const Diagnostics::Within within(workspace_.diagnostics, rule.instance);
  workspace_.diagnostics.error(
      rule.location,
      "the iteration of this rule cannot be known before the recursion runs; take it from an atom or a range");
}

checked::Rule LoopRewrite::slice_rule(checked::Rule rule) {
  const Expression iteration = iteration_of(rule.head);
  const Offsets offsets(iteration, rule.body.conditions);
  if (!rule.functions.empty()) erase_at(rule.functions, columns_.at(rule.head.relation));
  rule.head = sliced(std::move(rule.head), 0);
  rule.suggested_orders.clear();

  checked::Body& body = rule.body;
  const Expression now = iteration.is_variable() ? iteration : add_variable(rule, "", kind_);
  const auto gives_iteration = [&](const checked::Atom& atom) {
    return has(atom.relation) && iteration_of(atom).is_variable() &&
           Variables::of(iteration).covers(iteration_of(atom));
  };
  if (now != iteration && std::ranges::none_of(body.atoms, gives_iteration))
    body.conditions.push_back(equality(now, iteration));
  if (rule.dominating) {
    const Expression other = iteration_of(*rule.dominating);
    if (other.is_variable() && other != now) body.conditions.push_back(equality(other, now));
    rule.dominating = sliced(std::move(*rule.dominating), 0);
  }
  slice_body(rule, body, offsets, nullptr, now);
  // Without the counter, a subsumption that keeps the best value is still seen to do so.
  if (!rule.dominating || count_occurrences(rule)[now.value] != 0) body.atoms.push_back({counter_, {now}});
  return rule;
}

// A variable that an atom bound by its iteration gets its value from the counter.
void LoopRewrite::slice_body(checked::Rule& rule, checked::Body& body, const Offsets& offsets,
                             const checked::Aggregate* owner, std::optional<Expression> now) {
  std::vector<std::pair<Expression, std::int64_t>> unbound;
  for (auto* atoms : {&body.atoms, &body.negations}) {
    for (checked::Atom& atom : *atoms) {
      if (!has(atom.relation)) continue;
      const Expression term = iteration_of(atom);
      const std::int64_t offset = offsets.of(term).value();
      atom = sliced(std::move(atom), offset);
      const bool binds = atoms == &body.atoms && term.is_variable() && term != now;
      if (binds && (owner == nullptr || std::ranges::count(owner->outer, term.value) == 0))
        unbound.emplace_back(term, offset);
    }
  }
  for (checked::Aggregate& aggregate : body.aggregates) {
    if (!is_read_by(aggregate.body)) continue;
    slice_body(rule, aggregate.body, offsets.inside(aggregate), &aggregate, std::nullopt);
    drop_unused_keys(aggregate);
  }
  for (const auto& [variable, offset] : unbound) {
    if (!now) now = read_counter(rule, body);
    body.conditions.push_back(equality(variable, Offsets::shifted(*now, offset)));
  }
}

}  // namespace xlog::lowering
