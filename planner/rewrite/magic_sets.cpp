// Goes through the strata from the results down, so that what a view is asked for reaches the recursion below it.
#include "planner/rewrite/magic_sets.hpp"

#include <numeric>
#include <set>

#include "planner/ir/body.hpp"
#include "planner/ir/expressions.hpp"
#include "planner/rewrite/magic_rules.hpp"
#include "planner/rewrite/transitive_closure.hpp"
#include "planner/rewrite/views.hpp"

namespace xlog::lowering {
namespace {

// A reversed closure is walked once for each value.
constexpr std::size_t most_constants = 64;

using Group = std::vector<RelationId>;

struct Reader {
  Rule* rule = nullptr;
  Atom* atom = nullptr;
};

// The values that readers ask for.
struct Seeds {
  std::set<Value> constants;
  std::set<RelationId> lists;  // Relations of one column that no rule adds to.
  std::vector<Rule> derived;   // Each takes values from one atom. Its head has no relation yet.

  bool may_be_many() const { return !lists.empty() || !derived.empty(); }
};

class MagicSets {
 public:
  MagicSets(Workspace& workspace, const std::vector<RelationId>& results)
      : workspace_(workspace), program_(workspace.program), whole_(results.begin(), results.end()) {
    for (Rule& rule : std::exchange(program_.rules, {})) add(std::move(rule));
    for (const Stratum& stratum : program_.strata) {
      for (const std::vector<RelationId>& stage : stratum.stages) {
        if (stratum.loop) in_loops_.insert(stage.begin(), stage.end());
      }
    }
    for (const Relation& relation : program_.relations) {
      if (!relation.host && !relation.loop) continue;
      const RelationId source = relation.host ? relation.host->source : relation.loop->source;
      whole_.insert(source);
      read_by_[source].insert(&relation - program_.relations.data());
    }
  }

  bool run() {
    const std::vector<Group> groups = candidates();
    for (auto group = groups.rbegin(); group != groups.rend(); ++group) {
      if (restrict_together(*group) || group->size() != 1) continue;
      restrict_in_copies(group->front());
      restrict_to_rows(group->front());
    }
    for (auto& [id, rules] : rules_) {
      for (Rule& rule : rules) {
        if (changed_) {
          workspace_.emit(std::move(rule));
        } else {
          program_.rules.push_back(std::move(rule));
        }
      }
    }
    return changed_;
  }

 private:
  void add(Rule rule) {
    for (const Atom& atom : rule.atoms) read_by_[atom.relation].insert(rule.head.relation);
    for (const Atom& atom : rule.negations) read_by_[atom.relation].insert(rule.head.relation);
    rules_[rule.head.relation].push_back(std::move(rule));
  }

  // The strata that hold or read a recursion, or that join, and whose rows do not depend on one another's presence.
  std::vector<Group> candidates() {
    std::vector<Group> groups;
    above_recursion_.resize(program_.relations.size());
    for (const Stratum& stratum : program_.strata) {
      Group group;
      for (const auto& stage : stratum.stages) group.insert(group.end(), stage.begin(), stage.end());
      if (stratum.recursive || above_recursion_[group[0]]) {
        for (const RelationId id : group) {
          above_recursion_[id] = true;
          for (const RelationId reader : read_by_[id]) above_recursion_[reader] = true;
        }
      } else if (!is_join(group[0])) {
        continue;
      }
      const auto is_fixed = [&](RelationId id) {
        return whole_.contains(id) || program_.relations[id].host || program_.relations[id].loop;
      };
      if (stratum.plain_rounds || std::ranges::any_of(group, is_fixed)) continue;
      std::ranges::sort(group);
      groups.push_back(std::move(group));
    }
    return groups;
  }

  bool is_join(RelationId id) const {
    const auto rules = rules_.find(id);
    return rules != rules_.end() &&
           std::ranges::any_of(rules->second, [](const Rule& rule) { return rule.atoms.size() > 1; });
  }

