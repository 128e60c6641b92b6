// Where a join's rows go. Each sink takes a row as it is found, so that repeats and matches are never stored.
#pragma once

#include "engine/backend/kernels/control.hpp"
#include "engine/backend/kernels/exact_sum.hpp"
#include "engine/backend/kernels/rows.hpp"
#include "engine/backend/kernels/text.hpp"
#include "planner/ir/program.hpp"

namespace xlog {

struct Column {
  Field field;
  std::uint32_t reg = 0;
};

// An aggregate's accumulator. All start as zero: a minimum is kept complemented, and a symbol as its id plus one.
struct Accumulator {
  Aggregate aggregate = Aggregate::Sum;
  Kind kind = Kind::Signed;
  std::uint32_t offset = 0;  // In the group's cell, after the word of flags.
  std::uint32_t reg = 0;

  XLOG_INLINE bool is_plain() const { return aggregate == Aggregate::Sum ? kind != Kind::Float : kind != Kind::Symbol; }
  // Its own inverse.
  XLOG_INLINE Value plain(Value value) const {
    return aggregate == Aggregate::Min                           ? ~value
           : aggregate == Aggregate::Sum && kind == Kind::Signed ? value ^ sign_bit
                                                                 : value;
  }
};

// A search passes so many slots only in a table that is fuller than it may be.
inline constexpr std::uint64_t most_probes = 512;

inline constexpr Value group_changed = 1;
inline constexpr Value group_published = 2;

// A bit matrix keeps each word twice, side by side: all its bits, and those that were published. Rows are as long as
// the last column needs, not as its field allows.
struct MatrixShape {
  std::uint32_t last_bits = 6;
  std::uint64_t row_words = 1;
  std::uint64_t words = 0;
  // If set, the words lie in pages, in the order in which they were first written, so that the empty parts of a sparse
  // matrix take no memory. Entry 0 counts the pages. Entry p + 1 is the place of page p, where place 0 is all zeros.
  std::uint32_t* pages = nullptr;

  static constexpr std::uint64_t page_words = 4;

  // If set, the matrix is a hash table of `words` cells, whose third word is their key plus one.
  bool hashed = false;
  static constexpr std::uint32_t busy = UINT32_MAX;  // In place of a page's place, while a writer is giving it one.

  XLOG_INLINE Value* cell(Value* matrix, std::uint64_t word) const {
    if (pages == nullptr) return matrix + (hashed ? 3 : 2) * word;
    const std::uint32_t place = atomic_load(pages + 1 + word / page_words);
    return matrix + 2 * ((place == busy ? 0 : place) * page_words + word % page_words);
  }

  XLOG_INLINE Value* home_of(Value* matrix, Value key, std::uint64_t probe = 0) const {
    return matrix + 3 * ((mix(key >> 6) + probe) & (words - 1));
  }

  // To read a key's bitmap. Where it has none, the cell's bits are zeros. A GPU may fill every cell before its threads
  // see that they must stop, so the search ends where that of claim() does.
  XLOG_INLINE Value* find(Value* matrix, Value key) const {
    if (!hashed) return cell(matrix, word_of(key));
    for (std::uint64_t probe = 0;; ++probe) {
      Value* at = home_of(matrix, key, probe);
      const Value seen = atomic_load(at + 2);
      if (seen == (key & ~Value{63}) + 1) return at;
      if (seen == 0 || probe == most_probes) return matrix + 3 * words;
    }
  }

  // For a hashed matrix. Null if it is full. `is_new` says whether the cell was empty.
  XLOG_INLINE Value* claim(Value* matrix, Value key, bool& is_new) const {
    const Value entry = (key & ~Value{63}) + 1;
    for (std::uint64_t probe = 0; probe < least(words, most_probes); ++probe) {
      Value* at = home_of(matrix, key, probe);
      Value seen = atomic_load(at + 2);
      if (seen == 0) seen = atomic_swap_if(at + 2, 0, entry);
      is_new = seen == 0;
      if (is_new || seen == entry) return at;
    }
    return nullptr;
  }

