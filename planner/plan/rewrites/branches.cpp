// The rewrites that take a branch out of the body, and aggregate it by the variables that it shares with the rest.
#include <algorithm>
#include <array>
#include <cmath>

#include "planner/ir/expressions.hpp"
#include "planner/plan/body_shape.hpp"
#include "planner/plan/four_cycle.hpp"
#include "planner/plan/holders.hpp"
#include "planner/plan/literals.hpp"
#include "planner/plan/order.hpp"
#include "planner/plan/parts.hpp"
#include "planner/plan/rewrites/body_branch.hpp"
#include "planner/plan/rewrites/query_rewrite.hpp"
#include "planner/plan/split.hpp"

namespace xlog {
namespace {

// Makes sure that one atom of the body holds all its keys, by moving one there from the rest if need be.
bool guard(BodyBranch& branch) {
  if (is_guarded(branch.body, branch.keys)) return true;
  Query& rest = branch.rest;
  const auto atom = std::ranges::find_if(rest.atoms, [&](const Atom& a) { return holds_all(a, branch.keys); });
  if (atom == rest.atoms.end()) return false;
  branch.keys = variables_of(*atom, rest.variables);
  branch.body.atoms.push_back(*atom);
  rest.atoms.erase(atom);
  std::erase_if(rest.conditions, [&](const Condition& condition) {
    const bool moves = all_bound(condition, branch.keys) && !condition.comes_last;
    if (moves) branch.body.conditions.push_back(condition);
    return moves;
  });
  return true;
}

double fan_out(const RewriteInput& input, const Atom& atom, const std::vector<bool>& keys) {
  Columns columns = first_columns(atom.terms.size());
  std::erase_if(columns, [&](std::uint32_t c) { return atom.terms[c].is_variable() && !keys[atom.terms[c].id()]; });
  return input.inputs[atom.relation].cardinality->keys(columns).fan_out;
}

// Each branch that hangs on the variables of one atom, until `take` gives a rewrite.
template <class Take>
std::optional<QueryRewrite> first_branch(const RewriteInput& input, const Take& take) {
  const Query& query = input.query;
  const std::vector<Term> variables = listed(variables_of_body(query));
  for (const Atom& anchor : query.atoms) {
    const std::vector<bool> walls = variables_of(anchor, query.variables);
    std::vector<bool> seen = walls;
    for (const Term start : variables) {
      if (seen[start.id()]) continue;
      BodyBranch branch = BodyBranch::around(query, start, walls, &input.known);
      for (const Term term : listed(branch.inside)) seen[term.id()] = true;
      if (!branch.can_be_aggregated() || (!query.counts_bindings() && !branch.gives_a_term())) continue;
      if (std::optional<QueryRewrite> rewrite = take(branch)) return rewrite;
    }
  }
  return std::nullopt;
}

Query swapped(Query query, VariableId a, VariableId b) {
  substitute(query, a, Term::variable(query.variables));
  substitute(query, b, Term::variable(a));
  substitute(query, query.variables, Term::variable(b));
  return query;
}

bool is_between(const Condition& condition, const std::vector<bool>& variables, Comparison comparison) {
  return as_variable_pair(condition) && condition.comparison == comparison && all_bound(condition, variables);
}

// Those that compare in the same way with both of the pair, and with each other.
std::vector<bool> compared_alike(const Query& query, VariablePair pair) {
  std::vector<bool> twins(query.variables);
  twins[pair.left] = twins[pair.right] = true;
  for (VariableId v = 0; v < query.variables; ++v) {
    const std::vector<Term> others = listed(twins);
    const auto compares = [&](Term other) {
      const std::vector<bool> both = variables_of({0, {other, Term::variable(v)}}, query.variables);
      return std::ranges::any_of(query.conditions, [&](const Condition& c) {
        return is_between(c, both, pair.comparison) && c.left != c.right;
      });
    };
    twins[v] = twins[v] || std::ranges::all_of(others, compares);
  }
  return twins;
}

// The body without the comparisons among the twins and without all twins but the first, if they are interchangeable.
std::optional<Query> with_one_twin(Query query, const std::vector<bool>& twins, Comparison comparison,
                                   std::span<const InputProfile> inputs) {
  const auto is_cyclic = [](const Condition& c) { return c.left == c.right; };
  if (touches(Atom{0, query.head}, twins) || std::ranges::any_of(query.conditions, is_cyclic)) return std::nullopt;
  std::erase_if(query.conditions, [&](const Condition& c) { return is_between(c, twins, comparison); });
  const std::vector<Term> members = listed(twins);
  std::vector<bool> others = twins;
  others[members[0].id()] = false;
  for (const Term twin : listed(others)) {
    if (!same_literals(query, swapped(query, members[0].id(), twin.id()), inputs)) return std::nullopt;
  }
  if (variables_of_body(take_part(query, others))[members[0].id()]) return std::nullopt;
  return query;
}

// n(n - 1)...(n - k + 1), divided by k! where the twins ascend. Each step leaves a whole number.
Expression ways_to_choose(const Expression& n, int twins, bool ascend) {
  using lowering::apply_to;
  const auto number = [](int value) { return lowering::small_number(value, Kind::Unsigned); };
  Expression ways = n;
  for (int k = 1; k < twins; ++k) {
    ways = apply_to(Op::Multiply, Kind::Unsigned, {ways, apply_to(Op::Subtract, Kind::Unsigned, {n, number(k)})});
    if (ascend) ways = apply_to(Op::Divide, Kind::Unsigned, {ways, number(k + 1)});
  }
  return ways;
}

std::optional<QueryRewrite> twins_rewrite(const RewriteInput& input, bool needs_guard) {
  if (!may_aggregate_early(input.query) || !input.query.counts_bindings()) return std::nullopt;
  Query query = input.query;
  close_order(query);
  std::optional<QueryRewrite> best;
  for (const Condition& condition : query.conditions) {
    const std::optional<VariablePair> pair = as_variable_pair(condition);
    if (!pair || pair->comparison == Comparison::LessEqual) continue;
    for (const std::vector<bool>& twins :
         {compared_alike(query, *pair),
          variables_of({0, {Term::variable(pair->left), Term::variable(pair->right)}}, query.variables)}) {
      const std::optional<Query> single = with_one_twin(query, twins, pair->comparison, input.inputs);
      if (!single) continue;
      BodyBranch branch(*single, variables_of({0, {listed(twins)[0]}}, query.variables));
      if (!branch.can_be_aggregated()) continue;
      const auto count = static_cast<int>(listed(twins).size());
      const auto rows = static_cast<double>(input.inputs[branch.body.atoms[0].relation].rows);
      const bool ascend = pair->comparison == Comparison::Less;
      if (ascend && std::pow(rows, count) / std::tgamma(count) >= 0x1p64) continue;
      std::vector<bool> bound = branch.inside;
      for (const Atom& atom : branch.body.atoms) for_each_variable(atom.terms, [&](VariableId v) { bound[v] = true; });
      if (!guard(branch) && (needs_guard || !all_bound(Atom{0, listed(branch.keys)}, bound))) continue;
      // The part has a row for each key, so the fewer variables those have, the better.
      if (best && listed(branch.keys).size() + 1 >= best->parts[0][0].head.size()) continue;
      const std::vector<Term> columns =
          branch.aggregate([&](const Expression& n) { return ways_to_choose(n, count, ascend); });
      branch.rest.conditions.push_back({Comparison::LessEqual, lowering::small_number(count, Kind::Unsigned),
                                        Expression::variable(columns.back().id(), Kind::Unsigned)});
      best = with_part(input, branch,
                       "variables that play the same part are counted once, and their choices by a formula", columns);
    }
  }
  return best && input.is_costly() ? best : std::nullopt;
}

// An atom with the variables that only it and its own conditions hold, and the inequalities that tie it to the rest.
class RangeBranch {
 public:
  RangeBranch(const RewriteInput& input, const Atom& atom)
      : input_(input), atom_(atom), branch_(input.query, private_variables()) {}

