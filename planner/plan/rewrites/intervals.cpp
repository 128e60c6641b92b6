// Interval joins. Lengths are taken between encoded values, which order as unsigned integers whatever their kind.
#include <algorithm>

#include "planner/ir/expressions.hpp"
#include "planner/plan/literals.hpp"
#include "planner/plan/rewrites/query_rewrite.hpp"
#include "planner/plan/solve.hpp"

namespace xlog {
namespace {

using lowering::apply_to;

// `a - b`, or else zero.
Expression excess(const Expression& a, const Expression& b) {
  return apply_to(Op::Subtract, Kind::Unsigned, {apply_to(Op::Max, Kind::Unsigned, {a, b}), b});
}

Expression class_of(const Expression& length) {
  const Expression positive = apply_to(Op::BitOr, Kind::Unsigned, {length, lowering::small_number(1, Kind::Unsigned)});
  return apply_to(Op::Convert, Kind::Unsigned,
                  {apply_to(Op::Log, Kind::Float, {apply_to(Op::Convert, Kind::Float, {positive})})});
}

// Whether other variables limit it from both sides, so that some order already searches a closed range.
bool is_enclosed(const Query& query, VariableId variable) {
  std::vector<bool> others(query.variables, true);
  others[variable] = false;
  bool sides[2] = {false, false};
  for (const Condition& condition : query.conditions) {
    if (const auto limit = as_limit(condition, variable, others); limit && touches(condition, others))
      sides[limit->is_upper ? 1 : 0] = true;
  }
  return sides[0] && sides[1];
}

// An inequality of numbers with one side from the atom, and the other from elsewhere.
bool ties(const Query& query, const Condition& condition, const std::vector<bool>& own, bool own_is_less) {
  const Expression& inner = own_is_less ? condition.left : condition.right;
  const Condition outer{.left = own_is_less ? condition.right : condition.left};
  std::vector<bool> all(query.variables, true);
  bool is_open = true;
  for_each_variable(condition, [&](VariableId variable) { is_open = is_open && !is_enclosed(query, variable); });
  return condition.comparison >= Comparison::Less && inner.kind < Kind::Symbol && inner.op != Op::Rank && is_open &&
         all_bound(inner, own) && touches(Condition{.left = inner}, own) && touches(outer, all) && !touches(outer, own);
}

QueryRewrite with_classes(const RewriteInput& input, std::size_t atom, const Condition& start, const Condition& end) {
  Query rest = input.query;
  const Term kind = Term::variable(rest.variables++);
  const Term length = Term::variable(rest.variables++);
  const auto value = [](Term term) { return lowering::to_expression(term, Kind::Unsigned); };
  Query classed{.head = listed(variables_of(rest.atoms[atom], rest.variables)),
                .atoms = {rest.atoms[atom]},
                .conditions = {lowering::equality(value(length), excess(end.right, start.left)),
                               lowering::equality(value(kind), class_of(value(length)))},
                .variables = rest.variables};
  Query longest = classed;
  classed.head.insert(classed.head.begin(), kind);
  longest.head = {kind, length};
  longest.kinds = {Kind::Unsigned, Kind::Unsigned};
  longest.aggregates = {Aggregate::None, Aggregate::Max};
  rest.atoms[atom] = {input.input_of_part(0), classed.head};
  rest.atoms.push_back({input.input_of_part(1), longest.head});
  rest.conditions.push_back({Comparison::LessEqual, excess(end.left, value(length)), start.left});
  return {
      "intervals are classed by their length, which closes the range of their starts", {{classed}, {longest}}, rest};
}

}  // namespace

std::optional<QueryRewrite> class_intervals(const RewriteInput& input) {
  const Query& query = input.query;
  for (std::size_t a = 0; a < query.atoms.size(); ++a) {
    const std::vector<bool> own = variables_of(query.atoms[a], query.variables);
    for (const Condition& start : query.conditions) {
      if ((!start.left.is_variable() && start.left.op != Op::Decode) || !ties(query, start, own, true)) continue;
      // A start that another atom holds is searched for by its value.
      const auto holds_start = [&](const Atom& atom) {
        return touches(Condition{.left = start.left}, variables_of(atom, query.variables));
      };
      if (std::ranges::count_if(query.atoms, holds_start) > 1) continue;
      for (const Condition& end : query.conditions) {
        if (ties(query, end, own, false) && end.right.kind == start.left.kind)
          return input.is_costly(input.model.ordered_work_per_row) ? std::optional(with_classes(input, a, start, end))
                                                                   : std::nullopt;
      }
    }
  }
  return std::nullopt;
}

}  // namespace xlog
