#include "planner/rewrite/transitive_closure.hpp"

#include <algorithm>
#include <set>

#include "planner/ir/body.hpp"
#include "planner/ir/expressions.hpp"
#include "planner/ir/square.hpp"
#include "planner/rewrite/simplify.hpp"

namespace xlog::lowering {
namespace {

// The step that `r(x, z) :- r(x, y), step(y, z)` or its mirror image takes, and the column that it carries.
std::optional<std::pair<Rule, std::size_t>> step_of_linear(Rule rule) {
  const std::vector<std::uint32_t> occurrences = count_occurrences(rule);
  const auto recursive = std::ranges::find(rule.atoms, rule.head.relation, &Atom::relation);
  for (const std::size_t c : {0, 1}) {
    const Term carried = rule.head.terms[c];
    if (!carried.is_variable() || recursive->terms[c] != carried || occurrences[carried.id()] != 2) continue;
    rule.head.terms[c] = recursive->terms[1 - c];
    rule.atoms.erase(recursive);
    const bool stands_alone = bound_variables({rule.atoms, {}, rule.conditions}).covers(rule.head);
    return stands_alone && simplify(rule) ? std::optional(std::pair(rule, c)) : std::nullopt;
  }
  return std::nullopt;
}

bool all_among(const std::vector<Rule>& some, const std::vector<Rule>& all) {
  return std::ranges::all_of(some, [&](const Rule& a) {
    return std::ranges::any_of(all, [&](const Rule& b) {
      return a.head == b.head && a.atoms == b.atoms && a.negations == b.negations && a.conditions == b.conditions;
    });
  });
}

bool stays(const Rule& step) { return step.head.terms[0] == step.head.terms[1]; }

}  // namespace

bool TransitiveClosure::has_small_steps() const {
  return std::ranges::all_of(steps, [](const Rule& step) { return one_atom_holds(step.atoms, step.head); });
}

std::optional<TransitiveClosure> as_transitive_closure(const std::vector<Rule>& rules) {
  std::vector<Rule> bases;
  std::vector<Rule> steps;
  std::set<std::size_t> carried;
  bool has_square = false;
  for (const Rule& rule : rules) {
    const auto recursive = std::ranges::count(rule.atoms, rule.head.relation, &Atom::relation);
    if (rule.head.terms.size() != 2 || rule.erases || may_divide_by_zero(rule.conditions)) return std::nullopt;
    if (recursive == 0) bases.push_back(rule);
    has_square = has_square || first_of_square(rule);
    if (recursive == 0 || first_of_square(rule)) continue;
    auto step = recursive == 1 ? step_of_linear(rule) : std::nullopt;
    if (!step) return std::nullopt;
    steps.push_back(std::move(step->first));
    carried.insert(step->second);
  }
  if (bases.empty() || (!has_square && steps.empty())) return std::nullopt;
  std::vector<Rule> moves = bases;
  std::erase_if(moves, stays);
  // Different steps at different ends would not give every path.
  const bool extends_all = has_square || (all_among(moves, steps) && (carried.size() == 1 || moves.size() == 1));
  if (extends_all && all_among(steps, bases)) return TransitiveClosure{bases};
  if (has_square || !moves.empty() || carried.size() != 1) return std::nullopt;
  steps.insert(steps.end(), bases.begin(), bases.end());
  const TransitiveClosure closure{steps, bases, *carried.begin()};
  return closure.has_small_steps() ? std::optional(closure) : std::nullopt;
}

std::vector<Rule> closure_carrying(std::vector<Rule> steps, std::size_t column) {
  for (Rule rule : std::vector(steps)) {
    Atom known{rule.head.relation, {2, rule.head.terms[column]}};
    rule.head.terms[column] = known.terms[column] = add_variable(rule);
    rule.atoms.insert(rule.atoms.begin(), std::move(known));
    steps.push_back(std::move(rule));
  }
  return steps;
}

}  // namespace xlog::lowering
