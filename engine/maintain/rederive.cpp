#include "engine/maintain/rederive.hpp"

#include <algorithm>

#include "engine/eval/rule_runner.hpp"
#include "engine/maintain/stamps.hpp"
#include "engine/maintain/tight.hpp"
#include "engine/storage/table_ops.hpp"

namespace xlog::live {
namespace {

using Deltas = std::map<Slot, SharedRows>;
using Tasks = std::map<RelationId, std::vector<Task>>;  // By head.
using Tables = std::map<RelationId, Table>;

// The rows that slots have gained, and those that they have lost.
struct Sides {
  Deltas gained;
  Deltas lost;
};

template <class Visit>
void for_each_due(const Triggers& triggers, const Deltas& of_atoms, const Deltas& of_negations, const Visit& visit) {
  for (const bool negated : {false, true}) {
    for (const auto& [slot, rows] : negated ? of_negations : of_atoms) {
      for (auto [entry, end] = triggers.equal_range(slot); entry != end; ++entry) {
        if (entry->second.negated == negated) visit(entry->second, rows);
      }
    }
  }
}

void add_due(Tasks& tasks, const Triggers& triggers, const Deltas& of_atoms, const Deltas& of_negations,
             const View& view) {
  for_each_due(triggers, of_atoms, of_negations, [&](const DeltaRule& rule, const SharedRows& rows) {
    tasks[rule.head].push_back({rule.query, rows, &view});
  });
}

std::vector<Task> tasks_on(std::span<LayeredQuery* const> queries, const SharedRows& root, const View& view) {
  std::vector<Task> tasks;
  for (LayeredQuery* query : queries) tasks.push_back({query, root, &view});
  return tasks;
}

class Rederivation {
 public:
  Rederivation(const DeltaRules& rules, Joiner& joiner, Database& database, const View& before, const Changes& below,
               Value& last_stamp)
      : rules_(rules),
        joiner_(joiner),
        backend_(joiner.backend()),
        database_(database),
        before_(before),
        below_(below),
        last_stamp_(last_stamp) {}

  Changes run() {
    Sides sides;
    add_sides(sides, below_);
    if (rules_.sums) {
      regroup(rules_.members.begin()->first, sides);
    } else {
      derive(sides, doubt(sides));
    }
    if (rules_.has_stamps) drop_stamps();
    std::erase_if(own_, [](const auto& entry) { return entry.second.edit->size() == 0; });
    if (!rules_.checks.empty()) check_divisions(std::move(sides));
    return std::move(own_);
  }

 private:
  const MemberRules& member(RelationId id) const { return rules_.members.at(id); }

  void add_sides(Sides& sides, const Changes& changes) const {
    for (const auto& [slot, change] : changes) {
      if (!rules_.gaining.contains(slot) && !rules_.host_steps.contains(slot)) continue;
      if (change.edit->gained.count != 0) sides.gained[slot] = indexed(backend_, change.edit->gained);
      if (change.edit->lost.count != 0) sides.lost[slot] = indexed(backend_, change.edit->lost);
    }
  }

  SharedVersion current(Slot slot) const {
    const auto found = own_.find(slot);
    return found != own_.end() ? found->second.after : with_new_inputs_(slot);
  }

  // The tasks derive rows like those of the slot.
  Table collect(Slot slot, std::span<const Task> tasks) { return joiner_.collect(tasks, current(slot)->bounds()); }

  Table matches(RelationId id, const SharedRows& root, const View& view) {
    return collect(member(id).slot, tasks_on({&member(id).matches, 1}, root, view));
  }

  void apply(Slot slot, const Edit& edit) {
    if (edit.size() == 0) return;
    const SharedVersion after = current(slot)->edited(edit, joiner_.settings().flat_rows);
    Change& change = own_[slot];
    change = {after, change.edit ? change.edit->then(backend_, edit) : edit};
  }

  // Only its version follows each round. The net change is put together once, at the end.
  void apply_stamped(RelationId id, const Edit& edit) {
    own_[member(id).slot].after = current(member(id).slot)->edited(edit, joiner_.settings().flat_rows);
    stamped_edits_[id].push_back(edit);
  }

