#include "planner/rewrite/range_aggregates.hpp"

#include <algorithm>

#include "planner/ir/body.hpp"
#include "planner/ir/expressions.hpp"

namespace xlog::lowering {
namespace {

// The rules of an aggregate relation, taken apart.
struct Definition {
  const Rule* rule = nullptr;
  Atom keys;  // The atom that gives the groups.
  Atom read;  // With wildcards for all but the keys.
  RangeAggregate range;
  std::optional<Expression> lower;
  std::optional<Expression> upper;
};

bool take_limits(Definition& definition, const Atom& atom, const Variables& keys) {
  std::optional<Term> limited;
  for (const Condition& condition : definition.rule->conditions) {
    const bool is_upper = keys.covers(condition.right);
    const Expression& own = is_upper ? condition.left : condition.right;
    const Expression& other = is_upper ? condition.right : condition.left;
    std::optional<Expression>& limit = is_upper ? definition.upper : definition.lower;
    const Term term = Term::variable(own.value);
    if (condition.comparison < Comparison::Less || !own.is_variable() || keys.covers(own) || !keys.covers(other) ||
        limit || limited.value_or(term) != term)
      return false;
    limited = term;
    limit = other;
    (is_upper ? definition.range.upper : definition.range.lower).strict = condition.comparison == Comparison::Less;
  }
  definition.range.limited = std::ranges::find(atom.terms, limited.value_or(Term{})) - atom.terms.begin();
  return definition.range.limited < atom.terms.size();
}

bool gives_zeros(const Rule& rule, const Definition& definition) {
  Atom zero = definition.rule->head;
  zero.terms.back() = Term::constant(small_number(0, definition.range.kind).value);
  return rule.head == zero && rule.atoms == std::vector{definition.keys} && rule.negations.empty() &&
         rule.conditions.empty();
}

// Whether the rule derives `head` from one of the atoms.
bool follows(const Rule& rule, const Atom& head, const std::vector<Atom>& atoms) {
  if (!reads_lone_atom(rule)) return false;
  return std::ranges::any_of(atoms, [&](const Atom& atom) {
    std::map<VariableId, Term> names;
    const auto name = [&](Term own, Term other) {
      return (own.is_variable() ? names.emplace(own.id(), other).first->second : own) == other;
    };
    return atom.relation == rule.atoms[0].relation && std::ranges::equal(rule.head.terms, head.terms, name) &&
           std::ranges::equal(rule.atoms[0].terms, atom.terms, name);
  });
}

class Inliner {
 public:
  explicit Inliner(Program& program) : program_(program), rules_of_(program.relations.size()) {
    for (Rule& rule : program.rules) rules_of_[rule.head.relation].push_back(&rule);
    for (const Stratum& stratum : program.strata) {
      for (const std::vector<RelationId>& stage : stratum.stages) {
        (stratum.recursive || stratum.loop ? recursive_ : plain_).insert(stage.begin(), stage.end());
        if (!stratum.recursive && !stratum.loop) order_.insert(order_.end(), stage.begin(), stage.end());
      }
    }
  }

  // In the order of evaluation, so that the keys of a later aggregate have lost the earlier ones.
  bool run() {
    bool changed = false;
    for (const RelationId id : order_) {
      for (Rule* rule : rules_of_[id]) {
        for (std::size_t a = rule->atoms.size(); a-- > 0 && !rule->erases;) changed = take_in(*rule, a) || changed;
      }
    }
    return changed;
  }

