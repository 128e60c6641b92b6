// The work for one item of each operation on whole tables.
//
// A map kernel is called for each item. An expanding kernel says how many entries an item yields, and then writes them
// from a given place on, so that its output keeps the input's order.
#pragma once

#include <cstring>
#include "engine/backend/kernels/rows.hpp"

namespace xlog {

struct PackColumn {
  ColumnView column;
  Field field;
  SortedView domain;  // If it has rows, a value is replaced by its place among them.
  Value domain_low = 0;
  bool first_in_word = false;
  Value* out = nullptr;
  std::uint32_t words = 1;

  XLOG_INLINE void operator()(std::uint64_t row) const {
    const Value value = column.get(row);
    const Value bits = field.bits_of(domain.rows.count == 0 ? value : domain.lower_bound(value - domain_low));
    Value& word = out[row * words + field.word];
    word = first_in_word ? bits : word | bits;
  }
};

struct UnpackColumn {
  RowsView rows;
  Field field;
  const Value* domain = nullptr;
  ColumnView out;

  XLOG_INLINE void operator()(std::uint64_t row) const {
    const Value value = field.get(rows[row]);
    out.set(row, domain == nullptr ? value : domain[value]);
  }
};

// Writes rows in another layout or with fewer columns. `moves` are in the new order.
struct Repack {
  RowsView rows;
  SmallArray<FieldMove> moves;
  Value* out = nullptr;
  std::uint32_t words = 1;
  bool to_bitmaps = false;  // Rows become words with one bit, and words keep their bits.

  XLOG_INLINE void operator()(std::uint64_t row) const {
    Value* to = out + row * (words + (to_bitmaps ? 1 : 0));
    Value word = 0;
    if (moves.size == 0) to[0] = 0;
    for (std::uint32_t i = 0; i < moves.size; ++i) {
      const FieldMove& move = moves[i];
      word |= move.to.bits_of(move.from.get(rows[row]));
      if (move.to.shift != 0) continue;
      to[move.to.word] = word;
      word = 0;
    }
    if (!to_bitmaps) return;
    to[1] = rows.is_bitmap() ? rows[row][1] : Value{1} << (to[0] & 63);
    to[0] &= ~Value{63};
  }
};

// One word of each row, in the order that a sort has reached so far, or else in the rows' own.
struct SortKeys {
  RowsView rows;
  std::uint32_t word = 0;
  bool first = false;
  Value* order = nullptr;
  Value* out = nullptr;

  XLOG_INLINE void operator()(std::uint64_t i) const {
    if (first) order[i] = i;
    out[i] = rows[order[i]][word];
  }
};

// The rows at the given places, or at random ones.
struct Gather {
  RowsView rows;
  const Value* order = nullptr;
  Value* out = nullptr;

  XLOG_INLINE void operator()(std::uint64_t i) const {
    copy_words(out + i * rows.stride, rows[order != nullptr ? order[i] : mix(i + 1) % rows.count], rows.stride);
  }
};

// Each row gets its own place, in a field that is still zero.
struct NumberRows {
  Value* rows = nullptr;
  std::uint32_t words = 1;
  Field field;

  XLOG_INLINE void operator()(std::uint64_t row) const { rows[row * words + field.word] |= field.bits_of(row); }
};

// An item is `grain` rows of the result. A search along the diagonal finds where they start in both inputs.
struct Merge {
  RowsView a;
  RowsView b;
  std::uint64_t grain = 1;
  Value* out = nullptr;

  // Among the first rows of the result.
  XLOG_INLINE std::uint64_t taken_from_a(std::uint64_t rows) const {
    return search(rows > b.count ? rows - b.count : 0, least(rows, a.count),
                  [&](std::uint64_t at) { return !key_less(b[rows - at - 1], a[at], a.words); });
  }

