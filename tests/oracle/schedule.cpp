// Tests come first, then atoms, and only then whatever computes a variable.
// So an equality binds only what no atom can, and a division by zero never decides which rows are looked at.
#include "tests/oracle/schedule.hpp"

#include <algorithm>

namespace oracle {
namespace {

using Form = Literal::Form;

std::vector<Body> alternatives(const Body& body) {
  const auto choice = std::find_if(body.begin(), body.end(), [](const Literal& l) { return l.form == Form::Either; });
  if (choice == body.end()) return {body};
  std::vector<Body> result;
  for (Body alternative : choice->bodies) {
    alternative.insert(alternative.end(), body.begin(), choice);
    alternative.insert(alternative.end(), choice + 1, body.end());
    for (Body& flat : alternatives(alternative)) result.push_back(std::move(flat));
  }
  return result;
}

void add_variables(const Term& term, Variables& variables) {
  for_each_term(term, [&](const Term& part) {
    if (part.is_variable()) variables.insert(part.index);
  });
}

// Those of a literal that the rest of its body can see.
Variables visible_variables(const Literal& literal) {
  Variables variables;
  for (std::size_t i = 0; i < literal.terms.size(); ++i) {
    if (literal.form != Form::Aggregate || i != 1) add_variables(literal.terms[i], variables);
  }
  return variables;
}

class Scheduler {
 public:
  explicit Scheduler(Variables bound) : bound_(std::move(bound)) {}

  Schedule order(Body body, const std::vector<Term>& results) {
    for (const Literal& literal : body) visible_.merge(visible_variables(literal));
    Schedule steps;
    while (!body.empty()) {
      const auto next = std::max_element(body.begin(), body.end(),
                                         [&](const Literal& a, const Literal& b) { return urgency(a) < urgency(b); });
      if (urgency(*next) == 0) throw Stop{Verdict::Unbound};
      steps.push_back(take(*next));
      body.erase(next);
    }
    if (count_known(results) < results.size()) throw Stop{Verdict::Unbound};
    return steps;
  }

 private:
  std::size_t count_known(const std::vector<Term>& terms) const {
    return std::count_if(terms.begin(), terms.end(), [&](const Term& term) { return known(term); });
  }

  bool known(const Term& term) const {
    return term.is_variable() ? bound_.contains(term.index) : count_known(term.arguments) == term.arguments.size();
  }

  // Whether a value can be matched against it. A negation may bind only wildcards.
  bool matchable(const Term& term, bool binds) const {
    if (term.form == Term::Form::Wildcard || (binds && term.is_variable())) return true;
    return term.form == Term::Form::Build ? matchable(term.arguments, binds) : known(term);
  }

  bool matchable(const std::vector<Term>& terms, bool binds) const {
    return std::all_of(terms.begin(), terms.end(), [&](const Term& term) { return matchable(term, binds); });
  }

  bool has_outer_variables(const Literal& aggregate) const {
    const Variables own = visible_variables(aggregate);
    bool ready = true;
    for_each_term({aggregate}, [&](const Term& term) {
      if (term.is_variable() && visible_.contains(term.index) && !own.contains(term.index)) ready &= known(term);
    });
    return ready;
  }

  // Zero where the literal cannot run yet.
  std::size_t urgency(const Literal& literal) const {
    constexpr std::size_t test = 1000;
    const std::size_t given = count_known(literal.terms);
    const std::size_t missing = literal.terms.size() - given;
    if (literal.form == Form::Aggregate) return has_outer_variables(literal) ? 1 : 0;
    if (missing == 0) return test;
    switch (literal.form) {
      case Form::Atom: return matchable(literal.terms, true) ? 2 + given : 0;
      case Form::Negation: return matchable(literal.terms, false) ? test : 0;
      case Form::Compare:
        if (literal.name == "!=") return missing == 1 && matchable(literal.terms, false) ? test : 0;
        return literal.name == "=" && missing == 1 && matchable(literal.terms, true) ? 1 : 0;
      default: return missing == 1 && !known(literal.terms[0]) ? 1 : 0;
    }
  }

  Step take(const Literal& literal) {
    Step step{literal};
    std::vector<Term>& terms = step.literal.terms;
    if (literal.form == Form::Compare && !known(terms[1])) std::swap(terms[0], terms[1]);
    if (literal.form == Form::Aggregate) {
      step.inner = Scheduler(bound_).order(literal.bodies[0], {terms.begin() + 1, terms.end()});
    }
    for (std::size_t i = 0; i < terms.size(); ++i) {
      if (known(terms[i])) step.known.push_back(i);
    }
    for (const std::size_t variable : visible_variables(literal)) {
      if (bound_.insert(variable).second) step.fresh.insert(variable);
    }
    return step;
  }

  Variables bound_;
  Variables visible_;
};

}  // namespace

std::vector<Schedule> schedules(const Body& body, const std::vector<Term>& results) {
  std::vector<Schedule> result;
  for (Body& alternative : alternatives(body)) result.push_back(Scheduler({}).order(std::move(alternative), results));
  return result;
}

}  // namespace oracle