  // Only the host has pages.
  XLOG_INLINE Value* cell_to_write(Value* matrix, std::uint64_t word) const {
#ifndef __CUDA_ARCH__
    if (pages != nullptr)
      return matrix + 2 * (place_page(pages + 1 + word / page_words) * page_words + word % page_words);
#endif
    return matrix + 2 * word;
  }

  std::uint32_t place_page(std::uint32_t* entry) const {
    for (;;) {
      std::uint32_t place = __atomic_load_n(entry, __ATOMIC_RELAXED);
      if (place != 0 && place != busy) return place;
      if (place == busy || !__atomic_compare_exchange_n(entry, &place, busy, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        continue;
      place = __atomic_add_fetch(pages, 1, __ATOMIC_RELAXED);
      __atomic_store_n(entry, place, __ATOMIC_RELAXED);
      return place;
    }
  }

  XLOG_INLINE std::uint64_t word_of(Value key) const {
    return (key >> last_bits) * row_words + ((key & low_bits(last_bits)) >> 6);
  }
  XLOG_INLINE Value key_of(std::uint64_t word) const {
    return ((word / row_words) << last_bits) | ((word % row_words) << 6);
  }
};

struct SinkView {
  enum class Form : std::uint8_t {
    Append,       // Every row goes to the log.
    KeySet,       // A hash set whose slots hold key + 1. New rows go to the log.
    WideSet,      // A hash set whose slots point into the log.
    Matrix,       // The key of each word that gets its first new bit goes to the log.
    DenseGroups,  // The key is the number of the group's cell.
    HashGroups,   // As WideSet, and the place in the log is the number of the cell.
  };

  Form form = Form::Append;
  bool combines = false;  // One key word and one plain accumulator, so that a worker can combine neighbouring rows.
  bool has_few_groups = false;  // The rows of a warp are likely to share some.
  bool narrow = false;          // The slots of a KeySet have 32 bits.
  std::uint32_t words = 1;
  std::uint32_t key_columns = 0;
  const Column* columns = nullptr;
  std::uint32_t key_reg = 0;  // Room for a key of several words.
  std::uint32_t bits_reg = UINT32_MAX;
  std::uint32_t weight_reg = UINT32_MAX;

  Value* log = nullptr;
  std::uint64_t capacity = 0;
  Value* slots = nullptr;  // Or the matrix.
  std::uint64_t slot_mask = 0;
  MatrixShape matrix;

  Value* cells = nullptr;
  Value* changed = nullptr;  // Null unless the groups outlive a round.
  std::uint32_t cell_words = 0;
  std::uint32_t accumulator_count = 0;
  const Accumulator* accumulators = nullptr;
  SumWindow window;
  SymbolsView symbols;
  Control* control = nullptr;
  struct PrivateGroups* private_groups = nullptr;  // If set, each thread of the CPU has cells of its own.
};

// A row that is yet to be filtered may lie outside the head's bounds. Its key is then this, and it cannot pass.
// Only for keys that cannot be all ones themselves, such as those of bitmaps.
inline constexpr Value outside = ~Value{0};

XLOG_INLINE Value bits_or_outside(const Field& field, Value value) {
  return field.fits(value) ? field.bits_of(value) : outside;
}

// Those of the word's bits that a matrix lacks.
XLOG_INLINE Value unknown_bits(const SinkView& sink, Value key, Value bits) {
  if (key == outside || (!sink.matrix.hashed && sink.matrix.word_of(key) >= sink.matrix.words)) return 0;
  return bits & ~atomic_load(sink.matrix.find(sink.slots, key));
}

inline constexpr std::uint64_t no_entry = ~std::uint64_t{0};

// Workers log their new keys some at a time, so thousands of them can fill every slot before the log overflows.
XLOG_INLINE bool gives_up(const SinkView& sink, std::uint64_t probes) {
  if (probes > (sink.form == SinkView::Form::KeySet ? most_probes : sink.slot_mask))
    atomic_or(&sink.control->stop, Control::full);
  return probes % 16 == 15 && atomic_load(&sink.control->stop) != 0;
}

template <class Slot>
XLOG_INLINE bool insert_key_into(const SinkView& sink, Value key) {
  const auto entry = static_cast<Slot>(key + 1);
  for (std::uint64_t at = mix(key), probes = 0; !gives_up(sink, probes); ++at, ++probes) {
    Slot* slot = reinterpret_cast<Slot*>(sink.slots) + (at & sink.slot_mask);
    Slot seen = atomic_load(slot);
    if (seen == 0) seen = atomic_swap_if(slot, 0, entry);
    if (seen == 0 || seen == entry) return seen == 0;
  }
  return false;
}

XLOG_INLINE bool insert_key(const SinkView& sink, Value key) {
  return sink.narrow ? insert_key_into<std::uint32_t>(sink, key) : insert_key_into<Value>(sink, key);
}

// A slot holds 24 bits of the hash, and below them the key's place in the log plus two. One means that the key is being
// written, so no value of a key is reserved and no atomic is wider than a word.
namespace wide_slot {

inline constexpr Value place_mask = (Value{1} << 40) - 1;
inline constexpr Value busy = 1;
inline constexpr Value lost = place_mask;

template <class Key>
XLOG_INLINE Value hash(const Key& key, std::uint32_t words) {
  Value result = 0;
  for (std::uint32_t w = 0; w < words; ++w) result = mix(result + key(w) + 1);
  return result;
}

}  // namespace wide_slot

// The key's place in the log, where it is put if it is new.
template <class Key>
XLOG_INLINE std::uint64_t locate(const SinkView& sink, const Key& key) {
  const Value hash = wide_slot::hash(key, sink.words);
  const Value tag = hash & ~wide_slot::place_mask;
  for (std::uint64_t at = hash, probes = 0; !gives_up(sink, probes);) {
    Value* slot = sink.slots + (at & sink.slot_mask);
    const Value seen = load_acquire(slot);
    if (seen == 0 && atomic_swap_if(slot, 0, tag | wide_slot::busy) == 0) {
      const std::uint64_t place = atomic_add(&sink.control->logged, 1);
      const bool fits = place < sink.capacity;
      for (std::uint32_t w = 0; fits && w < sink.words; ++w) atomic_store(sink.log + place * sink.words + w, key(w));
      if (!fits) atomic_or(&sink.control->stop, Control::full);
      store_release(slot, tag | (fits ? place + 2 : wide_slot::lost));
      return fits ? place : no_entry;
    }
    if (seen == 0 || seen == (tag | wide_slot::busy)) continue;
    if (seen == (tag | wide_slot::lost)) break;
    bool equal = (seen & ~wide_slot::place_mask) == tag;
    const std::uint64_t place = (seen & wide_slot::place_mask) - 2;
    for (std::uint32_t w = 0; equal && w < sink.words; ++w)
      equal = atomic_load(sink.log + place * sink.words + w) == key(w);
    if (equal) return place;
    ++at;
    ++probes;
  }
  return no_entry;
}

// Whether the word had no unpublished bit before, and has one now.
XLOG_INLINE bool set_bits(Value* word, Value bits) {
  if ((bits & ~atomic_load(word)) == 0) return false;
  const Value before = atomic_or(word, bits);
  return (bits & ~before) != 0 && before == word[1];
}

// As set_bits(), in a hashed matrix. The cells that this takes must be counted soon.
XLOG_INLINE bool set_hashed_bits(const SinkView& sink, Value key, Value bits, std::uint32_t& new_cells) {
  bool is_new = false;
  Value* cell = sink.matrix.claim(sink.slots, key, is_new);
  if (cell == nullptr) atomic_or(&sink.control->stop, Control::full);
  new_cells += is_new ? 1 : 0;
  return cell != nullptr && set_bits(cell, bits);
}

// A hashed matrix is full at three quarters.
XLOG_INLINE void count_cells(const SinkView& sink, std::uint32_t new_cells) {
  if (new_cells != 0 && atomic_add(&sink.control->changed, new_cells) + new_cells > sink.matrix.words / 4 * 3)
    atomic_or(&sink.control->stop, Control::full);
}

XLOG_INLINE bool set_bits_of(const SinkView& sink, Value key, Value bits) {
  if (!sink.matrix.hashed) return set_bits(sink.matrix.cell_to_write(sink.slots, sink.matrix.word_of(key)), bits);
  std::uint32_t new_cells = 0;
  const bool is_first = set_hashed_bits(sink, key, bits, new_cells);
  count_cells(sink, new_cells);
  return is_first;
}

// Atomic additions to one word take turns, so the lanes of a warp that have the same one add their terms up first. That
// goes in pieces of 22 bits, whose sums fit a lane. To sort out lanes that have several words pays only if those are
// few.
XLOG_INLINE void add_to_sum([[maybe_unused]] const SinkView& sink, Value* sum, Value term) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  const auto address = reinterpret_cast<std::uintptr_t>(sum);
  int are_together = 0;
  const std::uint32_t lanes = sink.has_few_groups ? __match_any_sync(__activemask(), address)
                                                  : __match_all_sync(__activemask(), address, &are_together);
  if (count_ones(lanes) > 2) {
    Value total = 0;
    for (std::uint32_t shift = 0; shift < 64; shift += 22)
      total += Value{__reduce_add_sync(lanes, static_cast<std::uint32_t>(term >> shift) & 0x3fffff)} << shift;
    if (threadIdx.x % 32 != first_one(lanes)) return;
    term = total;
  }
#endif
  atomic_add(sum, term);
}

// Whether the value changed the accumulator.
XLOG_INLINE bool accumulate(const SinkView& sink, const Accumulator& accumulator, Value* cell, Value value,
                            Value weight) {
  Value* at = cell + accumulator.offset;
  if (accumulator.is_plain()) {
    if (accumulator.aggregate != Aggregate::Sum) return raise_to(at, accumulator.plain(value));
    add_to_sum(sink, at, accumulator.plain(value));
  } else if (accumulator.aggregate == Aggregate::Sum) {
    if (!exact_sum::add(at, sink.window, value, weight)) atomic_or(&sink.control->stop, Control::narrow_window);
  } else {
    for (Value seen = atomic_load(at), expected = ~seen; seen != expected;) {
      const bool better = seen == 0 || (seen != value + 1 && symbol_before(sink.symbols, value, seen - 1) ==
                                                                 (accumulator.aggregate == Aggregate::Min));
      if (!better) return false;
      expected = seen;
      seen = atomic_swap_if(at, expected, value + 1);
    }
  }
  return true;
}

// After a row has reached the group, and has perhaps `changed` an accumulator.
XLOG_INLINE void flag_group(const SinkView& sink, std::uint64_t group, bool changed) {
  Value* cell = sink.cells + group * sink.cell_words;
  const Value flags = atomic_load(cell);
  if ((flags & group_changed) != 0 || (flags != 0 && !changed)) return;
  if (sink.changed == nullptr) return atomic_store(cell, group_changed);
  if ((atomic_or(cell, group_changed) & group_changed) == 0)
    sink.changed[atomic_add(&sink.control->changed, 1)] = group;
}

// `value_of` gives the term of each accumulator, by its place.
template <class ValueOf>
XLOG_INLINE void update_group(const SinkView& sink, std::uint64_t group, const ValueOf& value_of, Value weight) {
  if (group == no_entry) return;
  Value* cell = sink.cells + group * sink.cell_words;
  bool changed = false;
  for (std::uint32_t i = 0; i < sink.accumulator_count; ++i)
    changed |= accumulate(sink, sink.accumulators[i], cell, value_of(i), weight);
  flag_group(sink, group, changed);
}

// A list that is full goes on counting.
template <class Key>
XLOG_INLINE void append_row(const SinkView& sink, std::uint64_t place, const Key& key) {
  for (std::uint32_t w = 0; place < sink.capacity && w < sink.words; ++w) sink.log[place * sink.words + w] = key(w);
}

// Into a WideSet or a table of groups.
template <class Key, class ValueOf>
XLOG_INLINE void enter_row(const SinkView& sink, const Key& key, const ValueOf& value_of, Value weight) {
  const std::uint64_t group = sink.form == SinkView::Form::DenseGroups ? key(0) : locate(sink, key);
  if (sink.form != SinkView::Form::WideSet) update_group(sink, group, value_of, weight);
}

// Hands rows to a sink for one worker. `Log` enters keys of one word, by insert_key() or set_bits(), and logs the new
// ones, in the way that suits the backend. It also takes all other rows, by add_wide(). finish() must be called at the
// end.
template <class Log>
class Emitter {
 public:
  XLOG_INLINE explicit Emitter(const SinkView& sink) : sink_(sink) {}

