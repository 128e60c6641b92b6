// A level of the general join that intersects long ranges by streaming, and not by searching.
//
// The join postpones each binding that has a long range there. Those that share a range are then taken together: it is
// put into a set once, and their other ranges stream past that. Where there are more than two, the matches of the two
// shortest are looked for in the others. The rest of the query goes on from what this finds:
//
//   r(x, count) :- e(x, y), e(x, z), e(y, z).    goes on as    r(x, sum n) :- found(x, n), n != 0.
#pragma once

#include <array>

#include "planner/plan/cost_model.hpp"
#include "planner/plan/join_plan.hpp"

namespace xlog {

struct StreamedLevel {
  static constexpr std::size_t most_sides = 6;

  std::uint32_t level = 0;
  JoinProgress progress;
  double bindings_per_root = 1;  // That reach the level.
  double work_per_root = 0;      // Of the level, if it searched.
  // It follows the root, and only labels follow it. No other order would be much better then, whatever the data.
  bool is_whole_join = false;
  Columns sides;  // Places among the level's atoms. The first two meet in the streams.
};

// The intersection that has the most work, if its ranges are long enough.
std::optional<StreamedLevel> choose_streamed_level(const Query& query, const Order& order, const JoinPlan& join,
                                                   std::span<const InputProfile> inputs,
                                                   const CostModel::Streams& model);

// What the streams find, and the query that goes on from there.
struct StreamPlan {
  enum class Yield : std::uint8_t {
    Counts,   // A row for each binding: its saved variables, and the number of its matches.
    Sums,     // Likewise, and then the sum over its matches of `op` on the labels, as in a masked product of matrices.
    Matches,  // A row for each match: the saved variables, the level's own, and the labels.
  };
  // A further column of one of the first two sides, which is read at the place of a match.
  struct Label {
    std::uint32_t side = 0;
    std::uint32_t column = 0;
    Term term;
  };

  Yield yield = Yield::Matches;
  std::vector<Label> labels;
  Op op = Op::Add;
  Kind kind = Kind::Signed;
  Query bindings;  // Its head is the saved variables. It is never run, and only gives their bounds.
  Query rest;      // Its root is those rows.
};

// `repeats` says for each side whether a range may hold a value twice. The labels of such an atom are left to the rest.
StreamPlan plan_streams(const Query& query, const Order& order, const StreamedLevel& streamed,
                        std::array<bool, 2> repeats, RelationId root);

}  // namespace xlog
