#include "planner/rewrite/recursion/growth_checks.hpp"

#include "planner/check/rewriting.hpp"
#include "planner/ir/body.hpp"
#include "planner/ir/expressions.hpp"
#include "planner/rewrite/walk.hpp"

namespace xlog::lowering {
namespace {

bool is_integer(Kind kind) { return kind < Kind::Float; }

Expression greatest_of_32_bits(Kind kind) {
  return Expression::constant(kind == Kind::Signed ? from_signed(INT32_MAX) : UINT32_MAX, kind);
}

bool reads_one_of(const Variables& variables, const Expression& expression) {
  return any_part(expression, [&](const Expression& e) { return e.is_variable() && variables.has(e.value); });
}

// The group's counts and sums, and what is computed from them. No equality tests such a value, so each defines one.
Variables summed_variables(const checked::Rule& rule, const Recursion& recursion) {
  Variables summed;
  std::vector<const Condition*> equalities;
  check::for_each_body(rule.body, [&](const checked::Body& body) {
    for (const checked::Atom& atom : body.atoms) {
      const auto member = recursion.members.find(atom.relation);
      for (std::size_t c = 0; member != recursion.members.end() && c < atom.arguments.size(); ++c) {
        if (adds_up(member->second[c])) summed.add(atom.arguments[c]);
      }
    }
    for (const checked::Aggregate& aggregate : body.aggregates) {
      if (reads_any(aggregate.body, [&](RelationId id) { return recursion.members.contains(id); }))
        summed.add(aggregate.result);
    }
    for (const Condition& condition : body.conditions) {
      if (condition.comparison == Comparison::Equal) equalities.push_back(&condition);
    }
  });
  const auto define = [&](const Expression& name, const Expression& value) {
    if (!name.is_variable() || summed.covers(name) || !reads_one_of(summed, value)) return false;
    summed.add(name);
    return true;
  };
  while (std::erase_if(equalities, [&](const Condition* c) {
           return define(c->left, c->right) || define(c->right, c->left);
         }) != 0) {
  }
  return summed;
}

void saturate(Expression& e, const Variables& summed) {
  if (!reads_one_of(summed, e)) return;
  for (Expression& operand : e.operands) saturate(operand, summed);
  const Kind kind = e.kind;
  if (!is_integer(kind)) return;
  if (e.op == Op::Negate) e = apply_to(Op::Subtract, kind, {small_number(0, kind), e.operands[0]});
  if (e.op == Op::Add) e.op = Op::SaturatingAdd;
  if (e.op == Op::Subtract) e.op = Op::SaturatingSubtract;
  if (e.op == Op::Multiply) e.op = Op::SaturatingMultiply;
  if (e.op == Op::Convert && e.operands[0].kind == Kind::Unsigned)
    e.operands = {apply_to(Op::Min, Kind::Unsigned, {e.operands[0], Expression::constant(INT64_MAX, Kind::Unsigned)})};
  if (e.op != Op::Wrap32) return;
  e = apply_to(Op::Min, kind, {e.operands[0], greatest_of_32_bits(kind)});
  if (kind == Kind::Signed) e = apply_to(Op::Max, kind, {e, small_number(INT32_MIN, kind)});
}

class GrowthChecks {
 public:
  GrowthChecks(Workspace& workspace, const std::vector<const Rule*>& rules, std::size_t column,
               std::vector<Rule>& added)
      : workspace_(workspace),
        rules_(rules),
        sum_(rules[0]->head.relation),
        column_(column),
        kind_(workspace.program.kind(sum_, column)),
        added_(added) {}

  void add() {
    for (const Rule* rule : rules_) check_term(*rule);
    if (!is_integer(kind_)) return;
    workspace_.program.schema.word_size == 32 ? check_narrow_total() : check_wide_total();
  }

 private:
  Expression term_of(const Rule& rule) const { return to_expression(rule.head.terms[column_], kind_); }

  RelationId add_relation(std::string_view role, std::vector<Attribute> columns) {
    const RelationId id = workspace_.add_relation(sum_, role, std::move(columns));
    workspace_.drafts[id].group = no_group;
    return id;
  }

  RelationId add_fault(Fault::Cause cause, const Rule& rule) {
    const RelationId fault =
        add_relation(cause == Fault::Cause::Overflow ? "overflow" : "negative", {{"term", primitive_type(kind_)}});
    workspace_.relation(fault).location = rule.location;
    workspace_.relation(fault).fault = {cause, {{workspace_.drafts[fault].origin}}, rule.instance};
    return fault;
  }

