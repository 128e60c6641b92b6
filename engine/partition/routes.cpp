#include "engine/partition/routes.hpp"

#include <fmt/format.h>

#include "engine/eval/evaluate.hpp"
#include "engine/partition/spilling.hpp"
#include "engine/storage/spilled_rows.hpp"

namespace xlog {
// A stream is noted each time that it is read, and an SCC on the CPU for each slice that goes there.
void Routing::note(const Database& database, RelationId id, const char* route, std::uint64_t pieces,
                   const std::string& how) const {
  const std::string& name = database.program().relations[id].name;
  database.backend().options().log(fmt::format("  {} {}", name, how));
  const auto same = [&](const RouteStatistics& entry) { return entry.relation == name && entry.route == route; };
  const auto known = std::ranges::find_if(routes, same);
  (known != routes.end() ? *known : routes.emplace_back(RouteStatistics{name, route})).pieces += pieces;
}

std::optional<Shortage> attempt(const std::function<Status()>& work) {
  try {
    const Status status = work();
    if (status.done()) return std::nullopt;
    return Shortage{fmt::format("the fastest route needs {:.1f} times the memory that it may take", status.excess),
                    status.excess};
  } catch (const OutOfMemory& error) {
    return Shortage{error.what()};
  }
}

std::optional<Shortage> attempt_whole(Database& database, const Scc& scc, RuleLog& log,
                                      const CanPartition& can_partition) {
  std::map<RelationId, std::pair<RowBounds, std::shared_ptr<const Rows>>> facts;
  for (const auto& [id, bounds] : scc.bounds)
    facts[id] = {database.relation(id).bounds(), database.relation(id).shared_rows()};
  std::optional<Shortage> shortage = attempt([&] { return evaluate_scc(database, scc, log, can_partition); });
  if (!shortage) return shortage;
  for (const auto& [id, start] : facts) {
    database.note_reached(id);
    database.set(id, start.first, start.second);
  }

  return shortage;
}

void run_undivided(Database& database, const Scc& scc, const Uses& uses, Routing routing) {
  if (const auto shortage = attempt_whole(database, scc, routing.rules))
    finish_on_host(database, scc, uses, routing, *shortage);
}

void finish_on_host(Database& database, const Scc& scc, const Uses& uses, Routing routing, const Shortage& shortage) {
  Backend& device = database.backend();
  if (device.is_host()) throw OutOfMemory(shortage.reason);
  for (const RelationId id : scc.inputs()) database.relation(id).drop_indexes();
  EvaluationOptions options = device.options();
  options.memory = options.tuning.fail_allocation = 0;
  const std::unique_ptr<Backend> host = routing.open_cpu(options);
  const RelationId first = scc.first();
  routing.note(database, first, "cpu", 1, "does not fit the GPU's memory, and finishes on the CPU");
  if (options.backend == BackendChoice::Gpu && !database.program().schema.silenced.contains(Warning::CpuFallback)) {
    options.warn(with_name(fmt::format("warning: {} does not fit the GPU's memory, and finishes on the CPU",
                                       database.program().relations[first].name),
                           Warning::CpuFallback));
  }
  Database moved = database.fork(scc.relations(), *host);
  for (const RelationId id : scc.relations()) bring_back(moved, id);
  // Not as OutOfMemory, since no other route is left.
  if (const auto last = attempt_whole(moved, scc, routing.rules)) throw Halt(last->reason);
  moved.context().dictionary().settle();
  for (const auto& entry : scc.bounds) {
    const IndexedRows& result = moved.relation(entry.first);
    std::shared_ptr<const Rows> rows = std::make_shared<CountedRowsOnly>(result.size());
    if (!uses.only_counted.contains(entry.first)) rows = spill_relation(database.spills(), *host, result);
    database.set(entry.first, result.bounds(), std::move(rows));
    moved.release(entry.first);
  }
}

}  // namespace xlog
