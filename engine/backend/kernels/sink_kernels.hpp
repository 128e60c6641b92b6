// The work for one item of filling, publishing and reading what the sinks of sink.hpp write to.
#pragma once

#include "engine/backend/kernels/sink.hpp"

namespace xlog {

// Enters a key of the log into an empty or larger hash table.
struct Rehash {
  SinkView sink;

  XLOG_INLINE void operator()(std::uint64_t place) const {
    const Value* key = sink.log + place * sink.words;
    const bool by_key = sink.form == SinkView::Form::KeySet;
    const Value hash = by_key ? mix(key[0]) : wide_slot::hash([&](std::uint32_t w) { return key[w]; }, sink.words);
    const Value entry = by_key ? key[0] + 1 : (hash & ~wide_slot::place_mask) | (place + 2);
    sink.narrow ? enter<std::uint32_t>(hash, entry) : enter<Value>(hash, entry);
  }

  template <class Slot>
  XLOG_INLINE void enter(Value at, Slot entry) const {
    while (atomic_swap_if(reinterpret_cast<Slot*>(sink.slots) + (at & sink.slot_mask), 0, entry) != 0) ++at;
  }
};

// Enters rows, or the cells of a smaller hashed matrix, into a matrix that has room for them. It keeps no log.
struct FillMatrix {
  RowsView rows;
  Value* matrix = nullptr;
  MatrixShape shape;
  bool published = false;

  XLOG_INLINE void operator()(std::uint64_t row) const {
    const Value* from = rows[row];
    const bool is_cell = rows.stride == 3;
    if (is_cell && from[0] == 0) return;
    const Value key = is_cell ? from[2] - 1 : from[0];
    const Value bits = is_cell ? from[0] : Value{1} << (key & 63);
    bool is_new = false;
    Value* word = shape.hashed ? shape.claim(matrix, key, is_new) : shape.cell_to_write(matrix, shape.word_of(key));
    XLOG_ASSERT(word != nullptr);
    atomic_or(word, bits);
    if (published || is_cell) atomic_or(word + 1, is_cell ? from[1] : bits);
  }
};

// Samples the rows of a hash set of keys, and counts those that would share a bitmap of one column with each. An item
// is one of the 64 values around one sample. The counts start as zeros.
struct CountNeighbours {
  SinkView set;
  std::uint64_t rows = 0;
  Field column;
  Value* counts = nullptr;

  XLOG_INLINE void operator()(std::uint64_t item) const {
    const Value sample = set.log[mix(item / 64 + 1) % rows];
    const Value value = (column.get(&sample) & ~Value{63}) + item % 64;
    if (!column.fits(value)) return;
    const Value key = (sample & ~(column.mask << column.shift)) | column.bits_of(value);
    // A set that has just overflowed on a GPU may have no empty slot at which a search would end.
    for (std::uint64_t at = mix(key), probes = 0; probes < most_probes; ++at, ++probes) {
      const Value seen = set.narrow ? reinterpret_cast<const std::uint32_t*>(set.slots)[at & set.slot_mask]
                                    : set.slots[at & set.slot_mask];
      if (seen == key + 1) atomic_add(counts + item / 64, 1);
      if (seen == key + 1 || seen == 0) return;
    }
  }
};

// Turns the logged words into bitmap rows of their new bits. It runs for its count alone, which is that of the bits.
// Without `out` it only counts, and then without `log` it reads every word.
struct PublishBitmaps {
  const Value* log = nullptr;
  Value* matrix = nullptr;
  MatrixShape shape;
  Value* out = nullptr;

  XLOG_INLINE std::uint64_t count(std::uint64_t i) const {
    Value* word = log != nullptr ? shape.find(matrix, log[i]) : shape.cell(matrix, i);
    const Value all = word[0];
    const Value fresh = all ^ word[1];
    if (out == nullptr) return count_ones(fresh);
    out[2 * i] = log[i];
    out[2 * i + 1] = fresh;
    word[1] = all;
    return count_ones(fresh);
  }
  XLOG_INLINE void write(std::uint64_t, std::uint64_t) const {}
};

// Bitmap rows, in order unless the matrix is hashed: of the published bits, or of the new bits, which it then
// publishes.
struct ScanMatrix {
  Value* matrix = nullptr;
  MatrixShape shape;
  std::uint64_t first = 0;
  bool publishes = false;
  Value* out = nullptr;

  XLOG_INLINE Value bits(const Value* word) const { return publishes ? word[0] ^ word[1] : word[1]; }
  XLOG_INLINE std::uint64_t count(std::uint64_t i) const { return bits(shape.cell(matrix, first + i)) != 0 ? 1 : 0; }
  XLOG_INLINE void write(std::uint64_t i, std::uint64_t place) const {
    Value* word = shape.cell(matrix, first + i);
    out[2 * place] = shape.hashed ? word[2] - 1 : shape.key_of(first + i);
    out[2 * place + 1] = bits(word);
    if (publishes) word[1] = word[0];
  }
};

// The published rows of a whole matrix of two columns, as bitmaps of its first. An item is a square of 64 by 64 bits.
struct TransposeMatrix {
  Value* matrix = nullptr;
  MatrixShape shape;
  FieldMove keys;
  FieldMove members;
  std::uint64_t first = 0;
  Value* out = nullptr;

