// Which rows of a loop outlive their iteration: those that some atom after the loop could match. It matches none unless
// the conditions on its own variables hold, and each atom beside it that shares its iteration has a match too.
//
//   last(x) :- settled(i), value(i, x).
//   keeps   value@kept(t, x) :- value@iteration(t), value@now(x), value@wanted().
//           value@wanted() :- value@iteration(t), settled@now().
#include "planner/ir/body.hpp"
#include "planner/ir/expressions.hpp"
#include "planner/rewrite/recursion/iteration_column.hpp"
#include "planner/rewrite/recursion/loop_rewrite.hpp"
#include "planner/rewrite/walk.hpp"

namespace xlog::lowering {
namespace {

bool is_plain_test(const Condition& condition) {
  return !any_part(condition, is_host_call) && !any_part(condition, needs_guard);
}

}  // namespace

void LoopRewrite::keep_histories(const std::set<RelationId>& results, const std::vector<bool>& follows_loop) {
  for (const auto& entry : columns_) {
    if (!results.contains(entry.first)) continue;
    const checked::Rule reader = workspace_.blank_rule(entry.first);
    keep_for(reader, reader.head, {}, follows_loop);
  }
  // The rules that this adds read no member.
  for (RelationId id = 0; id < workspace_.drafts.size(); ++id) {
    if (has(id)) continue;
    for (const auto* rules : {&workspace_.drafts[id].rules, &workspace_.drafts[id].subsumptions}) {
      for (const checked::Rule& rule : *rules) {
        if (is_read_by(rule.body)) find_readers(rule, rule.body, {}, follows_loop);
      }
    }
  }
}

void LoopRewrite::find_readers(const checked::Rule& reader, const checked::Body& body, Surroundings around,
                               const std::vector<bool>& follows_loop) {
  for (const checked::Atom& atom : body.atoms) around.atoms.push_back(&atom);
  for (const checked::Atom& atom : body.negations) around.negations.push_back(&atom);
  std::ranges::copy_if(body.conditions, std::back_inserter(around.conditions), is_plain_test);
  for (const auto* atoms : {&body.atoms, &body.negations}) {
    for (const checked::Atom& atom : *atoms) {
      if (has(atom.relation)) keep_for(reader, atom, around, follows_loop);
    }
  }
  for (const checked::Aggregate& aggregate : body.aggregates) {
    const Variables witnesses = Variables::of(aggregate.witnesses);
    Surroundings outside = around;
    for (auto* atoms : {&outside.atoms, &outside.negations})
      std::erase_if(*atoms, [&](const checked::Atom* atom) { return witnesses.meets(atom->arguments); });
    std::erase_if(outside.conditions, [&](const Condition& condition) { return witnesses.meets(condition); });
    find_readers(reader, aggregate.body, std::move(outside), follows_loop);
  }
}

// A body that holds where the atom could, in the running iteration. Its first atom is the counter's.
checked::Rule LoopRewrite::lookup(const checked::Rule& reader, checked::Atom atom, bool negated, const Offsets& offsets,
                                  const Surroundings& around) {
  checked::Rule rule{.variables = reader.variables, .location = reader.location, .instance = reader.instance};
  const Expression now = read_counter(rule, rule.body);
  if (has(atom.relation)) atom = sliced(atom, offsets.of(iteration_of(atom)).value_or(0));
  for (Expression& argument : atom.arguments) {
    if (!argument.is_variable() && !argument.is_constant()) argument = add_variable(rule, "", argument.kind);
  }
  Variables bound = Variables::of(offsets.variables());
  if (!negated) bound.add(atom.arguments);
  (negated ? rule.body.negations : rule.body.atoms).push_back(std::move(atom));

  if (const std::optional<Value> constant = offsets.constant())
    rule.body.conditions.push_back(equality(now, Expression::constant(*constant, kind_)));
  for (const VariableId id : offsets.variables()) {
    const Expression variable = Expression::variable(id, kind_);
    Expression value = Offsets::shifted(now, *offsets.of(variable));
    if (workspace_.program.schema.word_size == 32) wrap_to_32_bits(value);
    rule.body.conditions.push_back(equality(variable, std::move(value)));
  }
  std::ranges::copy_if(around.conditions, std::back_inserter(rule.body.conditions),
                       [&](const Condition& c) { return bound.covers(c); });
  return rule;
}

void LoopRewrite::keep_for(const checked::Rule& reader, const checked::Atom& atom, const Surroundings& around,
                           const std::vector<bool>& follows_loop) {
  if (kept_whole_.contains(atom.relation)) return;
  const Offsets offsets(iteration_of(atom), around.conditions);
  const Variables related = Variables::of(offsets.variables());
  const auto is_at_hand = [&](const checked::Atom& other) {
    if (&other == &atom || offsets.constant()) return false;
    if (!has(other.relation))
      return other.relation < follows_loop.size() && !follows_loop[other.relation] && related.meets(other.arguments);
    const std::int64_t offset = offsets.of(iteration_of(other)).value_or(1);
    return -longest_lag <= offset && offset <= 0;
  };
  // A negation says something of the iteration only where no other variable decides it.
  const auto is_settled = [&](const checked::Atom& other) {
    const auto is_open = [&](std::size_t c) {
      const Expression& e = other.arguments[c];
      return !e.is_constant() && !(e.is_variable() && (related.covers(e) || reader.variables[e.value].wildcard));
    };
    for (std::size_t c = 0; c < other.arguments.size(); ++c) {
      if (is_open(c) && (!has(other.relation) || c != columns_.at(other.relation))) return false;
    }
    return true;
  };

  // A row that is dropped makes its negation hold, so two negations must not each leave the refusal to the other.
  const bool is_negated = std::ranges::count(around.negations, &atom) != 0;

  checked::Rule rule = lookup(reader, atom, false, offsets, around);
  for (const bool negated : {false, true}) {
    for (const checked::Atom* other : negated ? around.negations : around.atoms) {
      if (!is_at_hand(*other) || (negated && !is_settled(*other))) continue;
      if (negated && is_negated && has(other->relation)) continue;
      checked::Rule guard = lookup(reader, *other, negated, offsets, around);
      guard.head = {workspace_.add_relation(atom.relation, "wanted", {})};
      rule.body.atoms.push_back(guard.head);
      workspace_.drafts[guard.head.relation].rules.push_back(std::move(guard));
    }
  }
  keep(atom.relation, std::move(rule));
}

void LoopRewrite::keep(RelationId id, checked::Rule rule) {
  if (!workspace_.relation(id).loop) {
    const RelationId kept = workspace_.add_relation(id, "kept", workspace_.relation(id).columns);
    workspace_.relation(id).loop = {LoopPart::Role::History, counter_, kept};
  }
  const checked::Atom& slice = rule.body.atoms[1];
  rule.head = {workspace_.relation(id).loop->source, slice.arguments};
  rule.head.arguments.insert(rule.head.arguments.begin() + static_cast<std::ptrdiff_t>(columns_.at(id)),
                             rule.body.atoms[0].arguments[0]);

  const std::vector<std::uint32_t> occurrences = count_occurrences(rule);
  const auto is_copied = [&](const Expression& e) { return e.is_variable() && occurrences[e.value] == 2; };
  const auto only_names = [&](const Condition& c) {
    return c.comparison == Comparison::Equal && c.left.is_variable() && occurrences[c.left.value] == 1;
  };
  std::vector<checked::Rule>& rules = workspace_.drafts[rule.head.relation].rules;
  if (rule.body.atoms.size() == 2 && std::ranges::all_of(slice.arguments, is_copied) &&
      std::ranges::all_of(rule.body.conditions, only_names)) {
    kept_whole_.insert(id);
    rules.clear();
  }
  rules.push_back(std::move(rule));
}

}  // namespace xlog::lowering
