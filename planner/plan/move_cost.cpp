#include "planner/plan/move_cost.hpp"

#include <cmath>
#include <limits>

#include "planner/plan/join_plan.hpp"

namespace xlog::ordering {
namespace {

// Rows mostly come in the order of their first column, so an index that starts there has less to sort.
constexpr double presorted_share = 0.9;

class Pricer {
 public:
  Pricer(const Body& body, std::span<const Made> made, const CostModel::Streams* streams)
      : body_(body), query_(body.query()), made_(made), streams_(streams) {}

  // Binds the move's variables in the state, and unbinds them again.
  Trial attempt(State& state, std::size_t parent, Move move) const {
    std::vector<Columns> known;
    known.reserve(move.atoms.size());
    for (const std::size_t atom : move.atoms) known.push_back(body_.bound_columns(atom, state.bound));
    const int sides = state.is_start()       ? 0
                      : move.scans_intervals ? 2
                                             : body_.limited_sides(move.variables[0], state.bound).count();
    const bool stops_early = needs_one_match(move, state);
    Trial trial{state, parent};
    trial.fresh = body_.holders().bind(move.variables, state.bound);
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
    trial.cost += state.bindings *
                  (streams_ != nullptr ? streamed_work(move, std::sqrt(ranges), known, state, trial) : move.work);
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

 private:
  // Rows, and distinct values of the move's variables, that one atom offers for a binding.
  std::pair<double, double> offer(std::size_t atom, const Columns& known, const State& state) const {
    const Cardinality& cardinality = *body_.input(atom).cardinality;
    if (state.is_start()) return {cardinality.rows(), cardinality.rows() * body_.share_matching(atom)};
    const bool only_constants =
        std::ranges::all_of(known, [&](auto c) { return query_.atoms[atom].terms[c].is_constant(); });
    const Cardinality::Keys keys = cardinality.keys(known);
    const Columns bound = body_.bound_columns(atom, state.bound);
    const double rows = only_constants ? cardinality.rows() * body_.share_matching(atom) : keys.fan_out;
    const double per_key = cardinality.keys(bound).distinct / keys.distinct;
    const double skew = rows * keys.distinct / cardinality.rows();
    const bool whole = bound.size() == query_.atoms[atom].terms.size();
    const double values = whole ? rows : std::clamp(per_key * std::sqrt(skew), 1.0, std::max(1.0, rows));
    // A scan gallops over rows that repeat a value.
    return {std::min(rows, std::max(3.0, std::log2(rows / values + 1)) * values), values};
  }

  // Columns are taken to be partly dependent, as the parts of a composite key mostly are.
  double chance_of_hit(std::size_t atom, const State& state) const {
    const Cardinality& cardinality = *body_.input(atom).cardinality;
    const Columns columns = body_.bound_columns(atom, state.bound);
    double largest = 1;
    double product = 1;
    for (const std::uint32_t c : columns) {
      const Term term = query_.atoms[atom].terms[c];
      if (body_.is_fixed(atom, c)) continue;
      const double values = std::max(cardinality.distinct(c), term.is_variable() ? state.domain[term.id()] : 1);
      largest = std::max(largest, values);
      product *= values;
    }
    return std::clamp(cardinality.keys(columns).distinct / (largest * std::pow(product / largest, 0.75)), 1e-9, 1.0);
  }

  // The last atom shares no variable with the others, and only has to have some row that passes the conditions.
  bool needs_one_match(const Move& move, const State& state) const {
    return !state.is_start() && state.open.size() == 1 && !state.touched[move.atoms[0]] && !query_.counts_bindings() &&
           move.variables.size() == body_.needed_in(move.atoms[0]).size() &&
           std::ranges::all_of(query_.head, [&](Term term) { return !term.is_variable() || state.bound[term.id()]; });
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
    const CostModel::Streams& model = *streams_;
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
      state.domain[variable] = measured ? body_.input(proposer).cardinality->distinct(column) : bindings;
      trial.domains.push_back(state.domain[variable]);
    }
  }

  // The share of the bindings that pass what can now be checked. Also pays for the indexes that this needs.
  double filter_by_atoms(std::size_t proposer, const State& state, Trial& trial) const {
    const auto is_new = [&](Term term) {
      return term.is_variable() && std::ranges::binary_search(trial.fresh, term.id());
    };
    double share = 1;
    for (const std::size_t a : body_.holders().atoms(trial.fresh)) {
      const std::vector<Term>& terms = query_.atoms[a].terms;
      if (!body_.is_open(a, state))
        for_each_variable(terms, [&](VariableId variable) { ++trial.settled_uses[variable]; });
      const bool is_root = state.is_start() && a == proposer;
      const auto first = static_cast<std::uint32_t>(std::ranges::find_if(terms, is_new) - terms.begin());
      const auto starts_there = [&](const IndexKey* index) { return index->order[0] == first; };
      if (!is_root && !state.touched[a] && std::ranges::none_of(body_.input(a).indexes, starts_there))
        trial.cost +=
            body_.input(a).cardinality->rows() * body_.input(a).index_cost * (first == 0 ? presorted_share : 1);
      const double hit = trial.hits.emplace_back(a, is_root ? 1 : chance_of_hit(a, state)).second;
      if (a != proposer) share *= std::min(1.0, hit / state.hit[a]);
    }
    return share;
  }

  double filter_by_conditions(const State& state, Trial& trial) const {
    double share = 1;
    for (const std::size_t c : body_.holders().conditions(trial.fresh)) {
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

  const Body& body_;
  const Query& query_;
  std::span<const Made> made_;
  const CostModel::Streams* streams_;
};

}  // namespace

Trial price_move(const Body& body, std::span<const Made> made, const CostModel::Streams* streams, State& state,
                 std::size_t parent, Move move) {
  return Pricer(body, made, streams).attempt(state, parent, std::move(move));
}

}  // namespace xlog::ordering
