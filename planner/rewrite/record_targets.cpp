// The min or max of a written record, in a body, is one aggregate for each field. Each ranges over the matches that
// reach the best values of the fields before it:
//
//   r(x, s) :- a(x), s = min [w, y] : { e(x, y, w) }.    becomes   min(x, min w) :- e(x, y, w).
//                                                                  min2(x, min y) :- e(x, y, w), min(x, w).
//                                                                  r(x, [w, y]) :- a(x), min(x, w), min2(x, y).
//
// A record that is not written out is compared on the host, as a lattice whose join is the better of two.
#include "planner/ir/expressions.hpp"
#include "planner/rewrite/rule_lowering.hpp"
#include "planner/rewrite/walk.hpp"

namespace xlog::lowering {

// Leaves only variables and constants in the target, at any depth of written records, and returns them in order.
std::vector<TargetField> RuleLowering::flatten_target(Expression& target, TypeId record_type, Body& body) {
  if (target.op != Op::Pack) {
    const Term value = flatten(target, body);
    target = to_expression(value, target.kind);
    return {{value, target.kind == Kind::Record ? record_type : primitive_type(target.kind)}};
  }
  const std::vector<TypeId> types = field_types(workspace_.program.schema, record_type, target);
  std::vector<TargetField> fields;
  for (std::size_t i = 0; i < types.size(); ++i)
    std::ranges::copy(flatten_target(target.operands[i], types[i], body), std::back_inserter(fields));
  return fields;
}

void RuleLowering::add_best_record(Goal& goal, const checked::Aggregate& aggregate, const Expression& target,
                                   const std::vector<TargetField>& fields, const Body& inner) {
  Body best = inner;
  for (const TargetField& field : fields) best.atoms.push_back(add_best_field(aggregate, field, best));
  if (aggregate.witnesses.empty()) {
    goal.atoms.insert(goal.atoms.end(), best.atoms.end() - std::ssize(fields), best.atoms.end());
  } else {
    Variables columns = Variables::of(aggregate.outer);
    columns.add(aggregate.witnesses);
    columns.add(target);
    goal.atoms.push_back(project("witnesses", columns.list(), best));
  }
  Expression record = prepare(target, goal);
  goal.conditions.push_back(equality(variable(aggregate.result), std::move(record)));
}

// The atom that holds where the field has the best value of its group.
Atom RuleLowering::add_best_field(const checked::Aggregate& aggregate, TargetField field, const Body& matches) {
  const bool is_min = aggregate.function == checked::Function::Min;
  const Kind kind = workspace_.program.schema.types[field.type].kind;
  std::vector<VariableId> columns = Variables::of(aggregate.outer).list();
  columns.push_back(fresh(kind));
  Atom values = new_relation(kind == Kind::Record ? "candidates" : is_min ? "min" : "max", columns, matches);
  values.terms.back() = field.value;
  if (kind != Kind::Record) {
    std::vector<Aggregate>& aggregates = workspace_.relation(values.relation).aggregates;
    aggregates.resize(columns.size(), Aggregate::None);
    aggregates.back() = is_min ? Aggregate::Min : Aggregate::Max;
  }
  emit(values, matches);
  if (kind != Kind::Record) return values;

  // The candidates of a group all come in one round, so no row of the lattice is ever replaced.
  columns.push_back(fresh(Kind::Unsigned));
  Atom bounds = new_relation("bounds", columns, {.atoms = {values}});
  const Expression join{is_min ? Op::MinRecord : Op::MaxRecord,
                        kind,
                        field.type,
                        {Expression::variable(0, kind), Expression::variable(1, kind)}};
  workspace_.relation(bounds.relation).host = {.action = HostStep::Action::Lattice,
                                               .source = values.relation,
                                               .expression = apply_to(Op::Pack, Kind::Record, {join}),
                                               .location = rule_.location,
                                               .origin = workspace_.origin_name(rule_.head.relation),
                                               .instance = rule_.instance};
  bounds.terms = std::move(values.terms);
  bounds.terms.push_back(Term::constant(1));
  return bounds;
}

}  // namespace xlog::lowering
