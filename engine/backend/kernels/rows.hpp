// Views of packed rows, and searches in them.
//
// A row is one or more 64-bit words. Each column takes the few bits that its bounds need, the first column highest, so
// rows sort as their words do.
#pragma once

#include "engine/backend/kernels/portable.hpp"
#include "planner/ir/assert.hpp"

namespace xlog {

struct Field {
  Value low = 0;
  Value mask = 0;
  std::uint32_t word = 0;
  std::uint32_t shift = 0;

  XLOG_INLINE Value get(const Value* row) const { return low + ((row[word] >> shift) & mask); }
  XLOG_INLINE bool fits(Value value) const { return value - low <= mask; }
  XLOG_INLINE Value bits_of(Value value) const {
    XLOG_ASSERT(fits(value));
    return (value - low) << shift;
  }
  bool operator==(const Field&) const = default;
};

struct FieldMove {
  Field from;
  Field to;
};

// A column as files give and take it: 32-bit distances from `low`, or whole values. One that is only read may also be
// a field of rows of one word.
struct ColumnView {
  void* data = nullptr;
  Value low = 0;
  bool narrow = false;
  Field field{0, ~Value{0}};

  XLOG_INLINE Value get(std::uint64_t row) const {
    return narrow ? low + static_cast<const std::uint32_t*>(data)[row]
                  : field.get(static_cast<const Value*>(data) + row);
  }
  XLOG_INLINE void set(std::uint64_t row, Value value) const {
    if (narrow) {
      static_cast<std::uint32_t*>(data)[row] = static_cast<std::uint32_t>(value - low);
    } else {
      static_cast<Value*>(data)[row] = value;
    }
  }
};

struct Range {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;

  XLOG_INLINE std::uint64_t size() const { return end - begin; }
  XLOG_INLINE bool empty() const { return begin >= end; }
};

// In bitmap rows, one more word follows the key: its bit i stands for the row whose key is greater by i.
struct RowsView {
  const Value* data = nullptr;
  std::uint64_t count = 0;
  std::uint32_t words = 1;
  std::uint32_t stride = 1;

  XLOG_INLINE const Value* operator[](std::uint64_t row) const { return data + row * stride; }
  XLOG_INLINE bool is_bitmap() const { return stride != words; }
};

XLOG_INLINE bool key_less(const Value* a, const Value* b, std::uint32_t words) {
  for (std::uint32_t w = 0; w + 1 < words; ++w) {
    if (a[w] != b[w]) return a[w] < b[w];
  }
  return a[words - 1] < b[words - 1];
}

XLOG_INLINE bool key_equal(const Value* a, const Value* b, std::uint32_t words) {
  for (std::uint32_t w = 0; w < words; ++w) {
    if (a[w] != b[w]) return false;
  }
  return true;
}

XLOG_INLINE void copy_words(Value* to, const Value* from, std::uint32_t words) {
  for (std::uint32_t w = 0; w < words; ++w) to[w] = from[w];
}

// Sorted rows. Entry i of the directory is the first row whose first word, shifted, is at least i past the first
// bucket. Over dense ids that makes it the offsets of an adjacency list.
struct SortedView {
  RowsView rows;
  const std::uint32_t* directory = nullptr;
  std::uint64_t buckets = 0;
  std::uint32_t bucket_shift = 0;
  Value first_bucket = 0;
  Value* tree = nullptr;            // The nodes of a SegmentTree, if its key asks for one.
  std::uint32_t* hashed = nullptr;  // Likewise, the slots of a hashed level.

  // The first row whose first word is at least `key`.
  XLOG_INLINE std::uint64_t lower_bound(Value key) const {
    if (directory == nullptr)
      return search<std::uint64_t>(0, rows.count, [&](std::uint64_t row) { return rows[row][0] < key; });
    const Value bucket = (key >> bucket_shift) - first_bucket;
    if (bucket >= buckets) return key >> bucket_shift < first_bucket ? 0 : rows.count;
    if ((key & low_bits(bucket_shift)) == 0) return directory[bucket];
    return search(directory[bucket], directory[bucket + 1], [&](std::uint32_t row) { return rows[row][0] < key; });
  }

  // The rows of `range`, which agree in all earlier words, whose word lies in [first, last].
  XLOG_INLINE Range narrow(Range range, std::uint32_t word, Value first, Value last) const {
    if (word == 0 && rows.words == 1) {
      range.begin = lower_bound(first);
      if (first != last && last != ~Value{0}) return {range.begin, lower_bound(last + 1)};
      return {range.begin, gallop(range.begin, range.end, [&](std::uint64_t row) { return rows[row][0] <= last; })};
    }
    if (word == 0 && directory != nullptr) {
      const auto place = [&](Value bucket) {
        return directory[least(greatest(bucket, first_bucket) - first_bucket, buckets)];
      };
      range = {place(first >> bucket_shift), last == ~Value{0} ? rows.count : place((last >> bucket_shift) + 1)};
    }
    return equal_range(range, word, first, last);
  }

  // Many long rows agree in a word, so the two ends may lie far apart. Their searches wait for memory together.
  XLOG_INLINE Range equal_range(Range range, std::uint32_t word, Value first, Value last) const {
    if (range.empty()) return range;
    Range ends{range.begin, range.begin};
    for (std::uint64_t size = range.size();; size -= size / 2) {
      const std::uint64_t step = greatest<std::uint64_t>(size / 2, 1);
      const Value low = rows[ends.begin + step - 1][word];
      const Value high = rows[ends.end + step - 1][word];
      ends = {ends.begin + (low < first ? step : 0), ends.end + (high <= last ? step : 0)};
      if (size == 1) return ends;
    }
  }
};

// A short array that travels inside a kernel's parameters, or else lies in the backend's memory.
template <class T, std::uint32_t Capacity = 6>
struct SmallArray {
  static constexpr std::uint32_t capacity = Capacity;

  T items[Capacity];
  const T* spilled = nullptr;
  std::uint32_t size = 0;

  XLOG_INLINE const T& operator[](std::uint32_t i) const { return size <= Capacity ? items[i] : spilled[i]; }
};

}  // namespace xlog
