#include "planner/rewrite/pair_views.hpp"

#include <algorithm>
#include <set>

#include "planner/rewrite/simplify.hpp"
#include "planner/rewrite/views.hpp"

namespace xlog::lowering {
namespace {

// Each reader joins the body again.
constexpr std::size_t most_pair_atoms = 3;
constexpr std::size_t most_pair_readers = 4;

// Whether the rule has one literal of the view, and needs less than a row for each of its pairs.
bool reduces(const Program& program, const Rule& reader, const Rule& view) {
  const RelationId id = view.head.relation;
  const auto atom = std::ranges::find(reader.atoms, id, &Atom::relation);
  const auto negation = std::ranges::find(reader.negations, id, &Atom::relation);
  if (std::ranges::count(reader.atoms, id, &Atom::relation) +
          std::ranges::count(reader.negations, id, &Atom::relation) !=
      1)
    return false;
  if (negation != reader.negations.end()) return std::ranges::count(negation->terms, Term{}) != 0;
  const Relation& head = program.relations[reader.head.relation];
  if (has_sum(head)) return keeps_variables(program, view);
  const std::vector<std::uint32_t> uses = count_occurrences(reader);
  return !head.aggregates.empty() ||
         std::ranges::any_of(atom->terms, [&](Term term) { return term.is_variable() && uses[term.id()] == 1; });
}

// Gives the negation a relation of the columns that it asks about, and returns its rule.
Rule project(Workspace& workspace, Atom& negation, Rule view) {
  std::vector<Attribute> columns;
  std::vector<Term> kept;
  for (std::size_t c = 0; c < negation.terms.size(); ++c) {
    if (negation.terms[c] == Term{}) continue;
    columns.push_back(workspace.relation(negation.relation).columns[c]);
    kept.push_back(view.head.terms[c]);
  }
  std::erase(negation.terms, Term{});
  negation.relation = workspace.add_relation(negation.relation, "some", std::move(columns));
  view.head = {negation.relation, std::move(kept)};
  return view;
}

}  // namespace

bool unfold_pair_views(Workspace& workspace, const std::vector<RelationId>& results) {
  Program& program = workspace.program;
  const Views views(workspace);
  const std::set<RelationId> plain = outside_recursions(program);
  std::set<RelationId> stored(results.begin(), results.end());
  for (const Relation& relation : program.relations) {
    if (relation.host) stored.insert(relation.host->source);
  }
  std::map<RelationId, std::set<Rule*>> readers;
  for (Rule& rule : program.rules) {
    for (const auto* atoms : {&rule.atoms, &rule.negations}) {
      for (const Atom& atom : *atoms) readers[atom.relation].insert(&rule);
    }
  }
  std::vector<Rule> added;
  bool changed = false;
  for (const auto& [id, rules] : readers) {
    const Rule* view = views.of(id);
    if (view == nullptr || stored.contains(id) || program.relations[id].auxiliary ||
        !(lists_pairs(*view) || lists_siblings(*view)) || view->atoms.size() > most_pair_atoms ||
        rules.size() > most_pair_readers || !std::ranges::all_of(rules, [&](const Rule* reader) {
          return plain.contains(reader->head.relation) && reduces(program, *reader, *view);
        }))
      continue;
    changed = true;
    // The inputs of the view gain readers that this pass does not know.
    for (const auto* atoms : {&view->atoms, &view->negations}) {
      for (const Atom& atom : *atoms) stored.insert(atom.relation);
    }
    for (Rule* reader : rules) {
      const auto atom = std::ranges::find(reader->atoms, id, &Atom::relation);
      if (atom != reader->atoms.end()) {
        views.unfold(*reader, atom - reader->atoms.begin());
        if (Rule simpler = *reader; simplify(simpler)) *reader = std::move(simpler);
      } else {
        added.push_back(project(workspace, *std::ranges::find(reader->negations, id, &Atom::relation), *view));
      }
    }
  }
  for (Rule& rule : added) workspace.emit(std::move(rule));
  return changed;
}

}  // namespace xlog::lowering
