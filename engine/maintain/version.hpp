// One state of a relation, in layers: a large base with its indexes, less the rows removed since, plus those added.
//
// A version never changes, and a later one shares its base. So a change costs in proportion to the small layers, the
// old state stays readable while the new one is derived, and an update that fails has nothing to undo.
#pragma once

#include <functional>

#include "engine/maintain/row_sets.hpp"
#include "planner/ir/program.hpp"

namespace xlog::live {

class Version;
using SharedVersion = std::shared_ptr<const Version>;

class Version {
 public:
  explicit Version(SharedRows base);
  static SharedVersion of(Backend& backend, RowBounds bounds, std::shared_ptr<const Rows> rows = no_rows());
  static SharedVersion of(Backend& backend, const Table& rows);

  const RowBounds& bounds() const { return bounds_; }
  std::uint64_t size() const { return base_->size() + edit_.gained.count - edit_.lost.count; }
  std::uint64_t layered_rows() const { return edit_.size(); }

  // Builds the index on the columns in their order, and lets it stand for the base's rows, unless those are bitmaps.
  void sort_base() const;

  IndexedRows& base() const { return *base_; }
  IndexedRows& added() const { return *added_; }      // The base has none of them.
  IndexedRows& removed() const { return *removed_; }  // The base has all of them.

  // A base of at most `flat_rows` gets no layers.
  SharedVersion edited(const Edit& edit, std::uint64_t flat_rows) const;

  // The same rows without layers. Where there were any, that is a copy without indexes.
  SharedVersion flattened() const;
  // Likewise, but the copy is kept for the next call.
  const SharedVersion& flat() const;
  // That copy, or null.
  const SharedVersion& kept_copy() const { return flat_; }

 private:
  SharedRows base_;
  RowBounds bounds_;
  Edit edit_;
  SharedRows added_;
  SharedRows removed_;
  mutable SharedVersion flat_;
};

// A relation, the rows that are given to one, or its rows with their stamps.
using Slot = RelationId;
inline constexpr Slot no_slot = UINT32_MAX;
// One state of all of them.
using View = std::function<SharedVersion(Slot)>;

inline Slot input_slot(const Program& program, RelationId id) { return program.relations.size() + id; }
inline Slot facts_slot(const Program& program, RelationId id) { return 2 * program.relations.size() + id; }
inline Slot stamps_slot(const Program& program, RelationId id) { return 3 * program.relations.size() + id; }
inline std::size_t slot_count(const Program& program) { return 4 * program.relations.size(); }

}  // namespace xlog::live
