// Rewrites the recursions through aggregates and negation, so that the rest of lowering sees ordinary rules.
#pragma once

#include "planner/rewrite/recursion/cycles.hpp"
#include "planner/rewrite/workspace.hpp"

namespace xlog::lowering {

// The drafts must have their rules. `declared` gets an entry for each relation that is added.
void rewrite_recursions(Workspace& workspace, const std::vector<Recursion>& recursions,
                        const std::vector<RelationId>& results, std::vector<checked::Relation>& declared);

}  // namespace xlog::lowering
