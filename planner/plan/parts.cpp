#include "planner/plan/parts.hpp"
#include "planner/plan/literals.hpp"

#include <algorithm>

namespace xlog {
namespace {

// The variables that atoms and conditions link to the given ones.
std::vector<bool> linked_to(const Query& query, const std::vector<Term>& terms) {
  return linked_variables(query, variables_of({0, terms}, query.variables), std::vector<bool>(query.variables));
}

}  // namespace

Query take_part(Query& query, const std::vector<bool>& variables) {
  Query part{.variables = query.variables, .summaries = query.summaries};
  const auto move_over = [&](auto& from, auto& to, const auto& content_of) {
    std::erase_if(from, [&](const auto& item) {
      bool moves = false;
      for_each_variable(content_of(item), [&](VariableId v) { moves = moves || variables[v]; });
      if (moves) to.push_back(item);
      return moves;
    });
  };
  const auto terms_of = [](const Atom& atom) { return atom.terms; };
  move_over(query.atoms, part.atoms, terms_of);
  move_over(query.negations, part.negations, terms_of);
  move_over(query.conditions, part.conditions, std::identity{});
  return part;
}

std::vector<Query> detach_parts(Query& query, const std::function<bool(std::size_t input)>& fixed) {
  if (query.counts_bindings()) return {};
  std::vector<Term> anchors = query.head;
  for (const auto* atoms : {&query.atoms, &query.negations}) {
    for (const Atom& atom : *atoms) {
      if (!fixed(atom.relation)) anchors.insert(anchors.end(), atom.terms.begin(), atom.terms.end());
    }
  }
  const std::vector<bool> anchored = linked_to(query, anchors);
  const auto is_loose = [&](const Atom& atom) {
    return std::ranges::any_of(atom.terms, [&](Term term) { return term.is_variable() && !anchored[term.id()]; });
  };
  std::vector<Query> parts;
  for (auto atom = query.atoms.begin(); (atom = std::ranges::find_if(query.atoms, is_loose)) != query.atoms.end();)
    parts.push_back(take_part(query, linked_to(query, atom->terms)));
  return parts;
}

}  // namespace xlog
