#include "planner/plan/split.hpp"

#include <set>

#include "planner/ir/expressions.hpp"
#include "planner/plan/holders.hpp"

namespace xlog {
namespace {

// Each half is planned and cut again. So a longer order is cut in its middle, or its end would be planned for every
// atom.
constexpr std::size_t longest_peeled = 24;
// Each place that is tried costs a pass over the body.
constexpr std::size_t most_places_tried = 32;

std::vector<bool> or_unneeded(const Query& query, std::vector<bool> bound) {
  const std::vector<bool> needed = query.needed();
  for (VariableId v = 0; v < query.variables; ++v) bound[v] = bound[v] || !needed[v];
  return bound;
}

// Assigns the body out: what the bound variables settle goes to the first half.
Split divide(const Query& query, const std::vector<bool>& bound) {
  Split split{.first = {.variables = query.variables,
                        .uncounted = query.uncounted,
                        .summaries = query.summaries,
                        .trusts_bounds = query.trusts_bounds},
              .second = query};
  const std::vector<bool> settled = or_unneeded(query, bound);
  split.second.atoms.clear();
  split.second.negations.clear();
  split.second.conditions.clear();
  for (std::size_t a = 0; a < query.atoms.size(); ++a) {
    if (a == query.root) split.first.root = split.first.atoms.size();
    (all_bound(query.atoms[a], settled) ? split.first : split.second).atoms.push_back(query.atoms[a]);
  }
  for (const Atom& atom : query.negations)
    (all_bound(atom, bound) ? split.first : split.second).negations.push_back(atom);
  for (const Condition& condition : query.conditions) {
    (all_bound(condition, bound) ? split.first : split.second).conditions.push_back(condition);
  }
  return split;
}

// Whether the first half binds by itself all that the order had bound, part of which may have come from later atoms.
bool stands_alone(const Query& first, const std::vector<bool>& bound) {
  std::vector<VariableId> held;
  for (const Atom& atom : first.atoms) for_each_variable(atom.terms, [&](VariableId v) { held.push_back(v); });
  std::vector<bool> own(bound.size());
  bind_variables(first, held, own);
  for (std::size_t v = 0; v < bound.size(); ++v) {
    if (bound[v] && !own[v]) return false;
  }
  return true;
}

// An atom that has helped to bind a variable must still do so, as a semijoin, although the rest of it is left to the
// second half. In a long body, so does one that only rules values out, unless it would keep them from travelling as
// bitmaps.
void keep_semijoins(Query& first, const Query& query, std::span<const Move> moves, const std::vector<bool>& bound,
                    const std::vector<Term>& bitmaps) {
  std::set<std::size_t> proposers;
  for (const Move& move : moves) proposers.insert(move.atoms.begin(), move.atoms.end());
  const auto is_bound = [&](Term term) { return term.is_variable() && bound[term.id()]; };
  const auto is_bitmap = [&](Term term) { return is_bound(term) && std::ranges::count(bitmaps, term) != 0; };
  for (std::size_t a = 0; a < query.atoms.size() && query.atoms.size() > 3; ++a) {
    const std::vector<Term>& terms = query.atoms[a].terms;
    if (std::ranges::any_of(terms, is_bound) && std::ranges::none_of(terms, is_bitmap)) proposers.insert(a);
  }
  const std::vector<bool> settled = or_unneeded(query, bound);
  for (const std::size_t a : proposers) {
    if (all_bound(query.atoms[a], settled)) continue;
    for (Term& term : first.atoms.emplace_back(query.atoms[a]).terms) {
      if (term.is_variable() && !bound[term.id()])
        term = Term::variable(first.uncounted.emplace_back(first.variables++));
    }
  }
}

void connect(Split& split, const std::vector<VariableId>& live, bool weighted, std::size_t inputs) {
  for (const VariableId variable : live) split.first.head.push_back(Term::variable(variable));
  Atom part{static_cast<RelationId>(inputs), split.first.head};
  if (weighted) {
    split.first.aggregates.assign(live.size(), Aggregate::None);
    split.first.aggregates.push_back(Aggregate::Sum);
    split.first.head.push_back(Term::constant(1));
    part.terms.push_back(Term::variable(split.second.variables++));
    multiply_sums(split.second, part.terms.back().id());
  }
  split.first.kinds.assign(split.first.head.size(), Kind::Unsigned);
  split.second.root = split.second.atoms.size();
  split.second.atoms.push_back(std::move(part));
}

std::optional<Split> first_cut(const Query& query, const Order& order, std::size_t inputs,
                               const CostModel::Joins& model, const std::vector<Term>& bitmaps,
                               std::size_t first_level) {
  std::vector<bool> bound(query.variables);
  const Holders holders(query);
  constexpr std::size_t unscanned = SIZE_MAX;
  std::vector<std::size_t> turn(query.variables, unscanned);  // When a move binds each.
  for (std::size_t level = 0, turns = 0; level + 1 < order.size() && level < first_level + most_places_tried; ++level) {
    holders.bind(order[level].variables, bound);
    for (const VariableId v : order[level].variables) turn[v] = turns++;
    const bool forced = model.pairwise && level > 0;
    const bool is_dense = order[level].merged >= model.dense_merges && query.aggregates.empty();
    if (level < first_level || (!forced && !is_dense && work_from(order, level + 1) < model.merge_work)) continue;

    Split split = divide(query, bound);
    const std::vector<std::uint32_t> before = split.first.occurrences();
    const std::vector<std::uint32_t> later = split.second.occurrences();
    std::vector<VariableId> live;
    bool merges = false;
    for (VariableId v = 0; v < query.variables; ++v) {
      if (bound[v] && later[v] > 0) live.push_back(v);
      // Variables that are only probed for add no bindings, but those that the root's rows hold do.
      const bool scanned = mentions(query.atoms[order[0].atoms[0]].terms, v) || turn[v] != unscanned;
      merges = merges || (scanned && before[v] > 0 && later[v] == 0);
    }
    if ((!merges && !forced) || !stands_alone(split.first, bound)) continue;
    std::ranges::stable_sort(live, {}, [&](VariableId v) { return turn[v]; });
    for (const Term term : bitmaps)
      std::stable_partition(live.begin(), live.end(), [&](VariableId v) { return Term::variable(v) != term; });
    connect(split, live, query.counts_bindings(), inputs);
    // The second half must have fewer atoms or fewer columns to merge, or cutting would never end.
    const bool copies_root =
        split.first.atoms.size() == 1 && split.first.head.size() >= split.first.atoms[0].terms.size();
    if (copies_root) continue;
    keep_semijoins(split.first, query, std::span(order).first(level + 1), bound, bitmaps);
    return split;
  }
  return std::nullopt;
}

}  // namespace

void drop_absent_variables(Query& query) {
  const std::vector<std::uint32_t> counts = query.occurrences();
  std::erase_if(query.uncounted, [&](VariableId v) { return counts[v] == 0; });
  std::vector<Term> terms(query.variables);
  query.variables = 0;
  for (std::size_t v = 0; v < counts.size(); ++v) {
    if (counts[v] != 0) terms[v] = Term::variable(query.variables++);
  }
  const auto rename = [&](Term& term) { term = term.is_variable() ? terms[term.id()] : term; };
  std::ranges::for_each(query.head, rename);
  if (query.float_weight) rename(*query.float_weight);
  for (auto* atoms : {&query.atoms, &query.negations}) {
    for (Atom& atom : *atoms) std::ranges::for_each(atom.terms, rename);
  }
  for (Condition& condition : query.conditions) {
    lowering::substitute(condition.left, terms);
    lowering::substitute(condition.right, terms);
  }
  for (VariableId& v : query.uncounted) v = terms[v].id();
}

void extend_term(Query& query, Term& term, Kind kind, Op op, const Expression& operand) {
  const Expression value = lowering::apply_to(op, kind, {lowering::to_expression(term, kind), operand});
  term = Term::variable(query.variables++);
  query.conditions.push_back(lowering::equality(lowering::to_expression(term, kind), value));
}

void multiply_sums(Query& query, VariableId weight) {
  const auto multiply = [&](Term& term, Kind kind) {
    extend_term(query, term, kind, Op::Multiply,
                {Op::Convert, kind, 0, {Expression::variable(weight, Kind::Unsigned)}});
  };
  for (std::size_t c = 0; c < query.aggregates.size(); ++c) {
    if (query.aggregates[c] == Aggregate::Sum && query.kinds[c] != Kind::Float) multiply(query.head[c], query.kinds[c]);
  }
  if (query.float_weight) multiply(*query.float_weight, Kind::Unsigned);
}

std::optional<Split> split_early(const Query& query, const Order& order, std::size_t inputs,
                                 const CostModel::Joins& model, const std::vector<Term>& bitmaps) {
  if (query.visits_every_binding() || (work_from(order, 0) < model.least_split_work && !model.pairwise))
    return std::nullopt;
  std::optional<Split> split;
  if (order.size() > longest_peeled) split = first_cut(query, order, inputs, model, bitmaps, order.size() / 2);
  return split ? split : first_cut(query, order, inputs, model, bitmaps, 0);
}

Split split_before_aggregate(const Query& query, std::size_t inputs) {
  Split split = divide(query, std::vector<bool>(query.variables, true));
  const std::vector<std::uint32_t> counts = split.first.occurrences();
  const std::vector<bool> needed = query.needed();
  std::vector<VariableId> all;
  for (VariableId v = 0; v < query.variables; ++v) {
    if (counts[v] > 0 && (needed[v] || query.counts_bindings())) all.push_back(v);
  }
  connect(split, all, false, inputs);
  return split;
}

}  // namespace xlog
