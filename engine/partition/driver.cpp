#include "engine/partition/driver.hpp"

#include <algorithm>
#include <chrono>
#include <map>

#include "engine/base/parallel.hpp"
#include "engine/eval/scc_bounds.hpp"
#include "engine/partition/best_values.hpp"
#include "engine/partition/cluster/ranks.hpp"
#include "engine/partition/faults.hpp"
#include "engine/partition/loop.hpp"
#include "engine/partition/slices.hpp"
#include "engine/partition/within_memory.hpp"
#include "engine/storage/closure_rows.hpp"
#include "engine/storage/partitioned_rows.hpp"

namespace xlog {
namespace {

Uses find_uses(const Program& program, const std::vector<Scc>& sccs) {
  constexpr std::size_t many = 2;
  std::vector<std::size_t> reads(program.relations.size());
  for (const Directive& directive : program.schema.directives) {
    const bool holds_size = program.relations[directive.relation].holds_size;
    if (directive.action == Directive::Action::Output || holds_size) reads[directive.relation] += many;
  }
  for (const Scc& scc : sccs) {
    const std::vector<RelationId> members = members_of(scc.stratum);
    const std::set<RelationId> inside(members.begin(), members.end());
    for (const RelationId read : read_by(program, scc))
      reads[read] += inside.contains(read) ? 0 : scc.stratum.recursive ? many : 1;
  }
  Uses uses;
  for (RelationId id = 0; id < reads.size(); ++id) {
    if (reads[id] < many) (reads[id] == 0 ? uses.only_counted : uses.read_once).insert(id);
  }
  return uses;
}

void run_bounded(Routing routing, Database& database, const Scc& scc, const Uses& uses) {
  if (std::optional<Rewritten> rewritten = with_best_values(database, scc))
    return rewritten->run(database, scc, uses, std::bind_front(run_bounded, routing));
  (database.backend().options().cluster != nullptr ? run_on_ranks : run_within_memory)(database, scc, uses, routing);
}

class Driver {
 public:
  Driver(Database& database, Progress& progress, Routing routing)
      : database_(database), program_(database.program()), progress_(progress), routing_(routing) {
    progress.finished.resize(sccs_.size());
    for (std::size_t s = 0; s < sccs_.size(); ++s) {
      numbers_.push_back(derives_rows(program_, sccs_[s]) ? ++numbered_ : 0);
      const std::vector<RelationId> members = members_of(sccs_[s].stratum);
      for (const RelationId id : members) makers_[id] = s;
      std::vector<RelationId>& used = used_.emplace_back(read_by(program_, sccs_[s]));
      used.insert(used.end(), members.begin(), members.end());
      for (const RelationId id : used) uses_left_[id] += progress.finished[s] ? 0 : 1;
      if (!progress.finished[s] && makes_ids(sccs_[s])) id_makers_left_.insert(s);
      if (!progress.finished[s] && uses_dictionary(sccs_[s])) dictionary_users_left_.insert(s);
    }
    for (const Directive& directive : program_.schema.directives) {
      if (directive.action != Directive::Action::Input) results_.insert(directive.relation);
    }
  }

  void run() {
    const std::vector<bool>& finished = progress_.finished;
    for (std::size_t first = 0; first < sccs_.size();) {
      if (finished[first]) {
        ++first;
      } else if (const std::vector<std::size_t> wave = next_wave(first); wave.size() > 1) {
        run_or_migrate(wave, [&] { run_together(wave); });
      } else {
        const std::size_t next = wave.empty() ? first : wave[0];
        run_or_migrate({next}, [&] { run_alone(next); });
      }
    }
  }

 private:
  bool is_ready(std::size_t s) const {
    return std::ranges::all_of(used_[s], [&](RelationId id) {
      return makers_[id] == s || makers_[id] == no_scc || progress_.finished[makers_[id]];
    });
  }

