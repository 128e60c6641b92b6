#include "planner/check/inference.hpp"

#include <fmt/format.h>

#include "planner/check/unifier.hpp"

namespace xlog::check {

using syntax::Form;
using syntax::Term;

namespace {

using Slot = Unifier::Slot;

std::string subject(const Term& term) {
  if (term.form == Form::Variable) return fmt::format("`{}`", term.text);
  if (term.form == Form::Nil) return "`nil`";
  return term.form == Form::Functor || term.form == Form::Aggregate ? fmt::format("this `{}`", term.text)
                                                                    : "this value";
}

// How to get from the kinds that a value has to those that are needed.
std::string_view conversion_advice(Kinds have, Kinds need) {
  if ((have & ordered_kinds) == 0) return "";
  if ((need & only(Kind::Signed)) != 0) return "; convert it with `to_number`";
  if ((need & only(Kind::Unsigned)) != 0) return "; convert it with `to_unsigned`";
  if ((need & only(Kind::Float)) != 0) return "; convert it with `to_float`";
  return (need & only(Kind::Symbol)) != 0 ? "; convert it with `to_string`" : "";
}

class Inference {
 public:
  Inference(const FlatRule& rule, Variables& variables, const Context& context)
      : rule_(rule), variables_(variables), context_(context), unifier_(context.types) {
    // A variable's id is its slot.
    for (std::size_t i = 0; i < variables.list.size(); ++i) unifier_.of_kinds(all_kinds);
  }

  // A conflict is blamed on what comes later here, so atoms go first: they are what gives a variable its type.
  std::optional<Typing> run() {
    if (rule_.dominating != nullptr) check_atom(*rule_.dominating);
    check_body(rule_.body);
    check_head();
    for (const auto& [term, slot] : slots_) settle_cast(*term);
    for (const auto& [term, slot] : slots_) settle_constant(*term, slot);
    if (failed_) return std::nullopt;
    Typing typing;
    for (const auto& [term, slot] : slots_) typing[term] = {unifier_.kind(slot), unifier_.record_type(slot)};
    for (VariableId id = 0; id < variables_.list.size(); ++id) variables_.list[id].kind = unifier_.kind(id);
    return typing;
  }

 private:
  // Who needs a type, for the message: "column `part` of `whole`".
  struct Place {
    std::string_view role;
    std::string_view whole;
    std::string_view part;
  };

  void require(const Term& term, Slot have, Slot need, const Place& place) {
    if (unifier_.unify(have, need)) return;
    const std::string who = place.part.empty() ? fmt::format("{} `{}`", place.role, place.whole)
                                               : fmt::format("{} `{}` of `{}`", place.role, place.part, place.whole);
    const std::string had = unifier_.describe(have);
    const std::string needed = unifier_.describe(need);
    fail(term, had == needed ? fmt::format("type mismatch: the fields of {} do not fit {}", subject(term), who)
                             : fmt::format("type mismatch: {} is {}, but {} must be {}{}", subject(term), had, who,
                                           needed, conversion_advice(unifier_.kinds(have), unifier_.kinds(need))));
  }

  Slot expect_kinds(const Term& term, Kinds kinds, const Place& place) {
    const Slot slot = infer(term);
    require(term, slot, unifier_.of_kinds(kinds), place);
    return slot;
  }

  // Goes down into a written record, so that an error points to the field.
  void expect_type(const Term& term, TypeId id, const Place& place) {
    const Type& type = context_.types[id];
    if (term.form != Form::Record || type.fields.empty() || type.fields.size() != term.operands.size()) {
      return require(term, infer(term), unifier_.of_type(id), place);
    }
    slots_.emplace_back(&term, unifier_.of_type(id));
    expect_each(term.operands, type.fields, "field", type.name);
  }

