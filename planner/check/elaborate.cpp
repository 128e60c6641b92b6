#include "planner/check/elaborate.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "planner/check/builtins.hpp"

namespace xlog::check {

using syntax::Form;
using syntax::Term;

namespace {

Expression signed_constant(std::int64_t number) { return Expression::constant(from_signed(number), Kind::Signed); }

Expression unary(Op op, Kind kind, Expression operand) {
  Expression result{op, kind};
  result.operands.push_back(std::move(operand));
  return result;
}

Expression reinterpreted(Expression operand, Kind kind) {
  return operand.kind == kind ? std::move(operand) : unary(Op::Reinterpret, kind, std::move(operand));
}

Expression converted(Expression operand, Kind kind) {
  if (operand.kind == kind) return operand;
  const Op op = kind == Kind::Symbol ? Op::ToString : operand.kind == Kind::Symbol ? Op::FromString : Op::Convert;
  return unary(op, kind, std::move(operand));
}

// Balanced, so that many operands do not make a deep tree.
Expression pairwise(Op op, std::span<Expression> operands, Value type = 0) {
  if (operands.size() == 1) return std::move(operands[0]);
  Expression result{op, operands[0].kind, type};
  result.operands.push_back(pairwise(op, operands.first(operands.size() / 2), type));
  result.operands.push_back(pairwise(op, operands.subspan(operands.size() / 2), type));
  return result;
}

Expression overload(Op op, Kind kind, std::vector<Expression> operands) {
  const bool on_symbols = kind == Kind::Symbol;
  switch (op) {
    case Op::Convert: return converted(std::move(operands[0]), kind);
    case Op::Min: return pairwise(on_symbols ? Op::MinSymbol : op, operands);
    case Op::Max: return pairwise(on_symbols ? Op::MaxSymbol : op, operands);
    case Op::Add: return {on_symbols ? Op::Concatenate : op, kind, 0, std::move(operands)};
    default: return {op, kind, 0, std::move(operands)};
  }
}

// `!(a < b)` is `b <= a`, but not for floats, where NaN fails both comparisons.
Condition comparison(std::string_view sign, bool negated, Expression left, Expression right) {
  if (sign == "=" || sign == "!=") {
    return {(sign == "=") != negated ? Comparison::Equal : Comparison::NotEqual, std::move(left), std::move(right)};
  }
  if (left.kind == Kind::Float && negated) {
    if (sign.starts_with('>')) std::swap(left, right);
    const Op op = sign.ends_with('=') ? Op::LessEqual : Op::Less;
    return {Comparison::Equal, {op, Kind::Signed, 0, {std::move(left), std::move(right)}}, signed_constant(0)};
  }
  if (left.kind == Kind::Symbol) {
    left = unary(Op::Rank, Kind::Unsigned, std::move(left));
    right = unary(Op::Rank, Kind::Unsigned, std::move(right));
  }
  if (sign.starts_with('>') != negated) std::swap(left, right);
  return {sign.ends_with('=') != negated ? Comparison::LessEqual : Comparison::Less, std::move(left), std::move(right)};
}

class Elaborator {
 public:
  Elaborator(const FlatRule& rule, const Variables& variables, const Typing& typing, Context& context)
      : rule_(rule), variables_(variables), typing_(typing), context_(context) {}

  checked::Rule run() {
    checked::Rule rule{.variables = variables_.list, .location = rule_.head.location};
    add_literals(rule_.body, rule.body);
    if (rule_.dominating != nullptr) rule.dominating = atom(*rule_.dominating, rule.body);
    rule.head = {rule_.referent(rule_.head), {}, rule_.head.location};
    for (const Term& argument : rule_.head.operands) {
      rule.functions.push_back(head_function(argument));
      rule.head.arguments.push_back(head_argument(argument, rule.functions.back(), rule.body));
    }
    const auto is_plain = [](checked::Function function) { return function == checked::Function::None; };
    if (std::ranges::all_of(rule.functions, is_plain)) rule.functions.clear();
    return rule;
  }

 private:
  Expression head_argument(const Term& argument, checked::Function function, checked::Body& body) {
    if (function == checked::Function::None) return value(argument, body);
    const Term& operand = argument.operands[0];
    if (function == checked::Function::Count && operand.form == Form::Wildcard) return signed_constant(1);
    if (function == checked::Function::Mean) return converted(value(operand, body), Kind::Float);
    return value(operand.form == Form::Distinct ? operand.operands[0] : operand, body);
  }

  void add_literals(const Conjunction& literals, checked::Body& body) {
    for (const auto& [term, negated] : literals) {
      if (term->form == Form::Atom) {
        (negated ? body.negations : body.atoms).push_back(atom(*term, body));
      } else if (term->form == Form::Constraint) {
        body.conditions.push_back(constraint(*term, negated, body));
      } else if ((term->form == Form::False) != negated) {
        body.conditions.push_back({Comparison::Equal, signed_constant(0), signed_constant(1)});
      }
    }
  }

