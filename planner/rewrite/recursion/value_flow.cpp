#include "planner/rewrite/recursion/value_flow.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "planner/check/rewriting.hpp"
#include "planner/ir/body.hpp"
#include "planner/ir/expressions.hpp"
#include "planner/rewrite/walk.hpp"

namespace xlog::lowering {
namespace {

using checked::Function;

std::string spelled(Location place) { return fmt::format("{}:{}:{}", place.file, place.line, place.column); }

// By the variables' names, since each alternative of a clause numbers them for itself.
std::string spelled(const checked::Rule& rule, const Expression& expression) {
  if (expression.is_variable()) return rule.variables[expression.value].name;
  std::string text = fmt::format("({} {}", static_cast<int>(expression.op), expression.value);
  for (const Expression& operand : expression.operands) text.append(" ").append(spelled(rule, operand));
  return text + ")";
}

}  // namespace

ValueFlow::ValueFlow(const RecursiveGroup& group, const checked::Rule& rule, Tests tests)
    : group_(group),
      rule_(rule),
      tests_(tests),
      trends_(rule.variables.size()),
      never_negative_(rule.variables.size()) {
  follow(rule.body, {});
  if (uses_counter(rule) && (tests == Tests::None || std::ranges::any_of(trends_, &Trend::moves)))
    refuse("a rule for " + group.quoted(rule.head.relation) + " calls autoinc");
}

void ValueFlow::refuse(std::string reason) {
  if (!obstacle_) obstacle_ = {rule_.location, std::move(reason)};
}

std::string ValueFlow::moving_part(const Expression& expression) const {
  std::string name;
  expression.for_each_variable([&](VariableId id) {
    if (name.empty() && trends_[id].moves() && !rule_.variables[id].wildcard)
      name = check::written_name(rule_.variables[id]);
  });
  return name.empty() ? "an aggregate's value" : "the aggregated value '" + name + "'";
}

void ValueFlow::note_source(VariableId id, std::string source) {
  const checked::Variable& variable = rule_.variables[id];
  if (!variable.wildcard && !variable.name.empty()) sources_[variable.name] = std::move(source);
}

void ValueFlow::require_fixed(const Expression& expression, const std::string& use) {
  if (trend(expression).moves()) refuse(moving_part(expression) + " " + use);
}

void ValueFlow::follow(const checked::Body& body, const std::vector<VariableId>& outer) {
  note_signs(body);
  for (const checked::Atom& atom : body.atoms) {
    if (group_.has(atom.relation)) take_values(atom, outer);
  }
  for (const checked::Aggregate& aggregate : body.aggregates) {
    if (group_.is_read_by(aggregate.body)) follow(aggregate);
  }
  for (const Condition* test : follow_definitions(body, outer)) {
    const Expression& side = trend(test->left).moves() ? test->left : test->right;
    if (tests_ == Tests::None) require_fixed(side, "is tested, where it may only go into an aggregate's term");
    if (only_turns_true(*test)) continue;
    const char* doubt = (trend(test->left) | trend(test->right)).doubt;
    require_fixed(side, "is in a condition that could turn false again as the value changes" +
                            (doubt != nullptr ? std::string(": ") + doubt : ""));
  }
  for (const checked::Atom& atom : body.atoms) {
    for (std::size_t c = 0; c < atom.arguments.size(); ++c) {
      if (!group_.has(atom.relation) || group_.functions.at(atom.relation)[c] == Function::None)
        require_fixed(atom.arguments[c], "is looked up in " + group_.quoted(atom.relation));
    }
  }
  for (const checked::Atom& atom : body.negations) {
    if (group_.has(atom.relation)) refuse(group_.quoted(atom.relation) + " is negated on the cycle");
    for (const Expression& argument : atom.arguments) require_fixed(argument, "is in a negated atom");
  }
  for (const checked::Aggregate& aggregate : body.aggregates) {
    for (const auto* shared : {&aggregate.outer, &aggregate.witnesses}) {
      for (const VariableId id : *shared)
        require_fixed(Expression::variable(id, rule_.variables[id].kind), "is used inside another aggregate");
    }
  }
}

void ValueFlow::take_values(const checked::Atom& atom, const std::vector<VariableId>& outer) {
  for (std::size_t c = 0; c < atom.arguments.size(); ++c) {
    const Function function = group_.functions.at(atom.relation)[c];
    const Expression& argument = atom.arguments[c];
    if (function == Function::None) continue;
    if (!argument.is_variable() || trends_[argument.value].moves() || std::ranges::count(outer, argument.value) != 0)
      return refuse("the aggregate of " + group_.quoted(atom.relation) + " must equal a given value");
    trends_[argument.value] = {function == Function::Min, function != Function::Min, adds_up(function)};
    note_source(argument.value, spelled(atom.location));
    never_negative_[argument.value] = never_negative_[argument.value] || adds_up(function);
  }
}

void ValueFlow::follow(const checked::Aggregate& aggregate) {
  if (aggregate.function != Function::Count && aggregate.function != Function::Sum)
    return refuse("an aggregate of the body on the cycle is neither a count nor a sum");
  // What its conditions say of a variable holds only in there.
  std::vector<bool> signs_outside = never_negative_;
  std::map<std::string, std::string> sources_outside = sources_;
  follow(aggregate.body, aggregate.outer);
  never_negative_ = std::move(signs_outside);
  sources_ = std::move(sources_outside);
  note_source(aggregate.result, spelled(aggregate.location));
  if (aggregate.function == Function::Sum) require_fixed(aggregate.target, "is summed again");
  for (const checked::Atom& atom : aggregate.body.atoms) {
    if (!group_.has(atom.relation)) continue;
    if (group_.program.relations[atom.relation].equivalence)
      refuse("the eqrel " + group_.quoted(atom.relation) + " is aggregated in the body; count it in a head");
    bool merges_groups = false;
    bool names_value = false;
    for (const Expression& argument : atom.arguments) {
      const bool is_wildcard = argument.is_variable() && rule_.variables[argument.value].wildcard;
      merges_groups = merges_groups || (is_wildcard && !trend(argument).moves());
      names_value = names_value || (!is_wildcard && trend(argument).moves());
    }
    if (aggregate.ignores_wildcards && merges_groups && names_value)
      refuse("groups of " + group_.quoted(atom.relation) + " with equal values would count once; name each `_`");
  }
  trends_[aggregate.result] = {false, true, true};
  never_negative_[aggregate.result] = true;
}

// Gives a trend to each variable that an equality computes from a moving value, and returns the other conditions.
std::vector<const Condition*> ValueFlow::follow_definitions(const checked::Body& body,
                                                            const std::vector<VariableId>& outer) {
  Variables held = Variables::of(outer);
  for (const checked::Atom& atom : body.atoms) {
    for (const Expression& argument : atom.arguments)
      check::for_each_pattern_variable(argument, [&](VariableId id) { held.add(id); });
  }
  for (const checked::Aggregate& aggregate : body.aggregates) held.add(aggregate.result);

  std::vector<const Condition*> tests;
  tests.reserve(body.conditions.size());
  for (const Condition& condition : body.conditions) tests.push_back(&condition);
  std::vector<std::pair<Value, const Expression*>> definitions;
  const auto define = [&](const Expression& name, const Expression& value) {
    if (!name.is_variable() || held.covers(name) || !trend(value).moves()) return false;
    if (any_part(value, [](const Expression& e) { return is_generator(e.op); })) return false;
    held.add(name);
    note_source(name.value, spelled(rule_, value));
    definitions.emplace_back(name.value, &value);
    return true;
  };
  for (bool changed = true; changed;) {
    changed = std::erase_if(tests, [&](const Condition* c) {
                return c->comparison == Comparison::Equal && (define(c->left, c->right) || define(c->right, c->left));
              }) > 0;
    for (const auto& [id, value] : definitions) {
      const Trend more = trends_[id] | trend(*value);
      changed = std::exchange(trends_[id], more) != more || changed;
      never_negative_[id] = is_never_negative(*value);
    }
  }
  return tests;
}

// A factor must not be negative for a product to keep its trend. Counts are the usual ones, as in `n / degree > 0.5`.
void ValueFlow::note_signs(const checked::Body& body) {
  for (const checked::Atom& atom : body.atoms) {
    const std::vector<bool>& counts = group_.counts[atom.relation];
    for (std::size_t c = 0; c < counts.size(); ++c) {
      if (counts[c] && atom.arguments[c].is_variable()) never_negative_[atom.arguments[c].value] = true;
    }
  }
  for (const checked::Aggregate& aggregate : body.aggregates)
    never_negative_[aggregate.result] = aggregate.function == Function::Count;
  for (bool learnt = true; std::exchange(learnt, false);) {
    const auto at_least = [&](const Expression& high, const Expression& low) {
      if (high.is_variable() && !never_negative_[high.value] && is_never_negative(low))
        never_negative_[high.value] = learnt = true;
    };
    for (const Condition& condition : body.conditions) {
      if (condition.comparison != Comparison::NotEqual) at_least(condition.right, condition.left);
      if (condition.comparison == Comparison::Equal) at_least(condition.left, condition.right);
    }
  }
}

bool ValueFlow::is_never_negative(const Expression& e) const {
  if (e.kind > Kind::Float) return false;
  if (e.kind == Kind::Unsigned) return true;
  if (e.is_variable()) return never_negative_[e.value];
  if (e.is_constant())
    return e.value >= small_number(0, e.kind).value && (e.kind != Kind::Float || e.value != float_nan);
  if (e.op == Op::Abs) return true;
  const bool keeps_sign = e.op == Op::Add || e.op == Op::Multiply || e.op == Op::Divide || e.op == Op::Convert ||
                          e.op == Op::Wrap32 || e.op == Op::SquareRoot;
  return keeps_sign &&
         std::ranges::all_of(e.operands, [&](const Expression& operand) { return is_never_negative(operand); });
}

Trend ValueFlow::trend(const Expression& e) const {
  if (e.is_variable()) return trends_[e.value];
  std::vector<Trend> of;
  of.reserve(e.operands.size());
  Trend all;
  for (const Expression& operand : e.operands) all = all | of.emplace_back(trend(operand));
  const Trend wrapping = all.either_way("an unsigned value wraps around below zero, so add to the other side instead");
  const bool is_unsigned = e.kind == Kind::Unsigned;
  switch (e.op) {
    case Op::Add:
    case Op::Min:
    case Op::Max:
    case Op::Rank:
    case Op::Wrap32:
    case Op::Floor:
    case Op::Ceil:
    case Op::Round: return all;
    case Op::Convert: return is_unsigned && !is_never_negative(e.operands[0]) ? wrapping : all;
    case Op::Subtract: return is_unsigned ? wrapping : of[0] | of[1].reversed();
    case Op::Negate: return is_unsigned ? wrapping : all.reversed();
    case Op::SquareRoot: return is_never_negative(e.operands[0]) ? all : all.either_way();
    case Op::Multiply:
    case Op::Divide: return product_trend(e, of[0], of[1]);
    default: return all.either_way();
  }
}

// Each side moves the product its own way, given the sign of the other. A divisor that moves could start at zero.
Trend ValueFlow::product_trend(const Expression& product, Trend left, Trend right) const {
  const auto times = [&](Trend trend, const Expression& factor) {
    if (is_never_negative(factor)) return trend;
    if (factor.is_constant() && factor.value < small_number(0, factor.kind).value) return trend.reversed();
    return trend.either_way("a factor or divisor may be negative, unless a condition such as 'k > 0' rules that out");
  };
  return times(left, product.operands[1]) |
         (product.op == Op::Divide ? right.either_way() : times(right, product.operands[0]));
}

bool ValueFlow::only_turns_true(const Condition& condition) const {
  const auto keeps_order = [&](const Expression& low, const Expression& high) {
    return !(trend(low) | trend(high).reversed()).rises;
  };
  const Comparison comparison = condition.comparison;
  const Expression& left = condition.left;
  const Expression& right = condition.right;
  if (comparison >= Comparison::Less) return keeps_order(left, right);
  if (left.op == Op::Less || left.op == Op::LessEqual) return keeps_order(left.operands[1], left.operands[0]);
  const auto leaves_zero = [&](const Expression& value, const Expression& zero) {
    return is_never_negative(value) && zero == small_number(0, zero.kind) && !trend(value).falls;
  };
  return comparison == Comparison::NotEqual && (leaves_zero(left, right) || leaves_zero(right, left));
}

}  // namespace xlog::lowering
