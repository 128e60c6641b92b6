// Runs a schedule one step at a time, and takes each step's bindings back before it tries the next.
#include "tests/oracle/matcher.hpp"

#include <algorithm>

#include "tests/oracle/aggregates.hpp"
#include "tests/oracle/functions.hpp"

namespace oracle {
namespace {

bool all_exist(const Row& row) {
  return std::all_of(row.begin(), row.end(), [](const Datum& datum) { return datum.exists(); });
}

// An aggregate over one atom ranges over its rows. Over more, or around another aggregate, it ranges over the bindings
// of the named variables and the wildcards inside its atoms' records, as in Soufflé.
Variables ignored_wildcards(const Body& body) {
  Variables wildcards;
  const auto count = [&](Literal::Form form) { return std::ranges::count(body, form, &Literal::form); };
  if (count(Literal::Form::Atom) < 2 && count(Literal::Form::Aggregate) == 0) return wildcards;
  for_each_term(body, [&](const Term& term) {
    if (term.form == Term::Form::Wildcard) wildcards.insert(term.index);
  });
  for (const Literal& literal : body) {
    if (literal.form != Literal::Form::Atom) continue;
    for_each_term(Body{literal}, [&](const Term& term) {
      if (term.form == Term::Form::Wildcard) wildcards.erase(term.index);
    });
    for (const Term& term : literal.terms) {
      if (term.form == Term::Form::Wildcard) wildcards.insert(term.index);
    }
  }
  return wildcards;
}

class Matcher {
 public:
  using Next = std::function<void()>;

  Matcher(Database& database, std::size_t variables) : database_(database), binding_(variables) {}

  const Row& binding() const { return binding_; }

  // The values of the terms from `first` on, for a binding that has met the whole body.
  Row results(const std::vector<Term>& terms, std::size_t first = 0) const {
    Row row = values(terms, first);
    if (faults_ > 0 || !all_exist(row)) throw Stop{Verdict::DivisionByZero};
    return row;
  }

  void run(const Schedule& steps, std::size_t position, const Next& done) {
    database_.spend(1);
    if (position == steps.size()) return done();
    const Step& step = steps[position];
    const auto next = [&] { run(steps, position + 1, done); };
    switch (step.literal.form) {
      case Literal::Form::Atom: return scan(step, next);
      case Literal::Form::Negation: return negate(step, next);
      case Literal::Form::Compare: return test(step, next);
      case Literal::Form::Aggregate: return summarise(step, next);
      default:
        for (const Datum& value : (step.literal.name == "split" ? split : range)(values(step.literal.terms, 1)))
          assign(step, value, next);
    }
  }

 private:
  Row values(const std::vector<Term>& terms, std::size_t first = 0) const {
    Row row;
    row.reserve(terms.size());
    for (std::size_t i = first; i < terms.size(); ++i) row.push_back(value(terms[i]));
    return row;
  }

  Datum value(const Term& term) const {
    if (term.is_variable()) return binding_[term.index];
    if (term.form == Term::Form::Constant) return term.constant;
    Row arguments = values(term.arguments);
    if (!all_exist(arguments)) return {};
    if (term.form == Term::Form::Fold) return arguments[0];
    if (term.form == Term::Form::Build) return Datum::compound(term.index, std::move(arguments));
    return compute(term.name, term.type, arguments);
  }

  bool unify(const Term& term, const Datum& datum) {
    if (term.form == Term::Form::Build)
      return term.index == datum.constructor() && unify(term.arguments, datum.fields());
    if (term.is_variable() && !binding_[term.index].exists()) binding_[term.index] = datum;
    return value(term) == datum;
  }

  bool unify(const std::vector<Term>& terms, const Row& row) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      if (!unify(terms[i], row[i])) return false;
    }
    return true;
  }

  void unbind(const Step& step) {
    for (const std::size_t variable : step.fresh) binding_[variable] = {};
  }

  void assign(const Step& step, const Datum& datum, const Next& next) {
    if (unify(step.literal.terms[0], datum)) next();
    unbind(step);
  }

  void scan(const Step& step, const Next& next) {
    Row key;
    for (const std::size_t column : step.known) key.push_back(value(step.literal.terms[column]));
    const std::vector<const Row*>& rows = database_.find(step.literal.relation, step.known, key);
    database_.spend(rows.size() / 4);
    for (const Row* row : rows) {
      if (unify(step.literal.terms, *row)) next();
      unbind(step);
    }
  }

  void negate(const Step& step, const Next& next) {
    bool found = false;
    scan(step, [&] { found = true; });
    if (!found) next();
  }

  // A condition without a value rules nothing out. Its fault counts if the binding meets the rest of the body.
  void test(const Step& step, const Next& next) {
    const Datum right = value(step.literal.terms[1]);
    if (step.literal.name == "!=" && !step.fresh.empty()) {
      const bool fits = unify(step.literal.terms[0], right);
      unbind(step);
      if (!fits) next();
      return;
    }
    if (right.exists() && !step.fresh.empty()) return assign(step, right, next);
    const Datum left = value(step.literal.terms[0]);
    if (left.exists() && right.exists()) {
      if (holds(step.literal.name, left, right)) next();
      return;
    }
    ++faults_;
    next();
    --faults_;
  }

  void summarise(const Step& step, const Next& next) {
    const std::vector<Term>& terms = step.literal.terms;
    std::vector<Row> matches;  // The target, then the witnesses.
    const Variables ignored = ignored_wildcards(step.literal.bodies[0]);
    RowSet seen;
    run(step.inner, 0, [&] {
      Row named = binding_;
      for (const std::size_t wildcard : ignored) named[wildcard] = {};
      if (seen.insert(std::move(named)).second) matches.push_back(values(terms, 1));
    });
    Row targets;
    for (const Row& row : matches) targets.push_back(row[0]);
    const Datum result = combine(step.literal.name, terms[0].type, std::move(targets));
    if (!result.exists()) return;
    if (terms.size() == 2) return assign(step, result, next);
    for (const Row& row : std::set<Row>(matches.begin(), matches.end())) {
      if (row[0] != result) continue;
      for (std::size_t i = 2; i < terms.size(); ++i) binding_[terms[i].index] = row[i - 1];
      assign(step, result, next);
    }
  }

  Database& database_;
  Row binding_;
  int faults_ = 0;
};

}  // namespace

void match(Database& database, const Body& body, const std::vector<Term>& results, const Visit& visit) {
  std::size_t variables = 0;
  for_each_term(body, [&](const Term& term) {
    if (term.is_variable()) variables = std::max(variables, term.index + 1);
  });
  for (const Schedule& schedule : schedules(body, results)) {
    database.spend(50);
    Matcher matcher(database, variables);
    matcher.run(schedule, 0, [&] { visit(matcher.binding(), matcher.results(results)); });
  }
}

}  // namespace oracle
