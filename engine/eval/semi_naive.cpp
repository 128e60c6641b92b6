#include "engine/eval/semi_naive.hpp"

#include <algorithm>

#include "engine/eval/scc_bounds.hpp"
#include "engine/operators/join_batch.hpp"
#include "planner/ir/division_checks.hpp"

namespace xlog {

SemiNaive::Members::~Members() {
  for (const Member& member : *this) member.relation.abandon();
}

SemiNaive::SemiNaive(Database& database, const Scc& scc, SccPlan plan, RuleLog& log, CanPartition can_partition,
                     Watcher watcher)
    : database_(database),
      backend_(database.backend()),
      scc_(scc),
      plan_(std::move(plan)),
      log_(log),
      can_partition_(std::move(can_partition)),
      watcher_(std::move(watcher)),
      awake_(plan_.stages),
      mirrors_(growing_mirrors(database.program(), scc)),
      runs_tasks_(backend_.model().rounds.runs_tasks && thread_count() > 1 && !watcher_ &&
                  database.is_resident(scc.relations())) {
  if (scc.stratum.recursive) log_.restart_rounds();
  for (MemberPlan& member : plan_.members) add_member(member);
  link_rules();
  for (Member& member : members_) erase_subsumed(member);
}

void SemiNaive::add_member(MemberPlan& plan) {
  IndexedRows facts(backend_, database_.relation(plan.id).bounds(), database_.relation(plan.id).shared_rows());
  database_.set(plan.id, plan.sink.bounds, no_rows());
  Member& member = members_.emplace_back(Member{plan, database_.relation(plan.id)});
  plan.sink.has_one_query = plan.sink.has_one_query && facts.size() == 0 && !watcher_;
  member.relation.open(plan.sink, plan.is_searched, can_partition_);
  for (const auto& [plans, rules] :
       {std::pair{&plan.rules, &member.rules}, std::pair{&plan.erasers, &member.erasers}}) {
    for (const RulePlan& rule : *plans) {
      LoggedRule& added = rules->emplace_back(LoggedRule{{database_, rule}, log_.entry(*rule.whole.rule)});
      if (KeptPlans* kept = kept_plans()) added.runner.take_plan(*kept);
      if (!plan_.has_passing_states) continue;
      for (Rule& check : division_checks(*rule.whole.rule)) {
        check_plans_.push_back(plan_check(database_.program(), plan_, checks_.emplace_back(std::move(check))));
        added.checks.emplace_back(database_, check_plans_.back());
      }
    }
  }
  member.makes_ids = std::ranges::any_of(plan.rules, [](const RulePlan& rule) { return makes_ids(*rule.whole.rule); });
  // Rows that come from elsewhere need not be paths. And whoever keeps the deltas takes each for what the SCC's own
  // rules derive from earlier ones.
  if (plan.square && !watcher_ && !log_.on_delta)
    member.square.emplace(LoggedRule{{database_, *plan.square}, member.rules.back().entry});
  if (declaration(member).size_limit) limited_.push_back(&member);
  wake(member);
  if (facts.size() == 0) return;
  if (!scc_.stratum.recursive) {
    member.given.emplace(std::move(facts));
  } else if (keep(insert_rows(database_.context(), facts, plan.sink, member.relation.sink()))) {
    publish(member);
  }
}

// Facts have been published already, so every rule starts awake.
void SemiNaive::link_rules() {
  for (Member& member : members_) {
    for (std::size_t r = 0; r < member.rules.size(); ++r) {
      const RulePlan& rule = member.rules[r].runner.plan();
      member.woken_rules.insert(r);
      for (const std::size_t input : rule.recursive_inputs)
        find(rule.whole.inputs[input])->reading_rules.emplace_back(&member, r);
    }
  }
}

SemiNaive::Member* SemiNaive::find(RelationId id) {
  const auto found = std::ranges::lower_bound(members_, id, {}, [](const Member& member) { return member.plan.id; });
  return found != members_.end() && found->plan.id == id ? &*found : nullptr;
}

void SemiNaive::wake(Member& member) {
  if (!std::exchange(member.awake, true)) awake_[member.plan.stage].push_back(&member);
}

// Whether all is still well.
bool SemiNaive::keep(Status status) {
  if (status_.done()) status_ = status;
  return status_.done();
}

Status SemiNaive::run() {
  try {
    while (run_round() && scc_.stratum.recursive && !limit_reached()) {
    }
  } catch (const OutOfMemory&) {
    // Another route may follow, whose operators are the ones to tell.
    if (backend_.is_host() && !(can_partition_ && can_partition_())) note_operators();
    throw;
  } catch (const Error&) {
    note_operators();
    throw;
  }
  finish();
  return status_;
}

bool SemiNaive::run_round() {
  ++round_;
  gained_ = 0;
  for (std::size_t stage = 0; stage < awake_.size() && status_.done(); ++stage) {
    if (!awake_[stage].empty()) run_stage(std::exchange(awake_[stage], {}));
  }
  if (!status_.done()) return false;
  if (scc_.stratum.recursive) log_.end_round(round_);
  thin_rounds_ = gained_ <= backend_.model().rounds.thin_rows ? thin_rounds_ + 1 : 0;
  if (rows_until_matrices_ && thin_rounds_ == 0 && round_ != chained_round_) allow_matrices();
  if (plan_.may_take_long_tail && gained_ != 0 && thin_rounds_ >= patience_) try_long_tail();
  return gained_ != 0 && status_.done();
}

void SemiNaive::finish() {
  if (!status_.done()) return;
  note_operators();
  for (const Rule& rule : scc_.rules) {
    if (!plan_.has_passing_states) check_divisions(database_, rule);
  }
  for (Member& member : members_) {
    log_.holds(member.plan.id, member.relation);
    for (LoggedRule& rule : member.rules) {
      log_.holds(rule.entry, rule.runner.bytes());
      if (KeptPlans* kept = kept_plans()) rule.runner.leave_plan(*kept);
      if (rule.runner.started_substring_outside())
        database_.warn(rule.runner.rule().location, "substr starts outside its string, and gives the empty string");
    }
    member.rules.clear();
    member.square.reset();
    member.relation.close();
  }
}

void SemiNaive::offer(RelationId id, const Table& rows) {
  Member& member = *find(id);
  IndexedRows offered(backend_, rows.layout->bounds(), std::make_shared<TableRows>(rows));
  if (status_.done()) keep(insert_rows(database_.context(), offered, member.plan.sink, member.relation.sink()));
  wake(member);
}

void SemiNaive::restore(RelationId id, const Table& rows) {
  offer(id, rows);
  if (!status_.done()) return;
  database_.relation(id).publish();
  database_.relation(id).recent().replace(no_rows());
}

void SemiNaive::forget(RelationId id) {
  const Member& member = *find(id);
  member.relation.replace(no_rows());
  member.relation.open(member.plan.sink, member.plan.is_searched, can_partition_);
}

void SemiNaive::run_stage(std::vector<Member*> members) {
  // Host steps number what is new in the order in which they run.
  std::ranges::sort(members, {}, [](const Member* member) { return member->plan.id; });
  run_host_steps(members);
  derive_all(members);
  while (status_.code == Status::Code::NeedsIds) {
    allow_more_ids(members);
    if (status_.done()) derive_all(members);
  }
  for (Member* member : members) {
    member->awake = false;
    member->given.reset();
    has_made_ids_ = has_made_ids_ || member->makes_ids;
  }
  if (!status_.done()) return;
  publish(members);

  for (const Member* member : std::vector(members)) {
    if (member->relation.recent().size() == 0) continue;
    for (const std::size_t place : member->plan.readers) {
      Member& reader = members_[place];
      if (reader.plan.stage == member->plan.stage && !reader.erasers.empty() &&
          std::ranges::count(members, &reader) == 0)
        members.push_back(&reader);
    }
  }
  for (Member* member : members) erase_subsumed(*member);

  for (Member* member : members) {
    if (member->relation.recent().size() == 0) continue;
    gained_ += member->relation.recent().size();
    wake(*member);  // To retire this delta.
    for (const std::size_t reader : member->plan.readers) wake(members_[reader]);
  }
}

// They run before the stage's rules, since a layout can widen only while no sink has new rows.
void SemiNaive::run_host_steps(const std::vector<Member*>& members) {
  bool ran = std::exchange(has_made_ids_, false) && !mirrors_.empty();
  if (ran) database_.context().dictionary().settle();
  std::set<RelationId> changed;
  const auto outgrown = [&](RelationId id, const RowBounds& bounds) {
    if (!bounds_) bounds_.emplace(database_, scc_);
    bounds_->widen(id, bounds);
    changed.insert(id);
  };
  for (Member* member : members) {
    const std::optional<HostStep>& step = declaration(*member).host;
    if (!step || (round_ > 1 && !scc_.has(step->source))) continue;
    StoredRelation& source = database_.relation(step->source);
    const Rows& rows = round_ == 1 ? source.rows() : source.recent().rows();
    if (rows.size() == 0) continue;
    Table table;
    log_.time(log_.entry(*step), [&] { table = database_.apply_host_step(member->plan.id, rows); });
    member->given.emplace(backend_, table.layout->bounds(), std::make_shared<TableRows>(table));
    ran = true;
    if (!holds(member->relation.bounds(), table.layout->bounds())) outgrown(member->plan.id, table.layout->bounds());
  }
  for (const RelationId id : std::span(mirrors_).first(ran ? mirrors_.size() : 0)) {
    const RowBounds before = database_.relation(id).bounds();
    if (!database_.update_mirror(id)) database_.loosen_mirror(id);
    if (database_.relation(id).bounds() != before) outgrown(id, {});
  }
  if (!changed.empty()) widen(std::move(changed));
}

// On the CPU the members are parallel tasks. On a GPU the small joins of all of them share one launch.
void SemiNaive::derive_all(std::vector<Member*> members) {
  const CostModel& model = backend_.model();
  for (Member* member : members)
    std::erase_if(member->woken_rules, [&](std::size_t r) { return !member->rules[r].runner.has_delta(); });
  if (model.rounds.batches_stages && (scc_.stratum.recursive || members[0]->rules.size() > 1))
    return static_cast<void>(keep(derive_together(members)));
  std::erase_if(members, [&](const Member* member) { return !has_work(*member); });
  // A round on whole relations reads the sinks of those that lose rows, and purges them.
  const bool parallel = runs_tasks_ && (round_ > whole_round_ || !plan_.loses_rows);
  if (parallel && round_ > whole_round_) prepare_rules(members);
  const auto derive_one = [&](std::size_t m) {
    Member& member = *members[m];
    const bool batches =
        runs_tasks_ && scc_.stratum.recursive && member.rules.size() >= model.joins.least_batched_rules;
    member.status = batches ? derive_together({&members[m], 1}) : fill([&] { return derive(member, nullptr); });
  };
  // The table of ids grows only while no other join runs.
  const auto makers = std::ranges::stable_partition(members, std::logical_not{}, &Member::makes_ids);
  const std::size_t others = members.size() - makers.size();
  run_tasks(others, parallel, derive_one);
  for (std::size_t m = others; m < members.size(); ++m) derive_one(m);
  for (const Member* member : members) keep(member->status);
}

// A member also wakes only to retire its delta.
bool SemiNaive::has_work(const Member& member) const {
  return round_ <= whole_round_ || member.given || member.square || !member.woken_rules.empty();
}

// The rules of one member take turns at its sink. Their plans and indexes need not wait for that.
void SemiNaive::prepare_rules(const std::vector<Member*>& members) {
  std::vector<std::pair<LoggedRule*, const Sink*>> due;
  for (Member* member : members) {
    for (const std::size_t r : member->woken_rules) due.emplace_back(&member->rules[r], &member->relation.sink());
  }
  if (due.size() <= members.size()) return;
  run_tasks(due.size(), true, [&](std::size_t r) {
    log_.time(due[r].first->entry, [&] { due[r].first->runner.prepare_deltas(round_, *due[r].second); });
  });
}

Status SemiNaive::derive_together(std::span<Member* const> members) {
  Batch batch{JoinBatch(database_.context())};
  Status status;
  for (Member* member : members) {
    if (status.done()) status = fill([&] { return derive(*member, &batch); });
  }
  if (!status.done() || batch.entries.empty()) return status;

  const auto collected = [&] {
    std::uint64_t rows = 0;
    for (const Member* member : members) rows += log_.profiles() ? member->relation.sink().collected() : 0;
    return rows;
  };
  const std::uint64_t before = collected();
  log_.time_together(batch.entries, batch.joins.work(), [&] { status = batch.joins.run(); });
  log_.derived(batch.entries, collected() - before);
  if (status.code != Status::Code::OverLimit) return status;

  status = {};
  for (Member* member : members) {
    if (status.done() && member->relation.sink().takes_repeats())
      status = fill([&] { return derive(*member, nullptr); });
  }
  return status;
}

// A sum that outgrows its table starts again, so the given rows are inserted with the rest.
Status SemiNaive::derive(Member& member, Batch* batch) {
  Sink& sink = member.relation.sink();
  JoinBatch* joins = batch != nullptr ? &batch->joins : nullptr;
  const auto note_batched = [&](RuleLog::Entry& entry) {
    if (batch != nullptr) batch->entries.resize(joins->size(), &entry);
  };
  Status status;
  if (const std::optional<HostStep>& step = declaration(member).host; member.given && step) {
    RuleLog::Entry& entry = log_.entry(*step);
    log_.time(
        entry, [&] { status = insert_rows(database_.context(), *member.given, member.plan.sink, sink, joins); }, &sink);
    note_batched(entry);
  } else if (member.given) {
    status = insert_rows(database_.context(), *member.given, member.plan.sink, sink);
  }
  if (member.square && member.relation.size() > backend_.model().rounds.most_squared_rows) {
    member.square.reset();
    member.rules.back().first_round = round_;
  }
  const auto run = [&](std::size_t r) {
    const bool is_squared = member.square && r + 1 == member.rules.size();
    if (status.done()) status = run_rule(is_squared ? *member.square : member.rules[r], sink, joins);
    note_batched(member.rules[r].entry);
  };
  if (round_ <= whole_round_ || member.plan.square) {
    for (std::size_t r = 0; r < member.rules.size(); ++r) run(r);
  } else {
    std::ranges::for_each(member.woken_rules, run);
  }
  return status;
}

Status SemiNaive::run_rule(LoggedRule& rule, Sink& out, JoinBatch* batch) {
  const bool whole = round_ <= whole_round_ || round_ == rule.first_round;
  Status status;
  if (!whole && !rule.runner.has_delta()) return status;
  const auto run = [&] {
    for (RuleRunner& check : rule.checks) {
      const std::unique_ptr<Sink> found =
          make_sink(backend_, plan_sink(check.plan().whole.query, {}, backend_.model()));
      status = whole ? check.run_whole(*found) : check.run_deltas(round_, *found);
      XLOG_ASSERT(status.done());
      if (found->publish().rows != 0) throw_division_by_zero(database_.program(), rule.runner.rule());
    }
    status = whole ? rule.runner.run_whole(out, batch) : rule.runner.run_deltas(round_, out, batch);
  };
  log_.time(rule.entry, run, &out);
  return status;
}

// Bit matrices count their new rows, for which a GPU should be asked only once.
void SemiNaive::publish(const std::vector<Member*>& members) {
  std::vector<Counting*> countings;
  for (Member* member : members) {
    if (Counting* counting = member->relation.sink().begin_publish()) countings.push_back(counting);
  }
  if (!countings.empty()) backend_.count_each(countings);
  for (Member* member : members) publish(*member);
}

void SemiNaive::publish(Member& member) {
  const Delta delta = member.relation.publish();
  if (delta.rows != 0) {
    for (const auto& [reader, rule] : member.reading_rules) reader->woken_rules.insert(rule);
  }
  if (scc_.stratum.recursive) log_.published(member.plan.id, delta.rows);
  if (log_.on_delta && delta.rows != 0) log_.on_delta(member.plan.id, delta.table, round_ == chained_round_);
  if (watcher_ && delta.rows != 0) watcher_(member.plan.id, delta.table);
}

void SemiNaive::erase_subsumed(Member& member) {
  if (member.erasers.empty() || member.relation.size() == 0) return;
  const std::unique_ptr<Sink> found = make_sink(backend_, member.plan.sink);
  for (LoggedRule& rule : member.erasers) keep(run_rule(rule, *found, nullptr));
  if (const Delta subsumed = found->publish(); subsumed.rows != 0) member.relation.erase(subsumed.table);
}

bool SemiNaive::limit_reached() const {
  return std::ranges::any_of(
      limited_, [&](const Member* member) { return member->relation.size() >= declaration(*member).size_limit; });
}

void SemiNaive::note_operators() {
  for (const Member& member : members_) {
    if (const auto& host = declaration(member).host) log_.note(log_.entry(*host), "cpu", Operator::Host, round_);
    for (const auto* rules : {&member.rules, &member.erasers}) {
      for (const LoggedRule& rule : *rules) {
        const RuleRunner& runner = rule.runner;
        const Operator op = runner.plan().op.value_or(runner.recursive() ? member.relation.sink().form() : runner.op());
        log_.note(rule.entry, backend_.name(), op, runner.recursive() ? round_ : 1);
      }
    }
  }
}

}  // namespace xlog
