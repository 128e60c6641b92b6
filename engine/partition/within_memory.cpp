#include "engine/partition/within_memory.hpp"

#include <fmt/format.h>

#include <cmath>
#include <mutex>

#include "engine/partition/rewrites.hpp"
#include "engine/partition/slices.hpp"
#include "engine/partition/spilling.hpp"
#include "engine/partition/sweeps.hpp"
#include "engine/storage/spilled_rows.hpp"
#include "planner/plan/body_shape.hpp"

namespace xlog {
namespace {

class Fallbacks {
 public:
  Fallbacks(Database& database, const Scc& scc, const Uses& uses, Routing routing)
      : database_(database),
        backend_(database.backend()),
        program_(database.program()),
        scc_(scc),
        uses_(uses),
        routing_(routing),
        model_(backend_.model().partitions) {}

  // Whether an operator had better ask for memory than take a slow form. Any task may ask.
  bool can_partition() {
    const std::lock_guard lock(mutex_);
    if (!can_partition_)
      can_partition_ = is_divisible() && ((apart_ = partition_apart(program_, scc_)) || has_other_route());
    return *can_partition_;
  }

  bool is_divisible() const {
    return why_whole(program_, scc_) == nullptr && database_.spills().budget() >= model_.least_budget;
  }

  // Without a shortage, the SCC has not been tried whole.
  void run(std::optional<Shortage> shortage) {
    // A host step remembers what it has seen, so it cannot be tried twice.
    if (shortage && (has_host_step(program_, scc_.stratum) || reads_own_records(program_, scc_)))
      throw OutOfMemory(shortage->reason);
    while (shortage && spilling_helps(*shortage)) {
      shortage = attempt_whole(database_, scc_, routing_.rules, [&] { return can_partition(); });
      if (!shortage) return;
    }
    const bool asked = can_partition();
    if (is_divisible() && run_divided()) return;
    if (asked || !shortage) return run_undivided(database_, scc_, uses_, routing_);
    finish_on_host(database_, scc_, uses_, routing_, *shortage);
  }

 private:
  bool has_other_route() const {
    return scc_.stratum.recursive &&
           (database_.spills().is_open() || scc_.bounds.size() > 1 || find_closure(program_, scc_));
  }

  bool spilling_helps(const Shortage& shortage) {
    backend_.options().log(fmt::format("  too large to run whole: {}", shortage.reason));
    for (const RelationId id : scc_.inputs()) database_.relation(id).drop_indexes();
    const std::uint64_t before = backend_.available();
    clear_room(database_, scc_);
    const double gain = static_cast<double>(backend_.available() + 1) / static_cast<double>(before + 1);
    pieces_ = shortage.excess > 1 ? std::max(2.0, std::ceil(1.1 * shortage.excess / gain)) : 4;
    return gain >= std::max(1.25, shortage.excess);
  }

  bool run_divided() {
    if (!scc_.stratum.recursive) return run_divided_join();
    if (run_rewritten(linearized(database_, scc_))) return true;
    if (apart_) return run_apart(*apart_);
    if (model_.unfolds && run_unfolded()) return true;
    if (!database_.spills().is_open()) return false;
    if (run_rewritten(with_shared_terms(database_, scc_, [&](RelationId id) { return scc_.has(id); }))) return true;
    const std::optional<Partitioning> parts = partition_into_parts(database_, scc_);
    return parts && run_in_sweeps(database_, scc_, *parts, pieces_, routing_);
  }

  // Tries the member for which the memory ran out, and those that had grown most.
  bool run_unfolded() {
    const auto reached = [&](const auto& entry) { return database_.reached(entry.first); };
    const std::uint64_t most = reached(*std::ranges::max_element(scc_.bounds, {}, reached));
    const RuleLog::Entry* current = routing_.rules.current();
    for (const auto& entry : scc_.bounds) {
      const RelationId id = entry.first;
      if (reached(entry) != most && (current == nullptr || program_.relations[id].name != current->head)) continue;
      std::optional<Rewritten> rewritten = unfolded(database_, scc_, id);
      if (!rewritten) continue;
      routing_.note(database_, id, "unfolded", 1, "is not stored during the recursion, and is derived after it");
      return run_rewritten(std::move(rewritten));
    }
    return false;
  }