  // The SCCs to run next, at once. Host steps number what they make, so they keep their order and run alone, as soon as
  // they can. A recursion has tasks of its own. Nothing overtakes the check for a fault. Looking further ahead would
  // keep more relations alive.
  std::vector<std::size_t> next_wave(std::size_t first) const {
    constexpr std::size_t look_ahead = 256;
    std::vector<std::size_t> wave;
    bool host_step_waits = false;
    for (std::size_t s = first; runs_tasks_ && s < std::min(first + look_ahead, sccs_.size()); ++s) {
      if (progress_.finished[s]) continue;
      const Stratum& stratum = sccs_[s].stratum;
      if (program_.relations[sccs_[s].first()].fault) break;
      if (stratum.recursive ? has_host_step(program_, stratum)
                            : program_.relations[sccs_[s].first()].host.has_value()) {
        if (!std::exchange(host_step_waits, true) && is_ready(s)) return {s};
      } else if (!stratum.recursive && is_ready(s)) {
        // So does a join that makes ids, since their table may have to grow.
        if (makes_ids(sccs_[s])) return wave.empty() ? std::vector{s} : wave;
        wave.push_back(s);
      }
    }
    return wave;
  }

  // Ranks would have to agree on the ids, and a stream keeps the rules as they were.
  void make_dense(const std::vector<std::size_t>& next) {
    if (database_.backend().options().cluster != nullptr || !progress_.routes.empty()) return;
    const auto is_finished = [&](RelationId id) {
      return !program_.relations[id].mirrors_records && (makers_[id] == no_scc || progress_.finished[makers_[id]]);
    };
    for (const std::size_t reader : next) {
      const std::set<RelationId> changed = database_.make_dense(sccs_[reader], is_finished);
      if (changed.empty()) continue;
      std::vector<Scc*> stale;
      for (std::size_t s = 0; s < sccs_.size(); ++s) {
        if (!progress_.finished[s] &&
            std::ranges::any_of(used_[s], [&](RelationId id) { return changed.contains(id); }))
          stale.push_back(&sccs_[s]);
      }
      load_rules(program_, stale);
    }
  }

  void run_alone(std::size_t s) {
    const auto run = [&] { run_scc(database_, sccs_[s], uses_, routing_); };
    if (numbers_[s] != 0) routing_.rules.time_stratum(database_, sccs_[s].stratum, numbers_[s], numbered_, run);
    runs_tasks_ = runs_tasks_ && progress_.routes.empty() && database_.spills().parked_bytes() == 0;
    finish(s);
  }

  // After a shortage, all that is left runs alone.
  void run_together(const std::vector<std::size_t>& wave) {
    std::vector<Scc> bounded;
    bounded.reserve(wave.size());
    for (const std::size_t s : wave) bounded.push_back(numbers_[s] != 0 ? with_bounds(database_, sccs_[s]) : Scc{});
    std::vector<std::optional<double>> seconds(wave.size());
    run_tasks(wave.size(), true, [&](std::size_t w) {
      const auto start = std::chrono::steady_clock::now();
      if (numbers_[wave[w]] == 0 || !attempt_whole(database_, bounded[w], routing_.rules, [] { return true; }))
        seconds[w] = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    });
    for (std::size_t w = 0; w < wave.size(); ++w) {
      const std::size_t s = wave[w];
      runs_tasks_ = runs_tasks_ && seconds[w];
      if (!seconds[w]) continue;
      if (numbers_[s] != 0)
        routing_.rules.add_stratum(database_, sccs_[s].stratum, numbers_[s], numbered_, *seconds[w]);
      finish(s);
    }
  }

  void finish(std::size_t s) {
    progress_.finished[s] = true;
    if (id_makers_left_.erase(s) != 0 && id_makers_left_.empty()) database_.context().dictionary().free_tables();
    if (dictionary_users_left_.erase(s) != 0 && dictionary_users_left_.empty())
      database_.context().dictionary().clear();
    for (const RelationId id : used_[s]) {
      if (--uses_left_[id] != 0) continue;
      count_stream(database_, id);
      routing_.rules.holds(id, database_.relation(id));
      // After the last SCC, to free a result that is only counted would gain nothing.
      const bool stays = results_.contains(id) && (!uses_.only_counted.contains(id) || s + 1 == sccs_.size());
      stays ? database_.relation(id).drop_indexes() : database_.release(id);
    }
  }

