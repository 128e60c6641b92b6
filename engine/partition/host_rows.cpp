#include "engine/partition/host_rows.hpp"

#include "engine/partition/cluster/ranks.hpp"
#include "engine/storage/partitioned_rows.hpp"

namespace xlog {

std::vector<std::vector<Value>> host_rows(Database& database, RelationId id) {
  std::vector<std::vector<Value>> rows;
  if (database.size(id) == 0) return rows;
  make_whole(database, id);
  scan_in_order(database.backend(), database.relation(id), [&](const Table& packed) {
    const HostTable table = database.to_host(id, packed);
    for (std::uint64_t r = 0; r < table.rows; ++r) {
      std::vector<Value>& row = rows.emplace_back();
      for (const HostColumn& column : table.columns) row.push_back(column[r]);
    }
  });
  return rows;
}

}  // namespace xlog