  // A join can scan one large atom. Any other must be cut down by the key, or else by a partition key of its own.
  bool run_divided_join() {
    if (apart_ && most_large_atoms_left(*apart_) < 2) return run_apart(*apart_);
    const RelationId id = scc_.bounds.begin()->first;
    const auto large = [&](RelationId input) { return is_large(database_, input); };
    const ReadCost cost = [&](RelationId input, std::uint32_t column) { return column == no_column && large(input); };
    const Partitioning by_rule_key = partition_by_cost(program_, scc_, {{id, no_column}}, {cost});
    if (scc_.rules.empty() || sums_floats(program_, id) || !database_.spills().is_open())
      return apart_ && run_apart(*apart_);
    if (most_large_atoms_left(by_rule_key) >= 2 && may_cut() &&
        run_rewritten(with_shared_terms(database_, scc_, large)))
      return true;
    spill_streams(by_rule_key);
    collect_in_slices(database_, scc_, by_rule_key, pieces_, routing_);
    run_within_memory(database_, {scc_.stratum, {}, scc_.bounds}, uses_, routing_);
    return true;
  }

  // The pairwise joins of a cyclic body may be far larger than its result, so they are the last resort. A slice that
  // does not fit a GPU can still finish on the CPU.
  bool may_cut() const {
    const auto is_cyclic = [&](const Rule& rule) { return body_shape(make_query(program_, rule)).cyclic; };
    return (backend_.is_host() && !model_.spills_on_host) || std::ranges::none_of(scc_.rules, is_cyclic);
  }

  std::ptrdiff_t most_large_atoms_left(const Partitioning& partitioning) const {
    std::ptrdiff_t most = 0;
    for (std::size_t r = 0; r < scc_.rules.size(); ++r) {
      const auto is_left = [&](const Atom& atom) {
        return is_large(database_, atom.relation) &&
               partition_column(program_, partitioning, atom, partitioning.rule_keys[r].term) == no_column;
      };
      most = std::max(most, std::ranges::count_if(scc_.rules[r].atoms, is_left));
    }
    return most;
  }

  bool run_apart(const Partitioning& partitioning) {
    spill_streams(partitioning);
    run_in_slices(database_, scc_, partitioning, pieces_, uses_, routing_);
    return true;
  }

  // A stream that is not cut down by its own key would be made whole for each slice.
  void spill_streams(const Partitioning& partitioning) {
    for (std::size_t r = 0; r < scc_.rules.size(); ++r) {
      for (const auto* atoms : {&scc_.rules[r].atoms, &scc_.rules[r].negations}) {
        for (const Atom& atom : *atoms) {
          const std::optional<std::uint32_t> key = stream_key(database_.relation(atom.relation).rows());
          if (key && *key != partition_column(program_, partitioning, atom, partitioning.rule_keys[r].term))
            try_to_spill(database_, atom.relation);
        }
      }
    }
  }

  bool run_rewritten(std::optional<Rewritten> rewritten) {
    if (!rewritten) return false;
    rewritten->run(database_, scc_, uses_, [routing = routing_](Database& database, const Scc& step, const Uses& uses) {
      run_within_memory(database, step, uses, routing);
    });
    return true;
  }

  Database& database_;
  Backend& backend_;
  const Program& program_;
  const Scc& scc_;
  const Uses& uses_;
  Routing routing_;
  const CostModel::Partitions& model_;
  std::optional<Partitioning> apart_;
  std::optional<bool> can_partition_;
  std::mutex mutex_;
  double pieces_ = static_cast<double>(model_.least_pieces);
};

}  // namespace

void run_within_memory(Database& database, const Scc& scc, const Uses& uses, Routing routing) {
  make_room(database, scc);
  Fallbacks fallbacks(database, scc, uses, routing);
  if (database.backend().model().partitions.least_pieces != 0 && fallbacks.is_divisible()) return fallbacks.run({});
  if (auto shortage = attempt_whole(database, scc, routing.rules, [&] { return fallbacks.can_partition(); }))
    fallbacks.run(std::move(shortage));
}

}  // namespace xlog
