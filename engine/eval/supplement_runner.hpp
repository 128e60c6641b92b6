// Runs a recursive rule through a supplementary relation of its own. See planner/plan/supplement.hpp.
#pragma once

#include <functional>
#include <map>

#include "engine/operators/query_runner.hpp"
#include "engine/storage/relation.hpp"
#include "planner/plan/supplement.hpp"

namespace xlog {

class SupplementRunner {
 public:
  using Visit = std::function<Status(QueryRunner&, const Inputs&)>;
  using Deltas = std::map<std::size_t, IndexedRows*>;  // By input. None is empty.

  // `inputs` are the rule's own, here and below. They must keep their bounds.
  SupplementRunner(Context& context, Supplement plan, const Inputs& inputs);

  // These two return false if the part has outgrown its use, and the runner must go.
  // Joins the whole part, all of which is then its delta.
  bool start(const Inputs& inputs, Effort& effort);
  // Once in each later round in which an input has a delta.
  bool advance(const Inputs& inputs, const Deltas& deltas, Effort& effort);
  // The queries that give the rule's rows in this round.
  Status for_each_delta(Inputs inputs, const Deltas& deltas, const Visit& visit);

  std::uint64_t bytes() const;

 private:
  double most_rows(const Inputs& inputs) const;
  bool looks_small(const Inputs& inputs, Effort& effort) const;
  QueryRunner rooted_at(Query query, std::size_t input) const;

  Context& context_;
  Supplement plan_;
  StoredRelation part_;
  std::map<std::size_t, QueryRunner> part_runners_;  // By the input whose delta they read.
  QueryRunner from_part_;
  QueryRunner from_last_;
  bool has_just_started_ = true;
};

}  // namespace xlog
