#include "planner/rewrite/path_end.hpp"

#include <algorithm>

namespace xlog::lowering {
namespace {

// Moves all that `end` is linked to into the result's body, and adds its variables to `inside`.
PathEnd cut_off(Rule rest, Term end, Variables& inside) {
  Body body = connected_part({rest.atoms, rest.negations, rest.conditions}, {end.id()});
  inside.add(end.id());
  inside.add(body);
  const auto is_inside = [&](const auto& literal) { return inside.meets(literal); };
  std::erase_if(rest.atoms, is_inside);
  std::erase_if(rest.negations, is_inside);
  std::erase_if(rest.conditions, is_inside);
  rest.lookups.clear();
  return {std::move(body), std::move(rest)};
}

std::optional<PathEnd> read_by_head(const Relation& head, const Rule& rule, Term end, const Atom& other_end) {
  Variables inside;
  PathEnd found = cut_off(rule, end, inside);
  for (std::size_t c = 0; c < head.arity(); ++c) {
    const Term term = rule.head.terms[c];
    if (!term.is_variable() || !inside.has(term.id())) continue;
    found.read.push_back(term);
    found.columns.push_back(head.columns[c]);
    if (!head.aggregates.empty()) found.best = std::max(found.best, head.aggregates[c]);
  }
  const bool is_summary =
      found.best == Aggregate::None ? std::ranges::count(found.read, end) == 0 : found.read.size() == 1;
  return is_summary && !inside.meets(other_end) ? std::optional(found) : std::nullopt;
}

std::optional<PathEnd> read_by_inequality(Rule rule, std::size_t place, Term end, const Atom& other_end) {
  const Condition tie = rule.conditions[place];
  if (tie.comparison < Comparison::Less) return std::nullopt;
  rule.conditions.erase(rule.conditions.begin() + static_cast<std::ptrdiff_t>(place));
  Variables inside;
  PathEnd found = cut_off(std::move(rule), end, inside);
  const bool is_below = inside.meets(tie.left);
  const Expression& witness = is_below ? tie.left : tie.right;
  if (is_below == inside.meets(tie.right) || !witness.is_variable() || witness.kind >= Kind::Symbol ||
      inside.meets(other_end) || inside.meets(found.rest.head))
    return std::nullopt;
  found.rest.conditions.push_back(tie);
  found.read = {Term::variable(witness.value)};
  found.columns = {{"witness", primitive_type(witness.kind)}};
  found.best = is_below ? Aggregate::Min : Aggregate::Max;
  return found;
}

}  // namespace

std::optional<PathEnd> path_end(const Program& program, const Rule& rule, std::size_t atom, std::size_t column) {
  const Term end = rule.atoms[atom].terms[column];
  if (!end.is_variable()) return std::nullopt;
  const Atom other_end{0, {rule.atoms[atom].terms[1 - column]}};
  Rule rest = rule;
  rest.atoms.erase(rest.atoms.begin() + static_cast<std::ptrdiff_t>(atom));
  std::optional<PathEnd> found = read_by_head(program.relations[rule.head.relation], rest, end, other_end);
  for (std::size_t c = 0; !found && c < rest.conditions.size(); ++c)
    found = read_by_inequality(rest, c, end, other_end);
  return found;
}

}  // namespace xlog::lowering
