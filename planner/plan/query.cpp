#include "planner/plan/query.hpp"
#include "planner/ir/expressions.hpp"
#include "planner/plan/cardinality.hpp"
#include "planner/plan/distances.hpp"

#include <algorithm>
#include <ranges>

namespace xlog {
namespace {

std::optional<Term> as_term(const Expression& expression) {
  if (expression.is_variable()) return Term::variable(expression.value);
  if (expression.is_constant()) return Term::constant(expression.value);
  return std::nullopt;
}

void substitute(Expression& expression, VariableId variable, Term replacement) {
  if (expression.is_variable() && expression.value == variable) {
    expression.op = replacement.is_variable() ? Op::Variable : Op::Constant;
    expression.value = replacement.value;
  }
  for (Expression& operand : expression.operands) substitute(operand, variable, replacement);
}

// `a <= b` says nothing beside `a < b`, as a rule with alternatives may have them, but would keep it from being a
// limit.
void remove_weaker_inequalities(Query& query) {
  for (const Condition& strict : std::vector(query.conditions)) {
    if (strict.comparison == Comparison::Less)
      std::erase(query.conditions, Condition{Comparison::LessEqual, strict.left, strict.right});
  }
}

// Each takes the place of its negation. They were found from the end of the body, and run in the written order.
void add_ranges(Query& query, const std::vector<RangeAggregate>& ranges) {
  std::vector<RelationId> read;
  for (const RangeAggregate& range : ranges | std::views::reverse) {
    const Atom& atom = query.negations[range.negation];
    Summary summary{read.emplace_back(atom.relation), first_columns(atom.terms.size())};
    std::ranges::stable_sort(summary.order, {}, [&](std::uint32_t c) {
      return c == range.limited ? 1 : atom.terms[c] == Term{} ? 2 : 0;
    });
    Expression call{Op::Summary, range.kind, query.summaries.size()};
    for (; summary.order[summary.keys] != range.limited; ++summary.keys)
      call.operands.push_back(lowering::to_expression(atom.terms[summary.order[summary.keys]], Kind::Unsigned));
    for (const auto& [limit, side] : {std::pair{range.lower, &summary.lower}, {range.upper, &summary.upper}}) {
      if (limit.term == Term{}) continue;
      *side = limit.strict ? Comparison::Less : Comparison::LessEqual;
      call.operands.push_back(lowering::to_expression(limit.term, Kind::Unsigned));
    }
    if (range.column) std::tie(summary.op, summary.column) = std::pair(combining_op(range.how), *range.column);
    summary.may_be_empty = range.may_be_empty;
    query.summaries.push_back(std::move(summary));
    query.conditions.push_back(lowering::equality(lowering::to_expression(range.result, range.kind), std::move(call)));
  }
  std::erase_if(query.negations, [&](const Atom& atom) { return std::ranges::count(read, atom.relation) != 0; });
}

// A limit on a sum of counts is a limit on each, which spares most bindings the later ones. A rank with ties has two.
void limit_each_count(Query& query) {
  const auto is_count = [&](const Expression& operand) {
    return operand.is_variable() && std::ranges::any_of(query.conditions, [&](const Condition& c) {
             return c.left == operand && c.right.op == Op::Summary && query.summaries[c.right.value].op == Op::Constant;
           });
  };
  for (const Condition& limit : std::vector(query.conditions)) {
    if (limit.comparison < Comparison::Less || limit.left.op != Op::Add || !limit.right.is_constant() ||
        !std::ranges::all_of(limit.left.operands, is_count))
      continue;
    for (const Expression& count : limit.left.operands)
      query.conditions.push_back({limit.comparison, count, limit.right});
  }
}

// `ord` keeps the order of ids, and so do dense ids. Comparing the variables themselves lets an index do it.
void compare_ids_directly(Query& query) {
  for (Condition& condition : query.conditions) {
    const Expression* left = &condition.left;
    const Expression* right = &condition.right;
    const auto both_are = [&](Op op) { return left->op == op && right->op == op && left->value == right->value; };
    if (!both_are(Op::Reinterpret) || left->kind > Kind::Unsigned || left->operands[0].kind < Kind::Symbol ||
        left->operands[0].kind != right->operands[0].kind)
      continue;
    do std::tie(left, right) = std::pair(left->operands.data(), right->operands.data());
    while (both_are(Op::Decode));
    if (left->is_variable() && right->is_variable())
      condition = {condition.comparison, Expression::variable(left->value, Kind::Unsigned),
                   Expression::variable(right->value, Kind::Unsigned)};
  }
}

// An id that is made for a binding which then fails would stay in the dictionary for nothing.
void postpone_new_ids(Query& query) {
  for (Condition& condition : query.conditions) {
    if (makes_id(condition.left.op)) std::swap(condition.left, condition.right);
    if (!makes_id(condition.right.op) || !condition.left.is_variable()) continue;
    const VariableId made = condition.left.value;
    condition.comes_last = query.occurrences()[made] == 1 + std::ranges::count(query.head, Term::variable(made));
  }
}

}  // namespace

bool Query::counts_bindings() const { return std::ranges::find(aggregates, Aggregate::Sum) != aggregates.end(); }

bool Query::counts_rows_of(const Atom& atom) const {
  return counts_bindings() && std::ranges::none_of(uncounted, [&](VariableId v) { return mentions(atom.terms, v); });
}

bool Query::sums_floats() const {
  for (std::size_t c = 0; c < aggregates.size(); ++c) {
    if (aggregates[c] == Aggregate::Sum && kinds[c] == Kind::Float) return true;
  }
  return false;
}

std::vector<std::uint32_t> Query::occurrences() const {
  std::vector<std::uint32_t> counts(variables);
  const auto count = [&](VariableId variable) { ++counts[variable]; };
  for_each_variable(head, count);
  if (float_weight && float_weight->is_variable()) count(float_weight->id());
  for (const Atom& atom : atoms) for_each_variable(atom.terms, count);
  for (const Atom& atom : negations) for_each_variable(atom.terms, count);
  for (const Condition& condition : conditions) for_each_variable(condition, count);
  return counts;
}

std::vector<bool> Query::needed() const {
  const std::uint32_t least = visits_every_binding() ? 1 : 2;
  std::vector<bool> result;
  for (const std::uint32_t count : occurrences()) result.push_back(count >= least);
  return result;
}

bool Query::keeps_every_variable() const {
  bool kept = true;
  for (const Atom& atom : atoms) {
    for_each_variable(atom.terms, [&](VariableId variable) { kept = kept && mentions(head, variable); });
  }
  return kept || is_injective;
}

Query make_query(const Program& program, const Rule& rule, bool with_head) {
  Query query{.atoms = rule.atoms,
              .negations = rule.negations,
              .conditions = rule.conditions,
              .variables = static_cast<std::uint32_t>(rule.variables.size())};
  if (with_head) {
    query.head = rule.head.terms;
    for (std::size_t c = 0; c < query.head.size(); ++c) query.kinds.push_back(program.kind(rule.head.relation, c));
    if (!rule.erases) query.aggregates = program.relations[rule.head.relation].aggregates;
  }
  for (const std::vector<RelationId>& relations : rule.suggested_orders) {
    std::vector<RelationId>& order = query.suggested_orders.emplace_back();
    for (const RelationId id : relations) {
      RelationId a = 0;
      while (a < rule.atoms.size() && (rule.atoms[a].relation != id || std::ranges::count(order, a) != 0)) ++a;
      if (a < rule.atoms.size()) order.push_back(a);
    }
  }
  RelationId input = 0;
  for (Atom& atom : query.atoms) atom.relation = input++;
  for (Atom& atom : query.negations) atom.relation = input++;
  add_ranges(query, rule.ranges);
  compare_ids_directly(query);
  remove_plain_equalities(query);
  remove_weaker_inequalities(query);
  if (!query.summaries.empty()) limit_each_count(query);
  open_distances(query);
  postpone_new_ids(query);
  return query;
}

std::optional<Columns> as_permutation(const Query& query) {
  if (query.atoms.size() != 1 || !query.negations.empty() || !query.conditions.empty() || query.head.empty())
    return std::nullopt;
  const std::vector<Term>& terms = query.atoms[0].terms;
  if (!std::ranges::is_permutation(terms, query.head)) return std::nullopt;
  Columns from;
  for (const Term& term : query.head) {
    if (!term.is_variable() || std::ranges::count(terms, term) != 1) return std::nullopt;
    from.push_back(std::ranges::find(terms, term) - terms.begin());
  }
  return from;
}

bool all_bound(const Expression& expression, const std::vector<bool>& bound) {
  bool result = true;
  expression.for_each_variable([&](VariableId variable) { result = result && bound[variable]; });
  return result;
}

bool all_bound(const Condition& condition, const std::vector<bool>& bound) {
  return all_bound(condition.left, bound) && all_bound(condition.right, bound);
}

bool all_bound(const Atom& atom, const std::vector<bool>& bound) {
  return std::ranges::all_of(atom.terms, [&](const Term& term) { return !term.is_variable() || bound[term.id()]; });
}

bool mentions(const std::vector<Term>& terms, VariableId variable) {
  return std::ranges::find(terms, Term::variable(variable)) != terms.end();
}

bool mentions(const Condition& condition, VariableId variable) {
  bool found = false;
  for_each_variable(condition, [&](VariableId other) { found = found || other == variable; });
  return found;
}

void substitute(Query& query, VariableId variable, Term replacement) {
  const auto in_terms = [&](std::vector<Term>& terms) {
    std::ranges::replace(terms, Term::variable(variable), replacement);
  };
  in_terms(query.head);
  for (Atom& atom : query.atoms) in_terms(atom.terms);
  for (Atom& atom : query.negations) in_terms(atom.terms);
  for (Condition& condition : query.conditions) {
    substitute(condition.left, variable, replacement);
    substitute(condition.right, variable, replacement);
  }
}

void remove_plain_equalities(Query& query) {
  for (std::size_t i = 0; i < query.conditions.size();) {
    const Condition& condition = query.conditions[i];
    auto left = as_term(condition.left);
    auto right = as_term(condition.right);
    if (condition.comparison != Comparison::Equal || !left || !right || (left->is_constant() && right->is_constant())) {
      ++i;
      continue;
    }
    if (!left->is_variable()) std::swap(left, right);
    query.conditions.erase(query.conditions.begin() + i);
    substitute(query, left->id(), *right);
  }
}

}  // namespace xlog
