#include "planner/rewrite/magic_rules.hpp"

#include "planner/ir/body.hpp"
#include "planner/ir/expressions.hpp"

namespace xlog::lowering {
namespace {

bool has_term(const Atom& atom, Term term) { return std::ranges::count(atom.terms, term) > 0; }

// An atom from outside the group that leads from one variable to the other.
template <class InGroup>
const Atom* link_between(const Rule& rule, Term from, Term to, const InGroup& excluded) {
  if (!from.is_variable()) return nullptr;
  const auto found = std::ranges::find_if(
      rule.atoms, [&](const Atom& atom) { return !excluded(atom) && has_term(atom, from) && has_term(atom, to); });
  return found == rule.atoms.end() ? nullptr : &*found;
}

enum class Shape {
  Base,        // It has no recursive atom.
  KeepsFixed,  // The restricted column passes through untouched.
  KeepsRest,   // All the others do.
  Composes,    // p(x, z) :- p(x, y), p(y, z).
  Other,
};

bool composes(const Rule& rule) {
  if (rule.atoms.size() != 2 || rule.head.terms.size() != 2 || !rule.negations.empty() || !rule.conditions.empty()) {
    return false;
  }
  const std::vector<Term>& head = rule.head.terms;
  const bool in_order = rule.atoms[0].terms[0] == head[0];
  const std::vector<Term>& first = rule.atoms[in_order ? 0 : 1].terms;
  const std::vector<Term>& second = rule.atoms[in_order ? 1 : 0].terms;
  return first[0] == head[0] && first[1] == second[0] && second[1] == head[1] &&
         Variables::of(rule.atoms).list().size() == 3;
}

Shape shape_of(const Rule& rule, std::size_t column) {
  const auto recursive = std::ranges::count(rule.atoms, rule.head.relation, &Atom::relation);
  if (recursive == 0) return Shape::Base;
  if (recursive > 1) return composes(rule) ? Shape::Composes : Shape::Other;

  const Atom& atom = *std::ranges::find(rule.atoms, rule.head.relation, &Atom::relation);
  const std::vector<std::uint32_t> occurrences = count_occurrences(rule);
  const auto passes = [&](std::size_t c) {
    return atom.terms[c] == rule.head.terms[c] && atom.terms[c].is_variable() && occurrences[atom.terms[c].id()] == 2;
  };
  if (passes(column)) return Shape::KeepsFixed;
  for (std::size_t c = 0; c < atom.terms.size(); ++c) {
    if (c != column && !passes(c)) return Shape::Other;
  }
  // The walk must stay among the values of some relation, or arithmetic could lead it on for ever.
  const bool is_finite = std::ranges::any_of(
      rule.atoms, [&](const Atom& other) { return &other != &atom && has_term(other, atom.terms[column]); });
  const bool may_fail = std::ranges::any_of(rule.conditions, [](auto& c) { return any_part(c, is_risky_division); });
  return is_finite && !may_fail ? Shape::KeepsRest : Shape::Other;
}

}  // namespace

std::optional<Flow> trace_flow(const Program& program, const std::vector<Rule>& rules,
                               const std::vector<RelationId>& group, RelationId start, std::size_t column) {
  std::multimap<RelationId, const Rule*> by_head;
  for (const Rule& rule : rules) by_head.emplace(rule.head.relation, &rule);
  const auto in_group = [&](const Atom& atom) { return std::ranges::binary_search(group, atom.relation); };
  const Kind kind = program.kind(start, column);

  Flow flow{{{start, column}}};
  for (std::vector<RelationId> open{start}; !open.empty();) {
    auto [next, end] = by_head.equal_range(open.back());
    open.pop_back();
    for (; next != end; ++next) {
      const Rule& rule = *next->second;
      const Term asked = rule.head.terms[flow.columns[rule.head.relation]];
      for (const Atom& atom : rule.atoms) {
        if (!in_group(atom)) continue;
        const auto is_reached = [&](Term term) {
          const Atom* link = link_between(rule, asked, term, in_group);
          return term.is_constant() || (link != nullptr && !program.relations[link->relation].mirrors_records);
        };
        auto place = std::ranges::find(atom.terms, asked);
        if (place == atom.terms.end()) place = std::ranges::find_if(atom.terms, is_reached);
        const auto [entry, is_new] = flow.columns.try_emplace(atom.relation, place - atom.terms.begin());
        const std::size_t c = entry->second;
        if (c == atom.terms.size() || program.kind(atom.relation, c) != kind) return std::nullopt;
        if (atom.terms[c] != asked && !is_reached(atom.terms[c])) return std::nullopt;
        flow.is_carried = flow.is_carried && atom.terms[c] == asked;
        if (is_new) open.push_back(atom.relation);
      }
    }
  }
  for (const auto& [id, c] : flow.columns) {
    if (const auto& aggregates = program.relations[id].aggregates;
        !aggregates.empty() && aggregates[c] != Aggregate::None)
      return std::nullopt;
  }
  return flow.columns.size() == group.size() ? std::optional(flow) : std::nullopt;
}

std::vector<Rule> guard_rules(std::vector<Rule> rules, const Flow& flow, RelationId wanted) {
  const auto in_group = [&](const Atom& atom) { return flow.columns.contains(atom.relation); };
  std::vector<Rule> demands;
  for (Rule& rule : rules) {
    const Term asked = rule.head.terms[flow.columns.at(rule.head.relation)];
    bool is_guarded = false;
    for (const Atom& atom : rule.atoms) {
      if (!in_group(atom)) continue;
      const Term term = atom.terms[flow.columns.at(atom.relation)];
      is_guarded = is_guarded || term == asked;
      if (term == asked) continue;
      Rule demand{
          .head = {wanted, {term}}, .variables = rule.variables, .location = rule.location, .origin = rule.origin};
      if (term.is_variable()) demand.atoms = {{wanted, {asked}}, *link_between(rule, asked, term, in_group)};
      demands.push_back(std::move(demand));
    }
    if (!is_guarded) rule.atoms.push_back({wanted, {asked}});
  }
  std::ranges::move(demands, std::back_inserter(rules));
  return rules;
}

bool can_reverse(const Program& program, const std::vector<Rule>& rules, std::size_t column) {
  const auto is_mirror = [&](const Atom& atom) { return program.relations[atom.relation].mirrors_records; };
  return std::ranges::all_of(rules, [&](const Rule& rule) {
    const Shape shape = shape_of(rule, column);
    return program.relations[rule.head.relation].aggregates.empty() && shape != Shape::Other &&
           (shape != Shape::KeepsRest || std::ranges::none_of(rule.atoms, is_mirror));
  });
}

std::vector<Rule> reverse_rules(std::vector<Rule> rules, std::size_t column, RelationId visited) {
  for (Rule& rule : rules) {
    const Shape shape = shape_of(rule, column);
    if (shape == Shape::KeepsFixed) continue;
    if (shape == Shape::Composes) {
      rule.atoms = {rule.head};
      rule.head = {visited, {rule.head.terms[column], rule.head.terms[1 - column]}};
      continue;
    }
    const Term start = add_variable(rule);
    const Atom here{visited, {start, std::exchange(rule.head.terms[column], start)}};
    if (shape == Shape::Base) {
      rule.atoms.insert(rule.atoms.begin(), here);
    } else {
      Atom& recursive = *std::ranges::find(rule.atoms, rule.head.relation, &Atom::relation);
      rule.head = {visited, {start, std::exchange(recursive, here).terms[column]}};
    }
  }
  return rules;
}

}  // namespace xlog::lowering
