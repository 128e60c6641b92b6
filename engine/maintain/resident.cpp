// Loading. The updates are in update.cpp.
#include "engine/maintain/resident.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "engine/maintain/maintainable.hpp"
#include "engine/storage/partition_rows.hpp"
#include "planner/ir/print.hpp"

namespace xlog::live {
namespace {

Program for_maintenance(Program program) {
  project_negations(program);
  return program;
}

// All that decides the SCC's rows beside what it reads. Two programs with one dictionary spell it alike.
std::string definition_of(const Program& program, const Scc& scc) {
  std::string text = scc.stratum.plain_rounds ? "plain\n" : "";
  for (const RelationId id : members_of(scc.stratum)) {
    const Relation& relation = program.relations[id];
    text += fmt::format("{} {} {} {}\n", relation.name, relation.size_limit.value_or(0), relation.facts.size(),
                        relation.host ? to_string(program, *relation.host) : "");
    if (const std::optional<LoopPart>& part = relation.loop)
      text += fmt::format("{} {}\n", program.relations[part->source].name, part->distance);
    for (const Aggregate aggregate : relation.aggregates) text += std::to_string(static_cast<int>(aggregate));
  }
  for (const Rule& rule : scc.rules) text += to_string(program, rule) + "\n";
  return text;
}

}  // namespace

Resident::Resident(Program program, std::set<RelationId> listed, Backend& backend, Dictionary& dictionary,
                   const OpenBackend& open_cpu, const Maintenance& settings)
    : program_(for_maintenance(std::move(program))),
      listed_(std::move(listed)),
      backend_(backend),
      open_cpu_(open_cpu),
      settings_(settings),
      recomputer_(program_, backend, dictionary, open_cpu),
      joiner_(context(), settings_),
      versions_(slot_count(program_)) {
  std::set<Slot> given;
  for (const Directive& directive : program_.schema.directives) {
    if (directive.action == Directive::Action::Input) given.insert(input_slot(program_, directive.relation));
  }
  for (RelationId id = 0; id < program_.relations.size(); ++id) {
    const Relation& relation = program_.relations[id];
    versions_[id] = versions_[input_slot(program_, id)] = versions_[stamps_slot(program_, id)] =
        Version::of(backend, RowBounds(relation.arity()));
    versions_[facts_slot(program_, id)] = relation.facts.empty() ? versions_[id] : facts_of(backend, relation);
    if (!relation.facts.empty()) given.insert(facts_slot(program_, id));
  }
  for (Scc& scc : sccs_of(program_)) parts_.push_back({std::move(scc)});
  for (Part& part : parts_) {
    part.members = members_of(part.scc.stratum);
    part.reads = read_from_below(program_, part.scc);
    for (const RelationId id : part.members) {
      if (given.contains(input_slot(program_, id))) part.reads.push_back(input_slot(program_, id));
    }
    read_.insert(part.reads.begin(), part.reads.end());
    const bool derives = derives_rows(program_, part.scc);
    part.number = derives ? ++numbered_ : 0;
    part.is_input = !derives && !given.contains(facts_slot(program_, part.members[0]));
    part.counts = uses_counter(program_, part.scc);
    if (!part.is_input && why_recomputed(program_, part.scc) == nullptr)
      part.rules = std::make_unique<DeltaRules>(program_, part.scc, given);
  }
}

View Resident::view_with(const Changes& changes) {
  return [this, &changes](Slot slot) {
    if (const auto found = changes.find(slot); found != changes.end()) return found->second.after;
    return slot < program_.relations.size() && program_.relations[slot].mirrors_records ? recomputer_.mirror(slot)
                                                                                        : versions_[slot];
  };
}

Recomputer::Result Resident::recompute(Part& part, const Changes& below) {
  const auto start = std::chrono::steady_clock::now();
  Recomputer::Result result =
      recomputer_.run(part.scc, view_with(below), part.number, numbered_, part.rules && part.rules->has_stamps);
  part.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  part.last_stamp = std::max(part.last_stamp, result.last_stamp);
  return result;
}

void Resident::load(const std::map<RelationId, SharedVersion>& inputs, const Resident* earlier) {
  for (const auto& [id, rows] : inputs) versions_[input_slot(program_, id)] = rows;
  std::map<std::string, const Part*> earlier_parts;
  if (earlier != nullptr) {
    for (const Part& part : earlier->parts_) earlier_parts[definition_of(earlier->program_, part.scc)] = &part;
  }
  for (Part& part : parts_) {
    if (part.is_input) {
      versions_[part.members[0]] = input(part.members[0]);
    } else if (earlier == nullptr || !take_over(part, *earlier, earlier_parts)) {
      const Recomputer::Result result = recompute(part, {});
      part.depends_on_order = result.depends_on_order;
      for (const auto& [id, rows] : result.members) versions_[id] = rows;
      for (const auto& [id, rows] : result.stamped) versions_[stamps_slot(program_, id)] = rows;
    }
  }
  // Indexes come last, since the evaluation has more need of the memory.
  try {
    for (Part& part : parts_) prepare(part);
  } catch (const OutOfMemory&) {
    drop_indexes();
  }
  adopt_copies();
}

bool Resident::take_over(Part& part, const Resident& earlier, const std::map<std::string, const Part*>& parts) {
  const auto found = parts.find(definition_of(program_, part.scc));
  if (found == parts.end() || part.counts) return false;
  const Part& same = *found->second;
  const auto rows_read = [](const Resident& resident, const Part& reader) {
    std::set<SharedVersion> rows;
    for (const Slot slot : reader.reads) rows.insert(resident.versions_[slot]);
    return rows;
  };
  if (rows_read(*this, part) != rows_read(earlier, same)) return false;
  for (std::size_t m = 0; m < part.members.size(); ++m) {
    if (program_.relations[part.members[m]].facts != earlier.program_.relations[same.members[m]].facts) return false;
    // Such rows may be made by the earlier program's rules as they are read.
    if (!earlier.versions_[same.members[m]]->base().rows().is_resident()) return false;
  }
  for (std::size_t m = 0; m < part.members.size(); ++m) {
    versions_[part.members[m]] = earlier.versions_[same.members[m]];
    versions_[stamps_slot(program_, part.members[m])] =
        earlier.versions_[stamps_slot(earlier.program_, same.members[m])];
  }
  part.seconds = same.seconds;
  part.last_stamp = same.last_stamp;
  part.depends_on_order = same.depends_on_order;
  return true;
}

void Resident::prepare(Part& part) {
  const Changes none;
  const View view = view_with(none);
  if (part.is_input || obstacle(part, view) != nullptr) return;
  sort_bases(part);
  prepare_maintenance(*part.rules, joiner_, view);
}

void Resident::sort_bases(const Part& part) {
  for (const auto& entry : part.rules->members) versions_[entry.second.slot]->sort_base();
}

bool Resident::is_bulky(const Version& version) {
  constexpr double most_share = 1.0 / 16;
  const Rows& rows = version.base().rows();
  if (!rows.is_resident()) return true;
  if (rows.compact() && !rows.is_bitmap() && rows.size() > backend_.model().joins.least_narrowed_rows) return true;
  return plain_bytes(version.base()) > most_share * static_cast<double>(recomputer_.database().spills().budget());
}

const char* Resident::obstacle(const Part& part, const View& view) {
  if (!part.rules) return why_recomputed(program_, part.scc);
  if (part.depends_on_order) return "its result may depend on the order of the rounds";
  const auto bulky = [&](Slot slot) { return is_bulky(*view(slot)); };
  const bool is_large = std::ranges::any_of(part.members, bulky) || std::ranges::any_of(part.reads, bulky);
  return is_large ? "indexes of its relations would take too much memory" : nullptr;
}

std::vector<std::pair<RelationId, const char*>> Resident::recomputed_strata() {
  std::vector<std::pair<RelationId, const char*>> strata;
  const Changes none;
  for (const Part& part : parts_) {
    if (const char* reason = part.is_input ? nullptr : obstacle(part, view_with(none)))
      strata.emplace_back(part.members[0], reason);
  }
  return strata;
}

void Resident::drop_indexes() {
  for (const SharedVersion& version : versions_) version->base().drop_indexes();
  recomputer_.forget_mirrors();
}

void Resident::adopt_copies() noexcept {
  for (SharedVersion& version : versions_) {
    if (SharedVersion copy = version->kept_copy()) version = std::move(copy);
  }
}

}  // namespace xlog::live
