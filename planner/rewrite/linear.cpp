#include "planner/rewrite/linear.hpp"

#include <algorithm>
#include <map>

#include "planner/ir/body.hpp"
#include "planner/ir/square.hpp"

namespace xlog::lowering {
namespace {

// A transitive relation, which is the closure of its steps over two of its columns.
struct Transitive {
  RelationId step = 0;
  std::vector<std::size_t> ends;
};

// `rules` are places in the program. Where another rule reads the relation itself, its steps could be all its rows.
std::optional<Transitive> make_linear(Workspace& workspace, RelationId id, const std::vector<std::size_t>& rules) {
  Program& program = workspace.program;
  const auto reads_itself = [&](std::size_t r) {
    return std::ranges::count(program.rules[r].atoms, id, &Atom::relation) != 0;
  };
  if (std::ranges::count_if(rules, reads_itself) != 1 || !program.relations[id].aggregates.empty()) return std::nullopt;
  Rule& square = program.rules[*std::ranges::find_if(rules, reads_itself)];
  const std::optional<std::size_t> first = first_of_square(square);
  if (!first) return std::nullopt;
  std::vector<std::size_t> ends;
  for (std::size_t c = 0; c < square.head.terms.size(); ++c) {
    if (square.atoms[0].terms[c] != square.atoms[1].terms[c]) ends.push_back(c);
  }

  const RelationId step = workspace.divert_given_rows(id, "step");
  for (const std::size_t r : rules) {
    if (&program.rules[r] != &square) program.rules[r].head.relation = step;
  }
  square.atoms[*first].relation = step;
  Rule copy = square;
  copy.atoms = {{step, copy.head.terms}};
  workspace.emit(std::move(copy));
  return Transitive{step, ends};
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

// A square that is a recursion by itself is left to the closure operators.
bool make_squares_linear(Workspace& workspace) {
  std::vector<std::vector<std::size_t>> by_head(workspace.program.relations.size());
  for (std::size_t r = 0; r < workspace.program.rules.size(); ++r)
    by_head[workspace.program.rules[r].head.relation].push_back(r);
  bool changed = false;
  for (const Stratum& stratum : workspace.program.strata) {
    if (stratum.plain_rounds || (stratum.stages.size() == 1 && stratum.stages[0].size() == 1)) continue;
    std::map<RelationId, Transitive> transitive;
    std::vector<RelationId> members;
    for (const std::vector<RelationId>& stage : stratum.stages)
      members.insert(members.end(), stage.begin(), stage.end());
    for (const RelationId id : members) {
      if (const auto found = make_linear(workspace, id, by_head[id])) transitive[id] = *found;
    }
    for (const RelationId id : members) follow_steps(workspace.program, by_head[id], transitive);
    changed = changed || !transitive.empty();
  }
  return changed;
}

}  // namespace xlog::lowering
