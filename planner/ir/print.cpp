#include "planner/ir/print.hpp"

#include <fmt/format.h>

#include <array>
#include <string_view>

#include "planner/ir/body.hpp"
#include "planner/ir/expressions.hpp"

namespace xlog {
namespace {

using Names = std::span<const std::string>;

template <class Items, class Show>
std::string joined(const Items& items, const Show& show) {
  std::string text;
  for (const auto& item : items) text += (text.empty() ? "" : ", ") + show(item);
  return text;
}

std::string symbol_literal(std::string_view symbol) {
  std::string text = "\"";
  for (const char c : symbol) {
    const std::size_t escape = std::string_view("\"\\\n\t\r").find(c);
    text += escape == std::string_view::npos ? std::string(1, c) : std::string{'\\', "\"\\ntr"[escape]};
  }
  return text + '"';
}

std::string constant_text(const Schema& schema, Value value, Kind kind) {
  switch (kind) {
    case Kind::Signed: return std::to_string(to_signed(value));
    case Kind::Unsigned: return std::to_string(value);
    case Kind::Float: return fmt::format("{}", to_float(value));
    case Kind::Symbol:
      return value < schema.symbols.size() ? symbol_literal(schema.symbols[value]) : fmt::format("#{}", value);
    default: return value == nil_record ? "nil" : fmt::format("#{}", value);
  }
}

std::string variable_text(Value id, Names names) {
  return id < names.size() && !names[id].empty() ? names[id] : fmt::format("${}", id);
}

std::string_view infix(Op op) {
  switch (op) {
    case Op::SaturatingAdd:
    case Op::Add: return "+";
    case Op::SaturatingSubtract:
    case Op::Subtract: return "-";
    case Op::SaturatingMultiply:
    case Op::Multiply: return "*";
    case Op::Divide: return "/";
    case Op::Modulo: return "%";
    case Op::Power: return "^";
    case Op::BitAnd: return "band";
    case Op::BitOr: return "bor";
    case Op::BitXor: return "bxor";
    case Op::ShiftLeft: return "bshl";
    case Op::ShiftRight: return "bshr";
    case Op::ShiftRightUnsigned: return "bshru";
    case Op::LogicalAnd: return "land";
    case Op::LogicalOr: return "lor";
    case Op::LogicalXor: return "lxor";
    case Op::Less: return "<";
    case Op::LessEqual: return "<=";
    default: return "";
  }
}

std::string function_name(const Schema& schema, const Expression& call) {
  constexpr std::array kinds{"number", "unsigned", "float", "symbol", "record"};
  const std::string kind = kinds[static_cast<std::size_t>(call.kind)];
  switch (call.op) {
    case Op::Negate: return "-";
    case Op::Abs: return "abs";
    case Op::SquareRoot: return "sqrt";
    case Op::Exp: return "exp";
    case Op::Log: return "log";
    case Op::Sin: return "sin";
    case Op::Cos: return "cos";
    case Op::Floor: return "floor";
    case Op::Ceil: return "ceil";
    case Op::Round: return "round";
    case Op::Min:
    case Op::MinRecord:
    case Op::MinSymbol: return "min";
    case Op::Max:
    case Op::MaxRecord:
    case Op::MaxSymbol: return "max";
    case Op::BitNot: return "bnot";
    case Op::LogicalNot: return "lnot";
    case Op::Differs: return "differs";
    case Op::Convert:
    case Op::FromString: return "to_" + kind;
    case Op::Reinterpret32:
    case Op::Reinterpret: return "as_" + kind;
    case Op::Wrap32: return "wrap32";
    case Op::Rank: return "rank";
    case Op::Decode: return "decode";
    case Op::MakeSymbol:
    case Op::Concatenate: return "cat";
    case Op::Text: return "text";
    case Op::TextFrom: return "text_from";
    case Op::TextPrefix: return "text_prefix";
    case Op::TextEquals: return "same_text";
    case Op::TextContains: return "contains";
    case Op::TextLength:
    case Op::Length: return "strlen";
    case Op::Substring: return "substr";
    case Op::Lower: return "lower";
    case Op::Upper: return "upper";
    case Op::Trim: return "trim";
    case Op::Replace: return "replace";
    case Op::IndexOf: return "index_of";
    case Op::Split: return "split";
    case Op::Fits: return "fits";
    case Op::ToString: return "to_string";
    case Op::Contains: return "contains";
    case Op::Match: return "match";
    case Op::Range: return "range";
    case Op::Counter: return "autoinc";
    case Op::Fold: return "@@" + schema.functors[call.value].name;
    default: return "@" + schema.functors[call.value].name;
  }
}

// `aggregated` shows a head's columns inside their sum, min or max.
std::string atom_text(const Program& program, const Atom& atom, Names names, bool aggregated = false) {
  constexpr std::array aggregate_names{"", "sum", "min", "max"};
  const Relation& relation = program.relations[atom.relation];
  std::size_t next = 0;
  const auto show = [&](const Term& term) {
    const std::size_t column = next++;
    std::string text = "_";
    if (term.is_variable()) text = variable_text(term.value, names);
    if (term.is_constant()) text = constant_text(program.schema, term.value, program.kind(atom.relation, column));
    if (!aggregated || relation.aggregates.empty() || relation.aggregates[column] == Aggregate::None) return text;
    return fmt::format("{}({})", aggregate_names[static_cast<std::size_t>(relation.aggregates[column])], text);
  };
  return fmt::format("{}({})", relation.name, joined(atom.terms, show));
}

}  // namespace

std::string to_string(const Program& program, const Expression& expression, Names variables) {
  if (expression.is_variable()) return variable_text(expression.value, variables);
  if (expression.is_constant()) return constant_text(program.schema, expression.value, expression.kind);
  if (expression.op == Op::Any) return "_";
  const auto show = [&](const Expression& operand) { return to_string(program, operand, variables); };
  if (const std::string_view sign = infix(expression.op); !sign.empty()) {
    const auto side = [&](const Expression& e) { return infix(e.op).empty() ? show(e) : "(" + show(e) + ")"; };
    return fmt::format("{} {} {}", side(expression.operands[0]), sign, side(expression.operands[1]));
  }
  if (expression.op == Op::Pack || expression.op == Op::MakeRecord)
    return "[" + joined(expression.operands, show) + "]";
  return fmt::format("{}({})", function_name(program.schema, expression), joined(expression.operands, show));
}

namespace {

std::string range_text(const Program& program, const Rule& rule, const RangeAggregate& range,
                       std::vector<std::string> names) {
  Atom atom = rule.negations[range.negation];
  const auto name = [&](std::uint32_t column) {
    atom.terms[column] = Term::variable(names.size());
    return names.emplace_back("@" + program.relations[atom.relation].columns[column].name);
  };
  const auto show = [&](Term term) {
    return to_string(program, lowering::to_expression(term, program.kind(atom.relation, range.limited)), names);
  };
  std::string limits = name(range.limited);
  const std::string function =
      !range.column ? "count"
                    : std::array{"", "sum ", "min ", "max "}[static_cast<std::size_t>(range.how)] + name(*range.column);
  if (range.lower.term != Term{}) limits.insert(0, show(range.lower.term) + (range.lower.strict ? " < " : " <= "));
  if (range.upper.term != Term{}) limits += (range.upper.strict ? " < " : " <= ") + show(range.upper.term);
  return fmt::format("{} = {} : {{ {}, {} }}", show(range.result), function, atom_text(program, atom, names), limits);
}

}  // namespace

std::string to_string(const Program& program, const Rule& rule) {
  constexpr std::array signs{"=", "!=", "<", "<="};
  std::vector<std::string> names = rule.variables;
  const std::vector<std::uint32_t> occurrences = lowering::count_occurrences(rule);
  for (VariableId id = 0; id < names.size(); ++id) {
    if (names[id].empty() && occurrences[id] == 1) names[id] = "_";
  }
  std::vector<std::string> body;
  body.reserve(rule.atoms.size() + rule.negations.size() + rule.conditions.size());
  for (const Atom& atom : rule.atoms) body.push_back(atom_text(program, atom, names));
  for (std::size_t n = 0; n < rule.negations.size(); ++n) {
    const auto range = std::ranges::find(rule.ranges, n, &RangeAggregate::negation);
    body.push_back(range != rule.ranges.end() ? range_text(program, rule, *range, names)
                                              : "!" + atom_text(program, rule.negations[n], names));
  }
  for (const Condition& condition : rule.conditions) {
    body.push_back(fmt::format("{} {} {}", to_string(program, condition.left, names),
                               signs[static_cast<std::size_t>(condition.comparison)],
                               to_string(program, condition.right, names)));
  }
  return fmt::format("{}{}{}{}.", rule.erases ? "erase " : "", atom_text(program, rule.head, names, true),
                     body.empty() ? "" : " :- ", joined(body, [](const std::string& part) { return part; }));
}

std::string to_string(const Program& program, const HostStep& step) {
  const Relation& source = program.relations[step.source];
  if (step.action == HostStep::Action::Equivalence) return "classes of " + source.name;
  if (step.action == HostStep::Action::StrongComponents) return "strong components of " + source.name;
  if (step.action == HostStep::Action::Choose) return "choice from " + source.name;
  if (step.action == HostStep::Action::Lattice) return "least upper bounds of " + source.name;
  std::vector<std::string> names;
  names.reserve(source.arity());
  for (const Attribute& column : source.columns) names.push_back(column.name);
  return fmt::format("{} for each row of {}", to_string(program, step.expression, names), source.name);
}

std::string to_string(const Program& program) {
  std::vector<std::string> definitions(program.relations.size());
  for (const Rule& rule : program.rules) definitions[rule.head.relation] += "  " + to_string(program, rule) + "\n";
  std::string text;
  for (const Stratum& stratum : program.strata) {
    text += fmt::format("{}stratum{}{}\n", stratum.recursive ? "recursive " : "",
                        stratum.plain_rounds ? " in plain rounds" : "",
                        stratum.loop ? " for each " + program.relations[*stratum.loop].name : "");
    for (const auto& stage : stratum.stages) {
      for (const RelationId id : stage) {
        const Relation& relation = program.relations[id];
        if (relation.host) text += fmt::format("  {} = {}\n", relation.name, to_string(program, *relation.host));
        text += definitions[id].empty() && !relation.host ? "  " + relation.name + "\n" : definitions[id];
      }
    }
  }
  return text;
}

}  // namespace xlog
