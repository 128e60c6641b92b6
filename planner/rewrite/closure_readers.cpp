#include "planner/rewrite/closure_readers.hpp"

#include <algorithm>
#include <set>

#include "planner/ir/body.hpp"
#include "planner/ir/expressions.hpp"
#include "planner/ir/square.hpp"
#include "planner/rewrite/linear.hpp"
#include "planner/rewrite/simplify.hpp"
#include "planner/rewrite/views.hpp"

namespace xlog::lowering {
namespace {

// The step that `r(x, z) :- r(x, y), step(y, z)` or its mirror image takes.
std::optional<Rule> step_of_linear(Rule rule) {
  const std::vector<std::uint32_t> occurrences = count_occurrences(rule);
  const auto recursive = std::ranges::find(rule.atoms, rule.head.relation, &Atom::relation);
  for (const std::size_t c : {0, 1}) {
    const Term carried = rule.head.terms[c];
    if (!carried.is_variable() || recursive->terms[c] != carried || occurrences[carried.id()] != 2) continue;
    rule.head.terms[c] = recursive->terms[1 - c];
    rule.atoms.erase(recursive);
    const bool stands_alone = bound_variables({rule.atoms, {}, rule.conditions}).covers(rule.head);
    return stands_alone && simplify(rule) ? std::optional(rule) : std::nullopt;
  }
  return std::nullopt;
}

bool same_rule(const Rule& a, const Rule& b) {
  return a.head == b.head && a.atoms == b.atoms && a.negations == b.negations && a.conditions == b.conditions;
}

Rule without(Rule rule, const Variables& variables) {
  const auto mentions = [&](const auto& literal) { return variables.meets(literal); };
  std::erase_if(rule.atoms, mentions);
  std::erase_if(rule.negations, mentions);
  std::erase_if(rule.conditions, mentions);
  rule.lookups.clear();
  return rule;
}

class Readers {
 public:
  Readers(Workspace& workspace, RelationId closure, std::vector<Rule> steps)
      : workspace_(workspace), closure_(closure), steps_(std::move(steps)) {}

  void rewrite(Rule& rule) {
    for (Atom& atom : rule.atoms) {
      if (atom.relation != closure_) continue;
      const auto back = std::ranges::find(rule.atoms, Atom{closure_, {atom.terms[1], atom.terms[0]}});
      if (back == rule.atoms.end()) continue;
      const Term component = add_variable(rule);
      const Term other = atom.terms[1];
      atom = {components(), {atom.terms[0], component}};
      *back = {atom.relation, {other, component}};
    }
    for (Atom& atom : rule.negations) {
      if (atom.relation == closure_ && std::ranges::count(atom.terms, Term::Form::Wildcard, &Term::form) != 0)
        atom.relation = edges();
    }
    if (has_sum(workspace_.relation(rule.head.relation))) return;
    for (Atom& atom : rule.atoms) {
      for (const std::size_t c : {0, 1}) {
        if (atom.relation == closure_ && atom.terms[c].is_variable()) shorten(rule, atom, c);
      }
    }
  }

  // Where all that hangs on one end only gives the value of a min or a max. The rule must be outside any recursion.
  void take_best_beyond(Rule& rule) {
    const std::vector<Aggregate> aggregates = workspace_.relation(rule.head.relation).aggregates;
    const auto how = std::ranges::find_if(aggregates, [](Aggregate each) { return each != Aggregate::None; });
    const auto atom = std::ranges::find(rule.atoms, closure_, &Atom::relation);
    if (std::ranges::count(aggregates, Aggregate::None) + 1 != std::ssize(aggregates) || *how == Aggregate::Sum ||
        std::ranges::count(rule.atoms, closure_, &Atom::relation) != 1 || !is_movable(workspace_.program, rule))
      return;
    const Atom path = *atom;
    const std::size_t place = how - aggregates.begin();
    const Term value = rule.head.terms[place];
    Rule rest = rule;
    std::erase(rest.atoms, path);
    rest.head.terms[place] = {};
    for (const std::size_t c : {0, 1}) {
      if (!path.terms[c].is_variable() || !value.is_variable()) continue;
      const Body beyond = connected_part({rest.atoms, rest.negations, rest.conditions}, {path.terms[c].id()});
      const Variables inside = Variables::of(beyond);
      if (!inside.has(value.id()) || inside.meets(rest.head) || inside.meets(Atom{0, {path.terms[1 - c]}})) continue;
      const RelationId id = add_best(c, *how, workspace_.relation(rule.head.relation).columns[place]);
      Rule seed = rule;
      std::tie(seed.atoms, seed.negations, seed.conditions) =
          std::tie(beyond.atoms, beyond.negations, beyond.conditions);
      seed.atoms.push_back({edges(), path.terms});
      seed.atoms.back().terms[1 - c] = add_variable(seed);
      seed.head = {id, seed.atoms.back().terms};
      seed.head.terms[c] = value;
      seed.lookups.clear();
      added.push_back(std::move(seed));

      rule = without(std::move(rule), inside);
      rule.atoms.emplace_back(Atom{id, path.terms}).terms[c] = value;
      return;
    }
  }

  // A set that is closed under the paths need only be closed under their steps.
  void follow_steps(Rule& rule) {
    for (Atom& atom : rule.atoms) {
      if (atom.relation == closure_ && moves_along(rule, atom, {0, 1})) atom.relation = edges();
    }
  }

  std::vector<Rule> added;
  bool changed = false;