  std::vector<Reader> readers_of(const Group& group) {
    std::set<RelationId> heads;
    for (const RelationId id : group) heads.insert(read_by_[id].begin(), read_by_[id].end());
    std::vector<Reader> readers;
    for (const RelationId head : heads) {
      if (std::ranges::binary_search(group, head)) continue;
      for (Rule& rule : rules_[head]) {
        for (auto* atoms : {&rule.atoms, &rule.negations}) {
          for (Atom& atom : *atoms) {
            if (std::ranges::binary_search(group, atom.relation)) readers.push_back({&rule, &atom});
          }
        }
      }
    }
    return readers;
  }

  // Whether the reader fixes the column. If so, its values are added to the seeds.
  bool collect(Reader reader, std::size_t column, Seeds& seeds) {
    const Term term = reader.atom->terms[column];
    if (term.is_constant()) seeds.constants.insert(term.value);
    if (!term.is_variable()) return term.is_constant();
    for (const Atom& atom : reader.rule->atoms) {
      const Relation& list = program_.relations[atom.relation];
      const bool is_given = !list.host && !list.loop && !list.mirrors_records && !rules_.contains(atom.relation);
      if (atom.terms != std::vector{term} || !is_given) continue;
      if (workspace_.drafts[atom.relation].has_input || list.facts.size() > most_constants) {
        seeds.lists.insert(atom.relation);
      } else {
        seeds.constants.insert(list.facts.begin(), list.facts.end());
      }
      return true;
    }
    return collect_derived(*reader.rule, term, seeds);
  }

  // From the narrowest atom that is complete before the recursion begins.
  bool collect_derived(const Rule& reader, Term term, Seeds& seeds) const {
    if (in_loops_.contains(reader.head.relation)) return false;
    const Atom* best = nullptr;
    for (const Atom& atom : reader.atoms) {
      const bool holds_it =
          std::ranges::count(atom.terms, term) != 0 && !program_.relations[atom.relation].mirrors_records;
      if (holds_it && !dependents_.empty() && !dependents_.contains(atom.relation) &&
          (best == nullptr || atom.terms.size() < best->terms.size()))
        best = &atom;
    }
    if (best != nullptr) {
      Rule& rule = seeds.derived.emplace_back(
          Rule{.variables = reader.variables, .location = reader.location, .origin = reader.origin});
      rule.head.terms = {term};
      rule.atoms = {*best};
    }
    return best != nullptr;
  }

  // The group and all that needs it, if it is a small recursion whose errors cannot depend on what is asked for.
  std::set<RelationId> dependents_of(const Group& group) {
    constexpr std::size_t most_members = 4;
    bool recurs = false;
    for (const Rule& rule : group.size() <= most_members ? rules_of(group) : std::vector<Rule>()) {
      if (may_divide_by_zero(rule.conditions)) return {};
      for (const Atom& atom : rule.atoms) recurs = recurs || std::ranges::binary_search(group, atom.relation);
    }
    std::set<RelationId> found;
    for (Group open = recurs ? group : Group(); !open.empty();) {
      const RelationId id = open.back();
      open.pop_back();
      if (found.insert(id).second) open.insert(open.end(), read_by_[id].begin(), read_by_[id].end());
    }
    return found;
  }

  std::vector<Rule> rules_of(const Group& group) {
    std::vector<Rule> rules;
    for (const RelationId id : group) rules.insert(rules.end(), rules_[id].begin(), rules_[id].end());
    return rules;
  }

