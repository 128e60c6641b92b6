#include "planner/check/resolve.hpp"

#include <fmt/format.h>

#include "parser/limits.hpp"
#include "parser/suggest.hpp"
#include "planner/check/builtins.hpp"

namespace xlog::check {

using syntax::Form;
using syntax::Term;

namespace {

class Resolver {
 public:
  Resolver(const Scope& scope, Context& context) : scope_(scope), context_(context) {}

  std::optional<Referents> resolve(const syntax::Clause& clause) {
    for (const Term& head : clause.heads) {
      if (!scope_.overridden.contains(head.text)) resolve_head(head, clause.dominating == nullptr);
    }
    if (clause.dominating != nullptr) resolve_all(*clause.dominating);
    if (clause.body != nullptr) resolve_all(*clause.body);
    return failed_ ? std::nullopt : std::optional(std::move(referents_));
  }

  std::optional<Referents> resolve(const Term& value) {
    resolve_all(value);
    return failed_ ? std::nullopt : std::optional(std::move(referents_));
  }

 private:
  void resolve_head(const Term& head, bool may_aggregate) {
    resolve_atom(head);
    for (const Term& argument : head.operands) {
      const checked::Function function = may_aggregate ? head_function(argument) : checked::Function::None;
      if (function == checked::Function::None) {
        resolve_all(argument);
      } else if (function == checked::Function::Count) {
        resolve_counted(argument.operands[0]);
      } else {
        resolve_all(function == checked::Function::CountDistinct ? argument.operands[0].operands[0]
                                                                 : argument.operands[0]);
      }
    }
  }

  void resolve_counted(const Term& term) {
    resolve_all(term);
    if (term.form == Form::Variable || term.form == Form::Wildcard) return;
    fail(term, "`count` takes a variable of the body, and counts the matches; to add values up, use `sum`");
  }

  void resolve_all(const Term& root) {
    root.walk([&](const Term& term) {
      switch (term.form) {
        case Form::Atom: return resolve_atom(term);
        case Form::Branch: return resolve_branch(term);
        case Form::Functor: return resolve_builtin(term);
        case Form::UserFunctor: return resolve_functor(term);
        case Form::Aggregate: return resolve_aggregate(term);
        case Form::Cast: return resolve_cast(term);
        case Form::Wildcard: referents_[&term] = ++unnamed_; return;
        case Form::String: context_.constants.symbol(term.text); return;  // `ord` follows the order of the text.
        case Form::Distinct: return fail(term, "`distinct` belongs in a rule's head, as in `count(distinct x)`");
        default: return;
      }
    });
  }

  std::optional<std::uint32_t> look_up(const NameTable& table, const Term& term) {
    const std::optional<std::uint32_t> id = table.use({term.text, term.location}, scope_.prefix);
    if (id) referents_[&term] = *id;
    failed_ = failed_ || !id;
    return id;
  }

  void check_arity(const Term& term, std::string_view sigil, const std::vector<Attribute>& attributes) {
    if (term.operands.size() == attributes.size()) return;
    std::string names;
    for (const Attribute& attribute : attributes) names += (names.empty() ? "" : ", ") + attribute.name;
    fail(term, fmt::format("`{}{}({})` takes {}, but is given {}", sigil, term.text, names,
                           counted(attributes.size(), "argument"), term.operands.size()));
  }

  void resolve_atom(const Term& term) {
    const auto relation = look_up(context_.relations, term);
    if (relation) check_arity(term, "", context_.program.relations[*relation].columns);
  }

  void resolve_branch(const Term& term) {
    const auto branch = look_up(context_.types.branch_names(), term);
    if (branch) check_arity(term, "$", context_.types.fields(context_.types.place(*branch)));
  }

  void resolve_cast(const Term& term) {
    referents_[&term] = context_.types.use({term.text, term.location}, scope_);
    failed_ = failed_ || referents_[&term] == unknown_type;
  }

  void resolve_functor(const Term& term) {
    const auto functor = look_up(context_.functors, term);
    if (!functor) return;
    const std::size_t arity = context_.program.schema.functors[*functor].parameters.size();
    if (term.operands.size() != arity) {
      fail(term,
           fmt::format("`@{}` takes {}, but is given {}", term.text, counted(arity, "argument"), term.operands.size()));
    }
  }

