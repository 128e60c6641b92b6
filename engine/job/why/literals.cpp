#include "engine/job/why/literals.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>

#include "engine/base/value_printer.hpp"
#include "engine/base/wording.hpp"
#include "planner/ir/print.hpp"
#include "planner/rewrite/provenance/terms.hpp"
#include "planner/rewrite/walk.hpp"

namespace xlog::why {
namespace {

std::string quoted_symbol(std::string_view symbol) {
  std::string text = "\"";
  for (const char c : symbol)
    text += c == '"' || c == '\\' ? std::string{'\\', c} : c == '\t' ? "\\t" : printable({&c, 1});
  return text + '"';
}

}  // namespace

Literals::Literals(const Question& question, const Dictionary& dictionary, const checked::Rule& rule)
    : question_(question),
      schema_(question.wording.schema),
      dictionary_(dictionary),
      types_(variable_types(schema_, rule, [&](RelationId id) -> const std::vector<Attribute>& {
        return question.relations[id].columns;
      })) {
  for (const checked::Variable& variable : rule.variables)
    names_.push_back(variable.wildcard || variable.name.empty() ? "_" : variable.name);
}

std::string Literals::value_text(TypeId type, Value value) const {
  if (type == primitive_type(Kind::Record) && value != nil_record) return "[...]";
  TextBuffer out;
  try {
    ValuePrinter printer(schema_, dictionary_, Notation::QuotedSymbols);
    if (schema_.types[type].kind == Kind::Symbol) return quoted_symbol(printer.symbol(value));
    printer.print(type, value, out);
  } catch (const Unprintable&) {
    return fmt::format("as({}, {})", value, schema_.types[type].name);
  }
  return fmt::to_string(out);
}

TypeId Literals::type_of(const Expression& expression) const {
  return expression.is_variable() ? types_[expression.value] : primitive_type(expression.kind);
}

std::string Literals::text(const Expression& expression, TypeId type) const {
  if (expression.op == Op::Rank) return text(expression.operands[0], primitive_type(Kind::Symbol));
  if (expression.is_constant()) return value_text(type, expression.value);
  if (expression.op != Op::Pack) return to_string(question_.wording, expression, names_);
  const std::vector<TypeId> types = lowering::field_types(schema_, type, expression);
  std::vector<std::string> fields;
  fields.reserve(types.size());
  for (std::size_t i = 0; i < types.size(); ++i) fields.push_back(text(expression.operands[i], types[i]));
  const std::vector<Branch>& branches = schema_.types[type].branches;
  const auto branch = static_cast<std::size_t>(fields.empty() ? -1 : to_signed(expression.operands[0].value));
  if (branch >= branches.size()) return fmt::format("[{}]", fmt::join(fields, ", "));
  return fmt::format("${}({})", branches[branch].name, fmt::join(fields.begin() + 1, fields.end(), ", "));
}

std::string Literals::row(RelationId relation, std::span<const Value> values) const {
  checked::Atom fact{relation};
  for (const Value value : values) fact.arguments.push_back(Expression::constant(value, {}));
  return atom(fact);
}

std::string Literals::atom(const checked::Atom& atom) const {
  const Subject& subject = question_.relations[atom.relation];
  std::vector<std::string> arguments;
  arguments.reserve(atom.arguments.size());
  for (std::size_t c = 0; c < atom.arguments.size(); ++c)
    arguments.push_back(text(atom.arguments[c], subject.columns[c].type));
  return fmt::format("{}({})", subject.name, fmt::join(arguments, ", "));
}

std::string Literals::condition(const Condition& condition) const {
  constexpr std::array signs{"=", "!=", "<", "<="};
  if (condition.left.op == Op::Fits)
    return this->condition({Comparison::NotEqual, condition.left.operands[0], condition.left.operands[1]});
  const TypeId type = std::max(type_of(condition.left), type_of(condition.right));
  const auto side = [&](const Expression& e) { return text(e, e.kind == Kind::Record ? type : type_of(e)); };
  if (condition.left.op == Op::Less || condition.left.op == Op::LessEqual) return "!(" + side(condition.left) + ")";
  if (condition.left.op == Op::Match || condition.left.op == Op::Contains)
    return (to_signed(condition.right.value) == 0 ? "!" : "") + side(condition.left);
  return fmt::format("{} {} {}", side(condition.left), signs[static_cast<std::size_t>(condition.comparison)],
                     side(condition.right));
}

std::string Literals::aggregate(const checked::Aggregate& aggregate) const {
  constexpr std::array functions{"", "count", "count", "sum", "mean", "", "min", "max"};
  if (aggregate.function == checked::Function::Fold) {
    const Functor& functor = schema_.functors[aggregate.target.value];
    const std::vector<Expression>& operands = aggregate.target.operands;
    return fmt::format("@@{} {} : {}, {{ {} }}", functor.name, text(operands[1], functor.parameters[1]),
                       text(operands[0], functor.parameters[0]), fmt::join(body(aggregate.body), ", "));
  }
  const bool counts = aggregate.function == checked::Function::Count;
  const TypeId type = aggregate.target.kind == Kind::Record ? aggregate.record_type : type_of(aggregate.target);
  return fmt::format("{}{} : {{ {} }}", functions[static_cast<std::size_t>(aggregate.function)],
                     counts ? "" : " " + text(aggregate.target, type), fmt::join(body(aggregate.body), ", "));
}

// An aggregate stands where its result is used.
std::vector<std::string> Literals::body(const checked::Body& body) const {
  Literals spelled = *this;
  for (const checked::Aggregate& inner : body.aggregates) spelled.names_[inner.result] = spelled.aggregate(inner);
  std::vector<std::string> parts;
  parts.reserve(body.atoms.size());
  for (const checked::Atom& positive : body.atoms) parts.push_back(spelled.atom(positive));
  for (const checked::Atom& negated : body.negations) parts.push_back("!" + spelled.atom(negated));
  for (const Condition& test : body.conditions) parts.push_back(spelled.condition(test));
  return parts;
}

}  // namespace xlog::why