  bool restrict_together(const Group& group) {
    const std::vector<Reader> readers = readers_of(group);
    dependents_ = dependents_of(group);
    for (std::size_t column = 0; !readers.empty() && column < readers[0].atom->terms.size(); ++column) {
      Seeds seeds;
      if (Seeds first; !collect(readers[0], column, first)) continue;
      const std::vector<Rule> rules = rules_of(group);
      const RelationId start = readers[0].atom->relation;
      const std::optional<Flow> flow = trace_flow(program_, rules, group, start, column);
      if (!flow && group.size() > 1) continue;
      const auto is_fixed = [&](Reader r) {
        return collect(r, flow ? flow->columns.at(r.atom->relation) : column, seeds);
      };
      if (!std::ranges::all_of(readers, is_fixed)) continue;

      if (!above_recursion_[start] && !seeds.lists.empty()) continue;
      // A long list may ask for everything, and then only a carried column stays as fast as it was.
      const bool is_carried = flow && flow->is_carried;
      const bool asks_many = seeds.may_be_many() || seeds.constants.size() > most_constants;
      if (!is_carried && asks_many) {
        // A transitive closure can carry either column.
        const Relation& relation = program_.relations[start];
        const bool is_plain = group.size() == 1 && relation.aggregates.empty() && relation.facts.empty() &&
                              !workspace_.drafts[start].has_input;
        std::optional<TransitiveClosure> closure = is_plain ? as_transitive_closure(rules) : std::nullopt;
        if (!closure || !closure->starts.empty()) continue;
        rules_[start] = closure_carrying(std::move(closure->steps), column);
        guard(group, {{{start, column}}}, seeds);
      } else if (!is_carried && group.size() == 1 && can_reverse(program_, rules, column)) {
        reverse(start, column, seeds);
      } else if (flow) {
        guard(group, *flow, seeds);
      } else {
        continue;
      }
      changed_ = true;
      return true;
    }
    return false;
  }

  // Readers that fix different columns with constants get a copy of the relation for each column.
  void restrict_in_copies(RelationId id) {
    std::map<std::size_t, std::vector<Atom*>> by_column;
    for (const Reader reader : readers_of({id})) {
      const std::vector<Term>& terms = reader.atom->terms;
      const auto constant = std::ranges::find_if(terms, &Term::is_constant);
      if (constant == terms.end()) return;
      by_column[constant - terms.begin()].push_back(reader.atom);
    }
    for (const auto& [column, atoms] : by_column) {
      if (by_column.size() == 1 || atoms.size() > most_constants) return;
      if (!trace_flow(program_, rules_[id], {id}, id, column) && !can_reverse(program_, rules_[id], column)) return;
    }
    if (by_column.empty()) return;
    move_given_rows_to_a_rule(id);
    for (const auto& [column, atoms] : by_column) {
      const RelationId copy = copy_of(id);
      for (Atom* atom : atoms) atom->relation = copy;
      restrict_together({copy});
    }
    rules_[id].clear();
    changed_ = true;
  }

  // A semijoin: where a join is asked only about the rows of one atom, that atom joins it too.
  //
  //   r(x, z) :- e(x, z), !two(x, z).    gives   two(x, z) :- e(x, y), e(y, z), e(x, z).
  void restrict_to_rows(RelationId id) {
    const std::vector<Reader> readers = readers_of({id});
    if (readers.size() != 1 || read_by_[id].contains(id) || !program_.relations[id].aggregates.empty()) return;
    const auto [reader, literal] = readers[0];
    const std::vector<VariableId> asked = Variables::of(*literal).list();
    // The rows of a recursion may be held in a form that an index would blow up.
    const auto guard = std::ranges::find_if(reader->atoms, [&](const Atom& atom) {
      return atom.relation != id && atom.relation < above_recursion_.size() && !above_recursion_[atom.relation] &&
             !in_loops_.contains(atom.relation) && !program_.relations[atom.relation].mirrors_records &&
             Variables::of(atom).covers(asked);
    });
    if (asked.size() != literal->terms.size() || guard == reader->atoms.end()) return;
    for (Rule& rule : rules_[id]) {
      if (one_atom_holds(rule.atoms, rule.head) || !is_movable(program_, rule) || rule.atoms.size() < 2) continue;
      std::map<Term, Term> names;
      for (std::size_t c = 0; c < asked.size(); ++c) names[literal->terms[c]] = rule.head.terms[c];
      Atom atom = *guard;
      for (Term& term : atom.terms) {
        if (term.is_variable()) term = names.contains(term) ? names[term] : names[term] = add_variable(rule);
      }
      read_by_[atom.relation].insert(id);
      rule.atoms.push_back(std::move(atom));
      changed_ = true;
    }
  }

