#include "engine/eval/strata.hpp"

#include <set>

#include "engine/eval/closure_stratum.hpp"
#include "engine/eval/fixpoint.hpp"
#include "engine/eval/rule_runner.hpp"
#include "engine/eval/stratum_bounds.hpp"

namespace xlog {
namespace {

class StrataRun {
 public:
  StrataRun(Database& database, RuleLog& log)
      : database_(database), program_(database.program()), log_(log), rules_(rules_by_head(program_)) {
    for (const Stratum& unit : units_of(program_)) {
      units_.push_back(eagerly_staged(unit));
      numbers_.push_back(derives_rows(program_, unit, rules_) ? ++numbered_ : 0);
    }
  }

  void run(Progress& progress) {
    const std::vector<std::vector<RelationId>> last_read = last_reads();
    std::vector<bool> written(program_.relations.size());
    for (const Directive& directive : program_.schema.directives) {
      if (directive.action != Directive::Action::Input) written[directive.relation] = true;
    }
    for (std::size_t& unit = progress.units; unit < units_.size(); ++unit) {
      std::map<RelationId, std::pair<RowBounds, std::shared_ptr<const Rows>>> facts;
      for (const RelationId id : members_of(units_[unit])) {
        if (progress.may_hand_over) facts[id] = {database_.relation(id).bounds(), database_.relation(id).shared_rows()};
      }
      try {
        database_.backend().poll();
        if (numbers_[unit] != 0)
          log_.time_stratum(database_, units_[unit], numbers_[unit], numbered_, [&] { run_unit(units_[unit]); });
      } catch (const Handover&) {
        // What a recursion of sets has published is as good as facts. Anything else begins its stratum again.
        for (const auto& [id, start] : facts) {
          if (!only_grows(units_[unit]) || database_.size(id) == 0) database_.set(id, start.first, start.second);
        }
        progress.resumable = is_resumable(units_[unit]);
        throw;
      }
      for (const RelationId id : last_read[unit])
        written[id] ? database_.relation(id).drop_indexes() : database_.release(id);
    }
  }

 private:
  bool only_grows(const Stratum& unit) const {
    const auto is_set = [&](RelationId id) {
      return program_.relations[id].folds.empty() && !program_.relations[id].host;
    };
    return unit.recursive && !unit.plain_rounds && std::ranges::all_of(members_of(unit), is_set);
  }

  // A host step remembers what it has seen, and a closure is quicker to make again than to spell out.
  bool is_resumable(const Stratum& unit) const {
    for (RelationId id = 0; id < program_.relations.size(); ++id) {
      const Rows& rows = database_.relation(id).rows();
      if (rows.compact() && !rows.worded()) return false;
    }
    return std::ranges::none_of(members_of(unit),
                                [&](RelationId id) { return program_.relations[id].host.has_value(); });
  }

  std::vector<RelationId> read_by(RelationId id) const {
    std::vector<RelationId> read;
    if (program_.relations[id].host) read.push_back(program_.relations[id].host->source);
    for (const Rule* rule : rules_[id]) {
      for (const Atom& atom : rule->atoms) read.push_back(atom.relation);
      for (const Atom& atom : rule->negations) read.push_back(atom.relation);
    }
    return read;
  }

  // Where order cannot matter, each relation is a stage of its own, after as many of those that it reads as the cycles
  // allow. A row then travels a whole cycle in one round, and fewer, larger joins do the same work.
  Stratum eagerly_staged(const Stratum& stratum) const {
    const std::vector<RelationId> members = members_of(stratum);
    if (stratum.stages.size() != 1 || !only_grows(stratum)) return stratum;
    Stratum result{.recursive = true};
    std::set<RelationId> unseen(members.begin(), members.end());
    std::vector<std::pair<RelationId, std::vector<RelationId>>> path;
    const auto enter = [&](RelationId id) {
      if (unseen.erase(id) != 0) path.emplace_back(id, read_by(id));
    };
    while (!unseen.empty()) {
      enter(*std::ranges::max_element(unseen, {}, [&](RelationId id) { return rules_[id].size(); }));
      while (!path.empty()) {
        auto& [id, unvisited] = path.back();
        if (unvisited.empty()) {
          result.stages.push_back({id});
          path.pop_back();
        } else {
          const RelationId next = unvisited.back();
          unvisited.pop_back();
          enter(next);
        }
      }
    }
    return result;
  }

  std::vector<std::vector<RelationId>> last_reads() const {
    std::map<RelationId, std::size_t> last;
    for (std::size_t unit = 0; unit < units_.size(); ++unit) {
      for (const RelationId id : members_of(units_[unit])) {
        last[id] = unit;
        for (const RelationId read : read_by(id)) last[read] = unit;
      }
    }
    std::vector<std::vector<RelationId>> by_unit(units_.size());
    for (const auto& [id, unit] : last) by_unit[unit].push_back(id);
    return by_unit;
  }