  template <class Registers>
  XLOG_INLINE void emit(const Registers& registers) {
    if (sink_.words > 1) return emit_wide(registers);
    Value key = 0;
    for (std::uint32_t c = 0; c < sink_.key_columns; ++c)
      key |= sink_.columns[c].field.bits_of(registers[sink_.columns[c].reg]);
    emit_key(key, registers);
  }

  template <class Registers>
  XLOG_INLINE void emit_key(Value key, const Registers& registers) {
    if (sink_.form == SinkView::Form::Matrix) {
      emit_word(key, sink_.bits_reg == UINT32_MAX ? Value{1} << (key & 63) : registers[sink_.bits_reg]);
    } else if (sink_.form == SinkView::Form::Append || sink_.form == SinkView::Form::KeySet) {
      emit_row(key);
    } else if (sink_.combines) {
      combine(key, registers[sink_.accumulators[0].reg]);
    } else {
      add_from([&](std::uint32_t) { return key; }, registers);
    }
  }

  XLOG_INLINE void emit_word(Value key, Value bits) { log_.add_word(sink_, key, bits); }
  XLOG_INLINE void emit_row(Value key) { log_.add_row(sink_, key); }

  // For a sink that combines.
  XLOG_INLINE void combine(Value key, Value value) {
    const Accumulator& accumulator = sink_.accumulators[0];
    value = accumulator.plain(value);
    if (holds_ && key == key_) {
      value_ = accumulator.aggregate == Aggregate::Sum ? value_ + value : greatest(value_, value);
      return;
    }
    release();
    holds_ = true;
    key_ = key;
    value_ = value;
  }

