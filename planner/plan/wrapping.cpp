#include "planner/plan/wrapping.hpp"

#include <cmath>

#include "planner/plan/closure.hpp"
#include "planner/plan/solve.hpp"

namespace xlog {
namespace {

// No run lasts for more rounds.
constexpr double most_rounds = 0x1p40;

// A value that is computed from an aggregate is that aggregate plus an offset, or else is no larger than `seed`.
struct Drift {
  bool follows_aggregate = false;
  double fall = 0;
  double rise = 0;
  double seed = 0;
};

std::pair<double, double> numbers_within(Bounds bounds, Kind kind) {
  if (bounds.empty()) return {0, 0};
  if (kind == Kind::Float) return {to_float(bounds.low), to_float(bounds.high)};
  return kind == Kind::Signed ? std::pair<double, double>(to_signed(bounds.low), to_signed(bounds.high))
                              : std::pair<double, double>(bounds.low, bounds.high);
}

// A NaN counts as infinite. Floats overflow without wrapping, so a finite one counts as nothing.
double magnitude(double number, Kind kind) {
  return !std::isfinite(number) ? INFINITY : kind == Kind::Float ? 0 : std::abs(number);
}

class WrapAnalysis {
 public:
  WrapAnalysis(const Program& program, const Scc& scc, const KnownBounds& known)
      : program_(program), scc_(scc), known_(known) {}

  bool may_wrap() {
    double groups = 0;
    for (const auto& [id, bounds] : scc_.bounds) {
      const std::vector<Aggregate>& aggregates = program_.relations[id].aggregates;
      double keys = 1;
      for (std::size_t c = 0; c < aggregates.size(); ++c) {
        if (aggregates[c] == Aggregate::None) keys *= bounds[c].span();
        if (aggregates[c] != Aggregate::None) note(fixed(known_.input(id)[c], program_.kind(id, c)));
      }
      groups += aggregates.empty() ? 0 : keys * static_cast<double>(aggregates.size());
    }
    for (const Rule& rule : scc_.rules) add_rule(rule_query(program_, rule));
    // Where no step improves a value, a derivation passes through each group at most once.
    const double depth = improves_ ? most_rounds : std::min(groups, most_rounds);
    const double step = std::max(all_.fall, all_.rise);
    return step != 0 && all_.seed + (depth + 1) * step >= 0x1p62;
  }

 private:
  static Drift fixed(Bounds bounds, Kind kind) {
    const auto [low, high] = numbers_within(bounds, kind);
    return {.seed = kind == Kind::Float ? 0 : std::max(std::abs(low), std::abs(high))};
  }

  static Drift either(Drift a, Drift b) {
    return {a.follows_aggregate || b.follows_aggregate, std::max(a.fall, b.fall), std::max(a.rise, b.rise),
            std::max(a.seed, b.seed)};
  }

  Drift note(Drift drift) {
    all_ = either(all_, drift);
    return drift;
  }

  void add_rule(const RuleQuery& rule) {
    const Query& query = rule.query;
    const auto input = [&](std::size_t i) -> const RowBounds& {
      return scc_.has(rule.inputs[i]) ? scc_.bounds.at(rule.inputs[i]) : known_.input(rule.inputs[i]);
    };
    const KnownBounds known{input, known_.domains};
    const BoundsInference bounds(query, known);
    std::vector<bool> bound(query.variables);
    variables_.assign(query.variables, {});
    for (const Atom& atom : query.atoms) {
      const RelationId id = rule.inputs[atom.relation];
      const std::vector<Aggregate>& aggregates = program_.relations[id].aggregates;
      for (std::size_t c = 0; c < atom.terms.size(); ++c) {
        if (!atom.terms[c].is_variable()) continue;
        bound[atom.terms[c].id()] = true;
        if (scc_.has(id) && !aggregates.empty() && aggregates[c] != Aggregate::None)
          variables_[atom.terms[c].id()].follows_aggregate = true;
      }
    }
    const auto assign = [&](const Condition& condition) {
      const std::optional<Assignment> assignment = as_assignment(condition, bound);
      if (!assignment) return false;
      variables_[assignment->variable] = of(*assignment->value, bounds);
      bound[assignment->variable] = true;
      return true;
    };
    follow_equalities(
        query.conditions, [&](VariableId v) -> bool { return bound[v]; }, assign);
    for (const Condition& condition : query.conditions) of(condition.left, bounds), of(condition.right, bounds);
    for (std::size_t c = 0; c < query.aggregates.size(); ++c) {
      if (query.aggregates[c] == Aggregate::None) continue;
      const Term term = query.head[c];
      const Drift drift = term.is_variable() ? variables_[term.id()] : Drift{};
      note(drift.follows_aggregate ? drift : fixed(bounds.of(term), query.kinds[c]));
      improves_ = improves_ || (query.aggregates[c] == Aggregate::Min ? drift.fall : drift.rise) > 0;
    }
  }

  // The rules are monotone but for wrapping, so only the operators that keep an order can occur here.
  Drift of(const Expression& e, const BoundsInference& bounds) {
    if (e.is_variable() && variables_[e.value].follows_aggregate) return variables_[e.value];
    const Drift a = e.operands.empty() ? Drift{} : of(e.operands[0], bounds);
    const Drift b = e.operands.size() < 2 ? Drift{} : of(e.operands[1], bounds);
    if (!a.follows_aggregate && !b.follows_aggregate) return fixed(bounds.of(e), e.kind);
    if (e.op == Op::Min || e.op == Op::Max || e.op == Op::Rank) return note(either(a, b));
    const bool scales = e.op == Op::Divide || (e.op == Op::Multiply && e.kind == Kind::Float);
    const bool shifts = e.op == Op::Add || (e.op == Op::Subtract && a.follows_aggregate && e.kind != Kind::Unsigned);
    if (a.follows_aggregate == b.follows_aggregate || (!scales && !shifts)) return note({true, INFINITY, INFINITY});
    Drift result = a.follows_aggregate ? a : b;
    improves_ = improves_ || scales;
    if (scales) return result;
    auto [low, high] = numbers_within(bounds.of(e.operands[a.follows_aggregate ? 1 : 0]), e.kind);
    if (e.op == Op::Subtract) std::tie(low, high) = std::pair(-high, -low);
    result.fall += low >= 0 ? 0 : magnitude(low, e.kind);
    result.rise += high <= 0 ? 0 : magnitude(high, e.kind);
    return note(result);
  }

  const Program& program_;
  const Scc& scc_;
  const KnownBounds& known_;
  std::vector<Drift> variables_;  // Of the current rule.
  Drift all_;
  bool improves_ = false;
};

}  // namespace

bool may_wrap(const Program& program, const Scc& scc, const KnownBounds& known) {
  return WrapAnalysis(program, scc, known).may_wrap();
}

}  // namespace xlog
