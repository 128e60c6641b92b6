// Inclusion and exclusion. Sums of integers wrap around, so the terms that are subtracted need no care.
#include <algorithm>
#include <bit>

#include "planner/ir/arithmetic.hpp"
#include "planner/ir/body.hpp"
#include "planner/ir/expressions.hpp"
#include "planner/plan/body_shape.hpp"
#include "planner/plan/four_cycle.hpp"
#include "planner/plan/literals.hpp"
#include "planner/plan/neighbourhood.hpp"
#include "planner/plan/order.hpp"
#include "planner/plan/rewrites/query_rewrite.hpp"

namespace xlog {
namespace {

// Takes out the inequations between variables of different atoms, or `only` those of one variable. One inside an atom
// is a cheap filter.
std::vector<VariablePair> take_inequations(Query& query, std::optional<VariableId> only = std::nullopt) {
  std::vector<VariablePair> pairs;
  std::erase_if(query.conditions, [&](const Condition& condition) {
    const std::optional<VariablePair> pair = as_variable_pair(condition);
    if (!pair || pair->comparison != Comparison::NotEqual) return false;
    if (only && pair->left != only && pair->right != only) return false;
    const auto holds = [&](VariableId a, VariableId b) {
      return std::ranges::any_of(query.atoms,
                                 [&](const Atom& atom) { return mentions(atom.terms, a) && mentions(atom.terms, b); });
    };
    if (holds(pair->left, pair->right) || !holds(pair->left, pair->left) || !holds(pair->right, pair->right))
      return false;
    pairs.push_back(*pair);
    return true;
  });
  return pairs;
}

// Nothing if the pairs of the subset cannot be equal.
std::optional<Query> where_equal(Query query, std::vector<VariablePair> pairs, std::size_t subset,
                                 std::span<const InputProfile> inputs) {
  for (std::size_t p = 0; p < pairs.size(); ++p) {
    const VariableId kept = std::min(pairs[p].left, pairs[p].right);
    const VariableId gone = std::max(pairs[p].left, pairs[p].right);
    if ((subset >> p & 1) == 0) continue;
    substitute(query, gone, Term::variable(kept));
    for (VariablePair& pair : pairs) {
      for (VariableId* end : {&pair.left, &pair.right}) *end = *end == gone ? kept : *end;
    }
  }
  const auto fails = [](const Condition& c) { return c.left == c.right && !holds(c.comparison, 0, 0); };
  if (std::ranges::any_of(query.conditions, fails)) return std::nullopt;
  for (const Atom& atom : std::exchange(query.atoms, {})) {
    if (std::ranges::none_of(query.atoms, [&](const Atom& other) { return same_atom(atom, other, inputs); }))
      query.atoms.push_back(atom);
  }
  return query;
}

// A variable that only one atom is left to hold is counted, and not visited.
bool frees_a_variable(const RewriteInput& input, const Query& relaxed, const std::vector<VariablePair>& pairs) {
  const std::vector<bool> needed = relaxed.needed();
  for (const Atom& atom : relaxed.atoms) {
    Columns keys = first_columns(atom.terms.size());
    std::erase_if(keys, [&](std::uint32_t c) { return atom.terms[c].is_variable() && !needed[atom.terms[c].id()]; });
    const auto is_freed = [&](VariableId v) { return !needed[v] && mentions(atom.terms, v); };
    if (std::ranges::any_of(pairs, [&](VariablePair pair) { return is_freed(pair.left) || is_freed(pair.right); }) &&
        input.inputs[atom.relation].cardinality->keys(keys).fan_out > 4 * (input.model.least_fan_out - 1))
      return true;
  }
  return false;
}

// Whether the atom costs no more than its negation. A compact one has no index, and is scanned whole.
bool may_be_joined(const RewriteInput& input, const Atom& negation) {
  const InputProfile& profile = input.inputs[negation.relation];
  if (!profile.compact) return true;
  return profile.is_probed_by_bit() &&
         (input.model.least_work == 0 ||
          work_from(choose_order(input.query, input.inputs), 0) >= static_cast<double>(profile.rows));
}

// Takes out the negations of whole rows that tie variables of different atoms.
std::vector<Atom> take_negations(Query& query, const RewriteInput& input) {
  std::vector<Atom> taken;
  std::erase_if(query.negations, [&](const Atom& negation) {
    const bool ties = std::ranges::count(negation.terms, Term::Form::Wildcard, &Term::form) == 0 &&
                      lowering::Variables::of(query.atoms).covers(negation) &&
                      !lowering::one_atom_holds(query.atoms, negation) && may_be_joined(input, negation);
    if (ties) taken.push_back(negation);
    return ties;
  });
  return taken;
}

// Whether it has many values in the only atom that holds it, and at most comparisons keep those from being counted.
bool is_leaf(const RewriteInput& input, const Query& query, Term term) {
  const auto holds = [&](const Atom& atom) { return mentions(atom.terms, term.id()); };
  if (!term.is_variable() || group_variables(query)[term.id()] || std::ranges::count_if(query.atoms, holds) != 1 ||
      std::ranges::any_of(query.negations, holds))
    return false;
  const Atom& atom = *std::ranges::find_if(query.atoms, holds);
  const auto is_shared = [&](Term other) {
    return std::ranges::any_of(query.atoms,
                               [&](const Atom& next) { return &next != &atom && mentions(next.terms, other.id()); });
  };
  Columns keys = first_columns(atom.terms.size());
  std::erase_if(keys, [&](std::uint32_t c) { return atom.terms[c].is_variable() && !is_shared(atom.terms[c]); });
  return input.inputs[atom.relation].cardinality->keys(keys).fan_out > input.model.least_excluded_fan_out;
}

bool only_sums_integers(const Query& query) {
  const auto is_extreme = [](Aggregate how) { return how == Aggregate::Min || how == Aggregate::Max; };
  return query.counts_bindings() && !query.sums_floats() && std::ranges::none_of(query.aggregates, is_extreme) &&
         std::ranges::none_of(query.conditions, &Condition::comes_last);
}

// The column that counts the bindings, or else the number of columns.
std::size_t count_column(const Query& query) {
  std::size_t c = 0;
  while (c < query.head.size() && (query.aggregates[c] != Aggregate::Sum ||
                                   query.head[c] != Term::constant(lowering::small_number(1, query.kinds[c]).value)))
    ++c;
  return c;
}

// Some column must count the bindings, since a group that has none must have no row.
Query counting(Query query) {
  if (count_column(query) < query.head.size()) return query;
  query.head.push_back(Term::constant(1));
  query.kinds.push_back(Kind::Unsigned);
  query.aggregates.push_back(Aggregate::Sum);
  return query;
}

// The query as a sum of `counting` ones, each with its coefficient.
std::optional<QueryRewrite> signed_sum(const RewriteInput& input, std::vector<std::pair<Query, Value>> terms,
                                       const char* method) {
  const Query& query = input.query;
  QueryRewrite result{method, {{}}};
  for (auto& [term, coefficient] : terms) {
    for (std::size_t c = 0; c < term.head.size(); ++c) {
      if (term.aggregates[c] != Aggregate::Sum || coefficient == 1) continue;
      const Kind kind = term.kinds[c];
      Expression product =
          lowering::apply_to(Op::Multiply, kind,
                             {lowering::to_expression(term.head[c], kind),
                              Expression::constant(arithmetic::from_machine(kind, coefficient), kind)});
      lowering::fold_constants(product);
      term.head[c] = product.is_constant() ? Term::constant(product.value) : Term::variable(term.variables++);
      if (!product.is_constant())
        term.conditions.push_back(lowering::equality(lowering::to_expression(term.head[c], kind), product));
    }
    if (coefficient != 0) result.parts[0].push_back(std::move(term));
  }
  if (result.parts[0].empty()) return std::nullopt;
  const Query& first = result.parts[0][0];
  const std::size_t count = count_column(query);
  result.rest = aggregate_again(query, input.input_of_part(0));
  if (count == query.head.size()) result.rest.atoms[0].terms.push_back(Term::variable(result.rest.variables++));
  result.rest.conditions = {{Comparison::NotEqual, Expression::variable(count, first.kinds[count]),
                             lowering::small_number(0, first.kinds[count])}};
  return result;
}

}  // namespace

std::optional<QueryRewrite> exclude_equal_pairs(const RewriteInput& input) {
  const Query& query = input.query;
  if (!only_sums_integers(query)) return std::nullopt;
  Query relaxed = query;
  std::vector<VariablePair> pairs = take_inequations(relaxed);
  // Too many are taken a variable at a time, since each term is rewritten in turn. But a cycle must lose all of them,
  // and most of its terms are alike or empty.
  const bool has_too_many =
      pairs.size() > input.model.most_inequations &&
      (pairs.size() > input.model.most_cycle_inequations || !count_as_triangle(input.on(relaxed)));
  for (VariableId v = 0; has_too_many && v < query.variables; ++v) {
    pairs = take_inequations(relaxed = query, v);
    if (pairs.size() <= input.model.most_inequations && frees_a_variable(input, relaxed, pairs)) break;
    pairs.clear();
  }
  if (pairs.empty()) return std::nullopt;
  const bool spares_index = input.joins_compact_inputs() && aggregate_atom_first(input.on(relaxed));
  if (!spares_index && !input.is_costly()) return std::nullopt;
  const bool has_one_group = listed(group_variables(query)).empty();
  const auto is_counted_in_place = [&](const Query& body) {
    std::string refusal;
    const std::optional<Neighbourhood> around = find_neighbourhood(body, input.inputs.size());
    return (around && around->listed == 2) || find_four_cycle(body, input.inputs, refusal);
  };
  // Without groups, a cycle is counted through its paths.
  const bool gains =
      input.model.least_work == 0 || spares_index || (has_one_group && body_shape(relaxed).cyclic) ||
      frees_a_variable(input, relaxed, pairs) || (is_counted_in_place(relaxed) && !is_counted_in_place(query)) ||
      aggregate_range(input.on(relaxed)) || 4 * order_cost(relaxed, input.inputs) < order_cost(query, input.inputs);
  if (!gains) return std::nullopt;

  relaxed = counting(std::move(relaxed));
  std::vector<std::pair<Query, Value>> terms;
  for (std::size_t subset = 0; subset < std::size_t{1} << pairs.size(); ++subset) {
    const std::optional<Query> term = where_equal(relaxed, pairs, subset, input.inputs);
    if (!term) continue;
    auto known = std::ranges::find_if(terms, [&](const auto& other) {
      return other.first.head == term->head && same_literals(other.first, *term, input.inputs);
    });
    if (known == terms.end()) known = terms.insert(known, {*term, 0});
    known->second += std::popcount(subset) % 2 == 0 ? 1 : ~Value{0};
  }

  return signed_sum(input, std::move(terms), "inclusion and exclusion of the bindings with equal values");
}

std::optional<QueryRewrite> exclude_negated_atoms(const RewriteInput& input) {
  const Query& query = input.query;
  if (!only_sums_integers(query) || !query.uncounted.empty()) return std::nullopt;
  Query relaxed = query;
  const std::vector<Atom> negated = take_negations(relaxed, input);
  if (negated.empty() || negated.size() > input.model.most_inequations || !input.is_costly()) return std::nullopt;
  const auto frees = [&](const Atom& atom) {
    return std::ranges::any_of(atom.terms, [&](Term term) { return is_leaf(input, relaxed, term); });
  };
  if (input.model.least_work != 0 && std::ranges::none_of(negated, frees)) return std::nullopt;

  std::vector<std::pair<Query, Value>> terms{{counting(std::move(relaxed)), 1}};
  for (const Atom& atom : negated) {
    for (auto [term, coefficient] : std::vector(terms)) {
      term.atoms.push_back(atom);
      terms.emplace_back(std::move(term), -coefficient);
    }
  }
  return signed_sum(input, std::move(terms), "inclusion and exclusion of the bindings that a negation rules out");
}

std::optional<QueryRewrite> exclude_ended_intervals(const RewriteInput& input) {
  const std::vector<Condition>& conditions = input.query.conditions;
  if (!only_sums_integers(input.query)) return std::nullopt;
  for (const Condition& start : conditions) {
    for (const Condition& end : conditions) {
      if (std::min(start.comparison, end.comparison) < Comparison::Less || start.right != end.left) continue;
      const Condition is_proper{std::min(start.comparison, end.comparison), start.left, end.right};
      const auto holds_ends = [&](const Atom& atom) {
        const std::vector<bool> own = variables_of(atom, input.query.variables);
        return all_bound(is_proper, own) && !touches(Condition{.left = end.left}, own);
      };
      if (std::ranges::none_of(input.query.atoms, holds_ends)) continue;
      Query begun = counting(input.query);
      std::ranges::replace(begun.conditions, end, is_proper);
      Query ended = begun;
      const Comparison opposite = end.comparison == Comparison::Less ? Comparison::LessEqual : Comparison::Less;
      std::ranges::replace(ended.conditions, start, Condition{opposite, end.right, end.left});
      if (aggregate_range(input.on(begun)) && aggregate_range(input.on(ended)))
        return signed_sum(input, {{begun, 1}, {ended, ~Value{0}}},
                          "the intervals that have begun, less those that have ended");
    }
  }
  return std::nullopt;
}

}  // namespace xlog
