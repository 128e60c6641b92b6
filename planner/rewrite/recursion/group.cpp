#include "planner/rewrite/recursion/group.hpp"

#include <algorithm>

#include "planner/rewrite/walk.hpp"

namespace xlog::lowering {

bool RecursiveGroup::is_read_by(const checked::Body& body) const {
  return reads_any(body, [&](RelationId id) { return has(id); });
}

bool RecursiveGroup::is_aggregated(RelationId id) const {
  return std::ranges::any_of(functions.at(id), [](checked::Function f) { return f != checked::Function::None; });
}

bool RecursiveGroup::is_summed(RelationId id) const { return std::ranges::any_of(functions.at(id), adds_up); }

std::optional<Obstacle> RecursiveGroup::unruly_member() const {
  for (const auto& [id, columns] : functions) {
    const checked::Relation& relation = program.relations[id];
    if (!relation.choice_domains.empty()) return Obstacle{relation.location, quoted(id) + " has a choice domain"};
    if (!relation.joins.empty()) return Obstacle{relation.location, quoted(id) + " has a lattice"};
    if (relation.size_limit) return Obstacle{relation.location, quoted(id) + " has a size limit"};
    if (relation.equivalence && is_aggregated(id)) return Obstacle{relation.location, quoted(id) + " is an eqrel"};
    for (std::size_t c = 0; c < columns.size(); ++c) {
      if (columns[c] == checked::Function::Mean) return Obstacle{relation.location, quoted(id) + " takes a mean"};
      if (columns[c] != checked::Function::None && program.schema.kind(relation.columns[c]) == Kind::Record)
        return Obstacle{relation.location, quoted(id) + " keeps the best of some records"};
    }
  }
  for (const checked::Rule* rule : rules) {
    if (rule->dominating) return Obstacle{rule->location, "subsumption removes rows of " + quoted(rule->head.relation)};
  }
  return std::nullopt;
}

}  // namespace xlog::lowering
