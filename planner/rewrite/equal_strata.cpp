#include "planner/rewrite/equal_strata.hpp"

#include <numeric>

#include "planner/ir/body.hpp"
#include "planner/ir/expressions.hpp"

namespace xlog::lowering {
namespace {

// All that decides the rows of a stratum. Names and places in the source are left out.
using Signature = std::vector<Value>;

class EqualStrata {
 public:
  explicit EqualStrata(Workspace& workspace)
      : workspace_(workspace),
        program_(workspace.program),
        rules_(program_.relations.size()),
        numbers_(program_.relations.size()),
        replacements_(program_.relations.size()) {
    std::iota(numbers_.begin(), numbers_.end(), 0);
    std::iota(replacements_.begin(), replacements_.end(), 0);
    for (const Rule& rule : program_.rules) rules_[rule.head.relation].push_back(&rule);
  }

  // For each relation, the one to read in its place.
  std::vector<RelationId> find(const std::set<RelationId>& results) && {
    std::map<Signature, std::vector<RelationId>> firsts;
    for (const Stratum& stratum : program_.strata) {
      members_.clear();
      for (const std::vector<RelationId>& stage : stratum.stages)
        members_.insert(members_.end(), stage.begin(), stage.end());
      std::ranges::sort(members_);
      if (stratum.loop || !std::ranges::all_of(members_, [&](RelationId id) { return is_a_function(id); })) continue;
      if (!stratum.recursive && only_renames(members_[0])) {
        numbers_[members_[0]] = numbers_[rules_[members_[0]][0]->atoms[0].relation];
        continue;
      }
      const std::vector<RelationId>& first = firsts.try_emplace(signature_of(stratum), members_).first->second;
      const bool has_work = stratum.recursive || !rules_[members_[0]].empty() || program_.relations[members_[0]].host;
      const bool goes = has_work && std::ranges::none_of(members_, [&](RelationId id) { return results.contains(id); });
      for (std::size_t m = 0; m < members_.size(); ++m) {
        numbers_[members_[m]] = first[m];
        if (goes) replacements_[members_[m]] = first[m];
      }
    }
    return std::move(replacements_);
  }

 private:
  // Whether its rows follow from what it reads, and are all that the engine wants of it.
  bool is_a_function(RelationId id) const {
    constexpr std::size_t most_facts = 1024;
    const Relation& relation = program_.relations[id];
    if (const std::optional<HostStep>& step = relation.host) {
      const auto counts = [](const Expression& part) { return part.op == Op::Counter; };
      if (step->action == HostStep::Action::Equivalence || any_part(step->expression, counts)) return false;
    }
    return !workspace_.drafts[id].has_input && !relation.loop && !relation.fault && !relation.holds_size &&
           !relation.size_limit && relation.facts.size() <= most_facts;
  }

  bool only_renames(RelationId id) const {
    const Relation& relation = program_.relations[id];
    if (rules_[id].size() != 1 || !relation.facts.empty() || !relation.aggregates.empty()) return false;
    const Rule& rule = *rules_[id][0];
    return is_copy(rule) && rule.atoms[0].terms == rule.head.terms &&
           !program_.relations[rule.atoms[0].relation].mirrors_records;
  }

  Signature signature_of(const Stratum& stratum) {
    signature_.clear();
    add(stratum.plain_rounds, stratum.stages.size());
    for (const std::vector<RelationId>& stage : stratum.stages) {
      add(stage.size());
      for (const RelationId id : stage) add_definition(id);
    }
    return signature_;
  }

  template <class... Words>
  void add(Words... words) {
    (signature_.push_back(static_cast<Value>(words)), ...);
  }

  template <class Items>
  void add_all(const Items& items) {
    add(items.size());
    for (const auto item : items) add(item);
  }

  void add_relation(RelationId id) {
    const auto place = std::ranges::lower_bound(members_, id);
    const bool is_member = place != members_.end() && *place == id;
    add(is_member, is_member ? place - members_.begin() : numbers_[id]);
  }

  void add_atom(const Atom& atom) {
    add_relation(atom.relation);
    add(atom.terms.size());
    for (const Term term : atom.terms) add(term.form, term.value);
  }

