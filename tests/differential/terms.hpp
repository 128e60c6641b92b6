// Random terms over the variables that a rule has bound so far.
#pragma once

#include <vector>

#include "tests/differential/programs.hpp"
#include "tests/differential/values.hpp"

namespace oracle {

class TermMaker {
 public:
  TermMaker(Random& random, const Domain& domain, Dialect dialect)
      : random_(random), domain_(domain), dialect_(dialect) {}

  // A new variable, which is not yet in `bound`.
  Term fresh(Type type) { return variable(variables_++, type); }
  Term any(Type type) { return wildcard(variables_++, type); }
  // The bound variables of a type.
  std::vector<Term> of_type(Type type) const;

  // A bound variable or a constant.
  Term leaf(Type type);
  Term expression(Type type, std::size_t depth);
  // An expression, which where `finite` is set has only so many values however often it is fed its own.
  Term value(Type type);
  // An atom's argument. Its new variables go to `binds`. Where that is null it has none.
  Term argument(Type type, std::vector<Term>* binds);
  // A random constructor over arguments.
  Term pattern(Type type, std::vector<Term>* binds);
  // A comparison or a string constraint.
  Literal condition();
  Term separator();  // A short symbol that is not empty.

  std::vector<Term> bound;
  bool finite = false;
  bool may_fault = false;  // Whether an integer divisor may be a variable.
  Body guards;             // For some of those divisors, a condition that they are not zero.

 private:
  Term small(Type type, std::size_t low, std::size_t high);
  Term integer_expression(Type type, std::size_t depth);
  Term quotient(Type type, std::size_t depth);
  Term conversion(Type type, std::size_t depth);
  Term symbol_expression(std::size_t depth);
  Term compound_expression(Type type, std::size_t depth);
  std::size_t constructor(Type type);

  Random& random_;
  const Domain& domain_;
  Dialect dialect_;
  std::size_t variables_ = 0;
};

}  // namespace oracle
