// From resident rows to the host.
#pragma once

#include "engine/io/context.hpp"
#include "engine/io/packed_table.hpp"
#include "engine/io/row_source.hpp"
#include "engine/maintain/version.hpp"

namespace xlog::live {

// Sorted by their encoded values.
RowSource rows_by_value(const SharedVersion& version);

// These are in the order of the output, and throw ProgramError for a value that has no text.
void scan_as_output(const SharedVersion& version, const Relation& relation, const IoContext& context,
                    const SliceConsumer& consume);
std::shared_ptr<PackedTable> packed(const SharedVersion& version, const Relation& relation, const IoContext& context);

}  // namespace xlog::live
