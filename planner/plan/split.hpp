// Early projection. Once a variable is bound and nothing later needs it, bindings that differ only in it would repeat
// all the later work. So the join is cut there, and its partial results are merged:
//
//   sg(x, y) :- sg(a, b), edge(a, x), edge(b, y).
//
//   part(x, b) :- sg(a, b), edge(a, x).
//   sg(x, y)   :- part(x, b), edge(b, y).
//
// Under a sum, the partial result counts the bindings that it merges, and the second half multiplies by that.
#pragma once

#include "planner/plan/cost_model.hpp"
#include "planner/plan/order.hpp"

namespace xlog {

struct Split {
  Query first;
  Query second;  // Its root reads the first's result, as the input after the original query's last.
};

// The `bitmaps` can travel 64 values at a time, so they go last in a partial result.
std::optional<Split> split_early(const Query& query, const Order& order, std::size_t inputs,
                                 const CostModel::Joins& model, const std::vector<Term>& bitmaps);

// Numbers the variables anew. Otherwise each small piece of a long body would cost as much to plan as the body has
// variables.
void drop_absent_variables(Query& query);

// Makes a term of the query's head, or its weight, stand for its sum or product with the operand.
void extend_term(Query& query, Term& term, Kind kind, Op op, const Expression& operand);

// Makes each binding count as often as the unsigned `weight` says.
void multiply_sums(Query& query, VariableId weight);

// Stores every binding, and only then aggregates. For comparison with the fused form.
Split split_before_aggregate(const Query& query, std::size_t inputs);

}  // namespace xlog
