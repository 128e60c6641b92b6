// A body grows in an order that binds each variable before its use. Callers shuffle it afterwards.
#include "tests/differential/rules.hpp"

#include <utility>

namespace oracle {
namespace {

class RuleMaker {
 public:
  RuleMaker(Random& random, const Domain& domain, Dialect dialect, const Program& program, const RuleRequest& request)
      : random_(random), dialect_(dialect), program_(program), request_(request), terms_(random, domain, dialect) {
    terms_.finite = !request.recursive.empty();
  }

  Rule make() {
    Rule rule;
    add_bindings(rule.body);
    // From here on a variable may lack a value, so no atom or aggregate may depend on it.
    terms_.may_fault = request_.may_fault;
    if (random_.percent(20)) rule.body.push_back(equality());
    add_conditions(rule.body);
    bind(witnesses_);  // A witness that the body named outside its aggregate might be bound there.
    for (const std::size_t relation : request_.heads) rule.heads.push_back(head(relation));
    rule.body.insert(rule.body.end(), terms_.guards.begin(), terms_.guards.end());
    return rule;
  }

 private:
  bool whole(std::size_t chance) { return dialect_ == Dialect::Whole && random_.percent(chance); }
  void bind(const std::vector<Term>& terms) { terms_.bound.insert(terms_.bound.end(), terms.begin(), terms.end()); }
  Term bind_fresh(Type type) { return terms_.bound.emplace_back(terms_.fresh(type)); }
  Type some_type() { return terms_.bound.empty() ? Type::Number : random_.pick(terms_.bound).type; }
  std::size_t complete_relation() { return random_.below(request_.complete); }

  std::size_t any_relation() {
    return !request_.recursive.empty() && random_.percent(30) ? random_.pick(request_.recursive) : complete_relation();
  }

  void add_bindings(Body& body) {
    body.push_back(binding_atom(request_.recursive.empty() ? complete_relation() : random_.pick(request_.recursive)));
    for (int more = random_.one_of({0, 0, 1, 1, 1, 2, 3}); more > 0; --more)
      body.push_back(binding_atom(any_relation()));
    if (random_.percent(15)) body.push_back(alternatives());
    if (whole(30)) add_unpacking(body);
    if (whole(10)) body.push_back(range_literal());
    while (random_.percent(18)) body.push_back(body_aggregate(0));
    if (random_.percent(15)) body.push_back(equality());
    if (random_.percent(10)) body.push_back(binding_atom(any_relation()));
  }

  void add_conditions(Body& body) {
    while (random_.percent(28)) body.push_back(terms_.condition());
    const bool may_fault = std::exchange(terms_.may_fault, false);
    while (random_.percent(20)) body.push_back(negation(make_atom(complete_relation(), nullptr)));
    terms_.may_fault = may_fault;
  }

  Literal make_atom(std::size_t relation, std::vector<Term>* binds) {
    Literal result = atom(relation, {});
    for (const Type type : program_.relations[relation].columns) result.terms.push_back(terms_.argument(type, binds));
    return result;
  }

  Literal binding_atom(std::size_t relation) {
    std::vector<Term> binds;
    Literal result = make_atom(relation, &binds);
    bind(binds);
    return result;
  }

  Literal equality() {
    Type type = some_type();
    if (is_compound(type)) type = Type::Number;  // Nothing would tell the record's type.
    Term value = terms_.value(type);
    return compare(bind_fresh(type), "=", std::move(value));
  }

  void add_unpacking(Body& body) {
    const Type type = some_type();
    if (!is_compound(type)) return;
    const Term subject = random_.pick(terms_.of_type(type));
    std::vector<Term> binds;
    body.push_back(compare(subject, "=", terms_.pattern(type, &binds)));
    bind(binds);
  }

  Literal range_literal() {
    if (!terms_.of_type(Type::Symbol).empty() && random_.percent(40)) {
      Literal result = {
          .form = Literal::Form::Range, .name = "split", .terms = {terms_.leaf(Type::Symbol), terms_.separator()}};
      result.terms.insert(result.terms.begin(), bind_fresh(Type::Symbol));
      return result;
    }
    const auto end = [&] { return call("%", Type::Number, {terms_.leaf(Type::Number), constant(Datum::number(5))}); };
    Literal result = {.form = Literal::Form::Range, .terms = {end(), end()}};
    if (random_.percent(40)) result.terms.push_back(constant(Datum::number(random_.one_of({1, 2, -1, -3}))));
    result.terms.insert(result.terms.begin(), bind_fresh(Type::Number));
    return result;
  }

