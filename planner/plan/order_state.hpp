// What the search for a join's order knows: of the body, and of each partial order.
#pragma once

#include <map>
#include <set>

#include "planner/plan/holders.hpp"
#include "planner/plan/order.hpp"

namespace xlog::ordering {

inline constexpr std::size_t no_move = SIZE_MAX;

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

struct Sides {
  bool lower = false;
  bool upper = false;

  int count() const { return (lower ? 1 : 0) + (upper ? 1 : 0); }
};

class Body {
 public:
  Body(const Query& query, std::span<const InputProfile> inputs);

  const Query& query() const { return query_; }
  const Holders& holders() const { return holders_; }
  const InputProfile& input(std::size_t atom) const { return inputs_[query_.atoms[atom].relation]; }
  // In the order of its columns.
  const std::vector<VariableId>& needed_in(std::size_t atom) const { return needed_in_[atom]; }
  // As in fixed_columns.hpp.
  bool is_fixed(std::size_t atom, std::size_t column) const;
  // Of its rows, those that hold its other constants.
  double share_matching(std::size_t atom) const;

  std::vector<VariableId> unbound_in(std::size_t atom, const std::vector<bool>& bound) const;
  Columns bound_columns(std::size_t atom, const std::vector<bool>& bound) const;
  bool is_narrowed(std::size_t atom, const std::vector<bool>& bound) const;
  bool is_open(std::size_t atom, const State& state) const;
  Sides limited_sides(VariableId variable, const std::vector<bool>& bound) const;

 private:
  const Query& query_;
  std::span<const InputProfile> inputs_;
  Holders holders_;
  std::vector<std::vector<VariableId>> needed_in_;
  mutable std::vector<std::optional<double>> shares_;  // By atom. Each takes a pass over a sample.
};

}  // namespace xlog::ordering
