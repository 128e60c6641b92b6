#include "engine/live/answering.hpp"

#include <algorithm>

#include "engine/eval/rule_runner.hpp"
#include "engine/maintain/maintainable.hpp"
#include "planner/ir/division_checks.hpp"

namespace xlog::live {
namespace {

class Answerer {
 public:
  Answerer(const Program& program, Resident& resident, Dictionary& dictionary)
      : program_(program),
        resident_(resident),
        dictionary_(dictionary),
        backend_(resident.joiner().backend()),
        versions_(slot_count(program)) {}

  void give(RelationId id, SharedVersion rows) { versions_[input_slot(program_, id)] = std::move(rows); }

  std::vector<SharedVersion> run(Answering how) {
    const std::vector<Scc> sccs = sccs_of(program_);
    for (const Scc& scc : sccs) {
      const RelationId id = scc.first();
      const Relation& relation = program_.relations[id];
      if (!derives_rows(program_, scc) && relation.facts.empty()) {
        versions_[id] = rows(input_slot(program_, id));
      } else if (how == Answering::ByIndexes && !scc.stratum.recursive && !relation.host &&
                 why_recomputed(program_, scc) == nullptr) {
        versions_[id] = join(scc);
      } else {
        for (const auto& [member, version] :
             recomputer().run(scc, view_, &scc - sccs.data() + 1, sccs.size(), false).members)
          versions_[member] = version;
      }
    }
    versions_.resize(program_.relations.size());
    return std::move(versions_);
  }

 private:
  Recomputer& recomputer() {
    if (!recomputer_) recomputer_.emplace(program_, backend_, dictionary_, resident_.open_cpu());
    return *recomputer_;
  }

  SharedVersion rows(Slot slot) {
    const RelationId id = slot % program_.relations.size();
    const Relation& relation = program_.relations[id];
    if (slot == id && relation.mirrors_records) return recomputer().mirror(id);
    if (!versions_[slot])
      versions_[slot] = slot == facts_slot(program_, id) ? facts_of(backend_, relation)
                                                         : Version::of(backend_, RowBounds(relation.arity()));
    return versions_[slot];
  }

  // A join scans its first atom whole. With one empty row before it, an atom with constants is searched instead.
  Task task_for(std::pair<Query, std::vector<Slot>> rule) {
    auto& [query, slots] = rule;
    const bool has_key = std::ranges::any_of(query.atoms, [&](const Atom& atom) {
      return std::ranges::any_of(atom.terms, &Term::is_constant) &&
             !resident_.is_bulky(*rows(rule.second[atom.relation]));
    });
    if (has_key) add_root(query, slots, {});
    return {&queries_.emplace_back(std::move(query), std::move(slots)),
            has_key ? indexed(backend_, resident_.context().unit()) : nullptr, &view_};
  }

  SharedVersion join(const Scc& scc) {
    const RelationId id = scc.first();
    Joiner& joiner = resident_.joiner();
    std::vector<Task> tasks;
    if (!program_.relations[id].facts.empty())
      tasks.push_back(task_for(copying_from(program_, id, facts_slot(program_, id))));
    for (const Rule& rule : scc.rules) {
      tasks.push_back(task_for(slotted_query(program_, rule)));
      for (const Rule& check : division_checks(rule)) {
        const Task task = task_for(slotted_query(program_, check, false));
        if (joiner.collect({&task, 1}, {}).count != 0) throw_division_by_zero(program_, rule);
      }
    }
    return Version::of(backend_, joiner.collect(tasks, RowBounds(program_.relations[id].arity())));
  }

  const Program& program_;
  Resident& resident_;
  Dictionary& dictionary_;
  Backend& backend_;
  std::vector<SharedVersion> versions_;  // By slot.
  const View view_ = [this](Slot slot) { return rows(slot); };
  std::optional<Recomputer> recomputer_;
  std::deque<LayeredQuery> queries_;
};

}  // namespace

std::vector<SharedVersion> answer(const Program& program, Answering how,
                                  const std::function<SharedVersion(const Directive&)>& input_rows, Resident& resident,
                                  Dictionary& dictionary) {
  Answerer answerer(program, resident, dictionary);
  for (const Directive& directive : program.schema.directives) {
    if (directive.action == Directive::Action::Input) answerer.give(directive.relation, input_rows(directive));
  }
  std::vector<SharedVersion> rows = answerer.run(how);
  resident.adopt_copies();
  return rows;
}

}  // namespace xlog::live
