// The CPU's vector loops. Highway compiles each for several instruction sets, and picks the best one at run time.
#pragma once

#include <span>

#include "engine/backend/kernels/closure_kernels.hpp"

namespace xlog::cpu::simd {

// ORs some words of the rows along some edges, in order. Whether a bit was new is known only under a guard.
bool or_along_edges(const Propagation& propagation, Range words, Range edges);

// The most ids in a vector.
inline constexpr std::size_t most_lanes = 64;

// These intersect a list with a set that has a bit for each id. They read and write whole vectors, also past the end.
std::size_t count_marked(const std::uint32_t* marks, std::span<const NodeId> list);
// It writes the places in the list, counted from `first`, and prefetches the `wanted` rows at those places.
std::size_t place_marked(const std::uint32_t* marks, std::span<const NodeId> list, std::uint32_t first,
                         std::uint32_t* out, RowsView wanted);
// It writes the words themselves, whose ids lie above `shift` other bits.
std::size_t keep_marked(const std::uint32_t* marks, std::span<const std::uint32_t> list, std::uint32_t shift,
                        std::uint32_t* out);

// Writes the values that a field has in rows of one word, where their bit is set. Bit i stands for `low` + i, and bit
// `last` for all beyond.
std::size_t sift_rows(std::span<const Value> rows, Field field, const Value* bits, Value low, Value last, Value* out);

}  // namespace xlog::cpu::simd
