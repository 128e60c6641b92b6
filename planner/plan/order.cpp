// A beam search over sets of bound variables. A variable that several reachable atoms hold is always bound by their
// intersection, which is what keeps every order worst-case optimal.
#include "planner/plan/order.hpp"

#include <bit>
#include <limits>
#include <map>
#include <set>
#include <tuple>

#include "planner/ir/equalities.hpp"
#include "planner/plan/body_shape.hpp"
#include "planner/plan/move_cost.hpp"

namespace xlog {
namespace {

using namespace ordering;

// A body of hundreds of atoms tries only a few moves at a step, so that its time grows in step with its length.
std::size_t most_moves_tried(const Query& query) { return std::clamp<std::size_t>(1024 / query.atoms.size(), 4, 64); }

// Costs that differ only by rounding compare as equal. So atoms that play the same part keep their written order,
// whatever the sample.
std::uint64_t coarse(double cost) { return (std::bit_cast<std::uint64_t>(cost) + (1U << 23)) >> 24; }

class Search {
 public:
  Search(const Query& query, std::span<const InputProfile> inputs, OrderOptions options)
      : query_(query), options_(options), body_(query, inputs) {}

  Order run() { return run(query_.atoms.size() <= 8 ? 12 : query_.atoms.size() <= 20 ? 3 : 1); }

  Order run(std::size_t width) {
    cost = std::numeric_limits<double>::infinity();
    std::vector<State> beam{start()};
    std::vector<Trial> trials;
    for (Move& move : allowed_moves(beam[0])) trials.push_back(attempt(beam[0], 0, std::move(move)));
    std::size_t best = no_move;

    while (!trials.empty()) {
      beam = fittest(std::move(beam), std::exchange(trials, {}), width);
      for (std::size_t s = 0; s < beam.size(); ++s) {
        if (best != no_move && coarse(beam[s].cost) >= coarse(cost)) continue;
        std::vector<Move> moves = allowed_moves(beam[s]);
        if (moves.empty()) std::tie(best, cost) = std::pair(beam[s].last, beam[s].cost);
        for (Move& move : moves) trials.push_back(attempt(beam[s], s, std::move(move)));
      }
    }
    Order order;
    for (std::size_t at = best; at != no_move; at = made_[at].before) order.push_back(std::move(made_[at].move));
    std::ranges::reverse(order);
    return order;
  }

  // All that could follow the script.
  std::vector<Move> next_moves() {
    State state = start();
    for (const Move& move : options_.script) advance(state, attempt(state, 0, move));
    return allowed_moves(state);
  }

  double cost = std::numeric_limits<double>::infinity();  // Of the order that run() has found.

 private:
  Trial attempt(State& state, std::size_t parent, Move move) const {
    return price_move(body_, made_, options_.streams, state, parent, std::move(move));
  }

  State start() const {
    State state{.bound = std::vector<bool>(query_.variables),
                .domain = std::vector<double>(query_.variables, 1),
                .awaited = std::vector<std::uint32_t>(query_.variables),
                .hit = std::vector<double>(query_.atoms.size(), 1),
                .touched = std::vector<bool>(query_.atoms.size())};
    const auto await = [&](VariableId variable) { ++state.awaited[variable]; };
    for_each_variable(query_.head, await);
    for (const Condition& condition : query_.conditions) for_each_variable(condition, await);
    for (std::size_t a = 0; a < query_.atoms.size(); ++a) {
      if (!body_.is_open(a, state)) continue;
      for_each_variable(query_.atoms[a].terms, await);
      state.open.emplace(!body_.is_narrowed(a, state.bound), a);
    }
    return state;
  }

  std::vector<Move> allowed_moves(const State& state) const {
    if (state.depth < options_.script.size()) return {options_.script[state.depth]};
    std::vector<std::size_t> atoms = state.is_start() ? roots() : std::vector<std::size_t>{};
    if (!options_.sequence.empty() && (!state.is_start() || !query_.root)) atoms = next_in_sequence(state);
    if (atoms.empty()) return moves_from(state);
    std::vector<Move> moves;
    for (const std::size_t a : atoms) {
      Move& move = moves.emplace_back(Move{{a}, body_.unbound_in(a, state.bound)});
      if (!state.is_start()) put_limited_first(move, state.bound);
    }
    return moves;
  }

  // The first open atom that something narrows, since a delta as the root may have torn the sequence apart.
  std::vector<std::size_t> next_in_sequence(const State& state) const {
    const auto place = [&](const std::pair<bool, std::size_t>& entry) {
      const auto [is_apart, a] = entry;
      const bool is_limited = std::ranges::any_of(body_.unbound_in(a, state.bound), [&](VariableId v) {
        return body_.limited_sides(v, state.bound).count() != 0;
      });
      return std::tuple(is_apart && !is_limited && !state.is_start(),
                        std::ranges::find(options_.sequence, query_.atoms[a].relation) - options_.sequence.begin(), a);
    };
    if (state.open.empty()) return state.is_start() ? roots() : std::vector<std::size_t>{};
    return {std::ranges::min(state.open, {}, place).second};
  }

