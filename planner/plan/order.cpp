// A beam search over sets of bound variables. A variable that several reachable atoms hold is always bound by their
// intersection, which is what keeps every order worst-case optimal.
#include "planner/plan/order.hpp"

#include <cmath>
#include <limits>

namespace xlog {
namespace {

// Each move that is tried costs a pass over the body, so a body of hundreds of atoms tries only a few at a step.
std::size_t most_moves_tried(const Query& query) { return std::clamp<std::size_t>(4096 / query.atoms.size(), 2, 64); }

constexpr std::size_t no_move = SIZE_MAX;

// States share the moves that led to them.
struct Made {
  Move move;
  std::size_t before = no_move;
};

struct State {
  std::size_t last = no_move;
  std::vector<bool> bound;
  std::vector<double> domain;  // How many values each bound variable may take.
  std::vector<double> hit;     // For each atom, the chance that the bound variables occur in it.
  std::vector<bool> touched;   // Atoms whose index has been paid for.
  double bindings = 1;
  double cost = 0;

  bool is_start() const { return last == no_move; }
  // What is still to come costs at least a few steps for each binding.
  double outlook() const { return cost + 4 * bindings; }
};

class Search {
 public:
  Search(const Query& query, std::span<const InputProfile> inputs, OrderOptions options)
      : query_(query), inputs_(inputs), options_(options), needed_(query.needed()), holders_(query.variables) {
    for (std::size_t a = 0; a < query.atoms.size(); ++a) {
      for_each_variable(query.atoms[a].terms, [&](VariableId variable) {
        if (holders_[variable].empty() || holders_[variable].back() != a) holders_[variable].push_back(a);
      });
    }
  }

  Order run() {
    const std::size_t width = query_.atoms.size() <= 8 ? 12 : query_.atoms.size() <= 20 ? 3 : 1;
    std::vector<State> beam = roots();
    State best{.cost = std::numeric_limits<double>::infinity()};
    while (!beam.empty()) {
      std::vector<State> next;
      for (State& state : fittest(std::move(beam), width)) {
        std::vector<Move> moves = moves_from(state);
        if (moves.empty() && (best.is_start() || state.cost < best.cost)) best = state;
        if (state.cost >= best.cost && !best.is_start()) continue;
        for (Move& move : moves) next.push_back(after(state, std::move(move)));
      }
      beam = std::move(next);
    }
    Order order;
    for (std::size_t at = best.last; at != no_move; at = made_[at].before) order.push_back(std::move(made_[at].move));
    std::ranges::reverse(order);
    return order;
  }

 private:
  const InputProfile& input(std::size_t atom) const { return inputs_[query_.atoms[atom].relation]; }

  std::vector<State> roots() {
    State start{.bound = std::vector<bool>(query_.variables),
                .domain = std::vector<double>(query_.variables, 1),
                .hit = std::vector<double>(query_.atoms.size(), 1),
                .touched = std::vector<bool>(query_.atoms.size())};
    std::vector<std::size_t> atoms;
    for (std::size_t a = 0; a < query_.atoms.size(); ++a) {
      if (query_.root.value_or(a) == a) atoms.push_back(a);
    }
    if (atoms.size() > most_moves_tried(query_)) {
      std::ranges::stable_sort(atoms, {}, [&](std::size_t a) {
        return input(a).estimates->rows() * input(a).estimates->share_matching(query_.atoms[a]);
      });
      atoms.resize(most_moves_tried(query_));
    }
    std::vector<State> states;
    for (const std::size_t a : atoms) {
      start.touched.assign(query_.atoms.size(), false);
      start.touched[a] = true;
      states.push_back(after(start, {{a}, unbound_in(a, start.bound)}));
    }
    return states;
  }

  static std::vector<State> fittest(std::vector<State> states, std::size_t width) {
    std::ranges::stable_sort(states, {}, &State::outlook);
    std::vector<State> kept;
    for (State& state : states) {
      const auto same = [&](const State& other) { return other.bound == state.bound; };
      if (kept.size() < width && std::ranges::none_of(kept, same)) kept.push_back(std::move(state));
    }
    return kept;
  }

  std::vector<VariableId> unbound_in(std::size_t atom, const std::vector<bool>& bound) const {
    std::vector<VariableId> variables;
    for_each_variable(query_.atoms[atom].terms, [&](VariableId variable) {
      if (needed_[variable] && !bound[variable] && std::ranges::find(variables, variable) == variables.end()) {
        variables.push_back(variable);
      }
    });
    return variables;
  }

  Columns bound_columns(std::size_t atom, const std::vector<bool>& bound) const {
    Columns columns;
    const std::vector<Term>& terms = query_.atoms[atom].terms;
    for (std::uint32_t c = 0; c < terms.size(); ++c) {
      if (terms[c].is_constant() || bound[terms[c].id()]) columns.push_back(c);
    }
    return columns;
  }

  // The atoms that can propose a variable without running through rows that have nothing to do with the binding.
  std::vector<std::size_t> proposers(VariableId variable, const State& state) const {
    std::vector<std::size_t> atoms;
    for (const std::size_t atom : holders_[variable]) {
      if (!bound_columns(atom, state.bound).empty() || unbound_in(atom, state.bound).size() == 1) atoms.push_back(atom);
    }
    return atoms;
  }

