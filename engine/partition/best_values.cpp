#include "engine/partition/best_values.hpp"

#include <algorithm>

#include "engine/eval/scc_bounds.hpp"
#include "planner/ir/body.hpp"
#include "planner/ir/expressions.hpp"
#include "planner/ir/order_dependence.hpp"
#include "planner/plan/solve.hpp"
#include "planner/rewrite/simplify.hpp"

namespace xlog {
namespace {

using lowering::Variables;

struct BestValue {
  const Rule* eraser = nullptr;
  Columns columns;  // The key, and then the value.
  Aggregate how = Aggregate::Min;

  Atom project(RelationId relation, const Atom& row) const {
    Atom atom{relation};
    for (const std::uint32_t c : columns) atom.terms.push_back(row.terms[c]);
    return atom;
  }
  Variables carried_in(const Atom& row) const {
    Atom rest = row;
    for (const std::uint32_t c : columns) rest.terms[c] = {};
    return Variables::of(rest);
  }
};

// Whether it says no more than that the rows differ, which a better value implies.
bool tells_apart(const Expression& e, const Variables& values) {
  if (e.op == Op::LogicalOr) return tells_apart(e.operands[0], values) || tells_apart(e.operands[1], values);
  return e.op == Op::Differs && values.covers(e) && Variables::of(e).list().size() == 2;
}

std::optional<BestValue> as_best_value(const Rule& rule) {
  const auto better = std::ranges::find(rule.conditions, Comparison::Less, &Condition::comparison);
  if (rule.atoms.size() != 2 || rule.atoms[0] != rule.head || rule.atoms[1].relation != rule.head.relation ||
      !rule.negations.empty() || better == rule.conditions.end() || !better->left.is_variable() ||
      !better->right.is_variable())
    return std::nullopt;
  const Variables values = Variables::of(*better);
  const auto is_implied = [&](const Condition& c) {
    const bool rules_out_nan = c.comparison == Comparison::LessEqual && c.left == better->right &&
                               c.right == Expression::constant(float_infinity, Kind::Float);
    return &c == &*better || rules_out_nan ||
           (c.comparison == Comparison::NotEqual && c.right == lowering::small_number(0, Kind::Signed) &&
            tells_apart(c.left, values));
  };
  const std::vector<Term>& worse = rule.head.terms;
  const std::vector<Term>& other = rule.atoms[1].terms;
  BestValue best{&rule, first_columns(worse.size())};
  std::erase_if(best.columns, [&](std::uint32_t c) { return worse[c] != other[c]; });
  if (!std::ranges::all_of(rule.conditions, is_implied) || Variables::of(rule.head).list().size() != worse.size() ||
      Variables::of(rule.atoms).list().size() != 2 * worse.size() - best.columns.size())
    return std::nullopt;
  for (std::uint32_t c = 0; c < worse.size(); ++c) {
    if (worse[c] == other[c] || !values.has(worse[c].id()) || !values.has(other[c].id())) continue;
    best.columns.push_back(c);
    best.how = other[c].id() == better->left.value ? Aggregate::Min : Aggregate::Max;
    return best;
  }
  return std::nullopt;
}

// The one with the shortest key, if the others only break its ties.
std::optional<BestValue> first_best_value(const Scc& scc) {
  std::optional<BestValue> first;
  for (const Rule& rule : scc.rules) {
    const std::optional<BestValue> best = rule.erases ? as_best_value(rule) : std::nullopt;
    if (best && (!first || best->columns.size() < first->columns.size())) first = best;
  }
  const auto breaks_ties = [&](const Rule& rule) {
    const auto is_tied = [&](const Atom& atom) {
      return atom.relation != rule.head.relation || first->project(0, atom) == first->project(0, rule.head);
    };
    return !rule.erases || &rule == first->eraser || std::ranges::all_of(rule.atoms, is_tied);
  };
  return first && std::ranges::all_of(scc.rules, breaks_ties) ? first : std::nullopt;
}

// The variables, and all that the rule defines from them.
Variables derived_from(const Rule& rule, Variables variables) {
  const Variables held = Variables::of(rule.atoms);
  for (std::size_t pass = 0; pass < rule.conditions.size(); ++pass) {
    for (const Condition& c : rule.conditions) {
      for (const Expression* side : {&c.left, &c.right}) {
        if (c.comparison == Comparison::Equal && side->is_variable() && !held.covers(*side) && variables.meets(c))
          variables.add(*side);
      }
    }
  }
  return variables;
}

// A row with the best value then comes only from rows that have theirs.
bool rises_strictly(const Rule& rule, Term read, Term written) {
  std::vector<bool> others(rule.variables.size(), true);
  others[read.id()] = false;
  return read == written || std::ranges::any_of(rule.conditions, [&](const Condition& c) {
           const auto is_written = [&](const Expression& side) {
             return side.is_variable() && Term::variable(side.value) == written;
           };
           return (is_written(c.left) || is_written(c.right)) && as_assignment(c, others);
         });
}

class Builder {
 public:
  Builder(Database& database, const Scc& scc, BestValue best)
      : origin_(database),
        scc_(scc),
        best_(std::move(best)),
        id_(scc.first()),
        result_{database.fork(scc.relations())} {
    Relation least = database.program().relations[id_];
    least.columns.clear();
    for (const std::uint32_t c : best_.columns) least.columns.push_back(database.program().relations[id_].columns[c]);
    least.aggregates.assign(least.arity(), Aggregate::None);
    least.aggregates.back() = best_.how;
    least_ = result_.database.add_relation(std::move(least));
    given_ = result_.database.add_like(id_, {});
    result_.database.adopt(given_, database, id_);
    result_.database.set(id_, RowBounds(scc.bounds.at(id_).size()), no_rows());
  }

