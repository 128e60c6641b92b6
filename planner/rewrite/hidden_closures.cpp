#include "planner/rewrite/hidden_closures.hpp"

#include <algorithm>
#include <numeric>
#include <set>

#include "planner/ir/body.hpp"
#include "planner/ir/square.hpp"
#include "planner/rewrite/views.hpp"

namespace xlog::lowering {
namespace {

// The members of each recursion of a few sets, whose rows may come in any order.
std::vector<std::set<RelationId>> small_recursions(const Program& program) {
  constexpr std::size_t most_members = 8;
  std::vector<std::set<RelationId>> groups;
  for (const Stratum& stratum : program.strata) {
    std::set<RelationId> members;
    for (const std::vector<RelationId>& stage : stratum.stages) members.insert(stage.begin(), stage.end());
    const auto is_set = [&](RelationId id) {
      return program.relations[id].aggregates.empty() && !program.relations[id].host;
    };
    if (stratum.recursive && !stratum.plain_rounds && !stratum.loop && members.size() <= most_members &&
        std::ranges::all_of(members, is_set))
      groups.push_back(std::move(members));
  }
  return groups;
}

bool is_mirror(const Rule& rule) {
  const std::vector<Term>& head = rule.head.terms;
  return reads_lone_atom(rule) && head.size() == 2 && Variables::of(rule.head).list().size() == 2 &&
         rule.atoms[0] == Atom{rule.head.relation, {head[1], head[0]}};
}

// The atom `to`, for the terms that `row` has in the place of `from`.
Atom translated(const Atom& row, const Atom& from, const Atom& to) {
  Atom result{to.relation};
  for (const Term term : to.terms)
    result.terms.push_back(row.terms[std::ranges::find(from.terms, term) - from.terms.begin()]);
  return result;
}

class CopySkipper {
 public:
  CopySkipper(Workspace& workspace, const std::set<RelationId>& members, const std::vector<RelationId>& results)
      : workspace_(workspace), rules_(workspace.program.rules), members_(members), results_(results) {}

  bool skip_one() {
    for (std::size_t r = 0; r < rules_.size(); ++r) {
      if (!members_.contains(rules_[r].head.relation) || !is_copy(rules_[r]) ||
          !members_.contains(rules_[r].atoms[0].relation))
        continue;
      const Rule copy = rules_[r];
      if (read_original(copy) || merge_twins(copy)) return true;
      if (!is_private(copy.atoms[0].relation)) continue;
      rules_.erase(rules_.begin() + static_cast<std::ptrdiff_t>(r));
      move_rules(copy.atoms[0], copy.head);
      return true;
    }
    return false;
  }

 private:
  bool has_given_rows(RelationId id) const {
    return workspace_.drafts[id].has_input || !workspace_.relation(id).facts.empty();
  }

  std::size_t readers(RelationId id) const {
    std::size_t count = std::ranges::count(results_, id);
    for (const Rule& rule : rules_)
      count +=
          std::ranges::count(rule.atoms, id, &Atom::relation) + std::ranges::count(rule.negations, id, &Atom::relation);
    for (const Relation& relation : workspace_.program.relations)
      count += (relation.host && relation.host->source == id) || (relation.loop && relation.loop->source == id) ? 1 : 0;
    return count;
  }
  bool is_private(RelationId id) const { return !has_given_rows(id) && readers(id) == 1; }

  // Where the copy is its head's only rule.
  bool read_original(const Rule& copy) {
    const auto is_own = [&](const Rule& rule) { return rule.head.relation == copy.head.relation; };
    if (has_given_rows(copy.head.relation) || std::ranges::count_if(rules_, is_own) != 1) return false;
    bool changed = false;
    for (Rule& rule : rules_) {
      for (Atom& atom : rule.atoms) {
        if (atom.relation != copy.head.relation || !members_.contains(rule.head.relation)) continue;
        atom = translated(atom, copy.head, copy.atoms[0]);
        changed = true;
      }
    }
    const auto derives_itself = [&](const Rule& rule) {
      return members_.contains(rule.head.relation) && rule.atoms == std::vector{rule.head} && rule.conditions.empty();
    };
    if (changed) std::erase_if(rules_, derives_itself);
    return changed;
  }