  // Those that have a variable to bind. Where they are too many to try, the ones that the binding narrows come first.
  std::vector<std::size_t> open_atoms(const State& state) const {
    std::vector<std::size_t> atoms;
    for (std::size_t a = 0; a < query_.atoms.size(); ++a) {
      if (is_open(query_.atoms[a], state)) atoms.push_back(a);
    }
    if (atoms.size() <= most_moves_tried(query_)) return atoms;
    const auto is_bound = [&](Term term) {
      return term.is_constant() || (term.is_variable() && state.bound[term.id()]);
    };
    std::ranges::stable_partition(atoms,
                                  [&](std::size_t a) { return std::ranges::any_of(query_.atoms[a].terms, is_bound); });
    return atoms;
  }

  bool is_open(const Atom& atom, const State& state) const {
    return std::ranges::any_of(
        atom.terms, [&](Term term) { return term.is_variable() && needed_[term.id()] && !state.bound[term.id()]; });
  }

  std::vector<Move> moves_from(const State& state) const {
    std::vector<Move> moves;
    std::vector<bool> offered(query_.variables);
    for (const std::size_t a : open_atoms(state)) {
      if (moves.size() >= most_moves_tried(query_)) break;
      Move scan{{a}};
      for (const VariableId variable : unbound_in(a, state.bound)) {
        std::vector<std::size_t> atoms = proposers(variable, state);
        const bool own = atoms.empty() || atoms == scan.atoms || options_.pairwise;
        if (own) scan.variables.push_back(variable);
        if (!own && atoms.size() > 1 && !offered[variable]) moves.push_back({std::move(atoms), {variable}});
        offered[variable] = true;
      }
      if (scan.variables.empty()) continue;
      const auto limits = [&](VariableId variable) { return -limited_sides(variable, state.bound); };
      std::ranges::stable_sort(scan.variables, {}, limits);
      // A variable that no other atom holds only multiplies the bindings, so it may be better left for the end.
      Move joining = scan;
      std::erase_if(joining.variables, [&](VariableId variable) { return holders_[variable].size() == 1; });
      const bool differs = !joining.variables.empty() && joining.variables != scan.variables;
      if (differs && !options_.pairwise) moves.push_back(std::move(joining));
      moves.push_back(std::move(scan));
    }
    return moves;
  }

  int limited_sides(VariableId variable, const std::vector<bool>& bound) const {
    bool sides[2] = {false, false};
    for (const Condition& condition : query_.conditions) {
      if (const auto limit = as_limit(condition, variable, bound)) sides[limit->is_upper ? 1 : 0] = true;
    }
    return (sides[0] ? 1 : 0) + (sides[1] ? 1 : 0);
  }

  // Rows, and distinct values of the move's variables, that one atom offers for a binding.
  std::pair<double, double> offer(std::size_t atom, const State& before, const State& state) const {
    const Estimates& estimates = *input(atom).estimates;
    const double share = estimates.share_matching(query_.atoms[atom]);
    if (before.is_start()) return {estimates.rows(), estimates.rows() * share};
    const Columns known = bound_columns(atom, before.bound);
    const bool only_constants =
        std::ranges::all_of(known, [&](auto c) { return query_.atoms[atom].terms[c].is_constant(); });
    const double rows = only_constants ? estimates.rows() * share : estimates.keys(known).fan_out;
    const double per_key = estimates.keys(bound_columns(atom, state.bound)).distinct / estimates.keys(known).distinct;
    const double skew = rows * estimates.keys(known).distinct / estimates.rows();
    const bool whole = bound_columns(atom, state.bound).size() == query_.atoms[atom].terms.size();
    const double values = whole ? rows : std::clamp(per_key * std::sqrt(skew), 1.0, std::max(1.0, rows));
    // A scan jumps over rows that repeat a value.
    return {std::min(rows, 3 * values), values};
  }

  // Columns are taken to be partly dependent, as the parts of a composite key mostly are.
  double chance_of_hit(std::size_t atom, const State& state) const {
    const Estimates& estimates = *input(atom).estimates;
    const Columns columns = bound_columns(atom, state.bound);
    double largest = 1;
    double product = 1;
    for (const std::uint32_t c : columns) {
      const Term term = query_.atoms[atom].terms[c];
      const double values = std::max(estimates.keys({c}).distinct, term.is_variable() ? state.domain[term.id()] : 1);
      largest = std::max(largest, values);
      product *= values;
    }
    return std::clamp(estimates.keys(columns).distinct / (largest * std::pow(product / largest, 0.75)), 1e-9, 1.0);
  }

