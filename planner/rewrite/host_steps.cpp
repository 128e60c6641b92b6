// Gives each host call a relation of its own, so that the joins around it stay ordinary rules.
//
//   r(x) :- a(x, s), b(x), strlen(s) > 3.    becomes   arguments(s) :- a(_, s).
//                                                      host = strlen(s) for each row of arguments
//                                                      r(x) :- a(x, s), b(x), host(s, n), n > 3.
#include "planner/ir/expressions.hpp"
#include "planner/rewrite/relation_rewrites.hpp"
#include "planner/rewrite/rule_lowering.hpp"

namespace xlog::lowering {
namespace {

// It makes no symbol or record.
bool only_reads(const Expression& call) {
  return !any_part(call, [](const Expression& part) {
    return is_host_call(part) && part.op != Op::Length && part.op != Op::Contains && part.op != Op::Match &&
           part.op != Op::IndexOf;
  });
}

// On a row that the rule does not need it costs little, and gives no warning.
bool is_harmless(const Expression& call) {
  return !any_part(call, [](const Expression& part) { return is_generator(part.op) || part.op == Op::Substring; });
}

template <class Item>
void drop_all(std::vector<Item>& items, const std::vector<Item>& unwanted) {
  std::erase_if(items, [&](const Item& item) { return std::ranges::find(unwanted, item) != unwanted.end(); });
}

}  // namespace

// The first outermost host call whose variables are all bound.
Expression* RuleLowering::ready_call(Expression& expression, const Variables& bound) {
  if (is_host_call(expression)) return bound.covers(expression) ? &expression : nullptr;
  for (Expression& operand : expression.operands) {
    if (Expression* call = ready_call(operand, bound)) return call;
  }
  return nullptr;
}

// One pass over a single atom is cheaper than joining twice, and spares a recursion its visit to the host each round.
void RuleLowering::lower_call(Goal& goal, Expression& call, bool exact) {
  const std::vector<VariableId> inputs = Variables::of(call).list();
  Body context = context_for(goal, inputs, exact).body;
  if (!exact && is_harmless(call) && (only_reads(call) || is_recursive(context))) {
    if (std::optional<Body> atom = covering_atom(context, inputs, only_reads(call))) context = std::move(*atom);
  }
  add_host_step(goal, call, project_context("arguments", inputs, context), context);
}

// The calls that are left only give the head its values. A join can do that itself for records and concatenations.
bool RuleLowering::make_ids_in_join(Goal& goal, const Use& use) {
  const Variables bound = bound_variables(goal);
  bool changed = false;
  for (Condition& condition : goal.conditions) {
    for (const auto& [name, call] :
         {std::pair{&condition.left, &condition.right}, {&condition.right, &condition.left}}) {
      if (!name->is_variable() || bound.covers(*name) || !is_host_call(*call) || call->kind < Kind::Symbol ||
          !bound.covers(*call))
        continue;
      std::optional<Expression> made = made_in_join(*call);
      if (made) *call = std::move(*made);
      changed = changed || made.has_value();
    }
  }
  // A seed that makes ids would keep its recursion from being a closure.
  if (changed && !use.counted && !is_recursive(goal) && reads_own_group(workspace_, rule_.head.relation))
    store_known_part(goal, use.wanted);
  return changed;
}

// These calls only give values, so the join before them runs once and is stored.
void RuleLowering::lower_final_calls(Goal& goal, const Use& use) {
  const Variables bound = bound_variables(goal);
  const auto find = [&](bool counter) -> Expression* {
    for (Condition& condition : goal.conditions) {
      for (Expression* side : {&condition.left, &condition.right}) {
        Expression* call = ready_call(*side, bound);
        if (call != nullptr && is_counter(*call) == counter) return call;
      }
    }
    return nullptr;
  };
  if (find(false) == nullptr) {
    if (find(true) == nullptr) return;
    Variables all = Variables::of(goal.atoms);
    all.add(use.wanted.list());
    store_known_part(goal, all);
    const Atom source = goal.atoms[0];
    goal.atoms.clear();
    return add_host_step(goal, *find(true), source, {{source}});
  }

  const bool stores = !use.counted && joined_atoms(goal) > 1;
  if (stores) store_known_part(goal, use.wanted);
  const Body context = evaluable_part(goal);
  while (Expression* call = find(false)) {
    const Atom source = project_context("arguments", Variables::of(*call).list(), context);
    add_host_step(goal, *call, source, context);
    if (stores) std::erase(goal.atoms, source);
  }
}

// Replaces all that can be evaluated by one atom, which holds the wanted variables and those that the rest needs.
void RuleLowering::store_known_part(Goal& goal, const Variables& wanted) {
  const Body known = evaluable_part(goal);
  const Variables bound = bound_variables(known);
  drop_all(goal.negations, known.negations);
  drop_all(goal.conditions, known.conditions);
  Variables live = wanted;
  live.add(goal.negations);
  live.add(goal.conditions);
  for (const checked::Aggregate* aggregate : goal.aggregates) {
    live.add(aggregate->outer);
    live.add(aggregate->witnesses);
  }
  std::vector<VariableId> columns = live.list();
  std::erase_if(columns, [&](VariableId id) { return !bound.has(id); });
  goal.atoms = {project("bindings", columns, known)};
}

// The terms of `source` are distinct variables, with the call's among them.
void RuleLowering::add_host_step(Body& body, Expression& call, const Atom& source, const Body& context) {
  std::vector<VariableId> columns = Variables::of(source).list();
  std::vector<Term> places(variables_.size());
  for (VariableId place = 0; place < columns.size(); ++place) places[columns[place]] = Term::variable(place);
  columns.push_back(fresh(call.kind));
  HostStep step{.source = source.relation,
                .expression = std::exchange(call, variable(columns.back())),
                .location = rule_.location,
                .origin = workspace_.origin_name(rule_.head.relation),
                .instance = rule_.instance};
  substitute(step.expression, places);
  Atom results = new_relation("host", columns, {.atoms = {source}});
  workspace_.relation(results.relation).host = std::move(step);
  contexts_.emplace_back(results, context);
  body.atoms.push_back(std::move(results));
}

std::vector<RelationId> RuleLowering::lookups_in(const Body& body) const {
  const auto includes = [](const auto& all, const auto& some) {
    return std::ranges::all_of(some, [&](const auto& item) { return std::ranges::find(all, item) != all.end(); });
  };
  std::vector<RelationId> lookups;
  for (const auto& [results, context] : contexts_) {
    if (std::ranges::count(body.atoms, results) == 1 && includes(body.atoms, context.atoms) &&
        includes(body.negations, context.negations) && includes(body.conditions, context.conditions))
      lookups.push_back(results.relation);
  }
  return lookups;
}

}  // namespace xlog::lowering
