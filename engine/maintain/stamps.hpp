// Stamps say when the rows of a recursion of sets were derived. A stamp is one more column, the last.
//
// Every row has a derivation that is free of cycles, and whose premises are older. So only the loss of such a
// derivation can put a row in doubt, and a derivation from older rows clears it at once. That keeps a deletion from
// spreading through the cycles of the recursion. An odd stamp is coarse: its rows may also rest on each other. With one
// such stamp for all rows, the method is plain delete-and-rederive.
#pragma once

#include <map>

#include "engine/maintain/version.hpp"

namespace xlog::live {

constexpr Value next_exact_stamp(Value stamp) { return (stamp | 1) + 1; }

// These take and give tables as in row_sets.hpp. `usual` are the bounds of the relation with its stamps.
Table with_stamp(Backend& backend, const Table& rows, Value stamp, RowBounds usual);
// No row may be there with two stamps.
Table without_stamps(Backend& backend, const Table& rows);

// The deltas of one evaluation.
class DeltaHistory {
 public:
  // It gives up on deltas that take more.
  explicit DeltaHistory(std::uint64_t most_bytes) : bytes_left_(most_bytes) {}

  // The rows of `chained` deltas that follow each other may rest on each other in any order.
  void add(RelationId id, const Table& delta, bool chained);
  Value last_stamp() const { return std::max<Value>(stamp_, 1); }
  // For an evaluation that has taken another route.
  void forget();

  // The members' rows with stamps, which are made only when they are read. They are all 1 unless the deltas account
  // for every row.
  std::map<RelationId, SharedVersion> stamped(const std::map<RelationId, SharedVersion>& members) const;

 private:
  std::map<RelationId, std::vector<std::pair<Table, Value>>> deltas_;
  Value stamp_ = 0;
  std::uint64_t bytes_left_;
};

}  // namespace xlog::live