  XLOG_INLINE Value first_key(std::uint64_t item) const { return keys.to.low + (first + item) / shape.row_words * 64; }

  // The first square and the last may reach beyond the keys.
  template <class Visit>
  XLOG_INLINE void for_words(std::uint64_t item, const Visit& visit) const {
    Value word = (first_key(item) - keys.from.low) * shape.row_words + (first + item) % shape.row_words;
    for (std::uint32_t i = 0; i < 64; ++i, word += shape.row_words)
      visit(i, word < shape.words ? shape.cell(matrix, word)[1] : 0);
  }

  XLOG_INLINE std::uint64_t count(std::uint64_t item) const {
    Value any = 0;
    for_words(item, [&](std::uint32_t, Value bits) { any |= bits; });
    return count_ones(any);
  }

  XLOG_INLINE void write(std::uint64_t item, std::uint64_t place) const {
    Value square[64];
    for_words(item, [&](std::uint32_t i, Value bits) { square[i] = bits; });
    transpose_square(square);
    const Value key = keys.to.bits_of(first_key(item));
    const Value first_member = members.from.low + (first + item) % shape.row_words * 64;
    for (std::uint32_t i = 0; i < 64; ++i) {
      if (square[i] == 0) continue;
      out[2 * place] = members.to.bits_of(first_member + i) | key;
      out[2 * place++ + 1] = square[i];
    }
  }
};

// Where a column of a group's row comes from.
struct GroupColumn {
  Field key;
  Accumulator accumulator;  // Its aggregate is None for a column of the key.
  Field to;
};

// The rows of the groups that have a flag. Groups that outlive a round keep a second copy of their accumulators,
// `copy` words on, which holds what was last published.
struct GroupRows {
  SinkView sink;
  SmallArray<GroupColumn> columns;
  const Value* listed = nullptr;  // The groups to look at, or else all.
  Value flag = group_changed;
  std::uint32_t copy = 0;
  std::uint32_t words = 1;
  Value* out = nullptr;

  XLOG_INLINE std::uint64_t group(std::uint64_t i) const { return listed != nullptr ? listed[i] : i; }
  XLOG_INLINE std::uint64_t count(std::uint64_t i) const {
    return (sink.cells[group(i) * sink.cell_words] & flag) != 0 ? 1 : 0;
  }
  XLOG_INLINE void operator()(std::uint64_t i) const { write(i, i); }

  XLOG_INLINE void write(std::uint64_t i, std::uint64_t place) const {
    const Value number = group(i);
    Value* cell = sink.cells + number * sink.cell_words;
    if (flag == group_changed) {
      copy_words(cell + 1 + copy, cell + 1, copy);
      cell[0] = group_published;
    }
    const Value* key = sink.form == SinkView::Form::DenseGroups ? &number : sink.log + number * sink.words;
    Value word = 0;
    for (std::uint32_t c = 0; c < columns.size; ++c) {
      const GroupColumn& column = columns[c];
      const Accumulator& accumulator = column.accumulator;
      word |= column.to.bits_of(accumulator.aggregate == Aggregate::None ? column.key.get(key)
                                                                         : result(accumulator, cell + copy));
      if (column.to.shift != 0) continue;
      out[place * words + column.to.word] = word;
      word = 0;
    }
  }

  XLOG_INLINE Value result(const Accumulator& accumulator, const Value* cell) const {
    const Value* at = cell + accumulator.offset;
    if (accumulator.is_plain()) return accumulator.plain(*at);
    return accumulator.aggregate == Aggregate::Sum ? exact_sum::round(at, sink.window) : *at - 1;
  }
};

// Where a word of a cell's accumulators comes from, among those of a cell that may be narrower.
struct WordSource {
  enum class Take : std::uint8_t { Nothing, Word, Sign };

  Take take = Take::Nothing;
  std::uint32_t word = 0;
};

// Fills empty cells with what other cells last published, as if no round had begun since.
struct RestoreGroups {
  const Value* from = nullptr;
  std::uint32_t from_copy = 0;  // As `copy` in GroupRows.
  SmallArray<WordSource> sources;
  Value* to = nullptr;

  XLOG_INLINE void operator()(std::uint64_t group) const {
    const Value* old = from + group * (1 + 2 * from_copy);
    if ((old[0] & group_published) == 0) return;
    Value* cell = to + group * (1 + 2 * sources.size);
    cell[0] = group_published;
    for (std::uint32_t w = 0; w < sources.size; ++w) {
      if (sources[w].take == WordSource::Take::Nothing) continue;
      const Value word = old[1 + from_copy + sources[w].word];
      cell[1 + w] = cell[1 + w + sources.size] = sources[w].take == WordSource::Take::Word ? word : 0 - (word >> 63);
    }
  }
};

}  // namespace xlog