  void run_unit(const Stratum& unit) {
    const std::vector<RelationId> members = members_of(unit);
    const Relation& first = program_.relations[members[0]];
    if (!unit.recursive && first.host) return run_host_step(members[0], *first.host);
    std::vector<const Rule*> rules;
    for (const RelationId id : members) rules.insert(rules.end(), rules_[id].begin(), rules_[id].end());

    const bool makes_records =
        std::ranges::any_of(members, [&](RelationId id) { return program_.relations[id].host.has_value(); });
    std::vector<RuleQuery> deriving;
    for (const Rule* rule : rules) {
      RuleQuery query = rule_query(program_, *rule);
      for (const RelationId id : query.inputs) {
        if (makes_records && program_.relations[id].mirrors_records) database_.loosen_mirror(id);
      }
      database_.inputs(query);
      if (!rule->erases) deriving.push_back(std::move(query));
    }
    const std::map<RelationId, RowBounds> bounds = infer_bounds(database_, members, deriving);
    if (!run_as_closure(database_, unit, rules, bounds, log_)) run_fixpoint(database_, unit, rules, bounds, log_);
    for (const RelationId id : members) tighten(id);
  }

  void run_host_step(RelationId id, const HostStep& step) {
    const Rows& source = database_.relation(step.source).rows();
    log_.note(step.location, step.origin, "cpu", "host", 1);
    if (source.size() == 0) return;
    log_.time(step.location, step.origin, [&] {
      const Table table = sort_owned(database_.backend(), database_.apply_host_step(id, source));
      database_.set(id, table.layout->bounds(), std::make_shared<TableRows>(table));
    });
    log_.derived(step.location, step.origin, database_.size(id));
  }

  // Arithmetic leaves bounds far wider than the values, and later strata pack their rows by them.
  void tighten(RelationId id) {
    StoredRelation& relation = database_.relation(id);
    if (relation.rows().worded() || relation.rows().compact() || relation.size() == 0) return;
    RowBounds bounds = relation.bounds();
    for (std::uint32_t c = 0; c < bounds.size(); ++c) {
      if (bounds[c].high - bounds[c].low < UINT32_MAX) continue;
      bounds[c] = {};
      relation.scan([&](const Table& table) { bounds[c] = bounds[c] | measure_column(database_.backend(), table, c); });
    }
    if (bounds != relation.bounds()) database_.set(id, std::move(bounds), relation.shared_rows());
  }

  Database& database_;
  const Program& program_;
  RuleLog& log_;
  std::vector<std::vector<const Rule*>> rules_;
  std::vector<Stratum> units_;
  std::vector<std::size_t> numbers_;  // As users see them, or zero for a unit with nothing to do.
  std::size_t numbered_ = 0;
};

}  // namespace

void run_strata(Database& database, RuleLog& log, Progress& progress) { StrataRun(database, log).run(progress); }

std::vector<std::vector<const Rule*>> rules_by_head(const Program& program) {
  std::vector<std::vector<const Rule*>> rules(program.relations.size());
  for (const Rule& rule : program.rules) rules[rule.head.relation].push_back(&rule);
  return rules;
}

std::vector<RelationId> members_of(const Stratum& stratum) {
  std::vector<RelationId> members;
  for (const std::vector<RelationId>& stage : stratum.stages) members.insert(members.end(), stage.begin(), stage.end());
  return members;
}

std::vector<Stratum> units_of(const Program& program) {
  std::vector<Stratum> units;
  for (const Stratum& stratum : program.strata) {
    if (stratum.recursive) {
      units.push_back(stratum);
    } else {
      for (const RelationId id : members_of(stratum)) units.push_back({{{id}}});
    }
  }
  return units;
}

bool derives_rows(const Program& program, const Stratum& unit, const std::vector<std::vector<const Rule*>>& rules) {
  if (unit.recursive) return true;
  const RelationId id = unit.stages[0][0];
  return !rules[id].empty() || program.relations[id].host || !program.relations[id].folds.empty();
}

const char* join_name(const Backend& backend, const Rule& rule, bool intersects) {
  if (intersects) return "wcoj";
  if (rule.atoms.size() < 2) return "scan";
  return backend.forced("pairwise") ? "pairwise" : "join";
}

bool rounds_forced(const Backend& backend) {
  return backend.forced("sparse-delta") || backend.forced("dense-delta") || backend.forced("sorted-runs");
}

}  // namespace xlog