  // Two relations that copy each other are equal, so one can take all the rules.
  bool merge_twins(const Rule& copy) {
    const auto copies_back = [&](const Rule& rule) {
      return is_copy(rule) && rule.atoms[0].relation == copy.head.relation &&
             translated(rule.atoms[0], copy.head, copy.atoms[0]) == rule.head;
    };
    if (has_given_rows(copy.head.relation) || std::erase_if(rules_, copies_back) == 0) return false;
    std::erase_if(
        rules_, [&](const Rule& rule) { return is_copy(rule) && rule.head == copy.head && rule.atoms == copy.atoms; });
    move_rules(copy.head, copy.atoms[0]);
    rules_.push_back(copy);
    read_original(copy);
    return true;
  }

  void move_rules(const Atom& from, const Atom& to) {
    for (Rule& rule : rules_) {
      if (rule.head.relation == from.relation) rule.head = translated(rule.head, from, to);
    }
  }

  Workspace& workspace_;
  std::vector<Rule>& rules_;
  const std::set<RelationId>& members_;
  const std::vector<RelationId>& results_;
};

// The one recursive rule of `id`, if that only filters the rows of `other`, and every rule of the two is linear.
std::optional<Rule> only_filter(const Program& program, RelationId id, RelationId other) {
  std::vector<const Rule*> recursive;
  for (const Rule& rule : program.rules) {
    if (rule.head.relation != id && rule.head.relation != other) continue;
    const auto reads =
        std::ranges::count(rule.atoms, id, &Atom::relation) + std::ranges::count(rule.atoms, other, &Atom::relation);
    if (reads > 1 || rule.erases) return std::nullopt;
    if (reads == 1 && rule.head.relation == id) recursive.push_back(&rule);
  }
  if (recursive.size() != 1 || !is_movable(program, *recursive[0])) return std::nullopt;
  const Rule& filter = *recursive[0];
  const auto source = std::ranges::find(filter.atoms, other, &Atom::relation);
  if (source == filter.atoms.end() || !is_copy({filter.head, {*source}}) ||
      !Variables::of(filter.head).covers(filter.atoms))
    return std::nullopt;
  return filter;
}

void unfold_filter(Workspace& workspace, const Rule& filter, RelationId reader) {
  const RelationId id = filter.head.relation;
  const RelationId base = workspace.divert_given_rows(id, "gen");
  std::vector<Rule> added{{.head = filter.head,
                           .atoms = {{base, filter.head.terms}},
                           .variables = filter.variables,
                           .location = filter.location,
                           .origin = filter.origin,
                           .instance = filter.instance}};
  for (Rule& rule : workspace.program.rules) {
    if (rule.head.relation == id && std::ranges::count(rule.atoms, reader, &Atom::relation) == 0)
      rule.head.relation = base;
    const auto atom = std::ranges::find(rule.atoms, id, &Atom::relation);
    if (rule.head.relation != reader || atom == rule.atoms.end()) continue;
    replace_by_body(added.emplace_back(rule), atom - rule.atoms.begin(), filter);
    atom->relation = base;
  }
  for (Rule& rule : added) workspace.emit(std::move(rule));
}

// The constants in that column of the rule's head and of its atoms of the same relation, if they all have one.
std::vector<Value> selecting_constants(const Rule& rule, std::size_t column) {
  std::vector<Atom> atoms{rule.head};
  std::ranges::copy_if(rule.atoms, std::back_inserter(atoms),
                       [&](const Atom& atom) { return atom.relation == rule.head.relation; });
  std::vector<Value> constants;
  for (const Atom& atom : atoms) {
    if (atoms.size() < 3 || !atom.terms[column].is_constant()) return {};
    constants.push_back(atom.terms[column].value);
  }
  return constants;
}

// The relation keeps only the rules that copy its parts back. `rest` takes the rows whose constant no rule names.
void split(Workspace& workspace, RelationId id, std::size_t column, const std::set<Value>& constants) {
  const RelationId rest = workspace.divert_given_rows(id, "rest");
  std::vector<Attribute> columns = workspace.relation(id).columns;
  columns.erase(columns.begin() + static_cast<std::ptrdiff_t>(column));
  std::map<Value, RelationId> parts;
  for (const Value constant : constants) parts[constant] = workspace.add_relation(id, "selected", columns);
  const auto select = [&](Atom& atom) {
    if (atom.relation != id || !atom.terms[column].is_constant() || !parts.contains(atom.terms[column].value)) return;
    atom.relation = parts[atom.terms[column].value];
    atom.terms.erase(atom.terms.begin() + static_cast<std::ptrdiff_t>(column));
  };

  Rule copy{.variables = std::vector<std::string>(columns.size() + 1),
            .location = workspace.relation(id).location,
            .origin = workspace.origin_name(id)};
  for (Rule& rule : workspace.program.rules) {
    select(rule.head);
    std::ranges::for_each(rule.atoms, select);
    std::ranges::for_each(rule.negations, select);
    if (rule.head.relation == id) rule.head.relation = rest;
  }
  std::vector<VariableId> variables(copy.variables.size());
  std::iota(variables.begin(), variables.end(), 0);
  const auto add_copy = [&](const Atom& head, const Atom& source) {
    copy.head = head;
    copy.atoms = {source};
    workspace.emit(copy);
  };
  add_copy(atom_of(id, variables), atom_of(rest, variables));
  for (const Value constant : constants) {
    Atom whole = atom_of(id, variables);
    whole.terms[column] = Term::constant(constant);
    Atom part = whole;
    select(part);
    add_copy(part, {rest, whole.terms});
    add_copy(whole, part);
  }
}

}  // namespace

bool skip_copies(Workspace& workspace, const std::vector<RelationId>& results) {
  bool changed = false;
  for (const std::set<RelationId>& members : small_recursions(workspace.program)) {
    CopySkipper skipper(workspace, members, results);
    for (std::size_t turns = 1; turns < 2 * members.size() - 1 && skipper.skip_one(); ++turns) changed = true;
  }
  return changed;
}

bool skip_filters(Workspace& workspace) {
  bool changed = false;
  for (const std::set<RelationId>& members : small_recursions(workspace.program)) {
    for (const RelationId id : members) {
      const RelationId other = id == *members.begin() ? *members.rbegin() : *members.begin();
      const std::optional<Rule> filter = members.size() == 2 ? only_filter(workspace.program, id, other) : std::nullopt;
      if (!filter) continue;
      unfold_filter(workspace, *filter, other);
      changed = true;
      break;
    }
  }
  return changed;
}

bool mirror_steps(Workspace& workspace) {
  std::map<RelationId, std::vector<Rule*>> lone;
  for (const std::set<RelationId>& members : small_recursions(workspace.program)) {
    if (members.size() == 1) lone[*members.begin()];
  }
  for (Rule& rule : workspace.program.rules) {
    if (lone.contains(rule.head.relation)) lone[rule.head.relation].push_back(&rule);
  }
  std::vector<Rule> copies;
  for (auto& [id, rules] : lone) {
    const auto is_base = [](const Rule* rule) {
      return std::ranges::count(rule->atoms, rule->head.relation, &Atom::relation) == 0 && !rule->erases;
    };
    const auto is_flip = [](const Rule* rule) { return is_mirror(*rule) && !rule->erases; };
    const auto is_square = [](const Rule* rule) { return first_of_square(*rule) && !rule->erases; };
    if (std::ranges::count_if(rules, is_flip) != 1 || std::ranges::count_if(rules, is_square) != 1 ||
        std::ranges::count_if(rules, is_base) + 2 != std::ssize(rules))
      continue;
    const RelationId step = workspace.divert_given_rows(id, "step");
    for (Rule* rule : rules) {
      if (is_base(rule)) rule->head.relation = step;
    }
    Rule& mirror = **std::ranges::find_if(rules, is_flip);
    mirror.atoms[0].relation = step;
    copies.emplace_back(mirror).head.terms = mirror.atoms[0].terms;
  }
  for (const Rule& copy : copies) workspace.emit(copy);
  return !copies.empty();
}

bool split_by_constants(Workspace& workspace) {
  std::set<RelationId> recursive;
  for (std::set<RelationId>& members : small_recursions(workspace.program)) recursive.merge(members);
  std::map<RelationId, std::pair<std::size_t, std::set<Value>>> splits;
  for (const Rule& rule : workspace.program.rules) {
    for (std::size_t c = 0;
         recursive.contains(rule.head.relation) && c < rule.head.terms.size() && rule.head.terms.size() > 1; ++c) {
      const std::vector<Value> constants = selecting_constants(rule, c);
      if (constants.empty()) continue;
      auto& [column, all] = splits.try_emplace(rule.head.relation, c, std::set<Value>()).first->second;
      if (column == c) all.insert(constants.begin(), constants.end());
    }
  }
  for (const auto& [id, choice] : splits) split(workspace, id, choice.first, choice.second);
  return !splits.empty();
}

}  // namespace xlog::lowering
