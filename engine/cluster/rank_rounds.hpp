// A recursion whose rows cross between ranks. All run a round, and then exchange what it published.
#pragma once

#include "engine/cluster/placement.hpp"

namespace xlog {

struct RankRoundsEnd {
  std::uint64_t rounds = 0;
  // If set, the fixpoint is not reached: all ranks hold a copy of this member, and it is no longer small.
  std::optional<RelationId> outgrown;
};

// Collective. The local unit's site renumbers. Members that are known to be `large` are copied however they grow.
RankRoundsEnd run_rank_rounds(LocalUnit& local, const Unit& unit, const Division& division,
                              const std::set<RelationId>& large, RuleLog& log);

}  // namespace xlog