  void add_expression(const Expression& expression) {
    add(expression.op, expression.kind, expression.value, expression.operands.size());
    for (const Expression& operand : expression.operands) add_expression(operand);
  }

  void add_rule(const Rule& rule) {
    add(rule.erases, rule.atoms.size(), rule.negations.size(), rule.conditions.size());
    add_atom(rule.head);
    for (const auto* atoms : {&rule.atoms, &rule.negations}) {
      for (const Atom& atom : *atoms) add_atom(atom);
    }
    for (const Condition& condition : rule.conditions) {
      add(condition.comparison);
      add_expression(condition.left);
      add_expression(condition.right);
    }
  }

  // A choice orders records by their type. A user's functor may print, so each call that was written is made.
  void add_host_step(const HostStep& step) {
    add(step.action, step.domains.size());
    for (const std::vector<std::uint32_t>& domain : step.domains) add_all(domain);
    add_relation(step.source);
    for (const Attribute& column : program_.relations[step.source].columns)
      add(program_.schema.kind(column) == Kind::Record ? column.type : 0);
    add_expression(step.expression);
    if (any_part(step.expression, [](const Expression& part) { return part.op == Op::Call || part.op == Op::Fold; }))
      add(calls_.try_emplace(step.location, calls_.size()).first->second);
  }

  void add_definition(RelationId id) {
    const Relation& relation = program_.relations[id];
    add_relation(id);
    add(relation.arity(), relation.grows, relation.is_chosen_from, relation.host.has_value(), rules_[id].size());
    for (const Attribute& column : relation.columns) add(program_.schema.kind(column));
    add_all(relation.aggregates);
    add_all(relation.facts);
    if (relation.host) add_host_step(*relation.host);
    for (const Rule* rule : rules_[id]) add_rule(*rule);
  }

  const Workspace& workspace_;
  const Program& program_;
  std::vector<std::vector<const Rule*>> rules_;  // By head.
  std::vector<RelationId> numbers_;              // Relations with one number have the same rows.
  std::vector<RelationId> replacements_;
  std::vector<RelationId> members_;  // Of the stratum in hand, ascending.
  Signature signature_;
  std::map<Location, std::size_t> calls_;
};

// For a host step or a loop that has the relation as its source, and needs its columns.
Rule copy_rule(const Workspace& workspace, RelationId to, RelationId from) {
  const Relation& relation = workspace.program.relations[to];
  Rule rule{.head = {to},
            .location = relation.location,
            .origin = workspace.origin_name(to),
            .instance = workspace.drafts[to].instance};
  for (const Attribute& column : relation.columns) {
    rule.head.terms.push_back(Term::variable(rule.variables.size()));
    rule.variables.push_back(column.name);
  }
  rule.atoms = {{from, rule.head.terms}};
  return rule;
}

}  // namespace

bool merge_equal_strata(Workspace& workspace, const std::vector<RelationId>& results) {
  Program& program = workspace.program;
  const std::vector<RelationId> replacements = EqualStrata(workspace).find({results.begin(), results.end()});
  const auto is_replaced = [&](RelationId id) { return replacements[id] != id; };
  const auto replace = [&](RelationId& id) { id = replacements[id]; };
  std::erase_if(program.rules, [&](const Rule& rule) { return is_replaced(rule.head.relation); });
  for (Rule& rule : program.rules) {
    for (auto* atoms : {&rule.atoms, &rule.negations}) {
      for (Atom& atom : *atoms) replace(atom.relation);
    }
    std::ranges::for_each(rule.lookups, replace);
    for (std::vector<RelationId>& order : rule.suggested_orders) std::ranges::for_each(order, replace);
  }
  bool changed = false;
  for (RelationId id = 0; id < replacements.size(); ++id) {
    if (!is_replaced(id)) continue;
    Relation& relation = program.relations[id];
    relation.facts.clear();
    relation.aggregates.clear();
    relation.grows = false;
    relation.host.reset();
    program.rules.push_back(copy_rule(workspace, id, replacements[id]));
    changed = true;
  }
  return changed;
}

}  // namespace xlog::lowering