  Table all_stamped(RelationId id, Table Edit::*side) const {
    std::vector<Table> parts;
    for (const Edit& edit : stamped_edits_.at(id)) parts.push_back(edit.*side);
    return row_set(backend_, parts, current(member(id).slot)->bounds());
  }

  Edit replacing(const Table& old_rows, const Table& new_rows) const {
    return {difference(backend_, new_rows, old_rows), difference(backend_, old_rows, new_rows)};
  }

  void regroup(RelationId id, const Sides& sides) {
    Tasks tasks;
    add_due(tasks, rules_.losing, sides.lost, sides.gained, before_);
    add_due(tasks, rules_.gaining, sides.gained, sides.lost, now_);
    RowBounds usual = before_(id)->bounds();
    for (std::size_t c = 0; c < usual.size(); ++c) {
      if (member(id).aggregates[c] != Aggregate::None) usual[c] = {0, 0};
    }
    const SharedRows groups = indexed(backend_, joiner_.collect(tasks[id], usual));
    const Table old_rows = matches(id, groups, before_);
    apply(id, replacing(old_rows, takes_terms(id, sides)
                                      ? adjusted_sums(id, sides, groups, old_rows)
                                      : collect_new(id, tasks_on(member(id).rederivations, groups, now_))));
  }

  // Where two literals of a rule have changed, both would find a binding that has two changed rows.
  bool takes_terms(RelationId id, const Sides& sides) const {
    std::map<const Rule*, const LayeredQuery*> changed;
    bool is_one_each = !member(id).inhabited.empty();
    const auto note = [&](const DeltaRule& rule, const SharedRows& /*rows*/) {
      is_one_each = is_one_each && changed.try_emplace(rule.rule, rule.query).first->second == rule.query;
    };
    for (const Deltas* side : {&sides.gained, &sides.lost}) for_each_due(rules_.adding, *side, *side, note);
    return is_one_each;
  }

  // A sum of zero does not tell whether its group has lost every term.
  Table adjusted_sums(RelationId id, const Sides& sides, const SharedRows& groups, const Table& old_rows) {
    Tasks terms{{id, {{member(id).contributions, indexed(backend_, old_rows), &now_}}}};
    add_due(terms, rules_.subtracting, sides.lost, sides.gained, before_);
    add_due(terms, rules_.adding, sides.gained, sides.lost, now_);
    Table sums = collect_new(id, std::move(terms[id]));
    const Table inhabited = joiner_.collect(tasks_on(member(id).inhabited, groups, now_), groups->bounds());
    if (inhabited.count == sums.count) return sums;
    return matches(id, indexed(backend_, inhabited), [all = Version::of(backend_, sums)](Slot) { return all; });
  }

  // One step for all members, which a GPU takes in one launch.
  Tables collect_each(Tasks tasks, bool with_stamps, bool warns = false) {
    std::vector<Request> requests;
    for (auto& [id, due] : tasks)
      requests.push_back({std::move(due), current(with_stamps ? member(id).slot : id)->bounds()});
    joiner_.fulfil(requests);
    Tables tables;
    for (auto request = requests.begin(); const auto& entry : tasks) {
      if (warns && request->started_outside)
        database_.warn(database_.program().relations[entry.first].location,
                       "substr starts outside its string, and gives the empty string");
      if (const Table& rows = request++->rows; rows.count != 0) tables[entry.first] = rows;
    }
    return tables;
  }

  // For derivations that are in the new state, whose warnings an evaluation would give.
  Table collect_new(RelationId id, std::vector<Task> tasks) {
    const Tables tables = collect_each({{id, std::move(tasks)}}, false, true);
    return tables.empty() ? no_table(current(id)->bounds()) : tables.at(id);
  }

  // Of what the lost premises derived, the rows that the members still have and that may rest on them. A derivation of
  // a worse value supports nothing where derivations are tight.
  Tables suspects(Tasks losses, bool is_tight) {
    Tables found;
    Tasks lookups;
    for (const auto& [id, derived] : collect_each(std::move(losses), true)) {
      const bool is_set = member(id).aggregates.empty();
      if (rules_.has_stamps || !(is_set || is_tight)) {
        lookups[id] = {{member(id).matches, indexed(backend_, derived), &now_}};
      } else {
        const Table rows = is_set && !rules_.scc.stratum.recursive ? derived : joiner_.present(derived, current(id));
        if (rows.count != 0) found[id] = rows;
      }
    }
    found.merge(collect_each(std::move(lookups), true));
    return found;
  }

