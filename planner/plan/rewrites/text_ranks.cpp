// Replaces comparisons of symbols by comparisons of their ranks, which an index can narrow.
#include <algorithm>
#include <map>

#include "planner/plan/literals.hpp"
#include "planner/plan/rewrites/query_rewrite.hpp"

namespace xlog {
namespace {

// The variable of a side that is the rank of a stored symbol.
std::optional<VariableId> ranked_variable(const Expression& side) {
  if (side.op != Op::Rank) return std::nullopt;
  const Expression& symbol = side.operands[0].op == Op::Decode ? side.operands[0].operands[0] : side.operands[0];
  return symbol.is_variable() ? std::optional<VariableId>(symbol.value) : std::nullopt;
}

class Ranking {
 public:
  explicit Ranking(const RewriteInput& input) : input_(input), query_(input.query), rest_(input.query) {}

  std::optional<QueryRewrite> rewrite() {
    for (Condition& condition : rest_.conditions) {
      const std::optional<VariableId> left = ranked_variable(condition.left);
      const std::optional<VariableId> right = ranked_variable(condition.right);
      if (!left || !right || holder({*left}) == nullptr || holder({*right}) == nullptr ||
          holder({*left, *right}) != nullptr)
        continue;
      condition.left = rank_of(*left, condition.left);
      condition.right = rank_of(*right, condition.right);
    }
    if (parts_.empty()) return std::nullopt;
    QueryRewrite result{"symbols are compared by their ranks", {symbols_}};
    result.ranks_first_part = true;
    for (Query& symbols : result.parts[0]) symbols.variables = rest_.variables;
    for (auto& [atom, part] : parts_) {
      part.variables = rest_.variables;
      rest_.atoms[atom] = {input_.input_of_part(result.parts.size()), part.head};
      result.parts.push_back({std::move(part)});
    }
    take_extreme_by_rank(result);
    result.rest = std::move(rest_);
    return result;
  }

 private:
  const Atom* holder(std::initializer_list<VariableId> variables) const {
    const auto found = std::ranges::find_if(query_.atoms, [&](const Atom& atom) {
      return std::ranges::all_of(variables, [&](VariableId v) { return mentions(atom.terms, v); });
    });
    return found != query_.atoms.end() ? &*found : nullptr;
  }

  // The atom that holds the symbol gets a column for it.
  Expression rank_of(VariableId symbol, const Expression& rank) {
    const auto [entry, is_new] = ranks_.try_emplace(symbol, rest_.variables);
    Expression column = Expression::variable(entry->second, Kind::Unsigned);
    if (!is_new) return column;
    ++rest_.variables;
    const Atom& atom = *holder({symbol});
    const Query copy{.head = listed(variables_of(atom, query_.variables)), .atoms = {atom}};
    Query& part = parts_.try_emplace(&atom - query_.atoms.data(), copy).first->second;
    part.head.push_back(Term::variable(entry->second));
    Query& symbols = symbols_.emplace_back(Query{.head = {Term::variable(symbol)}, .atoms = {atom}});
    if (!rank.operands[0].is_variable()) {
      symbols.head = {Term::variable(rest_.variables++)};
      symbols.conditions = {
          {Comparison::Equal, Expression::variable(symbols.head[0].id(), Kind::Symbol), rank.operands[0]}};
      part.conditions.push_back(symbols.conditions[0]);
    }
    part.atoms.push_back({input_.input_of_part(0), {symbols.head[0], part.head.back()}});
    return column;
  }

  // The least or greatest symbol of a group is looked up by its rank, which a segment tree can give.
  void take_extreme_by_rank(QueryRewrite& result) {
    const std::vector<Aggregate>& how = query_.aggregates;
    if (std::ranges::count(how, Aggregate::None) + 1 != std::ssize(how)) return;
    const std::size_t c = std::ranges::find_if(how, [](Aggregate one) { return one != Aggregate::None; }) - how.begin();
    const Term symbol = query_.head[c];
    if (query_.kinds[c] != Kind::Symbol || !symbol.is_variable() || !ranks_.contains(symbol.id())) return;
    Query best = rest_;
    best.head[c] = Term::variable(ranks_.at(symbol.id()));
    best.kinds[c] = Kind::Unsigned;
    const Atom ranked = rest_.atoms[holder({symbol.id()}) - query_.atoms.data()];
    rest_ = {.head = query_.head,
             .kinds = query_.kinds,
             .aggregates = how,
             .atoms = {{input_.input_of_part(result.parts.size()), best.head}, ranked},
             .variables = best.variables};
    result.parts.push_back({std::move(best)});
  }

  const RewriteInput& input_;
  const Query& query_;
  Query rest_;
  std::map<VariableId, VariableId> ranks_;  // By symbol.
  std::map<std::size_t, Query> parts_;      // By atom.
  std::vector<Query> symbols_;              // For each ranked variable, its values.
};

}  // namespace

std::optional<QueryRewrite> compare_by_rank(const RewriteInput& input) {
  std::optional<QueryRewrite> rewrite = Ranking(input).rewrite();
  return rewrite && input.is_costly(input.model.ordered_work_per_row) ? rewrite : std::nullopt;
}

}  // namespace xlog
