// Set algebra on small tables. Each is plain, sorted by its columns in order, and without repeats. Their layouts may
// differ.
#pragma once

#include <span>

#include "engine/base/host_table.hpp"
#include "engine/storage/indexed_rows.hpp"

namespace xlog::live {

using SharedRows = std::shared_ptr<IndexedRows>;

Table no_table(RowBounds bounds);
SharedRows indexed(Backend& backend, const Table& rows);

// Makes such a table of parts that share no row. It has the `usual` bounds, widened only as far as its values need, so
// the tables of one relation are mostly packed alike, and bounds do not creep from round to round.
Table row_set(Backend& backend, std::span<const Table> parts, RowBounds usual);

// Likewise, of rows in any order and with repeats.
Table row_set(Backend& backend, std::span<const HostTable> parts, RowBounds usual);

Table difference(Backend& backend, const Table& rows, const Table& others);
// The two share no row.
Table united(Backend& backend, const Table& rows, const Table& others);

// The net change of a set: it lacked the rows that it has gained, and had those that it has lost.
struct Edit {
  Table gained;
  Table lost;
  bool gains_unseen = false;  // No earlier state had one of the gained rows.

  static Edit none(const RowBounds& bounds) { return {no_table(bounds), no_table(bounds)}; }
  std::uint64_t size() const { return gained.count + lost.count; }
  // This one, and `next` after it.
  Edit then(Backend& backend, const Edit& next) const;
};

}  // namespace xlog::live
