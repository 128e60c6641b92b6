// Hash consing of sets. Some columns of an atom only pass on to the head, and the others are joined. With either part
// as its key, the atom gives each key a set of values of the other, and in a points-to analysis most of those sets are
// the same. The first key with each set is its leader. Only the leaders' sets need be joined:
//
//   points(v, a) :- loads(v, b), holds(b, a).
//
// Where many b hold the same a:               Where many a are held by the same b:
//
//   part(l, v)   :- loads(v, b), leader(b, l).  part(l, v)   :- loads(v, b), holds(b, l).
//   points(v, a) :- part(l, v), holds(l, a).    points(v, a) :- part(l, v), leader(a, l).
#pragma once

#include <span>

#include "planner/plan/query_plan.hpp"

namespace xlog {

// Both queries read two inputs after their others: each key with its leader, and the atom's rows whose keys lead.
struct EqualSets {
  RelationId input = 0;
  bool keys_pass = false;
  IndexKey index;  // Its keys come first.
  std::uint32_t keys = 0;
  bool expands = false;  // That index has to be made from single rows, where the input has bitmaps of a key.
  Query first;
  bool first_gives_bitmaps = false;  // Its last column only passes through it.
  Query second;                      // Its one other input is the first's result.
};

// Else plan_equal_sets() need not be asked.
inline bool may_merge_sets(const QueryPlan& plan) { return plan.order.size() >= 2 && plan.query.aggregates.empty(); }

// Each way whose sets have so many rows on average. `join` is the query as it is.
std::vector<EqualSets> plan_equal_sets(const Query& query, const JoinPlan& join, std::span<const InputProfile> inputs,
                                       double least_rows);

}  // namespace xlog
