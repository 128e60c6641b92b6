#include "engine/partition/loop.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "engine/eval/kept_plans.hpp"
#include "engine/eval/scc_bounds.hpp"
#include "engine/operators/functor/host_operator.hpp"
#include "engine/partition/cluster/cluster.hpp"
#include "engine/partition/host_rows.hpp"
#include "engine/partition/slices.hpp"
#include "engine/storage/partition_rows.hpp"
#include "engine/storage/spilled_rows.hpp"
#include "engine/storage/transfer.hpp"
#include "planner/rewrite/recursion/counter.hpp"

namespace xlog {
namespace {

// A relation's rows, apart from the database.
struct Contents {
  RowBounds bounds;
  std::shared_ptr<const Rows> rows;
  std::optional<Spread> spread;

  Contents(Database& database, RelationId id)
      : bounds(database.relation(id).bounds()),
        rows(database.relation(id).shared_rows()),
        spread(database.spread(id)) {}

  void put(Database& database, RelationId id) const {
    database.set(id, bounds, rows);
    if (spread) database.set_spread(id, *spread);
  }
};

// A stream holds on to its inputs, and so would one iteration after another.
void store_stream(Database& database, RelationId id) {
  IndexedRows& relation = database.relation(id);
  if (!stream_key(relation.rows())) return;
  Backend& backend = database.backend();
  relation.rehouse(database.spills().is_open() ? spill_relation(database.spills(), backend, relation)
                                               : rows_of(backend, relation.rows().tables(backend)));
}

// Small tables are joined as they come, so that there are few, and a row is seldom copied.
std::shared_ptr<const Rows> appended(Backend& backend, const Rows& before, const Rows& added, const RowBounds& bounds) {
  std::vector<Table> parts = before.tables(backend);
  added.scan(backend, [&](const Table& table) {
    parts.push_back(expand_bitmaps(backend, table));
    for (; parts.size() > 1 &&
           parts.end()[-2].count < std::min(2 * parts.back().count, backend.model().tables.small_rows);
         parts.pop_back())
      parts.end()[-2] = gather_tables(backend, std::span(parts).last(2), make_layout(bounds));
  });
  return rows_of(backend, parts);
}

// The history lies in the database all along, so that it can be spilled like any other relation. Each rank keeps a
// share.
void extend_history(Database& database, RelationId id, RelationId source) {
  Backend& backend = database.backend();
  const IndexedRows& before = database.relation(id);
  const IndexedRows& added = database.relation(source);
  const Cluster* cluster = backend.options().cluster;
  const Spread spread{database.size(id) + database.size(source)};
  RowBounds bounds = before.bounds();
  widen(bounds, added.bounds());
  std::shared_ptr<const Rows> rows = before.shared_rows();
  if (cluster == nullptr || cluster->is_first() || database.spread(source)) {
    if (database.is_resident({id, source})) {
      rows = appended(backend, before.rows(), added.rows(), bounds);
    } else {
      const std::shared_ptr<SpilledRows> all = spill_relation(database.spills(), backend, before);
      all->add(*spill_relation(database.spills(), backend, added));
      rows = all;
    }
  }
  database.set(id, std::move(bounds), std::move(rows));
  if (cluster != nullptr) database.set_spread(id, spread);
}

Value greatest_iteration(Kind kind, int word_size) {
  if (word_size == 64) return ~Value{0};
  return kind == Kind::Signed ? from_signed(INT32_MAX) : UINT32_MAX;
}

class Loop {
 public:
  Loop(Database& database, const Scc& loop, RuleLog& log, const SccRunner& run)
      : database_(database),
        program_(database.program()),
        loop_(loop),
        log_(log),
        run_(run),
        counter_(*loop.stratum.loop),
        last_(greatest_iteration(program_.kind(counter_, 0), program_.schema.word_size)),
        done_after_(loop.body.size()) {
    std::map<RelationId, std::size_t> last_use;
    for (std::size_t s = 0; s < loop.body.size(); ++s) {
      for (const RelationId id : members_of(loop.body[s].stratum)) {
        const std::optional<LoopPart>& part = program_.relations[id].loop;
        if (part && id != counter_) fed_by_.emplace(part->source, id);
        if (part && part->role == LoopPart::Role::History) continue;
        facts_.try_emplace(id, database, id);
        last_use[id] = s;
      }
      if (program_.relations[loop.body[s].first()].loop) continue;
      for (const RelationId id : read_by(program_, loop.body[s])) {
        if (facts_.contains(id)) last_use[id] = s;
      }
    }
    for (const auto& [id, s] : last_use) done_after_[s].push_back(id);
    announce(true);
  }
  Loop(const Loop&) = delete;
  Loop& operator=(const Loop&) = delete;
  ~Loop() { announce(false); }

