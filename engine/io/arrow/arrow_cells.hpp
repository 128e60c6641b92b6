// Reads the values of one Arrow array.
#pragma once

#include <optional>
#include "engine/io/arrow/arrow_abi.hpp"
#include "engine/io/input_table.hpp"

namespace xlog {

// The cells from row `first` on. Their texts lie in the array's buffers.
void read_arrow_cells(const ArrowSchema& type, const ArrowArray& array, std::int64_t first, std::span<Cell> cells);

// Makes the cells missing where the array has nulls.
void mark_arrow_nulls(const ArrowArray& array, std::int64_t first, std::span<Cell> cells);

// Whether the array might have a null.
bool may_have_arrow_nulls(const ArrowArray& array);
// All its numbers from `first` on. Nothing, unless it holds plain ones without a null.
std::optional<NumberView> arrow_numbers(const ArrowSchema& type, const ArrowArray& array, std::int64_t first);
// Whether each of its cells is a text.
bool has_only_arrow_texts(const ArrowSchema& type, const ArrowArray& array);

}  // namespace xlog
