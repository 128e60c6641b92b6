#include "planner/rewrite/linear.hpp"

#include <algorithm>
#include <map>

#include "planner/ir/body.hpp"
#include "planner/ir/square.hpp"

namespace xlog::lowering {
namespace {

// A transitive relation, and the two columns over which it is so.
struct Transitive {
  RelationId step = 0;
  std::vector<std::size_t> ends;
  bool has_only_steps = true;  // Else other rules extend its paths too.
};

// The atom of its own relation that the rule only extends, leaving the `kept` end and the other columns as they are.
Atom* extended_atom(Rule& rule, std::size_t kept, std::size_t moved) {
  const Term end = rule.head.terms[kept];
  if (!end.is_variable() || count_occurrences(rule)[end.id()] != 2) return nullptr;
  const auto found = std::ranges::find_if(rule.atoms, [&](Atom atom) {
    if (atom.relation == rule.head.relation) atom.terms[moved] = rule.head.terms[moved];
    return atom == rule.head;
  });
  return found != rule.atoms.end() ? &*found : nullptr;
}

// Such a rule may give about as many rows as the relation has, which would all be steps.
bool passes_an_end(const Rule& rule, const std::vector<std::size_t>& ends) {
  const Atom both{0, {rule.head.terms[ends[0]], rule.head.terms[ends[1]]}};
  return both.terms[0] != both.terms[1] && std::ranges::any_of(rule.atoms, [&](const Atom& atom) {
           return atom.relation == rule.head.relation && Variables::of(atom).meets(both);
         });
}

// `places` are those of the relation's rules. A square that is a recursion by itself is left to the closure operators.
std::optional<Transitive> make_linear(Workspace& workspace, RelationId id, const std::vector<std::size_t>& places,
                                      bool is_alone) {
  std::vector<Rule*> others;
  others.reserve(places.size());
  for (const std::size_t r : places) others.push_back(&workspace.program.rules[r]);
  const auto found = std::ranges::find_if(others, [](const Rule* rule) { return first_of_square(*rule).has_value(); });
  if (found == others.end() || !workspace.relation(id).aggregates.empty() || std::ranges::any_of(others, &Rule::erases))
    return std::nullopt;
  Rule& square = **found;
  others.erase(found);
  const auto recurs = [&](const Rule* rule) { return std::ranges::count(rule->atoms, id, &Atom::relation) != 0; };
  if (is_alone && std::ranges::none_of(others, recurs)) return std::nullopt;

  Transitive result;
  for (std::size_t c = 0; c < square.head.terms.size(); ++c) {
    if (square.atoms[0].terms[c] != square.atoms[1].terms[c]) result.ends.push_back(c);
  }
  std::size_t moved = result.ends[0];
  std::size_t kept = result.ends[1];
  const auto extends = [&](Rule* rule) { return extended_atom(*rule, kept, moved) != nullptr; };
  const auto extends_back = [&](Rule* rule) { return extended_atom(*rule, moved, kept) != nullptr; };
  if (std::ranges::count_if(others, extends_back) > std::ranges::count_if(others, extends)) std::swap(moved, kept);
  result.has_only_steps = std::erase_if(others, extends) == 0;
  const auto floods = [&](Rule* rule) { return !extends_back(rule) && passes_an_end(*rule, result.ends); };
  if (std::ranges::any_of(others, floods)) return std::nullopt;

  result.step = workspace.divert_given_rows(id, "step");
  for (Rule* rule : others) {
    if (Atom* path = extended_atom(*rule, moved, kept)) path->relation = result.step;
    rule->head.relation = result.step;
  }
  extended_atom(square, moved, kept)->relation = result.step;
  Rule copy = square;
  copy.atoms = {{result.step, copy.head.terms}};
  workspace.emit(std::move(copy));
  return result;
}

// `rules` are all those of one relation, which must keep the rows that lie along the way.
void follow_steps(Program& program, const std::vector<std::size_t>& rules,
                  const std::map<RelationId, Transitive>& transitive) {
  const auto loses_rows = [&](std::size_t r) {
    return program.rules[r].erases || !program.relations[program.rules[r].head.relation].aggregates.empty();
  };
  if (std::ranges::any_of(rules, loses_rows)) return;
  for (const std::size_t r : rules) {
    for (Atom& atom : program.rules[r].atoms) {
      const auto found = transitive.find(atom.relation);
      if (found != transitive.end() && moves_along(program.rules[r], atom, found->second.ends))
        atom.relation = found->second.step;
    }
  }
}

}  // namespace

bool moves_along(const Rule& rule, const Atom& path, const std::vector<std::size_t>& ends) {
  const std::vector<std::uint32_t> occurrences = count_occurrences(rule);
  const auto occurs_twice = [&](Term term) { return term.is_variable() && occurrences[term.id()] == 2; };
  const auto moves = [&](Term from, Term to) {
    Atom before = rule.head;
    std::ranges::replace(before.terms, to, from);
    return before != rule.head && std::ranges::count(rule.atoms, before) != 0;
  };
  const Term start = path.terms[ends[0]];
  const Term end = path.terms[ends[1]];
  return rule.head.relation != path.relation && start != end && occurs_twice(start) && occurs_twice(end) &&
         (moves(start, end) || moves(end, start));
}

bool make_squares_linear(Workspace& workspace) {
  std::vector<std::vector<std::size_t>> by_head(workspace.program.relations.size());
  for (std::size_t r = 0; r < workspace.program.rules.size(); ++r)
    by_head[workspace.program.rules[r].head.relation].push_back(r);
  bool changed = false;
  for (const Stratum& stratum : workspace.program.strata) {
    if (stratum.plain_rounds || !stratum.recursive) continue;
    std::map<RelationId, Transitive> transitive;
    std::vector<RelationId> members;
    for (const std::vector<RelationId>& stage : stratum.stages)
      members.insert(members.end(), stage.begin(), stage.end());
    for (const RelationId id : members) {
      const std::optional<Transitive> found = make_linear(workspace, id, by_head[id], members.size() == 1);
      changed = changed || found;
      if (found && found->has_only_steps) transitive[id] = *found;
    }
    for (const RelationId id : members) follow_steps(workspace.program, by_head[id], transitive);
  }
  return changed;
}

}  // namespace xlog::lowering
