#include "planner/plan/bitmap_route.hpp"

#include "planner/ir/body.hpp"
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

// One limit only halves a range, which is less than the words of a matrix save.
bool filters_suit_words(const Query& query, const Order& order, VariableId variable, bool is_in_matrix) {
  const auto limits = [&](const Condition& c) { return c.comparison >= Comparison::Less && mentions(c, variable); };
  const bool needs_range = !is_in_matrix || std::ranges::count_if(query.conditions, limits) > 1;
  const auto is_long = [](const Move& move) { return move.work > longest_unlimited_move; };
  return std::ranges::none_of(query.conditions, [&](const Condition& condition) {
    if (!mentions(condition, variable) || condition.comparison == Comparison::NotEqual) return false;
    const bool on_variable = condition.left.is_variable() || condition.right.is_variable();
    const bool binds = condition.comparison == Comparison::Equal;
    return on_variable && (binds || (needs_range && std::any_of(order.begin() + 1, order.end(), is_long)));
  });
}

std::uint32_t column_of(const Atom& atom, Term member) {
  return std::ranges::find(atom.terms, member) - atom.terms.begin();
}

bool gives_bitmaps(const Atom& atom, std::span<const InputProfile> inputs, Term member) {
  const InputProfile& input = inputs[atom.relation];
  return std::ranges::count(atom.terms, member) == 1 && input.gives_bitmaps &&
         input.gives_bitmaps(column_of(atom, member));
}

bool is_in_large_matrix(const Query& query, std::span<const InputProfile> inputs, Term member) {
  const auto holds = [&](const Atom& atom) {
    return inputs[atom.relation].is_probed_by_bit() && gives_bitmaps(atom, inputs, member);
  };
  return std::ranges::any_of(query.atoms, holds) || std::ranges::any_of(query.negations, holds);
}

// Beside a large matrix, it pays to sort the rows of the other relations into words.
std::vector<const Atom*> asked_by_word(const Query& query, const Order& order, std::span<const InputProfile> inputs,
                                       Term member, bool is_in_matrix) {
  const std::vector<bool> needed = query.needed();
  const auto is_known = [&](Term term) { return term.is_constant() || (term.is_variable() && needed[term.id()]); };
  const auto answers = [&](const Atom& atom) {
    const InputProfile& input = inputs[atom.relation];
    return std::ranges::count(atom.terms, member) == 1 && std::ranges::all_of(atom.terms, is_known) && input.packs &&
           ((is_in_matrix && !input.stays_compact) || gives_bitmaps(atom, inputs, member));
  };
  std::vector<const Atom*> asked;
  for (std::size_t a = 0; is_in_matrix && a < query.atoms.size(); ++a) {
    const auto reads = [&](const Move& move) { return std::ranges::count(move.atoms, a) != 0; };
    if (std::ranges::none_of(order, reads) && answers(query.atoms[a])) asked.push_back(&query.atoms[a]);
  }
  for (const Atom& negation : query.negations) {
    if (answers(negation)) asked.push_back(&negation);
  }
  return asked;
}

std::optional<BitmapRoute> find_route(const Query& query, const Order& order, std::span<const InputProfile> inputs,
                                      VariableId variable, bool is_in_matrix) {
  const Term term = Term::variable(variable);
  const std::vector<const Atom*> asked = asked_by_word(query, order, inputs, term, is_in_matrix);
  const auto gives = [&](const Atom& atom) {
    return std::ranges::count(asked, &atom) == 0 ? std::ranges::count(atom.terms, term) : 0;
  };
  std::ptrdiff_t in_atoms = 0;
  for (const Atom& atom : query.atoms) in_atoms += gives(atom);
  if (in_atoms != 1 || !filters_suit_words(query, order, variable, is_in_matrix)) return std::nullopt;

  const auto atom = std::ranges::find_if(query.atoms, gives);
  const InputProfile& input = inputs[atom->relation];
  const BitmapRoute route{variable, static_cast<std::size_t>(atom - query.atoms.begin()), true, asked};
  if (!input.packs) return std::nullopt;
  if (route.atom != order[0].atoms[0])
    return read_last(query, order, *atom, variable) ? std::optional(route) : std::nullopt;
  if (input.bitmap_column == column_of(*atom, term)) return BitmapRoute{variable, route.atom, false, asked};
  const bool is_cheap = is_in_matrix && (!input.stays_compact || gives_bitmaps(*atom, inputs, term));
  return is_cheap || work_from(order, 1) >= regroup_cost ? std::optional(route) : std::nullopt;
}

// Into the head, whose sink takes words of the variable. It may also stand in filters, which then work on the words.
std::optional<BitmapRoute> route_to_sink(const Query& query, const Order& order, std::span<const InputProfile> inputs,
                                         VariableId variable) {
  const Term term = Term::variable(variable);
  if (std::ranges::count(query.head, term) != 1) return std::nullopt;
  const bool is_in_matrix = is_in_large_matrix(query, inputs, term);
  std::optional<BitmapRoute> route = find_route(query, order, inputs, variable, is_in_matrix);
  if (!route || is_in_matrix || query.occurrences()[variable] == 2 + route->asked.size()) return route;
  // A filter may add a last level, and then no earlier one can stop at its first match.
  const auto is_in_head = [&](VariableId v) { return mentions(query.head, v); };
  return order.size() > 1 && std::ranges::any_of(order.back().variables, is_in_head) ? route : std::nullopt;
}

