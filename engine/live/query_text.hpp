// From the text of a query to a small core program, whose inputs are relations of the database.
//
// Only the declarations that the text names are checked with it, so the time does not grow with the program.
#pragma once

#include "engine/live/compilation.hpp"
#include "engine/live/parameters.hpp"

namespace xlog::live {

// Each `.input` of the result has the name of a relation that the database holds. Both throw ProgramError or
// UsageError.

// `body` is that of a rule. The one `.output` has a column for each of its variables, in the order in which they first
// appear, but for the parameters and those that begin with `_`.
Program compile_query(const ProgramText& text, const Catalog& catalog, Dictionary& dictionary, std::string_view body,
                      const Parameters& parameters);

// Facts and rules. For each relation in a head, an `.output` of its name has the rows that they give it.
Program compile_clauses(const ProgramText& text, const Catalog& catalog, Dictionary& dictionary, std::string clauses);

}  // namespace xlog::live
