// Stamps say when the rows of a recursion of sets were derived. A stamp is one more column, the last.
//
// Every row has a derivation that is free of cycles and in which no premise is younger than its conclusion. So only the
// loss of such a premise can put a row in doubt, and a derivation from strictly older rows clears it at once. That
// keeps a deletion from spreading through the cycles of the recursion. Coarse stamps are sound, and only spare less:
// with all of them equal, the method is plain delete-and-rederive.
#pragma once

#include <map>

#include "engine/maintain/version.hpp"

namespace xlog::live {

// These take and give tables as in row_sets.hpp. `usual` are the bounds of the relation with its stamps.
Table with_stamp(Backend& backend, const Table& rows, Value stamp, const RowBounds& usual);
// No row may be there with two stamps.
Table without_stamps(Backend& backend, const Table& rows);

// The deltas of one evaluation.
class DeltaHistory {
 public:
  // It gives up on deltas that take more.
  explicit DeltaHistory(std::uint64_t most_bytes) : bytes_left_(most_bytes) {}

  void add(RelationId id, const Table& delta);
  // For an evaluation that has taken another route.
  void forget();

  // The members' rows with stamps, which are made only when they are read. They are all zero unless the deltas account
  // for every row.
  std::map<RelationId, SharedVersion> stamped(const std::map<RelationId, SharedVersion>& members) const;

 private:
  std::map<RelationId, std::vector<std::pair<Table, Value>>> deltas_;
  Value stamp_ = 0;
  std::uint64_t bytes_left_;
};

}  // namespace xlog::live
