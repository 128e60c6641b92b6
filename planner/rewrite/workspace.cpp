#include "planner/rewrite/workspace.hpp"

#include "planner/ir/expressions.hpp"
#include "planner/rewrite/simplify.hpp"
#include "planner/rewrite/walk.hpp"

namespace xlog::lowering {

Workspace::Workspace(Schema schema, Diagnostics& diagnostics)
    : program{.schema = std::move(schema)}, diagnostics(diagnostics) {}

void Workspace::declare(checked::Relation& declared, std::uint32_t group) {
  drafts.push_back({.group = group, .origin = static_cast<RelationId>(drafts.size()), .instance = declared.instance});
  program.relations.push_back({.name = declared.name,
                               .columns = declared.columns,
                               .facts = std::move(declared.facts),
                               .size_limit = declared.size_limit,
                               .location = declared.location});
}

RelationId Workspace::add_relation(RelationId owner, std::string_view role, std::vector<Attribute> columns) {
  std::string name = origin_name(owner) + "@" + std::string(role);
  if (const std::uint32_t uses = ++name_uses_[name]; uses > 1) name += std::to_string(uses);
  const Location location = relation(owner).location;
  drafts.push_back({.group = drafts[owner].group, .origin = drafts[owner].origin, .instance = drafts[owner].instance});
  program.relations.push_back(
      {.name = std::move(name), .columns = std::move(columns), .auxiliary = true, .location = location});
  return drafts.size() - 1;
}

RelationId Workspace::divert_given_rows(RelationId id, std::string_view role) {
  const RelationId twin = add_relation(id, role, relation(id).columns);
  relation(twin).facts.swap(relation(id).facts);
  if (!std::exchange(drafts[id].has_input, false)) return twin;
  drafts[twin].has_input = true;
  for (Directive& directive : program.schema.directives) {
    if (directive.action == Directive::Action::Input && directive.relation == id) directive.relation = twin;
  }
  return twin;
}

void Workspace::derive_given_rows(RelationId id) {
  if (!drafts[id].has_input && relation(id).facts.empty()) return;
  checked::Rule copy = blank_rule(id);
  copy.body.atoms = {{divert_given_rows(id, "rows"), copy.head.arguments}};
  drafts[id].rules.push_back(std::move(copy));
}

RelationId Workspace::divert(RelationId id, std::string_view role) {
  const RelationId twin = divert_given_rows(id, role);
  drafts[twin].rules.swap(drafts[id].rules);
  for (checked::Rule& rule : drafts[twin].rules) rule.head.relation = twin;
  return twin;
}

RelationId Workspace::mirror(const std::vector<Kind>& fields) {
  const auto [entry, is_new] = mirrors_.try_emplace(fields, drafts.size());
  if (!is_new) return entry->second;
  Relation records{.name = "@record_", .auxiliary = true, .mirrors_records = true};
  records.columns.push_back({"id", primitive_type(Kind::Record)});
  for (const Kind kind : fields) {
    records.name += "nufsr"[static_cast<std::size_t>(kind)];
    records.columns.push_back({"field" + std::to_string(records.arity()), primitive_type(kind)});
  }
  program.relations.push_back(std::move(records));
  drafts.push_back({.origin = entry->second});
  return entry->second;
}

Value Workspace::record_constant(std::vector<Value> fields) {
  if (known_ids != nullptr) return known_ids->record(fields);
  auto& records = program.schema.records;
  for (std::size_t i = record_ids_.size(); i < records.size(); ++i) record_ids_.emplace(records[i], i + 1);
  const auto [entry, is_new] = record_ids_.try_emplace(fields, records.size() + 1);
  if (is_new) records.push_back(std::move(fields));
  return entry->second;
}

checked::Rule Workspace::blank_rule(RelationId id) const {
  const Relation& head = program.relations[id];
  checked::Rule rule{.head = {id, {}, head.location}, .location = head.location};
  for (const Attribute& column : head.columns) {
    rule.head.arguments.push_back(add_variable(rule, column.name, program.schema.kind(column)));
  }
  return rule;
}

bool Workspace::shapes_rounds(const Rule& rule) const {
  const std::uint32_t group = drafts[rule.head.relation].group;
  const auto is_inside = [&](const Atom& atom) { return drafts[atom.relation].group == group; };
  if (group == no_group || std::ranges::none_of(rule.atoms, is_inside)) return false;
  for (RelationId id = 0; id < drafts.size(); ++id) {
    const Relation& member = program.relations[id];
    const bool passes = !member.aggregates.empty() || member.size_limit || !drafts[id].subsumptions.empty() ||
                        drafts[id].keeps_best_record;
    if (passes && drafts[id].group == group) return true;
  }
  return false;
}

void Workspace::emit(Rule rule) {
  if (!simplify(rule)) {
    if (!shapes_rounds(rule)) return;
    rule.conditions.push_back(equality(small_number(0, Kind::Signed), small_number(1, Kind::Signed)));
  }
  Relation& head = relation(rule.head.relation);
  const bool is_fact = rule.atoms.empty() && rule.negations.empty() && rule.conditions.empty();
  if (is_fact && head.arity() > 0 && !has_sum(head)) {
    for (const Term& term : rule.head.terms) head.facts.push_back(term.value);
  } else {
    program.rules.push_back(std::move(rule));
  }
}

}  // namespace xlog::lowering
