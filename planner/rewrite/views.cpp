#include "planner/rewrite/views.hpp"

#include <algorithm>

#include "planner/ir/expressions.hpp"
#include "planner/rewrite/simplify.hpp"

namespace xlog::lowering {
namespace {

constexpr std::size_t most_unfoldings = 4;
constexpr std::size_t most_tries = 4096;  // The search for a homomorphism takes exponential time.

bool are_distinct_variables(std::span<const Term> terms) {
  return Variables::of(Atom{0, {terms.begin(), terms.end()}}).list().size() == terms.size();
}

bool follows(const Condition& wanted, const Condition& known) {
  const bool is_alike = wanted.left == known.left && wanted.right == known.right;
  const bool is_turned = wanted.left == known.right && wanted.right == known.left;
  const bool is_strict = known.comparison == Comparison::Less;
  if (wanted.comparison == Comparison::NotEqual)
    return (is_alike || is_turned) && (is_strict || known.comparison == Comparison::NotEqual);
  return is_alike &&
         (known.comparison == wanted.comparison || (is_strict && wanted.comparison == Comparison::LessEqual));
}

class Homomorphism {
 public:
  Homomorphism(const Rule& part, const Rule& rule) : part_(part), rule_(rule) {}

  // A wildcard in `names` is a variable without an image.
  bool exists(const std::vector<Term>& names, std::size_t next = 0) {
    if (next == part_.atoms.size()) return keeps_filters(names);
    return std::ranges::any_of(rule_.atoms, [&](const Atom& atom) {
      if (atom.relation != part_.atoms[next].relation || ++tries_ > most_tries) return false;
      std::vector<Term> more = names;
      const auto name = [&](Term own, Term other) {
        if (own.is_variable() && more[own.id()] == Term{}) more[own.id()] = other;
        return (own.is_variable() ? more[own.id()] : own) == other;
      };
      return std::ranges::equal(part_.atoms[next].terms, atom.terms, name) && exists(more, next + 1);
    });
  }

 private:
  bool keeps_filters(const std::vector<Term>& names) const {
    const std::vector<VariableId> used = Variables::of(Body{{}, part_.negations, part_.conditions}).list();
    if (std::ranges::any_of(used, [&](VariableId id) { return names[id] == Term{}; })) return false;
    Rule image{.negations = part_.negations, .conditions = part_.conditions};
    replace_variables(image, names);
    const auto is_negated = [&](const Atom& atom) { return std::ranges::count(rule_.negations, atom) != 0; };
    return std::ranges::all_of(image.negations, is_negated) &&
           std::ranges::all_of(image.conditions, [&](const Condition& wanted) {
             return std::ranges::any_of(rule_.conditions, [&](const Condition& c) { return follows(wanted, c); });
           });
  }

