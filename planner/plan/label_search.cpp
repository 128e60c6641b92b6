// Takes the rules of a recursive min or max apart into seeds and steps:
//
//   distance(s, y, min(d + w)) :- distance(s, x, d), road(x, y, w).    has the steps    (x, y, w) :- road(x, y, w).
#include <algorithm>
#include <map>

#include "planner/ir/expressions.hpp"
#include "planner/plan/closure.hpp"
#include "planner/plan/literals.hpp"
#include "planner/plan/order.hpp"

namespace xlog {
namespace {

using lowering::apply_to;

class StepBuilder {
 public:
  StepBuilder(RuleQuery rule, const Atom& recursive, std::uint32_t column, LabelForm form)
      : form(form),
        step{std::move(rule)},
        query_(step.query),
        read_(recursive.terms[column]),
        written_(query_.head[column]),
        moving_(variables_of({0, {read_}}, query_.variables)) {}

  // Leaves the query without the value, and returns what its head must end with. Nothing if the rule has no such form.
  std::optional<std::vector<Term>> take_value() {
    if (!read_.is_variable()) return std::nullopt;
    take_definitions();
    if (!take_form(lowering::to_expression(written_, form.kind))) return std::nullopt;
    std::vector<bool> fixed = moving_;
    fixed.flip();
    std::erase_if(query_.conditions, [&](const Condition& condition) {
      const std::optional<Limit> limit = limit_ ? std::nullopt : as_limit(condition, read_.id(), fixed);
      if (!limit || limit->is_upper == form.is_max) return false;
      limit_ = *limit->value;
      form.is_strict = limit->strict;
      return true;
    });
    const auto moves = [&](const auto& literal) { return touches(literal, moving_); };
    if (std::ranges::any_of(query_.conditions, moves) || std::ranges::any_of(query_.atoms, moves) ||
        std::ranges::any_of(query_.negations, moves))
      return std::nullopt;

    std::tie(form.adds, form.has_floor, form.has_limit) =
        std::tuple(addend_.has_value(), floor_.has_value(), limit_.has_value());
    std::vector<Term> terms;
    for (const std::optional<Expression>& part : {addend_, floor_, limit_}) {
      if (!part) continue;
      const bool is_term = part->is_variable() || part->is_constant();
      terms.push_back(part->is_constant() ? Term::constant(part->value)
                                          : Term::variable(is_term ? part->value : query_.variables++));
      if (!is_term)
        query_.conditions.push_back(lowering::equality(lowering::to_expression(terms.back(), form.kind), *part));
    }
    return terms;
  }

  LabelForm form;
  Closure::Step step;

 private:
  bool moves(const Expression& e) const { return touches(Condition{.left = e}, moving_); }

  void take_definitions() {
    const auto defines = [&](const Expression& name, const Expression& value) {
      if (!name.is_variable() || moving_[name.value] || !moves(value)) return false;
      moving_[name.value] = true;
      definitions_[name.value] = value;
      return true;
    };
    while (std::erase_if(query_.conditions, [&](const Condition& c) {
             return c.comparison == Comparison::Equal && (defines(c.left, c.right) || defines(c.right, c.left));
           }) != 0) {
    }
  }

  // From the outside in. A floor can only come last, and floats add only once, since each sum is rounded.
  bool take_form(const Expression& e) {
    if (!moves(e)) {
      floor_ = e;
      form.keeps = false;
      return true;
    }
    if (e.is_variable()) return e.value == read_.id() || take_form(definitions_.at(e.value));
    if (e.operands.size() != 2 || moves(e.operands[0]) == moves(e.operands[1])) return false;
    const bool is_first = moves(e.operands[0]);
    const Expression& other = e.operands[is_first ? 1 : 0];
    if (e.op == (form.is_max ? Op::Min : Op::Max) && !floor_ && !addend_) {
      floor_ = other;
    } else if (e.op == Op::Multiply && form.kind == Kind::Float && !addend_) {
      addend_ = other;
      form.scales = true;
    } else if ((e.op == Op::Add || (e.op == Op::Subtract && is_first)) && (!addend_ || form.kind != Kind::Float)) {
      const Expression zero = lowering::small_number(0, form.kind);
      addend_ = !addend_ && e.op == Op::Add ? other : apply_to(e.op, form.kind, {addend_.value_or(zero), other});
    } else {
      return false;
    }
    return take_form(e.operands[is_first ? 0 : 1]);
  }