  std::optional<QueryRewrite> rewrite() {
    if (!branch_.can_be_aggregated() || (!input_.query.counts_bindings() && !branch_.gives_a_term()) || !take_limits())
      return std::nullopt;
    std::vector<bool> keys = variables_of(atom_, input_.query.variables);
    for (VariableId v = 0; v < keys.size(); ++v) keys[v] = keys[v] && !branch_.inside[v];
    if (!all_bound(Atom{0, listed(keys)}, outside_) ||
        fan_out(input_, atom_, keys) <= 2 * (input_.model.least_fan_out - 1) || !input_.is_costly())
      return std::nullopt;

    const bool is_plain =
        branch_.body.is_lone_atom() && !branch_.gives_a_term() && std::ranges::all_of(atom_.terms, [&](Term t) {
          return t.is_constant() || std::ranges::count(atom_.terms, t) == 1;
        });
    branch_.keys = keys;
    branch_.keys[*limited_] = true;
    const std::vector<Term> columns = branch_.aggregate();
    const std::size_t first = listed(branch_.keys).size();
    QueryRewrite result{"an aggregate over a range of an index, without a visit to its rows"};
    if (is_plain) {
      add_summary(atom_, columns.back(), {}, Kind::Unsigned);
    } else {
      const Atom part{input_.input_of_part(0), columns};
      for (std::uint32_t c = first; c < columns.size(); ++c) {
        if (branch_.body.kinds[c] >= Kind::Symbol) return std::nullopt;  // Ids do not ascend with their texts.
        add_summary(part, columns[c], {.op = combining_op(branch_.body.aggregates[c]), .column = c},
                    branch_.body.kinds[c]);
      }
      result.parts = {{branch_.body}};
    }
    result.rest = std::move(branch_.rest);
    keep_closing_edge(result, keys);
    return result;
  }

