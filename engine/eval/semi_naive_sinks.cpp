// Between two stages, the members of a recursion may move into other sinks: wider ones, once their values outgrow the
// bounds, and hash sets, whose logs the long tail needs.
#include <algorithm>

#include "engine/eval/long_tail.hpp"
#include "engine/eval/semi_naive.hpp"

namespace xlog {

// The stage then runs again. A sink that widens loses its new rows, so no partial result may be taken for done.
void SemiNaive::allow_more_ids(const std::vector<Member*>& members) {
  status_ = {};
  database_.bound_made_ids();
  std::set<RelationId> changed(mirrors_.begin(), mirrors_.end());
  for (Member* member : members) {
    if (!member->relation.sink().takes_repeats()) member->relation.sink().discard();
    changed.insert(member->plan.id);
  }
  bounds_.emplace(database_, scc_);
  widen(std::move(changed));
}

// Into a new sink.
void SemiNaive::move_rows(Member& member) {
  SinkPlan plan = member.plan.sink;
  if (rows_until_matrices_) std::erase(plan.forms, Operator::DenseDelta);
  member.relation.widen(plan, [&](IndexedRows& rows) {
    keep(fill([&] { return insert_rows(database_.context(), rows, plan, member.relation.sink()); }));
  });
}

void SemiNaive::move_all_rows() {
  for (Member& member : members_) {
    if (status_.done()) move_rows(member);
    for (LoggedRule& rule : member.rules) rule.runner.forget_plans();
  }
}

void SemiNaive::widen(std::set<RelationId> changed) {
  bounds_->infer();
  for (const auto& [id, bounds] : bounds_->bounds()) {
    Member& member = *find(id);
    if (bounds == member.relation.bounds()) continue;
    changed.insert(id);
    set_bounds(member.plan.sink, bounds, backend_.model());
    move_rows(member);
  }
  const auto is_changed = [&](RelationId id) { return changed.contains(id); };
  for (Member& member : members_) {
    if (member.square) member.square->runner.forget_plans();
    for (auto* rules : {&member.rules, &member.erasers}) {
      for (LoggedRule& rule : *rules) {
        if (!is_changed(member.plan.id) && std::ranges::none_of(rule.runner.plan().whole.inputs, is_changed)) continue;
        rule.runner.forget_plans();
        for (RuleRunner& check : rule.checks) check.forget_plans();
      }
    }
  }
}

// The tail may stop anywhere, so its rows stay new and the deltas stay as they were: the next round publishes the
// former, and the one after goes on from all of them. Unless the tail was long, the next try waits longer.
void SemiNaive::try_long_tail() {
  patience_ *= 2;
  thin_rounds_ = 0;
  TailRules tail;
  for (Member& member : members_) {
    has_made_ids_ = has_made_ids_ || member.makes_ids;
    std::vector<RuleRunner*>& rules = tail[member.plan.id];
    for (LoggedRule& rule : member.rules) {
      if (rule.runner.recursive()) rules.push_back(&rule.runner);
    }
  }
  if (!suits_long_tail(tail)) return;
  if (!has_logs(database_, tail)) {
    // The next delta will be the end of its log.
    if (hash_matrices()) thin_rounds_ = patience_ /= 2;
    return;
  }
  TailEnd end;
  log_.time(members_[0].rules.back().entry, [&] { end = run_long_tail(database_, tail); });
  if (!keep(end.status)) return;

  if (end.rounds >= backend_.model().rounds.thin_rounds) patience_ = 1;
  round_ += end.rounds;
  chained_round_ = round_ + 1;
  for (Member& member : members_) {
    wake(member);
    std::vector<RuleLog::Entry*> entries;
    for (const RuleRunner* rule : tail[member.plan.id]) entries.push_back(&log_.entry(rule->rule()));
    log_.derived(entries, member.relation.sink().collected());
  }
  log_.end_round(round_);
}

// A bit matrix has no log. Its rows go back into a hash set, once the thin rounds have cost as much as that will.
bool SemiNaive::hash_matrices() {
  constexpr std::uint64_t spare_bytes_per_row = 256;
  std::uint64_t rows = 0;
  for (Member& member : members_) {
    if (!member.plan.sink.may_become(Operator::SparseDelta) || member.relation.sink().form() == Operator::SortedRuns)
      return false;
    rows += member.relation.size();
  }
  const CostModel& model = backend_.model();
  if (rows / patience_ > model.tables.small_rows / model.rounds.thin_rounds ||
      rows > backend_.available() / spare_bytes_per_row)
    return false;
  rows_until_matrices_ = rows;
  move_all_rows();
  return true;
}

// After a wide round. The rows move again once such rounds have paid for that.
void SemiNaive::allow_matrices() {
  *rows_until_matrices_ -= std::min(*rows_until_matrices_, gained_);
  if (*rows_until_matrices_ != 0) return;
  rows_until_matrices_.reset();
  move_all_rows();
}

}  // namespace xlog
