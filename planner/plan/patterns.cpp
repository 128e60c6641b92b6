#include "planner/plan/patterns.hpp"

#include <algorithm>
#include <set>

#include "planner/plan/label_sum.hpp"
#include "planner/plan/split.hpp"

namespace xlog {
namespace {

using Shape = Pattern::Shape;
using Ends = Pattern::Ends;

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

  std::optional<Pattern> match(std::string& refusal) {
    refusal = "the body has no triangle, and is no 4-cycle and no neighbourhood of one variable";
    const std::size_t nodes = graph_.nodes.size();
    if (graph_.is_plain && !query_.root && nodes >= 4 && nodes <= Pattern::most_variables) {
      match_neighbourhood(refusal);
      if (nodes == 4 && !best_) match_cycle(refusal);
    }
    if (!best_) match_triangle(refusal);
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

  Pattern distribute(Shape shape, const std::vector<VariableId>& variables, const std::vector<Ends>& walks) const {
    Pattern pattern{.shape = shape, .variables = variables, .rest = query_};
    for (const Ends& ends : walks) {
      Query& edge = pattern.edges[ends] = {
          .head = {Term::variable(variables[ends.first]), Term::variable(variables[ends.second])},
          .variables = query_.variables};
      absorb(pattern.rest, edge, variables_of({0, edge.head}, query_.variables));
    }
    return pattern;
  }

  // Takes the comparisons that the operator can make itself out of the rest.
  static void take_comparisons(Pattern& pattern, const std::function<bool(VariablePair)>& is_taken) {
    std::erase_if(pattern.rest.conditions, [&](const Condition& condition) {
      std::optional<VariablePair> pair = as_variable_pair(condition);
      if (!pair) return false;
      for (VariableId* end : {&pair->left, &pair->right})
        *end = std::ranges::find(pattern.variables, *end) - pattern.variables.begin();
      if (std::max(pair->left, pair->right) == pattern.variables.size() || !is_taken(*pair)) return false;
      pattern.comparisons.push_back(*pair);
      return true;
    });
  }

  bool needs_only(const Pattern& pattern, std::size_t first_variables) const {
    const std::vector<std::uint32_t> uses = pattern.rest.occurrences();
    return !query_.visits_every_binding() &&
           std::all_of(pattern.variables.begin() + static_cast<std::ptrdiff_t>(first_variables),
                       pattern.variables.end(), [&](VariableId v) { return uses[v] == 0; });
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

  void offer(Pattern pattern, std::size_t backward) {
    const std::tuple rank(pattern.counted ? 0 : pattern.label_sum ? 1 : 2, pattern.rest.atoms.size(), backward);
    if (best_ && rank >= best_rank_) return;
    best_ = std::move(pattern);
    best_rank_ = rank;
  }

  void match_neighbourhood(std::string& refusal) {
    std::vector<bool> in_edges(query_.variables, true);
    for (const Term term : query_.head) {
      if (term.is_variable()) in_edges[term.id()] = false;
    }
    std::vector<VariableId> nodes = graph_.nodes;
    std::size_t fewest = SIZE_MAX;
    do {
      std::vector<Ends> walks;
      bool fits = true;
      for (std::uint32_t to = 1; to < nodes.size() && fits; ++to) {
        const std::size_t before = walks.size();
        for (std::uint32_t from = 0; from < to; ++from) {
          if (graph_.linked(nodes[from], nodes[to])) walks.emplace_back(from, to);
        }
        fits = graph_.linked(nodes[0], nodes[to]) && (to == 1 || walks.size() > before + 1);
      }
      if (!fits) continue;
      refusal = "the rule needs more than two variables of the neighbourhood, or each match for a sum of floats";
      const auto is_in_edges = [&](VariableId v) -> bool { return in_edges[v]; };
      if (!std::all_of(nodes.begin() + 2, nodes.end(), is_in_edges)) continue;
      const std::size_t backward = backward_edges(nodes, walks);
      if (backward >= fewest) continue;
      Pattern pattern = distribute(Shape::Neighbourhood, nodes, walks);
      take_comparisons(pattern, [](VariablePair pair) { return std::min(pair.left, pair.right) != 0; });
      if (!needs_only(pattern, 2)) continue;
      fewest = backward;
      offer(std::move(pattern), backward);
    } while (fewest != 0 && std::ranges::next_permutation(nodes).found);
  }

  void match_cycle(std::string& refusal) {
    const std::vector<Ends> walks{{0, 1}, {1, 2}, {0, 3}, {3, 2}};
    std::vector<VariableId> nodes = graph_.nodes;
    do {
      const auto present = [&](Ends ends) { return graph_.linked(nodes[ends.first], nodes[ends.second]); };
      if (!std::ranges::all_of(walks, present) || present({0, 2}) || present({1, 3})) continue;
      refusal = query_.sums_floats() ? "a sum of floats needs each match of a 4-cycle"
                                     : "the rule needs all four variables of the 4-cycle";
      Pattern pattern = distribute(Shape::Cycle, nodes, walks);
      take_comparisons(pattern, [&](VariablePair pair) {
        return pair.comparison == Comparison::Less && pair.left + pair.right == 2 && pair.left != 1 &&
               pattern.comparisons.empty();
      });
      // Where both ways from x to z are the same, the pairs of them are known from their number.
      Pattern twins = pattern;
      take_comparisons(twins, [&](VariablePair pair) {
        return pair.comparison != Comparison::LessEqual && std::min(pair.left, pair.right) == 1 &&
               std::max(pair.left, pair.right) == 3 && twins.comparisons.size() == pattern.comparisons.size();
      });
      if (needs_only(twins, 1) &&
          (needs_only(pattern, 1) || (same_edge(twins, {0, 1}, {0, 3}) && same_edge(twins, {1, 2}, {3, 2})))) {
        offer(std::move(twins), backward_edges(nodes, {{0, 1}, {0, 3}}));
      } else if (!query_.visits_every_binding() && pattern.rest.occurrences()[nodes[1]] == 0) {
        pattern.counted = false;
        offer(std::move(pattern), backward_edges(nodes, walks));
      }
    } while (std::ranges::next_permutation(nodes).found);
  }

  void match_triangle(std::string& refusal) {
    std::vector<VariableId> joined = graph_.nodes;
    std::erase_if(joined, [&](VariableId v) {
      return std::ranges::count_if(query_.atoms, [&](const Atom& atom) { return mentions(atom.terms, v); }) < 2;
    });
    for (const VariableId x : joined) {
      for (const VariableId y : joined) {
        for (const VariableId z : joined) {
          if (!graph_.linked(x, y) || !graph_.linked(x, z) || !graph_.linked(y, z)) continue;
          refusal = "the rest of the body multiplies the triangles, or an atom holds all three corners";
          if (std::optional<Pattern> pattern = triangle({x, y, z}))
            offer(std::move(*pattern), backward_edges({x, y, z}, {{0, 1}, {0, 2}, {1, 2}}));
        }
      }
    }
  }

  // An atom that gives at most about one row for each of the edge's.
  bool is_attribute(const Atom& atom, const std::vector<bool>& own, const std::vector<bool>& corners) const {
    Columns keys = first_columns(atom.terms.size());
    std::erase_if(keys, [&](std::uint32_t c) { return atom.terms[c].is_variable() && !own[atom.terms[c].id()]; });
    const auto is_other_corner = [&](Term term) { return term.is_variable() && corners[term.id()] && !own[term.id()]; };
    return touches(atom, own) && std::ranges::none_of(atom.terms, is_other_corner) &&
           inputs_[atom.relation].cardinality->keys(keys).fan_out < 1.5;
  }

  // Gives each edge its first atom, and with it the variables that are its labels. False if an edge has no atom.
  bool take_edges(Pattern& pattern, const std::vector<bool>& corners) const {
    std::vector<Atom>& atoms = pattern.rest.atoms;
    for (const Ends& ends : {Ends{0, 1}, Ends{0, 2}, Ends{1, 2}}) {
      const std::vector<Term> head{Term::variable(pattern.variables[ends.first]),
                                   Term::variable(pattern.variables[ends.second])};
      const auto atom = std::ranges::find_if(atoms, [&](const Atom& a) {
        const bool is_delta = query_.root && a.relation == query_.atoms[*query_.root].relation;
        return mentions(a.terms, head[0].id()) && mentions(a.terms, head[1].id()) &&
               (!query_.root || is_delta == (ends.second == 1)) &&
               !mentions(a.terms, pattern.variables[3 - ends.first - ends.second]);
      });
      if (atom == atoms.end()) return false;
      pattern.edges[ends] = {.head = head, .atoms = {*atom}, .variables = query_.variables};
      atoms.erase(atom);
    }
    for (auto& [ends, edge] : pattern.edges) {
      for (const Atom& atom : std::exchange(atoms, {})) {
        (is_attribute(atom, variables_of_body(edge), corners) ? edge.atoms : atoms).push_back(atom);
      }
      absorb(pattern.rest, edge, variables_of_body(edge));
    }
    return true;
  }

  std::optional<Pattern> triangle(const std::vector<VariableId>& variables) const {
    Pattern pattern{.variables = variables, .rest = query_};
    const std::vector<bool> corners =
        variables_of({0, {Term::variable(variables[0]), Term::variable(variables[1]), Term::variable(variables[2])}},
                     query_.variables);
    if (!take_edges(pattern, corners)) return std::nullopt;

    // A label is kept if anything else reads it, or if its rows count.
    std::vector<std::uint32_t> uses = pattern.rest.occurrences();
    for (const auto& [ends, edge] : pattern.edges) {
      for (const Term term : listed(variables_of_body(edge))) ++uses[term.id()];
    }
    std::vector<bool> bound = corners;
    for (auto& [ends, edge] : pattern.edges) {
      for (const Term term : listed(variables_of_body(edge))) {
        if (corners[term.id()] || (uses[term.id()] == 1 && !query_.counts_bindings())) continue;
        edge.head.push_back(term);
        bound[term.id()] = true;
      }
    }
    const auto has_labels = [&](Ends ends) { return pattern.edges.at(ends).head.size() > 2; };
    pattern.counted = needs_only(pattern, 2) && !has_labels({0, 2}) && !has_labels({1, 2});
    pattern.is_whole_body = !query_.root && pattern.rest.atoms.empty() && bound == corners;
    if (!pattern.counted) {
      for (VariableId v = 0; v < query_.variables; ++v) bound[v] = bound[v] || !needed_[v];
      if (!std::ranges::all_of(pattern.rest.atoms, [&](const Atom& atom) { return all_bound(atom, bound); }))
        return std::nullopt;
      pattern.label_sum = find_label_sum(pattern, inputs_.size());
    } else if (has_labels({0, 1})) {
      // Failing that, the counts are joined with that edge's rows again.
      pattern.label_sum = find_label_sum(pattern, inputs_.size());
      Query& first = pattern.edges.at({0, 1});
      if (!pattern.label_sum) first.head.resize(2);
      std::ranges::copy(first.atoms, std::back_inserter(pattern.rest.atoms));
      std::ranges::copy(first.negations, std::back_inserter(pattern.rest.negations));
      std::ranges::copy(first.conditions, std::back_inserter(pattern.rest.conditions));
    }
    return pattern;
  }

  bool same_edge(const Pattern& pattern, Ends a, Ends b) const {
    const auto normal_form = [&](Query edge) {
      for (VariableId place = 0; place < edge.head.size(); ++place)
        substitute(edge, edge.head[place].id(), Term::variable(query_.variables + place));
      return edge;
    };
    const Query& first = pattern.edges.at(a);
    const Query& second = pattern.edges.at(b);
    return first.head.size() == second.head.size() && same_literals(normal_form(first), normal_form(second), inputs_);
  }

  void finish(Pattern& pattern) const {
    for (auto edge = pattern.edges.begin(); edge != pattern.edges.end(); ++edge) {
      const auto twin = std::find_if(pattern.edges.begin(), edge,
                                     [&](const auto& other) { return same_edge(pattern, other.first, edge->first); });
      if (twin != edge) pattern.same_as[edge->first] = twin->first;
    }
    const bool is_cycle = pattern.shape == Shape::Cycle;
    std::vector<VariableId> kept = pattern.variables;
    if (is_cycle) kept.erase(kept.begin() + 1);
    if (pattern.counted) kept.resize(is_cycle ? 1 : 2);
    Atom root{static_cast<RelationId>(inputs_.size())};
    for (const VariableId variable : kept) root.terms.push_back(Term::variable(variable));
    for (const auto& [ends, edge] : pattern.edges)
      root.terms.insert(root.terms.end(), pattern.counted ? edge.head.end() : edge.head.begin() + 2, edge.head.end());
    if (pattern.counted || is_cycle) {
      root.terms.push_back(Term::variable(pattern.rest.variables++));
      multiply_sums(pattern.rest, root.terms.back().id());
    }
    pattern.rest.root = pattern.rest.atoms.size();
    pattern.rest.atoms.push_back(std::move(root));
  }

  Query query_;
  std::span<const InputProfile> inputs_;
  BodyGraph graph_;
  std::vector<bool> needed_ = query_.needed();
  std::optional<Pattern> best_;
  std::tuple<int, std::size_t, std::size_t> best_rank_;
};

}  // namespace

std::optional<Pattern> find_pattern(const Query& query, std::span<const InputProfile> inputs, std::string& refusal) {
  constexpr std::size_t most_atoms = 24;
  refusal = "the body is too long";
  return query.atoms.size() <= most_atoms ? Matcher(query, inputs).match(refusal) : std::nullopt;
}

}  // namespace xlog
