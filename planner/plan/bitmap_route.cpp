#include "planner/plan/bitmap_route.hpp"

#include "planner/plan/holders.hpp"

namespace xlog {
namespace {

// Regrouping the root into words is a sort, which pays only if each row has this much work ahead of it.
constexpr double regroup_cost = 24;
// An inequality that works on words cannot narrow a range, which matters more where the ranges are longer than this.
constexpr double longest_unlimited_move = 256;

// A word ends its index, so the scan that reads it must leave nothing of its atom to check.
bool read_last(const Query& query, const Order& order, const Atom& atom, VariableId variable) {
  const std::vector<bool> needed = query.needed();
  const Holders holders(query);
  std::vector<bool> bound(query.variables);
  for (const Move& move : order) {
    if (std::ranges::count(move.variables, variable) == 0) {
      holders.bind(move.variables, bound);
      continue;
    }
    return std::ranges::all_of(atom.terms, [&](Term term) {
      if (!term.is_variable() || !needed[term.id()] || bound[term.id()]) return true;
      return std::ranges::count(move.variables, term.id()) == 1 && std::ranges::count(atom.terms, term) == 1;
    });
  }
  return false;
}

bool filters_suit_words(const Query& query, const Order& order, VariableId variable) {
  const auto is_long = [](const Move& move) { return move.work > longest_unlimited_move; };
  for (const Condition& condition : query.conditions) {
    if (!mentions(condition, variable) || condition.comparison == Comparison::NotEqual) continue;
    const bool on_variable = condition.left.is_variable() || condition.right.is_variable();
    const bool binds = condition.comparison == Comparison::Equal;
    if (on_variable && (binds || std::any_of(order.begin() + 1, order.end(), is_long))) return false;
  }
  // A filter may add a last level, and then no earlier one can stop at its first match.
  return order.size() > 1 &&
         std::ranges::any_of(order.back().variables, [&](VariableId v) { return mentions(query.head, v); });
}

std::vector<const Atom*> asked_by_word(const Query& query, const Order& order, std::span<const InputProfile> inputs,
                                       Term member) {
  const std::vector<bool> needed = query.needed();
  const auto is_known = [&](Term term) { return term.is_constant() || (term.is_variable() && needed[term.id()]); };
  const auto answers = [&](const Atom& atom) {
    const InputProfile& input = inputs[atom.relation];
    const auto column = static_cast<std::uint32_t>(std::ranges::find(atom.terms, member) - atom.terms.begin());
    return std::ranges::count(atom.terms, member) == 1 && std::ranges::all_of(atom.terms, is_known) && input.packs &&
           input.gives_bitmaps && input.gives_bitmaps(column);
  };
  std::vector<const Atom*> asked;
  for (std::size_t a = 0; a < query.atoms.size(); ++a) {
    const auto reads = [&](const Move& move) { return std::ranges::count(move.atoms, a) != 0; };
    if (inputs[query.atoms[a].relation].is_probed_by_bit() && std::ranges::none_of(order, reads) &&
        answers(query.atoms[a]))
      asked.push_back(&query.atoms[a]);
  }
  for (const Atom& negation : query.negations) {
    if (answers(negation)) asked.push_back(&negation);
  }
  return asked;
}

}  // namespace

bool mentions(const Condition& condition, VariableId variable) {
  bool found = false;
  for_each_variable(condition, [&](VariableId other) { found = found || other == variable; });
  return found;
}

std::optional<BitmapRoute> bitmap_route(const Query& query, const Order& order, std::span<const InputProfile> inputs,
                                        VariableId variable) {
  const Term term = Term::variable(variable);
  const std::vector<const Atom*> asked = asked_by_word(query, order, inputs, term);
  const auto gives = [&](const Atom& atom) {
    return std::ranges::count(asked, &atom) == 0 ? std::ranges::count(atom.terms, term) : 0;
  };
  std::ptrdiff_t in_atoms = 0;
  for (const Atom& atom : query.atoms) in_atoms += gives(atom);
  if (in_atoms != 1 || std::ranges::count(query.head, term) != 1) return std::nullopt;
  if (query.occurrences()[variable] > 2 + asked.size() && !filters_suit_words(query, order, variable))
    return std::nullopt;

  const auto atom = std::ranges::find_if(query.atoms, gives);
  const InputProfile& input = inputs[atom->relation];
  const BitmapRoute route{static_cast<std::size_t>(atom - query.atoms.begin()), true, asked};
  if (!input.packs) return std::nullopt;
  if (route.atom != order[0].atoms[0])
    return read_last(query, order, *atom, variable) ? std::optional(route) : std::nullopt;
  if (input.bitmap_column == std::ranges::find(atom->terms, term) - atom->terms.begin())
    return BitmapRoute{route.atom, false, asked};
  return work_from(order, 1) < regroup_cost ? std::nullopt : std::optional(route);
}

}  // namespace xlog
