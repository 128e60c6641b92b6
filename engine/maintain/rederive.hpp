// Brings one SCC up to date with the changes below it, by delete-and-rederive (DRed).
//
// 1. Doubt each row with a derivation that has lost a premise, and so on through the recursion. A row is spared at
//    once, with all that rests on it, if a rule still derives it from outside the recursion or from older rows
//    (stamps.hpp).
// 2. Remove the doubted rows, and derive again those that the remaining ones support.
// 3. Go on semi-naively from those and from the new premises.
//
// A min or max is a set with one row for each group, which a better row replaces. A sum of integers takes the terms
// that come and go. Any other sum is computed again for the groups that a change reaches.
#pragma once

#include "engine/eval/database.hpp"
#include "engine/maintain/delta_rules.hpp"

namespace xlog::live {

struct Change {
  SharedVersion after;
  std::optional<Edit> edit;  // Nothing, where the rows were too many to compare.
};

// Only the slots that have changed.
using Changes = std::map<Slot, Change>;

// Returns the members' changes. Those of `below` that the rules read must have their edits. The database only runs
// host steps and gives warnings. Throws ProgramError as an evaluation would.
Changes maintain(const DeltaRules& rules, Joiner& joiner, Database& database, const View& before, const Changes& below,
                 Value& last_stamp);

// Makes the plans and the indexes that small changes will need.
void prepare_maintenance(const DeltaRules& rules, Joiner& joiner, const View& view);

}  // namespace xlog::live
