// Small operations on checked rules, for the rules that `xlog why` adds.
#pragma once

#include <functional>
#include <vector>

#include "planner/check/checked.hpp"
#include "planner/rewrite/walk.hpp"

namespace xlog::why {

using lowering::keep_bound;

using Arguments = std::vector<Expression>;

Arguments concatenated(Arguments first, const Arguments& second);
Arguments as_arguments(const checked::Rule& rule, const std::vector<VariableId>& variables);
// The head gets so many columns for its group, and then one aggregate.
void aggregate_last(checked::Rule& rule, std::size_t columns, checked::Function function);
inline Expression unsigned_constant(Value value) { return Expression::constant(value, Kind::Unsigned); }

// For each variable, a type that is enough to print it. `columns_of` gives the attributes of a relation.
using ColumnsOf = std::function<const std::vector<Attribute>&(RelationId)>;
std::vector<TypeId> variable_types(const Schema& schema, const checked::Rule& rule, const ColumnsOf& columns_of);

}  // namespace xlog::why