  void expect_each(std::span<const Term> terms, const std::vector<Attribute>& attributes, std::string_view role,
                   std::string_view whole) {
    for (std::size_t i = 0; i < terms.size(); ++i)
      expect_type(terms[i], attributes[i].type, {role, whole, attributes[i].name});
  }

  const std::vector<Attribute>& columns(const Term& atom) const {
    return context_.program.relations[rule_.referent(atom)].columns;
  }

  void check_atom(const Term& atom) { expect_each(atom.operands, columns(atom), "column", atom.text); }

  void check_body(const Conjunction& body) {
    for (const Literal& literal : body) {
      if (literal.is_positive_atom()) check_atom(*literal.term);
    }
    for (const Literal& literal : body) {
      if (literal.term->form == Form::Constraint) check_constraint(*literal.term);
      if (literal.term->form == Form::Atom && literal.negated) check_atom(*literal.term);
    }
  }

  void check_constraint(const Term& constraint) {
    const std::string_view name = constraint.text;
    const bool on_text = name == "match" || name == "contains";
    const Kinds kinds = on_text ? only(Kind::Symbol) : name == "=" || name == "!=" ? all_kinds : ordered_kinds;
    const Slot left = expect_kinds(constraint.operands[0], kinds, {"an operand of", name});
    require(constraint.operands[1], infer(constraint.operands[1]), left, {"this side of", name});
  }

  void check_head() {
    using enum checked::Function;
    for (std::size_t i = 0; i < rule_.head.operands.size(); ++i) {
      const Term& argument = rule_.head.operands[i];
      const Attribute& column = columns(rule_.head)[i];
      const Place place{"column", rule_.head.text, column.name};
      const checked::Function function = head_function(argument);
      if (function == None) {
        expect_type(argument, column.type, place);
      } else if (function == Count || function == CountDistinct) {
        infer(function == Count ? argument.operands[0] : argument.operands[0].operands[0]);
        require(argument, unifier_.of_kinds(integer_kinds), unifier_.of_type(column.type), place);
      } else if (function == Mean) {
        infer_target(argument);
        require(argument, unifier_.of_kinds(only(Kind::Float)), unifier_.of_type(column.type), place);
      } else {
        require(argument, infer_target(argument), unifier_.of_type(column.type), place);
      }
    }
  }

  Slot infer(const Term& term) {
    const Slot slot = infer_form(term);
    slots_.emplace_back(&term, slot);
    return slot;
  }

  Slot infer_form(const Term& term) {
    switch (term.form) {
      case Form::Integer: return unifier_.of_kinds(numeric_kinds);
      case Form::Unsigned: return unifier_.of_kinds(only(Kind::Unsigned));
      case Form::Float: return unifier_.of_kinds(only(Kind::Float));
      case Form::String: return unifier_.of_kinds(only(Kind::Symbol));
      case Form::Nil: return unifier_.of_kinds(only(Kind::Record));
      case Form::Record: return infer_record(term);
      case Form::Branch: return infer_branch(term);
      case Form::Functor: return infer_builtin(term);
      case Form::UserFunctor: return infer_call(term);
      case Form::Aggregate: return infer_aggregate(term);
      case Form::Cast: cast_operands_[&term] = infer(term.operands[0]); return unifier_.of_type(rule_.referent(term));
      default: return variables_.id(term);
    }
  }

  Slot infer_record(const Term& term) {
    std::vector<Slot> fields;
    for (const Term& field : term.operands) fields.push_back(infer(field));
    return unifier_.of_fields(std::move(fields));
  }

  Slot infer_branch(const Term& term) {
    const BranchPlace place = context_.types.place(rule_.referent(term));
    expect_each(term.operands, context_.types.fields(place), "field", term.text);
    return unifier_.of_type(place.type);
  }

