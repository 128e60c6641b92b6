// A beam search over sets of bound variables. A variable that several reachable atoms hold is always bound by their
// intersection, which is what keeps every order worst-case optimal.
#include "planner/plan/order.hpp"

#include <cmath>
#include <limits>
#include <map>
#include <set>
#include <tuple>

#include "planner/ir/equalities.hpp"
#include "planner/plan/body_shape.hpp"
#include "planner/plan/fixed_columns.hpp"
#include "planner/plan/holders.hpp"
#include "planner/plan/join_plan.hpp"

namespace xlog {
namespace {

// A body of hundreds of atoms tries only a few moves at a step, so that its time grows in step with its length.
std::size_t most_moves_tried(const Query& query) { return std::clamp<std::size_t>(1024 / query.atoms.size(), 4, 64); }

constexpr std::size_t no_move = SIZE_MAX;

// Rows mostly come in the order of their first column, so an index that starts there has less to sort.
constexpr double presorted_share = 0.9;

// States share the moves that led to them.
struct Made {
  Move move;
  std::size_t before = no_move;
};

struct Score {
  double bindings = 1;
  double cost = 0;
  double log_live = 0;  // Of the combinations of values that the bound variables which are still awaited can take.
  std::uint64_t signature = 0;  // Of the set of bound variables.

  // What is still to come costs at least a few steps for each binding.
  double outlook() const { return cost + 4 * bindings; }
};

struct State : Score {
  std::size_t last = no_move;
  std::size_t depth = 0;
  std::vector<bool> bound;
  std::vector<double> domain;          // How many values each bound variable may take.
  std::vector<std::uint32_t> awaited;  // How often each variable stands in the head, or in what is not all bound yet.
  std::vector<double> hit;             // For each atom, the chance that the bound variables occur in it.
  std::vector<bool> touched;           // Atoms whose index has been paid for.
  // The atoms that have a variable to bind, each after whether no bound term narrows it.
  std::set<std::pair<bool, std::size_t>> open;

  bool is_start() const { return last == no_move; }
};

// What a move would change. Trying one touches only the parts of the body that hold its variables.
struct Trial : Score {
  std::size_t parent = 0;  // In the beam.
  Move move;
  std::vector<VariableId> fresh;
  std::vector<double> domains;                       // Of the fresh variables.
  std::vector<std::pair<std::size_t, double>> hits;  // Of the atoms that hold them.
  std::map<VariableId, std::uint32_t> settled_uses;  // In the atoms and conditions that are all bound now.
};

class Search {
 public:
  Search(const Query& query, std::span<const InputProfile> inputs, OrderOptions options)
      : query_(query),
        inputs_(inputs),
        options_(options),
        holders_(query),
        needed_in_(query.atoms.size()),
        shares_(query.atoms.size()) {
    const std::vector<bool> needed = query.needed();
    std::vector<std::size_t> last_in(query.variables, SIZE_MAX);
    for (std::size_t a = 0; a < query.atoms.size(); ++a) {
      for_each_variable(query.atoms[a].terms, [&](VariableId variable) {
        if (needed[variable] && std::exchange(last_in[variable], a) != a) needed_in_[a].push_back(variable);
      });
    }
  }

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
        if (best != no_move && beam[s].cost >= cost) continue;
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
  const InputProfile& input(std::size_t atom) const { return inputs_[query_.atoms[atom].relation]; }

  double share_matching(std::size_t atom) const {
    if (shares_[atom]) return *shares_[atom];
    Atom selecting = query_.atoms[atom];
    for (std::size_t c = 0; c < selecting.terms.size(); ++c) {
      if (is_fixed(query_, inputs_, query_.atoms[atom], c)) selecting.terms[c] = {};
    }
    shares_[atom] = input(atom).cardinality->share_matching(selecting);
    return *shares_[atom];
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
      if (!is_open(a, state)) continue;
      for_each_variable(query_.atoms[a].terms, await);
      state.open.emplace(!is_narrowed(a, state.bound), a);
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
      Move& move = moves.emplace_back(Move{{a}, unbound_in(a, state.bound)});
      if (!state.is_start()) put_limited_first(move, state.bound);
    }
    return moves;
  }