  std::optional<Rewritten> build() {
    Scc values{{{{least_}}}};
    Scc rows{{{{id_}}}};
    Scc ties{scc_.stratum};
    std::vector<Rule> rules = scc_.rules;
    const Atom row = lowering::atom_of(id_, first_columns(scc_.bounds.at(id_).size()));
    if (origin_.size(id_) != 0)
      rules.push_back({.head = row,
                       .atoms = {{given_, row.terms}},
                       .variables = std::vector<std::string>(row.terms.size()),
                       .location = best_.eraser->location,
                       .origin = best_.eraser->origin});
    for (std::size_t r = 0; r < rules.size(); ++r) {
      if (!rules[r].erases && !add_rule(rules[r], values, rows)) return std::nullopt;
      if (rules[r].erases && &scc_.rules[r] != best_.eraser) ties.rules.push_back(rules[r]);
    }
    // Which of two tied rows is met first would decide what comes of it.
    if (rows.stratum.recursive && !ties.rules.empty()) return std::nullopt;
    if (with_bounds(result_.database, values).stratum.plain_rounds) return std::nullopt;
    result_.steps = {values, rows};
    if (!ties.rules.empty()) result_.steps.push_back(ties);
    return std::move(result_);
  }

 private:
  bool add_rule(const Rule& rule, Scc& values, Scc& rows) {
    const Program& program = result_.database.program();
    const std::uint32_t column = best_.columns.back();
    Rule value = rule;
    Variables carried;
    Variables read;
    for (Atom& atom : value.atoms) {
      if (atom.relation != id_) continue;
      if (best_.carried_in(atom).list().size() + best_.columns.size() != atom.terms.size() ||
          !atom.terms[column].is_variable())
        return false;
      carried.add(best_.carried_in(atom).list());
      read.add(atom.terms[column].id());
      atom = best_.project(least_, atom);
    }
    const bool recurs = !read.list().empty();
    value.head = best_.project(least_, rule.head);
    Rule tight = value;
    tight.head = rule.head;

    // What a row carries may reach only what the next one carries.
    const Variables tainted = derived_from(rule, carried);
    const std::size_t dropped = std::erase_if(value.conditions, [&](const Condition& c) { return tainted.meets(c); });
    const auto occurs_once = [&](VariableId v) {
      return std::ranges::count_if(rule.atoms, [&](const Atom& atom) { return mentions(atom.terms, v); }) == 1;
    };
    if (tainted.meets(value.head) || tainted.meets(value.atoms) || tainted.meets(value.negations) ||
        !std::ranges::all_of(carried.list(), occurs_once) || dropped + carried.list().size() != tainted.list().size() ||
        lowering::may_divide_by_zero(rule.conditions) || !lowering::simplify(value) ||
        !is_monotone(program, value, [&](RelationId relation) { return relation == least_; }))
      return false;
    const bool passes_on = tainted.meets(rule.head);
    const auto is_strict = [&](VariableId v) {
      return rises_strictly(rule, Term::variable(v), rule.head.terms[column]);
    };
    if ((passes_on || derived_from(rule, read).meets(best_.carried_in(rule.head).list())) &&
        !std::ranges::all_of(read.list(), is_strict))
      return false;
    if (program.kind(id_, column) == Kind::Float &&
        !derived_from(rule, read).meets(Atom{0, {rule.head.terms[column]}}) && may_give_nan(value))
      return false;

    if (passes_on) tight = rule;
    tight.atoms.push_back(best_.project(least_, rule.head));
    lowering::simplify(tight);
    values.stratum.recursive = values.stratum.recursive || recurs;
    rows.stratum.recursive = rows.stratum.recursive || passes_on;
    values.rules.push_back(std::move(value));
    rows.rules.push_back(std::move(tight));
    return true;
  }

  // NaN neither subsumes nor is subsumed. A sum with a value that the rule reads is left to may_wrap().
  bool may_give_nan(const Rule& rule) {
    const RuleQuery query = rule_query(result_.database.program(), rule);
    Query without_recursion = query.query;
    std::erase_if(without_recursion.atoms, [&](const Atom& atom) { return query.inputs[atom.relation] == least_; });
    const Bounds bounds =
        result_.database.context().head_bounds(without_recursion, result_.database.inputs(query)).back();
    return !bounds.empty() && (bounds.high >= float_infinity || bounds.low <= ~float_infinity);
  }

  Database& origin_;
  const Scc& scc_;
  BestValue best_;
  RelationId id_;
  Rewritten result_;
  RelationId least_ = 0;
  RelationId given_ = 0;
};

}  // namespace

std::optional<Rewritten> with_best_values(Database& database, const Scc& scc) {
  const Relation& relation = database.program().relations[scc.first()];
  if (!database.backend().model().rewrites.keeps_best_values || scc.bounds.size() != 1 || relation.size_limit ||
      relation.host || !relation.aggregates.empty())
    return std::nullopt;
  std::optional<BestValue> best = first_best_value(scc);
  if (!best || reads_own_records(database.program(), scc)) return std::nullopt;
  return Builder(database, scc, std::move(*best)).build();
}

}  // namespace xlog
