#include "engine/partition/rewrites.hpp"

#include "engine/eval/scc_bounds.hpp"
#include "engine/partition/driver.hpp"
#include "planner/ir/body.hpp"
#include "planner/ir/division_checks.hpp"
#include "planner/ir/expressions.hpp"

namespace xlog {
namespace {

using lowering::Variables;

// More rules, or longer ones, are not worth the memory that they save.
constexpr std::size_t most_unfolded_rules = 32;
constexpr std::size_t most_unfolded_atoms = 12;

std::size_t count_reads(const Rule& rule, RelationId id) { return std::ranges::count(rule.atoms, id, &Atom::relation); }

// The reader with the definition's body in place of its first atom of the defined relation.
Rule with_body_of(Rule reader, Rule definition) {
  std::vector<Term> renamed;
  for (const std::string& name : definition.variables) {
    renamed.push_back(Term::variable(reader.variables.size()));
    reader.variables.push_back(name);
  }
  const auto rename = [&](Atom atom) {
    for (Term& term : atom.terms) term = term.is_variable() ? renamed[term.id()] : term;
    return atom;
  };
  const auto call = std::ranges::find(reader.atoms, definition.head.relation, &Atom::relation);
  const Atom head = rename(definition.head);
  for (std::size_t c = 0; c < head.terms.size(); ++c) {
    reader.conditions.push_back(lowering::equality(lowering::to_expression(call->terms[c], Kind::Unsigned),
                                                   lowering::to_expression(head.terms[c], Kind::Unsigned)));
  }
  reader.atoms.erase(call);
  for (const Atom& atom : definition.atoms) reader.atoms.push_back(rename(atom));
  for (const Atom& atom : definition.negations) reader.negations.push_back(rename(atom));
  for (Condition& condition : definition.conditions) {
    lowering::substitute(condition.left, renamed);
    lowering::substitute(condition.right, renamed);
    reader.conditions.push_back(std::move(condition));
  }
  return reader;
}

// The same rule without its equalities between variables, which would hide from a partitioning which terms atoms share.
Rule without_plain_equalities(const Program& program, Rule rule) {
  const RuleQuery plain = rule_query(program, rule);
  rule.head.terms = plain.query.head;
  for (std::size_t a = 0; a < rule.atoms.size(); ++a) rule.atoms[a].terms = plain.query.atoms[a].terms;
  for (std::size_t n = 0; n < rule.negations.size(); ++n) rule.negations[n].terms = plain.query.negations[n].terms;
  rule.conditions = plain.query.conditions;
  return rule;
}

// Of a square's two atoms, the one that does not give the head the first column in which they differ.
Atom& later_half(Rule& square) {
  const std::vector<Term>& first = square.atoms[0].terms;
  const auto column = std::ranges::mismatch(first, square.atoms[1].terms).in1 - first.begin();
  return square.atoms[first[column] == square.head.terms[column] ? 1 : 0];
}

bool may_unfold(const Database& database, const Scc& scc, RelationId member) {
  if (scc.is_cut) return false;
  if (!only_grows(database.program(), scc.stratum) || scc.bounds.size() < 2 || database.size(member) != 0) return false;
  const auto defines = [&](const Rule& rule) { return rule.head.relation == member; };
  const auto definitions = static_cast<std::size_t>(std::ranges::count_if(scc.rules, defines));
  return std::ranges::none_of(scc.rules, [&](const Rule& rule) {
    const std::size_t reads = count_reads(rule, member);
    if (defines(rule)) return reads != 0 || !division_checks(rule).empty();
    // Two copies of its body may have partial results with more columns than the member itself.
    return reads > 1 || reads * definitions > most_unfolded_rules;
  });
}

class RuleCutter {
 public:
  explicit RuleCutter(Rewritten& rewritten, std::function<bool(RelationId)> is_large = {})
      : rewritten_(rewritten), is_large_(std::move(is_large)) {}

  // Appends the new rules, and last what is left of this one.
  void cut(Rule rule, std::vector<Rule>& rules) {
    for (std::vector<std::size_t> group; !(group = first_group(rule)).empty();) rules.push_back(take(rule, group));
    rules.push_back(std::move(rule));
  }

