// Runs map kernels and expanding kernels over their items.
#include <algorithm>
#include <array>
#include <numeric>

#include "engine/backend/kernels/closure_kernels.hpp"
#include "engine/backend/kernels/component_kernels.hpp"
#include "engine/backend/kernels/exchange_kernels.hpp"
#include "engine/backend/kernels/hashed_level.hpp"
#include "engine/backend/kernels/intern.hpp"
#include "engine/backend/kernels/label_kernels.hpp"
#include "engine/backend/kernels/neighbourhood.hpp"
#include "engine/backend/kernels/partition_kernels.hpp"
#include "engine/backend/kernels/segment_tree.hpp"
#include "engine/backend/kernels/set_kernels.hpp"
#include "engine/backend/kernels/sink_kernels.hpp"
#include "engine/backend/kernels/streams.hpp"
#include "engine/backend/kernels/table_kernels.hpp"
#include "engine/cpu/operators.hpp"

namespace xlog::cpu {
namespace {

// About the same work for each task, whatever an item is.
template <class Kernel>
constexpr std::uint64_t tile_of = 8192;
template <>
constexpr std::uint64_t tile_of<Merge> = 4;
template <>
constexpr std::uint64_t tile_of<PoolBitmaps> = 2048;
template <>
constexpr std::uint64_t tile_of<Subtract> = 2048;
template <>
constexpr std::uint64_t tile_of<FillDirectory> = 1;
template <>
constexpr std::uint64_t tile_of<Rehash> = 2048;
template <>
constexpr std::uint64_t tile_of<EnterIds> = 1024;
template <>
constexpr std::uint64_t tile_of<FillMatrix> = 2048;
template <>
constexpr std::uint64_t tile_of<PublishBitmaps> = 1024;
template <>
constexpr std::uint64_t tile_of<CountNeighbours> = 512;
template <>
constexpr std::uint64_t tile_of<MeasureColumn> = 512;
template <>
constexpr std::uint64_t tile_of<FillOffsets> = 4;
template <>
constexpr std::uint64_t tile_of<TransposeBits> = 256;
template <>
constexpr std::uint64_t tile_of<ClosureBits> = 32;
template <>
constexpr std::uint64_t tile_of<ClosureLists> = 32;
template <>
constexpr std::uint64_t tile_of<ListLabels> = 256;
template <>
constexpr std::uint64_t tile_of<MeasureLabels> = 256;
template <>
constexpr std::uint64_t tile_of<HashSets> = 128;
template <>
constexpr std::uint64_t tile_of<ChooseSides> = 2048;
template <>
constexpr std::uint64_t tile_of<ChooseLeaders> = 128;

// Where it depends on the length of a row.
template <class Kernel>
std::uint64_t grain_of(const Kernel& /*kernel*/) {
  return tile_of<Kernel>;
}
std::uint64_t grain_of(const Repack& kernel) {
  return kernel.rows.stride == 1 && kernel.words == 1 ? tile_of<Repack>
                                                      : divide_up(tile_of<Repack>, kernel.moves.size + 1);
}
std::uint64_t grain_of(const Merge& kernel) { return divide_up(tile_of<Merge>, kernel.a.stride); }

// The kernels are taken by value, so that the compiler knows that their output cannot change them.
template <class Kernel>
XLOG_CLONED void map_items(const Kernel kernel, Range items) {
  for (std::uint64_t i = items.begin; i < items.end; ++i) kernel(i);
}

template <class Kernel>
XLOG_CLONED std::uint64_t count_items(const Kernel kernel, Range items) {
  std::uint64_t total = 0;
  for (std::uint64_t i = items.begin; i < items.end; ++i) total += kernel.count(i);
  return total;
}

template <class Kernel>
XLOG_CLONED void write_items(const Kernel kernel, Range items, std::uint64_t place) {
  for (std::uint64_t i = items.begin; i < items.end; ++i) {
    const std::uint64_t count = kernel.count(i);
    if (count != 0) kernel.write(i, place);
    place += count;
  }
}

XLOG_CLONED void map_items(const ChooseSides kernel, Range items) {
  constexpr std::uint64_t ahead = 16;
  for (std::uint64_t i = items.begin; i < items.end; ++i) {
    for (std::uint32_t side = 0; side < 2 && i + ahead < items.end; ++side)
      __builtin_prefetch(kernel.sides[side].keys + List::of(kernel.ranges[2 * (i + ahead) + side]).begin);
    kernel(i);
  }
}

// Rows of one word are moved a column at a time, by vector instructions.
XLOG_CLONED void map_items(const Repack& kernel, Range items) {
  if (kernel.rows.stride != 1 || kernel.words != 1 || kernel.to_bitmaps) return map_items<Repack>(kernel, items);
  constexpr std::uint64_t block = 512;
  for (std::uint64_t first = items.begin; first < items.end; first += block) {
    const std::uint64_t count = std::min(block, items.end - first);
    const Value* rows = kernel.rows[first];
    std::array<Value, block> words{};
    for (std::uint32_t m = 0; m < kernel.moves.size; ++m) {
      const auto [from, to] = kernel.moves[m];
      for (std::uint64_t i = 0; i < count; ++i)
        words[i] |= to.bits_of(from.low + ((rows[i] >> from.shift) & from.mask));
    }
    std::copy_n(words.begin(), count, kernel.out + first);
  }
}

void map_items(const PoolBitmaps kernel, Range items) {
  for (std::uint64_t row = items.begin, at = 0; row < items.end; ++row) at = kernel.pool(row, at);
}

XLOG_CLONED std::uint64_t count_items(const Unique& kernel, Range items) {
  if (kernel.rows.stride != 1) return count_items<Unique>(kernel, items);
  const Value* rows = kernel.rows[0];
  std::uint64_t total = items.begin == 0 ? 1 : 0;
  for (std::uint64_t i = items.begin + total; i < items.end; ++i) total += rows[i - 1] != rows[i] ? 1 : 0;
  return total;
}

// Both tables ascend, so each search goes on from the last.
template <class Visit>
XLOG_INLINE void for_each_unknown(const Subtract& kernel, Range items, const Visit& visit) {
  const RowsView rows = kernel.rows;
  const RowsView known = kernel.known;
  for (std::uint64_t row = items.begin, at = 0; row < items.end; ++row) {
    at = gallop(at, known.count, [&](std::uint64_t i) { return key_less(known[i], rows[row], rows.words); });
    if (at == known.count || !key_equal(known[at], rows[row], rows.words)) visit(row);
  }
}

std::uint64_t count_items(const Subtract kernel, Range items) {
  std::uint64_t total = 0;
  for_each_unknown(kernel, items, [&](std::uint64_t) { ++total; });
  return total;
}

void write_items(const Subtract kernel, Range items, std::uint64_t place) {
  for_each_unknown(kernel, items, [&](std::uint64_t row) { kernel.write(row, place++); });
}

void for_tiles(const Backend& backend, std::uint64_t items, std::uint64_t tile,
               const std::function<void(std::uint64_t, Range)>& body) {
  in_parallel_until_interrupted(backend, {0, divide_up(items, tile)}, 1, [&](Range tiles) {
    for (std::uint64_t t = tiles.begin; t < tiles.end; ++t) body(t, {t * tile, std::min((t + 1) * tile, items)});
  });
}

}  // namespace

void for_each(const Backend& backend, std::uint64_t items, MapKernel kernel) {
  kernel.visit([&]<class Kernel>(const Kernel& concrete) {
    in_parallel_until_interrupted(backend, {0, items}, grain_of(concrete),
                                  [&](Range part) { map_items(concrete, part); });
  });
}

Counted count(Backend& backend, std::uint64_t items, ExpandKernel kernel) {
  return kernel.visit([&]<class Kernel>(const Kernel& concrete) {
    const std::uint64_t tiles = divide_up(items, tile_of<Kernel>);
    Counted counted{.tiles = backend.allocate(tiles)};
    Value* starts = counted.tiles.get();
    for_tiles(backend, items, tile_of<Kernel>,
              [&](std::uint64_t t, Range part) { starts[t] = count_items(concrete, part); });
    for (std::uint64_t t = 0; t < tiles; ++t) counted.total += std::exchange(starts[t], counted.total);
    return counted;
  });
}

void write(const Backend& backend, std::uint64_t items, ExpandKernel kernel, const Counted& counted) {
  kernel.visit([&]<class Kernel>(const Kernel& concrete) {
    for_tiles(backend, items, tile_of<Kernel>,
              [&](std::uint64_t t, Range part) { write_items(concrete, part, counted.tiles.get()[t]); });
  });
}

void in_parts(const Backend& backend, Range range, std::uint64_t size, const std::function<void(Range)>& body) {
  in_parallel(range, size / 4, [&](Range part) {
    for (std::uint64_t at = part.begin; at < part.end && !backend.stopping(); at += size)
      body({at, std::min(at + size, part.end)});
  });
}

}  // namespace xlog::cpu
