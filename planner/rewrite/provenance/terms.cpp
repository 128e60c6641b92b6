#include "planner/rewrite/provenance/terms.hpp"

#include "planner/ir/body.hpp"
#include "planner/rewrite/walk.hpp"

namespace xlog::why {
namespace {

void assign_type(const Schema& schema, const Expression& expression, TypeId type, std::vector<TypeId>& types) {
  if (expression.kind != Kind::Record || type == primitive_type(Kind::Record)) return;
  if (expression.is_variable()) types[expression.value] = type;
  if (expression.op != Op::Pack) return;
  const std::vector<TypeId> fields = lowering::field_types(schema, type, expression);
  for (std::size_t i = 0; i < fields.size(); ++i) assign_type(schema, expression.operands[i], fields[i], types);
}

}  // namespace

Arguments concatenated(Arguments first, const Arguments& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

void aggregate_last(checked::Rule& rule, std::size_t columns, checked::Function function) {
  rule.functions.assign(columns, checked::Function::None);
  rule.functions.push_back(function);
}

Arguments as_arguments(const checked::Rule& rule, const std::vector<VariableId>& variables) {
  Arguments arguments;
  arguments.reserve(variables.size());
  for (const VariableId id : variables) arguments.push_back(Expression::variable(id, rule.variables[id].kind));
  return arguments;
}

std::vector<TypeId> variable_types(const Schema& schema, const checked::Rule& rule, const ColumnsOf& columns_of) {
  std::vector<TypeId> types;
  types.reserve(rule.variables.size());
  for (const checked::Variable& variable : rule.variables) types.push_back(primitive_type(variable.kind));
  const auto from_atom = [&](const checked::Atom& atom) {
    for (std::size_t c = 0; c < atom.arguments.size(); ++c)
      assign_type(schema, atom.arguments[c], columns_of(atom.relation)[c].type, types);
  };
  lowering::for_each_atom(rule.body, from_atom);
  const auto from_equalities = [&](const checked::Body& body) {
    for (const Condition& c : body.conditions) {
      if (c.left.is_variable()) assign_type(schema, c.right, types[c.left.value], types);
      if (c.right.is_variable()) assign_type(schema, c.left, types[c.right.value], types);
    }
  };
  if (rule.functions.empty()) from_atom(rule.head);
  // A cast may give a variable two types. The first stays, so this ends.
  for (std::vector<TypeId> before; before != types;) {
    before = types;
    check::for_each_body(rule.body, from_equalities);
    for (std::size_t id = 0; id < types.size(); ++id) {
      if (before[id] != primitive_type(Kind::Record)) types[id] = before[id];
    }
  }
  return types;
}

}  // namespace xlog::why