  // The first open atom that something narrows, since a delta as the root may have torn the sequence apart.
  std::vector<std::size_t> next_in_sequence(const State& state) const {
    const auto place = [&](const std::pair<bool, std::size_t>& entry) {
      const auto [is_apart, a] = entry;
      const bool is_limited = std::ranges::any_of(
          unbound_in(a, state.bound), [&](VariableId v) { return limited_sides(v, state.bound).count() != 0; });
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
      std::ranges::stable_sort(atoms, {},
                               [&](std::size_t a) { return input(a).cardinality->rows() * share_matching(a); });
      atoms.resize(most_moves_tried(query_));
    }
    return atoms;
  }

  std::vector<State> fittest(std::vector<State> beam, std::vector<Trial> trials, std::size_t width) {
    std::ranges::stable_sort(trials, {}, &Trial::outlook);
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
      if (is_open(atom, state)) state.open.emplace(false, atom);
    }
    made_.push_back({std::move(trial.move), state.last});
    state.last = made_.size() - 1;
    ++state.depth;
  }

  std::vector<VariableId> unbound_in(std::size_t atom, const std::vector<bool>& bound) const {
    std::vector<VariableId> variables = needed_in_[atom];
    std::erase_if(variables, [&](VariableId variable) { return bound[variable]; });
    return variables;
  }

  Columns bound_columns(std::size_t atom, const std::vector<bool>& bound) const {
    Columns columns;
    const std::vector<Term>& terms = query_.atoms[atom].terms;
    columns.reserve(terms.size());
    for (std::uint32_t c = 0; c < terms.size(); ++c) {
      if (terms[c].is_constant() || bound[terms[c].id()]) columns.push_back(c);
    }
    return columns;
  }

  bool is_narrowed(std::size_t atom, const std::vector<bool>& bound) const {
    const std::vector<Term>& terms = query_.atoms[atom].terms;
    for (std::size_t c = 0; c < terms.size(); ++c) {
      if (terms[c].is_constant() ? !is_fixed(query_, inputs_, query_.atoms[atom], c) : bound[terms[c].id()])
        return true;
    }
    return false;
  }

  // The atoms that can propose a variable without running through rows that have nothing to do with the binding.
  std::vector<std::size_t> proposers(VariableId variable, const State& state) const {
    std::vector<std::size_t> atoms;
    for (const std::size_t atom : holders_.atoms(variable)) {
      if (is_narrowed(atom, state.bound) || unbound_in(atom, state.bound).size() == 1) atoms.push_back(atom);
    }
    // An index would expand a compact relation, so it is only asked about the row, once that is whole.
    const auto is_compact = [&](std::size_t atom) { return input(atom).is_probed_by_bit(); };
    if (!std::ranges::all_of(atoms, is_compact)) std::erase_if(atoms, is_compact);
    if (atoms.size() > 1 && is_compact(atoms[0])) atoms.resize(1);
    if (atoms.size() > 1) drop_selections(atoms, state);
    return atoms;
  }

  // An atom that only its constants narrow is a relation of its own, which no binding has reached yet. Unless it is
  // tiny, it must not turn the scan of a dense relation, which may be part of a product, into an intersection.
  void drop_selections(std::vector<std::size_t>& atoms, const State& state) const {
    constexpr double product_gain = 8;
    const auto is_reached = [&](std::size_t a) { return state.touched[a] || unbound_in(a, state.bound).size() == 1; };
    const auto dense =
        std::ranges::find_if(atoms, [&](std::size_t a) { return is_reached(a) && input(a).bitmap_column; });
    if (dense == atoms.end()) return;
    const double scanned = input(*dense).cardinality->keys(bound_columns(*dense, state.bound)).fan_out;
    std::erase_if(atoms, [&](std::size_t a) {
      return !is_reached(a) && product_gain * input(a).cardinality->rows() * share_matching(a) > scanned;
    });
  }

  bool is_open(std::size_t atom, const State& state) const {
    return std::ranges::any_of(needed_in_[atom], [&](VariableId variable) { return !state.bound[variable]; });
  }