 private:
  // A recursion's result may be too large to index.
  std::optional<Definition> definition_of(RelationId id) const {
    const Relation& relation = program_.relations[id];
    const std::vector<Rule*>& rules = rules_of_[id];
    if (!relation.auxiliary || !plain_.contains(id) || relation.aggregates.empty() || !relation.facts.empty() ||
        std::ranges::count(relation.aggregates, Aggregate::None) + 1 != std::ssize(relation.aggregates) ||
        relation.aggregates.back() == Aggregate::None || rules.empty() || rules.size() > 2)
      return std::nullopt;
    const Rule& rule = *rules[0];
    if (rule.atoms.size() != 2 || !rule.negations.empty() || may_divide_by_zero(rule.conditions)) return std::nullopt;
    const Atom group{0, {rule.head.terms.begin(), rule.head.terms.end() - 1}};
    const Variables keys = Variables::of(group);
    const Atom& atom = rule.atoms[1];
    Definition definition{&rule, rule.atoms[0], atom};
    RangeAggregate& range = definition.range = {.how = relation.aggregates.back(),
                                                .kind = program_.kind(id, group.terms.size()),
                                                .may_be_empty = rules.size() == 2};
    if (keys.list().size() != group.terms.size() || !keys.covers(definition.keys) ||
        !Variables::of(definition.keys).covers(group) || recursive_.contains(atom.relation) ||
        program_.relations[atom.relation].mirrors_records || !take_limits(definition, atom, keys))
      return std::nullopt;
    for (std::uint32_t c = 0; c < atom.terms.size(); ++c) {
      if (!atom.terms[c].is_variable() || keys.has(atom.terms[c].id())) continue;
      if (std::ranges::count(atom.terms, atom.terms[c]) > 1) return std::nullopt;
      if (atom.terms[c] == rule.head.terms.back()) range.column = c;
      definition.read.terms[c] = {};
    }
    const bool sums = range.how == Aggregate::Sum;
    const bool counts = sums && rule.head.terms.back() == Term::constant(small_number(1, range.kind).value);
    if ((!range.column && !counts) || range.kind > (sums ? Kind::Unsigned : Kind::Float) ||
        (range.may_be_empty && (!sums || !gives_zeros(*rules[1], definition))))
      return std::nullopt;
    return definition;
  }

  bool take_in(Rule& rule, std::size_t place) const {
    const Atom groups = rule.atoms[place];
    std::optional<Definition> definition = definition_of(groups.relation);
    if (!definition || may_divide_by_zero(rule.conditions)) return false;
    std::vector<Term> names(definition->rule->variables.size());
    for (std::size_t c = 0; c + 1 < groups.terms.size(); ++c)
      names[definition->rule->head.terms[c].id()] = groups.terms[c];
    for (Atom* atom : {&definition->keys, &definition->read}) {
      for (Term& term : atom->terms) term = term.is_variable() ? names[term.id()] : term;
    }
    const Term value = groups.terms.back();
    const bool is_unused = value.is_variable() && count_occurrences(rule)[value.id()] == 1;
    rule.atoms.erase(rule.atoms.begin() + static_cast<std::ptrdiff_t>(place));
    const auto gives_keys = [&](const Rule* source) { return follows(*source, definition->keys, rule.atoms); };
    if (std::ranges::count(rule.atoms, definition->keys) == 0 &&
        !(is_plain_set(definition->keys.relation) &&
          std::ranges::any_of(rules_of_[definition->keys.relation], gives_keys)))
      rule.atoms.push_back(definition->keys);
    if (is_unused && definition->range.may_be_empty) return true;

    const auto as_term = [&](std::optional<Expression> limit) -> Term {
      if (!limit) return {};
      substitute(*limit, names);
      if (limit->is_variable()) return Term::variable(limit->value);
      if (limit->is_constant()) return Term::constant(limit->value);
      const Term term = add_variable(rule);
      rule.conditions.push_back(equality(to_expression(term, limit->kind), *limit));
      return term;
    };
    RangeAggregate& range = rule.ranges.emplace_back(definition->range);
    range.negation = rule.negations.size();
    rule.negations.push_back(definition->read);
    range.lower.term = as_term(definition->lower);
    range.upper.term = as_term(definition->upper);
    range.result = add_variable(rule);
    rule.conditions.push_back(equality(to_expression(range.result, range.kind), to_expression(value, range.kind)));
    return true;
  }

  bool is_plain_set(RelationId id) const {
    return plain_.contains(id) && program_.relations[id].aggregates.empty() &&
           std::ranges::none_of(rules_of_[id], &Rule::erases);
  }

  Program& program_;
  std::vector<std::vector<Rule*>> rules_of_;
  std::set<RelationId> recursive_;
  std::set<RelationId> plain_;
  std::vector<RelationId> order_;  // Of those.
};

}  // namespace

bool inline_range_aggregates(Workspace& workspace) { return Inliner(workspace.program).run(); }

}  // namespace xlog::lowering
