// Small operations on checked rules, for the rules that `xlog why` adds.
#pragma once

#include <functional>
#include <vector>

#include "planner/check/checked.hpp"

namespace xlog::why {

using Arguments = std::vector<Expression>;

Arguments concatenated(Arguments first, const Arguments& second);
Arguments as_arguments(const checked::Rule& rule, const std::vector<VariableId>& variables);
inline Expression unsigned_constant(Value value) { return Expression::constant(value, Kind::Unsigned); }

// Drops the negations, conditions and aggregates that need a variable which nothing binds. Returns the variables that
// are bound, outside aggregates.
std::vector<VariableId> keep_bound(checked::Rule& rule);

// For each variable, a type that is enough to print it. `columns_of` gives the attributes of a relation.
using ColumnsOf = std::function<const std::vector<Attribute>&(RelationId)>;
std::vector<TypeId> variable_types(const Schema& schema, const checked::Rule& rule, const ColumnsOf& columns_of);

}  // namespace xlog::why