  std::vector<Move> moves_from(const State& state) const {
    std::vector<Move> moves;
    std::set<VariableId> offered;
    for (const auto& [is_apart, a] : state.open) {
      if (moves.size() >= most_moves_tried(query_)) break;
      Move scan{{a}};
      bool awaits_key = false;
      for (const VariableId variable : unbound_in(a, state.bound)) {
        if (moves.size() >= most_moves_tried(query_)) return moves;
        std::vector<std::size_t> atoms;
        if (holders_.atoms(variable).size() > 1) atoms = proposers(variable, state);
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
      std::erase_if(joining.variables, [&](VariableId variable) { return holders_.atoms(variable).size() == 1; });
      const bool differs = !joining.variables.empty() && joining.variables != scan.variables;
      if (differs && !options_.pairwise) moves.push_back(std::move(joining));
      moves.push_back(std::move(scan));
    }
    return moves;
  }

  struct Sides {
    bool lower = false;
    bool upper = false;

    int count() const { return (lower ? 1 : 0) + (upper ? 1 : 0); }
  };

  Sides limited_sides(VariableId variable, const std::vector<bool>& bound) const {
    Sides sides;
    for (const std::size_t c : holders_.conditions(variable)) {
      if (const auto limit = as_limit(query_.conditions[c], variable, bound))
        (limit->is_upper ? sides.upper : sides.lower) = true;
    }
    return sides;
  }

  // Where a range has only a few rows, a label first does no harm, and may spare an index.
  void drop_early_labels(Move& scan, const std::vector<bool>& bound) const {
    constexpr double least_long_range = 4;
    const std::size_t atom = scan.atoms[0];
    if (options_.labels == LabelOrder::Any || scan.variables.empty() ||
        input(atom).cardinality->keys(bound_columns(atom, bound)).fan_out < least_long_range)
      return;
    std::erase_if(scan.variables, [&](VariableId variable) {
      return holders_.atoms(variable).size() == 1 &&
             (options_.labels == LabelOrder::KeysFirst || limited_sides(variable, bound).count() < 2);
    });
  }

  // The index narrows the first variable of a scan, and the second if the two are the ends of an interval.
  void put_limited_first(Move& scan, const std::vector<bool>& bound) const {
    constexpr std::uint64_t least_intervals = 32;
    std::ranges::stable_sort(scan.variables, {}, [&](VariableId variable) {
      const Sides sides = limited_sides(variable, bound);
      return std::pair(-sides.count(), sides.lower);
    });
    if (scan.variables.size() < 2 || input(scan.atoms[0]).rows < least_intervals) return;
    const Sides start = limited_sides(scan.variables[0], bound);
    const auto end = std::ranges::find_if(scan.variables, [&](VariableId v) { return limited_sides(v, bound).lower; });
    scan.scans_intervals = start.upper && !start.lower && end != scan.variables.end();
    if (scan.scans_intervals) std::rotate(scan.variables.begin() + 1, end, end + 1);
  }

  // Rows, and distinct values of the move's variables, that one atom offers for a binding.
  std::pair<double, double> offer(std::size_t atom, const Columns& known, const State& state) const {
    const Cardinality& cardinality = *input(atom).cardinality;
    if (state.is_start()) return {cardinality.rows(), cardinality.rows() * share_matching(atom)};
    const bool only_constants =
        std::ranges::all_of(known, [&](auto c) { return query_.atoms[atom].terms[c].is_constant(); });
    const Cardinality::Keys keys = cardinality.keys(known);
    const Columns bound = bound_columns(atom, state.bound);
    const double rows = only_constants ? cardinality.rows() * share_matching(atom) : keys.fan_out;
    const double per_key = cardinality.keys(bound).distinct / keys.distinct;
    const double skew = rows * keys.distinct / cardinality.rows();
    const bool whole = bound.size() == query_.atoms[atom].terms.size();
    const double values = whole ? rows : std::clamp(per_key * std::sqrt(skew), 1.0, std::max(1.0, rows));
    // A scan gallops over rows that repeat a value.
    return {std::min(rows, std::max(3.0, std::log2(rows / values + 1)) * values), values};
  }

  // Columns are taken to be partly dependent, as the parts of a composite key mostly are.
  double chance_of_hit(std::size_t atom, const State& state) const {
    const Cardinality& cardinality = *input(atom).cardinality;
    const Columns columns = bound_columns(atom, state.bound);
    double largest = 1;
    double product = 1;
    for (const std::uint32_t c : columns) {
      const Term term = query_.atoms[atom].terms[c];
      if (is_fixed(query_, inputs_, query_.atoms[atom], c)) continue;
      const double values = std::max(cardinality.distinct(c), term.is_variable() ? state.domain[term.id()] : 1);
      largest = std::max(largest, values);
      product *= values;
    }
    return std::clamp(cardinality.keys(columns).distinct / (largest * std::pow(product / largest, 0.75)), 1e-9, 1.0);
  }

  // The last atom shares no variable with the others, and only has to have some row that passes the conditions.
  bool needs_one_match(const Move& move, const State& state) const {
    return !state.is_start() && state.open.size() == 1 && !state.touched[move.atoms[0]] && !query_.counts_bindings() &&
           move.variables.size() == needed_in_[move.atoms[0]].size() &&
           std::ranges::all_of(query_.head, [&](Term term) { return !term.is_variable() || state.bound[term.id()]; });
  }

  // Binds the move's variables in the state, and unbinds them again.
  Trial attempt(State& state, std::size_t parent, Move move) const {
    std::vector<Columns> known;
    known.reserve(move.atoms.size());
    for (const std::size_t atom : move.atoms) known.push_back(bound_columns(atom, state.bound));
    const int sides = state.is_start()       ? 0
                      : move.scans_intervals ? 2
                                             : limited_sides(move.variables[0], state.bound).count();
    const bool stops_early = needs_one_match(move, state);
    Trial trial{state, parent};
    trial.fresh = holders_.bind(move.variables, state.bound);
    std::ranges::sort(trial.fresh);

    std::size_t proposer = move.atoms[0];
    double ranges = 1;  // The product of their lengths.
    move.work = std::numeric_limits<double>::infinity();
    for (std::size_t i = 0; i < move.atoms.size(); ++i) {
      const auto [rows, values] = offer(move.atoms[i], known[i], state);
      ranges *= rows;
      if (rows >= move.work) continue;
      proposer = move.atoms[i];
      move.work = rows;
      move.bindings = values;
    }
    if (!state.is_start()) {
      const double kept = sides == 2 ? std::min(1.0, 2 / std::sqrt(move.work + 1)) : sides == 1 ? 0.5 : 1;
      move.work = move.work * kept * static_cast<double>(move.atoms.size()) + 1;
      move.bindings *= kept;
    }
    note_domains(proposer, state, trial, move.bindings * state.bindings);
    move.bindings *= filter_by_atoms(proposer, state, trial) * filter_by_conditions(state, trial);
    if (stops_early && move.bindings > 1) {
      move.work = 1 + move.work / move.bindings;
      move.bindings = 1;
    }
    trial.cost +=
        state.bindings * (options_.streams ? streamed_work(move, std::sqrt(ranges), known, state, trial) : move.work);
    trial.bindings = std::min({state.bindings * move.bindings, live_combinations(state, trial), 1e200});
    move.merged = state.bindings * move.bindings / std::max(trial.bindings, 1.0);
    trial.move = std::move(move);
    for (const VariableId variable : trial.fresh) {
      state.bound[variable] = false;
      const std::uint64_t scattered = (variable + 1) * 0x9e3779b97f4a7c15;
      trial.signature += scattered * (scattered >> 29);
    }
    return trial;
  }

  // Whether the move only reads the labels of an atom that an intersection of two has just matched.
  bool reads_labels(const Move& move, const State& state) const {
    std::size_t at = state.last;
    if (made_[at].move.atoms.size() == 1 && made_[at].before != no_move) at = made_[at].before;
    const std::vector<std::size_t>& atoms = made_[at].move.atoms;
    return move.atoms.size() == 1 && move.work < 2.5 && atoms.size() == 2 &&
           std::ranges::count(atoms, move.atoms[0]) != 0;
  }

  // The work of a move if the join may stream. `range` is the mean length of its ranges. A match that is not only
  // counted is found twice and stored, but brings its labels along.
  double streamed_work(const Move& move, double range, const std::vector<Columns>& known, const State& state,
                       const Trial& trial) const {
    constexpr double unsorted_excess = 1.5;  // Beside such ranges, a new index is dear and the estimates are rough.
    constexpr double work_per_range = 2;     // To find it.
    const CostModel::Streams& model = *options_.streams;
    if (state.is_start()) return move.work;
    if (reads_labels(move, state)) return model.work_per_key;
    const double opening = work_per_range * static_cast<double>(move.atoms.size());
    if (move.atoms.size() != 2 || move.work / 2 < model.least_mean_range) return opening + move.work;
    for (const Columns& columns : known) range *= columns.empty() || columns[0] == 0 ? 1 : unsorted_excess;
    const auto settled = trial.settled_uses.find(move.variables[0]);
    const bool is_counted = settled != trial.settled_uses.end() && settled->second == state.awaited[settled->first];
    return opening + std::min(move.work, 1 + model.work_per_key * range * (is_counted ? 1 : 3));
  }

  void note_domains(std::size_t proposer, State& state, Trial& trial, double bindings) const {
    const std::vector<Term>& terms = query_.atoms[proposer].terms;
    for (const VariableId variable : trial.fresh) {
      const auto column =
          static_cast<std::uint32_t>(std::ranges::find(terms, Term::variable(variable)) - terms.begin());
      const bool measured = column < terms.size() && query_.atoms.size() > 1;
      state.domain[variable] = measured ? input(proposer).cardinality->distinct(column) : bindings;
      trial.domains.push_back(state.domain[variable]);
    }
  }

  // The share of the bindings that pass what can now be checked. Also pays for the indexes that this needs.
  double filter_by_atoms(std::size_t proposer, const State& state, Trial& trial) const {
    const auto is_new = [&](Term term) {
      return term.is_variable() && std::ranges::binary_search(trial.fresh, term.id());
    };
    double share = 1;
    for (const std::size_t a : holders_.atoms(trial.fresh)) {
      const std::vector<Term>& terms = query_.atoms[a].terms;
      if (!is_open(a, state)) for_each_variable(terms, [&](VariableId variable) { ++trial.settled_uses[variable]; });
      const bool is_root = state.is_start() && a == proposer;
      const auto first = static_cast<std::uint32_t>(std::ranges::find_if(terms, is_new) - terms.begin());
      const auto starts_there = [&](const IndexKey* index) { return index->order[0] == first; };
      if (!is_root && !state.touched[a] && std::ranges::none_of(input(a).indexes, starts_there))
        trial.cost += input(a).cardinality->rows() * input(a).index_cost * (first == 0 ? presorted_share : 1);
      const double hit = trial.hits.emplace_back(a, is_root ? 1 : chance_of_hit(a, state)).second;
      if (a != proposer) share *= std::min(1.0, hit / state.hit[a]);
    }
    return share;
  }

  double filter_by_conditions(const State& state, Trial& trial) const {
    double share = 1;
    for (const std::size_t c : holders_.conditions(trial.fresh)) {
      const Condition& condition = query_.conditions[c];
      if (!all_bound(condition, state.bound)) continue;
      for_each_variable(condition, [&](VariableId variable) { ++trial.settled_uses[variable]; });
      if (condition.comparison != Comparison::Equal) share *= 0.7;
    }
    return share;
  }

  // Bindings that differ only in variables that nothing needs any more are merged, see split.hpp.
  static double live_combinations(const State& state, Trial& trial) {
    const auto weight = [&](VariableId variable) { return std::log(std::max(1.0, state.domain[variable])); };
    for (const VariableId variable : trial.fresh) trial.log_live += weight(variable);
    for (const auto& [variable, uses] : trial.settled_uses) {
      if (state.bound[variable] && uses == state.awaited[variable]) trial.log_live -= weight(variable);
    }
    return std::exp(trial.log_live);
  }

  const Query& query_;
  std::span<const InputProfile> inputs_;
  OrderOptions options_;
  Holders holders_;
  std::vector<std::vector<VariableId>> needed_in_;     // Each atom's, in the order of its columns.
  mutable std::vector<std::optional<double>> shares_;  // By atom. Each takes a pass over a sample.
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
