// What can be told about a body from its text alone.
#pragma once

#include "planner/ir/body.hpp"
#include "planner/rewrite/workspace.hpp"

namespace xlog::lowering {

// Whether `atom` holds wherever `atoms` do, for the same values of the `shared` variables and some values of its
// others. It sees through one rule: edge(x, y) implies node(x), given node(a) :- edge(a, _).
bool implies(const Workspace& workspace, const std::vector<Atom>& atoms, const Atom& atom, const Variables& shared);

// The same for several atoms at once, by their text: whether some homomorphism maps them into `atoms`.
bool imply_all(const std::vector<Atom>& atoms, const std::vector<Atom>& implied, const Variables& shared);

// Whether the conditions cannot hold when `variable` is zero.
bool rules_out_zero(const std::vector<Condition>& conditions, const Expression& variable, std::size_t variables);

// Drops the comparisons with a constant that hold whenever `variable` is positive.
void assume_positive(std::vector<Condition>& conditions, const Expression& variable);

}  // namespace xlog::lowering