  XLOG_INLINE Log& log() { return log_; }

  XLOG_INLINE void finish() {
    release();
    log_.flush(sink_);
  }

 private:
  XLOG_INLINE void release() {
    if (holds_)
      log_.add_wide(
          sink_, [&](std::uint32_t) { return key_; },
          [&](std::uint32_t i) { return sink_.accumulators[i].plain(value_); }, 1);
    holds_ = false;
  }

  template <class Registers>
  XLOG_INLINE void emit_wide(const Registers& registers) {
    const auto key = [&](std::uint32_t w) -> Value& { return registers[sink_.key_reg + w]; };
    for (std::uint32_t w = 0; w < sink_.words; ++w) key(w) = 0;
    for (std::uint32_t c = 0; c < sink_.key_columns; ++c) {
      const Column& column = sink_.columns[c];
      key(column.field.word) |= column.field.bits_of(registers[column.reg]);
    }
    add_from(key, registers);
  }

  template <class Key, class Registers>
  XLOG_INLINE void add_from(const Key& key, const Registers& registers) {
    const Value weight = sink_.weight_reg == UINT32_MAX ? 1 : registers[sink_.weight_reg];
    log_.add_wide(
        sink_, key, [&](std::uint32_t i) { return registers[sink_.accumulators[i].reg]; }, weight);
  }

  const SinkView& sink_;
  Log log_;
  bool holds_ = false;
  Value key_ = 0;
  Value value_ = 0;
};

// A matrix can be scanned for what its log misses, and an appending join counts on, to learn how much room it needs.
XLOG_INLINE void log_overflowed(const SinkView& sink) {
  if (sink.form == SinkView::Form::KeySet) atomic_or(&sink.control->stop, Control::full);
}

}  // namespace xlog
