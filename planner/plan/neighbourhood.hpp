// The levels of a join that lie among the neighbours of one variable, as those of a clique do.
//
// For each value of that centre, the edges among its neighbours become a small bit matrix. A deeper level is then an
// AND of rows, and a counted last one is a population count. The rest of the query goes on from what they find:
//
//   r(a, count) :- e(a, b), e(a, c), e(a, d), e(b, c), e(b, d), e(c, d).
//
// goes on as   r(a, sum n) :- found(a, b, n).
#pragma once

#include <map>

#include "planner/plan/literals.hpp"

namespace xlog {

struct Neighbourhood {
  using Ends = std::pair<std::uint32_t, std::uint32_t>;  // Places in `variables`, the earlier one first.
  static constexpr std::size_t most_variables = 7;
  static constexpr std::size_t most_labels = 24;

  // Its other columns are labels. Its ends must be a key, which only the rows can show.
  struct Edge {
    Atom atom;
    Columns ends;  // That of the earlier variable first.
  };
  struct Label {
    Ends edge;
    std::uint32_t column = 0;
  };

  std::vector<VariableId> variables;  // The centre, and then its neighbours in the order in which they are bound.
  std::map<Ends, Edge> edges;
  std::vector<VariablePair> comparisons;  // Between the places of two neighbours.
  std::uint32_t listed = 2;               // The later variables are only counted.

  // Its root is the input after the query's last. That has the `given` variables, the labels, and then the count of the
  // variables that are not listed if there are any.
  Query rest;
  Columns given;              // Places in `variables`.
  std::vector<Label> labels;  // By the later end of their edge, and then by the earlier one.

  bool counts() const { return listed < variables.size(); }
};

// The one with the most variables, of at least four.
std::optional<Neighbourhood> find_neighbourhood(const Query& query, std::size_t inputs);

}  // namespace xlog
