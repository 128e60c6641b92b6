// Writes a relation as delimited text or JSON, formatted in parallel, or as N-Triples. All are streamed.
#pragma once

#include "engine/base/value_printer.hpp"
#include "engine/io/context.hpp"
#include "engine/io/endpoint.hpp"
#include "engine/io/row_source.hpp"

namespace xlog {

// On standard output, delimited text stands in a table under the relation's name. Throws Unprintable.
void write_text(const RowSource& rows, const Endpoint& endpoint, const IoContext& context, const BlockSink& sink);

}  // namespace xlog
