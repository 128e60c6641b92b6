// A check is the body without what needs some quotients, where their divisors are zero.
#include "planner/ir/division_checks.hpp"

#include <set>
#include <utility>

#include "parser/limits.hpp"
#include "planner/ir/arithmetic.hpp"
#include "planner/ir/body.hpp"
#include "planner/ir/expressions.hpp"

namespace xlog {
namespace {

using namespace lowering;

// Beyond this many divisors, a quotient rules a binding out only for divisors that need more divisions than its own.
constexpr std::size_t most_combined = 8;

using Divisors = std::set<Expression, InSomeOrder>;

Expression zero_for(const Expression& divisor) { return small_number(0, divisor.kind); }

// Those that no comparison with a constant keeps from zero.
Divisors unguarded_divisors(const std::vector<Condition>& conditions) {
  Divisors divisors;
  for (const Condition& condition : conditions) {
    any_part(condition, [&](const Expression& part) {
      if (is_risky_division(part)) divisors.insert(part.operands[1]);
      return false;
    });
  }
  for (const Condition& condition : conditions) {
    const Comparison comparison = condition.comparison;
    const Expression& left = condition.left;
    const Expression& right = condition.right;
    if (right.is_constant() && !holds(comparison, zero_for(left).value, right.value)) divisors.erase(left);
    if (left.is_constant() && !holds(comparison, left.value, zero_for(right).value)) divisors.erase(right);
  }
  return divisors;
}

// What can be evaluated of a body where no quotient by one of the `unknown` has a value.
class WithoutQuotients {
 public:
  WithoutQuotients(Body body, Divisors unknown) : unknown_(std::move(unknown)) {
    std::erase_if(body.conditions, [&](const Condition& c) { return lacks_quotient(c); });
    bound_ = bound_variables(body);
    body_ = evaluable_part(body);
  }

  const Variables& bound() const { return bound_; }
  // A divisor that needs a missing quotient is never computed.
  bool computes(const Expression& divisor) const { return bound_.covers(divisor) && !lacks_quotient(divisor); }

  Body where_zero(const Divisors& zeros) const {
    Body body = body_;
    for (const Expression& zero : zeros) body.conditions.push_back(equality(zero, zero_for(zero)));
    return body;
  }

 private:
  template <class Item>
  bool lacks_quotient(const Item& item) const {
    return any_part(
        item, [&](const Expression& part) { return is_risky_division(part) && unknown_.contains(part.operands[1]); });
  }

  Divisors unknown_;
  Variables bound_;
  Body body_;
};

// Zero if one of the divisors is. Each inner node of the tree gets a variable, so that no condition is large.
Expression none_is_zero(std::span<const Expression> divisors, std::vector<Condition>& definitions,
                        std::vector<std::string>& variables) {
  if (divisors.size() == 1) return apply_to(Op::Differs, Kind::Signed, {divisors[0], zero_for(divisors[0])});
  const std::size_t half = divisors.size() / 2;
  Expression least = apply_to(Op::Min, Kind::Signed,
                              {none_is_zero(divisors.first(half), definitions, variables),
                               none_is_zero(divisors.subspan(half), definitions, variables)});
  variables.emplace_back();
  return definitions.emplace_back(equality(Expression::variable(variables.size() - 1, Kind::Signed), std::move(least)))
      .left;
}

// One check for each set of divisors that are zero together.
std::vector<Body> checks_of_subsets(const Body& body, const Divisors& divisors) {
  std::vector<Body> checks;
  for (std::size_t subset = 1; subset < std::size_t{1} << divisors.size(); ++subset) {
    Divisors zeros;
    std::size_t rest = subset;
    for (const Expression& divisor : divisors) {
      if (std::exchange(rest, rest / 2) % 2 != 0) zeros.insert(divisor);
    }
    const WithoutQuotients part(body, zeros);
    if (std::ranges::all_of(zeros, [&](const Expression& zero) { return part.computes(zero); }))
      checks.push_back(part.where_zero(zeros));
  }
  return checks;
}

// One check for the divisors that need no quotient, one for those that need only theirs, and so on.
std::vector<Body> checks_of_layers(const Body& body, Divisors divisors, std::vector<std::string>& variables) {
  std::vector<Body> checks;
  for (;;) {
    const WithoutQuotients part(body, divisors);
    std::vector<Expression> layer;
    std::ranges::copy_if(divisors, std::back_inserter(layer), [&](const Expression& e) { return part.computes(e); });
    if (layer.empty()) return checks;
    std::vector<Condition> definitions;
    Body& check = checks.emplace_back(part.where_zero({none_is_zero(layer, definitions, variables)}));
    std::ranges::move(definitions, std::back_inserter(check.conditions));
    for (const Expression& divisor : layer) divisors.erase(divisor);
  }
}

// Each divisor doubles the cases, so only `depth` of them are spared.
void add_cases(Body body, const std::vector<VariableId>& wanted, std::size_t depth, std::vector<Body>& cases) {
  for (const Expression& divisor : depth == 0 ? Divisors() : unguarded_divisors(body.conditions)) {
    const WithoutQuotients part(body, {divisor});
    if (!part.bound().covers(wanted) || !part.computes(divisor)) continue;
    body.conditions.push_back({Comparison::NotEqual, divisor, zero_for(divisor)});
    add_cases(part.where_zero({divisor}), wanted, depth - 1, cases);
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

bool has_too_many_dependent_divisors(const Body& body) {
  const Divisors divisors = unguarded_divisors(body.conditions);
  if (divisors.size() <= limits::dependent_divisors) return false;
  const WithoutQuotients part(body, divisors);
  const auto is_dependent = [&](const Expression& divisor) { return !part.computes(divisor); };
  return std::cmp_greater(std::ranges::count_if(divisors, is_dependent), limits::dependent_divisors);
}

std::vector<Rule> division_checks(const Rule& rule) {
  const Divisors divisors = unguarded_divisors(rule.conditions);
  if (divisors.empty()) return {};
  const Body whole{rule.atoms, rule.negations, rule.conditions};
  std::vector<std::string> variables = rule.variables;
  std::vector<Rule> checks;
  for (Body& body : divisors.size() > most_combined ? checks_of_layers(whole, divisors, variables)
                                                    : checks_of_subsets(whole, divisors)) {
    checks.push_back({.head = {rule.head.relation, {}},
                      .atoms = std::move(body.atoms),
                      .negations = std::move(body.negations),
                      .conditions = std::move(body.conditions),
                      .variables = variables,
                      .location = rule.location,
                      .origin = rule.origin,
                      .instance = rule.instance});
  }
  return checks;
}

}  // namespace xlog
