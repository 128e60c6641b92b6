// The rewrites that leave an inequality between single atoms, for a range of an index to answer.
#include <algorithm>
#include <cmath>

#include "planner/ir/body.hpp"
#include "planner/plan/order.hpp"
#include "planner/plan/rewrites/body_branch.hpp"
#include "planner/plan/solve.hpp"

namespace xlog {
namespace {

using lowering::apply_to;
using lowering::equality;
using lowering::to_expression;

// The inequalities between variables that no one atom holds.
std::vector<Condition> take_ties(Query& query) {
  std::vector<Condition> ties;
  std::erase_if(query.conditions, [&](const Condition& condition) {
    const auto holds = [&](const Atom& atom) { return all_bound(condition, variables_of(atom, query.variables)); };
    const bool is_tie = condition.comparison >= Comparison::Less && std::ranges::none_of(query.atoms, holds);
    if (is_tie) ties.push_back(condition);
    return is_tie;
  });
  return ties;
}

// A join that hangs on the variables of an anchor by its keys, and by the `ties`.
class TiedJoin {
 public:
  TiedJoin(const Query& untied, const std::vector<Condition>& ties, std::vector<bool> inside)
      : branch_(untied, std::move(inside)) {
    const std::vector<bool> own = bound_by_atoms(branch_.body);
    for (const Condition& tie : ties) {
      if (!touches(tie, branch_.inside)) branch_.rest.conditions.push_back(tie);
      if (touches(tie, branch_.inside)) (all_bound(tie, own) ? branch_.body.conditions : ties_).push_back(tie);
    }
    stands_alone_ = all_bound(Atom{0, listed(variables_of_body(branch_.body))}, own);
  }

  std::optional<QueryRewrite> rewrite(const RewriteInput& input) {
    if (branch_.body.atoms.size() < 2 || ties_.empty() || !stands_alone_ || opens_a_cycle() ||
        touches(Atom{0, listed(group_variables(input.query))}, branch_.inside))
      return std::nullopt;
    const bool only_matches = !input.query.counts_bindings() && !branch_.gives_a_term();
    // A range of the part could limit only one of its columns, so a single atom that needs no more goes first.
    if (!only_matches && tied_variables() > 1 && aggregate_range(input)) return std::nullopt;
    const std::vector<Term> columns = only_matches                  ? keep_best_witness()
                                      : branch_.can_be_aggregated() ? keep_tied_columns()
                                                                    : keep_bindings();
    if (columns.empty() || !input.is_costly() ||
        (input.model.least_work != 0 &&
         4 * order_cost(branch_.body, input.inputs) > order_cost(input.query, input.inputs)))
      return std::nullopt;
    std::ranges::copy(ties_, std::back_inserter(branch_.rest.conditions));
    return with_part(input, branch_, "a join that inequalities tie to the rest is stored first", columns);
  }

 private:
  // The part would then hold all the paths between two keys, of which an intersection with the anchor visits few.
  bool opens_a_cycle() const { return !is_guarded(branch_.body, branch_.keys); }

  std::size_t tied_variables() const {
    return std::ranges::count_if(listed(branch_.inside), [&](Term term) {
      return std::ranges::any_of(ties_, [&](const Condition& tie) { return mentions(tie, term.id()); });
    });
  }

  std::vector<Term> keep_tied_columns() {
    for (const Condition& tie : ties_)
      for_each_variable(tie, [&](VariableId v) { branch_.keys[v] = branch_.keys[v] || branch_.inside[v]; });
    return branch_.aggregate();
  }

  // For a sum of floats, which must not be taken in two steps.
  std::vector<Term> keep_bindings() {
    branch_.body.head = listed(variables_of_body(branch_.body));
    branch_.body.kinds.assign(branch_.body.head.size(), Kind::Unsigned);
    return branch_.body.head;
  }

  std::vector<Term> keep_best_witness() {
    Condition& tie = ties_[0];
    const bool is_below = touches(Condition{.left = tie.left}, branch_.inside);
    Expression& witness = is_below ? tie.left : tie.right;
    const auto is_rank = [](const Expression& part) { return part.op == Op::Rank; };
    if (ties_.size() != 1 || touches(Condition{.left = is_below ? tie.right : tie.left}, branch_.inside) ||
        !all_bound(witness, variables_of_body(branch_.body)) || lowering::any_part(witness, is_rank))
      return {};
    Query& body = branch_.body;
    body.head = listed(branch_.keys);
    body.aggregates.assign(body.head.size(), Aggregate::None);
    body.aggregates.push_back(is_below ? Aggregate::Min : Aggregate::Max);
    body.kinds.assign(body.aggregates.size(), Kind::Unsigned);
    if (!witness.is_variable()) {
      body.variables = ++branch_.rest.variables;
      const Expression name = Expression::variable(body.variables - 1, witness.kind);
      body.conditions.push_back(equality(name, std::exchange(witness, name)));
      tie = {tie.comparison, tie.left, tie.right};
    }
    body.head.push_back(Term::variable(witness.value));
    return body.head;
  }

