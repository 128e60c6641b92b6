// One evaluation of a rule's body, in the form that join planning works on.
#pragma once

#include <optional>
#include <vector>

#include "planner/ir/program.hpp"

namespace xlog {

using Columns = std::vector<std::uint32_t>;

// What an Op::Summary reads: the rows of an input that have some keys, and lie within limits in one more column. Its
// operands are the keys, and then the limits. Where there is no such row it is zero if it `may_be_empty`, and else has
// no value.
struct Summary {
  RelationId input = 0;
  Columns order;  // The keys, the limited column, and all the others.
  std::uint32_t keys = 0;
  std::optional<Comparison> lower;
  std::optional<Comparison> upper;
  Op op = Op::Constant;  // Add, Min or Max of `column`. Else the rows are counted.
  std::uint32_t column = 0;
  bool may_be_empty = false;
};

constexpr Op combining_op(Aggregate how) {
  return how == Aggregate::Sum ? Op::Add : how == Aggregate::Min ? Op::Min : Op::Max;
}

// Unlike in a rule, an atom's `relation` indexes the query's own list of inputs, so that two atoms of one relation can
// read different parts of it.
struct Query {
  std::vector<Term> head;
  std::vector<Kind> kinds;            // Of the head's columns.
  std::vector<Aggregate> aggregates;  // Empty for a set.
  std::vector<Atom> atoms;
  std::vector<Atom> negations;
  std::vector<Condition> conditions;
  std::uint32_t variables = 0;
  std::optional<std::size_t> root;  // The atom that must be scanned first: a delta, or a partial result.
  // An atom that holds one of these variables only has to match, and adds no bindings. It is never the root.
  std::vector<VariableId> uncounted;
  // A float times a count would be rounded, so a sum of floats takes the count along: each binding stands for this
  // many. Without it, the count could pass 64 bits, and every binding must be visited.
  std::optional<Term> float_weight;
  std::vector<std::vector<RelationId>> suggested_orders;  // By its author, as inputs. An order may leave some out.
  std::vector<Summary> summaries;
  bool is_injective = false;   // Distinct bindings give distinct rows, although the head drops variables.
  bool trusts_bounds = false;  // Its plans will not outlive the bounds of its inputs.
  bool ordered_by_degree = false;
  bool has_filtered_edges = false;
  bool is_slice = false;
  bool has_short_ranges = false;   // As a count of its bindings has shown.
  bool has_distinct_sets = false;  // As a search for equal ones has shown.
  bool stays_fused = false;        // Its root repeats rows, each of which a sum must count.

  bool is_lone_atom() const { return atoms.size() == 1 && negations.empty() && conditions.empty(); }

  // Whether it matters how many bindings give a row of the head.
  bool counts_bindings() const;
  bool counts_rows_of(const Atom& atom) const;
  bool sums_floats() const;
  bool visits_every_binding() const { return !float_weight && sums_floats(); }
  // For each variable, how often it occurs in the head and the body.
  std::vector<std::uint32_t> occurrences() const;
  // The variables whose values matter. The others stand in one place only, so a join can skip or count them.
  std::vector<bool> needed() const;
  // Whether distinct bindings give distinct rows.
  bool keeps_every_variable() const;
};

// Input i is the relation of atom i, and the negations follow. Equalities between variables and constants are
// substituted away.
Query make_query(const Program& program, const Rule& rule, bool with_head = true);

// If the query does no more than to order the columns of its atom: the column that each of the head's comes from.
std::optional<Columns> as_permutation(const Query& query);

bool all_bound(const Expression& expression, const std::vector<bool>& bound);
bool all_bound(const Condition& condition, const std::vector<bool>& bound);
bool all_bound(const Atom& atom, const std::vector<bool>& bound);
bool mentions(const std::vector<Term>& terms, VariableId variable);
bool mentions(const Condition& condition, VariableId variable);

template <class Visit>
void for_each_variable(const std::vector<Term>& terms, const Visit& visit) {
  for (const Term& term : terms) {
    if (term.is_variable()) visit(term.id());
  }
}

// Replaces a variable everywhere in the query.
void substitute(Query& query, VariableId variable, Term replacement);
// Those between a variable and a variable or a constant, by substitution.
void remove_plain_equalities(Query& query);

}  // namespace xlog
