#include "engine/maintain/tight.hpp"

#include <algorithm>

#include "planner/ir/expressions.hpp"

namespace xlog::live {
namespace {

// How a value follows a premise's. If all the rules share one of these, no cycle improves a row just once.
using Ties = unsigned;
constexpr Ties shifted = 1;    // By whole numbers. A cycle that improves it would do so for ever.
constexpr Ties no_better = 2;  // Knuth's superior functions.

class TieAnalysis {
 public:
  TieAnalysis(const Query& query, const KnownBounds& known, Aggregate aggregate)
      : query_(query), bounds_(query, known), is_min_(aggregate == Aggregate::Min) {}

  Ties between(VariableId premise, Term head) {
    ties_.assign(query_.variables, 0);
    ties_[premise] = shifted | no_better;
    for (std::size_t pass = 0; pass < query_.conditions.size(); ++pass) {
      for (const Condition& c : query_.conditions) {
        if (c.comparison != Comparison::Equal) continue;
        if (c.left.is_variable()) ties_[c.left.value] |= of(c.right);
        if (c.right.is_variable()) ties_[c.right.value] |= of(c.left);
      }
    }
    return head.is_variable() ? ties_[head.id()] : 0;
  }

 private:
  Ties of(const Expression& e) const {
    if (e.is_variable()) return ties_[e.value];
    if (e.op == Op::Add)
      return moved(e.operands[0], e.operands[1], is_min_) | moved(e.operands[1], e.operands[0], is_min_);
    if (e.op == Op::Subtract) return moved(e.operands[0], e.operands[1], !is_min_);
    return e.op == (is_min_ ? Op::Max : Op::Min) ? (of(e.operands[0]) | of(e.operands[1])) & no_better : 0;
  }

  Ties moved(const Expression& value, const Expression& step, bool positive_is_worse) const {
    const Bounds steps = bounds_.of(step);
    const Value zero = lowering::small_number(0, step.kind).value;
    const bool never_improves = positive_is_worse ? steps.low >= zero : steps.high <= zero;
    return of(value) & ((step.kind == Kind::Float ? 0 : shifted) | (never_improves ? no_better : 0));
  }

  const Query& query_;
  BoundsInference bounds_;
  bool is_min_;
  std::vector<Ties> ties_;  // By variable.
};

// The one aggregated column, or else the arity.
std::size_t value_column(const Relation& relation) {
  const auto is_value = [](Aggregate aggregate) { return aggregate != Aggregate::None; };
  if (std::ranges::count_if(relation.aggregates, is_value) != 1) return relation.arity();
  return std::ranges::find_if(relation.aggregates, is_value) - relation.aggregates.begin();
}

}  // namespace

bool has_tight_derivations(const Program& program, const Scc& scc, const Context& context, const View& view) {
  const std::vector<RelationId> members = members_of(scc.stratum);
  for (const RelationId id : members) {
    if (value_column(program.relations[id]) == program.relations[id].arity()) return false;
  }
  Ties shared = shifted | no_better;
  for (const Rule& rule : scc.rules) {
    const RuleQuery query = rule_query(program, rule);
    std::vector<SharedVersion> versions(query.inputs.size());
    std::ranges::transform(query.inputs, versions.begin(), view);
    const KnownBounds known =
        context.known_bounds([&](std::size_t input) -> const RowBounds& { return versions[input]->bounds(); });
    const Relation& head = program.relations[rule.head.relation];
    const Aggregate aggregate = head.aggregates[value_column(head)];
    TieAnalysis analysis(query.query, known, aggregate);
    for (const Atom& atom : query.query.atoms) {
      if (std::ranges::count(members, query.inputs[atom.relation]) == 0) continue;
      const Relation& premise = program.relations[query.inputs[atom.relation]];
      const Term value = atom.terms[value_column(premise)];
      if (!value.is_variable() || premise.aggregates[value_column(premise)] != aggregate) return false;
      shared &= analysis.between(value.id(), query.query.head[value_column(head)]);
    }
  }
  return shared != 0;
}

}  // namespace xlog::live
