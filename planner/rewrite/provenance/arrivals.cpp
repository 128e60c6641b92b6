// A growing sum ends with matches that rest on the very rows that it let in, so the final relations cannot tell a
// derivation from a circle. A copy of the recursion numbers its bindings as they arrive:
//
//   gone(x) :- lost(x, n), n > 2.    gets    gone@bindings(x) :- lost@copy(x, n), n > 2.
//                                            gone@numbered(x, autoinc()) :- gone@bindings(x).
//                                            gone@copy(x) :- gone@numbered(x, _).
//                                            gone@arrival(x, min(t)) :- gone@numbered(x, t).
//
// A row is then derived by its first binding, and a sum that it tests cites only the matches that came before.
#include "planner/rewrite/provenance/extension.hpp"
#include "planner/rewrite/recursion/growing_sums.hpp"

namespace xlog::why {

void Extension::add_arrivals(const lowering::Recursion& recursion) {
  std::map<RelationId, RelationId> copies;
  for (const auto& [id, functions] : recursion.members) {
    question_.relations[id].growing_group = groups_.component[id];
    // A second `autoinc` would give other rows.
    if (std::ranges::any_of(rules_[id], lowering::uses_counter)) return;
  }
  for (const auto& [id, functions] : recursion.members) {
    std::vector<TypeId> types = column_types(id);
    copies[id] = add_relation(id, "copy", types);
    program_.relations[copies[id]].equivalence = program_.relations[id].equivalence;
    if (std::ranges::count(functions, checked::Function::None) != std::ssize(functions)) continue;
    types.push_back(primitive_type(Kind::Signed));
    arrivals_[id] = {add_relation(id, "arrival", types), add_relation(id, "shown", types)};
    question_.arrivals[id] = publish(arrivals_[id].shown);
  }
  for (const auto& [id, copy] : copies) {
    const auto add_copy = [&](const checked::Rule& original) -> std::optional<checked::Atom> {
      checked::Rule rule = original;
      check::for_each_body(rule.body, [&](checked::Body& body) {
        for (checked::Atom& atom : body.atoms)
          atom.relation = copies.contains(atom.relation) ? copies.at(atom.relation) : atom.relation;
      });
      if (arrivals_.contains(id))
        return add_numbered(rule, as_arguments(rule, lowering::fixed_variables(original, recursion)), copy);
      program_.rules.emplace_back(std::move(rule)).head.relation = copy;
      return std::nullopt;
    };
    for (const checked::Rule& rule : rules_[id]) first_bindings_[&rule] = add_copy(rule);
    if (const std::optional<RelationId> given = given_rows(id)) {
      checked::Rule rule = blank_rule(id);
      rule.body.atoms = {{*given, rule.head.arguments}};
      add_copy(rule);
    }
  }
}

// Returns the atom that holds for the bindings that were the first to give their row.
checked::Atom Extension::add_numbered(const checked::Rule& rule, const Arguments& binding, RelationId copy) {
  const RelationId id = rule.head.relation;
  std::vector<TypeId> types = types_of(rule, binding);
  const RelationId bindings = add_relation(id, "bindings", types);
  const RelationId first = add_relation(id, "first", types);
  types.push_back(primitive_type(Kind::Signed));
  const RelationId numbered = add_relation(id, "numbered", types);
  add_rule(rule, bindings, binding);

  checked::Rule reader{
      .body = {.atoms = {{bindings, binding}}}, .variables = rule.variables, .location = rule.location};
  add_rule(reader, numbered, concatenated(binding, {{Op::Counter, Kind::Signed}}));
  const Expression number = lowering::add_variable(reader, "number", Kind::Signed);
  reader.body.atoms = {{numbered, concatenated(binding, {number})}};
  add_rule(reader, copy, rule.head.arguments);

  const checked::Atom arrival{arrivals_.at(id).all, concatenated(rule.head.arguments, {number})};
  checked::Rule earliest = reader;
  aggregate_last(earliest, rule.head.arguments.size(), checked::Function::Min);
  add_rule(std::move(earliest), arrival.relation, arrival.arguments);
  reader.body.atoms.push_back(arrival);
  add_rule(reader, first, binding);
  return {first, binding};
}

void Extension::show_arrival(checked::Rule rule, const checked::Atom& atom) {
  const auto arrival = arrivals_.find(atom.relation);
  if (arrival == arrivals_.end()) return;
  const Arguments row = concatenated(atom.arguments, {lowering::add_variable(rule, "number", Kind::Signed)});
  rule.body.atoms.push_back({arrival->second.all, row});
  add_rule(std::move(rule), arrival->second.shown, row);
}

}  // namespace xlog::why
