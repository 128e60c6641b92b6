#include "planner/plan/four_cycle.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "planner/plan/split.hpp"

namespace xlog {
namespace {

using Ends = FourCycle::Ends;

// The variables that atoms bind and that matter, and the pairs of them that share an atom.
struct BodyGraph {
  std::vector<VariableId> nodes;
  std::set<Ends> links;  // As their atoms run.
  bool is_plain = true;  // No atom has a third such variable, or one that is counted.

  bool linked(VariableId a, VariableId b) const { return links.contains({a, b}) || links.contains({b, a}); }
};

BodyGraph body_graph(const Query& query) {
  const std::vector<bool> needed = query.needed();
  BodyGraph graph;
  std::vector<bool> nodes(query.variables);
  for (const Atom& atom : query.atoms) {
    std::vector<VariableId> held;
    for_each_variable(atom.terms, [&](VariableId v) {
      if (needed[v] && std::ranges::count(held, v) == 0) held.push_back(v);
      graph.is_plain = graph.is_plain && (needed[v] || !query.counts_bindings());
    });
    graph.is_plain = graph.is_plain && held.size() <= 2;
    for (std::size_t i = 0; i < held.size(); ++i) {
      nodes[held[i]] = true;
      for (std::size_t j = 0; j < i; ++j) graph.links.emplace(held[j], held[i]);
    }
  }
  for (const Term term : listed(nodes)) graph.nodes.push_back(term.id());
  return graph;
}

class Matcher {
 public:
  Matcher(Query query, std::span<const InputProfile> inputs)
      : query_(std::move(query)), inputs_(inputs), graph_(body_graph(query_)) {
    close_order(query_);
  }

  std::optional<FourCycle> match(std::string& refusal) {
    if (graph_.is_plain && graph_.nodes.size() == 4) match_cycle(refusal);
    if (best_) finish(*best_);
    return best_;
  }

 private:
  // Moves into the edge what concerns only the `own` variables.
  void absorb(Query& rest, Query& edge, std::vector<bool> own) const {
    const auto move_over = [&](auto& from, auto& to) {
      std::erase_if(from, [&](const auto& item) {
        if (all_bound(item, own)) to.push_back(item);
        return all_bound(item, own);
      });
    };
    move_over(rest.negations, edge.negations);
    move_over(rest.conditions, edge.conditions);
    for (VariableId v = 0; v < own.size() && !query_.counts_bindings(); ++v)
      own[v] = own[v] || (v < needed_.size() && !needed_[v]);
    move_over(rest.atoms, edge.atoms);
  }

  FourCycle distribute(const std::vector<VariableId>& variables, const std::vector<Ends>& walks) const {
    FourCycle cycle{.variables = variables, .rest = query_};
    for (const Ends& ends : walks) {
      Query& edge =
          cycle.edges[ends] = {.head = {Term::variable(variables[ends.first]), Term::variable(variables[ends.second])},
                               .variables = query_.variables};
      absorb(cycle.rest, edge, variables_of({0, edge.head}, query_.variables));
    }
    return cycle;
  }

  // Takes the first such comparison out of the rest, for the operator to make.
  static void take_comparison(FourCycle& cycle, const std::function<bool(VariablePair)>& suits) {
    bool has_one = false;
    const auto is_taken = [&](VariablePair pair) { return suits(pair) && !std::exchange(has_one, true); };
    for (const VariablePair pair : take_comparisons(cycle.rest, cycle.variables, is_taken))
      cycle.comparisons.push_back(pair);
  }

  bool needs_only_x(const FourCycle& cycle) const {
    const std::vector<std::uint32_t> uses = cycle.rest.occurrences();
    return !query_.visits_every_binding() &&
           std::ranges::all_of(std::span(cycle.variables).subspan(1), [&](VariableId v) { return uses[v] == 0; });
  }

