#include "planner/rewrite/closure_readers.hpp"

#include <algorithm>
#include <set>

#include "planner/rewrite/linear.hpp"
#include "planner/rewrite/path_end.hpp"
#include "planner/rewrite/transitive_closure.hpp"
#include "planner/rewrite/views.hpp"

namespace xlog::lowering {
namespace {

class Readers {
 public:
  Readers(Workspace& workspace, RelationId id, TransitiveClosure closure, const std::set<RelationId>& read_whole)
      : workspace_(workspace), id_(id), closure_(std::move(closure)), read_whole_(read_whole) {}

  // A set that is closed under the paths need only be closed under their steps.
  void follow_steps(Rule& rule) {
    for (Atom& atom : rule.atoms) {
      if (atom.relation == id_ && closure_.starts.empty() && moves_along(rule, atom, {0, 1})) atom.relation = edges();
    }
  }

  void rewrite(Rule& reader, bool is_outside_recursions) {
    for (Atom& atom : reader.negations) {
      if (atom.relation == id_ && closure_.starts.empty() && std::ranges::count(atom.terms, Term{}) != 0)
        atom.relation = edges();
    }
    const auto paths = std::ranges::count(reader.atoms, id_, &Atom::relation);
    if (paths == 0) return;
    Rule rule = with_starts(reader);
    join_components(rule);
    if (!has_sum(workspace_.relation(rule.head.relation))) {
      shorten_paths(rule);
      if (is_outside_recursions && closure_.has_small_steps() && is_movable(workspace_.program, rule))
        summarise_ends(rule);
    }
    if (std::ranges::count(rule.atoms, id_, &Atom::relation) != paths) reader = std::move(rule);
  }

  std::vector<Rule> added;
  bool changed = false;

 private:
  // The rewrites read the steps from any node, so the rule itself must say where its paths may begin.
  Rule with_starts(const Rule& reader) {
    Rule rule = reader;
    for (const Atom& atom : reader.atoms) {
      if (atom.relation == id_ && !closure_.starts.empty())
        rule.atoms.push_back({starts(), {atom.terms[closure_.start_column]}});
    }
    return rule;
  }

  void join_components(Rule& rule) {
    for (Atom& atom : rule.atoms) {
      if (atom.relation != id_) continue;
      const auto back = std::ranges::find(rule.atoms, Atom{id_, {atom.terms[1], atom.terms[0]}});
      if (back == rule.atoms.end()) continue;
      const Term component = add_variable(rule);
      const Term other = atom.terms[1];
      atom = {components(), {atom.terms[0], component}};
      *back = {atom.relation, {other, component}};
    }
  }

  void shorten_paths(Rule& rule) {
    const std::vector<Aggregate> aggregates = workspace_.relation(rule.head.relation).aggregates;
    for (Atom& atom : rule.atoms) {
      for (const std::size_t c : {0, 1}) {
        if (atom.relation != id_ || !atom.terms[c].is_variable()) continue;
        const std::uint32_t occurrences = count_occurrences(rule)[atom.terms[c].id()];
        const std::size_t place = std::ranges::find(rule.head.terms, atom.terms[c]) - rule.head.terms.begin();
        if (occurrences == 1) atom.relation = edges();
        if (occurrences == 2 && place < aggregates.size() && aggregates[place] != Aggregate::None)
          atom = summary_atom(best(c, aggregates[place]), atom.terms[1 - c], {atom.terms[c]});
      }
    }
  }

  // Labels come last, since another end may need less.
  void summarise_ends(Rule& rule) {
    while (summarise_an_end(rule, false) || summarise_an_end(rule, true)) {
    }
  }

  bool summarise_an_end(Rule& rule, bool takes_labels) {
    for (std::size_t a = 0; a < rule.atoms.size(); ++a) {
      for (const std::size_t c : {0, 1}) {
        const Atom path = rule.atoms[a];
        std::optional<PathEnd> end = path.relation == id_ ? path_end(workspace_.program, rule, a, c) : std::nullopt;
        if (!end || (end->has_labels() && !(takes_labels && asks_every_node(end->rest, path.terms[1 - c])))) continue;
        const RelationId summary = add_summary(c, end->columns, end->best);
        Rule seed = rule;
        std::tie(seed.atoms, seed.negations, seed.conditions) =
            std::tie(end->body.atoms, end->body.negations, end->body.conditions);
        seed.lookups.clear();
        const Term near_end = add_variable(seed);
        seed.atoms.emplace_back(Atom{edges(), path.terms}).terms[1 - c] = near_end;
        seed.head = summary_atom(summary, near_end, end->read);
        summarise_ends(seed);
        added.push_back(std::move(seed));
        rule = std::move(end->rest);
        rule.atoms.push_back(summary_atom(summary, path.terms[1 - c], end->read));
        return true;
      }
    }
    return false;
  }

  // There may be a label for each node, and then a closure that is restricted to the nodes in question does less.
  bool asks_every_node(const Rule& rest, Term node) const {
    return node.is_variable() && read_whole_.contains(rest.head.relation) && !Variables::of(rest.atoms).has(node.id());
  }

  static Atom summary_atom(RelationId summary, Term node, std::vector<Term> read) {
    read.insert(read.begin(), node);
    return {summary, std::move(read)};
  }

