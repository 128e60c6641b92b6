// Bounds for all that an SCC's members will hold at their fixpoint, found before it is run.
//
// Nothing bounds what a functor will give, so its results count only once they come. The ids of symbols and records
// then get a few spare bits, and the bounds are inferred again when those are used up.
#pragma once

#include <deque>
#include <map>
#include <vector>

#include "engine/eval/database.hpp"
#include "planner/plan/scc.hpp"

namespace xlog {

class SccBounds {
 public:
  // It starts from the rows that the members have, and brings the mirrors of records that the SCC reads up to date.
  SccBounds(Database& database, const Scc& scc);

  const std::map<RelationId, RowBounds>& bounds() const { return bounds_; }
  // After a host step has given rows with these bounds, or a mirror has been given wider ones.
  void widen(RelationId id, const RowBounds& bounds);
  // Reaches the fixpoint again.
  void infer();

 private:
  const RowBounds& of(RelationId id) const;
  RowBounds derived_by(const RuleQuery& rule) const;
  void apply(std::size_t r);
  void widen_interval(const RuleQuery& rule, const RowBounds& before, bool for_good);
  void widen_copied(RuleQuery rule, RowBounds& bounds) const;
  void narrow();
  void changed(RelationId id);
  RowBounds from_host(RelationId host) const;

  Database& database_;
  std::vector<RuleQuery> rules_;  // Those that derive rows.
  std::map<RelationId, RowBounds> bounds_;
  std::map<RelationId, std::vector<std::size_t>> readers_;
  std::map<RelationId, std::vector<RelationId>> hosted_;
  std::deque<std::size_t> queue_;
  std::vector<bool> queued_;
  std::vector<std::uint32_t> growths_;
};

// The mirrors of records that the SCC reads, if it may add to them.
std::vector<RelationId> growing_mirrors(const Program& program, const Scc& scc);

// The SCC with its bounds, ready to be planned.
Scc with_bounds(Database& database, Scc scc);

}  // namespace xlog