bool is_listed(const Query& query, VariableId variable) {
  return mentions(query.head, variable) && extreme_of(query, variable) == Aggregate::None;
}

// The search takes the atoms that are only asked for negations, which bind nothing. So the others must bind all their
// variables.
std::optional<Order> order_beside_words(const Query& query, std::span<const InputProfile> inputs, std::size_t root,
                                        Term member) {
  if (!member.is_variable() || is_listed(query, member.id()) || !gives_bitmaps(query.atoms[root], inputs, member))
    return std::nullopt;
  Query binding = query;
  binding.atoms.clear();
  std::vector<std::size_t> places;
  for (std::size_t a = 0; a < query.atoms.size(); ++a) {
    const bool is_asked = a != root && mentions(query.atoms[a].terms, member.id());
    if (a == root) binding.root = places.size();
    if (!is_asked) places.push_back(a);
    (is_asked ? binding.negations : binding.atoms).push_back(query.atoms[a]);
  }
  const lowering::Variables bound = lowering::Variables::of(binding.atoms);
  if (!std::ranges::all_of(query.atoms, [&](const Atom& atom) { return bound.covers(atom); })) return std::nullopt;
  Order order = choose_order(binding, inputs);
  for (Move& move : order) {
    for (std::size_t& atom : move.atoms) atom = places[atom];
  }
  return order;
}

// For a variable of a large bit matrix, whose words no sink takes. At the end they are counted, or only have to hold a
// member, or are taken apart for the head.
std::optional<BitmapRoute> route_through_body(const Query& query, const Order& order,
                                              std::span<const InputProfile> inputs) {
  if (std::ranges::none_of(inputs, &InputProfile::is_probed_by_bit) || order.empty() || !query.uncounted.empty() ||
      query.visits_every_binding())
    return std::nullopt;
  std::optional<BitmapRoute> best;
  // Words that are never taken apart save most, then those of a matrix, which are full, and then those that need no
  // transpose.
  const auto loss = [&](const BitmapRoute& route) {
    return std::tuple(is_listed(query, route.variable), !inputs[query.atoms[route.atom].relation].is_probed_by_bit(),
                      route.regroups);
  };
  for (VariableId v = 0; v < query.variables; ++v) {
    if (Term::variable(v) == query.float_weight || !is_in_large_matrix(query, inputs, Term::variable(v))) continue;
    const std::optional<BitmapRoute> route = find_route(query, order, inputs, v, true);
    if (!route || (best && loss(*best) <= loss(*route))) continue;
    const bool is_read_last = std::ranges::count(order.back().atoms, route->atom) != 0;
    // The members of a word would each go to another group, where they now share one.
    const bool spares_joins = !is_read_last && query.aggregates.empty();
    if (!is_listed(query, v) || spares_joins || !route->asked.empty()) best = route;
  }
  return best;
}

}  // namespace

Aggregate extreme_of(const Query& query, VariableId variable) {
  const std::size_t column = std::ranges::find(query.head, Term::variable(variable)) - query.head.begin();
  const bool is_extreme = !query.aggregates.empty() && !query.counts_bindings() &&
                          std::ranges::count(query.head, Term::variable(variable)) == 1 &&
                          query.kinds[column] < Kind::Symbol;
  return is_extreme ? query.aggregates[column] : Aggregate::None;
}

std::optional<Order> order_by_words(const Query& query, std::span<const InputProfile> inputs) {
  std::optional<Order> best;
  for (std::size_t root = 0; root < query.atoms.size(); ++root) {
    if (!inputs[query.atoms[root].relation].is_probed_by_bit()) continue;
    for (const Term member : query.atoms[root].terms) {
      std::optional<Order> order = order_beside_words(query, inputs, root, member);
      if (order && (!best || work_from(*order, 0) < work_from(*best, 0))) best = std::move(order);
    }
  }
  return best;
}

std::optional<BitmapRoute> choose_route(const Query& query, const Order& order, std::span<const InputProfile> inputs,
                                        Term taken) {
  const auto is_from_matrix = [&](const BitmapRoute& route) {
    return inputs[query.atoms[route.atom].relation].is_probed_by_bit();
  };
  std::optional<BitmapRoute> to_sink;
  if (taken.is_variable()) to_sink = route_to_sink(query, order, inputs, taken.id());
  if (to_sink) to_sink->reaches_sink = true;
  if (to_sink && is_from_matrix(*to_sink)) return to_sink;
  // The words of another relation may hold one member each, and would leave a matrix to be read row by row.
  const std::optional<BitmapRoute> through = route_through_body(query, order, inputs);
  const bool is_better = through && is_from_matrix(*through) && !mentions(query.head, through->variable);
  return to_sink && !is_better ? to_sink : through;
}

}  // namespace xlog
