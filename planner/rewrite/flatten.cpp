// Leaves only variables and constants in atoms, and takes records apart.
//
//   a(x + 1, [y, _])    becomes   a(v, r), v = x + 1, record(r, y, _)
//   !b([x, _])          becomes   !pattern(x)   with   pattern(x) :- b(r), record(r, x, _).
#include "planner/ir/expressions.hpp"
#include "planner/rewrite/rule_lowering.hpp"

namespace xlog::lowering {
namespace {

bool is_pack(const Expression& expression) { return expression.op == Op::Pack; }

void intern_constant_records(Expression& expression, Workspace& workspace) {
  for (Expression& operand : expression.operands) intern_constant_records(operand, workspace);
  if (!is_pack(expression) || !std::ranges::all_of(expression.operands, &Expression::is_constant)) return;
  std::vector<Value> fields;
  fields.reserve(expression.operands.size());
  for (const Expression& field : expression.operands) fields.push_back(field.value);
  expression = Expression::constant(workspace.record_constant(std::move(fields)), Kind::Record);
}

// `max(a, b) < c` is a limit on each of a and b, which an index can serve. So is `c < min(a, b)`.
std::vector<Condition> with_extremes_opened(std::vector<Condition> conditions) {
  const auto may_repeat = [](const Condition& c) { return !any_part(c, is_host_call) && !any_part(c, needs_guard); };
  for (std::size_t c = 0; c < conditions.size();) {
    const auto side = conditions[c].left.op == Op::Max ? &Condition::left : &Condition::right;
    const Expression extreme = conditions[c].*side;
    if (conditions[c].comparison < Comparison::Less || extreme.op != (side == &Condition::left ? Op::Max : Op::Min) ||
        extreme.kind >= Kind::Float || !may_repeat(conditions[c])) {
      ++c;
      continue;
    }
    conditions[c].*side = extreme.operands[0];
    conditions.emplace_back(Condition(conditions[c])).*side = extreme.operands[1];
  }
  return conditions;
}

}  // namespace

Goal RuleLowering::flatten(const checked::Body& body) {
  Goal goal;
  for (const checked::Atom& atom : body.atoms) goal.atoms.push_back(flatten(atom, goal));
  for (const checked::Atom& atom : body.negations) goal.negations.push_back(flatten_negation(atom, goal));
  for (Condition condition : with_extremes_opened(body.conditions)) {
    keep_in_join(condition, goal);
    add_condition(
        {condition.comparison, prepare(std::move(condition.left), goal), prepare(std::move(condition.right), goal)},
        goal);
  }
  for (const checked::Aggregate& aggregate : body.aggregates) goal.aggregates.push_back(&aggregate);
  return goal;
}

Atom RuleLowering::flatten(const checked::Atom& atom, Body& body) {
  Atom flat{atom.relation, {}};
  flat.terms.reserve(atom.arguments.size());
  for (const Expression& argument : atom.arguments) flat.terms.push_back(flatten(argument, body));
  return flat;
}

Term RuleLowering::flatten(const Expression& expression, Body& body) {
  Expression prepared = prepare(expression, body);
  if (prepared.is_variable()) return Term::variable(prepared.value);
  if (prepared.is_constant()) return Term::constant(prepared.value);
  const VariableId name = fresh(prepared.kind);
  body.conditions.push_back(equality(variable(name), std::move(prepared)));
  return Term::variable(name);
}

Expression RuleLowering::prepare(Expression expression, Body& body) {
  intern_constant_records(expression, workspace_);
  keep_in_join(expression);
  hoist(expression, false, body);
  return expression;
}

// A host step gives one value for one row and never divides by zero, so what might do otherwise is taken out of it.
void RuleLowering::hoist(Expression& expression, bool inside_host_call, Body& body) {
  const bool stands_alone = is_generator(expression.op) || is_counter(expression) || is_risky_division(expression);
  const bool leaves = inside_host_call && stands_alone;
  const bool inside = is_host_call(expression) || (inside_host_call && !leaves);
  for (Expression& operand : expression.operands) hoist(operand, inside, body);
  if (!leaves) return;
  const Expression name = variable(fresh(expression.kind));
  body.conditions.push_back(equality(name, std::exchange(expression, name)));
}

bool RuleLowering::is_free(const Expression& expression) const {
  return expression.is_variable() && expression.value < occurrences_.size() && occurrences_[expression.value] == 1;
}

Atom RuleLowering::flatten_negation(const checked::Atom& atom, Body& body) {
  Atom negation{atom.relation, {}};
  const auto is_pattern = [](const Expression& e) { return is_pack(e) && !Variables::of(e).list().empty(); };
  if (std::ranges::none_of(atom.arguments, is_pattern)) {
    for (const Expression& e : atom.arguments) negation.terms.push_back(is_free(e) ? Term{} : flatten(e, body));
    return negation;
  }
  checked::Atom pattern{atom.relation};
  std::vector<VariableId> columns;
  for (const Expression& e : atom.arguments) pattern.arguments.push_back(open_pattern(e, columns, negation, body));
  Body source;
  source.atoms.push_back(flatten(pattern, source));
  unpack_records(source);
  const Atom head = new_relation("pattern", columns, source);
  emit(head, source);
  negation.relation = head.relation;
  return negation;
}

// Puts a new variable in each place that the rule fills, and has the negation fill that variable's column instead.
Expression RuleLowering::open_pattern(const Expression& argument, std::vector<VariableId>& columns, Atom& negation,
                                      Body& body) {
  if (argument.is_constant() || is_free(argument)) return argument;
  if (is_pack(argument)) {
    Expression pattern = argument;
    for (Expression& field : pattern.operands) field = open_pattern(field, columns, negation, body);
    return pattern;
  }
  negation.terms.push_back(flatten(argument, body));
  columns.push_back(fresh(argument.kind));
  return variable(columns.back());
}

// A record whose id is known is taken apart even where its fields are known too, since only building needs the host.
void RuleLowering::unpack_records(Body& body) {
  const auto has_pack = [](const Condition& condition) { return is_pack(condition.left) || is_pack(condition.right); };
  for (bool changed = std::ranges::any_of(body.conditions, has_pack); changed;) {
    changed = false;
    const Variables bound = bound_variables(body);
    for (Condition& condition : std::exchange(body.conditions, {})) {
      changed = unpack(std::move(condition), bound, body) || changed;
    }
  }
}

// Adds the condition to the body, or else what it amounts to.
bool RuleLowering::unpack(Condition condition, const Variables& bound, Body& body) {
  if (condition.comparison == Comparison::Equal && is_pack(condition.left)) std::swap(condition.left, condition.right);
  Expression& whole = condition.left;
  std::vector<Expression>& fields = condition.right.operands;
  const bool waits = whole.is_variable() && !bound.covers(whole);
  if (condition.comparison != Comparison::Equal || !is_pack(condition.right) || waits) {
    body.conditions.push_back(std::move(condition));
    return false;
  }
  if (is_pack(whole) && whole.operands.size() == fields.size()) {
    for (std::size_t i = 0; i < fields.size(); ++i) body.conditions.push_back(equality(whole.operands[i], fields[i]));
  } else if (is_pack(whole)) {
    // Two branches of one type. The variables get values only to stay bound.
    body.conditions.push_back(equality(small_number(0, Kind::Signed), small_number(1, Kind::Signed)));
    const Variables variables = Variables::of(condition);
    for (const VariableId id : variables.list()) {
      if (!bound.has(id))
        body.conditions.push_back(equality(variable(id), Expression::constant(0, variables_[id].kind)));
    }
  } else if (whole.is_variable() || whole.is_constant()) {
    std::vector<Kind> kinds;
    kinds.reserve(fields.size());
    for (const Expression& field : fields) kinds.push_back(field.kind);
    Atom atom{workspace_.mirror(kinds), {flatten(whole, body)}};
    for (const Expression& field : fields) atom.terms.push_back(flatten(field, body));
    body.atoms.push_back(std::move(atom));
  } else {
    whole = to_expression(flatten(whole, body), Kind::Record);
    body.conditions.push_back(std::move(condition));
  }
  return true;
}

}  // namespace xlog::lowering