  // Removes the rows that it returns.
  Tables doubt(const Sides& sides) {
    // A row may be spared by a derivation that has a new premise from below, and must not outlive its other premises.
    bool spares_anew = false;
    for_each_due(rules_.gaining, sides.gained, sides.lost, [&](const auto&...) { spares_anew = rules_.has_stamps; });
    Tasks losses;
    add_due(losses, rules_.losing, sides.lost, sides.gained, before_);
    const bool is_tight =
        !losses.empty() && has_tight_derivations(database_.program(), rules_.scc, database_.context(), before_);
    while (!losses.empty()) {
      Tables suspected = suspects(std::exchange(losses, {}), is_tight);
      Tasks supports;
      for (const auto& [id, rows] : suspected)
        supports[id] = tasks_on(member(id).supports, indexed(backend_, rows), now_);
      const Tables spared = collect_each(std::move(supports), true);
      Deltas next;
      std::erase_if(suspected, [&](const auto& entry) {
        return spared.contains(entry.first) && spared.at(entry.first).count == entry.second.count;
      });
      in_lanes(backend_, suspected, [&](const auto& entry) {
        const auto& [id, all] = entry;
        const Table rows = spared.contains(id) ? difference(backend_, all, spared.at(id)) : all;
        const Edit edit{no_table(rows.layout->bounds()), rows};
        rules_.has_stamps ? apply_stamped(id, edit) : apply(id, edit);
        next[member(id).slot] = indexed(backend_, rows);
      });
      add_due(losses, rules_.losing, next, {}, before_);
      if (spares_anew) add_due(losses, rules_.losing, next, {}, with_new_inputs_);
    }
    Tables doubted;
    for (const auto& entry : rules_.members) {
      if (own_.contains(entry.second.slot))
        doubted[entry.first] =
            rules_.has_stamps ? all_stamped(entry.first, &Edit::lost) : own_.at(entry.first).edit->lost;
    }
    return doubted;
  }

  void derive(const Sides& sides, const Tables& doubted) {
    Tasks tasks;
    for (const auto& [id, rows] : doubted)
      tasks[id] = tasks_on(member(id).rederivations, indexed(backend_, rows), now_);
    add_due(tasks, rules_.gaining, sides.gained, sides.lost, now_);
    for (Deltas gained = sides.gained; !gained.empty() || !tasks.empty();) {
      Tables derived = collect_each(std::exchange(tasks, {}), false, true);
      for (const auto& [source, rows] : gained) {
        for (auto [entry, end] = rules_.host_steps.equal_range(source); entry != end; ++entry)
          derived[entry->second] = host_rows(entry->second, *rows);
      }
      gained = rules_.has_stamps ? add_stamped_rows(derived) : add_rows(derived);
      add_due(tasks, rules_.gaining, gained, {}, now_);
    }
  }

  Table host_rows(RelationId id, const IndexedRows& source) {
    const Table rows = sort_owned(backend_, database_.apply_host_step(id, source.rows()));
    return row_set(backend_, {&rows, 1}, current(id)->bounds());
  }

  Deltas add_rows(const Tables& derived) {
    Deltas gained;
    for (const auto& [id, rows] : derived) {
      if (rows.count == 0) continue;
      const Table added = member(id).aggregates.empty() ? add_absent(id, rows) : add_better(id, rows);
      if (added.count != 0) gained[id] = indexed(backend_, added);
    }
    return gained;
  }

  Deltas add_stamped_rows(const Tables& derived) {
    Tasks lookups;
    for (const auto& [id, rows] : derived) lookups[id] = {{member(id).unknown, indexed(backend_, rows), &now_}};
    const Tables unknown = collect_each(std::move(lookups), false);
    last_stamp_ = next_exact_stamp(last_stamp_);
    Deltas gained;
    in_lanes(backend_, unknown, [&](const auto& entry) {
      const auto& [id, rows] = entry;
      const RowBounds usual = current(member(id).slot)->bounds();
      apply_stamped(id, {with_stamp(backend_, rows, last_stamp_, usual), no_table(usual), true});
      gained[id] = indexed(backend_, rows);
    });
    return gained;
  }