 private:
  void shorten(const Rule& rule, Atom& atom, std::size_t column) {
    const std::uint32_t occurrences = count_occurrences(rule)[atom.terms[column].id()];
    const std::vector<Aggregate> aggregates = workspace_.relation(rule.head.relation).aggregates;
    const std::size_t place = std::ranges::find(rule.head.terms, atom.terms[column]) - rule.head.terms.begin();
    if (occurrences == 1) atom.relation = edges();
    if (occurrences == 2 && place < aggregates.size() && aggregates[place] != Aggregate::None)
      atom.relation = best(column, aggregates[place]);
  }

  RelationId add_relation(std::string_view role) {
    changed = true;
    return workspace_.add_relation(closure_, role, workspace_.relation(closure_).columns);
  }

  RelationId edges() {
    if (edges_) return *edges_;
    changed = true;
    const Rule& first = steps_[0];
    if (steps_.size() == 1 && Body{first.atoms, first.negations, first.conditions}.is_lone_atom() &&
        first.atoms[0].terms == first.head.terms && Variables::of(first.head).list().size() == 2)
      return edges_.emplace(first.atoms[0].relation);
    edges_ = add_relation("step");
    for (const Rule& step : steps_) added.emplace_back(step).head.relation = *edges_;
    return *edges_;
  }

  RelationId components() {
    if (components_) return *components_;
    HostStep step{.action = HostStep::Action::StrongComponents,
                  .source = edges(),
                  .location = steps_[0].location,
                  .origin = steps_[0].origin};
    components_ = add_relation("component");
    workspace_.relation(*components_).host = std::move(step);
    return *components_;
  }

  Rule copy_of_steps(RelationId id) {
    const std::vector<Term> ends{Term::variable(0), Term::variable(1)};
    return {.head = {id, ends},
            .atoms = {{edges(), ends}},
            .variables = {"x", "y"},
            .location = steps_[0].location,
            .origin = steps_[0].origin};
  }

  // A relation that still needs its seeds:   best(x, min v) :- step(x, y), best(y, v).
  RelationId add_best(std::size_t column, Aggregate how, Attribute value) {
    const RelationId id = add_relation("best");
    workspace_.relation(id).columns[column] = std::move(value);
    workspace_.relation(id).aggregates = {Aggregate::None, Aggregate::None};
    workspace_.relation(id).aggregates[column] = how;
    workspace_.relation(id).stands_in = true;
    Rule passing = closure_carrying({copy_of_steps(id)}, column).back();
    added.push_back(std::move(passing));
    return id;
  }

  // Of the end itself.
  RelationId best(std::size_t column, Aggregate how) {
    const auto [entry, is_new] = best_.try_emplace({column, how});
    if (!is_new) return entry->second;
    entry->second = add_best(column, how, workspace_.relation(closure_).columns[column]);
    Rule seed = copy_of_steps(entry->second);
    added.push_back(std::move(seed));
    return entry->second;
  }

  Workspace& workspace_;
  RelationId closure_;
  std::vector<Rule> steps_;
  std::optional<RelationId> edges_;
  std::optional<RelationId> components_;
  std::map<std::pair<std::size_t, Aggregate>, RelationId> best_;
};

}  // namespace

std::optional<std::vector<Rule>> transitive_steps(const std::vector<Rule>& rules) {
  std::vector<Rule> bases;
  std::vector<Rule> steps;
  bool has_square = false;
  for (const Rule& rule : rules) {
    const auto recursive = std::ranges::count(rule.atoms, rule.head.relation, &Atom::relation);
    if (rule.head.terms.size() != 2 || rule.erases || may_divide_by_zero(rule.conditions)) return std::nullopt;
    if (recursive == 0) bases.push_back(rule);
    has_square = has_square || first_of_square(rule);
    if (recursive == 0 || first_of_square(rule)) continue;
    std::optional<Rule> step = recursive == 1 ? step_of_linear(rule) : std::nullopt;
    if (!step) return std::nullopt;
    steps.push_back(std::move(*step));
  }
  const auto all_among = [](const std::vector<Rule>& some, const std::vector<Rule>& all) {
    return std::ranges::all_of(
        some, [&](const Rule& a) { return std::ranges::any_of(all, [&](const Rule& b) { return same_rule(a, b); }); });
  };
  // Steps at different ends would not give every path, so without a square there is only one.
  const bool is_closure =
      !bases.empty() && all_among(steps, bases) && (has_square || (bases.size() == 1 && !steps.empty()));
  return is_closure ? std::optional(bases) : std::nullopt;
}

std::vector<Rule> closure_carrying(std::vector<Rule> steps, std::size_t column) {
  for (Rule rule : std::vector(steps)) {
    Atom known{rule.head.relation, {2, rule.head.terms[column]}};
    rule.head.terms[column] = known.terms[column] = add_variable(rule);
    rule.atoms.insert(rule.atoms.begin(), std::move(known));
    steps.push_back(std::move(rule));
  }
  return steps;
}

bool answer_from_steps(Workspace& workspace) {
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
  bool changed = false;
  for (const auto& [id, rules] : closures) {
    std::optional<std::vector<Rule>> steps = transitive_steps(rules);
    if (!steps) continue;
    Readers readers(workspace, id, std::move(*steps));
    for (Rule& rule : program.rules) {
      if (rule.head.relation == id || rule.erases) continue;
      if (lone_recursions.contains(rule.head.relation)) readers.follow_steps(rule);
      readers.rewrite(rule);
      if (plain.contains(rule.head.relation)) readers.take_best_beyond(rule);
    }
    for (Rule& rule : readers.added) workspace.emit(std::move(rule));
    changed = changed || readers.changed;
  }
  return changed;
}

}  // namespace xlog::lowering
