// Between the host's columns and a backend's packed tables, through the dense ids of the columns that have them.
#pragma once

#include "engine/base/host_table.hpp"
#include "engine/storage/table_ops.hpp"

namespace xlog {

// A host column where the backend can read it.
struct StagedColumn {
  std::shared_ptr<void> storage;
  ColumnView view;
  Bounds bounds;
  std::uint64_t rows = 0;
};

struct StagedTable {
  std::vector<StagedColumn> columns;
  std::uint64_t rows = 0;
  std::optional<Table> sorted;  // If set, the columns are those of its rows.
  RowOrder order = RowOrder::Unknown;
};

StagedTable stage(Backend& backend, const HostTable& table);
// Of plain rows that lie in the backend already.
StagedTable stage(Backend& backend, const Table& table);
// For rows whose order and repeats do not matter. A large table is sorted while it travels to a device.
StagedTable stage_sorting(Backend& backend, const HostTable& table);

// As a sorted table of one column. `bounds` hold them all.
Table distinct_values(Backend& backend, const std::vector<StagedColumn>& columns, Bounds bounds);

// The distinct values of some columns, in order. A value's place among them is its dense id.
struct Domain {
  Bounds bounds;
  std::optional<Index> distances;  // From bounds.low. Needed only while there are values to look up.
  Array<Value> values;
  std::uint64_t size = 0;
  mutable std::vector<Value> values_on_host;  // Fetched from a device when a small table first needs them.
};

// Nothing, if the values are dense enough as they are: more than `dense_share` of their span.
std::optional<Domain> make_domain(Backend& backend, const std::vector<StagedColumn>& columns, double dense_share);

// For each column its domain, or null. An empty list means that none has one.
using ColumnDomains = std::vector<const Domain*>;

// In the parts' order, with their repeats, and sorted if the only part is. The layout is as tight as their bounds
// allow.
Table pack(Backend& backend, std::span<const StagedTable> parts, std::size_t arity, const ColumnDomains& domains = {});
// The same for one table without dense ids.
Table upload_rows(Backend& backend, const HostTable& rows);
HostTable unpack(Backend& backend, const Table& table, const ColumnDomains& domains = {});

// The same table in another backend's memory. One of the two is the host.
Table move_table(Backend& from, Backend& to, const Table& table);

}  // namespace xlog