  void run_or_migrate(const std::vector<std::size_t>& sccs, const std::function<void()>& run) {
    try {
      make_dense(sccs);
    } catch (const Interrupted&) {
      progress_.resumable = is_resumable({});
      throw;
    }
    std::map<RelationId, std::pair<RowBounds, std::shared_ptr<const Rows>>> facts;
    for (const std::size_t s : std::span(sccs).first(progress_.may_migrate ? sccs.size() : 0)) {
      for (const RelationId id : members_of(sccs_[s].stratum))
        facts[id] = {database_.relation(id).bounds(), database_.relation(id).shared_rows()};
    }
    try {
      database_.backend().poll();
      run();
    } catch (const Interrupted&) {
      // What a recursion of sets has published is as good as facts. Anything else begins its SCC again.
      const Stratum& stratum = sccs_[sccs[0]].stratum;
      const bool goes_on = only_grows(program_, stratum) && is_worth_moving(stratum);
      for (const auto& [id, start] : facts) {
        if (!goes_on || database_.size(id) == 0) database_.set(id, start.first, start.second);
      }
      progress_.resumable = is_resumable(stratum);
      throw;
    }
  }

  // A few wide rounds take the GPU less time than their rows take to travel.
  bool is_worth_moving(const Stratum& stratum) const {
    std::uint64_t rows = 0;
    for (const RelationId id : members_of(stratum)) rows += database_.size(id);
    return rows <= database_.backend().model().rounds.migrated_rows * (routing_.rules.rounds() + 8);
  }

  // A host step remembers what it has seen, and a closure is quicker to make again than to list.
  bool is_resumable(const Stratum& stratum) const {
    for (RelationId id = 0; id < program_.relations.size(); ++id) {
      const Rows& rows = database_.relation(id).rows();
      if (dynamic_cast<const ClosureRows*>(&rows) != nullptr || !rows.is_resident()) return false;
    }
    return !has_host_step(program_, stratum);
  }

  Database& database_;
  const Program& program_;
  Progress& progress_;
  Routing routing_;
  std::vector<Scc> sccs_ = sccs_of(program_);
  Uses uses_ = find_uses(program_, sccs_);
  std::vector<std::size_t> numbers_;  // As users see them, or zero for an SCC with nothing to do.
  std::size_t numbered_ = 0;
  std::set<RelationId> results_;
  std::set<std::size_t> id_makers_left_;
  std::set<std::size_t> dictionary_users_left_;
  static constexpr std::size_t no_scc = SIZE_MAX;
  std::vector<std::size_t> makers_ = std::vector(program_.relations.size(), no_scc);
  std::vector<std::vector<RelationId>> used_;  // By SCC: what it reads, and its members.
  std::vector<std::size_t> uses_left_ = std::vector<std::size_t>(program_.relations.size());
  bool runs_tasks_ = database_.backend().model().rounds.runs_tasks && thread_count() > 1 &&
                     database_.spills().parked_bytes() == 0;
};

}  // namespace

bool run_scc(Database& database, const Scc& scc, const Uses& uses, Routing routing) {
  const SccRunner run = std::bind_front(run_bounded, routing);
  if (scc.stratum.loop) {
    run_loop(database, scc, routing.rules, run);
    return true;
  }
  const Scc bounded = with_bounds(database, scc);
  database.program().relations[scc.first()].fault ? check_fault(database, bounded, run) : run(database, bounded, uses);
  return bounded.stratum.plain_rounds;
}

void run_program(Database& database, RuleLog& log, Progress& progress, const OpenBackend& open_cpu) {
  Driver(database, progress, {log, progress.routes, open_cpu}).run();
  database.context().dictionary().settle();
}

}  // namespace xlog
