#include "engine/eval/rule_log.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "engine/backend/accelerator.hpp"
#include "engine/backend/kernels/rows.hpp"
#include "engine/base/figures.hpp"
#include "engine/base/monitor.hpp"
#include "engine/storage/sink.hpp"
#include "planner/plan/scc.hpp"

namespace xlog {
namespace {

constexpr std::size_t most_series_entries = 512;

void coarsen(DeltaSeries& series) {
  std::vector<double> halved((series.rows.size() + 1) / 2);
  for (std::size_t i = 0; i < series.rows.size(); ++i) halved[i / 2] += series.rows[i];
  series.rows = std::move(halved);
  series.rounds_each *= 2;
}

// Rounds count from 0 here.
void spread_over_rounds(DeltaSeries& series, Range rounds, std::uint64_t rows) {
  while (rounds.end > most_series_entries * series.rounds_each) coarsen(series);
  series.rows.resize(divide_up(rounds.end, series.rounds_each));
  const double each = static_cast<double>(rows) / static_cast<double>(rounds.size());
  for (std::uint64_t at = rounds.begin; at < rounds.end;) {
    const std::uint64_t entry = at / series.rounds_each;
    const std::uint64_t next = std::min(rounds.end, (entry + 1) * series.rounds_each);
    series.rows[entry] += each * static_cast<double>(next - at);
    at = next;
  }
}

}  // namespace

RuleLog::RuleScope::RuleScope(RuleLog& log, std::span<Entry* const> entries, const Sink* out,
                              std::span<const double> shares)
    : log_(log),
      entries_(entries),
      shares_(shares),
      out_(log.profiles() ? out : nullptr),
      rows_before_(out_ != nullptr ? out_->collected() : 0),
      start_(Clock::now()) {
  Entry& first = *entries[0];
  const std::lock_guard lock(log.mutex_);
  log.current_ = &first;
  if (log.profiles()) log.backend_->take_least_available();
  if (log.accelerator_ == nullptr || log.backend_->is_host()) return;
  if (first.range_name.empty()) first.range_name = fmt::format("{}, line {}", first.head, first.line);
  log.accelerator_->begin_range(first.range_name.c_str());
}

// A sum that starts again loses what it had collected.
void RuleLog::RuleScope::finish() {
  finished_ = true;
  if (out_ != nullptr) log_.derived(entries_, std::max(out_->collected(), rows_before_) - rows_before_);
}

RuleLog::RuleScope::~RuleScope() {
  if (log_.accelerator_ != nullptr && !log_.backend_->is_host()) log_.accelerator_->end_range();
  const double unit = seconds_since(start_) / (shares_.empty() ? 1 : std::reduce(shares_.begin(), shares_.end()));
  const std::uint64_t least = log_.profiles() ? log_.backend_->take_least_available() : UINT64_MAX;
  const std::lock_guard lock(log_.mutex_);
  entries_[0]->unfinished = !finished_;
  if (!finished_) log_.stopped_ = entries_[0];
  for (std::size_t e = 0; e < entries_.size(); ++e) {
    Entry* entry = entries_[e];
    entry->seconds += shares_.empty() ? unit : unit * shares_[e];
    entry->peak_bytes = std::max(entry->peak_bytes, log_.budget_ - std::min(log_.budget_, least));
  }
}

RuleLog::StratumScope::StratumScope(RuleLog& log, const Database& database, const Stratum& stratum, std::size_t number,
                                    std::size_t count)
    : log_(log) {
  log.begin_stratum(database, stratum, number, count);
  if (log.accelerator_ != nullptr) log.accelerator_->begin_range(fmt::format("stratum {}", number).c_str());
}

RuleLog::StratumScope::~StratumScope() {
  if (log_.accelerator_ != nullptr) log_.accelerator_->end_range();
  if (log_.profiles()) log_.strata_.back().seconds += seconds_since(log_.stratum_start_);
}

void RuleLog::use(Backend& backend) {
  backend_ = &backend;
  budget_ = backend.available();
  options_->log(fmt::format("evaluating on the {}, with {} to spend", backend.name(), brief_bytes(budget_)));
}

bool RuleLog::profiles() const { return options_->profile; }

std::uint64_t RuleLog::device_bytes() const {
  return backend_->is_host() ? 0 : budget_ - std::min(budget_, backend_->available());
}

RuleLog::Entry& RuleLog::entry(Location location, const std::string& head, const std::string& instance) {
  const std::lock_guard lock(mutex_);
  const auto [found, is_new] = entries_.try_emplace({location, head});
  if (is_new) found->second = {{.line = location.line, .head = head, .location = location}, Operator::Host, instance};
  if (found->second.instance != instance) found->second.instance.clear();
  return found->second;
}

void RuleLog::begin_stratum(const Database& database, const Stratum& stratum, std::size_t number, std::size_t count) {
  const std::vector<RelationId> members = members_of(stratum);
  std::vector<std::string> names;
  names.reserve(members.size());
  for (const RelationId id : members) names.push_back(database.program().relations[id].name);
  const std::string subject = list_briefly(names, 3);
  options_->log(fmt::format("stratum {} of {}: {}", number, count, subject));
  if (options_->monitor != nullptr) {
    options_->monitor->update(
        [&](Activity& now) { now = {subject, number, count, 0, 0, 0, device_bytes(), 0, stratum.loop.has_value()}; });
  }
  stopped_ = nullptr;
  iterates_ = stratum.loop.has_value();
  const bool again = std::exchange(number_, number) == number;
  rounds_before_ = round_ = again && !iterates_ ? round_ : 0;
  new_rows_ = 0;
  stratum_start_ = Clock::now();
  if (again || !profiles()) return;
  StratumStatistics& entry = strata_.emplace_back(StratumStatistics{number, names});
  series_.clear();
  for (std::size_t i = 0; i < members.size() && stratum.recursive; ++i) {
    series_[members[i]].index = i;
    entry.deltas.push_back({names[i]});
  }
}

void RuleLog::finish_stratum(const Database& database, const Stratum& stratum) {
  std::uint64_t rows = 0;
  for (const RelationId id : members_of(stratum)) rows += database.size(id);
  if (profiles()) std::tie(strata_.back().finished, strata_.back().rows) = std::pair(true, rows);
  options_->log(fmt::format("  {} in {}{}", rows_text(rows), brief_seconds(seconds_since(stratum_start_)),
                            round_ == 0 ? ""
                                        : fmt::format(" and {} {}{}", with_commas(round_),
                                                      iterates_ ? "iteration" : "round", round_ == 1 ? "" : "s")));
}

void RuleLog::add_stratum(const Database& database, const Stratum& stratum, std::size_t number, std::size_t count,
                          double seconds) {
  time_stratum(database, stratum, number, count, [&] {
    stratum_start_ -= std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(seconds));
  });
}

