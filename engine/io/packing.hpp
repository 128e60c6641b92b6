// From the engine's values to a caller's table.
#pragma once

#include "engine/io/context.hpp"
#include "engine/io/packed_table.hpp"
#include "engine/io/row_source.hpp"

namespace xlog {

// `source` gives `rows` rows. Throws Unprintable.
PackedTable pack_table(const RowSource& source, std::uint64_t rows, std::span<const Attribute> attributes,
                       const IoContext& context);

}  // namespace xlog