  XLOG_INLINE void operator()(std::uint64_t item) const {
    const std::uint64_t begin = item * grain;
    std::uint64_t i = taken_from_a(begin);
    std::uint64_t j = begin - i;
    const std::uint64_t end = least(begin + grain, a.count + b.count);
    for (std::uint64_t row = begin; row < end; ++row) {
#ifndef __CUDA_ARCH__
      // An index gains few rows at a time, so most of its own move in long stretches.
      if (a.count > 16 * b.count) {
        const std::uint64_t last = least(a.count, i + (end - row));
        const std::uint64_t stop =
            j == b.count ? last : gallop(i, last, [&](std::uint64_t at) { return !key_less(b[j], a[at], a.words); });
        if (stop != i) std::memcpy(out + row * a.stride, a[i], (stop - i) * a.stride * sizeof(Value));
        row += stop - i;
        i = stop;
        if (row == end) break;
      }
#endif
      const bool from_b = i == a.count || (j < b.count && key_less(b[j], a[i], a.words));
      copy_words(out + row * a.stride, from_b ? b[j++] : a[i++], a.stride);
    }
  }
};

// Adds the bits of each bitmap to the one with its key, which the `count` sorted bitmaps of `out` have.
struct PoolBitmaps {
  RowsView bitmaps;
  Value* out = nullptr;
  std::uint64_t count = 0;

  XLOG_INLINE void operator()(std::uint64_t row) const { pool(row, 0); }

  // The search starts at `first`. Returns where it ended.
  XLOG_INLINE std::uint64_t pool(std::uint64_t row, std::uint64_t first) const {
    const std::uint64_t at = gallop(first, count, [&](std::uint64_t i) { return out[2 * i] < bitmaps[row][0]; });
    out[2 * at + 1] |= bitmaps[row][1];
    return at;
  }
};

// For one item's `grain` buckets, the first of the `rows` whose bucket is that one or a later one. Buckets ascend with
// the rows, and one more entry than there are buckets ends the last.
template <class BucketOf>
XLOG_INLINE void fill_starts(std::uint64_t item, std::uint64_t grain, std::uint64_t buckets, std::uint64_t rows,
                             const BucketOf& bucket_of, std::uint32_t* out) {
  std::uint64_t bucket = item * grain;
  const auto before = [&](std::uint64_t row) { return bucket_of(row) < bucket; };
  std::uint64_t row = search<std::uint64_t>(0, rows, before);
  const std::uint64_t end = least((item + 1) * grain, buckets + 1);
#ifndef __CUDA_ARCH__
  // Where buckets have few rows, each row can end its own, with no branch that the data decide.
  if (const std::uint64_t stop = gallop(row, rows, [&](std::uint64_t at) { return bucket_of(at) + 1 < end; });
      stop - row <= 16 * grain) {
    std::memset(out + bucket, 0, (end - bucket) * sizeof *out);
    auto start = static_cast<std::uint32_t>(row);
    for (; row < stop; ++row) out[bucket_of(row) + 1] = static_cast<std::uint32_t>(row + 1);
    for (; bucket < end; ++bucket) out[bucket] = start = greatest(start, out[bucket]);
  }
#endif
  for (; bucket < end; ++bucket) {
    row = gallop(row, rows, before);
    out[bucket] = static_cast<std::uint32_t>(row);
  }
}

// A bucket is the top of a row's first word.
struct FillDirectory {
  RowsView rows;
  std::uint64_t buckets = 0;
  std::uint32_t shift = 0;
  std::uint64_t grain = 1;
  std::uint32_t* out = nullptr;
  Value first_bucket = 0;

  XLOG_INLINE void operator()(std::uint64_t item) const {
    fill_starts(
        item, grain, buckets, rows.count, [&](std::uint64_t row) { return (rows[row][0] >> shift) - first_bucket; },
        out);
  }
};

// `out` starts as zeros, and gets the complement of the least value, then the greatest.
struct MeasureColumn {
  RowsView rows;
  Field field;
  Value* out = nullptr;

  static constexpr std::uint32_t grain = 32;  // Rows for one item, which spares most of the atomics.

  XLOG_INLINE void operator()(std::uint64_t item) const {
    Value low = ~Value{0};
    Value high = 0;
    for (std::uint64_t row = item * grain; row < least((item + 1) * grain, rows.count); ++row) {
      low = least(low, field.get(rows[row]));
      high = greatest(high, field.get(rows[row]));
    }
    raise_to(out, ~low);
    raise_to(out + 1, high);
  }
};

// Of edges in one word. `out` starts as zeros. Its first word is set if an edge does not ascend, its second if one
// lacks its reverse, and its third if one is a loop.
struct CheckEdges {
  SortedView edges;
  Field from;
  Field to;
  Value* out = nullptr;