 private:
  // Without the atom that closes a cycle, the rest would visit all the paths between its keys, and not intersect.
  void keep_closing_edge(QueryRewrite& result, const std::vector<bool>& keys) const {
    if (is_guarded(result.rest, keys) || !body_shape(input_.query).cyclic) return;
    result.rest.atoms.push_back({input_.input_of_part(result.parts.size()), listed(keys)});
    result.parts.push_back({{.head = listed(keys), .atoms = {atom_}, .variables = input_.query.variables}});
  }

  std::vector<bool> private_variables() const {
    const Query& query = input_.query;
    std::vector<bool> known = variables_of(atom_, query.variables);
    std::vector<bool> shared = group_variables(query);
    for (const Atom& other : query.atoms) {
      if (&other != &atom_) for_each_variable(other.terms, [&](VariableId v) { shared[v] = true; });
    }
    std::vector<bool> own = known;
    for (VariableId v = 0; v < own.size(); ++v) own[v] = own[v] && !shared[v];
    for (const Condition& condition : query.conditions) {
      const std::optional<Assignment> defined = as_assignment(condition, known);
      if (defined && !shared[defined->variable] && touches(condition, own))
        own[defined->variable] = known[defined->variable] = true;
    }
    return own;
  }

  // False unless the body's conditions are its own, or else limit one of its variables.
  bool take_limits() {
    Query& body = branch_.body;
    std::vector<VariableId> held;
    for (const Atom& atom : branch_.rest.atoms) for_each_variable(atom.terms, [&](VariableId v) { held.push_back(v); });
    bind_variables(branch_.rest, held, outside_);
    std::vector<bool> own = branch_.inside;
    for_each_variable(atom_.terms, [&](VariableId v) { own[v] = true; });
    const auto take = [&](const Condition& condition) {
      for (const Term term : listed(branch_.inside)) {
        const std::optional<Limit> limit = as_limit(condition, term.id(), outside_);
        if (!limit || limited_.value_or(term.id()) != term.id() || limits_[limit->is_upper ? 1 : 0].value) continue;
        limited_ = term.id();
        limits_[limit->is_upper ? 1 : 0] = {std::make_shared<Expression>(*limit->value), limit->is_upper,
                                            limit->strict};
        return true;
      }
      return false;
    };
    const auto is_own = [&](const auto& literal) { return all_bound(literal, own); };
    std::erase_if(body.conditions, [&](const Condition& condition) { return !is_own(condition) && take(condition); });
    if (!limited_ || !std::ranges::all_of(body.conditions, is_own) || !std::ranges::all_of(body.negations, is_own))
      return false;
    std::erase_if(body.conditions, take);
    return mentions(atom_.terms, *limited_) || !body.conditions.empty();
  }

