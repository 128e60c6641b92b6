// Whether every row of a recursive min or max has a tight derivation: a finite tree in which each premise is a final
// row. Only then can the loss of a worse derivation leave a row untouched. In
//
//   low(x, min(0)) :- low(x, _).
//
// a row may have come from a worse one that it has since replaced, and now seems to derive itself.
#pragma once

#include "engine/maintain/version.hpp"
#include "engine/operators/context.hpp"
#include "planner/plan/scc.hpp"

namespace xlog::live {

bool has_tight_derivations(const Program& program, const Scc& scc, const Context& context, const View& view);

}  // namespace xlog::live