  State after(const State& before, Move move) {
    State state = before;
    bind_variables(query_, move.variables, state.bound);
    std::size_t proposer = move.atoms[0];
    move.work = std::numeric_limits<double>::infinity();
    for (const std::size_t atom : move.atoms) {
      const auto [rows, values] = offer(atom, before, state);
      if (rows >= move.work) continue;
      proposer = atom;
      move.work = rows;
      move.bindings = values;
    }
    if (!before.is_start()) {
      const int sides = limited_sides(move.variables[0], before.bound);
      const double kept = sides == 2 ? std::min(1.0, 2 / std::sqrt(move.work + 1)) : sides == 1 ? 0.5 : 1;
      move.work = move.work * kept * static_cast<double>(move.atoms.size()) + 1;
      move.bindings *= kept;
    }
    note_domains(proposer, before, state, move.bindings * before.bindings);
    move.bindings *= filter(proposer, before, state);
    state.cost += before.bindings * move.work;
    state.bindings = std::min({before.bindings * move.bindings, live_combinations(state), 1e200});
    state.last = made_.size();
    made_.push_back({std::move(move), before.last});
    return state;
  }

  void note_domains(std::size_t proposer, const State& before, State& state, double bindings) const {
    const std::vector<Term>& terms = query_.atoms[proposer].terms;
    for (VariableId variable = 0; variable < query_.variables; ++variable) {
      if (!state.bound[variable] || before.bound[variable]) continue;
      const auto column =
          static_cast<std::uint32_t>(std::ranges::find(terms, Term::variable(variable)) - terms.begin());
      const bool measured = column < terms.size() && query_.atoms.size() > 1;
      state.domain[variable] = measured ? input(proposer).estimates->keys({column}).distinct : bindings;
    }
  }

  // The share of the bindings that pass what can now be checked. Also pays for the indexes that this needs.
  double filter(std::size_t proposer, const State& before, State& state) const {
    double share = 1;
    for (std::size_t a = 0; a < query_.atoms.size(); ++a) {
      const std::vector<Term>& terms = query_.atoms[a].terms;
      const auto is_new = [&](Term term) {
        return term.is_variable() && state.bound[term.id()] && !before.bound[term.id()];
      };
      const auto first = static_cast<std::uint32_t>(std::ranges::find_if(terms, is_new) - terms.begin());
      if (first == terms.size()) continue;
      if (!state.touched[a] && std::ranges::find(input(a).indexed, first) == input(a).indexed.end()) {
        state.cost += input(a).estimates->rows() * input(a).index_cost;
      }
      state.touched[a] = true;
      if (before.is_start() && a == proposer) continue;
      state.hit[a] = chance_of_hit(a, state);
      if (a != proposer) share *= std::min(1.0, state.hit[a] / before.hit[a]);
    }
    for (const Condition& condition : query_.conditions) {
      const bool applies = all_bound(condition, state.bound) && !all_bound(condition, before.bound);
      if (applies && condition.comparison != Comparison::Equal) share *= 0.7;
    }
    return share;
  }

  // Bindings that differ only in variables that nothing needs any more are merged, see split.hpp.
  double live_combinations(const State& state) const {
    std::vector<bool> live(query_.variables);
    const auto mark = [&](VariableId variable) { live[variable] = true; };
    for_each_variable(query_.head, mark);
    for (const Atom& atom : query_.atoms) {
      if (is_open(atom, state)) for_each_variable(atom.terms, mark);
    }
    for (const Condition& condition : query_.conditions) {
      if (!all_bound(condition, state.bound)) for_each_variable(condition, mark);
    }
    double combinations = 1;
    for (VariableId variable = 0; variable < query_.variables; ++variable) {
      if (live[variable] && state.bound[variable]) combinations *= std::max(1.0, state.domain[variable]);
    }
    return combinations;
  }

  const Query& query_;
  std::span<const InputProfile> inputs_;
  OrderOptions options_;
  std::vector<bool> needed_;
  std::vector<std::vector<std::size_t>> holders_;
  std::vector<Made> made_;
};

}  // namespace

Order choose_order(const Query& query, std::span<const InputProfile> inputs, OrderOptions options) {
  return query.atoms.empty() ? Order{} : Search(query, inputs, options).run();
}

double work_from(const Order& order, std::size_t first) {
  double work = 0;
  for (std::size_t i = order.size(); i > first; --i) work = order[i - 1].work + order[i - 1].bindings * (work + 1);
  return work;
}

void bind_variables(const Query& query, std::span<const VariableId> variables, std::vector<bool>& bound) {
  for (const VariableId variable : variables) bound[variable] = true;
  for (bool changed = true; changed;) {
    changed = false;
    for (const Condition& condition : query.conditions) {
      if (const auto assignment = as_assignment(condition, bound)) bound[assignment->variable] = changed = true;
    }
  }
}

std::optional<Limit> as_limit(const Condition& condition, VariableId variable, const std::vector<bool>& bound) {
  if (condition.comparison != Comparison::Less && condition.comparison != Comparison::LessEqual) return std::nullopt;
  const bool strict = condition.comparison == Comparison::Less;
  const auto is_it = [&](const Expression& side) { return side.is_variable() && side.value == variable; };
  if (is_it(condition.left) && all_bound(condition.right, bound)) return Limit{&condition.right, true, strict};
  if (is_it(condition.right) && all_bound(condition.left, bound)) return Limit{&condition.left, false, strict};
  return std::nullopt;
}

}  // namespace xlog
