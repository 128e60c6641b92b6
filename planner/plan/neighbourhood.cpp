#include "planner/plan/neighbourhood.hpp"

#include <algorithm>

#include "planner/plan/split.hpp"

namespace xlog {
namespace {

using Variables = std::vector<VariableId>;

class Finder {
 public:
  explicit Finder(const Query& query) : query_(query) {
    for (std::size_t a = 0; a < query.atoms.size(); ++a) {
      const std::vector<Term>& terms = query.atoms[a].terms;
      if (terms.size() == 2 && terms[0] != terms[1] && std::ranges::all_of(terms, &Term::is_variable) &&
          query.counts_rows_of(query.atoms[a]) == query.counts_bindings())
        edges_.try_emplace(std::minmax({terms[0].id(), terms[1].id()}), a);
    }
  }

  std::optional<Neighbourhood> find(std::size_t inputs) {
    for (const Term centre : listed(variables_of_body(query_))) {
      for (const Term start : listed(variables_of_body(query_))) offer(around(centre.id(), start.id()));
    }
    if (best_.empty()) return std::nullopt;
    Neighbourhood found = take_apart(best_);
    found.listed = std::get<1>(best_rank_);
    Atom root{static_cast<RelationId>(inputs)};
    for (const VariableId v : std::span(best_).first(found.listed)) root.terms.push_back(Term::variable(v));
    Query& rest = found.rest;
    if (found.counts()) {
      root.terms.push_back(Term::variable(rest.variables++));
      multiply_sums(rest, root.terms.back().id());
      rest.conditions.insert(rest.conditions.begin(), is_not_zero(root.terms.back()));
    }
    rest.root = rest.atoms.size();
    rest.atoms.push_back(std::move(root));
    return found;
  }

 private:
  const Atom* edge(VariableId a, VariableId b) const {
    const auto found = edges_.find(std::minmax({a, b}));
    return found == edges_.end() ? nullptr : &query_.atoms[found->second];
  }

  // The centre, and those of its neighbours that edges among them link to `start`. Each such set is given once, for its
  // least member.
  Variables around(VariableId centre, VariableId start) const {
    if (edge(centre, start) == nullptr) return {};
    Variables found{centre, start};
    for (std::size_t next = 1; next < found.size(); ++next) {
      for (VariableId v = 0; v < query_.variables && found.size() < Neighbourhood::most_variables; ++v) {
        if (edge(centre, v) != nullptr && edge(found[next], v) != nullptr && std::ranges::count(found, v) == 0)
          found.push_back(v);
      }
    }
    std::sort(found.begin() + 1, found.end());
    return found.size() >= 4 && found[1] == start ? found : Variables{};
  }

  // The rest has no root yet.
  Neighbourhood take_apart(const Variables& variables) const {
    Neighbourhood found{.variables = variables, .rest = query_};
    for (std::uint32_t to = 1; to < variables.size(); ++to) {
      for (std::uint32_t from = 0; from < to; ++from) {
        const Atom* atom = edge(variables[from], variables[to]);
        if (atom == nullptr) continue;
        found.edges[{from, to}] = *atom;
        std::erase(found.rest.atoms, *atom);
      }
    }
    std::erase_if(found.rest.conditions, [&](const Condition& condition) {
      std::optional<VariablePair> pair = as_variable_pair(condition);
      if (!pair || pair->left == pair->right) return false;
      for (VariableId* end : {&pair->left, &pair->right}) {
        *end = std::ranges::find(variables, *end) - variables.begin();
        if (*end == 0 || *end == variables.size()) return false;
      }
      found.comparisons.push_back(*pair);
      return true;
    });
    return found;
  }

  // Edges that run the way their rows are sorted need no second index. Nothing if a neighbour after the first has no
  // edge from an earlier one.
  std::optional<std::size_t> backward_edges(const Variables& variables) const {
    std::size_t count = 0;
    for (std::size_t to = 1; to < variables.size(); ++to) {
      std::size_t edges = 0;
      for (std::size_t from = 0; from < to; ++from) {
        const Atom* atom = edge(variables[from], variables[to]);
        edges += atom != nullptr ? 1 : 0;
        count += atom != nullptr && atom->terms[0].id() != variables[from] ? 1 : 0;
      }
      if (edges < std::min<std::size_t>(to, 2)) return std::nullopt;
    }
    return count;
  }

  // Tries each order of the neighbours. The fewer the rest needs, the more are only counted.
  void offer(Variables variables) {
    if (variables.empty()) return;
    const std::vector<std::uint32_t> uses = take_apart(variables).rest.occurrences();
    do {
      std::uint32_t listed = variables.size();
      while (listed > 2 && uses[variables[listed - 1]] == 0 && !query_.visits_every_binding()) --listed;
      const std::optional<std::size_t> backward = backward_edges(variables);
      const Rank rank{Neighbourhood::most_variables - variables.size(), listed, backward.value_or(0)};
      if (backward && (best_.empty() || rank < best_rank_)) std::tie(best_, best_rank_) = std::pair(variables, rank);
    } while (std::next_permutation(variables.begin() + 1, variables.end()));
  }

  using Rank = std::tuple<std::size_t, std::uint32_t, std::size_t>;

  const Query& query_;
  std::map<std::pair<VariableId, VariableId>, std::size_t> edges_;  // The first atom of each pair.
  Variables best_;
  Rank best_rank_;
};

}  // namespace

std::optional<Neighbourhood> find_neighbourhood(const Query& query, std::size_t inputs) {
  constexpr std::size_t least_atoms = 5;
  constexpr std::size_t most_atoms = 32;
  if (query.root || query.atoms.size() < least_atoms || query.atoms.size() > most_atoms) return std::nullopt;
  return Finder(query).find(inputs);
}

}  // namespace xlog