  Query& query_;
  Term read_;
  Term written_;
  std::vector<bool> moving_;  // The variables that depend on the value that the rule reads.
  std::map<Value, Expression> definitions_;
  std::optional<Expression> addend_;
  std::optional<Expression> floor_;
  std::optional<Expression> limit_;
};

// Steps are stored, so their other atoms must give all that they need.
bool stands_alone(const Query& step) {
  std::vector<VariableId> held;
  for (const Atom& atom : step.atoms) for_each_variable(atom.terms, [&](VariableId v) { held.push_back(v); });
  std::vector<bool> bound(step.variables);
  bind_variables(step, held, bound);
  return !step.atoms.empty() && all_bound(Atom{0, step.head}, bound) &&
         all_bound(Atom{0, listed(variables_of_body(step))}, bound);
}

// Whether the one step is a row of the relation itself, as in d(x, z, min(a + b)) :- d(x, y, a), d(y, z, b). Where the
// values combine associatively, each such row is a path of seeds, so the seeds can be the steps.
bool continues_paths(const Closure& closure) {
  if (closure.steps.size() != 1) return false;
  const Closure::Member& member = closure.members[0];
  const Closure::Labels labels = closure.labels.value_or(Closure::Labels{});
  const LabelForm form = labels.form;
  Columns columns = member.source;
  columns.insert(columns.end(), member.state.begin(), member.state.end());
  columns.push_back(labels.column);
  return member.source.size() == member.state.size() && as_permutation(closure.steps[0].query) == columns &&
         form.keeps && !form.has_limit && form.adds != form.has_floor && (!form.adds || form.kind != Kind::Float);
}

}  // namespace

std::optional<Closure> find_label_search(const Program& program, const Scc& scc) {
  const RelationId id = scc.first();
  const Relation& relation = program.relations[id];
  const std::vector<Aggregate>& aggregates = relation.aggregates;
  const auto best =
      std::ranges::find_if(aggregates, [](Aggregate how) { return how == Aggregate::Min || how == Aggregate::Max; });
  if (scc.bounds.size() != 1 || relation.size_limit || makes_ids(scc) || best == aggregates.end() ||
      std::ranges::count(aggregates, Aggregate::None) + 1 != std::ssize(aggregates))
    return std::nullopt;
  const auto column = static_cast<std::uint32_t>(best - aggregates.begin());
  const LabelForm plain{program.kind(id, column), *best == Aggregate::Max};
  if (plain.kind >= Kind::Symbol) return std::nullopt;

  Closure closure{.members = {{id}}, .seeds = {facts_of(program, id)}};
  std::vector<std::pair<RuleQuery, Atom>> linear;
  bool squares = false;
  for (const Rule& rule : scc.rules) {
    RuleQuery query = rule_query(program, rule);
    const auto is_recursive = [&](const Atom& atom) { return query.inputs[atom.relation] == id; };
    const auto count = std::ranges::count_if(query.query.atoms, is_recursive);
    // A division by zero would be an error only for the rows that the rounds meet.
    if (rule.erases || count > 2 || (count != 0 && lowering::may_divide_by_zero(rule.conditions))) return std::nullopt;
    if (count == 0) closure.seeds.push_back(query);
    squares = squares || count == 2;
    if (count != 0) linear.emplace_back(query, *std::ranges::find_if(query.query.atoms, is_recursive));
  }
  Closure::Member& member = closure.members[0];
  for (std::uint32_t c = 0; c < aggregates.size(); ++c) {
    const auto carries = [&](const auto& entry) {
      const Term term = entry.first.query.head[c];
      return term.is_variable() && term == entry.second.terms[c] && entry.first.query.occurrences()[term.id()] == 2;
    };
    if (c != column) (std::ranges::all_of(linear, carries) ? member.source : member.state).push_back(c);
  }
  closure.widest_state = member.state.size();
  if (member.state.empty()) return std::nullopt;

  const auto set_head = [](Query& query, std::initializer_list<std::vector<Term>> parts) {
    query.head.clear();
    for (const std::vector<Term>& part : parts) query.head.insert(query.head.end(), part.begin(), part.end());
    query.kinds.assign(query.head.size(), Kind::Unsigned);
    query.aggregates.clear();
  };
  for (RuleQuery& seed : closure.seeds) {
    const std::vector<Term> row = seed.query.head;
    set_head(seed.query, {closure.source_of(0, row), closure.state_of(0, row), {row[column]}});
  }
  for (auto& [rule, recursive] : linear) {
    std::erase(rule.query.atoms, recursive);
    StepBuilder builder(rule, recursive, column, plain);
    const std::optional<std::vector<Term>> ends = builder.take_value();
    if (!ends || (closure.labels && closure.labels->form != builder.form)) return std::nullopt;
    Query& query = builder.step.query;
    set_head(query, {closure.state_of(0, recursive.terms), closure.state_of(0, query.head), *ends});
    if (!stands_alone(query)) return std::nullopt;
    builder.step.multiplies = query.atoms.size() > 1;
    closure.labels = {column, builder.form};
    closure.steps.push_back(std::move(builder.step));
  }
  // Only the data can tell whether a sum wraps or a factor is negative, and the search asks them.
  const bool scales = closure.labels && closure.labels->form.scales && !relation.auxiliary;
  if (scc.stratum.plain_rounds && !scc.may_wrap && !scales) return std::nullopt;
  if (!squares) return closure;
  if (!continues_paths(closure)) return std::nullopt;
  closure.steps.clear();
  for (const RuleQuery& seed : closure.seeds) closure.steps.push_back({seed, seed.query.atoms.size() > 1});
  return closure;
}

}  // namespace xlog
