#include "planner/ir/order_dependence.hpp"

#include "planner/ir/body.hpp"
#include "planner/ir/expressions.hpp"

namespace xlog {
namespace {

using namespace lowering;

// Which ways a value can move when the aggregates that it is computed from improve.
using Trend = unsigned;
constexpr Trend flat = 0;
constexpr Trend down = 1;
constexpr Trend up = 2;
constexpr Trend any_way = down | up;

Trend reversed(Trend trend) { return (trend & down) << 1 | (trend & up) >> 1; }
Trend improving(Aggregate aggregate) {
  return aggregate == Aggregate::None ? flat : aggregate == Aggregate::Min ? down : up;
}

bool is_positive_constant(const Expression& e) { return e.is_constant() && e.value > small_number(0, e.kind).value; }

Trend trend_of(const Expression& expression, const std::vector<Trend>& variables) {
  if (expression.is_variable()) return variables[expression.value];
  if (expression.is_constant()) return flat;
  if (is_id_maker(expression)) {
    const auto moves = [&](const Expression& operand) { return trend_of(operand, variables) != flat; };
    return std::ranges::any_of(expression.operands, moves) ? any_way : flat;
  }
  const Trend first = trend_of(expression.operands[0], variables);
  const Trend second = expression.operands.size() > 1 ? trend_of(expression.operands[1], variables) : flat;
  switch (expression.op) {
    case Op::Add:
    case Op::SaturatingAdd:
    case Op::Min:
    case Op::Max:
    case Op::Rank: return first | second;
    case Op::SaturatingSubtract:
    case Op::Subtract: return first | reversed(second);
    case Op::Negate: return expression.kind == Kind::Unsigned && first != flat ? any_way : reversed(first);
    case Op::Multiply:
    case Op::SaturatingMultiply:
      if (is_positive_constant(expression.operands[0])) return second;
      [[fallthrough]];
    case Op::Divide:
      if (is_positive_constant(expression.operands[1])) return first;
      [[fallthrough]];
    default: return (first | second) == flat ? flat : any_way;
  }
}

// Gives each variable that an equality defines its trend, and returns the other conditions.
std::vector<Condition> follow_definitions(const Rule& rule, std::vector<Trend>& trends) {
  Variables bound = Variables::of(rule.atoms);
  const auto define = [&](const Expression& name, const Expression& value) {
    if (!name.is_variable() || bound.covers(name) || !bound.covers(value)) return false;
    trends[name.value] = trend_of(value, trends);
    bound.add(name);
    return true;
  };
  std::vector<Condition> filters = rule.conditions;
  while (std::erase_if(filters, [&](const Condition& c) {
           return c.comparison == Comparison::Equal && (define(c.left, c.right) || define(c.right, c.left));
         }) > 0) {
  }
  return filters;
}

}  // namespace

bool is_monotone(const Program& program, const Rule& rule, const std::function<bool(RelationId)>& recursive) {
  std::vector<Trend> trends(rule.variables.size());
  std::vector<std::uint32_t> lookups(rule.variables.size());
  for_each_variable(rule.atoms, [&](VariableId id) { ++lookups[id]; });
  for (const Atom& atom : rule.atoms) {
    if (!recursive(atom.relation)) continue;
    const std::vector<Aggregate>& aggregates = program.relations[atom.relation].aggregates;
    for (std::size_t column = 0; column < aggregates.size(); ++column) {
      const Term term = atom.terms[column];
      if (aggregates[column] == Aggregate::None) continue;
      if (!term.is_variable() || lookups[term.id()] > 1) return false;
      trends[term.id()] = improving(aggregates[column]);
    }
  }

  bool monotone = true;
  for (const Condition& filter : follow_definitions(rule, trends)) {
    const Trend left = trend_of(filter.left, trends);
    const Trend right = trend_of(filter.right, trends);
    const Trend harmful = filter.comparison >= Comparison::Less ? (left | reversed(right)) & up : left | right;
    monotone = monotone && harmful == flat;
  }
  for_each_variable(rule.negations, [&](VariableId id) { monotone = monotone && trends[id] == flat; });
  const std::vector<Aggregate>& aggregates = program.relations[rule.head.relation].aggregates;
  for (std::size_t column = 0; column < rule.head.terms.size(); ++column) {
    const Term term = rule.head.terms[column];
    const Trend allowed = aggregates.empty() ? flat : improving(aggregates[column]);
    monotone = monotone && (!term.is_variable() || (trends[term.id()] & ~allowed) == flat);
  }
  return monotone;
}

namespace {

// A stateful functor is handed ids, and a user-defined aggregate sees the order of its matches.
bool reveals_id(const Schema& schema, const Expression& e) {
  const auto is_id = [](const Expression& operand) { return operand.kind >= Kind::Symbol; };
  if (e.op == Op::Call) return schema.functors[e.value].stateful && std::ranges::any_of(e.operands, is_id);
  return is_counter(e) || e.op == Op::Fold || (e.op == Op::Reinterpret && (is_id(e) || is_id(e.operands[0])));
}

bool depends_on_order(const Relation& relation, bool ids_matter) {
  if (relation.size_limit || relation.grows) return true;
  // An auxiliary aggregate is read as soon as its stage has run, and is right only then.
  if (!relation.host) return relation.auxiliary && !relation.stands_in && !relation.aggregates.empty();
  const HostStep& step = *relation.host;
  if (step.action != HostStep::Action::Evaluate) return step.action != HostStep::Action::Equivalence;
  return any_part(step.expression, [&](const Expression& part) {
    return is_counter(part) || part.op == Op::Fold || (ids_matter && is_host_call(part) && part.kind >= Kind::Symbol);
  });
}

}  // namespace

bool reveals_ids(const Schema& schema, const Expression& expression, Kind kind) {
  return any_part(expression, [&](const Expression& e) {
    if (e.op == Op::Reinterpret) return e.kind == kind || e.operands[0].kind == kind;
    const bool passes_record = e.op == Op::Call && std::ranges::count(e.operands, Kind::Record, &Expression::kind) != 0;
    return reveals_id(schema, e) || (passes_record && kind == Kind::Record);
  });
}

bool observes_ids(const Program& program) {
  const auto reveals = [&](const Expression& e) { return reveals_id(program.schema, e); };
  const auto in_rule = [&](const Rule& rule) {
    return std::ranges::any_of(rule.conditions, [&](const Condition& c) { return any_part(c, reveals); });
  };
  const auto in_step = [&](const Relation& r) { return r.host && any_part(r.host->expression, reveals); };
  return std::ranges::any_of(program.rules, in_rule) || std::ranges::any_of(program.relations, in_step);
}

bool forges_ids(const Expression& expression) {
  return any_part(expression, [](const Expression& e) {
    return e.op == Op::Call ? e.kind == Kind::Record
                            : e.op == Op::Reinterpret && e.kind >= Kind::Symbol && e.operands[0].kind != e.kind;
  });
}

bool forges_ids(const Program& program) {
  const auto in_rule = [](const Rule& rule) {
    return std::ranges::any_of(rule.conditions,
                               [](const Condition& c) { return forges_ids(c.left) || forges_ids(c.right); });
  };
  const auto in_step = [](const Relation& relation) { return relation.host && forges_ids(relation.host->expression); };
  return std::ranges::any_of(program.rules, in_rule) || std::ranges::any_of(program.relations, in_step);
}

void mark_plain_rounds(Program& program) {
  const bool ids_matter = observes_ids(program);
  std::vector<std::size_t> stratum_of(program.relations.size(), SIZE_MAX);
  std::vector<bool> has_aggregate(program.strata.size());
  for (std::size_t index = 0; index < program.strata.size(); ++index) {
    Stratum& stratum = program.strata[index];
    for (const auto& stage : stratum.stages) {
      for (const RelationId id : stage) {
        stratum_of[id] = index;
        if (!stratum.recursive) continue;
        if (!program.relations[id].aggregates.empty()) has_aggregate[index] = true;
        if (depends_on_order(program.relations[id], ids_matter)) stratum.plain_rounds = true;
      }
    }
  }
  for (const Rule& rule : program.rules) {
    const std::size_t index = stratum_of[rule.head.relation];
    if (index == SIZE_MAX) continue;
    if (rule.erases ||
        (has_aggregate[index] && !is_monotone(program, rule, [&](RelationId id) { return stratum_of[id] == index; }))) {
      program.strata[index].plain_rounds = true;
    }
  }
}

}  // namespace xlog
