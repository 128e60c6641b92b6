// The oracle's form of a program with its facts. Nothing parses into it: tests build it, and print it for xlog.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "tests/oracle/datum.hpp"

namespace oracle {

struct Term {
  enum class Form {
    Variable,
    Wildcard,  // A variable that occurs once.
    Constant,
    Apply,  // `name` is the operator or functor as it is written.
    Build,  // `index` is the constructor.
    Fold,   // In a head: `name` is sum, mean, min, max, count or "count distinct".
  };

  Form form = Form::Constant;
  Type type = Type::None;
  std::size_t index = 0;  // Of a variable, within its rule.
  Datum constant;
  std::string name;
  std::vector<Term> arguments;

  bool is_fold() const { return form == Form::Fold; }
  bool is_variable() const { return form == Form::Variable || form == Form::Wildcard; }
};

Term variable(std::size_t index, Type type);
Term wildcard(std::size_t index, Type type);
Term constant(const Datum& datum);
Term call(const std::string& name, Type result, std::vector<Term> arguments);
Term build(std::size_t constructor, std::vector<Term> arguments);
Term fold(const std::string& function, Term argument);

struct Literal;
using Body = std::vector<Literal>;

struct Literal {
  enum class Form {
    Atom,
    Negation,
    Compare,    // `name` is a comparison, `contains` or `match`, or one of those two after a `!`.
    Aggregate,  // terms[0] = name terms[1] : { bodies[0] }, where the further terms are its witnesses.
    Range,      // terms[0] = range(the further terms), or split if that is the `name`
    Either,     // Any of the `bodies`.
  };

  Form form = Form::Atom;
  std::size_t relation = 0;
  std::string name;
  std::vector<Term> terms;
  std::vector<Body> bodies;

  bool reads_relation() const { return form == Form::Atom || form == Form::Negation; }
};

Literal atom(std::size_t relation, std::vector<Term> terms);
Literal negation(Literal atom);
Literal compare(Term left, const std::string& name, Term right);
Literal aggregate(Term result, const std::string& function, Term target, Body body);
Literal either(std::vector<Body> alternatives);

struct Rule {
  std::vector<Literal> heads;
  Body body;
  bool subsumes = false;  // heads[0] <= heads[1] :- body.
  std::string plan;       // A hint: the order of a `.plan`.
};

// What xlog is asked to tell of a relation.
enum class Report { Rows, Size, Nothing };

struct Relation {
  std::string name;
  std::vector<Type> columns;
  std::vector<Row> facts;
  bool facts_in_program = false;  // Or else in an input file.
  Report report = Report::Rows;
  bool equivalence = false;
  std::vector<std::vector<std::size_t>> choice_domains;
  std::size_t size_limit = 0;  // Zero means none.
  std::string hint;            // A qualifier that changes no result.
};

struct Program {
  std::vector<Relation> relations;
  std::vector<Rule> rules;
  // Ways to write it that change no result.
  bool in_component = false;
  bool names_types = false;
};

// [a][b] says that a is computed from b, in one step or more.
std::vector<std::vector<bool>> dependencies(const Program& program);

// A head that aggregates into the relation, or null.
const Literal* aggregating_head(const Program& program, std::size_t relation);
bool aggregates(const Literal& head);

// Each visits what is nested too.
void for_each_term(const Term& term, const std::function<void(const Term&)>& visit);
void for_each_term(const Body& body, const std::function<void(const Term&)>& visit);
void for_each_literal(const Body& body, const std::function<void(const Literal&)>& visit);
// Heads included.
void edit_literals(Rule& rule, const std::function<void(Literal&)>& edit);

}  // namespace oracle
