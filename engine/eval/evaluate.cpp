#include "engine/eval/evaluate.hpp"

#include <algorithm>

#include "engine/eval/scc_bounds.hpp"
#include "engine/eval/semi_naive.hpp"
#include "engine/operators/classes.hpp"

namespace xlog {
namespace {

// The step gives values, so the backend can take it only from a source without dense ids.
std::optional<Table> classes_on_backend(Database& database, RelationId id, const HostStep& step) {
  if (step.action != HostStep::Action::Equivalence || database.domains_of(step.source) != ColumnDomains(2))
    return std::nullopt;
  const std::optional<Classes> classes = find_classes(database.backend(), database.relation(step.source));
  if (!classes) return std::nullopt;
  database.host_operators().note_pairs(id, classes->pairs);
  return classes->members;
}

void run_lone_host_step(Database& database, RelationId id, const HostStep& step, RuleLog& log) {
  const Rows& source = database.relation(step.source).rows();
  RuleLog::Entry* const entry = &log.entry(step);
  log.note(*entry, "cpu", Operator::Host, 1);
  if (source.size() == 0) return;
  log.time(*entry, [&] {
    const std::optional<Table> classes = classes_on_backend(database, id, step);
    if (classes) log.note(*entry, database.backend().name(), Operator::Host, 1);
    const Table table = classes ? *classes : sort_owned(database.backend(), database.apply_host_step(id, source));
    database.set(id, table.layout->bounds(), std::make_shared<TableRows>(table));
  });
  log.derived({&entry, 1}, database.size(id));
}

Status run_closure(Database& database, const Scc& scc, const ClosurePlan& plan, ClosureOperator& closure, RuleLog& log,
                   RuleLog::Entry& timed) {
  ClosureResult result;
  log.time(timed, [&] { result = closure.run(plan); });
  if (!result.status.done()) return result.status;
  std::uint64_t rows = 0;
  for (std::size_t m = 0; m < result.rows.size(); ++m) {
    const RelationId id = plan.closure->members[m].id;
    database.set(id, scc.bounds.at(id), result.rows[m]);
    rows += database.size(id);
  }
  std::vector<RuleLog::Entry*> entries;
  for (const Rule& rule : scc.rules) {
    const auto seed = std::ranges::find(plan.closure->seeds, &rule, &RuleQuery::rule);
    const auto ran = closure.graph().seed_operators.find(&rule);
    const Operator op = seed == plan.closure->seeds.end() || plan.closure->labels ? result.op
                        : ran != closure.graph().seed_operators.end()
                            ? ran->second
                            : plain_join(seed->query, database.backend().model());
    log.note(*entries.emplace_back(&log.entry(rule)), database.backend().name(), op, 1);
    check_divisions(database, rule);
  }
  entries.push_back(&timed);
  log.derived(entries, rows);
  return {};
}

Status plan_and_run(Database& database, const Scc& scc, RuleLog& log, const CanPartition& can_partition) {
  const auto recurs = [&](const Rule& rule) {
    return std::ranges::any_of(rule.atoms, [&](const Atom& atom) { return scc.has(atom.relation); });
  };
  const auto recursive = std::ranges::find_if(scc.rules, recurs);
  if (recursive == scc.rules.end()) return SemiNaive(database, scc, plan_on(database, scc), log, can_partition).run();

  // Planning a closure builds its graph, which is much of its work.
  std::unique_ptr<ClosureOperator> closure;
  SccPlan plan;
  RuleLog::Entry& timed = log.entry(*recursive);
  log.time(timed, [&] { plan = plan_on(database, scc, &closure, can_partition); });
  if (plan.closure) return run_closure(database, scc, *plan.closure, *closure, log, timed);
  closure = nullptr;
  return SemiNaive(database, scc, std::move(plan), log, can_partition).run();
}

// The SCC's own bounds allow any id, as a run in pieces needs. Rounds can start with less, and widen.
Status run_with_few_ids(Database& database, const Scc& scc, RuleLog& log, const CanPartition& can_partition) {
  database.bound_made_ids();
  Status status;
  try {
    status = plan_and_run(database, with_bounds(database, scc), log, can_partition);
  } catch (const OutOfMemory&) {
    database.unbound_made_ids();
    throw;
  }
  database.unbound_made_ids();
  return status;
}

void tighten(Database& database, const Scc& scc) {
  std::vector<const IndexedRows*> members;
  members.reserve(scc.bounds.size());
  for (const auto& entry : scc.bounds) members.push_back(&database.relation(entry.first));
  const std::vector<RowBounds> measured = measured_bounds(database.backend(), members);
  for (std::size_t m = 0; const auto& entry : scc.bounds) {
    if (measured[m] != members[m]->bounds()) database.set(entry.first, measured[m], members[m]->shared_rows());
    ++m;
  }
}

}  // namespace

SccPlan plan_on(Database& database, const Scc& scc, std::unique_ptr<ClosureOperator>* closure,
                const CanPartition& can_partition) {
  const auto measure = [&](const Closure& found) -> std::optional<ClosureProfile> {
    if (closure == nullptr) return std::nullopt;
    *closure = prepare_closure(database.context(), found,
                               [&database](const RuleQuery& query) { return database.inputs(query); });
    return *closure ? std::optional((*closure)->profile()) : std::nullopt;
  };
  const auto bitmap_columns = [&](RelationId id) -> Columns {
    const Rows& rows = database.relation(id).rows();
    // A relation that is written out had better be made in order.
    const auto is_written = [&](const Directive& d) {
      return d.action == Directive::Action::Output && d.relation == scc.first();
    };
    if (!rows.is_bitmap() || rows.size() <= database.backend().model().joins.least_narrowed_rows ||
        std::ranges::any_of(database.program().schema.directives, is_written))
      return {};
    Columns columns = first_columns(database.relation(id).bounds().size());
    std::erase_if(columns, [&](std::uint32_t c) { return !rows.gives_bitmaps(database.backend(), c); });
    std::ranges::stable_partition(columns, [&](std::uint32_t c) { return c == rows.bitmap_column(); });
    return columns;
  };
  const SccStatistics statistics{[&](RelationId id) { return database.relation(id).size(); }, measure,
                                 [&] { return can_partition && can_partition(); }, bitmap_columns,
                                 [&](RelationId id) -> const RowBounds& { return database.relation(id).bounds(); }};
  return plan_scc(database.program(), scc, statistics, database.backend().model());
}

Status evaluate_scc(Database& database, const Scc& scc, RuleLog& log, const CanPartition& can_partition) {
  const std::optional<HostStep>& host = database.program().relations[scc.first()].host;
  if (!scc.stratum.recursive && host) {
    run_lone_host_step(database, scc.first(), *host, log);
    return {};
  }
  const bool has_facts = database.relation(scc.first()).size() != 0;
  const Status status = scc.stratum.recursive && makes_ids(scc) ? run_with_few_ids(database, scc, log, can_partition)
                                                                : plan_and_run(database, scc, log, can_partition);
  if (status.done()) tighten(database, scc);
  IndexedRows& first = database.relation(scc.first());
  if (status.done() && !has_facts && first.size() >= database.backend().model().tables.least_renumbered_rows &&
      mirrors_its_rows(database.program(), scc))
    first.set_edge_shape(EdgeShape::Symmetric);
  return status;
}

}  // namespace xlog
