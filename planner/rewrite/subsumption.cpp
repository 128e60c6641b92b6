//   d(n, a) <= d(n, b) :- b < a.             makes the second column of d a Min aggregate.
//   r(a, b) <= r(c, d) :- c <= a, b <= d.    becomes
//   erase r(a, b) :- r(a, b), r(c, d), c <= a, b <= d, differs(a, c) lor differs(b, d) != 0.
#include "planner/ir/expressions.hpp"
#include "planner/rewrite/relation_rewrites.hpp"
#include "planner/rewrite/walk.hpp"

namespace xlog::lowering {
namespace {

Expression without_rank(const Expression& side) { return side.op == Op::Rank ? side.operands[0] : side; }

// The aggregates that do what the rule does, or none.
std::vector<Aggregate> equivalent_aggregates(const checked::Rule& rule, const checked::Atom& dominating) {
  const checked::Body& body = rule.body;
  if (!body.atoms.empty() || !body.negations.empty() || !body.aggregates.empty()) return {};
  if (body.conditions.size() != 1 || body.conditions[0].comparison < Comparison::Less) return {};
  const Expression low = without_rank(body.conditions[0].left);
  const Expression high = without_rank(body.conditions[0].right);

  const std::vector<std::uint32_t> occurrences = count_occurrences(rule);
  const auto is_written_twice = [&](const Expression& e) { return e.is_variable() && occurrences[e.value] == 2; };
  std::vector<Aggregate> aggregates;
  for (std::size_t column = 0; column < rule.head.arguments.size(); ++column) {
    const Expression& worse = rule.head.arguments[column];
    const Expression& better = dominating.arguments[column];
    if (!is_written_twice(worse) || !is_written_twice(better)) return {};
    if (worse == better) {
      aggregates.push_back(Aggregate::None);
    } else if (worse.kind != Kind::Record && (better == low || better == high) && (worse == low || worse == high)) {
      aggregates.push_back(better == low ? Aggregate::Min : Aggregate::Max);
    } else {
      return {};
    }
  }
  const bool aggregates_one = std::ranges::count(aggregates, Aggregate::None) + 1 == std::ssize(aggregates);
  return aggregates_one ? aggregates : std::vector<Aggregate>{};
}

void spell_out(checked::Rule& rule, checked::Atom dominating) {
  Expression differs = small_number(0, Kind::Signed);
  for (std::size_t column = 0; column < rule.head.arguments.size(); ++column) {
    Expression& worse = rule.head.arguments[column];
    Expression& better = dominating.arguments[column];
    make_variable(rule, worse);
    make_variable(rule, better);
    if (worse == better) continue;
    Expression here = apply_to(Op::Differs, Kind::Signed, {worse, better});
    differs = differs.is_constant() ? here : apply_to(Op::LogicalOr, Kind::Signed, {differs, here});
  }
  rule.body.conditions.push_back({Comparison::NotEqual, std::move(differs), small_number(0, Kind::Signed)});
  rule.body.atoms.insert(rule.body.atoms.begin(), {rule.head, std::move(dominating)});
}

// NaN neither subsumes nor is subsumed, so a last column keeps it in a group of its own:
//
//   best(n, min d, differs(d, nan)) :- ...      d(n, d) :- best(n, d, _).
//
// The recursion reads `best`, so that it sees each row in the round in which it would see it in the relation itself.
void keep_best_float(Workspace& workspace, RelationId id, std::vector<Aggregate> aggregates, std::size_t column) {
  workspace.derive_given_rows(id);
  const RelationId best = workspace.divert(id, "best");
  workspace.relation(best).columns.push_back({"ordered", primitive_type(Kind::Signed)});
  aggregates.push_back(Aggregate::None);
  workspace.relation(best).aggregates = std::move(aggregates);
  workspace.relation(best).size_limit.swap(workspace.relation(id).size_limit);
  for (checked::Rule& rule : workspace.drafts[best].rules) {
    Expression& value = rule.head.arguments[column];
    make_variable(rule, value);
    rule.head.arguments.push_back(
        apply_to(Op::Differs, Kind::Signed, {value, Expression::constant(float_nan, Kind::Float)}));
  }

  checked::Rule& view = workspace.drafts[id].rules.emplace_back(workspace.blank_rule(id));
  view.body.atoms = {view.head};
  const auto read_best = [&](checked::Rule& rule) {
    for (checked::Atom& atom : rule.body.atoms) {
      if (atom.relation != id) continue;
      atom.relation = best;
      atom.arguments.push_back(add_variable(rule, "", Kind::Signed));
    }
  };
  for (Draft& draft : workspace.drafts) {
    if (draft.group != workspace.drafts[id].group) continue;
    std::ranges::for_each(draft.rules, read_best);
    std::ranges::for_each(draft.subsumptions, read_best);
  }
}

void keep_best(Workspace& workspace, RelationId id, std::vector<Aggregate> aggregates) {
  const std::size_t column =
      std::ranges::find_if(aggregates, [](Aggregate a) { return a != Aggregate::None; }) - aggregates.begin();
  if (workspace.program.kind(id, column) == Kind::Float) {
    return keep_best_float(workspace, id, std::move(aggregates), column);
  }
  workspace.relation(id).aggregates = std::move(aggregates);
}

}  // namespace

bool erases_through_steps(const Draft& draft) {
  return std::ranges::any_of(draft.subsumptions, [](const checked::Rule& rule) {
    bool found = !rule.body.aggregates.empty();
    for_each_expression_of_rule(rule, [&](const Expression& e) { found = found || any_part(e, is_host_call); });
    return found;
  });
}

void lower_subsumption(Workspace& workspace, RelationId id, bool may_aggregate) {
  std::vector<checked::Rule>& rules = workspace.drafts[id].subsumptions;
  for (checked::Rule& rule : rules) {
    if (!rule.dominating) continue;
    if (may_aggregate && rules.size() == 1) {
      if (std::vector<Aggregate> aggregates = equivalent_aggregates(rule, *rule.dominating); !aggregates.empty()) {
        rules.clear();
        return keep_best(workspace, id, std::move(aggregates));
      }
    }
    spell_out(rule, *rule.dominating);
    rule.dominating.reset();
  }
}

}  // namespace xlog::lowering
