// Every term is well typed, and no functor gets an argument on which it fails, apart from a divisor.
#include "tests/differential/terms.hpp"
#include <utility>

namespace oracle {

std::vector<Term> TermMaker::of_type(Type type) const {
  std::vector<Term> found = bound;
  std::erase_if(found, [&](const Term& term) { return term.type != type; });
  return found;
}

Term TermMaker::leaf(Type type) {
  const std::vector<Term> choices = of_type(type);
  return choices.empty() || random_.percent(12) ? constant(domain_.draw(random_, type)) : random_.pick(choices);
}

Term TermMaker::small(Type type, std::size_t low, std::size_t high) {
  return constant(Datum::integer(type, random_.between(low, high)));
}

Term TermMaker::expression(Type type, std::size_t depth) {
  if (depth == 0 || dialect_ == Dialect::Relational || random_.percent(15)) return leaf(type);
  --depth;
  if (is_compound(type)) return compound_expression(type, depth);
  if (type == Type::Symbol) return dialect_ == Dialect::Whole ? symbol_expression(depth) : leaf(type);
  if (dialect_ == Dialect::Whole && random_.percent(20)) return conversion(type, depth);
  if (type != Type::Unsigned && random_.percent(8)) return call("-", type, {expression(type, depth)});
  if (dialect_ == Dialect::Whole && random_.percent(10)) {
    const char* function = is_integer(type) ? "abs" : random_.one_of({"abs", "sqrt", "floor", "ceil", "round"});
    return call(function, type, {expression(type, depth)});
  }
  if (is_integer(type)) return integer_expression(type, depth);
  const char* name = random_.one_of({"+", "+", "-", "*", "/", "min", "max"});
  return call(name, type, {expression(type, depth), expression(type, depth)});
}

Term TermMaker::integer_expression(Type type, std::size_t depth) {
  if (random_.percent(25)) return quotient(type, depth);
  const char* name = random_.one_of({"+", "+", "-", "*", "min", "max"});
  if (dialect_ == Dialect::Whole && random_.percent(40)) {
    if (random_.percent(15)) return call(random_.one_of({"bnot", "lnot"}), type, {expression(type, depth)});
    if (random_.percent(10)) return call("^", type, {expression(type, depth), small(type, 0, 5)});
    name = random_.one_of({"band", "bor", "bxor", "bshl", "bshr", "bshru", "land", "lor", "lxor"});
  }
  return call(name, type, {expression(type, depth), random_.percent(35) ? small(type, 0, 3) : expression(type, depth)});
}

Term TermMaker::quotient(Type type, std::size_t depth) {
  Term divisor = type == Type::Number && random_.percent(20) ? constant(Datum::number(-1)) : small(type, 1, 4);
  if (const std::vector<Term> choices = of_type(type); may_fault && !choices.empty() && random_.percent(70)) {
    divisor = random_.pick(choices);
    if (random_.percent(60)) guards.push_back(compare(divisor, random_.one_of({"!=", ">"}), small(type, 0, 0)));
  }
  const char* name = random_.one_of({"/", "%"});
  return call(name, type, {expression(type, depth), divisor});
}

Term TermMaker::conversion(Type type, std::size_t depth) {
  if (type == Type::Unsigned) return call("to_unsigned", type, {expression(Type::Number, depth)});
  if (type == Type::Float) return call("to_float", type, {leaf(random_.one_of({Type::Number, Type::Unsigned}))});
  if (random_.percent(15)) return call("index_of", type, {expression(Type::Symbol, depth), separator()});
  if (random_.percent(40)) return call("strlen", type, {expression(Type::Symbol, depth)});
  if (random_.percent(30)) return call("to_number", type, {call("to_string", Type::Symbol, {leaf(type)})});
  return call("to_number", type, {expression(random_.one_of({Type::Unsigned, Type::Float}), depth)});
}

Term TermMaker::separator() { return constant(Datum::symbol(random_.one_of({"a", "b", "1", "ab", "aa"}))); }

Term TermMaker::symbol_expression(std::size_t depth) {
  constexpr Type type = Type::Symbol;
  if (random_.percent(10)) return call("replace", type, {expression(type, depth), separator(), leaf(type)});
  if (random_.percent(10)) {
    const Term padded =
        call("cat", type, {constant(Datum::symbol(" Az")), call("to_string", type, {leaf(Type::Number)})});
    return call(random_.one_of({"lower", "upper", "trim"}), type, {padded});
  }
  if (random_.percent(20)) return call("to_string", type, {expression(Type::Number, depth)});
  if (random_.percent(30)) {
    return call("substr", type, {expression(type, depth), small(Type::Number, 0, 1), small(Type::Number, 0, 3)});
  }
  const char* name = random_.one_of({"cat", "cat", "cat", "min", "max"});
  return call(name, type, {expression(type, depth), expression(type, depth)});
}

std::size_t TermMaker::constructor(Type type) {
  for (;;) {
    const std::size_t index = random_.below(constructors().size());
    if (constructors()[index].type == type && (!constructors()[index].fields.empty() || random_.percent(30)))
      return index;
  }
}

Term TermMaker::compound_expression(Type type, std::size_t depth) {
  const std::size_t index = constructor(type);
  std::vector<Term> fields;
  for (const Type field : constructors()[index].fields) {
    const bool would_grow = finite && field == type;
    fields.push_back(would_grow ? constant(domain_.draw(random_, field)) : expression(field, finite ? 0 : depth));
  }
  return build(index, std::move(fields));
}

Term TermMaker::value(Type type) {
  Term term = expression(type, random_.between(1, 2));
  if (!finite || term.form != Term::Form::Apply) return term;
  if (is_integer(type)) return call("%", type, {term, small(type, 2, 9)});
  if (type == Type::Symbol) return call("substr", type, {term, small(Type::Number, 0, 0), small(Type::Number, 2, 2)});
  return leaf(type);
}

Term TermMaker::pattern(Type type, std::vector<Term>* binds) {
  const std::size_t index = constructor(type);
  std::vector<Term> fields;
  for (const Type field : constructors()[index].fields) fields.push_back(argument(field, binds));
  return build(index, std::move(fields));
}

Term TermMaker::argument(Type type, std::vector<Term>* binds) {
  if (is_compound(type) && random_.percent(35)) return pattern(type, binds);
  if (random_.percent(14)) return any(type);
  if (random_.percent(4)) return constant(domain_.draw(random_, type));
  if (!of_type(type).empty() && random_.percent(binds == nullptr ? 90 : 35)) {
    return random_.percent(8) ? expression(type, 1) : leaf(type);
  }
  if (binds == nullptr) return any(type);
  if (!binds->empty() && binds->back().type == type && random_.percent(8)) return binds->back();
  return binds->emplace_back(fresh(type));
}

Literal TermMaker::condition() {
  const Term subject = bound.empty() ? small(Type::Number, 0, 3) : random_.pick(bound);
  const Type type = subject.type;
  if (is_compound(type) && random_.percent(40)) {
    const bool might_fault = std::exchange(may_fault, false);
    Term unlike = pattern(type, nullptr);
    may_fault = might_fault;
    return compare(subject, "!=", std::move(unlike));
  }
  if (is_compound(type)) return compare(subject, random_.one_of({"=", "!=", "!="}), expression(type, random_.below(2)));
  if (type == Type::Symbol && dialect_ == Dialect::Whole && random_.percent(40)) {
    if (random_.percent(50)) return compare(leaf(type), random_.one_of({"contains", "!contains"}), subject);
    const Term prefix = constant(Datum::symbol(random_.one_of({"a.*", "b.*", "1.*", ".*"})));
    return compare(prefix, random_.one_of({"match", "!match"}), subject);
  }
  const Term left = random_.percent(80) ? subject : expression(type, 1);
  const Term right = random_.percent(30) ? constant(domain_.draw(random_, type)) : expression(type, random_.below(2));
  return compare(left, random_.one_of({"=", "!=", "!=", "<", "<=", "!<=", ">", ">=", "!>"}), right);
}

}  // namespace oracle