  void add_summary(const Atom& atom, Term result, Summary summary, Kind kind) {
    Query& rest = branch_.rest;
    Expression call{Op::Summary, kind, rest.summaries.size()};
    const auto rank = [&](std::uint32_t c) {
      const Term term = atom.terms[c];
      return term == Term::variable(*limited_)                                            ? 1
             : term.is_constant() || (term.id() < outside_.size() && outside_[term.id()]) ? 0
                                                                                          : 2;
    };
    summary.input = atom.relation;
    summary.order = first_columns(atom.terms.size());
    std::ranges::stable_sort(summary.order, {}, rank);
    for (; rank(summary.order[summary.keys]) == 0; ++summary.keys)
      call.operands.push_back(lowering::to_expression(atom.terms[summary.order[summary.keys]], Kind::Unsigned));
    for (const Limit& limit : limits_) {
      if (!limit.value) continue;
      (limit.is_upper ? summary.upper : summary.lower) = limit.strict ? Comparison::Less : Comparison::LessEqual;
      call.operands.push_back(*limit.value);
    }
    rest.summaries.push_back(std::move(summary));
    rest.conditions.push_back(lowering::equality(Expression::variable(result.id(), kind), std::move(call)));
  }

  const RewriteInput& input_;
  const Atom& atom_;
  BodyBranch branch_;
  std::vector<bool> outside_ = std::vector<bool>(input_.query.variables);  // What the rest binds.
  std::optional<VariableId> limited_;
  std::array<Limit, 2> limits_;
};

}  // namespace

std::optional<QueryRewrite> count_guarded_twins(const RewriteInput& input) { return twins_rewrite(input, true); }
std::optional<QueryRewrite> count_twins(const RewriteInput& input) { return twins_rewrite(input, false); }

// An atom whose rows are only counted needs no rewrite, since a join takes the length of its range. But an index would
// expand a compact one, and only one of those can be the root.
std::optional<QueryRewrite> aggregate_atom_first(const RewriteInput& input) {
  if (!may_aggregate_early(input.query)) return std::nullopt;
  return first_branch(input, [&](BodyBranch& branch) -> std::optional<QueryRewrite> {
    const Atom& atom = branch.body.atoms[0];
    if (branch.body.atoms.size() > 1 || !holds_all(atom, branch.keys)) return std::nullopt;
    const bool spares_index = input.inputs[atom.relation].stays_compact && input.joins_compact_inputs();
    if (!spares_index && ((branch.body.is_lone_atom() && !branch.gives_a_term()) ||
                          fan_out(input, atom, branch.keys) <= input.model.least_fan_out || !input.is_costly()))
      return std::nullopt;
    return with_part(input, branch, "an atom is aggregated by its key before the join", branch.aggregate());
  });
}

// A sample seldom holds two rows of one edge, so the index is asked, which the join would need anyway.
std::optional<QueryRewrite> merge_parallel_edges(const RewriteInput& input) {
  const Query& query = input.query;
  if (!may_aggregate_early(query) || !query.uncounted.empty() || !body_shape(query).cyclic) return std::nullopt;
  std::vector<bool> nodes = group_variables(query);
  const Holders holders(query);
  for (VariableId v = 0; v < query.variables; ++v) nodes[v] = nodes[v] || holders.atoms(v).size() > 1;
  const auto is_label = [&](Term term) { return term.is_variable() && !nodes[term.id()]; };
  for (const Atom& atom : query.atoms) {
    const auto& is_key = input.inputs[atom.relation].is_key;
    const auto label = std::ranges::find_if(atom.terms, is_label);
    if (label == atom.terms.end() || !is_key) continue;
    BodyBranch branch = BodyBranch::around(query, *label, nodes, &input.known);
    if (branch.body.atoms.size() != 1 || listed(branch.keys).size() < 2 || !holds_all(atom, branch.keys) ||
        !branch.can_be_aggregated() || (!query.counts_bindings() && !branch.gives_a_term()))
      continue;
    if (!input.is_costly(input.model.filtered_work_per_row)) break;
    Columns ends = first_columns(atom.terms.size());
    std::erase_if(ends, [&](std::uint32_t c) { return is_label(atom.terms[c]); });
    if (!is_key(ends))
      return with_part(input, branch, "parallel edges are aggregated by their ends before the join",
                       branch.aggregate());
  }
  return std::nullopt;
}

std::optional<QueryRewrite> aggregate_branch_first(const RewriteInput& input) {
  if (!may_aggregate_early(input.query) || input.query.atoms.size() < 3) return std::nullopt;
  return first_branch(input, [&](BodyBranch& branch) -> std::optional<QueryRewrite> {
    // Before a last atom, the join itself merges bindings that it only counts.
    const std::size_t least_rest = branch.gives_a_term() ? 1 : 2;
    if (branch.body.atoms.size() < 2 || !guard(branch) || branch.rest.atoms.size() < least_rest || !input.is_costly())
      return std::nullopt;
    const std::vector<Term> columns = branch.aggregate();
    // A rest that rules most keys out would spare the branch its work. A tuned join needs far less than the estimate.
    std::string refusal;
    const double weight = find_four_cycle(branch.body, input.inputs, refusal) ? 0.25 : 2;
    if (input.model.least_work != 0 &&
        weight * order_cost(branch.body, input.inputs) > order_cost(input.query, input.inputs))
      return std::nullopt;
    return with_part(input, branch, "independent branches are aggregated apart, and their counts multiply", columns);
  });
}

std::optional<QueryRewrite> sum_terms_apart(const RewriteInput& input) {
  const Query& query = input.query;
  if (!may_aggregate_early(query) || query.sums_floats()) return std::nullopt;
  Query part = query;
  Query rest{.kinds = query.kinds, .aggregates = query.aggregates};
  const auto name = [](Query& owner, const Expression& value) {
    if (value.is_variable()) return Term::variable(value.value);
    owner.conditions.push_back(lowering::equality(Expression::variable(owner.variables, value.kind), value));
    return Term::variable(owner.variables++);
  };
  std::vector<Expression> totals;
  for (std::size_t c = 0; c < query.head.size(); ++c) {
    const Kind kind = query.kinds[c];
    Expression& total = totals.emplace_back(Expression::variable(c, kind));
    if (query.aggregates[c] != Aggregate::Sum) continue;
    const std::optional<Expression> sum = take_definition(part, query.head[c], {Op::Add});
    if (!sum) continue;
    const std::vector<Expression> terms = operands_of(*sum, Op::Add);
    part.head[c] = name(part, terms[0]);
    for (const Expression& term : std::span(terms).subspan(1)) {
      total = lowering::apply_to(Op::Add, kind, {total, Expression::variable(part.head.size(), kind)});
      part.head.push_back(name(part, term));
      part.kinds.push_back(kind);
      part.aggregates.push_back(Aggregate::Sum);
    }
  }
  const RewriteInput apart = input.on(part);
  if (part.head.size() == query.head.size() || !(aggregate_atom_first(apart) || merge_parallel_edges(apart) ||
                                                 aggregate_branch_first(apart) || count_paths_first(apart)))
    return std::nullopt;
  rest.variables = part.head.size();
  rest.atoms = {{input.input_of_part(0), listed(std::vector(part.head.size(), true))}};
  for (const Expression& total : totals) rest.head.push_back(name(rest, total));
  return QueryRewrite{"each term of a sum is summed apart, by the branch that has it", {{part}}, rest};
}

std::optional<QueryRewrite> aggregate_range(const RewriteInput& input) {
  const auto is_inequality = [](const Condition& condition) { return condition.comparison >= Comparison::Less; };
  if (!may_aggregate_early(input.query) || std::ranges::none_of(input.query.conditions, is_inequality))
    return std::nullopt;
  std::optional<QueryRewrite> best;
  std::uint64_t most_rows = 0;
  for (const Atom& atom : input.query.atoms) {
    if (best && input.inputs[atom.relation].rows <= most_rows) continue;
    std::optional<QueryRewrite> rewrite = RangeBranch(input, atom).rewrite();
    if (rewrite) std::tie(best, most_rows) = std::pair(std::move(rewrite), input.inputs[atom.relation].rows);
  }
  return best;
}

}  // namespace xlog