  // A relation that still needs its seeds:   summary(x, ...) :- step(x, y), summary(y, ...).
  RelationId add_summary(std::size_t far_column, std::vector<Attribute> columns, Aggregate how) {
    Rule passing = copy_of_steps();
    std::vector<Term> read;
    read.reserve(columns.size());
    for (const Attribute& column : columns) read.push_back(add_variable(passing, column.name));
    columns.insert(columns.begin(), workspace_.relation(id_).columns[1 - far_column]);
    const RelationId id = add_relation(how == Aggregate::None ? "leads" : "best", std::move(columns));
    if (how != Aggregate::None) workspace_.relation(id).aggregates = {Aggregate::None, how};
    workspace_.relation(id).stands_in = true;
    passing.head = summary_atom(id, Term::variable(1 - far_column), read);
    passing.atoms.insert(passing.atoms.begin(), summary_atom(id, Term::variable(far_column), read));
    added.push_back(std::move(passing));
    return id;
  }

  // Of the end itself.
  RelationId best(std::size_t column, Aggregate how) {
    const auto [entry, is_new] = best_.try_emplace({column, how});
    if (!is_new) return entry->second;
    entry->second = add_summary(column, {workspace_.relation(id_).columns[column]}, how);
    Rule seed = copy_of_steps();
    seed.head = summary_atom(entry->second, Term::variable(1 - column), {Term::variable(column)});
    added.push_back(std::move(seed));
    return entry->second;
  }

  // Without a head.
  Rule copy_of_steps() {
    return {.atoms = {{edges(), {Term::variable(0), Term::variable(1)}}},
            .variables = {"x", "y"},
            .location = closure_.steps[0].location,
            .origin = closure_.steps[0].origin};
  }

  RelationId add_relation(std::string_view role, std::vector<Attribute> columns) {
    changed = true;
    return workspace_.add_relation(id_, role, std::move(columns));
  }

  RelationId edges() {
    if (edges_) return *edges_;
    changed = true;
    const Rule& first = closure_.steps[0];
    if (closure_.steps.size() == 1 && reads_lone_atom(first) && first.atoms[0].terms == first.head.terms &&
        Variables::of(first.head).list().size() == 2)
      return edges_.emplace(first.atoms[0].relation);
    edges_ = add_relation("step", workspace_.relation(id_).columns);
    for (const Rule& step : closure_.steps) added.emplace_back(step).head.relation = *edges_;
    return *edges_;
  }

  RelationId starts() {
    if (starts_) return *starts_;
    starts_ = add_relation("start", {workspace_.relation(id_).columns[closure_.start_column]});
    for (const Rule& start : closure_.starts) added.emplace_back(start).head = {*starts_, {start.head.terms[0]}};
    return *starts_;
  }

  RelationId components() {
    if (components_) return *components_;
    HostStep step{.action = HostStep::Action::StrongComponents,
                  .source = edges(),
                  .location = closure_.steps[0].location,
                  .origin = closure_.steps[0].origin};
    components_ = add_relation("component", workspace_.relation(id_).columns);
    workspace_.relation(*components_).host = std::move(step);
    return *components_;
  }

  Workspace& workspace_;
  RelationId id_;
  TransitiveClosure closure_;
  const std::set<RelationId>& read_whole_;
  std::optional<RelationId> edges_;
  std::optional<RelationId> starts_;
  std::optional<RelationId> components_;
  std::map<std::pair<std::size_t, Aggregate>, RelationId> best_;
};

// The results, and what a rule reads without a constant or a second atom.
std::set<RelationId> read_whole(const Program& program, const std::vector<RelationId>& results) {
  std::set<RelationId> whole(results.begin(), results.end());
  for (const Rule& rule : program.rules) {
    if (rule.atoms.size() == 1 && std::ranges::none_of(rule.atoms[0].terms, &Term::is_constant))
      whole.insert(rule.atoms[0].relation);
  }
  return whole;
}

}  // namespace

bool answer_from_steps(Workspace& workspace, const std::vector<RelationId>& results) {
  Program& program = workspace.program;
  std::set<RelationId> lone_recursions;
  std::map<RelationId, std::vector<Rule>> closures;
  for (const Stratum& stratum : program.strata) {
    const RelationId id = stratum.stages[0][0];
    const Relation& relation = program.relations[id];
    if (!stratum.recursive || stratum.plain_rounds || stratum.loop || stratum.stages.size() != 1 ||
        stratum.stages[0].size() != 1 || !relation.aggregates.empty())
      continue;
    lone_recursions.insert(id);
    if (relation.arity() == 2 && relation.facts.empty() && !workspace.drafts[id].has_input) closures[id];
  }
  for (const Rule& rule : program.rules) {
    if (closures.contains(rule.head.relation)) closures[rule.head.relation].push_back(rule);
  }
  const std::set<RelationId> plain = outside_recursions(program);
  const std::set<RelationId> whole = read_whole(program, results);
  bool changed = false;
  for (const auto& [id, rules] : closures) {
    std::optional<TransitiveClosure> closure = as_transitive_closure(rules);
    if (!closure) continue;
    Readers readers(workspace, id, std::move(*closure), whole);
    for (Rule& rule : program.rules) {
      if (rule.head.relation == id || rule.erases) continue;
      if (lone_recursions.contains(rule.head.relation)) readers.follow_steps(rule);
      readers.rewrite(rule, plain.contains(rule.head.relation));
    }
    for (Rule& rule : readers.added) workspace.emit(std::move(rule));
    changed = changed || readers.changed;
  }
  return changed;
}

}  // namespace xlog::lowering
