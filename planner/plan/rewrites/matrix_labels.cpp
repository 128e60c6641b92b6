// Early projection on the words of a large matrix.
#include <algorithm>

#include "planner/plan/bit_matrix.hpp"
#include "planner/plan/order.hpp"
#include "planner/plan/rewrites/body_branch.hpp"

namespace xlog {
namespace {

// How many rows of labels the part may have, which are all of its head but the last.
double label_rows(const RewriteInput& input, const Query& part) {
  const RowBounds bounds = head_bounds(part, input.known);
  double rows = 1;
  for (std::size_t label = 0; label + 1 < part.head.size(); ++label) {
    double values = bounds[label].span();
    for (const Atom& atom : part.atoms) {
      const auto column =
          static_cast<std::uint32_t>(std::ranges::find(atom.terms, part.head[label]) - atom.terms.begin());
      if (column < atom.terms.size())
        values = std::min(values, input.inputs[atom.relation].cardinality->distinct(column));
    }
    rows *= values;
  }
  return rows;
}

}  // namespace

std::optional<QueryRewrite> merge_column_by_label(const RewriteInput& input, std::size_t atom,
                                                  std::uint32_t key_column) {
  Query rest = input.query;
  const Atom& matrix = input.query.atoms[atom];
  if (rest.counts_bindings() || !rest.summaries.empty() || !rest.uncounted.empty() || matrix.terms.size() != 2 ||
      !has_distinct_variables(matrix) || std::ranges::any_of(rest.conditions, &Condition::comes_last))
    return std::nullopt;
  const Term key = matrix.terms[key_column];
  const Term member = matrix.terms[1 - key_column];
  if (mentions(rest.head, key.id())) return std::nullopt;

  std::vector<bool> walls = variables_of({0, rest.head}, rest.variables);
  walls[member.id()] = true;
  Query part = take_part(rest, linked_variables(rest, variables_of({0, {key}}, rest.variables), walls));
  const auto holds_member = [&](const Atom& other) { return mentions(other.terms, member.id()); };
  std::vector<bool> labels = variables_of_body(part);
  if (part.atoms.size() < 2 || std::ranges::none_of(rest.atoms, holds_member) ||
      !all_bound(Atom{0, listed(labels)}, bound_by_atoms(part)))
    return std::nullopt;

  for (VariableId v = 0; v < labels.size(); ++v) labels[v] = labels[v] && walls[v] && v != member.id();
  part.head = listed(labels);
  part.head.push_back(member);
  part.kinds.assign(part.head.size(), Kind::Unsigned);
  rest.atoms.push_back({input.input_of_part(0), part.head});
  rest.suggested_orders.clear();
  return QueryRewrite{.method = "the sets of the keys that have the same labels are merged first",
                      .parts = {{std::move(part)}},
                      .rest = std::move(rest),
                      .keeps_parts_compact = true};
}

// With few labels, the part is small. With many, it must fit as a matrix, and have the head's last column for its
// keys. Its transpose then gives the words that the head's sink takes.
std::optional<QueryRewrite> merge_keys_by_label(const RewriteInput& input) {
  const Query& query = input.query;
  for (std::size_t a = 0; a < query.atoms.size(); ++a) {
    const InputProfile& matrix = input.inputs[query.atoms[a].relation];
    if (!matrix.is_probed_by_bit() || query.atoms[a].terms.size() != 2) continue;
    // The words that it has come before those of its transpose.
    for (const std::uint32_t members : {matrix.bitmap_column.value_or(0), 1 - matrix.bitmap_column.value_or(0)}) {
      std::optional<QueryRewrite> rewrite = merge_column_by_label(input, a, 1 - members);
      if (!rewrite || !matrix.gives_bitmaps(members)) continue;
      const Query& part = rewrite->parts[0][0];
      const bool has_few_labels =
          label_rows(input, part) <= input.model.most_leading_share * matrix.cardinality->distinct(1 - members);
      const bool transposes =
          query.aggregates.empty() && part.head.size() == 2 && part.head[0] == query.head.back() &&
          4 * matrix_bytes(head_bounds(part, input.known)) <= static_cast<double>(input.available_bytes);
      if (input.model.least_work == 0 ||
          ((has_few_labels || transposes) && order_cost(query, input.inputs) >= matrix.bitmaps()))
        return rewrite;
    }
  }
  return std::nullopt;
}

}  // namespace xlog