  Slot infer_builtin(const Term& term) {
    const Builtin& builtin = builtins()[rule_.referent(term)];
    const Slot result = unifier_.of_kinds(builtin.result ? only(*builtin.result) : builtin.operands);
    for (std::size_t i = 0; i < term.operands.size(); ++i) {
      const Slot need = builtin.result ? unifier_.of_kinds(builtin.operand(i)) : result;
      require(term.operands[i], infer(term.operands[i]), need, {"this operand of", term.text});
    }
    return result;
  }

  Slot infer_call(const Term& term) {
    const Functor& functor = context_.program.schema.functors[rule_.referent(term)];
    for (std::size_t i = 0; i < term.operands.size(); ++i) {
      expect_type(term.operands[i], functor.parameters[i], {"this argument of", term.text});
    }
    return unifier_.of_type(functor.result);
  }

  Slot infer_fold(const Term& term) {
    const Functor& functor = context_.program.schema.functors[*context_.functors.find(functor_of(term), "")];
    expect_type(*initial_of(term), functor.result, {"the initial value of", term.text});
    expect_type(*target_of(term), functor.parameters[1], {"the target of", term.text});
    return unifier_.of_type(functor.result);
  }

  Slot infer_target(const Term& aggregate) {
    const bool compares = aggregate.text == "min" || aggregate.text == "max";
    return expect_kinds(aggregate.operands[0], compares ? all_kinds : numeric_kinds, {"the target of", aggregate.text});
  }

  Slot infer_aggregate(const Term& term) {
    check_body(body_of(term));
    Slot result = term.text == "count"          ? unifier_.of_kinds(only(Kind::Signed))
                  : initial_of(term) != nullptr ? infer_fold(term)
                                                : infer_target(term);
    if (term.text == "mean") result = unifier_.of_kinds(only(Kind::Float));
    unifier_.unify(variables_.id(term), result);
    return result;
  }

  // What nothing else has decided takes the type that it is cast to, so as(1, float) is 1.0.
  void settle_cast(const Term& term) {
    if (term.form != Form::Cast) return;
    const Slot operand = cast_operands_.at(&term);
    const TypeId type = rule_.referent(term);
    const Term& written = term.operands[0];
    const bool is_constructor =
        written.form == Form::Record || written.form == Form::Branch || written.form == Form::Nil;
    const bool is_literal = written.form >= Form::Integer && written.form <= Form::String;
    const bool other_record = unifier_.record_type(operand).has_value();
    if (written.form == Form::Integer && context_.types[type].is_enumeration()) return;
    if (context_.types[type].kind == Kind::Record && (is_constructor || is_literal) && !other_record) {
      return require(written, operand, unifier_.of_type(type), {"the operand of", "as"});
    }
    unifier_.unify(operand, unifier_.of_type(type));
  }

  void settle_constant(const Term& term, Slot slot) {
    const std::optional<TypeId> type = unifier_.record_type(slot);
    if (term.form == Form::Nil && type && !context_.types[*type].branches.empty()) {
      fail(term, fmt::format("type mismatch: `nil` is a record, and `{}` has branches; use one of those",
                             context_.types[*type].name));
    }
    if (term.form != Form::Integer) return;
    if (term.negative) unifier_.unify(slot, unifier_.of_kinds(only(Kind::Signed) | only(Kind::Float)));
    if (!number_value(term, Kind::Signed, context_.program.schema.word_size) && !term.negative) {
      unifier_.unify(slot, unifier_.of_kinds(only(Kind::Unsigned)));
    }
  }

  void fail(const Term& term, std::string message) {
    context_.diagnostics.error(term.location, std::move(message));
    failed_ = true;
  }

  const FlatRule& rule_;
  Variables& variables_;
  const Context& context_;
  Unifier unifier_;
  std::vector<std::pair<const Term*, Slot>> slots_;
  std::unordered_map<const Term*, Slot> cast_operands_;
  bool failed_ = false;
};

}  // namespace

std::optional<Typing> infer_types(const FlatRule& rule, Variables& variables, const Context& context) {
  return Inference(rule, variables, context).run();
}

}  // namespace xlog::check
