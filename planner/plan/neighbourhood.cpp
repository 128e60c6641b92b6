#include "planner/plan/neighbourhood.hpp"

#include <algorithm>

#include "planner/plan/holders.hpp"
#include "planner/plan/split.hpp"

namespace xlog {
namespace {

using Variables = std::vector<VariableId>;

std::uint32_t column_of(const Atom& atom, VariableId variable) {
  return std::ranges::find(atom.terms, Term::variable(variable)) - atom.terms.begin();
}

Columns label_columns(const Neighbourhood::Edge& edge) {
  Columns columns = first_columns(edge.atom.terms.size());
  std::erase_if(columns, [&](std::uint32_t c) { return std::ranges::count(edge.ends, c) != 0; });
  return columns;
}

// The ends of an atom with labels are the two of its variables that most atoms hold.
class Finder {
 public:
  explicit Finder(const Query& query) : query_(query) {
    const Holders holders(query);
    for (const Atom& atom : query.atoms) {
      if (atom.terms.size() < 2 || !has_distinct_variables(atom) ||
          query.counts_rows_of(atom) != query.counts_bindings())
        continue;
      std::vector<Term> ends = atom.terms;
      std::ranges::stable_sort(ends, std::greater{}, [&](Term term) { return holders.atoms(term.id()).size(); });
      const Atom*& known = edges_[std::minmax({ends[0].id(), ends[1].id()})];
      if (known == nullptr || atom.terms.size() < known->terms.size()) known = &atom;
    }
  }

  std::optional<Neighbourhood> find(std::size_t inputs) {
    for (const Term centre : listed(variables_of_body(query_))) {
      for (const Term start : listed(variables_of_body(query_))) offer(around(centre.id(), start.id()));
    }
    if (best_.empty()) return std::nullopt;
    Neighbourhood found = take_apart(best_);
    const std::vector<bool> wanted = wanted_variables(found);
    found.listed = std::get<1>(best_rank_);
    Atom root{static_cast<RelationId>(inputs), give_terms(found, wanted)};
    Query& rest = found.rest;
    if (found.counts()) {
      root.terms.push_back(Term::variable(rest.variables++));
      multiply_sums(rest, root.terms.back().id());
      rest.conditions.insert(rest.conditions.begin(), is_not_zero(root.terms.back()));
    }
    rest.root = rest.atoms.size();
    rest.atoms.push_back(std::move(root));
    rest.stays_fused = true;
    return found;
  }

 private:
  const Atom* edge(VariableId a, VariableId b) const {
    const auto found = edges_.find(std::minmax({a, b}));
    return found == edges_.end() ? nullptr : found->second;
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
        found.edges[{from, to}] = {*atom, {column_of(*atom, variables[from]), column_of(*atom, variables[to])}};
        std::erase(found.rest.atoms, *atom);
      }
    }
    found.comparisons = take_comparisons(found.rest, variables, [](VariablePair pair) {
      return pair.left != pair.right && pair.left != 0 && pair.right != 0;
    });
    return found;
  }

  // Those that the rest reads, and labels that stand in some other column too, which the rest's root must compare.
  std::vector<bool> wanted_variables(const Neighbourhood& found) const {
    std::vector<std::uint32_t> uses = found.rest.occurrences();
    std::vector<bool> is_seen(uses.size());
    for (const VariableId v : found.variables) is_seen[v] = true;
    for (const auto& [ends, edge] : found.edges) {
      for (const std::uint32_t c : label_columns(edge)) {
        const VariableId v = edge.atom.terms[c].id();
        uses[v] += is_seen[v] ? 1 : 0;
        is_seen[v] = true;
      }
    }
    return {uses.begin(), uses.end()};
  }

  // Counts by edge have no room for labels, so the rest looks those of the first edge up.
  static std::vector<Term> give_terms(Neighbourhood& found, const std::vector<bool>& wanted) {
    const bool counts_by_edge = found.listed == 2;
    std::vector<Term> terms;
    for (std::uint32_t v = 0; v < found.listed; ++v) {
      if (!wanted[found.variables[v]] && !counts_by_edge && v != 0) continue;
      found.given.push_back(v);
      terms.push_back(Term::variable(found.variables[v]));
    }
    for (std::uint32_t to = 1; to < found.listed; ++to) {
      for (const auto& [ends, edge] : found.edges) {
        for (const std::uint32_t c : ends.second == to ? label_columns(edge) : Columns{}) {
          if (!wanted[edge.atom.terms[c].id()]) continue;
          if (counts_by_edge) {
            found.rest.atoms.push_back(edge.atom);
            return terms;
          }
          found.labels.push_back({ends, c});
          terms.push_back(edge.atom.terms[c]);
        }
      }
    }
    return terms;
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
        count += atom != nullptr && column_of(*atom, variables[from]) > column_of(*atom, variables[to]) ? 1 : 0;
      }
      if (edges < std::min<std::size_t>(to, 2)) return std::nullopt;
    }
    return count;
  }

  // Tries each order of the neighbours. The fewer the rest needs, the more are only counted.
  void offer(Variables variables) {
    if (variables.empty()) return;
    const Neighbourhood found = take_apart(variables);
    const std::vector<bool> wanted = wanted_variables(found);
    // Both ends of an edge must be listed for its labels.
    std::vector<bool> is_listed = wanted;
    for (const auto& [ends, edge] : found.edges) {
      for (const std::uint32_t c : label_columns(edge)) {
        if (wanted[edge.atom.terms[c].id()])
          is_listed[variables[ends.first]] = is_listed[variables[ends.second]] = true;
      }
    }
    do {
      std::uint32_t listed = variables.size();
      while (listed > 2 && !is_listed[variables[listed - 1]] && !query_.visits_every_binding()) --listed;
      const std::optional<std::size_t> backward = backward_edges(variables);
      const Rank rank{Neighbourhood::most_variables - variables.size(), listed, backward.value_or(0)};
      if (backward && (best_.empty() || rank < best_rank_)) std::tie(best_, best_rank_) = std::pair(variables, rank);
    } while (std::next_permutation(variables.begin() + 1, variables.end()));
  }

  using Rank = std::tuple<std::size_t, std::uint32_t, std::size_t>;

  const Query& query_;
  std::map<std::pair<VariableId, VariableId>, const Atom*> edges_;  // The narrowest atom of each pair.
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
