// One check for each set of divisors that are zero together: the body without what needs their quotients.
#include "planner/lower/division_checks.hpp"

#include "planner/arithmetic.hpp"
#include "planner/lower/body.hpp"
#include "planner/lower/expressions.hpp"

namespace xlog {
namespace {

using namespace lowering;

// Beyond this many divisors each is checked alone, and no quotient can rule a binding out.
constexpr std::size_t most_combined = 8;

// Whether a comparison of the divisor with a constant excludes zero.
bool is_guarded(const std::vector<Condition>& conditions, const Expression& divisor) {
  const Value zero = small_number(0, divisor.kind).value;
  return std::ranges::any_of(conditions, [&](const Condition& c) {
    return (c.left == divisor && c.right.is_constant() && !holds(c.comparison, zero, c.right.value)) ||
           (c.right == divisor && c.left.is_constant() && !holds(c.comparison, c.left.value, zero));
  });
}

std::vector<Expression> unguarded_divisors(const std::vector<Condition>& conditions) {
  std::vector<Expression> divisors;
  for (const Condition& condition : conditions) {
    any_part(condition, [&](const Expression& part) {
      if (!is_risky_division(part)) return false;
      const Expression& divisor = part.operands[1];
      if (std::ranges::count(divisors, divisor) == 0 && !is_guarded(conditions, divisor)) divisors.push_back(divisor);
      return false;
    });
  }
  return divisors;
}

auto divides_by(const std::vector<Expression>& divisors) {
  return [&divisors](const Expression& part) {
    return is_risky_division(part) && std::ranges::count(divisors, part.operands[1]) > 0;
  };
}

// Adds the check in which the `zeros` are zero and no quotient by one of the `unknown` has a value.
void add_check(const Rule& rule, const std::vector<Expression>& zeros, const std::vector<Expression>& unknown,
               std::vector<Rule>& checks) {
  Body body{rule.atoms, rule.negations, rule.conditions};
  std::erase_if(body.conditions, [&](const Condition& c) { return any_part(c, divides_by(unknown)); });
  const Variables bound = bound_variables(body);
  body = evaluable_part(body);
  for (const Expression& zero : zeros) {
    // A divisor that needs a missing quotient is never computed.
    if (!bound.covers(zero) || any_part(zero, divides_by(unknown))) return;
    body.conditions.push_back(equality(zero, small_number(0, zero.kind)));
  }
  checks.push_back({.head = {rule.head.relation, {}},
                    .atoms = std::move(body.atoms),
                    .negations = std::move(body.negations),
                    .conditions = std::move(body.conditions),
                    .variables = rule.variables,
                    .location = rule.location,
                    .origin = rule.origin});
}

// The divisors other than those whose quotients `divisor` may be computed from.
std::vector<Expression> not_needed_by(const Rule& rule, const Expression& divisor, std::vector<Expression> divisors) {
  for (std::size_t i = divisors.size(); i-- > 0;) {
    std::vector<Expression> candidate = {divisor, divisors[i]};
    std::vector<Rule> trial;
    add_check(rule, {divisor}, candidate, trial);
    if (trial.empty() && divisors[i] != divisor) divisors.erase(divisors.begin() + static_cast<std::ptrdiff_t>(i));
  }
  return divisors;
}

// Each divisor doubles the cases, so only `depth` of them are spared.
void add_cases(Body body, const std::vector<VariableId>& wanted, std::size_t depth, std::vector<Body>& cases) {
  for (const Expression& divisor : depth == 0 ? std::vector<Expression>() : unguarded_divisors(body.conditions)) {
    const std::vector<Expression> unknown{divisor};
    Body at_zero = body;
    std::erase_if(at_zero.conditions, [&](const Condition& c) { return any_part(c, divides_by(unknown)); });
    const Variables bound = bound_variables(at_zero);
    if (!bound.covers(wanted) || !bound.covers(divisor)) continue;
    at_zero = evaluable_part(at_zero);
    at_zero.conditions.push_back(equality(divisor, small_number(0, divisor.kind)));
    body.conditions.push_back({Comparison::NotEqual, divisor, small_number(0, divisor.kind)});
    add_cases(std::move(at_zero), wanted, depth - 1, cases);
    add_cases(std::move(body), wanted, depth - 1, cases);
    return;
  }
  cases.push_back(std::move(body));
}

}  // namespace

std::vector<Body> sparing_zero_divisors(const Body& body, const std::vector<VariableId>& wanted) {
  std::vector<Body> cases;
  add_cases(body, wanted, most_combined, cases);
  return cases;
}

std::vector<Rule> division_checks(const Rule& rule) {
  const std::vector<Expression> divisors = unguarded_divisors(rule.conditions);
  std::vector<Rule> checks;
  if (divisors.size() > most_combined) {
    for (const Expression& divisor : divisors)
      add_check(rule, {divisor}, not_needed_by(rule, divisor, divisors), checks);
    return checks;
  }
  for (std::size_t subset = 1; subset < std::size_t{1} << divisors.size(); ++subset) {
    std::vector<Expression> zeros;
    for (std::size_t i = 0; i < divisors.size(); ++i) {
      if ((subset >> i & 1) != 0) zeros.push_back(divisors[i]);
    }
    add_check(rule, zeros, zeros, checks);
  }
  return checks;
}

}  // namespace xlog