  BodyBranch branch_;
  std::vector<Condition> ties_;
  bool stands_alone_ = false;
};

// A term as `outer`, of which `inner` is the one part that the `fixed` variables leave open.
struct LinearTerm {
  Expression outer;
  Expression* inner = nullptr;
  bool is_negated = false;

  LinearTerm(Expression term, const std::vector<bool>& fixed, bool may_multiply) : outer(std::move(term)) {
    for (inner = &outer;
         inner->op == Op::Add || inner->op == Op::Subtract || (may_multiply && inner->op == Op::Multiply);) {
      const bool is_second = all_bound(inner->operands[0], fixed);
      if (is_second == all_bound(inner->operands[1], fixed)) break;
      is_negated = is_negated != (is_second && inner->op == Op::Subtract);
      inner = &inner->operands[is_second ? 1 : 0];
    }
  }
  LinearTerm(const LinearTerm&) = delete;

  Expression at(Expression value) {
    *inner = std::move(value);
    return outer;
  }
};

// Rounding keeps the order of floats, as long as no NaN arises.
bool keeps_order(const Expression& term, const BoundsInference& bounds) {
  const auto is_finite = [&](const Expression& operand) {
    return std::isfinite(to_float(bounds.of(operand).low)) && std::isfinite(to_float(bounds.of(operand).high));
  };
  return term.kind == Kind::Float ? std::ranges::all_of(term.operands, is_finite) : is_far_from_overflow(term, bounds);
}

// `untermed` lacks the definition of the term in that column. With the fixed variables, the term is a * x + b, so n of
// its values add up to its value at their sum of x, and n - 1 times b.
std::optional<QueryRewrite> separated(const RewriteInput& input, Query untermed, VariableId column,
                                      LinearTerm& linear) {
  const Query& query = input.query;
  const Kind kind = query.kinds[column];
  const bool sums = query.aggregates[column] == Aggregate::Sum;
  const Expression value = to_expression(query.head[column], kind);
  Query& part = untermed;
  part.conditions.push_back(equality(value, *linear.inner));
  if (!sums && linear.is_negated)
    part.aggregates[column] = query.aggregates[column] == Aggregate::Min ? Aggregate::Max : Aggregate::Min;
  const auto add_column = [&](Term term, Kind its_kind, Aggregate how) {
    part.head.push_back(term);
    part.kinds.push_back(its_kind);
    part.aggregates.push_back(how);
  };
  Expression total = linear.at(value);
  total.for_each_variable([&](VariableId v) {
    if (!mentions(part.head, v)) add_column(Term::variable(v), Kind::Unsigned, Aggregate::None);
  });
  Query rest{.head = query.head,
             .kinds = query.kinds,
             .aggregates = query.aggregates,
             .atoms = {{input.input_of_part(0), part.head}},
             .variables = query.variables};
  if (sums) {
    const Expression one = lowering::small_number(1, kind);
    add_column(Term::constant(one.value), kind, Aggregate::Sum);
    const Expression count = to_expression(rest.atoms[0].terms.emplace_back(Term::variable(rest.variables++)), kind);
    const Expression others = apply_to(
        Op::Multiply, kind, {apply_to(Op::Subtract, kind, {count, one}), linear.at(lowering::small_number(0, kind))});
    total = apply_to(Op::Add, kind, {total, others});
  }
  rest.head[column] = Term::variable(rest.variables++);
  rest.conditions.push_back(equality(to_expression(rest.head[column], kind), total));
  if (!aggregate_range(input.on(part)) && !join_before_range(input.on(part))) return std::nullopt;
  return QueryRewrite{"what one atom fixes is taken out of the term", {{part}}, rest};
}

// The variable on that side of the condition, if it stands in one large atom and nowhere else.
bool is_witness(const RewriteInput& input, const Expression& side, const std::vector<std::uint32_t>& uses) {
  return side.is_variable() && side.kind < Kind::Symbol && uses[side.value] == 2 &&
         std::ranges::any_of(input.query.atoms, [&](const Atom& atom) {
           return mentions(atom.terms, side.value) &&
                  static_cast<double>(input.inputs[atom.relation].rows) >= input.model.least_witness_rows;
         });
}

// The range is asked for the extreme as if the head wanted it, and the tie then tests that.
std::optional<QueryRewrite> with_extreme_witness(const RewriteInput& input, std::size_t place, bool is_below) {
  const Query& query = input.query;
  Condition tie = query.conditions[place];
  Expression& witness = is_below ? tie.left : tie.right;
  Query asking = query;
  asking.conditions.erase(asking.conditions.begin() + static_cast<std::ptrdiff_t>(place));
  for_each_variable(tie, [&](VariableId v) {
    if (v != witness.value) asking.head.push_back(Term::variable(v));
  });
  asking.aggregates.assign(asking.head.size(), Aggregate::None);
  asking.head.push_back(Term::variable(witness.value));
  asking.aggregates.push_back(is_below ? Aggregate::Min : Aggregate::Max);
  asking.kinds.assign(asking.head.size(), Kind::Unsigned);
  std::optional<QueryRewrite> rewrite = aggregate_range(input.on(asking));
  if (!rewrite && key_by_range_tree(input.on(asking))) {
    rewrite = {.parts = {{asking}}, .rest = {.head = asking.head, .variables = query.variables + 1}};
    rewrite->rest.head.back() = Term::variable(query.variables);
    rewrite->rest.atoms = {{input.input_of_part(0), rewrite->rest.head}};
  }
  if (!rewrite || rewrite->rest.head.back() == asking.head.back()) return std::nullopt;
  Query& rest = rewrite->rest;
  witness.value = rest.head.back().id();
  rest.conditions.push_back({tie.comparison, tie.left, tie.right});
  rest.head = query.head;
  rest.kinds = query.kinds;
  rest.aggregates = query.aggregates;
  rewrite->method = "a range of an index gives its best witness, without a visit to its rows";
  return rewrite;
}

}  // namespace

std::optional<QueryRewrite> test_best_witness(const RewriteInput& input) {
  const Query& query = input.query;
  const auto is_inequality = [](const Condition& condition) { return condition.comparison >= Comparison::Less; };
  if (query.counts_bindings() || std::ranges::count_if(query.conditions, is_inequality) < 2) return std::nullopt;
  // A filter on the witness alone, such as that it is not NaN, is applied before the range is asked.
  const auto is_filter = [](const Condition& c) { return lowering::Variables::of(c).list().size() == 1; };
  Query tied = query;
  std::erase_if(tied.conditions, is_filter);
  const std::vector<std::uint32_t> uses = tied.occurrences();
  for (std::size_t c = 0; c < query.conditions.size(); ++c) {
    for (const bool is_below : {false, true}) {
      const Condition& tie = query.conditions[c];
      if (!is_inequality(tie) || is_filter(tie) || !is_witness(input, is_below ? tie.left : tie.right, uses)) continue;
      if (std::optional<QueryRewrite> rewrite = with_extreme_witness(input, c, is_below)) return rewrite;
    }
  }
  return std::nullopt;
}

std::optional<QueryRewrite> join_before_range(const RewriteInput& input) {
  Query untied = input.query;
  const std::vector<Condition> ties = take_ties(untied);
  if (ties.empty() || untied.atoms.size() < 3 || untied.visits_every_binding() || !untied.uncounted.empty())
    return std::nullopt;
  for (const Atom& anchor : untied.atoms) {
    const std::vector<bool> walls = variables_of(anchor, untied.variables);
    // A tie between two variables that the anchor lacks links them like any other condition.
    Query linking = untied;
    std::ranges::copy_if(ties, std::back_inserter(linking.conditions), [&](const Condition& tie) {
      return all_bound(tie, variables_of_body(untied)) && !touches(tie, walls);
    });
    std::vector<bool> seen = walls;
    for (const Term start : listed(variables_of_body(untied))) {
      if (seen[start.id()]) continue;
      const std::vector<bool> inside = linked_variables(linking, variables_of({0, {start}}, untied.variables), walls);
      for (const Term term : listed(inside)) seen[term.id()] = true;
      if (std::optional<QueryRewrite> rewrite = TiedJoin(untied, ties, inside).rewrite(input)) return rewrite;
    }
  }
  return std::nullopt;
}

std::optional<QueryRewrite> separate_term(const RewriteInput& input) {
  const Query& query = input.query;
  const auto is_aggregated = [](Aggregate how) { return how != Aggregate::None; };
  if (std::ranges::count_if(query.aggregates, is_aggregated) != 1 || !may_aggregate_early(query)) return std::nullopt;
  const auto column =
      static_cast<VariableId>(std::ranges::find_if(query.aggregates, is_aggregated) - query.aggregates.begin());
  const bool sums = query.aggregates[column] == Aggregate::Sum;
  Query untermed = query;
  const std::optional<Expression> term =
      take_definition(untermed, query.head[column], {Op::Add, Op::Subtract, Op::Multiply});
  if (!term || (sums ? term->kind == Kind::Float : !keeps_order(*term, BoundsInference(query, input.known))))
    return std::nullopt;
  for (const Atom& anchor : query.atoms) {
    std::vector<bool> fixed = group_variables(query);
    for_each_variable(anchor.terms, [&](VariableId v) { fixed[v] = true; });
    LinearTerm linear(*term, fixed, sums);
    if (linear.inner == &linear.outer) continue;
    if (std::optional<QueryRewrite> rewrite = separated(input, untermed, column, linear)) return rewrite;
  }
  return std::nullopt;
}

}  // namespace xlog
