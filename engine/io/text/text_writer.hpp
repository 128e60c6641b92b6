// Writes a relation as delimited text or JSON, formatted in parallel, or as N-Triples. All are streamed.
#pragma once

#include "engine/base/value_printer.hpp"
#include "engine/io/context.hpp"
#include "engine/io/endpoint.hpp"
#include "engine/io/row_source.hpp"

namespace xlog {

// It may move from the block.
using BlockSink = std::function<void(TextBuffer&)>;

// On standard output, delimited text stands in a table under the relation's name. Its rows go to `blocks` in place
// of `sink`, if that is given. Throws Unprintable.
void write_text(const RowSource& rows, const Endpoint& endpoint, const IoContext& context, const TextSink& sink,
                const BlockSink& blocks = {});

}  // namespace xlog
