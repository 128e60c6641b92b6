// Rewrites of whole relations. They turn checked rules into simpler checked rules.
#pragma once

#include "planner/rewrite/workspace.hpp"

namespace xlog::lowering {

// In each aggregate of the rules of `id` that does not count wildcards, replaces an atom with one by its projection.
void project_uncounted_wildcards(Workspace& workspace, RelationId id);

// Leaves `id` as a Min or Max aggregate where its one subsumption rule keeps the best value of a column. Otherwise
// gives each subsumption rule a body that holds for exactly the rows to erase.
void lower_subsumption(Workspace& workspace, RelationId id, bool may_aggregate);

// Whether one of its subsumption rules may need a host step or has an aggregate.
bool erases_through_steps(const Draft& draft);

// Makes each of `ids` the classes of a union-find, and has its readers join members through their representative.
// Returns for each the relation that takes over its rules, facts and input.
std::vector<RelationId> lower_equivalences(Workspace& workspace, const std::vector<RelationId>& ids);

// Merges the rows of `id` by the `joins` of its last columns. Returns the relation that takes over its rules, facts and
// input.
RelationId lower_lattice(Workspace& workspace, RelationId id, std::vector<Expression> joins);

// Whether a rule of `id` reads a relation of its own recursive group.
bool reads_own_group(const Workspace& workspace, RelationId id);

// Reports the rules whose head aggregates disagree with an earlier rule's.
void check_head_aggregates(const checked::Program& program, Diagnostics& diagnostics);
bool has_head_aggregate(const Draft& draft);
// Leaves, of the rows that the plain rules of `id` derive, only the one of each group whose record in `column` is the
// least or the greatest.
void keep_best_record(Workspace& workspace, RelationId id, std::size_t column, Aggregate best);

// Turns the aggregates in the heads of the rules of `id` into aggregates.
void lower_head_aggregates(Workspace& workspace, RelationId id);

}  // namespace xlog::lowering
