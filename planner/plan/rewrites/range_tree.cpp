// A range tree, as relations. The values of a column are numbered in order, and a node of level k holds the 2^k numbers
// that agree above their last k bits. Any range is the union of at most two nodes of each level, which share no value.
#include <algorithm>
#include <bit>

#include "planner/ir/expressions.hpp"
#include "planner/plan/literals.hpp"
#include "planner/plan/rewrites/query_rewrite.hpp"
#include "planner/plan/solve.hpp"

namespace xlog {
namespace {

using lowering::equality;

Expression apply(Op op, Expression a, Expression b) {
  return lowering::apply_to(op, Kind::Unsigned, {std::move(a), std::move(b)});
}
Expression number(Value value) { return Expression::constant(value, Kind::Unsigned); }
Expression value_of(Term term) { return lowering::to_expression(term, Kind::Unsigned); }

// The limits that the `outer` atom sets to one column of the `inner` one.
class RangeTree {
 public:
  RangeTree(const RewriteInput& input, std::size_t inner, std::size_t column, std::size_t outer)
      : input_(input),
        inner_(inner),
        outer_(outer),
        limited_(input.query.atoms[inner].terms[column]),
        untied_(input.query),
        pairs_{.atoms = {untied_.atoms[inner], untied_.atoms[outer]}, .variables = untied_.variables} {
    const std::vector<bool> known = variables_of(untied_.atoms[outer], untied_.variables);
    if (!limited_.is_variable() || known[limited_.id()]) return;
    const std::vector<bool> own = variables_of(untied_.atoms[inner], untied_.variables);
    std::erase_if(untied_.conditions, [&](const Condition& condition) {
      const std::optional<Limit> limit = as_limit(condition, limited_.id(), known);
      if (!limit || condition.comes_last || all_bound(condition, own)) return false;
      Limit& side = limit->is_upper ? upper_ : lower_;
      if (side.value) return false;
      side = *limit;
      side.value = std::make_shared<Expression>(*limit->value);  // The condition goes.
      pairs_.conditions.push_back(condition);
      return true;
    });
    const InputProfile& profile = input.inputs[untied_.atoms[inner].relation];
    levels_ = std::bit_width(static_cast<std::uint64_t>(
        std::min(static_cast<double>(profile.rows), profile.cardinality->bounds()[column].span())));
  }

  bool has_limits() const { return !pairs_.conditions.empty() && levels_ != 0; }
  const Query& untied() const { return untied_; }
  // Of the two atoms, once they have their nodes.
  double rows() const {
    const auto size = [&](const Atom& atom) { return static_cast<double>(input_.inputs[atom.relation].rows); };
    return (size(pairs_.atoms[0]) + size(pairs_.atoms[1])) * levels_ * (has_both() ? 1 : 0.5);
  }

  QueryRewrite rewrite() const {
    const Query values{.head = {limited_}, .atoms = {pairs_.atoms[0]}, .variables = untied_.variables};
    QueryRewrite result{"a range tree turns the limits of one column into keys, if the ranges are long",
                        {{values}, all_levels(), {nodes_of_rows()}, {nodes_of_ranges()}},
                        untied_};
    result.rest.variables = variables();
    result.rest.atoms[inner_] = {input_.input_of_part(2), result.parts[2][0].head};
    result.rest.atoms[outer_] = {input_.input_of_part(3), result.parts[3][0].head};
    if (input_.model.least_work != 0) {
      result.counted = {pairs_, untied_};
      result.least_bindings = input_.model.work_per_tree_row * rows();
    }
    return result;
  }

 private:
  bool has_both() const { return lower_.value && upper_.value; }
  Term level() const { return Term::variable(untied_.variables); }
  Term node() const { return Term::variable(untied_.variables + 1); }
  Term is_end() const { return Term::variable(untied_.variables + 2); }
  std::uint32_t variables() const { return untied_.variables + 3; }

  // Each with the two sides of a range. One that begins with the first value has no node at its start.
  std::vector<Query> all_levels() const {
    std::vector<Query> rows;
    for (Value k = 0; k < levels_; ++k) {
      for (Value side = has_both() ? 0 : 1; side < 2; ++side)
        rows.push_back({.head = {Term::constant(k), Term::constant(side)}});
    }
    return rows;
  }

