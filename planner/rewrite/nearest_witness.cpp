#include "planner/rewrite/nearest_witness.hpp"

#include <algorithm>
#include <array>
#include <ranges>
#include <set>

#include "planner/ir/expressions.hpp"
#include "planner/rewrite/simplify.hpp"
#include "planner/rewrite/views.hpp"

namespace xlog::lowering {
namespace {

constexpr std::size_t most_rewrites = 3;  // Of one rule, since each doubles it.
constexpr std::size_t most_unfolded_atoms = 12;

// A reader that wants no row of `view` for these arguments.
struct Absence {
  Rule reader;  // Without that literal.
  Rule view;
  std::vector<Term> arguments;

  std::vector<Term> names() const {
    std::vector<Term> names(view.variables.size());
    for (std::size_t c = 0; c < arguments.size(); ++c) names[view.head.terms[c].id()] = arguments[c];
    return names;
  }
};

// A view's body, where one inequality compares a column, the far end, with a witness.
struct Tie {
  Condition condition;
  bool ends_above = false;  // The far end is on the greater side.
  Rule guard;               // All else that concerns the far end.
  Rule rest;

  const Expression& end() const { return ends_above ? condition.right : condition.left; }
  const Expression& witness() const { return ends_above ? condition.left : condition.right; }
};

template <class Literal>
bool move_literals(std::vector<Literal>& from, std::vector<Literal>& to, Variables& linked, const Variables& head) {
  const auto moved = std::ranges::stable_partition(from, [&](const Literal& l) { return !linked.meets(l); });
  for (const Literal& literal : moved) {
    for_each_variable(literal, [&](VariableId id) { head.has(id) ? void() : linked.add(id); });
    to.push_back(literal);
  }
  const bool any = !moved.empty();
  from.erase(moved.begin(), moved.end());
  return any;
}

// Ranks change when symbols are added, so the symbol itself is the value to keep.
Expression kept_value(const Expression& witness) { return witness.op == Op::Rank ? witness.operands[0] : witness; }

std::optional<Tie> tie_at(const Rule& view, std::size_t place, bool ends_above, VariableId far_end) {
  Tie tie{view.conditions[place], ends_above, {.variables = view.variables}, view};
  const Variables head = Variables::of(view.head);
  if (tie.condition.comparison < Comparison::Less || !head.covers(tie.end()) ||
      !Variables::of(tie.end()).has(far_end) || head.covers(tie.witness()) ||
      any_part(kept_value(tie.witness()), [](const Expression& part) { return part.op == Op::Rank; }))
    return std::nullopt;
  tie.rest.conditions.erase(tie.rest.conditions.begin() + static_cast<std::ptrdiff_t>(place));
  Variables linked = Variables::of(far_end);
  while (move_literals(tie.rest.atoms, tie.guard.atoms, linked, head) ||
         move_literals(tie.rest.negations, tie.guard.negations, linked, head) ||
         move_literals(tie.rest.conditions, tie.guard.conditions, linked, head)) {
  }
  return linked.meets(tie.witness()) ? std::nullopt : std::optional(tie);
}

class Rewriter {
 public:
  Rewriter(Workspace& workspace, const std::vector<RelationId>& results)
      : workspace_(workspace), views_(workspace), results_(results.begin(), results.end()) {}

  // Adds the rules that stand for `rule` to `added`, or returns false.
  bool rewrite(const Rule& rule, std::size_t depth = 0) {
    if (depth == most_rewrites || !is_movable(workspace_.program, rule)) return false;
    for (Absence& absence : absences_in(rule)) {
      const std::optional<Tie> tie = find_tie(absence);
      if (!tie) continue;
      for (Rule& part : split(absence, *tie)) {
        if (!rewrite(part, depth + 1)) added.push_back(std::move(part));
      }
      return true;
    }
    return false;
  }

  std::vector<Rule> added;

 private:
  void unfold_pairs(Rule& rule, bool is_counted) const {
    for (std::size_t a = 0; a < rule.atoms.size() && rule.atoms.size() < most_unfolded_atoms;) {
      const Rule* view = views_.of(rule.atoms[a].relation);
      const bool unfolds =
          view != nullptr && lists_pairs(*view) && (!is_counted || keeps_variables(workspace_.program, *view));
      unfolds ? views_.unfold(rule, a) : void(++a);
    }
  }

  std::vector<Absence> absences_in(const Rule& rule) const {
    std::vector<Absence> absences;
    const auto add = [&](Rule view, const Atom& literal, std::vector<Atom> Rule::*literals) -> Absence* {
      view.head.terms.resize(literal.terms.size() - (literals == &Rule::atoms ? 1 : 0));
      unfold_pairs(view, false);
      if (results_.contains(literal.relation) || !lists_pairs(view)) return nullptr;
      const std::vector<Term> arguments(literal.terms.begin(), literal.terms.begin() + std::ssize(view.head.terms));
      Absence& absence = absences.emplace_back(Absence{rule, std::move(view), arguments});
      std::erase(absence.reader.*literals, literal);
      unfold_pairs(absence.reader, has_sum(workspace_.relation(rule.head.relation)));
      return &absence;
    };
    for (const Atom& negation : rule.negations) {
      const Rule* view = views_.of(negation.relation);
      if (view != nullptr && std::ranges::count(negation.terms, Term{}) == 0) add(*view, negation, &Rule::negations);
    }
    for (const Atom& atom : rule.atoms) {
      const auto count = views_.of_count(atom.relation);
      if (!count || atom.terms.back() != count->second->head.terms.back()) continue;
      const Absence* absence = add(*count->first, atom, &Rule::atoms);
      if (absence != nullptr && !has_group(*absence, *count->second)) absences.pop_back();
    }
    return absences;
  }