  std::vector<std::size_t> roots() const {
    std::vector<std::size_t> atoms;
    for (std::size_t a = 0; a < query_.atoms.size(); ++a) {
      if (query_.root.value_or(a) == a) atoms.push_back(a);
    }
    if (atoms.size() > most_moves_tried(query_)) {
      std::ranges::stable_sort(
          atoms, {}, [&](std::size_t a) { return body_.input(a).cardinality->rows() * body_.share_matching(a); });
      atoms.resize(most_moves_tried(query_));
    }
    return atoms;
  }

  std::vector<State> fittest(std::vector<State> beam, std::vector<Trial> trials, std::size_t width) {
    std::ranges::stable_sort(trials, {}, [](const Trial& trial) { return coarse(trial.outlook()); });
    std::vector<State> kept;
    for (Trial& trial : trials) {
      if (std::ranges::count(kept, trial.signature, &State::signature) != 0) continue;
      const bool is_last = kept.size() + 1 == width;
      State& parent = beam[trial.parent];
      advance(is_last ? kept.emplace_back(std::move(parent)) : kept.emplace_back(parent), std::move(trial));
      if (is_last) break;
    }
    return kept;
  }

  void advance(State& state, Trial trial) {
    static_cast<Score&>(state) = trial;
    for (std::size_t i = 0; i < trial.fresh.size(); ++i) {
      state.bound[trial.fresh[i]] = true;
      state.domain[trial.fresh[i]] = trial.domains[i];
    }
    for (const auto& [variable, uses] : trial.settled_uses) state.awaited[variable] -= uses;
    for (const auto& [atom, hit] : trial.hits) {
      state.hit[atom] = hit;
      state.touched[atom] = true;
      state.open.erase({true, atom});
      state.open.erase({false, atom});
      if (body_.is_open(atom, state)) state.open.emplace(false, atom);
    }
    made_.push_back({std::move(trial.move), state.last});
    state.last = made_.size() - 1;
    ++state.depth;
  }

  // The atoms that can propose a variable without running through rows that have nothing to do with the binding.
  std::vector<std::size_t> proposers(VariableId variable, const State& state) const {
    std::vector<std::size_t> atoms;
    for (const std::size_t atom : body_.holders().atoms(variable)) {
      if (body_.is_narrowed(atom, state.bound) || body_.unbound_in(atom, state.bound).size() == 1)
        atoms.push_back(atom);
    }
    // An index would expand a compact relation, so it is only asked about the row, once that is whole.
    const auto is_compact = [&](std::size_t atom) { return body_.input(atom).is_probed_by_bit(); };
    if (!std::ranges::all_of(atoms, is_compact)) std::erase_if(atoms, is_compact);
    if (atoms.size() > 1 && is_compact(atoms[0])) atoms.resize(1);
    if (atoms.size() > 1) drop_selections(atoms, state);
    return atoms;
  }

  // An atom that only its constants narrow is a relation of its own, which no binding has reached yet. Unless it is
  // tiny, it must not turn the scan of a dense relation, which may be part of a product, into an intersection.
  void drop_selections(std::vector<std::size_t>& atoms, const State& state) const {
    constexpr double product_gain = 8;
    const auto is_reached = [&](std::size_t a) {
      return state.touched[a] || body_.unbound_in(a, state.bound).size() == 1;
    };
    const auto dense =
        std::ranges::find_if(atoms, [&](std::size_t a) { return is_reached(a) && body_.input(a).bitmap_column; });
    if (dense == atoms.end()) return;
    const double scanned = body_.input(*dense).cardinality->keys(body_.bound_columns(*dense, state.bound)).fan_out;
    std::erase_if(atoms, [&](std::size_t a) {
      return !is_reached(a) && product_gain * body_.input(a).cardinality->rows() * body_.share_matching(a) > scanned;
    });
  }

  std::vector<Move> moves_from(const State& state) const {
    std::vector<Move> moves;
    std::set<VariableId> offered;
    for (const auto& [is_apart, a] : state.open) {
      if (moves.size() >= most_moves_tried(query_)) break;
      Move scan{{a}};
      bool awaits_key = false;
      for (const VariableId variable : body_.unbound_in(a, state.bound)) {
        if (moves.size() >= most_moves_tried(query_)) return moves;
        std::vector<std::size_t> atoms;
        if (body_.holders().atoms(variable).size() > 1) atoms = proposers(variable, state);
        const bool own = atoms.empty() || atoms == scan.atoms || options_.pairwise;
        if (own) scan.variables.push_back(variable);
        awaits_key = awaits_key || !own;
        if (!own && atoms.size() > 1 && offered.insert(variable).second)
          moves.push_back({std::move(atoms), {variable}});
      }
      if (awaits_key) drop_early_labels(scan, state.bound);
      if (scan.variables.empty()) continue;
      put_limited_first(scan, state.bound);
      // A variable that no other atom holds only multiplies the bindings, so it may be better left for the end.
      Move joining{scan.atoms, scan.variables};
      std::erase_if(joining.variables,
                    [&](VariableId variable) { return body_.holders().atoms(variable).size() == 1; });
      const bool differs = !joining.variables.empty() && joining.variables != scan.variables;
      if (differs && !options_.pairwise) moves.push_back(std::move(joining));
      moves.push_back(std::move(scan));
    }
    return moves;
  }