  // These two return the rows that they have added.
  Table add_absent(RelationId id, const Table& derived) {
    Table added = joiner_.absent(derived, current(id));
    apply(id, {added, no_table(added.layout->bounds())});
    return added;
  }

  Table add_better(RelationId id, const Table& derived) {
    const SharedRows offered = indexed(backend_, derived);
    const Table old_rows = matches(id, offered, now_);
    const Task both[] = {{member(id).contributions, offered, &now_},
                         {member(id).contributions, indexed(backend_, old_rows), &now_}};
    const Edit edit = replacing(old_rows, old_rows.count == 0 ? derived : collect(id, both));
    apply(id, edit);
    return edit.gained;
  }

  // A row that was derived again has only changed its stamp.
  void drop_stamps() {
    in_lanes(backend_, stamped_edits_, [&](const auto& entry) {
      const RelationId id = entry.first;
      const Edit& edit =
          own_.at(member(id).slot).edit.emplace(all_stamped(id, &Edit::gained), all_stamped(id, &Edit::lost));
      apply(id, replacing(without_stamps(backend_, edit.lost), without_stamps(backend_, edit.gained)));
    });
  }

  void check_divisions(Sides sides) {
    add_sides(sides, own_);
    for_each_due(rules_.checks, sides.gained, sides.lost, [&](const DeltaRule& check, const SharedRows& rows) {
      const Task task{check.query, rows, &now_};
      if (joiner_.collect({&task, 1}, {}).count != 0) throw_division_by_zero(database_.program(), *check.rule);
    });
  }

  const DeltaRules& rules_;
  Joiner& joiner_;
  Backend& backend_;
  Database& database_;
  const View& before_;
  const Changes& below_;
  Value& last_stamp_;
  Changes own_;
  std::map<RelationId, std::vector<Edit>> stamped_edits_;
  const View with_new_inputs_ = [this](Slot slot) {
    const auto found = below_.find(slot);
    return found != below_.end() ? found->second.after : before_(slot);
  };
  const View now_ = [this](Slot slot) { return current(slot); };
};

// A few of its rows, to stand for a change.
SharedRows few_rows(Backend& backend, const Version& version) {
  constexpr std::size_t most = 8;
  const std::size_t arity = version.bounds().size();
  std::vector<Value> values = arity == 0 ? std::vector<Value>{} : version.base().rows().sample(backend);
  // A closure's compact rows give no sample, and any row of its shape serves as well.
  for (std::size_t c = values.empty() && version.size() != 0 ? 0 : arity; c < arity; ++c)
    values.push_back(version.bounds()[c].low);
  values.resize(std::min(values.size(), most * arity));
  if (values.empty()) return indexed(backend, no_table(version.bounds()));
  const HostTable rows = HostTable::from_rows(arity, values.size() / arity, values);
  return indexed(backend, row_set(backend, {&rows, 1}, version.bounds()));
}

}  // namespace

Changes maintain(const DeltaRules& rules, Joiner& joiner, Database& database, const View& before, const Changes& below,
                 Value& last_stamp) {
  return Rederivation(rules, joiner, database, before, below, last_stamp).run();
}

void prepare_maintenance(const DeltaRules& rules, Joiner& joiner, const View& view) {
  Deltas samples;
  const auto prepare = [&](LayeredQuery* query, Slot root) {
    SharedRows& rows = samples[root];
    if (!rows) rows = few_rows(joiner.backend(), *view(root));
    joiner.prepare({query, rows, &view});
  };
  for (const Triggers* triggers : {&rules.losing, &rules.gaining, &rules.adding, &rules.subtracting, &rules.checks}) {
    for (const auto& [slot, rule] : *triggers) prepare(rule.query, slot);
  }
  for (const auto& entry : rules.members) {
    const MemberRules& member = entry.second;
    for (LayeredQuery* query : member.supports) prepare(query, member.slot);
    for (LayeredQuery* query : member.rederivations) prepare(query, member.slot);
    for (LayeredQuery* query : member.inhabited) prepare(query, member.slot);
    if (member.matches != nullptr) prepare(member.matches, member.slot);
    if (member.unknown != nullptr) prepare(member.unknown, entry.first);
  }
}

}  // namespace xlog::live
