// The long tail: runs the thin rounds of a linear recursion without returning to the evaluation loop between them.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "engine/eval/rule_runner.hpp"

namespace xlog {

// The rules of each member, which is a set without new rows.
using TailRules = std::map<RelationId, std::vector<RuleRunner*>>;

struct TailEnd {
  Status status;
  std::uint64_t rounds = 0;  // That it stood for.
};

// Whether the rules are few, and all linear.
bool suits_long_tail(const TailRules& members);
// Whether every sink is a hash set, whose log the tail can follow.
bool has_logs(Database& database, const TailRules& members);
// Gives the sinks some or all of what is left to derive.
TailEnd run_long_tail(Database& database, const TailRules& members);

}  // namespace xlog
