// The rewrites that count a long cycle through the paths between some of its variables.
#include <cmath>
#include <deque>

#include "planner/plan/body_shape.hpp"
#include "planner/plan/order.hpp"
#include "planner/plan/rewrites/body_branch.hpp"

namespace xlog {
namespace {

bool aggregates_long_cycles(const RewriteInput& input) {
  constexpr std::size_t most_variables = 10;
  const Query& query = input.query;
  return may_aggregate_early(query) && query.atoms.size() >= 4 &&
         listed(variables_of_body(query)).size() <= most_variables && body_shape(query).cyclic && input.is_costly();
}

// Whether its atoms lead from one variable of the rest to another.
bool is_path(const BodyBranch& branch) {
  const std::vector<Term> ends = listed(branch.keys);
  const auto is_held = [&](Term end) {
    return std::ranges::any_of(branch.body.atoms, [&](const Atom& atom) { return mentions(atom.terms, end.id()); });
  };
  return branch.body.atoms.size() >= 2 && ends.size() == 2 && std::ranges::all_of(ends, is_held) &&
         branch.can_be_aggregated();
}

// The inputs that the rest of a rewrite will have, with an estimate for each part.
struct EstimatedParts {
  EstimatedParts(const RewriteInput& input, const QueryRewrite& rewrite)
      : inputs(input.inputs.begin(), input.inputs.end()) {
    for (const std::vector<Query>& terms : rewrite.parts) {
      const Query& part = terms[0];
      double paths = 1;
      for (const Move& move : choose_order(part, input.inputs)) paths *= move.bindings;
      const RowBounds bounds = head_bounds(part, input.known);
      const Cardinality& cardinality =
          cardinalities.emplace_back(std::min(paths, bounds[0].span() * bounds[1].span()), bounds, nullptr);
      inputs.push_back({&cardinality, static_cast<std::uint64_t>(cardinality.rows())});
      rows += cardinality.rows();
      work += input.model.work_per_part_row * paths;
    }
    memory_share = input.model.bytes_per_part_row * rows / static_cast<double>(input.available_bytes + 1);
  }

