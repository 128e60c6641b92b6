//   count : { a(x, _), b(x) }    becomes   count : { named(x), b(x) }   with   named(x) :- a(x, _).
//
// A `_` inside a record is counted, as in Soufflé.
#include "planner/ir/expressions.hpp"
#include "planner/rewrite/relation_rewrites.hpp"
#include "planner/rewrite/walk.hpp"

namespace xlog::lowering {
namespace {

class Projection {
 public:
  Projection(const checked::Rule& reader, const checked::Atom& atom) : reader_(reader) {
    rule_.location = reader.location;
    checked::Atom source{atom.relation};
    for (const Expression& argument : atom.arguments) source.arguments.push_back(open(argument));
    rule_.body.atoms = {std::move(source)};
  }

  bool drops_a_wildcard() const { return rule_.variables.size() > kept_.size(); }

  // The atom that takes the place of the one given.
  checked::Atom define(Workspace& workspace, RelationId owner) && {
    std::vector<Attribute> columns;
    columns.reserve(kept_.size());
    for (const Expression& place : kept_) columns.push_back({"", primitive_type(place.kind)});
    const RelationId id = workspace.add_relation(owner, "named", std::move(columns));
    rule_.head.relation = id;
    if (workspace.drafts[rule_.body.atoms[0].relation].group != workspace.drafts[id].group)
      workspace.drafts[id].group = no_group;
    workspace.drafts[id].rules.push_back(std::move(rule_));
    return {id, std::move(kept_)};
  }

 private:
  Expression open(const Expression& argument) {
    if (argument.is_constant()) return argument;
    Expression place = add_variable(rule_, "", argument.kind);
    if (argument.is_variable() && reader_.variables[argument.value].wildcard) return place;
    rule_.head.arguments.push_back(place);
    kept_.push_back(argument);
    return place;
  }

  const checked::Rule& reader_;
  checked::Rule rule_;
  std::vector<Expression> kept_;
};

void project_in(Workspace& workspace, const checked::Rule& rule, checked::Body& body) {
  for (checked::Aggregate& aggregate : body.aggregates) {
    project_in(workspace, rule, aggregate.body);
    if (!aggregate.ignores_wildcards) continue;
    for (checked::Atom& atom : aggregate.body.atoms) {
      Projection projection(rule, atom);
      if (projection.drops_a_wildcard()) atom = std::move(projection).define(workspace, rule.head.relation);
    }
  }
}

}  // namespace

void project_uncounted_wildcards(Workspace& workspace, RelationId id) {
  for (auto* rules : {&workspace.drafts[id].rules, &workspace.drafts[id].subsumptions}) {
    for (checked::Rule& rule : *rules) project_in(workspace, rule, rule.body);
  }
}

}  // namespace xlog::lowering