  // Likewise, for with_keyed_parts().
  void cut_around(Term key, const Scc& scc, Rule rule, std::vector<Rule>& rules) {
    Variables near;
    for (const Atom& atom : rule.atoms) {
      if (key.is_variable() && mentions(atom.terms, key.id())) near.add(atom);
    }
    std::vector<std::size_t> group;
    std::size_t members = 0;
    bool member_left = false;
    for (std::size_t a = 0; a < rule.atoms.size(); ++a) {
      const bool is_member = scc.has(rule.atoms[a].relation);
      if (near.meets(rule.atoms[a])) group.push_back(a);
      members += is_member ? 1 : 0;
      member_left = member_left || (is_member && !near.meets(rule.atoms[a]));
    }
    if (members > 2 && member_left && group.size() > 1) rules.push_back(take(rule, group, key));
    rules.push_back(std::move(rule));
  }

 private:
  bool large(const Atom& atom) const { return rewritten_.added.contains(atom.relation) || is_large_(atom.relation); }

  // The atoms to join first. None if the large ones share a term already, or nothing links them.
  std::vector<std::size_t> first_group(const Rule& rule) const {
    std::vector<std::size_t> larges;
    for (std::size_t a = 0; a < rule.atoms.size(); ++a) {
      if (large(rule.atoms[a])) larges.push_back(a);
    }
    std::vector<std::size_t> best;
    for (const std::size_t a : larges) {
      for_each_variable(rule.atoms[a].terms, [&](VariableId variable) {
        std::vector<std::size_t> holders = larges;
        std::erase_if(holders, [&](std::size_t b) { return !mentions(rule.atoms[b].terms, variable); });
        if (holders.size() > best.size()) best = std::move(holders);
      });
    }
    if (larges.size() < 2 || best.size() == larges.size()) return {};
    if (best.size() > 1) return best;
    for (const std::size_t a : larges) {
      if (std::vector<std::size_t> path = path_to_other(rule, a); !path.empty()) return path;
    }
    return {};
  }

  // A large atom, and the fewest small ones that lead from it to a variable of another large one.
  std::vector<std::size_t> path_to_other(const Rule& rule, std::size_t start) const {
    std::vector<std::vector<std::size_t>> paths{{start}};
    std::set<std::size_t> seen{start};
    for (std::size_t p = 0; p < paths.size(); ++p) {
      const Variables last = Variables::of(rule.atoms[paths[p].back()]);
      for (std::size_t a = 0; a < rule.atoms.size(); ++a) {
        if (!last.meets(rule.atoms[a]) || !seen.insert(a).second) continue;
        if (large(rule.atoms[a])) return paths[p];
        std::vector<std::size_t> longer = paths[p];
        longer.push_back(a);
        paths.push_back(std::move(longer));
      }
    }
    return {};
  }

  // The part has the `key` as its first column, if it holds it.
  Rule take(Rule& rule, std::vector<std::size_t> group, Term key = {}) {
    Rule first{
        .variables = rule.variables, .location = rule.location, .origin = rule.origin, .instance = rule.instance};
    std::ranges::sort(group, std::greater{});
    for (const std::size_t a : group) {
      first.atoms.push_back(rule.atoms[a]);
      rule.atoms.erase(rule.atoms.begin() + static_cast<std::ptrdiff_t>(a));
    }
    const std::vector<Aggregate>& aggregates = rewritten_.database.program().relations[rule.head.relation].aggregates;
    const bool counts_bindings = std::ranges::count(aggregates, Aggregate::Sum) != 0;
    const std::vector<std::uint32_t> needed = lowering::count_occurrences(rule);
    const Variables bound = Variables::of(first.atoms);
    for (const VariableId variable : bound.list()) {
      if (counts_bindings || needed[variable] != 0) first.head.terms.push_back(Term::variable(variable));
    }
    std::stable_partition(first.head.terms.begin(), first.head.terms.end(), [&](Term term) { return term == key; });
    if (first.head.terms.empty()) first.head.terms.push_back(Term::constant(0));
    first.head.relation = rewritten_.database.add_set(rule.origin + "@part", first.head.terms.size());
    rewritten_.added.insert(first.head.relation);
    rule.atoms.push_back(first.head);
    return first;
  }