  void resolve_builtin(const Term& term) {
    const Builtin* namesake = nullptr;
    for (const Builtin& builtin : builtins()) {
      if (builtin.name != term.text) continue;
      namesake = &builtin;
      if (term.operands.size() < builtin.least_operands || term.operands.size() > builtin.most_operands) continue;
      referents_[&term] = &builtin - builtins().data();
      return;
    }
    fail(term, describe_bad_call(term, namesake));
  }

  std::string describe_bad_call(const Term& term, const Builtin* namesake) const {
    const checked::Function function = aggregate_function(term.text);
    if (function != checked::Function::None) {
      const std::string body_form = fmt::format(
          "`n = {} : {{ a(x) }}`", function == checked::Function::Count ? "count" : fmt::format("{} x", term.text));
      return fmt::format("`{}(x)` must be a whole argument of a rule's head; elsewhere, write {}", term.text,
                         body_form);
    }
    if (namesake != nullptr) {
      const bool exact = namesake->least_operands == namesake->most_operands;
      const bool too_few = term.operands.size() < namesake->least_operands;
      return fmt::format("`{}` takes {}{}, but is given {}", term.text,
                         exact     ? ""
                         : too_few ? "at least "
                                   : "at most ",
                         counted(too_few ? namesake->least_operands : namesake->most_operands, "argument"),
                         term.operands.size());
    }
    return fmt::format("there is no built-in functor `{}`{}", term.text, functor_hint(term.text));
  }

  std::string functor_hint(std::string_view name) const {
    if (context_.functors.find(name, "")) return fmt::format("; call a declared one as `@{}(...)`", name);
    if (context_.types.branch_names().find(name, scope_.prefix))
      return fmt::format("; a branch is written `${}(...)`", name);
    if (context_.relations.find(name, scope_.prefix)) return "; a relation is no value, so join it through a variable";
    std::vector<std::string_view> names;
    for (const Builtin& builtin : builtins()) names.push_back(builtin.name);
    return did_you_mean(name, names, "; declare your own with `.functor`, and call it with `@`");
  }

  void resolve_user_aggregate(const Term& term) {
    const std::optional<std::uint32_t> id = context_.functors.use({functor_of(term), term.location}, "");
    failed_ = failed_ || !id;
    if (!id) return;
    const Functor& functor = context_.program.schema.functors[*id];
    const auto kind = [&](TypeId type) { return context_.types[type].kind; };
    const bool fits = functor.parameters.size() == 2 && kind(functor.parameters[0]) == kind(functor.result) &&
                      (kind(functor.result) != Kind::Record || functor.parameters[0] == functor.result);
    if (fits) return;
    fail(term, fmt::format("to aggregate, `{0}` must take the result so far and the next value, as in "
                           "`.functor {0}(a: T, b: U): T stateful`",
                           functor.name));
  }

  void resolve_aggregate(const Term& term) {
    referents_[&term] = ++unnamed_;
    if (initial_of(term) != nullptr) resolve_user_aggregate(term);
    const Growth size = growth(term.operands.back());
    if (size.alternatives > 1) {
      fail(term, "the body of an aggregate cannot have alternatives; put them in a relation of their own");
    } else if (size.longest > limits::body_literals) {
      fail(term, fmt::format("this aggregate has more than {} conditions; split it", limits::body_literals));
    }
  }

  void fail(const Term& term, std::string message) {
    context_.diagnostics.error(term.location, std::move(message));
    failed_ = true;
  }

  const Scope& scope_;
  Context& context_;
  Referents referents_;
  std::uint32_t unnamed_ = 0;
  bool failed_ = false;
};

}  // namespace

std::optional<Referents> resolve(const syntax::Clause& clause, const Scope& scope, Context& context) {
  return Resolver(scope, context).resolve(clause);
}

std::optional<Referents> resolve_value(const Term& value, const Scope& scope, Context& context) {
  return Resolver(scope, context).resolve(value);
}

}  // namespace xlog::check