  Query with_nodes(const Atom& atom, Term side) const {
    Query part{.head = {level(), node()},
               .atoms = {atom, {input_.input_of_part(1), {level(), side}}},
               .variables = variables()};
    std::ranges::copy(listed(variables_of(atom, untied_.variables)), std::back_inserter(part.head));
    return part;
  }

  // How many values come before that one. Without an upper limit, they are numbered from the greatest down.
  Expression values_before(Query& part, const Expression& value, bool with_itself) const {
    Summary summary{.input = input_.input_of_part(0), .order = {0}, .may_be_empty = true};
    (upper_.value ? summary.upper : summary.lower) = with_itself ? Comparison::LessEqual : Comparison::Less;
    Expression count = Expression::variable(part.variables++, Kind::Unsigned);
    part.conditions.push_back(equality(count, {Op::Summary, Kind::Unsigned, part.summaries.size(), {value}}));
    part.summaries.push_back(std::move(summary));
    return count;
  }

  // The mask changes nothing, but gives the column narrow bounds.
  Condition node_is(Expression value) const {
    return equality(value_of(node()), apply(Op::BitAnd, std::move(value), number((Value{1} << levels_) - 1)));
  }
  static Condition has_parity(Expression value, Value parity) {
    return equality(apply(Op::BitAnd, std::move(value), number(1)), number(parity));
  }

  Query nodes_of_rows() const {
    Query part = with_nodes(pairs_.atoms[0], Term::constant(1));
    const Expression own = apply(Op::ShiftRight, values_before(part, value_of(limited_), false), value_of(level()));
    part.conditions.push_back(node_is(own));
    if (!has_both()) part.conditions.push_back(has_parity(own, 0));
    return part;
  }

  // The nodes from `first` to before `end` lie within the range. One at either side belongs to it if its parent does
  // not.
  Query nodes_of_ranges() const {
    Query part = with_nodes(pairs_.atoms[1], is_end());
    const Limit& far = upper_.value ? upper_ : lower_;
    const Expression k = value_of(level());
    const Expression end = apply(Op::ShiftRight, values_before(part, *far.value, !far.strict), k);
    Expression edge = end;
    if (has_both()) {
      const Expression spare = apply(Op::Subtract, apply(Op::ShiftLeft, number(1), k), number(1));
      const Expression first =
          apply(Op::ShiftRight, apply(Op::Add, values_before(part, *lower_.value, lower_.strict), spare), k);
      part.conditions.push_back({Comparison::Less, first, end});
      edge = apply(Op::Add, first, apply(Op::Multiply, value_of(is_end()), apply(Op::Subtract, end, first)));
    }
    part.conditions.push_back(has_parity(edge, 1));
    part.conditions.push_back(node_is(apply(Op::Subtract, edge, value_of(is_end()))));
    return part;
  }

  const RewriteInput& input_;
  std::size_t inner_;
  std::size_t outer_;
  Term limited_;
  Query untied_;
  Query pairs_;  // The two atoms, with the limits.
  Limit lower_;
  Limit upper_;
  std::uint32_t levels_ = 0;
};

}  // namespace

std::optional<QueryRewrite> key_by_range_tree(const RewriteInput& input) {
  const Query& query = input.query;
  const auto is_inequality = [](const Condition& condition) { return condition.comparison >= Comparison::Less; };
  if (query.aggregates.empty() || query.has_short_ranges || !query.summaries.empty() || !query.uncounted.empty() ||
      std::ranges::count_if(query.conditions, is_inequality) < 2)
    return std::nullopt;
  std::optional<RangeTree> best;
  for (std::size_t inner = 0; inner < query.atoms.size(); ++inner) {
    for (std::size_t column = 0; column < query.atoms[inner].terms.size(); ++column) {
      for (std::size_t outer = 0; outer < query.atoms.size(); ++outer) {
        RangeTree tree(input, inner, column, outer);
        if (tree.has_limits() && (!best || tree.rows() < best->rows()) &&
            tree.rows() * input.model.bytes_per_part_row < static_cast<double>(input.available_bytes) &&
            aggregate_range(input.on(tree.untied())))
          best.emplace(std::move(tree));
      }
    }
  }
  return best && input.is_costly(input.model.ordered_work_per_row) ? std::optional(best->rewrite()) : std::nullopt;
}

}  // namespace xlog