  // Edges that run the way their rows are sorted need no second index, and those that ascend keep the lists short.
  std::size_t backward_edges(const std::vector<VariableId>& variables, const std::vector<Ends>& walks) const {
    std::size_t count = 0;
    for (const auto& [from, to] : walks) {
      const auto descends = [&, a = variables[from], b = variables[to]](const Condition& condition) {
        return condition.comparison >= Comparison::Less && condition.left.is_variable() &&
               condition.right.is_variable() && condition.left.value == b && condition.right.value == a;
      };
      count += (graph_.links.contains({variables[from], variables[to]}) ? 0 : 1) +
               16 * std::ranges::count_if(query_.conditions, descends);
    }
    return count;
  }

  void offer(FourCycle cycle, std::size_t backward) {
    const std::tuple rank(!cycle.counted, cycle.rest.atoms.size(), backward);
    if (best_ && rank >= best_rank_) return;
    best_ = std::move(cycle);
    best_rank_ = rank;
  }

  void match_cycle(std::string& refusal) {
    const std::vector<Ends> walks{{0, 1}, {1, 2}, {0, 3}, {3, 2}};
    std::vector<VariableId> nodes = graph_.nodes;
    do {
      const auto present = [&](Ends ends) { return graph_.linked(nodes[ends.first], nodes[ends.second]); };
      if (!std::ranges::all_of(walks, present) || present({0, 2}) || present({1, 3})) continue;
      refusal = query_.sums_floats() ? "a sum of floats needs each match of a 4-cycle"
                                     : "the rule needs all four variables of the 4-cycle";
      FourCycle cycle = distribute(nodes, walks);
      take_comparison(cycle, [](VariablePair pair) {
        return pair.comparison == Comparison::Less && pair.left + pair.right == 2 && pair.left != 1;
      });
      // Where both ways from x to z are the same, the pairs of them are known from their number.
      FourCycle twins = cycle;
      take_comparison(twins, [](VariablePair pair) {
        return pair.comparison != Comparison::LessEqual && std::min(pair.left, pair.right) == 1 &&
               std::max(pair.left, pair.right) == 3;
      });
      if (needs_only_x(twins) &&
          (needs_only_x(cycle) || (same_edge(twins, {0, 1}, {0, 3}) && same_edge(twins, {1, 2}, {3, 2})))) {
        offer(std::move(twins), backward_edges(nodes, {{0, 1}, {0, 3}}));
      } else if (!query_.visits_every_binding() && cycle.rest.occurrences()[nodes[1]] == 0) {
        cycle.counted = false;
        offer(std::move(cycle), backward_edges(nodes, walks));
      }
    } while (std::ranges::next_permutation(nodes).found);
  }

  bool same_edge(const FourCycle& cycle, Ends a, Ends b) const {
    return same_rows(cycle.edges.at(a), cycle.edges.at(b), inputs_);
  }

  void finish(FourCycle& cycle) const {
    for (auto edge = cycle.edges.begin(); edge != cycle.edges.end(); ++edge) {
      const auto twin = std::find_if(cycle.edges.begin(), edge,
                                     [&](const auto& other) { return same_edge(cycle, other.first, edge->first); });
      if (twin != edge) cycle.same_as[edge->first] = twin->first;
    }
    Atom root{static_cast<RelationId>(inputs_.size()), {Term::variable(cycle.variables[0])}};
    for (const VariableId v : std::span(cycle.variables).last(cycle.counted ? 0 : 2))
      root.terms.push_back(Term::variable(v));
    root.terms.push_back(Term::variable(cycle.rest.variables++));
    multiply_sums(cycle.rest, root.terms.back().id());
    cycle.rest.root = cycle.rest.atoms.size();
    cycle.rest.atoms.push_back(std::move(root));
  }

  Query query_;
  std::span<const InputProfile> inputs_;
  BodyGraph graph_;
  std::vector<bool> needed_ = query_.needed();
  std::optional<FourCycle> best_;
  std::tuple<bool, std::size_t, std::size_t> best_rank_;
};

}  // namespace

std::optional<FourCycle> find_four_cycle(const Query& query, std::span<const InputProfile> inputs,
                                         std::string& refusal) {
  constexpr std::size_t most_atoms = 24;
  if (query.root || query.atoms.size() < 4 || query.atoms.size() > most_atoms) return std::nullopt;
  return Matcher(query, inputs).match(refusal);
}

}  // namespace xlog
