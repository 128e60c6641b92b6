// Writes three columns of symbols as canonical N-Triples.
#pragma once

#include "engine/base/value_printer.hpp"
#include "engine/io/context.hpp"
#include "engine/io/endpoint.hpp"
#include "engine/io/row_source.hpp"

namespace xlog {

// Throws Unprintable for a symbol that is no term, or none that may stand in its column.
void write_triples(const RowSource& rows, const Endpoint& endpoint, const IoContext& context, const BlockSink& sink);

}  // namespace xlog