  // Each alternative is a test, or each binds the same new variable.
  Literal alternatives() {
    const std::size_t relation = any_relation();
    const std::vector<Type>& columns = program_.relations[relation].columns;
    const bool binds = !columns.empty() && random_.percent(40);
    const Term shared = terms_.fresh(binds ? random_.pick(columns) : Type::Number);
    std::vector<Body> bodies(random_.between(2, 3));
    for (Body& body : bodies) {
      if (binds) {
        std::size_t column = 0;
        do column = random_.below(columns.size());
        while (columns[column] != shared.type);
        body.emplace_back(make_atom(relation, nullptr)).terms[column] = shared;
      } else {
        body.push_back(random_.percent(50) ? terms_.condition() : make_atom(any_relation(), nullptr));
      }
      if (random_.percent(40)) add_conditions(body);
    }
    if (binds) bind({shared});
    return either(std::move(bodies));
  }

  // A `nil` may leave a record without a type, and then nothing says how to compare it.
  static bool has_nil(const Datum& datum) {
    if (!is_compound(datum.type()) || datum.type() == Type::Shape) return false;
    return datum.fields().empty() || std::ranges::any_of(datum.fields(), has_nil);
  }

  Term aggregate_target(Type type) {
    for (;;) {
      Term target = terms_.expression(type, random_.below(2));
      bool is_typed = true;
      for_each_term(target, [&](const Term& part) {
        const bool is_nil = part.form == Term::Form::Build && part.type != Type::Shape && part.arguments.empty();
        is_typed = is_typed && !is_nil && !has_nil(part.constant);
      });
      if (is_typed) return target;
    }
  }

  std::string function_over(Type type) {
    if (dialect_ == Dialect::Relational) return random_.one_of({"min", "max"});
    if (random_.percent(30)) return "count";
    if (type == Type::Float && whole(30)) return "mean";
    return is_numeric(type) && random_.percent(50) ? "sum" : random_.one_of({"min", "max"});
  }

  // The target names only the aggregate's own variables.
  Literal body_aggregate(std::size_t nesting) {
    const std::vector<Term> outer = terms_.bound;
    Body body = {binding_atom(complete_relation())};
    while (random_.percent(30)) body.push_back(binding_atom(complete_relation()));
    const std::vector<Term> local(terms_.bound.begin() + std::ssize(outer), terms_.bound.end());
    if (nesting < 2 && whole(15)) body.push_back(body_aggregate(nesting + 1));
    add_conditions(body);
    terms_.bound.erase(terms_.bound.begin(), terms_.bound.begin() + std::ssize(outer));
    const Type type = some_type();
    const std::string function = is_compound(type) && nesting > 0 ? "count" : function_over(type);
    Term target = function == "count" ? constant(Datum::number(1)) : aggregate_target(type);
    terms_.bound = outer;
    const Type result_type = target.type;
    Literal result = aggregate(bind_fresh(result_type), function, std::move(target), std::move(body));
    const bool has_best = function == "min" || function == "max";
    if (has_best && nesting == 0 && request_.folds.empty() && !local.empty() && whole(50)) {
      result.terms.push_back(witnesses_.emplace_back(random_.pick(local)));
    }
    return result;
  }

  Literal head(std::size_t relation) {
    Literal result = atom(relation, {});
    for (const Type type : program_.relations[relation].columns) {
      const std::string function = request_.folds.empty() ? "" : request_.folds[result.terms.size()];
      Term term = random_.percent(function.empty() ? 15 : 40) ? terms_.value(type) : terms_.leaf(type);
      if (function.starts_with("count")) term = counted(function);
      result.terms.push_back(function.empty() ? term : fold(function, term));
    }
    return result;
  }

  // All the rules of a relation count distinct values of one type. Without a variable to count, the rule is unbound
  // and the program is dropped.
  Term counted(const std::string& function) {
    const std::vector<Term> choices = function == "count" ? terms_.bound : terms_.of_type(first_type());
    return choices.empty() ? terms_.fresh(Type::Number) : random_.pick(choices);
  }

  Type first_type() const {
    const std::vector<Type>& columns = program_.relations[0].columns;
    return columns.empty() ? Type::Number : columns[0];
  }

  Random& random_;
  Dialect dialect_;
  const Program& program_;
  const RuleRequest& request_;
  TermMaker terms_;
  std::vector<Term> witnesses_;
};

}  // namespace

Rule random_rule(Random& random, const Domain& domain, Dialect dialect, const Program& program,
                 const RuleRequest& request) {
  return RuleMaker(random, domain, dialect, program, request).make();
}

}  // namespace oracle
