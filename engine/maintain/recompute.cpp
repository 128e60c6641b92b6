#include "engine/maintain/recompute.hpp"

#include <algorithm>

#include "engine/eval/scc_bounds.hpp"
#include "engine/maintain/stamps.hpp"
#include "engine/partition/driver.hpp"

namespace xlog::live {

std::vector<RelationId> read_from_below(const Program& program, const Scc& scc) {
  std::vector<RelationId> read = read_by(program, scc);
  std::ranges::sort(read);
  read.erase(std::unique(read.begin(), read.end()), read.end());
  const std::vector<RelationId> members = members_of(scc.stratum);
  std::erase_if(read, [&](RelationId id) {
    return program.relations[id].mirrors_records || std::ranges::count(members, id) != 0;
  });
  return read;
}

SharedVersion facts_of(Backend& backend, const Relation& relation) {
  if (relation.facts.empty()) return Version::of(backend, RowBounds(relation.arity()));
  const HostTable rows =
      HostTable::from_rows(relation.arity(), relation.facts.size() / relation.arity(), relation.facts);
  return Version::of(backend, row_set(backend, {&rows, 1}, RowBounds(relation.arity())));
}

// Puts what an SCC starts from into the database, for as long as it lives. Without `rows`, only the bounds.
class Recomputer::Loan {
 public:
  Loan(Recomputer& owner, const Scc& scc)
      : program_(owner.program_),
        database_(owner.database_),
        inputs_(read_from_below(program_, scc)),
        members_(members_of(scc.stratum)) {}
  Loan(const Loan&) = delete;
  Loan& operator=(const Loan&) = delete;

  ~Loan() {
    for (const auto* ids : {&inputs_, &members_}) {
      for (const RelationId id : *ids) database_.set(id, RowBounds(program_.relations[id].arity()), no_rows());
    }
  }

  void lend(const View& view, bool with_rows) {
    const auto set = [&](RelationId id, const SharedVersion& version) {
      database_.set(id, version->bounds(), with_rows ? version->flattened()->base().shared_rows() : no_rows());
    };
    for (const RelationId id : inputs_) set(id, view(id));
    for (const RelationId id : members_)
      set(id, given_rows(view(input_slot(program_, id)), view(facts_slot(program_, id))));
  }

 private:
  SharedVersion given_rows(const SharedVersion& input, const SharedVersion& facts) const {
    if (input->size() == 0 || facts->size() == 0) return input->size() == 0 ? facts : input;
    Backend& backend = database_.backend();
    const auto table = [&](const SharedVersion& version) {
      return row_set(backend, version->flattened()->base().rows().tables(backend), version->bounds());
    };
    const Table rows = table(input);
    return Version::of(backend, united(backend, rows, difference(backend, table(facts), rows)));
  }

  const Program& program_;
  Database& database_;
  std::vector<RelationId> inputs_;
  std::vector<RelationId> members_;
};

Recomputer::Recomputer(const Program& program, Backend& backend, Dictionary& dictionary, const OpenBackend& open_cpu)
    : program_(program),
      database_(program, backend, dictionary),
      reports_(new Reports{{backend.options(), nullptr}}),
      open_cpu_(open_cpu) {
  reports_->log.use(backend);
}

SharedVersion Recomputer::mirror(RelationId id) {
  database_.update_mirror(id);
  return std::make_shared<Version>(SharedRows(SharedRows(), &database_.relation(id)));
}

void Recomputer::forget_mirrors() {
  for (RelationId id = 0; id < program_.relations.size(); ++id) {
    if (program_.relations[id].mirrors_records) database_.release(id);
  }
}

Recomputer::Result Recomputer::run(const Scc& scc, const View& view, std::size_t number, std::size_t count,
                                   bool stamps) {
  if (has_stale_steps_ && has_host_step(program_, scc.stratum)) {
    database_.restart_host_steps(program_);
    has_stale_steps_ = false;
  }
  Loan loan(*this, scc);
  loan.lend(view, true);
  Result result;
  constexpr std::uint64_t history_share = 16;
  const auto history = std::make_shared<DeltaHistory>(database_.backend().available() / history_share);
  reports_->routes.clear();
  reports_->log.on_delta = nullptr;
  // The log may outlast a failure, and must not keep the deltas then.
  if (stamps) {
    reports_->log.on_delta = [running = std::weak_ptr(history)](RelationId id, const Table& delta, bool chained) {
      if (const std::shared_ptr<DeltaHistory> alive = running.lock()) alive->add(id, delta, chained);
    };
  }
  if (derives_rows(program_, scc)) {
    reports_->log.time_stratum(database_, scc.stratum, number, count, [&] {
      result.depends_on_order = run_scc(database_, scc, {}, {reports_->log, reports_->routes, open_cpu_});
    });
  }
  database_.backend().wait();
  database_.backend().poll();
  for (const RelationId id : members_of(scc.stratum)) {
    const IndexedRows& rows = database_.relation(id);
    const auto both = std::make_shared<std::pair<std::shared_ptr<Reports>, std::shared_ptr<const Rows>>>(
        reports_, rows.shared_rows());
    result.members[id] = Version::of(database_.backend(), rows.bounds(), {both, both->second.get()});
  }
  if (!reports_->routes.empty()) history->forget();
  if (stamps) result.stamped = history->stamped(result.members);
  result.last_stamp = history->last_stamp();
  return result;
}

bool Recomputer::depends_on_order(const Scc& scc, const View& view) {
  Loan loan(*this, scc);
  loan.lend(view, false);
  return with_bounds(database_, scc).stratum.plain_rounds;
}

}  // namespace xlog::live