  Rewritten& rewritten_;
  std::function<bool(RelationId)> is_large_;
};

// Parts join a recursion, and else are derived before the relation that reads them.
std::optional<Rewritten> in_steps(Rewritten result, const Scc& scc, std::vector<Rule> rules) {
  if (result.added.empty()) return std::nullopt;
  Scc last{scc.stratum};
  for (Rule& rule : rules) {
    const bool is_added = result.added.contains(rule.head.relation);
    if (is_added && scc.stratum.recursive) last.stratum.stages[0].push_back(rule.head.relation);
    if (is_added && !scc.stratum.recursive) {
      result.steps.push_back({{{{rule.head.relation}}}, {rule}});
    } else {
      last.rules.push_back(std::move(rule));
    }
  }
  result.steps.push_back(std::move(last));
  return result;
}

}  // namespace

void Rewritten::run(Database& origin, const Scc& scc, const Uses& uses, const SccRunner& run_step) {
  for (Scc& step : steps) {
    const bool is_last = &step == &steps.back();
    Scc next = with_bounds(database, std::move(step));
    next.is_cut = !added.empty();
    run_step(database, next, is_last ? uses : Uses{});
  }
  for (const auto& entry : scc.bounds) origin.adopt(entry.first, database, entry.first);
}

std::optional<Rewritten> linearized(Database& database, const Scc& scc) {
  const std::optional<Closure> closure = find_closure(database.program(), scc);
  if (!closure || !closure->steps.empty() || scc.bounds.size() != 1) return std::nullopt;
  const RelationId path = scc.bounds.begin()->first;
  Rewritten result{database.fork(scc.relations())};
  const std::size_t arity = scc.bounds.at(path).size();
  const RelationId step = result.database.add_like(path, RowBounds(arity));
  result.database.adopt(step, database, path);
  result.database.set(path, RowBounds(arity), no_rows());
  result.steps = {{{{{step}}}}, {scc.stratum}};
  for (Rule rule : scc.rules) {
    const bool is_square = count_reads(rule, path) != 0;
    if (is_square) rule = without_plain_equalities(database.program(), std::move(rule));
    (is_square ? later_half(rule) : rule.head).relation = step;
    result.steps[is_square ? 1 : 0].rules.push_back(std::move(rule));
  }
  const Rule& square = result.steps[1].rules[0];
  const Atom row = lowering::atom_of(path, first_columns(arity));
  result.steps[1].rules.push_back({.head = row,
                                   .atoms = {{step, row.terms}},
                                   .variables = std::vector<std::string>(arity),
                                   .location = square.location,
                                   .origin = square.origin,
                                   .instance = square.instance});
  return result;
}

std::optional<Rewritten> unfolded(Database& database, const Scc& scc, RelationId member) {
  if (!may_unfold(database, scc, member)) return std::nullopt;
  Rewritten result{database.fork(scc.relations()), {{scc.stratum}, {{{{member}}}}}};
  std::erase(result.steps[0].stratum.stages[0], member);
  std::vector<Rule> waiting;
  for (const Rule& rule : scc.rules) (rule.head.relation == member ? result.steps[1].rules : waiting).push_back(rule);
  for (std::size_t r = 0; r < waiting.size(); ++r) {
    if (count_reads(waiting[r], member) == 0) {
      result.steps[0].rules.push_back(without_plain_equalities(database.program(), waiting[r]));
      continue;
    }
    for (const Rule& definition : result.steps[1].rules) waiting.push_back(with_body_of(waiting[r], definition));
  }
  const auto is_long = [](const Rule& rule) { return rule.atoms.size() > most_unfolded_atoms; };
  const std::vector<Rule>& rules = result.steps[0].rules;
  if (rules.size() > scc.rules.size() + most_unfolded_rules || std::ranges::any_of(rules, is_long)) return std::nullopt;
  return result;
}

std::optional<Rewritten> with_shared_terms(Database& database, const Scc& scc,
                                           const std::function<bool(RelationId)>& is_large) {
  Rewritten result{database.fork(scc.relations())};
  std::vector<Rule> rules;
  RuleCutter cutter(result, is_large);
  for (const Rule& rule : scc.rules) cutter.cut(rule, rules);
  return in_steps(std::move(result), scc, std::move(rules));
}

std::optional<Rewritten> with_keyed_parts(Database& database, const Scc& scc,
                                          const std::map<RelationId, std::uint32_t>& keys) {
  if (scc.is_cut) return std::nullopt;
  Rewritten result{database.fork(scc.relations())};
  std::vector<Rule> rules;
  RuleCutter cutter(result);
  for (const Rule& rule : scc.rules) cutter.cut_around(rule.head.terms[keys.at(rule.head.relation)], scc, rule, rules);
  return in_steps(std::move(result), scc, std::move(rules));
}

}  // namespace xlog
