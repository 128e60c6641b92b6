#include "planner/rewrite/subsumed_rows.hpp"

#include <array>

#include "planner/ir/body.hpp"
#include "planner/ir/expressions.hpp"

namespace xlog::lowering {
namespace {

// The pairs of which the expression says that one differs. False if it says something else.
bool list_differences(const Expression& e, std::vector<std::vector<Expression>>& pairs) {
  if (e.op == Op::LogicalOr) return list_differences(e.operands[0], pairs) && list_differences(e.operands[1], pairs);
  if (e.op == Op::Differs) pairs.push_back(e.operands);
  return e.op == Op::Differs;
}

auto find_comparison(Rule& rule, Comparison comparison, const std::vector<Expression>& pair) {
  return std::ranges::find_if(rule.conditions, [&](const Condition& c) {
    return c.comparison == comparison && std::ranges::is_permutation(std::array{c.left, c.right}, pair);
  });
}

// An index cannot serve the test that the two rows differ. A strict inequality implies it. Where all the columns are
// ordered, there is a rule for each, in which it is the first to differ.
std::vector<Rule> without_test_for_difference(const Rule& rule) {
  std::vector<std::vector<Expression>> pairs;
  Rule rest = rule;
  const auto test = std::ranges::find_if(rest.conditions, [&](const Condition& c) {
    pairs.clear();
    return c.comparison == Comparison::NotEqual && c.right == small_number(0, Kind::Signed) &&
           list_differences(c.left, pairs);
  });
  if (test == rest.conditions.end()) return {rule};
  rest.conditions.erase(test);
  const auto is_strict = [&](const auto& pair) {
    return find_comparison(rest, Comparison::Less, pair) != rest.conditions.end();
  };
  if (std::ranges::any_of(pairs, is_strict)) return {rest};
  std::vector<Rule> cases;
  for (const std::vector<Expression>& pair : pairs) {
    const auto order = find_comparison(rest, Comparison::LessEqual, pair);
    if (order == rest.conditions.end()) return {rule};
    order->comparison = Comparison::Less;
    cases.push_back(rest);
    order->comparison = Comparison::Equal;
  }
  return cases;
}

// With one inequality, a search for best values never stores the other rows.
bool orders_several_columns(const Rule& rule) {
  return std::ranges::count_if(rule.conditions, [](const Condition& c) {
           return c.comparison >= Comparison::Less && Variables::of(c).list().size() > 1;
         }) > 1;
}

// Those that lose rows only once, after all have arrived.
std::set<RelationId> erased_once(const Program& program) {
  std::set<RelationId> alone;
  for (const Stratum& stratum : program.strata) {
    if (!stratum.loop && stratum.stages.size() == 1 && stratum.stages[0].size() == 1)
      alone.insert(stratum.stages[0][0]);
  }
  std::set<RelationId> erased;
  for (const Rule& rule : program.rules) {
    const RelationId id = rule.head.relation;
    if (rule.erases && orders_several_columns(rule)) erased.insert(id);
    if (!rule.erases && std::ranges::count(rule.atoms, id, &Atom::relation) != 0) alone.erase(id);
  }
  std::erase_if(erased, [&](RelationId id) {
    const Relation& relation = program.relations[id];
    return !alone.contains(id) || relation.size_limit || relation.host || !relation.aggregates.empty();
  });
  return erased;
}

void negate(Workspace& workspace, RelationId id) {
  const RelationId all = workspace.divert_given_rows(id, "all");
  const RelationId subsumed = workspace.add_relation(id, "subsumed", workspace.relation(id).columns);
  std::vector<Rule> erasers;
  std::erase_if(workspace.program.rules, [&](const Rule& rule) {
    if (rule.head.relation == id && rule.erases) erasers.push_back(rule);
    return rule.head.relation == id && rule.erases;
  });
  for (Rule& rule : workspace.program.rules) {
    if (rule.head.relation == id) rule.head.relation = all;
  }
  Rule kept{
      .head = {id}, .location = erasers[0].location, .origin = erasers[0].origin, .instance = erasers[0].instance};
  for (const Attribute& column : workspace.relation(id).columns)
    kept.head.terms.push_back(add_variable(kept, column.name));
  kept.atoms = {{all, kept.head.terms}};
  kept.negations = {{subsumed, kept.head.terms}};
  workspace.emit(std::move(kept));
  for (Rule& eraser : erasers) {
    eraser.erases = false;
    eraser.head.relation = subsumed;
    retarget(eraser.atoms, id, all);
    for (Rule& each : without_test_for_difference(eraser)) workspace.emit(std::move(each));
  }
}

}  // namespace

bool negate_subsumed_rows(Workspace& workspace) {
  const std::set<RelationId> erased = erased_once(workspace.program);
  for (Stratum& stratum : workspace.program.strata) {
    if (stratum.stages.size() == 1 && erased.contains(stratum.stages[0][0])) stratum.plain_rounds = false;
  }
  for (const RelationId id : erased) negate(workspace, id);
  return !erased.empty();
}

}  // namespace xlog::lowering