  RelationId copy_of(RelationId id) {
    const RelationId copy = workspace_.add_relation(id, "asked", program_.relations[id].columns);
    program_.relations[copy].aggregates = program_.relations[id].aggregates;
    above_recursion_.resize(copy + 1);
    above_recursion_[copy] = above_recursion_[id];
    read_by_[copy] = read_by_[id];
    read_by_[copy].erase(id);
    for (Rule rule : rules_[id]) {
      rule.head.relation = copy;
      retarget(rule.atoms, id, copy);
      add(std::move(rule));
    }
    return copy;
  }

  void add_copy_rule(RelationId to, RelationId from) {
    Rule rule{.location = program_.relations[to].location, .origin = workspace_.origin_name(to)};
    for (const Attribute& column : program_.relations[to].columns) rule.variables.push_back(column.name);
    std::vector<VariableId> variables(rule.variables.size());
    std::iota(variables.begin(), variables.end(), 0);
    rule.head = atom_of(to, variables);
    rule.atoms = {atom_of(from, variables)};
    add(std::move(rule));
  }

  // Facts and input would otherwise get past the restriction.
  void move_given_rows_to_a_rule(RelationId id) {
    if (!workspace_.drafts[id].has_input && program_.relations[id].facts.empty()) return;
    add_copy_rule(id, workspace_.divert_given_rows(id, "given"));
  }

  std::vector<Rule> take_rules(const Group& group) {
    for (const RelationId id : group) move_given_rows_to_a_rule(id);
    std::vector<Rule> rules = rules_of(group);
    for (const RelationId id : group) rules_[id].clear();
    return rules;
  }

  void guard(const Group& group, const Flow& flow, const Seeds& seeds) {
    const Attribute column = program_.relations[group[0]].columns[flow.columns.at(group[0])];
    const bool is_one_list = seeds.constants.empty() && seeds.derived.empty() && seeds.lists.size() == 1;
    const RelationId wanted =
        is_one_list ? *seeds.lists.begin() : workspace_.add_relation(group[0], "wanted", {column});
    if (!is_one_list) {
      program_.relations[wanted].facts.assign(seeds.constants.begin(), seeds.constants.end());
      for (const RelationId list : seeds.lists) add_copy_rule(wanted, list);
      for (Rule rule : seeds.derived) {
        rule.head.relation = wanted;
        add(std::move(rule));
      }
    }
    for (Rule& rule : guard_rules(take_rules(group), flow, wanted)) add(std::move(rule));
  }

  void reverse(RelationId id, std::size_t column, const Seeds& seeds) {
    const TypeId type = program_.relations[id].columns[column].type;
    const RelationId visited = workspace_.add_relation(id, "visited", {{"start", type}, {"value", type}});
    std::vector<Value>& facts = program_.relations[visited].facts;
    for (const Value start : seeds.constants) facts.insert(facts.end(), {start, start});
    for (Rule& rule : reverse_rules(take_rules({id}), column, visited)) add(std::move(rule));
  }

  Workspace& workspace_;
  Program& program_;
  std::set<RelationId> whole_;
  std::map<RelationId, std::vector<Rule>> rules_;
  std::map<RelationId, std::set<RelationId>> read_by_;  // May also name heads that no longer read it.
  // It is recursive, or reads one that is. Any other is restricted only to constants.
  std::vector<bool> above_recursion_;
  std::set<RelationId> in_loops_;
  std::set<RelationId> dependents_;  // Of the group in hand. Empty if no derived values may restrict it.
  bool changed_ = false;
};

}  // namespace

bool apply_magic_sets(Workspace& workspace, const std::vector<RelationId>& results) {
  return MagicSets(workspace, results).run();
}

}  // namespace xlog::lowering
