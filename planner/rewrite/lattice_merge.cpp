// A relation with lattice columns has one row for each group, which a greater one replaces.
//
//   r(k, v) :- ...    becomes   candidates(k, v) :- ...
//                               bounds = the least upper bounds of candidates, with 1 for a new row and 0 for one
//                               replaced r(k, v) :- bounds(k, v, 1). erase r(k, v) :- r(k, v), bounds(k, v, 0).
//
// Outside a recursion all the candidates come at once, so no row is replaced.
#include "planner/ir/expressions.hpp"
#include "planner/rewrite/relation_rewrites.hpp"

namespace xlog::lowering {

RelationId lower_lattice(Workspace& workspace, RelationId id, std::vector<Expression> joins) {
  const RelationId candidates = workspace.divert(id, "candidates");
  std::vector<Attribute> columns = workspace.relation(id).columns;
  columns.push_back({"is_new", primitive_type(Kind::Unsigned)});
  const RelationId bounds = workspace.add_relation(id, "bounds", std::move(columns));
  workspace.relation(bounds).host = {.action = HostStep::Action::Lattice,
                                     .source = candidates,
                                     .expression = apply_to(Op::Pack, Kind::Record, std::move(joins)),
                                     .location = workspace.relation(id).location,
                                     .origin = workspace.origin_name(id),
                                     .instance = workspace.drafts[id].instance};

  checked::Rule rule = workspace.blank_rule(id);
  rule.body.atoms = {{bounds, rule.head.arguments}};
  rule.body.atoms[0].arguments.push_back(small_number(1, Kind::Unsigned));
  workspace.drafts[id].rules.push_back(rule);
  if (!reads_own_group(workspace, candidates)) return candidates;
  rule.body.atoms[0].arguments.back() = small_number(0, Kind::Unsigned);
  rule.body.atoms.push_back(rule.head);
  workspace.drafts[id].subsumptions.push_back(std::move(rule));
  return candidates;
}

}  // namespace xlog::lowering
