// Recognises the bodies that run on adjacency lists, whatever their names and their order.
//
// Whatever concerns only one edge, be it a constant, a comparison, a negation or a further atom, is pushed into the
// query for that edge. So filters never push a rule off its tuned operator.
#pragma once

#include <array>
#include <map>
#include <span>
#include <string>

#include "planner/plan/literals.hpp"

namespace xlog {

struct Pattern {
  enum class Shape {
    Triangle,       // Its edges may have further columns, their labels.
    Cycle,          // Of four edges.
    Neighbourhood,  // Four variables or more, of which the first has an edge to all the others, as in a clique.
  };
  using Ends = std::pair<std::uint32_t, std::uint32_t>;  // Places in `variables`.
  static constexpr std::size_t most_variables = 7;

  Shape shape = Shape::Triangle;
  std::vector<VariableId> variables;  // x, y, z and so on, as engine/backend/kernels/pattern_kernels.hpp names them.
  // Each head is the two ends, in the direction that the operator walks, and then the labels.
  std::map<Ends, Query> edges;
  std::map<Ends, Ends> same_as;           // The edges that have the rows of an earlier one.
  std::vector<VariablePair> comparisons;  // Between places that have no edge.
  bool counted = true;                    // Else each triangle, or each path of a cycle, is handed over.
  bool is_whole_body = true;              // It has no labels and no delta, and the rest has no atom of its own.

  // The rest of the rule. Its root is the input after the query's last: (x, y, count), or (x, count) for cycles. If not
  // counted, it is (x, y, z, labels...), or (x, z, w, count) for cycles.
  Query rest;

  // Where the rest only sums the sum or the product of a triangle's labels, that is done in place for each edge (x, y),
  // as in a masked product of sparse matrices. It needs edges that have one row each, which only the data can show.
  struct LabelSum {
    Op op = Op::Add;
    Kind kind = Kind::Signed;
    std::array<std::optional<std::uint32_t>, 3> columns;  // In the heads of the edges xy, xz and yz.
    Query rest;                                           // Its root is (x, y, count, sum).
  };
  std::optional<LabelSum> label_sum;
};

// A delta can only be the first edge of a triangle. `refusal` gets the reason why a cyclic body is none.
std::optional<Pattern> find_pattern(const Query& query, std::span<const InputProfile> inputs, std::string& refusal);

}  // namespace xlog
