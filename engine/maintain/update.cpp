// The updates of a Resident.
#include <fmt/format.h>

#include <algorithm>

#include "engine/maintain/resident.hpp"

namespace xlog::live {

Draft Resident::draft(const std::map<RelationId, Edit>& requested) {
  try {
    try {
      return try_draft(requested, true);
    } catch (const OutOfMemory& lack) {
      backend_.options().log(fmt::format("{}, so the update starts again without indexes", lack.what()));
      drop_indexes();
      return try_draft(requested, false);
    }
  } catch (...) {
    recomputer_.forget_mirrors();
    throw;
  }
}

Draft Resident::try_draft(const std::map<RelationId, Edit>& requested, bool maintains) {
  Draft draft;
  Changes& changes = draft.changes;
  const Changes none;
  const std::uint64_t launches = backend_.launches();
  const std::uint64_t waits = backend_.waits();
  backend_.poll();
  recomputer_.restart();
  for (const auto& [id, rows] : requested) {
    const Edit edit{joiner_.absent(rows.gained, input(id)),
                    joiner_.present(difference(backend_, rows.lost, rows.gained), input(id))};
    if (edit.size() != 0) changes[input_slot(program_, id)] = {input(id)->edited(edit, settings_.flat_rows), edit};
  }
  const auto merge_layers = [&](Slot slot) {
    const auto found = changes.find(slot);
    if (found != changes.end() && found->second.after->layered_rows() != 0 && room_in_layers(*found->second.after) == 0)
      found->second.after = found->second.after->flattened();
  };
  for (const auto& entry : requested) merge_layers(input_slot(program_, entry.first));
  if (changes.empty()) return draft;

  for (Part& part : parts_) {
    bool is_reached = part.counts;
    bool is_swept = false;
    for (const Slot slot : part.reads) {
      const auto found = changes.find(slot);
      if (found == changes.end()) continue;
      is_reached = true;
      is_swept = is_swept || is_sweeping(found->second);
    }
    if (!is_reached) continue;
    if (part.is_input) {
      changes[part.members[0]] = changes.at(part.reads[0]);
      continue;
    }
    const bool tries = maintains && !is_swept && obstacle(part, view_with(changes)) == nullptr &&
                       obstacle(part, view_with(none)) == nullptr;
    if (tries && try_to_maintain(part, draft)) {
      ++draft.statistics.maintained;
      for (const RelationId id : part.members) {
        merge_layers(id);
        merge_layers(stamps_slot(program_, id));
      }
    } else {
      ++draft.statistics.recomputed;
      replace(part, draft, maintains && !is_swept);
    }
  }
  backend_.wait();
  backend_.poll();
  draft.statistics.launches = backend_.launches() - launches;
  draft.statistics.waits = backend_.waits() - waits;
  return draft;
}

bool Resident::is_sweeping(const Change& change) const {
  if (!change.edit) return true;
  const std::uint64_t rows = change.edit->size();
  return rows > settings_.least_sweeping_rows &&
         static_cast<double>(rows) > settings_.sweeping_share * static_cast<double>(change.after->size());
}

std::uint64_t Resident::room_in_layers(const Version& version) const {
  const auto share = static_cast<std::uint64_t>(settings_.layered_share * static_cast<double>(version.base().size()));
  return std::max({settings_.flat_rows, share, version.layered_rows()}) - version.layered_rows();
}

Allowance Resident::allowance(const Part& part, bool is_trusted) const {
  const double most = settings_.time_share * part.seconds;
  const double wasted = settings_.wasted_share * part.seconds;
  const double seconds = std::max(settings_.least_seconds,
                                  std::clamp(wasted - part.comparing_seconds.value_or(wasted / 2), most / 2, most));
  if (!is_trusted) return {seconds, settings_.spared_share * seconds};
  return {seconds, seconds, settings_.indexing_share * part.seconds, part.seconds};
}

bool Resident::try_to_maintain(Part& part, Draft& draft) {
  const auto aggregates = [&](RelationId id) { return !program_.relations[id].aggregates.empty(); };
  if (part.scc.stratum.recursive && std::ranges::any_of(part.members, aggregates) &&
      recomputer_.depends_on_order(part.scc, view_with(draft.changes)))
    return false;

  std::uint64_t gained = 0;
  bool only_gains = true;
  for (const Slot slot : part.reads) {
    const auto found = draft.changes.find(slot);
    if (found == draft.changes.end()) continue;
    gained += found->second.edit->gained.count;
    only_gains = only_gains && found->second.edit->lost.count == 0;
  }
  Streak& streak = part.streaks[only_gains ? 0 : 1];
  if (streak.rests != 0) {
    --streak.rests;
    return false;
  }

  const Changes none;
  const std::uint64_t trusted_rows = part.trusted_rows.value_or(settings_.trusted_rows);
  Deadline deadline(backend_, allowance(part, only_gains && gained <= trusted_rows));
  joiner_.set_deadline(&deadline);
  const std::unique_ptr<Joiner, void (*)(Joiner*)> timed(&joiner_,
                                                         [](Joiner* joiner) { joiner->set_deadline(nullptr); });
  try {
    deadline.invest([&] { sort_bases(part); });
    draft.changes.merge(
        maintain(*part.rules, joiner_, recomputer_.database(), view_with(none), draft.changes, part.last_stamp));
    streak.losses = 0;
    if (only_gains) part.trusted_rows = std::max(trusted_rows, 2 * gained);
    return true;
  } catch (const Interrupted&) {
    recomputer_.forget_mirrors();
    ++draft.statistics.given_up;
    if (only_gains && gained <= trusted_rows) part.trusted_rows = trusted_rows / 2;
    if (++streak.losses >= settings_.losses_before_rest) streak.rests = std::min(streak.losses, settings_.most_rests);
    backend_.options().log(fmt::format("maintaining {} takes too long", program_.relations[part.members[0]].name));
    return false;
  }
}

// Comparing costs a search for each row. It pays where later strata can then be maintained or left alone, and where the
// old base can stay with its indexes.
void Resident::replace(Part& part, Draft& draft, bool compares) {
  const Recomputer::Result result = recompute(part, draft.changes);
  const auto start = std::chrono::steady_clock::now();
  draft.depends_on_order[&part - parts_.data()] = result.depends_on_order;
  for (const auto& [id, rows] : result.stamped) draft.changes[stamps_slot(program_, id)] = {rows};
  if (compares && backend_.model().rounds.batches_stages) keep_stamped_bases(part, result.stamped, draft);
  for (const auto& [id, after] : result.members) {
    const SharedVersion& before = versions_[id];
    const bool is_bulk = is_bulky(*before) || is_bulky(*after);
    const bool is_small = std::max(before->size(), after->size()) <= settings_.least_sweeping_rows;
    const bool is_searched = read_.contains(id) || (part.rules && !part.rules->has_stamps);
    if (!listed_.contains(id) && (is_bulk || !(is_small || (compares && is_searched)))) {
      draft.changes[id] = {after};
      continue;
    }
    const Edit edit = joiner_.compare(before, after).value();
    if (edit.size() == 0) continue;
    const bool keeps_base =
        !is_bulk && before->base().size() > settings_.flat_rows && edit.size() <= room_in_layers(*before);
    draft.changes[id] = {keeps_base ? before->edited(edit, settings_.flat_rows) : after, edit};
  }
  if (compares)
    part.comparing_seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

// On a GPU, maintenance needs more time than the building of their indexes leaves it, so a stratum that lost those each
// time that it is given up could never be maintained again. After a small change, most rows have the stamps that they
// had.
void Resident::keep_stamped_bases(const Part& part, const std::map<RelationId, SharedVersion>& stamped, Draft& draft) {
  const Deadline deadline(backend_, {std::max(settings_.least_seconds, settings_.comparing_share * part.seconds)});
  try {
    for (const auto& [id, after] : stamped) {
      const SharedVersion& before = versions_[stamps_slot(program_, id)];
      if (before->base().size() <= settings_.flat_rows || before->base().index_bytes().empty()) continue;
      after->sort_base();
      const std::optional<Edit> edit = joiner_.compare(before, after, room_in_layers(*before));
      if (!edit) continue;
      draft.changes[stamps_slot(program_, id)] = {before->edited(*edit, settings_.flat_rows)};
      backend_.options().log(fmt::format("{} keeps its indexes", program_.relations[id].name));
    }
  } catch (const Interrupted&) {
    backend_.options().log(fmt::format("comparing {} takes too long", program_.relations[part.members[0]].name));
  }
}

void Resident::commit(Draft draft) noexcept {
  for (auto& [slot, change] : draft.changes) versions_[slot] = std::move(change.after);
  for (const auto& [part, depends] : draft.depends_on_order) parts_[part].depends_on_order = depends;
  adopt_copies();
}

}  // namespace xlog::live
