// Gives symbols and records their ids inside a join.
//
// Either is a string of bytes: a record's are the words of its fields. The slots are those of a WideSet, with an id in
// place of a place in the log.
#pragma once

#include <cstring>

#include "engine/backend/kernels/sink.hpp"
#include "planner/ir/arithmetic.hpp"
#include "planner/plan/join_plan.hpp"

namespace xlog {

struct InternTable {
  TextValue* entries = nullptr;  // By id.
  Value* slots = nullptr;
  Value slot_mask = 0;
  Value* arena = nullptr;
  Value arena_words = 0;
  Value capacity = 0;     // New ids are below this,
  Value limit = 0;        // and all that the join may meet are below this.
  Value* used = nullptr;  // Ids, then words of the arena. Both count on where there was no room.

  struct Room {
    Value id;  // The first. It may be past the capacity.
    Value word;
  };

  // The bytes come first, so that every id below the capacity has an entry.
  XLOG_INLINE Room reserve(Value ids, Value words) const {
    const Value word = atomic_add(used + 1, words);
    return {word + words <= arena_words ? atomic_add(used, ids) : capacity, word};
  }
};

// Takes bytes eight at a time, the first lowest, and pads the last word with zeros.
template <class Take>
class WordsOfBytes {
 public:
  XLOG_INLINE explicit WordsOfBytes(const Take& take) : take_(take) {}

  XLOG_INLINE void add(std::uint8_t byte) {
    word_ |= Value{byte} << (8 * (length_ % 8));
    if (++length_ % 8 == 0) end_word();
  }
  XLOG_INLINE void add(TextValue text) {
    for (Value i = 0; i < text.length; ++i) add(load_byte(text.bytes() + i));
  }
  XLOG_INLINE void add_digits(Value number) {
    Value power = 1;
    while (number / 10 >= power) power *= 10;
    for (; power != 0; power /= 10) add(static_cast<std::uint8_t>('0' + number / power % 10));
  }
  // The number of bytes.
  XLOG_INLINE Value finish() {
    if (length_ % 8 != 0) end_word();
    return length_;
  }

 private:
  XLOG_INLINE void end_word() {
    take_(word_);
    word_ = 0;
  }

  const Take& take_;
  Value word_ = 0;
  Value length_ = 0;
};

// Word `w` of an entry, which another thread may just have written.
XLOG_INLINE Value word_of(TextValue entry, Value w) {
  const char* first = entry.bytes() + 8 * w;
  if (entry.first % 8 == 0 && 8 * w + 8 <= entry.length) return atomic_load(reinterpret_cast<const Value*>(first));
  Value word = 0;
#ifndef __CUDA_ARCH__
  // What a join writes is aligned, so this entry is an old one.
  if (8 * w + 8 <= entry.length) return std::memcpy(&word, first, 8), word;
#endif
  for (Value i = 0; i < 8 && 8 * w + i < entry.length; ++i) word |= Value{load_byte(first + i)} << (8 * i);
  return word;
}

XLOG_INLINE Value hash_on(Value hash, Value word) { return mix(hash + word + 1); }

struct Digest {
  Value hash;
  Value length;  // In bytes.
};

// The content that some registers spell. It is never put together unless it is new.
template <class Registers>
struct Spelling {
  Registers registers;
  const Operand* operands;
  std::uint32_t count;
  bool is_record;

  // Returns its length in bytes.
  template <class Take>
  XLOG_INLINE Value for_each_word(const Take& take) const {
    if (is_record) {
      for (std::uint32_t i = 0; i < count; ++i) take(registers[operands[i].reg]);
      return 8 * Value{count};
    }
    WordsOfBytes<Take> words(take);
    for (std::uint32_t i = 0; i < count; ++i) {
      const Value value = registers[operands[i].reg];
      if (operands[i].kind == Kind::Symbol) {
        words.add(TextValue{value, registers[operands[i].reg + 1]});
        continue;
      }
      const bool is_negative = operands[i].kind == Kind::Signed && value < sign_bit;
      if (is_negative) words.add(std::uint8_t{'-'});
      words.add_digits(is_negative ? sign_bit - value : arithmetic::to_machine(operands[i].kind, value));
    }
    return words.finish();
  }

  XLOG_INLINE bool equals(const TextValue* at, Value length) const {
    const TextValue entry{atomic_load(&at->first), atomic_load(&at->length)};
    bool equal = entry.length == length;
    Value w = 0;
    if (equal) for_each_word([&](Value word) { equal = equal && word == word_of(entry, w++); });
    return equal;
  }

  XLOG_INLINE Digest digest() const {
    Value hash = 0;
    const Value length = for_each_word([&](Value word) { hash = hash_on(hash, word); });
    return {hash, length};
  }

  // At word `at` of the arena. Gives the id, or `no_entry` if that is past the capacity.
  XLOG_INLINE Value write(const InternTable& table, Value id, Value at, Value length) const {
    if (id >= table.capacity) return no_entry;
    atomic_store(&table.entries[id].first, reinterpret_cast<Value>(table.arena + at));
    atomic_store(&table.entries[id].length, length);
    for_each_word([&](Value word) { atomic_store(table.arena + at++, word); });
    return id;
  }
};

// Into a slot that was claimed.
XLOG_INLINE void publish_id(Value* slot, Value hash, Value id) {
  store_release(slot, (hash & ~wide_slot::place_mask) | (id == no_entry ? wide_slot::lost : id + 2));
}

// Where there is no id, it stops the join and gives `no_entry`.
template <class Registers>
XLOG_HD XLOG_OUT_OF_LINE Value intern(const InternTable& table, const Spelling<Registers> content, Control* control) {
  const auto [hash, length] = content.digest();
  const Value tag = hash & ~wide_slot::place_mask;
  Value id = no_entry;
  for (Value probes = 0; probes <= table.slot_mask;) {
    Value* slot = table.slots + ((hash + probes) & table.slot_mask);
    const Value seen = load_acquire(slot);
    if (seen == (tag | wide_slot::lost) || (seen == 0 && (atomic_load(&control->stop) & Control::needs_ids) != 0))
      break;
    if (seen == 0 && atomic_swap_if(slot, 0, tag | wide_slot::busy) == 0) {
      const InternTable::Room room = table.reserve(1, divide_up(length, 8));
      id = content.write(table, room.id, room.word, length);
      publish_id(slot, hash, id);
      break;
    }
    if (seen == 0 || seen == (tag | wide_slot::busy)) continue;
    const Value known = (seen & wide_slot::place_mask) - 2;
    if ((seen & ~wide_slot::place_mask) == tag && content.equals(table.entries + known, length)) {
      id = known;
      break;
    }
    ++probes;
  }
  if (id < table.limit) return id;
  atomic_or(&control->stop, Control::needs_ids);
  return no_entry;
}

// Enters the ids from `first` on, which are distinct and have their entries, into slots that have room.
struct EnterIds {
  InternTable table;
  Value first = 0;

  XLOG_INLINE void operator()(std::uint64_t item) const {
    const TextValue entry = table.entries[first + item];
    Value at = 0;
    for (Value w = 0; 8 * w < entry.length; ++w) at = hash_on(at, word_of(entry, w));
    const Value slot = (at & ~wide_slot::place_mask) | (first + item + 2);
    while (atomic_swap_if(table.slots + (at & table.slot_mask), 0, slot) != 0) ++at;
  }
};

}  // namespace xlog
