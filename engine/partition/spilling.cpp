#include "engine/partition/spilling.hpp"

#include <fmt/format.h>

#include "engine/storage/spilled_rows.hpp"

namespace xlog {
namespace {

const CostModel::Partitions& model_of(const Database& database) { return database.backend().model().partitions; }

bool is_resident(Database& database, RelationId id) {
  const IndexedRows& relation = database.relation(id);
  return relation.size() != 0 && relation.rows().is_resident();
}

// A mirror of records grows in place, and a host step may be in the middle of reading its source.
bool may_leave(Database& database, RelationId id) {
  return is_resident(database, id) && !database.program().relations[id].mirrors_records &&
         plain_bytes(database.relation(id)) >= model_of(database).least_spilled_bytes;
}

double free_share(const Database& database) {
  return static_cast<double>(database.backend().available()) / static_cast<double>(database.spills().budget() + 1);
}

// The largest go first, until this share of the budget is free.
void spill_others(Database& database, const Scc& scc, double wanted) {
  std::vector<RelationId> others = first_columns(database.program().relations.size());
  const std::vector<RelationId> kept = scc.relations();
  std::erase_if(others, [&](RelationId id) { return std::ranges::count(kept, id) != 0; });
  for (const RelationId id : others) database.relation(id).drop_indexes();
  std::erase_if(others, [&](RelationId id) { return !may_leave(database, id); });
  std::ranges::stable_sort(others, std::greater{}, [&](RelationId id) { return plain_bytes(database.relation(id)); });
  for (const RelationId id : others) {
    if (free_share(database) < wanted) try_to_spill(database, id);
  }
}

}  // namespace

void make_room(Database& database, const Scc& scc) {
  if (free_share(database) < model_of(database).crowded_share)
    spill_others(database, scc, model_of(database).roomy_share);
  if (database.spills().parked_bytes() == 0) return;
  for (const RelationId id : scc.inputs()) bring_back(database, id);
}

void clear_room(Database& database, const Scc& scc) {
  spill_others(database, scc, CostModel::never);
  for (const RelationId id : scc.relations()) {
    if (may_leave(database, id) && is_large(database, id)) try_to_spill(database, id);
  }
}

void bring_back(Database& database, RelationId id) {
  Backend& backend = database.backend();
  IndexedRows& relation = database.relation(id);
  const auto* spilled = dynamic_cast<const SpilledRows*>(&relation.rows());
  if (spilled == nullptr || static_cast<double>(spilled->scanned_bytes()) >
                                model_of(database).fetched_share * static_cast<double>(backend.available()))
    return;
  relation.rehouse(rows_of(backend, spilled->tables(backend)));
}

bool try_to_spill(Database& database, RelationId id) {
  if (!database.spills().is_open()) return false;
  IndexedRows& relation = database.relation(id);
  relation.drop_indexes();
  try {
    relation.rehouse(spill_relation(database.spills(), database.backend(), relation));
  } catch (const SpillStoreFull&) {
    return false;
  } catch (const OutOfMemory&) {
    return false;
  }
  database.backend().options().log(fmt::format("  {} moves to host memory", database.program().relations[id].name));
  return true;
}

bool is_large(Database& database, RelationId id) {
  return database.relation(id).size() > model_of(database).large_rows ||
         plain_bytes(database.relation(id)) > static_cast<double>(database.spills().budget()) / 4;
}

}  // namespace xlog