  // Where a range has only a few rows, a label first does no harm, and may spare an index.
  void drop_early_labels(Move& scan, const std::vector<bool>& bound) const {
    constexpr double least_long_range = 4;
    const std::size_t atom = scan.atoms[0];
    if (options_.labels == LabelOrder::Any || scan.variables.empty() ||
        body_.input(atom).cardinality->keys(body_.bound_columns(atom, bound)).fan_out < least_long_range)
      return;
    std::erase_if(scan.variables, [&](VariableId variable) {
      return body_.holders().atoms(variable).size() == 1 &&
             (options_.labels == LabelOrder::KeysFirst || body_.limited_sides(variable, bound).count() < 2);
    });
  }

  // The index narrows the first variable of a scan, and the second if the two are the ends of an interval.
  void put_limited_first(Move& scan, const std::vector<bool>& bound) const {
    constexpr std::uint64_t least_intervals = 32;
    std::ranges::stable_sort(scan.variables, {}, [&](VariableId variable) {
      const Sides sides = body_.limited_sides(variable, bound);
      return std::pair(-sides.count(), sides.lower);
    });
    if (scan.variables.size() < 2 || body_.input(scan.atoms[0]).rows < least_intervals) return;
    const Sides start = body_.limited_sides(scan.variables[0], bound);
    const auto end =
        std::ranges::find_if(scan.variables, [&](VariableId v) { return body_.limited_sides(v, bound).lower; });
    scan.scans_intervals = start.upper && !start.lower && end != scan.variables.end();
    if (scan.scans_intervals) std::rotate(scan.variables.begin() + 1, end, end + 1);
  }

  const Query& query_;
  OrderOptions options_;
  Body body_;
  std::vector<Made> made_;
};

}  // namespace

Order choose_order(const Query& query, std::span<const InputProfile> inputs, OrderOptions options) {
  if (query.atoms.empty()) return {};
  Search search(query, inputs, options);
  if (options.greedy_cost != 0 && query.atoms.size() > 2 && query.atoms.size() <= 20) {
    if (Order greedy = search.run(1); search.cost <= options.greedy_cost) return greedy;
  }
  return search.run();
}

double order_cost(const Query& query, std::span<const InputProfile> inputs) {
  Search search(query, inputs, {});
  return query.atoms.empty() || search.run().empty() ? 0 : search.cost;
}

std::vector<Order> rival_orders(const Query& query, std::span<const InputProfile> inputs, const Order& chosen,
                                std::size_t most) {
  constexpr std::size_t varied_moves = 4;
  std::vector<Order> rivals;
  const auto add = [&](Order order) {
    if (order != chosen && std::ranges::count(rivals, order) == 0) rivals.push_back(std::move(order));
  };
  for (const std::vector<RelationId>& sequence : query.suggested_orders)
    add(choose_order(query, inputs, {.sequence = sequence}));
  add(choose_order(query, inputs, {.sequence = {&query.atoms[0].relation, 1}}));
  if (body_shape(query).cyclic) add(choose_order(query, inputs, {.labels = LabelOrder::KeysFirst}));

  std::multimap<double, Order> by_cost;
  for (std::size_t depth = 0; depth < std::min(chosen.size(), varied_moves); ++depth) {
    Order script(chosen.begin(), chosen.begin() + static_cast<std::ptrdiff_t>(depth));
    for (const Move& move : Search(query, inputs, {.script = script}).next_moves()) {
      if (move == chosen[depth]) continue;
      script.resize(depth);
      script.push_back(move);
      Search search(query, inputs, {.script = script});
      Order order = search.run();
      by_cost.emplace(search.cost, std::move(order));
    }
  }
  most += rivals.size();
  for (auto entry = by_cost.begin(); entry != by_cost.end() && rivals.size() < most; ++entry)
    add(std::move(entry->second));
  return rivals;
}

double work_from(const Order& order, std::size_t first) {
  double work = 0;
  for (std::size_t i = order.size(); i > first; --i) work = order[i - 1].work + order[i - 1].bindings * (work + 1);
  return work;
}

void bind_variables(const Query& query, std::span<const VariableId> variables, std::vector<bool>& bound) {
  for (const VariableId variable : variables) bound[variable] = true;
  const auto assign = [&](const Condition& condition) {
    const auto assignment = as_assignment(condition, bound);
    if (assignment) bound[assignment->variable] = true;
    return assignment.has_value();
  };
  follow_equalities(
      query.conditions, [&](VariableId variable) -> bool { return bound[variable]; }, assign);
}

}  // namespace xlog
