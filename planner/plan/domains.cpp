#include "planner/plan/domains.hpp"

#include <algorithm>
#include <numeric>

namespace xlog {
namespace {

class Partition {
 public:
  explicit Partition(std::size_t size) : parent_(size) { std::iota(parent_.begin(), parent_.end(), 0); }

  std::size_t find(std::size_t node) {
    while (parent_[node] != node) node = parent_[node] = parent_[parent_[node]];
    return node;
  }
  void unite(std::size_t a, std::size_t b) { parent_[find(a)] = find(b); }

 private:
  std::vector<std::size_t> parent_;
};

bool is_aggregated(const Program& program, const Rule& rule, std::size_t column) {
  const std::vector<Aggregate>& aggregates = program.relations[rule.head.relation].aggregates;
  return !aggregates.empty() && aggregates[column] != Aggregate::None;
}

// Visits each term with its relation and column. A aggregated column of the head takes a value, not a member of a
// domain.
template <class SomeRule, class Visit>
void for_each_term(const Program& program, SomeRule& rule, const Visit& visit) {
  for (std::size_t c = 0; c < rule.head.terms.size(); ++c) {
    if (!is_aggregated(program, rule, c)) visit(rule.head.terms[c], rule.head.relation, c);
  }
  for (auto* atoms : {&rule.atoms, &rule.negations}) {
    for (auto& atom : *atoms) {
      for (std::size_t c = 0; c < atom.terms.size(); ++c) visit(atom.terms[c], atom.relation, c);
    }
  }
  for (auto& range : rule.ranges) {
    const RelationId relation = rule.negations[range.negation].relation;
    visit(range.lower.term, relation, range.limited);
    visit(range.upper.term, relation, range.limited);
    if (range.how != Aggregate::Sum) visit(range.result, relation, range.column.value_or(0));
  }
}

bool compares_variables(const Condition& condition) {
  return condition.left.is_variable() && condition.right.is_variable();
}

void decode_variables(Expression& expression, const std::function<std::optional<DomainId>(VariableId)>& dense_domain) {
  for (Expression& operand : expression.operands) decode_variables(operand, dense_domain);
  if (!expression.is_variable()) return;
  if (const auto domain = dense_domain(expression.value))
    expression = {Op::Decode, expression.kind, *domain, {expression}};
}

}  // namespace

Domains::Domains(const Program& program) {
  std::size_t nodes = 0;
  for (const Relation& relation : program.relations)
    first_column_.push_back(std::exchange(nodes, nodes + relation.arity()));
  for (const Rule& rule : program.rules) first_variable_.push_back(std::exchange(nodes, nodes + rule.variables.size()));

  first_variable_.push_back(nodes);
  Partition partition(nodes);
  for (std::size_t r = 0; r < program.rules.size(); ++r) {
    for_each_term(program, program.rules[r], [&](const Term& term, RelationId relation, std::size_t column) {
      if (term.is_variable()) partition.unite(first_variable_[r] + term.id(), first_column_[relation] + column);
    });
    for (const Condition& condition : program.rules[r].conditions) {
      if (compares_variables(condition))
        partition.unite(first_variable_[r] + condition.left.value, first_variable_[r] + condition.right.value);
    }
  }
  for (RelationId id = 0; id < program.relations.size(); ++id) {
    const std::optional<LoopPart>& part = program.relations[id].loop;
    for (std::size_t c = 0; part && c < program.relations[id].arity(); ++c)
      partition.unite(first_column_[id] + c, first_column_[part->source] + c);
  }
  std::vector<DomainId> numbers(nodes, UINT32_MAX);
  for (std::size_t node = 0; node < nodes; ++node) {
    DomainId& number = numbers[partition.find(node)];
    if (number == UINT32_MAX) {
      number = facts_.size();
      facts_.emplace_back();
    }
    domain_.push_back(number);
  }

  for (RelationId id = 0; id < program.relations.size(); ++id) {
    const Relation& relation = program.relations[id];
    for (std::size_t c = 0; c < relation.arity(); ++c) {
      facts_[of(id, c)].holders.insert(id);
      if (relation.host || relation.mirrors_records || (relation.loop && relation.loop->counter == id) ||
          (!relation.aggregates.empty() && relation.aggregates[c] != Aggregate::None))
        facts_[of(id, c)].computed_by.insert(id);
    }
  }
  for (const Stratum& stratum : program.strata) {
    for (const std::vector<RelationId>& stage : stratum.stages) {
      for (const RelationId id : stage) {
        for (std::size_t c = 0; c < program.relations[id].arity(); ++c)
          facts_[of(id, c)].recursive |= stratum.recursive;
      }
    }
  }
  for (std::size_t r = 0; r < program.rules.size(); ++r) {
    const Rule& rule = program.rules[r];
    for_each_term(program, rule, [&](const Term& term, RelationId relation, std::size_t column) {
      Facts& facts = facts_[of(relation, column)];
      facts.joined |= rule.atoms.size() > 1;
      if (term.is_constant()) facts.constants.push_back(term.value);
    });
    for (const RangeAggregate& range : rule.ranges) {
      if (range.how != Aggregate::Sum) continue;
      facts_[domain_[first_variable_[r] + range.result.id()]].computed_by.insert(rule.head.relation);
      if (range.column)
        facts_[of(rule.negations[range.negation].relation, *range.column)].computed_by.insert(rule.head.relation);
    }
    for (const Condition& condition : rule.conditions) {
      if (compares_variables(condition) || condition.comparison == Comparison::NotEqual) continue;
      for (const auto& [side, other] :
           {std::pair{&condition.left, &condition.right}, std::pair{&condition.right, &condition.left}}) {
        if (!side->is_variable()) continue;
        // Decoding would hide that the condition can bind the variable or limit its range.
        Facts& facts = facts_[domain_[first_variable_[r] + side->value]];
        if (other->is_constant()) facts.constants.push_back(other->value);
        if (!other->is_constant()) facts.computed_by.insert(rule.head.relation);
      }
    }
  }
}

void Domains::encode(Program& program, const std::function<bool(DomainId)>& dense,
                     const std::function<Value(DomainId, Value)>& id_of) const {
  for (std::size_t r = 0; r < program.rules.size(); ++r) {
    Rule& rule = program.rules[r];
    const auto dense_domain = [&](VariableId variable) -> std::optional<DomainId> {
      // An earlier call may have added variables, which hold values.
      if (first_variable_[r] + variable >= first_variable_[r + 1]) return std::nullopt;
      const DomainId domain = domain_[first_variable_[r] + variable];
      return dense(domain) ? std::optional(domain) : std::nullopt;
    };
    for_each_term(program, rule, [&](Term& term, RelationId relation, std::size_t column) {
      if (term.is_constant() && dense(of(relation, column))) term.value = id_of(of(relation, column), term.value);
    });
    for (Condition& condition : rule.conditions) {
      if (compares_variables(condition)) continue;
      const bool variable_first = condition.left.is_variable();
      const Expression& side = variable_first ? condition.left : condition.right;
      Expression& other = variable_first ? condition.right : condition.left;
      if (side.is_variable() && other.is_constant() && condition.comparison != Comparison::NotEqual) {
        if (const auto domain = dense_domain(side.value)) other.value = id_of(*domain, other.value);
        continue;
      }
      decode_variables(condition.left, dense_domain);
      decode_variables(condition.right, dense_domain);
    }
    for (std::size_t c = 0; c < rule.head.terms.size(); ++c) {
      Term& term = rule.head.terms[c];
      if (!is_aggregated(program, rule, c) || !term.is_variable() || !dense_domain(term.id())) continue;
      const Kind kind = program.kind(rule.head.relation, c);
      Expression value = Expression::variable(term.id(), kind);
      decode_variables(value, dense_domain);
      rule.variables.push_back(rule.variables[term.id()] + "'");
      term = Term::variable(rule.variables.size() - 1);
      rule.conditions.push_back({Comparison::Equal, Expression::variable(term.id(), kind), std::move(value)});
    }
  }
}

}  // namespace xlog