  checked::Atom atom(const Term& term, checked::Body& body) {
    return {rule_.referent(term), values(term.operands, body), term.location};
  }

  Condition constraint(const Term& term, bool negated, checked::Body& body) {
    std::vector<Expression> sides = values(term.operands, body);
    if (term.text == (negated ? "=" : "!=") && replace_wildcards(sides[0]) + replace_wildcards(sides[1]) > 0)
      return {Comparison::Equal, {Op::Fits, Kind::Signed, 0, std::move(sides)}, signed_constant(0)};
    if (term.text != "match" && term.text != "contains") {
      return comparison(term.text, negated, std::move(sides[0]), std::move(sides[1]));
    }
    const Op op = term.text == "match" ? Op::Match : Op::Contains;
    return {Comparison::Equal, {op, Kind::Signed, 0, std::move(sides)}, signed_constant(negated ? 0 : 1)};
  }

  // Puts Op::Any for each `_` among the fields of a written record, and counts them.
  std::size_t replace_wildcards(Expression& record) const {
    if (record.op != Op::Pack) return 0;
    std::size_t count = 0;
    for (Expression& field : record.operands) {
      const bool is_wildcard = field.is_variable() && variables_.list[field.value].wildcard;
      if (is_wildcard) field = {Op::Any, field.kind};
      count += is_wildcard ? 1 : replace_wildcards(field);
    }
    return count;
  }

  std::vector<Expression> values(std::span<const Term> terms, checked::Body& body) {
    std::vector<Expression> result;
    result.reserve(terms.size());
    for (const Term& term : terms) result.push_back(value(term, body));
    return result;
  }

  // Aggregates within the term go to `body`.
  Expression value(const Term& term, checked::Body& body) {
    const Kind kind = typing_.at(&term).kind;
    switch (term.form) {
      case Form::Integer:
      case Form::Unsigned:
      case Form::Float: return Expression::constant(number(term, kind), kind);
      case Form::String: return Expression::constant(context_.constants.symbol(term.text), kind);
      case Form::Nil: return Expression::constant(nil_record, kind);
      case Form::Record:
      case Form::Branch: return record(term, body);
      case Form::Cast: return cast(term, body);
      case Form::Functor: {
        const Op op = builtins()[rule_.referent(term)].op;
        if (op == Op::Concatenate && term.operands.empty())
          return Expression::constant(context_.constants.symbol(""), kind);
        if (kind == Kind::Record && (op == Op::Min || op == Op::Max)) {
          std::vector<Expression> records = values(term.operands, body);
          return pairwise(op == Op::Min ? Op::MinRecord : Op::MaxRecord, records, compared_type(term.operands[0]));
        }
        return op == Op::Reinterpret ? cast(term, body) : overload(op, kind, values(term.operands, body));
      }
      case Form::UserFunctor: return call(term, std::nullopt, body);
      case Form::Aggregate: body.aggregates.push_back(aggregate(term, body)); [[fallthrough]];
      default: return Expression::variable(variables_.id(term), kind);
    }
  }

  // The type by which a value is ordered. A written record that has none gets one, from its fields.
  TypeId compared_type(const Term& term) {
    const auto& [kind, declared] = typing_.at(&term);
    if (kind != Kind::Record || declared) return declared.value_or(primitive_type(kind));
    if (term.form != Form::Record) {
      context_.diagnostics.error(
          term.location, "records are compared by their type, and nothing gives this one a type; name it with `as`");
      return unknown_type;
    }
    Type type{.name = "record", .kind = Kind::Record};
    for (const Term& field : term.operands) type.fields.push_back({"", compared_type(field)});
    context_.program.schema.types.push_back(std::move(type));
    return context_.program.schema.types.size() - 1;
  }

  bool is_enumeration(const Term& term) const {
    const std::optional<TypeId> type = typing_.at(&term).record_type;
    return type && context_.types[*type].is_enumeration();
  }

  bool is_cast(const Term& term) const {
    return term.form == Form::Cast ||
           (term.form == Form::Functor && builtins()[rule_.referent(term)].op == Op::Reinterpret);
  }

  bool is_stateful_call(const Term& term) const {
    return term.form == Form::UserFunctor && context_.program.schema.functors[rule_.referent(term)].stateful;
  }