  void run() {
    for (const std::vector<Value>& step : host_rows(database_, program_.relations[counter_].loop->source))
      agenda_[step[0]];
    while (!agenda_.empty()) {
      database_.backend().poll();
      now_ = agenda_.begin()->first;
      for (const auto& [id, earlier] : agenda_.begin()->second) earlier.put(database_, id);
      agenda_.erase(agenda_.begin());
      for (std::size_t s = 0; s < loop_.body.size(); ++s) {
        if (!program_.relations[loop_.body[s].first()].loop) run_step(loop_.body[s]);
        for (const RelationId id : done_after_[s]) facts_.at(id).put(database_, id);
      }
      plans_.end_iteration();
      log_.end_iteration();
    }
    for (const auto& [entry, runs] : runs_) entry->rounds = std::max(entry->rounds, runs.count);
  }

 private:
  struct Runs {
    std::uint64_t count = 0;
    Value latest = 0;
  };

  void announce(bool runs) {
    database_.set_kept_plans(runs ? &plans_ : nullptr);
    for (const RelationId id : inputs_) {
      if (!facts_.contains(id)) database_.relation(id).set_outlasts_loop(runs);
    }
  }

  void run_step(const Scc& step) {
    const std::vector<RelationId> members = members_of(step.stratum);
    for (const RelationId id : members) database_.host_operators().forget(id);
    if (Scc scc = as_it_runs_now(step);
        !scc.rules.empty() || program_.relations[step.first()].host || database_.size(step.first()) != 0) {
      if (std::ranges::count(read_by(program_, scc), counter_) != 0) fill_counter();
      count_runs(scc);
      run_(database_, with_bounds(database_, std::move(scc)), {});
    }
    for (const RelationId id : members) {
      if (!step.stratum.recursive) log_.published(id, database_.size(id));
      if (database_.size(id) != 0) hand_on(id);
    }
  }

  // A recursion keeps the rules that cannot match, since its routes take it to be strongly connected.
  Scc as_it_runs_now(const Scc& step) const {
    const auto is_empty = [&](const Atom& atom) {
      const bool is_filled_later = atom.relation == counter_ || program_.relations[atom.relation].mirrors_records;
      return !is_filled_later && database_.size(atom.relation) == 0;
    };
    Scc scc{step.stratum};
    for (const Rule& rule : step.rules) {
      std::optional<Rule> fixed = lowering::at_iteration(program_, rule, counter_, now_);
      if (step.stratum.recursive) {
        scc.rules.push_back(std::move(fixed).value_or(rule));
      } else if (fixed && std::ranges::none_of(fixed->atoms, is_empty)) {
        scc.rules.push_back(std::move(*fixed));
      }
    }
    return scc;
  }

  void fill_counter() {
    if (database_.size(counter_) != 0) return;
    const Table table = upload_rows(database_.backend(), HostTable::from_rows(1, 1, {&now_, 1}));
    database_.set(counter_, table.layout->bounds(), std::make_shared<TableRows>(table));
  }

  void count_runs(const Scc& scc) {
    for (const Rule& rule : scc.rules) {
      Runs& runs = runs_[&log_.entry(rule)];
      if (runs.count == 0 || runs.latest != now_) runs = {runs.count + 1, now_};
    }
  }

  void hand_on(RelationId id) {
    for (auto [reader, end] = fed_by_.equal_range(id); reader != end; ++reader) {
      store_stream(database_, id);
      const LoopPart& part = *program_.relations[reader->second].loop;
      if (part.role == LoopPart::Role::History) {
        extend_history(database_, reader->second, id);
      } else if (part.distance <= last_ - now_) {
        agenda_[now_ + part.distance].try_emplace(reader->second, database_, id);
      }
    }
  }

  Database& database_;
  const Program& program_;
  const Scc& loop_;
  RuleLog& log_;
  const SccRunner& run_;
  RelationId counter_;
  Value last_;
  Value now_ = 0;
  std::map<Value, std::map<RelationId, Contents>> agenda_;  // The iterations to come, with their Earlier relations.
  std::multimap<RelationId, RelationId> fed_by_;            // The Earlier and History relations, by their source.
  std::map<RelationId, Contents> facts_;                    // What each relation holds when an iteration begins.
  std::vector<std::vector<RelationId>> done_after_;         // By step: those that no later one reads.
  std::map<RuleLog::Entry*, Runs> runs_;
  std::vector<RelationId> inputs_ = loop_.inputs();
  KeptPlans plans_;
};

}  // namespace

void run_loop(Database& database, const Scc& loop, RuleLog& log, const SccRunner& run) {
  Loop(database, loop, log, run).run();
}

}  // namespace xlog
