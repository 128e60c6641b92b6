#include "engine/partition/delivery.hpp"

#include "engine/partition/cluster/ranks.hpp"
#include "engine/storage/spilled_rows.hpp"

namespace xlog {
namespace {

void deliver_from_backend(Database& database, RelationId id, const HostTableVisitor& visit) {
  Backend& backend = database.backend();
  const std::uint64_t step = std::min<std::uint64_t>(1 << 22, backend.model().tables.slice_rows);
  const auto unpack = [&](const Table& table) {
    for (std::uint64_t at = 0; at < table.count; at += step) {
      backend.poll();
      visit(database.to_host(id, table.slice({at, std::min(at + step, table.count)})));
    }
  };
  database.spread(id) ? scan_shares(database, id, unpack) : scan_in_order(backend, database.relation(id), unpack);
}

// Each pass fetches all the rows to sort a few, so the work grows with the square of their excess.
bool takes_many_passes(Database& database, RelationId id) {
  const Backend& backend = database.backend();
  const IndexedRows& relation = database.relation(id);
  return dynamic_cast<const SpilledRows*>(&relation.rows()) != nullptr &&
         plain_bytes(relation) >
             backend.model().partitions.most_sorted_excess * static_cast<double>(backend.available());
}

}  // namespace

void deliver_rows(Database& database, RelationId id, const std::function<std::unique_ptr<Backend>()>& open_cpu,
                  const HostTableVisitor& visit) {
  if (database.backend().is_host() || database.spread(id)) return deliver_from_backend(database, id, visit);
  bool has_begun = false;
  try {
    if (!takes_many_passes(database, id)) {
      return deliver_from_backend(database, id, [&](const HostTable& rows) {
        has_begun = true;
        visit(rows);
      });
    }
  } catch (const OutOfMemory&) {
    if (has_begun) throw;
  }
  const std::unique_ptr<Backend> cpu = open_cpu();
  Database moved = database.fork({id}, *cpu);
  deliver_from_backend(moved, id, visit);
}

}  // namespace xlog