  // A record is converted for a stateful functor by its type. So where one is cast on its way in, or the result is cast
  // to `record_result`, the call is to a copy of the declaration that has the record's own type there.
  Expression call(const Term& term, std::optional<TypeId> record_result, checked::Body& body) {
    std::vector<Functor>& functors = context_.program.schema.functors;
    Functor functor = functors[rule_.referent(term)];
    functor.result = record_result.value_or(functor.result);
    std::vector<Expression> arguments;
    for (std::size_t i = 0; i < term.operands.size(); ++i) {
      const Term* argument = &term.operands[i];
      for (const Term* inner = argument; functor.stateful && is_cast(*inner);) {
        inner = inner->operands.data();
        if (const std::optional<TypeId> record = typing_.at(inner).record_type) {
          functor.parameters[i] = *record;
          argument = inner;
        }
      }
      arguments.push_back(value(*argument, body));
    }
    const std::size_t index = std::ranges::find_if(functors,
                                                   [&](const Functor& other) {
                                                     return other.name == functor.name &&
                                                            other.parameters == functor.parameters &&
                                                            other.result == functor.result;
                                                   }) -
                              functors.begin();
    if (index == functors.size()) functors.push_back(functor);
    return {Op::Call, context_.types[functor.result].kind, index, std::move(arguments)};
  }

  // `as` and `ord`. The bits of an enumeration's branch are its index, which is one less than its record's id.
  Expression cast(const Term& term, checked::Body& body) {
    const std::optional<TypeId> record = typing_.at(&term).record_type;
    if (record && is_stateful_call(term.operands[0])) return call(term.operands[0], record, body);
    Expression operand = value(term.operands[0], body);
    const bool from_branch = is_enumeration(term.operands[0]);
    if (from_branch != is_enumeration(term)) {
      Expression bits = reinterpreted(std::move(operand), Kind::Signed);
      operand = {from_branch ? Op::Subtract : Op::Add, Kind::Signed, 0, {std::move(bits), signed_constant(1)}};
    }
    return reinterpreted(std::move(operand), typing_.at(&term).kind);
  }

  Value number(const Term& term, Kind kind) {
    const int word_size = context_.program.schema.word_size;
    if (const std::optional<Value> number = number_value(term, kind, word_size)) return *number;
    const char* advice = term.negative && kind == Kind::Unsigned ? "use a `number` column for values below zero"
                         : kind == Kind::Signed && number_value(term, Kind::Unsigned, word_size)
                             ? "it fits an `unsigned`"
                         : kind == Kind::Float ? "use a symbol to keep its digits"
                                               : "use a `float`, or a symbol to keep every digit";
    context_.diagnostics.error(term.location,
                               fmt::format("this constant is out of range for a {}-bit `{}`; {}", word_size,
                                           context_.types[primitive_type(kind)].name, advice));
    return 0;
  }

  Expression record(const Term& term, checked::Body& body) {
    std::vector<Expression> fields = values(term.operands, body);
    if (term.form == Form::Branch) {
      fields.insert(fields.begin(), signed_constant(context_.types.place(rule_.referent(term)).index));
    }
    if (!std::ranges::all_of(fields, &Expression::is_constant)) return {Op::Pack, Kind::Record, 0, std::move(fields)};
    std::vector<Value> constants(fields.size());
    std::ranges::transform(fields, constants.begin(), &Expression::value);
    return Expression::constant(context_.constants.record(constants), Kind::Record);
  }

  checked::Aggregate aggregate(const Term& term, checked::Body& outside) {
    checked::Aggregate result{
        .function = aggregate_function(term.text), .result = variables_.id(term), .location = term.location};
    add_literals(body_of(term), result.body);
    if (const Term* initial = initial_of(term)) {
      result.function = checked::Function::Fold;
      result.target = {Op::Fold,
                       typing_.at(&term).kind,
                       *context_.functors.find(functor_of(term), ""),
                       {value(*initial, outside), value(*target_of(term), result.body)}};
    } else if (const Term* target = target_of(term)) {
      result.target = converted(value(*target, result.body), typing_.at(&term).kind);  // `mean` takes floats.
      if (result.target.kind == Kind::Record) result.record_type = compared_type(*target);
    }
    if (term.text != "min" && term.text != "max") mark_ignored_wildcards(result);
    return result;
  }

  void mark_ignored_wildcards(checked::Aggregate& aggregate) {
    if (aggregate.body.atoms.size() < 2 && aggregate.body.aggregates.empty()) return;
    const auto mark = [&](VariableId id) {
      if (!variables_.list[id].wildcard) return;
      aggregate.ignores_wildcards = true;
      context_.diagnostics.warning(Warning::UncountedWildcard, variables_.list[id].location,
                                   "matches that differ only in this `_` count as one here, as in Soufflé; to count "
                                   "each, give it a name such as `_a`");
    };
    for (const checked::Atom& atom : aggregate.body.atoms) {
      for (const Expression& argument : atom.arguments) {
        if (argument.is_variable()) mark(argument.value);
      }
    }
  }

  const FlatRule& rule_;
  const Variables& variables_;
  const Typing& typing_;
  Context& context_;
};

}  // namespace

checked::Rule elaborate(const FlatRule& rule, const Variables& variables, const Typing& typing, Context& context) {
  return Elaborator(rule, variables, typing, context).run();
}

}  // namespace xlog::check