  const Rule& part_;
  const Rule& rule_;
  std::size_t tries_ = 0;
};

}  // namespace

std::set<RelationId> outside_recursions(const Program& program) {
  std::set<RelationId> plain;
  for (const Stratum& stratum : program.strata) {
    if (stratum.recursive || stratum.loop) continue;
    for (const std::vector<RelationId>& stage : stratum.stages) plain.insert(stage.begin(), stage.end());
  }
  return plain;
}

bool is_movable(const Program& program, const Rule& rule) {
  const auto reads_records = [&](const Atom& atom) { return program.relations[atom.relation].mirrors_records; };
  return !rule.erases && !may_divide_by_zero(rule.conditions) && std::ranges::none_of(rule.atoms, reads_records) &&
         std::ranges::none_of(rule.conditions, [](const Condition& c) { return any_part(c, is_id_maker); });
}

bool lists_pairs(const Rule& rule) {
  return !one_atom_holds(rule.atoms, rule.head) && std::ranges::any_of(rule.conditions, [&](const Condition& c) {
    return c.comparison >= Comparison::Less && !one_atom_holds(rule.atoms, c);
  });
}

bool lists_siblings(const Rule& rule) {
  return rule.atoms.size() == 2 && rule.atoms[0].relation == rule.atoms[1].relation &&
         !one_atom_holds(rule.atoms, rule.head) &&
         std::ranges::equal(rule.atoms[0].terms, rule.atoms[1].terms, [&](Term a, Term b) {
           return a == b || (!Variables::of(rule.atoms[0]).meets(Atom{0, {b}}) &&
                             !Variables::of(rule.atoms[1]).meets(Atom{0, {a}}));
         });
}

bool keeps_variables(const Program& program, const Rule& rule) {
  Variables fixed = Variables::of(rule.head);
  for (const Atom& atom : rule.atoms) {
    const Relation& relation = program.relations[atom.relation];
    const bool is_components = relation.host && relation.host->action == HostStep::Action::StrongComponents;
    Atom key = atom;
    for (std::size_t c = 0; c < relation.aggregates.size(); ++c) {
      if (relation.aggregates[c] != Aggregate::None) key.terms[c] = {};
    }
    if (is_components) key.terms[1] = {};
    if (fixed.covers(key)) fixed.add(atom);
  }
  return fixed.covers(rule.atoms);
}

Views::Views(const Workspace& workspace) : program_(workspace.program) {
  for (const RelationId id : outside_recursions(program_)) {
    const Relation& relation = program_.relations[id];
    if (relation.facts.empty() && !workspace.drafts[id].has_input && !relation.size_limit) rules_[id];
  }
  for (const Rule& rule : program_.rules) {
    if (const auto entry = rules_.find(rule.head.relation); entry != rules_.end()) entry->second.push_back(&rule);
  }
}

const Rule* Views::of(RelationId id) const {
  const auto entry = rules_.find(id);
  if (entry == rules_.end() || entry->second.size() != 1 || !program_.relations[id].aggregates.empty()) return nullptr;
  const Rule* rule = entry->second[0];
  return is_movable(program_, *rule) && are_distinct_variables(rule->head.terms) ? rule : nullptr;
}

std::optional<std::pair<const Rule*, const Rule*>> Views::of_count(RelationId id) const {
  const auto entry = rules_.find(id);
  const std::vector<Aggregate>& aggregates = program_.relations[id].aggregates;
  if (entry == rules_.end() || entry->second.size() != 2 || aggregates.empty()) return std::nullopt;
  const std::size_t keys = aggregates.size() - 1;
  const auto adds = [&](const Rule* rule, int number) {
    return is_movable(program_, *rule) && are_distinct_variables(std::span(rule->head.terms).first(keys)) &&
           rule->head.terms.back() == Term::constant(small_number(number, program_.kind(id, keys)).value);
  };
  const std::pair rules{entry->second[0], entry->second[1]};
  const bool is_count = aggregates.back() == Aggregate::Sum &&
                        std::ranges::count(aggregates, Aggregate::None) + 1 == std::ssize(aggregates) &&
                        adds(rules.first, 1) && adds(rules.second, 0);
  return is_count ? std::optional(rules) : std::nullopt;
}

void Views::unfold(Rule& rule, std::size_t place) const {
  replace_by_body(rule, place, *of(rule.atoms[place].relation));
}

void replace_by_body(Rule& rule, std::size_t place, Rule view) {
  const Atom atom = rule.atoms[place];
  std::vector<Term> names;
  names.reserve(view.variables.size());
  for (const std::string& name : view.variables) names.push_back(add_variable(rule, name.empty() ? name : name + "'"));
  for (std::size_t c = 0; c < atom.terms.size(); ++c) names[view.head.terms[c].id()] = atom.terms[c];
  replace_variables(view, names);
  rule.atoms.erase(rule.atoms.begin() + static_cast<std::ptrdiff_t>(place));
  std::ranges::move(view.atoms, std::back_inserter(rule.atoms));
  std::ranges::move(view.negations, std::back_inserter(rule.negations));
  std::ranges::move(view.conditions, std::back_inserter(rule.conditions));
}

bool Views::entails(const Rule& rule, Rule part, const std::vector<Term>& names) const {
  for (std::size_t unfolded = 0;; ++unfolded) {
    std::vector<Term> all = names;
    all.resize(part.variables.size());
    if (Homomorphism(part, rule).exists(all)) return true;
    const auto absent = std::ranges::find_if(part.atoms, [&](const Atom& atom) {
      return of(atom.relation) != nullptr && std::ranges::count(rule.atoms, atom.relation, &Atom::relation) == 0;
    });
    if (absent == part.atoms.end() || unfolded == most_unfoldings) return false;
    unfold(part, absent - part.atoms.begin());
  }
}

}  // namespace xlog::lowering
