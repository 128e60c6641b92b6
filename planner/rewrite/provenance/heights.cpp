// Finds the height of each row's lowest derivation, and then walks down from the goal, choosing one step for each row:
//
//   path@height(x, z, min(h + 1))  :- path@height(x, y, h), edge(y, z).
//   path@step(x, z, h, y)          :- path@needed(x, z), path@height(x, z, best), path@height(x, y, h), edge(y, z),
//                                     h + 1 <= best.                                  // choice-domain (x, z)
//   path@choice(x, z, h, 2)        :- path@step(x, z, h, _).                          // choice-domain (x, z)
//   path@needed(x, y)              :- path@choice(x, z, _, 2), path@step(x, z, _, y).
//
// All heights are one recursion, so round n finds the rows of height n, and it can stop as soon as the goal has one.
#include <numeric>

#include <algorithm>

#include "planner/ir/expressions.hpp"
#include "planner/rewrite/provenance/extension.hpp"
#include "planner/rewrite/walk.hpp"

namespace xlog::why {
namespace {

using lowering::add_variable;
using lowering::apply_to;

constexpr TypeId number_type = primitive_type(Kind::Unsigned);
// Of a row whose premises are gone. Any real derivation is lower, and the sums still fit a 32-bit word.
constexpr Value last_resort = 1 << 30;

std::vector<TypeId> followed_by(std::vector<TypeId> types, const std::vector<TypeId>& more) {
  types.insert(types.end(), more.begin(), more.end());
  return types;
}

std::vector<std::uint32_t> leading_columns(std::size_t count) {
  std::vector<std::uint32_t> columns(count);
  std::iota(columns.begin(), columns.end(), 0);
  return columns;
}

Expression combined(Op op, std::span<const Expression> heights) {
  if (heights.size() <= 1) return heights.empty() ? unsigned_constant(0) : heights[0];
  const std::size_t half = heights.size() / 2;
  return apply_to(op, Kind::Unsigned, {combined(op, heights.first(half)), combined(op, heights.subspan(half))});
}

Expression height_of(const Step& step, const Arguments& premises) {
  if (step.basis == Step::Basis::Given) return unsigned_constant(0);
  if (step.basis == Step::Basis::Replaced) return unsigned_constant(last_resort);
  return apply_to(Op::Add, Kind::Unsigned, {combined(Op::Max, premises), unsigned_constant(1)});
}

}  // namespace

void Extension::add_heights() {
  for (auto& [id, traced] : traced_) {
    const std::vector<TypeId> types = column_types(id);
    traced.heights = add_relation(id, "height", followed_by(types, {number_type}));
    traced.needed = add_relation(id, "needed", types);
    traced.choice = add_relation(id, "choice", followed_by(types, {number_type, number_type}));
    program_.relations[traced.choice].choice_domains = {leading_columns(types.size())};
  }
  const RelationId goal = question_.goal;
  const checked::Rule if_it_holds{.body = {{{goal}}}};
  const RelationId start = add_relation(goal, "start", {});
  add_rule(if_it_holds, start, {});
  add_rule(if_it_holds, traced_[goal].needed, {});

  // A last resort is there from the first round, so the first height to arrive would not be the lowest.
  if (std::ranges::count(question_.steps, Step::Basis::Replaced, &Step::basis) == 0) {
    checked::Rule cycle = blank_rule(traced_[goal].heights);
    cycle.body.atoms = {cycle.head};
    add_rule(cycle, start, {});
    program_.relations[traced_[goal].heights].size_limit = 1;
  }
  for (std::size_t number = 0; number < question_.steps.size(); ++number)
    add_step_rules(question_.steps[number], number, start);
}

void Extension::add_step_rules(Step& step, std::size_t number, RelationId start) {
  const RelationId id = step.rule.head.relation;
  const Arguments& head = step.rule.head.arguments;
  const Traced& traced = traced_[id];
  checked::Rule rule = step.rule;
  if (step.guard) rule.body.atoms.push_back({*step.guard, head});
  if (step.first) rule.body.atoms.push_back(*step.first);
  step.columns = keep_bound(rule);
  const Arguments columns = as_arguments(rule, step.columns);
  const std::vector<TypeId> types = followed_by(followed_by(column_types(id), {number_type}), types_of(rule, columns));
  Arguments premises;
  for (checked::Atom& atom : std::span(rule.body.atoms).first(step.rule.body.atoms.size())) {
    if (!traced_.contains(atom.relation)) continue;
    atom.relation = traced_[atom.relation].heights;
    atom.arguments.push_back(premises.emplace_back(add_variable(rule, "height", Kind::Unsigned)));
  }

  checked::Rule rising = rule;
  add_relevance(step.rule, rising.body);
  if (premises.empty()) rising.body.atoms.push_back({start});
  aggregate_last(rising, head.size(), checked::Function::Min);
  add_rule(std::move(rising), traced.heights, concatenated(head, {height_of(step, premises)}));

  // A choice takes the least row, which is the one whose premises are lowest in sum.
  const RelationId candidates = add_relation(id, "step", types);
  program_.relations[candidates].choice_domains = {leading_columns(head.size())};
  const Expression best = add_variable(rule, "best", Kind::Unsigned);
  rule.body.atoms.push_back({traced.needed, head});
  rule.body.atoms.push_back({traced.heights, concatenated(head, {best})});
  rule.body.conditions.push_back({Comparison::LessEqual, height_of(step, premises), best});
  add_rule(rule, candidates, concatenated(concatenated(head, {combined(Op::Add, premises)}), columns));

  checked::Rule chosen{.head = rule.head, .variables = rule.variables, .location = rule.location};
  const Arguments weighed = concatenated(head, {add_variable(chosen, "weight", Kind::Unsigned)});
  const Arguments choice = concatenated(weighed, {unsigned_constant(number)});
  chosen.body.atoms = {{candidates, concatenated(weighed, columns)}};
  add_rule(chosen, traced.choice, choice);
  chosen.body.atoms.push_back({traced.choice, choice});
  for (const checked::Atom& atom : step.rule.body.atoms) {
    if (traced_.contains(atom.relation)) add_rule(chosen, traced_[atom.relation].needed, atom.arguments);
  }
  show_arrival(chosen, chosen.head);
  const RelationId table = add_relation(id, "chosen", types);
  add_rule(chosen, table, concatenated(weighed, columns));
  step.table = publish(table);
  for (Tally& tally : step.tallies) add_tally_rules(tally, chosen);
}

// The matches are counted first, because there may be billions.
void Extension::add_tally_rules(Tally& tally, const checked::Rule& chosen) {
  const RelationId owner = chosen.head.relation;
  const std::vector<TypeId> key_types = types_of(chosen, tally.key);
  const Arguments& key = tally.rule.head.arguments;
  const RelationId asked = add_relation(owner, "groups", key_types);
  add_rule(chosen, asked, tally.key);

  checked::Rule rule = tally.rule;
  rule.body.atoms.push_back({asked, key});
  rule.head = rule.body.atoms.back();
  tally.columns = keep_bound(rule);
  const Arguments columns = as_arguments(rule, tally.columns);
  const RelationId matches = add_relation(owner, "matches", followed_by(key_types, types_of(rule, columns)));
  const RelationId counts = add_relation(owner, "counts", followed_by(key_types, {number_type}));
  checked::Rule counting = rule;
  aggregate_last(counting, key.size(), checked::Function::Count);
  add_rule(std::move(counting), counts, concatenated(key, {unsigned_constant(1)}));

  const RelationId few = add_relation(owner, "few", key_types);
  checked::Rule filter = blank_rule(counts);
  filter.body = {
      .atoms = {filter.head},
      .conditions = {{Comparison::LessEqual, filter.head.arguments.back(), unsigned_constant(most_listed_matches)}}};
  add_rule(filter, few, {filter.head.arguments.begin(), filter.head.arguments.end() - 1});
  rule.body.atoms.back().relation = few;
  add_rule(rule, matches, concatenated(key, columns));
  rule.body = {.atoms = {{matches, concatenated(key, columns)}}};
  for (const checked::Atom& atom : tally.rule.body.atoms) show_arrival(rule, atom);
  tally.counts = publish(counts);
  tally.matches = publish(matches);
}

}  // namespace xlog::why