  // Only a group that the rule `zero` makes has a count of zero.
  bool has_group(const Absence& absence, Rule zero) const {
    zero.head.terms.pop_back();
    return views_.entails(absence.reader, zero, Absence{{}, zero, absence.arguments}.names());
  }

  std::optional<Tie> find_tie(const Absence& absence) const {
    const Rule& view = absence.view;
    for (const Term far_end : view.head.terms | std::views::reverse) {
      for (std::size_t side = 0; side < 2 * view.conditions.size(); ++side) {
        std::optional<Tie> tie = tie_at(view, side / 2, side % 2 == 0, far_end.id());
        if (tie && views_.entails(absence.reader, tie->guard, absence.names()) && complete_rest(*tie, view.head))
          return tie;
      }
    }
    return std::nullopt;
  }

  // The guard's atoms hold for some far end wherever the reader asks, so they may bind the rest's keys and restrict
  // them. Returns whether the rest is then grounded, and has fewer columns than the view.
  bool complete_rest(Tie& tie, const Atom& head) const {
    Rule& rest = tie.rest;
    Variables used = Variables::of(Body{rest.atoms, rest.negations, rest.conditions});
    used.add(tie.witness());
    std::vector<Term> keys(rest.variables.size());
    rest.head.terms.clear();
    for (const Term column : head.terms) {
      if (used.has(column.id())) rest.head.terms.push_back(keys[column.id()] = column);
    }
    for (const Atom& atom : tie.guard.atoms) {
      if (used.meets(atom) && !views_.entails(rest, {.atoms = {atom}, .variables = rest.variables}, keys))
        rest.atoms.push_back(atom);
    }
    return bound_variables({rest.atoms, {}, rest.conditions}).covers(used.list());
  }

  // The rule where there is a witness, and the one where there is none.
  std::array<Rule, 2> split(const Absence& absence, const Tie& tie) {
    const Expression value = kept_value(tie.witness());
    Rule nearest = tie.rest;
    std::vector<Attribute> columns;
    for (const Term key : nearest.head.terms) {
      const std::vector<Term>& all = absence.view.head.terms;
      columns.push_back(workspace_.relation(nearest.head.relation).columns[std::ranges::find(all, key) - all.begin()]);
    }
    columns.push_back({"witness", primitive_type(value.kind)});
    const RelationId id = nearest.head.relation = workspace_.add_relation(nearest.head.relation, "nearest", columns);
    workspace_.relation(id).aggregates.resize(columns.size());
    workspace_.relation(id).aggregates.back() = tie.ends_above ? Aggregate::Min : Aggregate::Max;

    Rule lookup{.head = nearest.head, .conditions = {equality(tie.end(), tie.end())}};
    replace_variables(lookup, absence.names());
    nearest.head.terms.push_back(add_variable(nearest));
    nearest.conditions.push_back(equality(to_expression(nearest.head.terms.back(), value.kind), value));
    nearest.lookups.clear();
    added.push_back(std::move(nearest));

    auto [with, without] = std::pair(absence.reader, absence.reader);
    without.negations.emplace_back(lookup.head).terms.emplace_back();
    const Term found = add_variable(with);
    with.atoms.emplace_back(lookup.head).terms.push_back(found);
    Expression witness = to_expression(found, value.kind);
    if (tie.witness().op == Op::Rank) witness = apply_to(Op::Rank, tie.witness().kind, {witness});
    const Comparison opposite = tie.condition.comparison == Comparison::Less ? Comparison::LessEqual : Comparison::Less;
    const Expression& end = lookup.conditions[0].left;
    with.conditions.push_back(tie.ends_above ? Condition{opposite, end, witness} : Condition{opposite, witness, end});
    return {std::move(with), std::move(without)};
  }

  Workspace& workspace_;
  Views views_;
  std::set<RelationId> results_;
};

}  // namespace

bool bound_by_nearest_witnesses(Workspace& workspace, const std::vector<RelationId>& results) {
  Program& program = workspace.program;
  std::set<RelationId> in_loops;
  for (const Stratum& stratum : program.strata) {
    for (const std::vector<RelationId>& stage : stratum.stages) {
      if (stratum.loop) in_loops.insert(stage.begin(), stage.end());
    }
  }
  Rewriter rewriter(workspace, results);
  std::vector<std::size_t> replaced;
  for (std::size_t r = 0; r < program.rules.size(); ++r) {
    if (!in_loops.contains(program.rules[r].head.relation) && rewriter.rewrite(program.rules[r])) replaced.push_back(r);
  }
  for (const std::size_t r : replaced | std::views::reverse)
    program.rules.erase(program.rules.begin() + static_cast<std::ptrdiff_t>(r));
  for (Rule& rule : rewriter.added) workspace.emit(std::move(rule));
  return !replaced.empty();
}

}  // namespace xlog::lowering
