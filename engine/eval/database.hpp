// A program's relations in one backend's memory.
#pragma once

#include <functional>
#include <set>

#include "engine/operators/context.hpp"
#include "engine/operators/functor/host_operator.hpp"
#include "engine/storage/relation.hpp"
#include "engine/storage/spill_store.hpp"
#include "planner/plan/closure.hpp"
#include "planner/plan/domains.hpp"

namespace xlog {

class KeptPlans;

// How a relation lies on the ranks of a cluster, where each holds only a share of its rows.
struct Spread {
  std::uint64_t rows = 0;         // Of all shares.
  std::uint32_t key = no_column;  // If set, a rank holds the rows whose key it owns.
  bool ordered = false;           // The shares are sorted, and follow each other.
};

// Input of which each rank of a cluster has read other rows. Both calls are collective.
struct InputShares {
  std::set<RelationId> relations;
  // The distinct values that the columns hold on any rank, so that all give them the same dense ids.
  std::function<StagedColumn(const std::vector<StagedColumn>&)> all_values;
  // This rank's share of the sorted rows, and how many all have.
  std::function<std::pair<Table, std::uint64_t>(Table)> sort;
};

class Database {
 public:
  // `rows` are each relation's input. They are released as they are loaded.
  Database(const Program& source, std::vector<std::vector<HostTable>> rows, Backend& backend, Dictionary& dictionary,
           const InputShares& shares = {});

  // Empty relations without dense ids, for a caller that sets their rows, whose values may then be any.
  Database(const Program& source, Backend& backend, Dictionary& dictionary);
  // Takes over the state of a database on the CPU. What does not fit the backend is spilled.
  Database(Database&& other, Backend& backend);

  // A database for other rules, that shares the `kept` relations with this one. Its other relations are empty, and
  // set() on one of the two leaves the other as it is. On another backend the kept relations are spilled.
  Database fork(const std::vector<RelationId>& kept) const;
  Database fork(const std::vector<RelationId>& kept, Backend& backend) const;
  // These add an empty relation to a fork.
  RelationId add_relation(Relation relation);
  RelationId add_like(RelationId model, RowBounds bounds);
  RelationId add_set(std::string name, std::size_t arity);
  // Shares a relation of a database on the same backend.
  void adopt(RelationId id, const Database& other, RelationId other_id) { slots_[id] = other.slots_[other_id]; }

  // The source program, with its rules rewritten for dense ids.
  const Program& program() const { return program_; }
  Context& context() { return *context_; }
  Backend& backend() const { return context_->backend(); }
  SpillStore& spills() const { return *spills_; }
  HostOperators& host_operators() const { return *host_; }
  const Dictionary& dictionary() const { return dictionary_; }
  // Set while a loop runs. A fork has none.
  KeptPlans* kept_plans() const { return kept_plans_; }
  void set_kept_plans(KeptPlans* plans) { kept_plans_ = plans; }

  // Host steps forget what they have seen, so that their SCCs can run again. `source` is as it was at the start.
  void restart_host_steps(const Program& source);

  StoredRelation& relation(RelationId id) { return *slots_[id].stored; }
  void set(RelationId id, RowBounds bounds, std::shared_ptr<const Rows> rows);
  // Whether all their rows are in the backend's memory.
  bool is_resident(const std::vector<RelationId>& ids) const;
  // Once for each place, from any thread.
  void warn(Location location, const std::string& message) const;
  // Gives dense ids to the computed values that the SCC reads, where no more of them can come, and rewrites the rules.
  // Returns the relations that hold them. `is_finished` says whether a relation's own SCC has run.
  std::set<RelationId> make_dense(const Scc& scc, const std::function<bool(RelationId)>& is_finished);

  // Keeps only the size.
  void release(RelationId id);
  // Over all ranks. Zero for a stream that has not been counted.
  std::uint64_t size(RelationId id) const;
  // The most rows that it had when the memory ran out.
  std::uint64_t reached(RelationId id) const { return slots_[id].reached; }
  void note_reached(RelationId id) { slots_[id].reached = std::max(reached(id), size(id)); }

  // Nothing if this rank has all of its rows, as it does after set().
  const std::optional<Spread>& spread(RelationId id) const { return slots_[id].spread; }
  void set_spread(RelationId id, Spread spread) { slots_[id].spread = spread; }

  // Brings the mirrors of records among them up to date.
  Inputs inputs(const RuleQuery& query);
  // Whether its bounds still hold its rows.
  bool update_mirror(RelationId id);
  // Gives a mirror bounds with room for more records.
  void loosen_mirror(RelationId id);
  // For a host step's results: the symbols or records that there are, with room for more.
  Bounds made_ids(Kind kind) const;
  // Keeps joins to those ids, so that rows pack tightly, or lets them make any.
  void bound_made_ids();
  void unbound_made_ids();

  // Runs the host step of `id` on rows of its source. The result may repeat rows.
  Table apply_host_step(RelationId id, const Rows& source);
  ColumnDomains domains_of(RelationId id) const { return domains_of(id, context_->domains()); }
  RowBounds decoded_bounds(RelationId id, RowBounds bounds) const;
  HostTable to_host(RelationId id, const Table& table) const;

 private:
  struct Slot {
    std::shared_ptr<StoredRelation> stored;
    std::optional<Spread> spread;
    std::uint64_t released_size = 0;
    std::uint64_t reached = 0;
    std::size_t mirrored = 0;  // Of the records with a mirror's number of fields.
  };

  Table choose_in_slices(RelationId id, RelationId from, const Rows& candidates);
  Database(const Database& model, std::shared_ptr<Context> context, std::shared_ptr<SpillStore> spills);

  std::shared_ptr<Context> context_on(Backend& backend) const;
  ColumnDomains domains_of(RelationId id, const std::vector<std::optional<Domain>>& domains) const;
  std::vector<std::optional<Domain>> choose_domains(const std::vector<std::vector<StagedTable>>& staged,
                                                    const InputShares& shares) const;
  bool make_dense(DomainId domain, double dense_share);
  using ConstantIds = std::map<std::pair<DomainId, Value>, Value>;
  ConstantIds ids_of_constants(const std::vector<std::optional<Domain>>& domains) const;
  void encode_rules(const std::vector<std::optional<Domain>>& domains, const ConstantIds& ids);

  Program program_;
  Dictionary& dictionary_;
  std::shared_ptr<SpillStore> spills_;
  std::shared_ptr<Context> context_;
  std::shared_ptr<Domains> domains_;
  std::shared_ptr<HostOperators> host_;
  std::vector<Slot> slots_;
  bool forges_ids_;
  KeptPlans* kept_plans_ = nullptr;
  std::set<DomainId> measured_domains_;
};

}  // namespace xlog