  std::deque<Cardinality> cardinalities;
  std::vector<InputProfile> inputs;
  double rows = 0;
  double work = 0;          // To make them.
  double memory_share = 0;  // Above 1, they might not fit.
};

// The path with its variables numbered from one end on, and then as its head has them, so that those of one form come
// out alike. Its head starts with those ends.
Query renumbered(Query path, Term from, Term to, VariableId first) {
  std::vector<VariableId> order{from.id(), to.id()};
  const auto note = [&](VariableId v) {
    if (std::ranges::count(order, v) == 0) order.push_back(v);
  };
  for (std::size_t at = 0; at < order.size(); at += at == 0 ? 2 : 1) {
    for (const Atom& atom : path.atoms) {
      if (mentions(atom.terms, order[at])) for_each_variable(atom.terms, note);
    }
  }
  for_each_variable(path.head, note);
  path.variables = first + order.size();
  for (VariableId place = 0; place < order.size(); ++place)
    substitute(path, order[place], Term::variable(first + place));
  path.head.resize(std::max<std::size_t>(path.head.size(), 2));
  for (const VariableId end : {0, 1}) path.head[end] = Term::variable(first + end);
  return path;
}

// It counts as `kind`.
Query counted_path(const Query& body, Term from, Term to, Kind kind) {
  Query path = renumbered(body, from, to, body.variables);
  path.head = {path.head[0], path.head[1], Term::constant(lowering::small_number(1, kind).value)};
  path.kinds = {Kind::Unsigned, Kind::Unsigned, kind};
  path.aggregates = {Aggregate::None, Aggregate::None, Aggregate::Sum};
  return path;
}

// Every other variable must lie on a path between two corners. The one sum is multiplied by their counts.
std::optional<QueryRewrite> with_paths_as_edges(const RewriteInput& input, const std::vector<bool>& corners,
                                                std::size_t sum) {
  QueryRewrite rewrite{
      "the paths between three variables are counted first, and weigh the edges of a triangle", {}, input.query};
  Query& rest = rewrite.rest;
  const Kind kind = rest.kinds[sum];
  std::vector<std::vector<Term>> edges;
  std::vector<RelationId> parts;
  for (const Term start : listed(variables_of_body(input.query))) {
    if (corners[start.id()] || !variables_of_body(rest)[start.id()]) continue;
    BodyBranch branch(rest, linked_variables(rest, variables_of({0, {start}}, rest.variables), corners));
    if (!is_path(branch) || branch.gives_a_term()) return std::nullopt;
    std::vector<Term>& ends = edges.emplace_back(listed(branch.keys));
    const auto find_alike = [&](Term from, Term to) {
      return std::ranges::find_if(rewrite.parts,
                                  [&, path = counted_path(branch.body, from, to, kind)](const auto& part) {
                                    return same_literals(part[0], path, input.inputs);
                                  }) -
             rewrite.parts.begin();
    };
    if (find_alike(ends[1], ends[0]) < find_alike(ends[0], ends[1])) std::swap(ends[0], ends[1]);
    parts.push_back(find_alike(ends[0], ends[1]));
    if (parts.back() == rewrite.parts.size())
      rewrite.parts.push_back({counted_path(branch.body, ends[0], ends[1], kind)});
    rest = std::move(branch.rest);
  }
  if (edges.size() < 2) return std::nullopt;
  Expression term = lowering::to_expression(rest.head[sum], kind);
  for (std::size_t e = 0; e < edges.size(); ++e) {
    rest.atoms.push_back({input.input_of_part(parts[e]), {edges[e][0], edges[e][1], Term::variable(rest.variables)}});
    term = lowering::apply_to(Op::Multiply, kind, {term, Expression::variable(rest.variables++, kind)});
  }
  rest.head[sum] = Term::variable(rest.variables++);
  rest.conditions.push_back(lowering::equality(lowering::to_expression(rest.head[sum], kind), term));
  return rewrite;
}

// Whether the rest is a triangle with a corner that only its edges concern, so that its weights are summed in place.
bool sums_in_place(const Query& rest) {
  const auto is_last_corner = [&](Term corner) {
    const std::vector<bool> own = variables_of({0, {corner}}, rest.variables);
    const auto stays_in_edge = [&](const auto& filter) {
      return !touches(filter, own) || std::ranges::any_of(rest.atoms, [&](const Atom& edge) {
        return all_bound(filter, variables_of(edge, rest.variables));
      });
    };
    return std::ranges::count_if(rest.atoms, [&](const Atom& edge) { return touches(edge, own); }) == 2 &&
           !mentions(rest.head, corner.id()) && std::ranges::all_of(rest.conditions, stays_in_edge) &&
           std::ranges::all_of(rest.negations, stays_in_edge);
  };
  return rest.atoms.size() == 3 && std::ranges::any_of(listed(variables_of_body(rest)), is_last_corner);
}

// The join streams a list of the sparsest edge for each row of the densest.
double triangle_work(const RewriteInput& input, const QueryRewrite& rewrite) {
  if (!sums_in_place(rewrite.rest)) return CostModel::never;
  const EstimatedParts parts(input, rewrite);
  if (parts.memory_share > 1) return CostModel::never;
  double rows = 0;
  double list = CostModel::never;
  for (const Atom& edge : rewrite.rest.atoms) {
    const Cardinality& cardinality = *parts.inputs[edge.relation].cardinality;
    rows = std::max(rows, cardinality.rows());
    list = std::min(list, cardinality.keys({0}).fan_out);
  }
  return parts.work + input.model.work_per_streamed_id * rows * list;
}

// Where another path between the same ends has the form of the rewrite's part, that part serves for both.
bool reuse_part(const RewriteInput& input, QueryRewrite& rewrite, const std::vector<bool>& ends) {
  const Query& part = rewrite.parts[0][0];
  const Atom stored = rewrite.rest.atoms.back();
  const std::vector<bool> known = variables_of(stored, rewrite.rest.variables);
  const auto start = std::ranges::find_if(rewrite.rest.atoms[0].terms,
                                          [&](Term term) { return term.is_variable() && !known[term.id()]; });
  if (start == rewrite.rest.atoms[0].terms.end()) return false;
  const EstimatedParts parts(input, rewrite);
  const KnownBounds bounds{[&](std::size_t i) -> const RowBounds& { return parts.inputs[i].cardinality->bounds(); },
                           input.known.domains};
  BodyBranch other = BodyBranch::around(rewrite.rest, *start, known, &bounds);
  if (!is_path(other) || listed(other.keys) != listed(ends)) return false;
  std::vector<Term> columns = other.aggregate();
  const VariableId first = std::max(part.variables, other.body.variables);
  const Query wanted = renumbered(part, columns[0], columns[1], first);
  for (const bool is_reversed : {false, true}) {
    if (is_reversed) std::swap(columns[0], columns[1]);
    const Query path = renumbered(other.body, columns[0], columns[1], first);
    if (path.head != wanted.head || path.aggregates != wanted.aggregates || path.kinds != wanted.kinds ||
        !path.uncounted.empty() || !wanted.uncounted.empty() || !same_literals(path, wanted, input.inputs))
      continue;
    if (is_reversed) other.rest.atoms.push_back({stored.relation, columns});
    for (std::size_t c = 2; c < columns.size() && !is_reversed; ++c)
      substitute(other.rest, columns[c].id(), stored.terms[c]);
    rewrite.rest = std::move(other.rest);
    rewrite.method = "the paths between two variables are counted first, once for both sides of the cycle";
    return true;
  }
  return false;
}

// How many slices the query should go in. Zero if its parts might not fit in any number of them.
std::size_t slices_for(const RewriteInput& input, const EstimatedParts& parts) {
  const double most = input.query.is_slice || input.query.sums_floats() ? 1 : input.model.most_slices;
  if (parts.memory_share > most) return 0;
  // Twice as many as should fit, since the slices differ.
  const double wanted =
      std::max(parts.memory_share > 1 ? 2 * parts.memory_share : 1, parts.rows / input.model.most_part_rows);
  return static_cast<std::size_t>(std::min(std::ceil(wanted), most));
}

// A rewrite must be estimated at less.
double work_to_beat(const RewriteInput& input) {
  return input.model.least_work == 0 ? CostModel::never : order_cost(input.query, input.inputs) / 2;
}

}  // namespace

std::optional<QueryRewrite> count_as_triangle(const RewriteInput& input) {
  const Query& query = input.query;
  if (std::ranges::count(query.aggregates, Aggregate::Sum) != 1 || query.sums_floats() || !query.uncounted.empty() ||
      !aggregates_long_cycles(input))
    return std::nullopt;
  const std::size_t sum = std::ranges::find(query.aggregates, Aggregate::Sum) - query.aggregates.begin();
  const std::vector<Term> variables = listed(variables_of_body(query));
  std::optional<QueryRewrite> best;
  double least = work_to_beat(input);
  for (std::size_t i = 0; i < variables.size(); ++i) {
    for (std::size_t j = 0; j < i; ++j) {
      for (std::size_t k = 0; k < j; ++k) {
        std::optional<QueryRewrite> rewrite = with_paths_as_edges(
            input, variables_of({0, {variables[i], variables[j], variables[k]}}, query.variables), sum);
        if (const double work = rewrite ? triangle_work(input, *rewrite) : CostModel::never; work < least)
          std::tie(best, least) = std::pair(std::move(rewrite), work);
      }
    }
  }
  return best;
}

std::optional<QueryRewrite> count_paths_first(const RewriteInput& input) {
  const Query& query = input.query;
  const std::vector<Term> variables = listed(variables_of_body(query));
  if (!aggregates_long_cycles(input)) return std::nullopt;
  std::optional<QueryRewrite> best;
  double least = work_to_beat(input);
  std::size_t slices = 1;
  VariableId sliced = 0;
  for (std::size_t i = 0; i < variables.size(); ++i) {
    for (std::size_t j = 0; j < i; ++j) {
      const std::vector<bool> ends = variables_of({0, {variables[i], variables[j]}}, query.variables);
      std::vector<bool> seen = ends;
      for (const Term start : variables) {
        if (seen[start.id()]) continue;
        BodyBranch branch = BodyBranch::around(query, start, ends, &input.known);
        for (const Term term : listed(branch.inside)) seen[term.id()] = true;
        if (!is_path(branch) || branch.keys != ends || branch.rest.atoms.size() < 2) continue;
        if (!query.counts_bindings() && !branch.gives_a_term()) continue;
        const std::vector<Term> columns = branch.aggregate();
        QueryRewrite rewrite = with_part(input, branch, "the paths between two variables are counted first", columns);
        // A join with the part sorts it anew, and visits paths that its estimate takes to be merged.
        const double weight = reuse_part(input, rewrite, ends) ? 0.25 : 1;
        const EstimatedParts parts(input, rewrite);
        const std::size_t count = slices_for(input, parts);
        if (count == 0) continue;
        const double work = weight * (parts.work + order_cost(rewrite.rest, parts.inputs));
        if (work >= least) continue;
        std::tie(best, least) = std::pair(std::move(rewrite), work);
        slices = count;
        sliced = variables[j].id();
      }
    }
  }
  if (slices == 1) return best;
  return in_slices(input, sliced, slices,
                   "the paths between two variables are counted first, in slices of one of them");
}

}  // namespace xlog
