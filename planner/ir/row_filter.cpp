#include "planner/ir/row_filter.hpp"

#include <algorithm>

#include "planner/ir/expressions.hpp"
#include "planner/ir/order_dependence.hpp"

namespace xlog {
namespace {

// A strict comparison keeps its constant too, which the rule then rejects.
void narrow_range(ColumnRange& range, VariableId variable, const Condition& condition) {
  if (condition.comparison == Comparison::NotEqual) return;
  const bool is_equality = condition.comparison == Comparison::Equal;
  const auto limits = [&](const Expression& name, const Expression& limit) {
    return name.is_variable() && name.value == variable && limit.is_constant();
  };
  if (limits(condition.left, condition.right)) {
    range.high = std::min(range.high, condition.right.value);
    if (is_equality) range.low = std::max(range.low, condition.right.value);
  } else if (limits(condition.right, condition.left)) {
    range.low = std::max(range.low, condition.left.value);
    if (is_equality) range.high = std::min(range.high, condition.left.value);
  }
}

std::vector<ColumnRange> ranges_read(const Program& program, const Rule& rule, const Atom& atom) {
  // The check for a division by zero leaves out the conditions that need the quotient.
  const bool conditions_hold = !lowering::may_divide_by_zero(rule.conditions);
  std::vector<ColumnRange> ranges;
  for (std::size_t c = 0; c < atom.terms.size(); ++c) {
    const Term term = atom.terms[c];
    const Kind kind = program.kind(atom.relation, c);
    ColumnRange range = term.is_constant() ? ColumnRange{c, term.value, term.value} : ColumnRange{c};
    for (const Condition& condition : rule.conditions) {
      if (term.is_variable() && conditions_hold) narrow_range(range, term.id(), condition);
    }
    const bool is_one_symbol =
        kind == Kind::Symbol && range.low == range.high && range.low < program.schema.symbols.size();
    if (is_one_symbol || (kind < Kind::Symbol && (range.low != 0 || range.high != UINT64_MAX))) ranges.push_back(range);
  }
  // Numbers are the quicker to test.
  std::ranges::stable_partition(
      ranges, [&](ColumnRange range) { return program.kind(atom.relation, range.column) < Kind::Symbol; });
  return ranges;
}

bool is_read_only_by_rules(const Program& program, RelationId id) {
  const Relation& relation = program.relations[id];
  const auto is_result = [&](const Directive& directive) {
    return directive.relation == id && directive.action != Directive::Action::Input;
  };
  const auto takes_it = [&](const Relation& other) {
    return (other.host && other.host->source == id) || (other.loop && other.loop->source == id);
  };
  const auto has_ids = [&](const Attribute& column) { return program.schema.kind(column) >= Kind::Symbol; };
  // Rows that are left out give their symbols no ids.
  if (std::ranges::any_of(relation.columns, has_ids) && observes_ids(program)) return false;
  return relation.aggregates.empty() && !relation.size_limit &&
         std::ranges::none_of(program.schema.directives, is_result) &&
         std::ranges::none_of(program.relations, takes_it);
}

}  // namespace

RowFilter row_filter(const Program& program, RelationId input) {
  constexpr std::size_t most_alternatives = 16;  // Each is a pass over the rows.
  RowFilter filter;
  for (const Rule& rule : program.rules) {
    if (rule.head.relation == input) return {};
    for (const auto* atoms : {&rule.atoms, &rule.negations}) {
      for (const Atom& atom : *atoms) {
        if (atom.relation != input) continue;
        filter.push_back(ranges_read(program, rule, atom));
        if (filter.back().empty() || filter.size() > most_alternatives) return {};
      }
    }
  }
  return is_read_only_by_rules(program, input) ? filter : RowFilter{};
}

}  // namespace xlog
