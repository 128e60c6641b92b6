// Finds the strata whose result depends on the order of the work.
#pragma once

#include <functional>
#include "planner/ir/program.hpp"

namespace xlog {

// Whether a result can depend on the ids that symbols and records get, as through `ord` or `autoinc`.
bool observes_ids(const Program& program);

// Whether the expression itself can show the ids of that kind.
bool reveals_ids(const Schema& schema, const Expression& expression, Kind kind);

// Whether a better value of a `recursive` aggregate in the body can only keep a match, and make its head no worse.
bool is_monotone(const Program& program, const Rule& rule, const std::function<bool(RelationId)>& recursive);

// Whether a number may become a symbol or a record, which need not exist.
bool forges_ids(const Expression& expression);
bool forges_ids(const Program& program);

// Sets plain_rounds in each stratum that needs it.
void mark_plain_rounds(Program& program);

}  // namespace xlog
