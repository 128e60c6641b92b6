// Pushes the filters and attributes of a cyclic body into its edges.
#include <algorithm>

#include "planner/plan/body_shape.hpp"
#include "planner/plan/holders.hpp"
#include "planner/plan/literals.hpp"
#include "planner/plan/order.hpp"
#include "planner/plan/rewrites/query_rewrite.hpp"

namespace xlog {
namespace {

class Pushdown {
 public:
  explicit Pushdown(const RewriteInput& input) : input_(input), query_(input.query), needed_(query_.needed()) {
    close_order(query_);
  }

  // Nothing unless something that it pushes concerns one of those variables.
  std::optional<QueryRewrite> rewrite(const std::vector<bool>& below) {
    std::vector<Atom> others = query_.atoms;
    std::ranges::stable_sort(others, std::greater{},
                             [&](const Atom& atom) { return input_.inputs[atom.relation].rows; });
    std::vector<Query> edges;
    for (const Atom& atom : std::exchange(others, {})) {
      const auto takes_it = [&](const Query& edge) { return is_attribute(atom, edge.atoms[0]); };
      if (joined_variables(atom) < 2 || std::ranges::any_of(edges, takes_it)) {
        others.push_back(atom);
      } else {
        edges.push_back({.atoms = {atom}, .variables = query_.variables});
      }
    }
    if (edges.size() < 3) return std::nullopt;

    QueryRewrite result{"filters and attributes are pushed into the edges, before those are intersected", {}, query_};
    Query& rest = result.rest;
    rest.atoms.clear();
    rest.has_filtered_edges = true;
    for (const Atom& atom : others) {
      if (!push_atom(atom, edges)) rest.atoms.push_back(atom);
      gains_ = gains_ || (std::ranges::count(rest.atoms, atom) == 0 && touches(atom, below));
    }
    push_filters(rest, &Query::negations, edges, below);
    push_filters(rest, &Query::conditions, edges, below);
    if (!gains_) return std::nullopt;
    for (Query& edge : edges) rest.atoms.push_back(edge.is_lone_atom() ? edge.atoms[0] : store(edge, result));
    return result;
  }

 private:
  std::size_t joined_variables(const Atom& atom) const {
    return std::ranges::count_if(listed(variables_of(atom, query_.variables)),
                                 [&](Term term) { return holders_.atoms(term.id()).size() > 1; });
  }

  // It gives at most about one row for each of the edge's, or only has to match.
  bool is_attribute(const Atom& atom, const Atom& edge) const {
    const std::vector<bool> own = variables_of(edge, query_.variables);
    Columns keys = first_columns(atom.terms.size());
    std::erase_if(keys, [&](std::uint32_t c) { return atom.terms[c].is_variable() && !own[atom.terms[c].id()]; });
    return touches(atom, own) &&
           (is_filter(atom, own) || input_.inputs[atom.relation].cardinality->keys(keys).fan_out < 1.5);
  }

  bool is_kept(Term term) const { return needed_[term.id()] || query_.counts_bindings(); }

  bool is_filter(const Atom& atom, const std::vector<bool>& own) const {
    return std::ranges::all_of(atom.terms,
                               [&](Term term) { return !term.is_variable() || own[term.id()] || !is_kept(term); });
  }

  // A join with an atom a second time changes nothing, so each edge may get it, and edges that were alike stay so. But
  // a label that no other atom has would then have to be compared.
  bool push_atom(const Atom& atom, std::vector<Query>& edges) const {
    bool is_pushed = false;
    const bool has_own_label = std::ranges::any_of(atom.terms, [&](Term term) {
      return term.is_variable() && holders_.atoms(term.id()).size() == 1 && is_kept(term);
    });
    for (Query& edge : edges) {
      if ((is_pushed && has_own_label) || !is_attribute(atom, edge.atoms[0])) continue;
      edge.atoms.push_back(atom);
      is_pushed = true;
    }
    return is_pushed;
  }

  template <class Literal>
  void push_filters(Query& rest, std::vector<Literal> Query::*filters, std::vector<Query>& edges,
                    const std::vector<bool>& below) {
    std::erase_if(rest.*filters, [&](const Literal& filter) {
      bool is_pushed = false;
      for (Query& edge : edges) {
        if (!all_bound(filter, variables_of_body(edge))) continue;
        (edge.*filters).push_back(filter);
        is_pushed = true;
      }
      gains_ = gains_ || (is_pushed && touches(filter, below));
      return is_pushed;
    });
  }

  // Edges that have the same rows share a part. Its ends ascend if they are compared, since a symmetric relation may be
  // written either way round.
  Atom store(Query& edge, QueryRewrite& result) const {
    for (const Atom& atom : edge.atoms) {
      for (const Term term : atom.terms) {
        if (term.is_variable() && is_kept(term) && !mentions(edge.head, term.id())) edge.head.push_back(term);
      }
    }
    const auto descends = [&](const Condition& condition) {
      const std::optional<VariablePair> pair = as_variable_pair(condition);
      return pair && pair->comparison >= Comparison::Less && pair->left == edge.head[1].id() &&
             pair->right == edge.head[0].id();
    };
    if (std::ranges::any_of(edge.conditions, descends)) std::swap(edge.head[0], edge.head[1]);
    const std::size_t part =
        std::ranges::find_if(
            result.parts, [&](const std::vector<Query>& known) { return same_rows(known[0], edge, input_.inputs); }) -
        result.parts.begin();
    if (part == result.parts.size()) result.parts.push_back({edge});
    return {input_.input_of_part(part), edge.head};
  }

  const RewriteInput& input_;
  Query query_;
  std::vector<bool> needed_;
  Holders holders_{input_.query};
  bool gains_ = false;
};

}  // namespace

std::optional<QueryRewrite> filter_edges_first(const RewriteInput& input) {
  const Query& query = input.query;
  const bool has_filters = query.atoms.size() > 3 || !query.negations.empty() || !query.conditions.empty();
  if (query.atoms.size() < 3 || !has_filters || query.has_filtered_edges || !query.uncounted.empty() ||
      !query.summaries.empty() || !body_shape(query).cyclic || !input.is_costly(input.model.filtered_work_per_row))
    return std::nullopt;
  // A filter on the root is as cheap where it is.
  std::vector<bool> below = variables_of(query.atoms[choose_order(query, input.inputs)[0].atoms[0]], query.variables);
  below.flip();
  return Pushdown(input).rewrite(below);
}

}  // namespace xlog