  XLOG_INLINE void operator()(std::uint64_t row) const {
    const Value x = from.get(edges.rows[row]);
    const Value y = to.get(edges.rows[row]);
    if (x >= y) raise_to(out, 1);
    if (x == y) raise_to(out + 2, 1);
    if (atomic_load(out + 1) != 0) return;
    const bool fits = y - from.low <= from.mask && x - to.low <= to.mask;
    const Value reverse = fits ? from.bits_of(y) | to.bits_of(x) : 0;
    const std::uint64_t at = fits ? edges.lower_bound(reverse) : edges.rows.count;
    if (at == edges.rows.count || edges.rows.data[at] != reverse) raise_to(out + 1, 1);
  }
};

// The start of each item that has a size. The item that reaches a multiple of `step` also notes, in two words of `cuts`
// for that multiple, the next item and its start.
struct PrefixSums {
  const Value* sizes = nullptr;
  Value* out = nullptr;
  Value step = 1;
  Value* cuts = nullptr;

  XLOG_INLINE std::uint64_t count(std::uint64_t item) const { return sizes[item]; }
  XLOG_INLINE void write(std::uint64_t item, std::uint64_t place) const {
    out[item] = place;
    const Value end = place + sizes[item];
    if (cuts == nullptr || place / step == end / step) return;
    cuts[2 * (end / step)] = item + 1;
    cuts[2 * (end / step) + 1] = end;
  }
};

// Of sorted rows: the place of each that differs from the one before it in a column up to `last`.
struct GroupStarts {
  RowsView rows;
  Field last;
  Value* out = nullptr;

  XLOG_INLINE std::uint64_t count(std::uint64_t row) const {
    return row == 0 || !key_equal(rows[row - 1], rows[row], last.word) ||
                   (rows[row - 1][last.word] ^ rows[row][last.word]) >> last.shift != 0
               ? 1
               : 0;
  }
  XLOG_INLINE void write(std::uint64_t row, std::uint64_t place) const { out[place] = row; }
};

// Of sorted rows. Equal bitmaps pool their bits.
struct Unique {
  RowsView rows;
  Value* out = nullptr;

  XLOG_INLINE std::uint64_t count(std::uint64_t row) const {
    return row == 0 || !key_equal(rows[row - 1], rows[row], rows.words) ? 1 : 0;
  }
  XLOG_INLINE void write(std::uint64_t row, std::uint64_t place) const {
    Value* to = out + place * rows.stride;
    copy_words(to, rows[row], rows.stride);
    while (rows.is_bitmap() && ++row < rows.count && rows[row][0] == to[0]) to[1] |= rows[row][1];
  }
};

// The rows that are not among the sorted `known`.
struct Subtract {
  RowsView rows;
  RowsView known;
  Value* out = nullptr;

  XLOG_INLINE std::uint64_t count(std::uint64_t row) const {
    const auto at = search<std::uint64_t>(0, known.count,
                                          [&](std::uint64_t i) { return key_less(known[i], rows[row], rows.words); });
    return at < known.count && key_equal(known[at], rows[row], rows.words) ? 0 : 1;
  }
  XLOG_INLINE void write(std::uint64_t row, std::uint64_t place) const {
    copy_words(out + place * rows.stride, rows[row], rows.stride);
  }
};

// From words to rows.
struct ExpandBitmaps {
  RowsView rows;
  Value* out = nullptr;

  XLOG_INLINE std::uint64_t count(std::uint64_t row) const { return count_ones(rows[row][1]); }
  XLOG_INLINE void write(std::uint64_t row, std::uint64_t place) const {
    for (Value bits = rows[row][1]; bits != 0; bits &= bits - 1) out[place++] = rows[row][0] + first_one(bits);
  }
};

// The same in any order, where it is known how many rows there are. `placed` starts as zero.
struct SpreadBitmaps {
  ExpandBitmaps bitmaps;
  Value* placed = nullptr;

  XLOG_INLINE void operator()(std::uint64_t row) const { bitmaps.write(row, atomic_add(placed, bitmaps.count(row))); }
};

// Sets the bit of each value's distance from `low`.
struct MarkValues {
  ColumnView column;
  Value low = 0;
  Value* out = nullptr;

  XLOG_INLINE void operator()(std::uint64_t row) const { set_bit(out, column.get(row) - low); }
};

// The places of the ones in a bit set.
struct ListBits {
  const Value* bits = nullptr;
  Value* out = nullptr;

  XLOG_INLINE std::uint64_t count(std::uint64_t word) const { return count_ones(bits[word]); }
  XLOG_INLINE void write(std::uint64_t word, std::uint64_t place) const {
    for (Value rest = bits[word]; rest != 0; rest &= rest - 1) out[place++] = 64 * word + first_one(rest);
  }
};

}  // namespace xlog