void RuleLog::end_round(std::uint64_t round) {
  if (!iterates_) count_rounds({round_, rounds_before_ + round});
}

void RuleLog::count_rounds(Range rounds) {
  if (rounds.empty()) return;
  round_ = rounds.end;
  const std::uint64_t rows = std::exchange(new_rows_, 0);
  if (options_->monitor != nullptr) {
    options_->monitor->update([&](Activity& now) {
      now.round = round_;
      now.new_rows = rows / rounds.size();
      now.total_rows += rows;
      now.device_bytes = device_bytes();
      now.stratum_seconds = seconds_since(stratum_start_);
    });
  }
  if (!profiles()) return;
  strata_.back().rounds = round_;
  for (auto& [id, series] : series_) {
    if (series.waiting != 0)
      spread_over_rounds(strata_.back().deltas[series.index], rounds, std::exchange(series.waiting, 0));
  }
}

void RuleLog::derived(std::span<Entry* const> entries, std::uint64_t rows) const {
  if (entries.empty() || !profiles()) return;
  const std::lock_guard lock(mutex_);
  entries.back()->rows += rows;
  if (std::ranges::count(entries, entries.back()) == std::ssize(entries)) return;
  for (Entry* entry : entries) entry->rows_shared = true;
}

void RuleLog::note(Entry& entry, const char* backend, Operator op, std::uint64_t rounds) {
  const std::lock_guard lock(mutex_);
  entry.rounds = std::max(entry.rounds, rounds);
  if (op < entry.op) return;
  entry.op = op;
  entry.operator_name = name_of(op);
  entry.tuned = op == Operator::TunedWcoj;
  entry.backend = backend;
}

void RuleLog::holds(RelationId id, const StoredRelation& relation) {
  if (!profiles()) return;
  const std::lock_guard lock(mutex_);
  RelationMemory& most = memory_[id];
  most.row_bytes = std::max(most.row_bytes, relation.row_bytes());
  for (const auto& [order, bytes] : relation.index_bytes())
    most.index_bytes[order] = std::max(most.index_bytes[order], bytes);
}

void RuleLog::holds(Entry& entry, std::uint64_t bytes) {
  const std::lock_guard lock(mutex_);
  entry.held_bytes = std::max(entry.held_bytes, bytes);
}

// An entry that never ran has nothing to tell.
std::vector<RuleStatistics> RuleLog::statistics() const {
  std::vector<RuleStatistics> result;
  for (const auto& [key, entry] : entries_) {
    if (!entry.operator_name.empty() || entry.seconds != 0) result.push_back(entry);
  }
  return result;
}

}  // namespace xlog
