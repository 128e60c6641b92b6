#include "planner/rewrite/recursion/recursions.hpp"

#include "planner/rewrite/recursion/acyclic_sums.hpp"
#include "planner/rewrite/recursion/growing_sums.hpp"
#include "planner/rewrite/recursion/loop_rewrite.hpp"
#include "planner/rewrite/walk.hpp"

namespace xlog::lowering {
namespace {

// From each relation to those whose rules read it.
Graph readers_in(const Workspace& workspace) {
  std::vector<Graph::Edge> edges;
  for (RelationId id = 0; id < workspace.drafts.size(); ++id) {
    for (const auto* rules : {&workspace.drafts[id].rules, &workspace.drafts[id].subsumptions}) {
      for (const checked::Rule& rule : *rules)
        for_each_atom(rule.body, [&](const checked::Atom& atom) { edges.emplace_back(atom.relation, id); });
    }
  }
  return {workspace.drafts.size(), edges};
}

}  // namespace

void rewrite_recursions(Workspace& workspace, const std::vector<Recursion>& recursions,
                        const std::vector<RelationId>& results, std::vector<checked::Relation>& declared) {
  if (recursions.empty()) return;
  std::vector<RelationId> iterated;
  for (const Recursion& recursion : recursions) {
    if (recursion.form == Recursion::Form::Iterated) iterated.push_back(recursion.members.begin()->first);
  }
  const std::vector<bool> follows_loop = readers_in(workspace).reachable(std::move(iterated));
  std::vector<LoopRewrite> loops;
  for (const Recursion& recursion : recursions) {
    if (recursion.form == Recursion::Form::Iterated) loops.emplace_back(workspace, recursion, declared);
  }
  for (LoopRewrite& loop : loops) loop.keep_histories({results.begin(), results.end()}, follows_loop);
  for (LoopRewrite& loop : loops) loop.slice_rules();
  for (const Recursion& recursion : recursions) {
    if (recursion.form == Recursion::Form::Growing) rewrite_growing_sums(workspace, recursion);
    if (recursion.form == Recursion::Form::Acyclic) rewrite_acyclic_sums(workspace, recursion);
  }

  const StrongComponents groups = readers_in(workspace).components();
  for (RelationId id = 0; id < workspace.drafts.size(); ++id) workspace.drafts[id].group = groups.component[id];
  declared.resize(workspace.drafts.size());
}

}  // namespace xlog::lowering