  void check_term(const Rule& rule) {
    const Expression term = term_of(rule);
    const Expression zero = small_number(0, kind_);
    if (kind_ == Kind::Unsigned ||
        (term.is_constant() && term.value >= zero.value && (kind_ != Kind::Float || term.value != float_nan)))
      return;
    const RelationId fault = add_fault(Fault::Cause::NegativeTerm, rule);
    const auto add = [&](Condition condition) {
      Rule& check = added_.emplace_back(rule);
      check.head = {fault, {rule.head.terms[column_]}};
      check.conditions.push_back(std::move(condition));
    };
    if (kind_ == Kind::Signed) return add({Comparison::LessEqual, term, small_number(-1, kind_)});
    add({Comparison::Less, term, zero});
    add(equality(term, Expression::constant(float_nan, kind_)));
  }

  // It reads the sum's rows, with a variable for each column.
  Rule& add_overflow_rule() {
    const Rule& first = *rules_[0];
    Rule& check = added_.emplace_back();
    check.location = first.location;
    check.origin = first.origin;
    check.head = {add_fault(Fault::Cause::Overflow, first), {Term::variable(column_)}};
    Atom& sums = check.atoms.emplace_back(Atom{sum_});
    for (const Attribute& column : workspace_.relation(sum_).columns) {
      sums.terms.push_back(Term::variable(check.variables.size()));
      check.variables.push_back(column.name);
    }
    return check;
  }

  // The sink adds in 64 bits.
  void check_narrow_total() {
    add_overflow_rule().conditions = {
        {Comparison::Less, greatest_of_32_bits(kind_), Expression::variable(column_, kind_)}};
  }

  // A sum that has wrapped is less by a multiple of 2^64 than the same sum in floats. Terms under 2^20 are left out of
  // that one, since no run can add the 2^43 of them that would matter.
  void check_wide_total() {
    const Expression least_term = small_number(1 << 20, kind_);
    const auto may_be_large = [&](const Rule* rule) {
      return !term_of(*rule).is_constant() || term_of(*rule).value >= least_term.value;
    };
    if (std::ranges::none_of(rules_, may_be_large)) return;
    const std::vector<Aggregate> aggregates = workspace_.relation(sum_).aggregates;
    const auto with_groups = [&]<class Item>(const std::vector<Item>& columns, Item total) {
      std::vector<Item> result;
      for (std::size_t c = 0; c < columns.size(); ++c) {
        if (aggregates[c] == Aggregate::None) result.push_back(columns[c]);
      }
      result.push_back(std::move(total));
      return result;
    };
    const auto add_float = [](Rule& rule) { return to_expression(add_variable(rule, "total"), Kind::Float); };
    const auto as_float = [](const Expression& e) { return apply_to(Op::Convert, Kind::Float, {e}); };

    const RelationId floats = add_relation(
        "floats", with_groups(workspace_.relation(sum_).columns, Attribute{"total", primitive_type(Kind::Float)}));
    workspace_.relation(floats).aggregates = with_groups(aggregates, Aggregate::Sum);
    for (const Rule* rule : rules_) {
      Rule& copy = added_.emplace_back(*rule);
      const Expression term = add_float(copy);
      copy.head = {floats, with_groups(rule->head.terms, Term::variable(term.value))};
      copy.conditions.push_back({Comparison::LessEqual, least_term, term_of(*rule)});
      copy.conditions.push_back(equality(term, as_float(term_of(*rule))));
    }
    Rule& check = add_overflow_rule();
    const Expression total = add_float(check);
    check.atoms.push_back({floats, with_groups(check.atoms[0].terms, Term::variable(total.value))});
    check.conditions = {{Comparison::Less, Expression::constant(from_float(0x1p62), Kind::Float),
                         apply_to(Op::Subtract, Kind::Float, {total, as_float(Expression::variable(column_, kind_))})}};
  }

  Workspace& workspace_;
  const std::vector<const Rule*>& rules_;
  RelationId sum_;
  std::size_t column_;
  Kind kind_;
  std::vector<Rule>& added_;
};

}  // namespace

void saturate_tests(checked::Rule& rule, const Recursion& recursion) {
  const Variables summed = summed_variables(rule, recursion);
  check::for_each_body(rule.body, [&](checked::Body& body) {
    for (Condition& condition : body.conditions) {
      saturate(condition.left, summed);
      saturate(condition.right, summed);
    }
  });
}

void add_growth_checks(Workspace& workspace, const std::vector<const Rule*>& rules, std::vector<Rule>& added) {
  const std::vector<Aggregate> aggregates = workspace.relation(rules[0]->head.relation).aggregates;
  for (std::size_t c = 0; c < aggregates.size(); ++c) {
    if (aggregates[c] == Aggregate::Sum) GrowthChecks(workspace, rules, c, added).add();
  }
}

}  // namespace xlog::lowering
