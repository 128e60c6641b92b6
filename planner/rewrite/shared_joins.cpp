#include "planner/rewrite/shared_joins.hpp"

#include <algorithm>
#include <set>

#include "planner/ir/body.hpp"
#include "planner/ir/expressions.hpp"

namespace xlog::lowering {
namespace {

// A shorter join costs about as much as to store its result, and a far longer one too much to match.
constexpr std::size_t least_atoms = 3;
constexpr std::size_t most_atoms = 24;

// A rule's atoms with the filters on them, and the variables that the rest of the rule needs of those.
struct Common {
  explicit Common(const Rule& rule) : body{rule.atoms} {
    const Variables held = Variables::of(rule.atoms);
    Variables needed = Variables::of(rule.head);
    const std::vector<std::uint32_t> uses = count_occurrences(rule);
    const auto is_for_head = [&](const Expression& side) {
      return side.is_variable() && !held.covers(side) &&
             uses[side.value] == 1 + std::ranges::count(rule.head.terms, Term::variable(side.value));
    };
    for (const Atom& atom : rule.negations) {
      is_whole = is_whole && held.covers(atom);
      body.negations.push_back(atom);
    }
    for (const Condition& condition : rule.conditions) {
      held.covers(condition) ? body.conditions.push_back(condition) : needed.add(condition);
      is_whole = is_whole && (held.covers(condition) || is_for_head(condition.left) || is_for_head(condition.right));
    }
    std::ranges::copy_if(needed.list(), std::back_inserter(columns), [&](VariableId v) { return held.has(v); });
    variables = rule.variables.size();
  }

  Body body;
  std::vector<VariableId> columns;
  std::size_t variables = 0;
  bool is_whole = true;  // What it leaves out only computes for the head, so it has no more matches than the rule.
};

// Finds the common part in a rule, under another name for each variable.
class Embedding {
 public:
  Embedding(const Common& common, const Rule& rule) : common_(common), rule_(rule), names_(common.variables) {}

  // The rule with an atom of `shared` in place of the common part.
  std::optional<Rule> find(RelationId shared, std::size_t next = 0) {
    if (next == common_.body.atoms.size()) return replaced(shared);
    const Atom& wanted = common_.body.atoms[next];
    for (const Atom& atom : rule_.atoms) {
      if (atom.relation != wanted.relation || ++tries_ > most_atoms * most_atoms) continue;
      const std::vector<Term> before = names_;
      std::optional<Rule> result;
      if (std::ranges::equal(wanted.terms, atom.terms, [&](Term a, Term b) { return name(a, b); }))
        result = find(shared, next + 1);
      if (result) return result;
      names_ = before;
    }
    return std::nullopt;
  }

 private:
  bool name(Term own, Term other) {
    if (!own.is_variable() || !other.is_variable()) return own == other;
    if (!names_[own.id()].is_variable() && std::ranges::count(names_, other) == 0) names_[own.id()] = other;
    return names_[own.id()] == other;
  }

  Atom renamed(Atom atom) const {
    for (Term& term : atom.terms) term = term.is_variable() ? names_[term.id()] : term;
    return atom;
  }

  std::optional<Rule> replaced(RelationId shared) const {
    Rule rule = rule_;
    for (const Atom& atom : common_.body.atoms) std::erase(rule.atoms, renamed(atom));
    for (const Atom& atom : common_.body.negations) {
      if (std::erase(rule.negations, renamed(atom)) == 0) return std::nullopt;
    }
    for (Condition condition : common_.body.conditions) {
      substitute(condition.left, names_);
      substitute(condition.right, names_);
      if (std::erase(rule.conditions, condition) == 0) return std::nullopt;
    }
    const Atom part = renamed(atom_of(shared, common_.columns));
    const std::vector<std::uint32_t> uses = count_occurrences(rule);
    const auto is_lost = [&](Term term) {
      return term.is_variable() && uses[term.id()] != 0 && std::ranges::count(part.terms, term) == 0;
    };
    if (std::ranges::any_of(names_, is_lost)) return std::nullopt;
    rule.atoms.push_back(part);
    rule.lookups.clear();
    return rule;
  }

  const Common& common_;
  const Rule& rule_;
  std::vector<Term> names_;
  std::size_t tries_ = 0;
};

// The rules whose matches may be found in any order and need not be counted, by each relation that they read.
std::map<RelationId, std::set<std::size_t>> plain_readers(const Program& program) {
  std::vector<bool> is_plain(program.relations.size());
  for (const Stratum& stratum : program.strata) {
    const auto is_set = [&](RelationId id) { return program.relations[id].aggregates.empty(); };
    const bool plain =
        !stratum.plain_rounds && !stratum.loop &&
        std::ranges::all_of(stratum.stages, [&](const auto& stage) { return std::ranges::all_of(stage, is_set); });
    for (const std::vector<RelationId>& stage : stratum.stages) {
      for (const RelationId id : stage) is_plain[id] = plain;
    }
  }
  std::map<RelationId, std::set<std::size_t>> readers;
  for (std::size_t r = 0; r < program.rules.size(); ++r) {
    const Rule& rule = program.rules[r];
    if (!is_plain[rule.head.relation] || rule.atoms.size() < least_atoms || rule.atoms.size() > most_atoms ||
        may_divide_by_zero(rule.conditions))
      continue;
    for (const Atom& atom : rule.atoms) readers[atom.relation].insert(r);
  }
  return readers;
}

}  // namespace

bool share_joins(Workspace& workspace) {
  std::vector<Rule>& rules = workspace.program.rules;
  const std::map<RelationId, std::set<std::size_t>> readers = plain_readers(workspace.program);
  std::set<std::pair<std::ptrdiff_t, std::size_t>> by_width;
  for (const auto& [id, places] : readers) {
    for (const std::size_t r : places) by_width.emplace(-std::ssize(rules[r].head.terms), r);
  }
  std::vector<Rule> added;
  std::set<std::size_t> taken;
  // A wider head can serve more of the others.
  for (const auto& [width, r] : by_width) {
    if (taken.contains(r)) continue;
    const Common common(rules[r]);
    if (!common.is_whole) continue;
    const RelationId shared = workspace.program.relations.size();
    const auto rarest =
        std::ranges::min(common.body.atoms, {}, [&](const Atom& atom) { return readers.at(atom.relation).size(); });
    std::map<std::size_t, Rule> users;
    for (const std::size_t other : readers.at(rarest.relation)) {
      std::optional<Rule> user = taken.contains(other) ? std::nullopt : Embedding(common, rules[other]).find(shared);
      if (user) users[other] = std::move(*user);
    }
    if (users.size() < 2 || !users.contains(r)) continue;

    std::vector<Attribute> columns;
    for (const VariableId v : common.columns) {
      const Atom& atom =
          *std::ranges::find_if(common.body.atoms, [&](const Atom& a) { return Variables::of(a).has(v); });
      columns.push_back(workspace.relation(atom.relation)
                            .columns[std::ranges::find(atom.terms, Term::variable(v)) - atom.terms.begin()]);
    }
    Rule& rule = added.emplace_back(rules[r]);
    rule.head = atom_of(workspace.add_relation(rule.head.relation, "shared", std::move(columns)), common.columns);
    std::tie(rule.negations, rule.conditions) = std::pair(common.body.negations, common.body.conditions);
    for (auto& [place, user] : users) rules[*taken.insert(place).first] = std::move(user);
  }
  for (Rule& rule : added) workspace.emit(std::move(rule));
  return !added.empty();
}

}  // namespace xlog::lowering
