// An aggregate's body becomes one rule into a aggregate relation, so that the engine can fuse the two.
//
//   r(x, n) :- a(x), n = count : { e(x, y), e(y, x) }.    becomes   count(x, sum 1) :- a(x), e(x, y), e(y, x).
//                                                                   count(x, sum 0) :- a(x).
//                                                                   r(x, n) :- a(x), count(x, n).
//
// Inside a recursion the keys arrive in an earlier stage of the round, so a group is complete when it is first read.
// One over the recursion itself grows instead (recursion/growing_sums.hpp).
#include <array>
#include <iterator>
#include <map>

#include "planner/ir/expressions.hpp"
#include "planner/rewrite/implication.hpp"
#include "planner/rewrite/means.hpp"
#include "planner/rewrite/rule_lowering.hpp"
#include "planner/rewrite/walk.hpp"

namespace xlog::lowering {

using checked::Function;

namespace {

// An atom that holds the aggregate's value and none of its keys is there to test that value. Beside the keys it would
// be a cross product.
Goal without_tests_of(const Expression& result, const Variables& keys, const Goal& goal) {
  Variables value = Variables::of(result);
  for (const Condition& condition : goal.conditions) {
    if (condition.comparison == Comparison::Equal && condition.left.is_variable() && condition.right.is_variable() &&
        value.meets(condition))
      value.add(condition);
  }
  Goal rest = goal;
  std::erase_if(rest.atoms, [&](const Atom& atom) { return value.meets(atom) && !keys.meets(atom); });
  return bound_variables(evaluable_part(rest, Divisions::Skip)).covers(keys.list()) ? rest : goal;
}

}  // namespace

void RuleLowering::lower_aggregate(Goal& goal, const Use& use, const checked::Aggregate& aggregate, bool exact) {
  const Function function = aggregate.function;
  if (function == Function::Fold) return lower_user_aggregate(goal, aggregate);
  const Expression result = variable(aggregate.result);
  const Variables keys = Variables::of(aggregate.outer);
  Goal inner = flatten(aggregate.body);
  const bool always_matches = inner.negations.empty() && inner.conditions.empty() && inner.aggregates.empty() &&
                              !is_recursive(inner) && imply_all(goal.atoms, inner.atoms, keys);
  const bool needs_zero = (function == Function::Count || function == Function::Sum) && !always_matches &&
                          !rules_out_zero(goal.conditions, result, variables_.size());
  const bool is_merged = !exact && !use.counted && !needs_zero && merge_repeated_body(goal, inner, keys);
  Expression target = function == Function::Count ? small_number(1, result.kind) : aggregate.target;
  const std::vector<TargetField> fields = flatten_target(target, aggregate.record_type, inner);
  unpack_records(inner);

  Context context;
  if (!is_merged) context = context_for(exact ? goal : without_tests_of(result, keys, goal), keys.list(), exact);
  bool keyed = !is_merged && needs_keys(inner, aggregate, context);
  if (!keyed && needs_zero) {
    // Keys that a recursion makes must bring all their group's contributions, not only the zero.
    if (std::optional<Body> atom = covering_atom(context.body, keys.list(), false)) context.body = std::move(*atom);
    keyed = is_recursive(context.body);
  }
  if (!keyed && !needs_zero) drop_implied_atoms(goal, use, inner, keys);
  if (keyed || (needs_zero && context.body.atoms.size() > 1)) {
    context.body = {.atoms = {project_context("keys", keys.list(), context.body)}};
  }
  if (keyed) inner.atoms.insert(inner.atoms.begin(), context.body.atoms[0]);

  Use inner_use{keys, function < Function::Min};
  inner_use.wanted.add(aggregate.witnesses);
  inner_use.wanted.add(target);
  resolve(inner, inner_use);
  if (result.kind == Kind::Record) return add_best_record(goal, aggregate, target, fields, inner);
  const Term value = fields[0].value;

  Atom groups = add_aggregate(aggregate, inner, value);
  if (function == Function::Mean) {
    // No sum of integers, or of 32-bit floats, comes near the greatest double.
    const bool may_overflow = workspace_.program.schema.word_size == 64 && aggregate.target.op != Op::Convert;
    groups = add_means(groups, inner, value, may_overflow);
  }
  if (needs_zero) {
    Atom zero = groups;
    zero.terms.back() = Term::constant(small_number(0, result.kind).value);
    emit(std::move(zero), context.body);
  } else if (function == Function::Count && workspace_.program.schema.word_size == 64) {
    assume_positive(goal.conditions, result);
  }
  read_aggregate(goal, aggregate, groups, inner);
}

// A rule often finds its keys by the very join that it then aggregates. One join does both:
//
//   r(x, y, n) :- e(x, z), e(z, y), x < y, n = count : { e(x, w), e(w, y) }.
//
// becomes   count(x, y, sum 1) :- e(x, w), e(w, y), x < y.    r(x, y, n) :- count(x, y, n), x < y.
bool RuleLowering::merge_repeated_body(Goal& goal, Goal& inner, const Variables& keys) {
  if (is_recursive(inner) || is_recursive(goal) || !Variables::of(Body{inner.atoms}).covers(keys.list())) return false;
  Goal rest = goal;
  std::vector<Atom> repeated;
  std::erase_if(rest.atoms, [&](const Atom& atom) {
    const bool is_alike = std::ranges::count(inner.atoms, atom.relation, &Atom::relation) != 0 && !keys.covers(atom);
    if (is_alike) repeated.push_back(atom);
    return is_alike;
  });
  std::map<VariableId, std::uint32_t> links;
  for (const Atom& atom : repeated) for_each_variable(atom, [&](VariableId id) { links[id] += keys.has(id) ? 0 : 1; });
  const auto is_read_elsewhere = [&](const std::pair<VariableId, std::uint32_t>& link) {
    return link.second != 0 && (link.first >= occurrences_.size() || occurrences_[link.first] != link.second);
  };
  const auto joins = [](const std::pair<VariableId, std::uint32_t>& link) { return link.second > 1; };
  if (std::ranges::none_of(links, joins) || std::ranges::any_of(links, is_read_elsewhere) ||
      !imply_all(inner.atoms, repeated, keys))
    return false;

  // What else the rule asks of the keys still spares the aggregate its work.
  const Body known = evaluable_part(goal, Divisions::Skip);
  for (const Atom& atom : rest.atoms) {
    if (!keys.meets(atom) || is_mirror(atom) || implies(workspace_, inner.atoms, atom, keys)) continue;
    std::vector<VariableId> held = Variables::of(atom).list();
    std::erase_if(held, [&](VariableId id) { return !keys.has(id); });
    inner.atoms.push_back(keys.covers(atom) ? atom : project("keys", held, {.atoms = {atom}}));
  }
  const auto is_of_keys = [&](const auto& literal) { return keys.covers(literal); };
  std::ranges::copy_if(known.conditions, std::back_inserter(inner.conditions), is_of_keys);
  std::ranges::copy_if(known.negations, std::back_inserter(inner.negations), is_of_keys);
  goal = std::move(rest);
  return true;
}

// Without keys the aggregate relation has every group, which is cheaper unless the keys would spare it a join.
bool RuleLowering::needs_keys(const Goal& inner, const checked::Aggregate& aggregate, const Context& context) const {
  if (context.exact)
    return !context.body.atoms.empty() || !context.body.negations.empty() || !context.body.conditions.empty();
  if (!bound_variables(inner).covers(aggregate.outer)) return true;
  const bool is_one_scan =
      joined_atoms(inner) <= 1 && inner.aggregates.empty() &&
      std::ranges::none_of(inner.conditions, [](const Condition& c) { return any_part(c, is_host_call); });
  if (is_one_scan) return false;
  const Variables keys = Variables::of(aggregate.outer);
  const auto is_implied = [&](const Atom& atom) { return implies(workspace_, inner.atoms, atom, keys); };
  const Body& outer = context.body;
  return !outer.negations.empty() || !outer.conditions.empty() || !std::ranges::all_of(outer.atoms, is_implied);
}

// Every group of the aggregate relation has a match of `inner`, so the rule need not ask again for what that match
// implies.
void RuleLowering::drop_implied_atoms(Goal& goal, const Use& use, const Body& inner, const Variables& keys) const {
  std::erase_if(goal.atoms, [&](const Atom& atom) {
    bool removable = !is_recursive(atom) && !is_mirror(atom);
    for_each_variable(atom, [&](VariableId id) {
      removable = removable && (keys.has(id) || (!use.counted && is_free(variable(id))));
    });
    return removable && implies(workspace_, inner.atoms, atom, keys);
  });
}

// The columns are the keys and the value. A mean has the sum and then the count.
Atom RuleLowering::add_aggregate(const checked::Aggregate& aggregate, const Body& inner, Term value) {
  constexpr std::array roles{"", "count", "count", "sum", "mean", "", "min", "max"};
  const Function function = aggregate.function;
  std::vector<VariableId> columns = Variables::of(aggregate.outer).list();
  const std::size_t keys = columns.size();
  columns.push_back(fresh(function == Function::Count ? variables_[aggregate.result].kind : aggregate.target.kind));
  if (function == Function::Mean) columns.push_back(fresh(Kind::Unsigned));

  Atom groups = new_relation(roles[static_cast<std::size_t>(function)], columns, inner);
  if (reads_any(aggregate.body, [&](RelationId id) { return is_recursive(Atom{id}); }))
    workspace_.drafts[groups.relation].growth = Growth::Tested;
  std::vector<Aggregate>& aggregates = workspace_.relation(groups.relation).aggregates;
  aggregates.resize(keys, Aggregate::None);
  aggregates.resize(columns.size(), function == Function::Min   ? Aggregate::Min
                                    : function == Function::Max ? Aggregate::Max
                                                                : Aggregate::Sum);

  Atom head = groups;
  head.terms[keys] = value;
  if (function == Function::Mean) head.terms.back() = Term::constant(1);
  emit(std::move(head), inner);
  if (!aggregate.witnesses.empty()) groups.terms.back() = value;
  return groups;
}

// The keys and the mean of each group. A group whose sum is infinite is summed once more at a smaller scale, since its
// mean may still be finite. Other groups pay nothing for that.
Atom RuleLowering::add_means(const Atom& groups, const Body& inner, Term value, bool may_overflow) {
  const std::vector<VariableId> columns = Variables::of(groups).list();
  const std::vector<VariableId> keys(columns.begin(), columns.end() - 2);
  const auto keys_and = [&](const Expression& last) {
    Variables all = Variables::of(keys);
    all.add(last);
    return all.list();
  };
  const Expression sum = variable(columns[keys.size()]);
  const Expression count = variable(columns.back());
  const Expression mean = variable(fresh(Kind::Float));

  Body finite{.atoms = {groups}, .conditions = {equality(mean, mean_of(sum, count))}};
  Atom means = new_relation("means", keys_and(mean), finite);
  if (may_overflow) {
    const Condition is_infinite = equality(is_finite_or_nan(sum), small_number(0, Kind::Signed));
    finite.conditions.push_back({Comparison::NotEqual, is_infinite.left, is_infinite.right});

    const Expression term = variable(fresh(Kind::Float));
    Body terms = inner;
    terms.atoms.push_back(project("overflowed", keys, {.atoms = {groups}, .conditions = {is_infinite}}));
    terms.conditions.push_back(equality(term, scaled_down(to_expression(value, Kind::Float))));
    const Atom scaled = new_relation("scaled", keys_and(term), terms);
    std::vector<Aggregate>& aggregates = workspace_.relation(scaled.relation).aggregates;
    aggregates.resize(keys.size(), Aggregate::None);
    aggregates.push_back(Aggregate::Sum);
    emit(scaled, terms);
    emit(means, {.atoms = {scaled, groups}, .conditions = {equality(mean, mean_of_scaled(term, count))}});
  }
  emit(means, finite);
  return means;
}

void RuleLowering::read_aggregate(Goal& goal, const checked::Aggregate& aggregate, Atom groups, const Body& inner) {
  const Expression result = variable(aggregate.result);
  Expression value = to_expression(groups.terms.back(), result.kind);
  if (aggregate.function < Function::Min && workspace_.program.schema.word_size == 32) {
    value = apply_to(Op::Wrap32, result.kind, {value});
  }
  if (aggregate.witnesses.empty()) {
    goal.atoms.push_back(std::move(groups));
    goal.conditions.push_back(equality(result, std::move(value)));
    return;
  }
  // The witnesses are those of every match that reaches the best value.
  Body best = inner;
  best.atoms.push_back(std::move(groups));
  best.conditions.push_back(equality(result, std::move(value)));
  Variables columns = Variables::of(aggregate.outer);
  columns.add(aggregate.witnesses);
  columns.add(aggregate.result);
  goal.atoms.push_back(project("witnesses", columns.list(), best));
}

}  // namespace xlog::lowering
