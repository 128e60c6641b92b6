// Holds back rows of several words, and those of groups, until the parts of their table have arrived in the cache.
// Rows of a list go to it in batches, so that threads seldom meet at its counter.
#pragma once

#include <algorithm>
#include <array>
#include <span>

#include "engine/backend/kernels/sink.hpp"
#include "engine/cpu/operators.hpp"

namespace xlog::cpu {

// Among the slots of a WideSet: the first that has the hash's tag, and what it holds. Zero means that it was empty and
// is now claimed.
XLOG_INLINE std::pair<Value*, Value> claim_or_find(Value* slots, Value slot_mask, Value hash) {
  constexpr Value most_slots = 16;
  const Value tag = hash & ~wide_slot::place_mask;
  for (Value at = hash; at != hash + most_slots; ++at) {
    Value* slot = slots + (at & slot_mask);
    Value seen = load_acquire(slot);
    if (seen == 0) seen = atomic_swap_if(slot, 0, tag | wide_slot::busy);
    if (seen == 0 || (seen & ~wide_slot::place_mask) == tag) return {slot, seen};
  }
  return {nullptr, wide_slot::busy};
}

class WideRows {
 public:
  template <class Key, class ValueOf>
  XLOG_INLINE void add(const SinkView& sink, const Key& key, const ValueOf& value_of, Value weight) {
    if (sink.form == SinkView::Form::Append) return append(sink, key);
    if (sink.form == SinkView::Form::DenseGroups || stride(sink) > held_.size())
      return enter_row(sink, key, value_of, weight);
    if (used_ + stride(sink) > held_.size()) flush(sink);
    held_[used_] = wide_slot::hash(key, sink.words);
    __builtin_prefetch(sink.slots + (held_[used_++] & sink.slot_mask));
    held_[used_++] = weight;
    for (std::uint32_t w = 0; w < sink.words; ++w) held_[used_++] = key(w);
    for (std::uint32_t i = 0; i < sink.accumulator_count; ++i) held_[used_++] = value_of(i);
  }

  void flush(const SinkView& sink) {
    if (used_ != 0) sink.form == SinkView::Form::Append ? write(sink) : enter(sink);
    used_ = 0;
  }

 private:
  // A held row is its hash, its weight, its key and its terms.
  static std::size_t stride(const SinkView& sink) { return 2 + sink.words + sink.accumulator_count; }

  template <class Key>
  XLOG_INLINE void append(const SinkView& sink, const Key& key) {
    if (sink.words > held_.size()) return append_row(sink, atomic_add(&sink.control->logged, 1), key);
    if (used_ + sink.words > held_.size()) flush(sink);
    for (std::uint32_t w = 0; w < sink.words; ++w) held_[used_++] = key(w);
  }

  void write(const SinkView& sink) const {
    const std::uint64_t rows = used_ / sink.words;
    const std::uint64_t place = atomic_add(&sink.control->logged, rows);
    if (place < sink.capacity)
      std::copy_n(held_.begin(), std::min(rows, sink.capacity - place) * sink.words, sink.log + place * sink.words);
  }

  struct Probe {
    const Value* row;
    Value* slot;
    Value place;  // In the log. It may be that of another key, or none.
  };

  // New keys claim their slots first, and then take their places in the log all at once. Nothing waits for another
  // thread while it holds a claim.
  XLOG_CLONED void enter(const SinkView& shared) const {
    const SinkView sink = shared;
    std::array<Probe, most_words / 3> claims;
    std::array<Probe, most_words / 3> others;
    std::size_t claimed = 0;
    std::size_t met = 0;
    for (const Value* row = held_.data(); row != held_.data() + used_; row += stride(sink)) {
      const auto [slot, seen] = claim_or_find(sink.slots, sink.slot_mask, row[0]);
      if (seen == 0) {
        claims[claimed++] = {row, slot, 0};
        continue;
      }
      const Value place = (seen & wide_slot::place_mask) - 2;
      others[met++] = {row, slot, place};
      if (place >= sink.capacity) continue;
      __builtin_prefetch(sink.log + place * sink.words);
      if (sink.cells != nullptr) __builtin_prefetch(sink.cells + place * sink.cell_words, 1);
    }
    Value place = claimed == 0 ? 0 : atomic_add(&sink.control->logged, claimed);
    for (const Probe& claim : std::span(claims).first(claimed)) fill_claim(sink, claim, place++);
    for (const Probe& other : std::span(others).first(met)) {
      const auto key = [&](std::uint32_t w) { return other.row[2 + w]; };
      bool is_there = other.place < sink.capacity;
      for (std::uint32_t w = 0; is_there && w < sink.words; ++w)
        is_there = atomic_load(sink.log + other.place * sink.words + w) == key(w);
      add_terms(sink, other.row, is_there ? other.place : locate(sink, key));
    }
  }

  // No other thread sees the group before its slot is written, so a plain first term needs no atomic instruction.
  XLOG_INLINE static void fill_claim(const SinkView& sink, const Probe& claim, Value place) {
    const Value tag = claim.row[0] & ~wide_slot::place_mask;
    if (place >= sink.capacity) {
      atomic_or(&sink.control->stop, Control::full);
      return store_release(claim.slot, tag | wide_slot::lost);
    }
    for (std::uint32_t w = 0; w < sink.words; ++w) atomic_store(sink.log + place * sink.words + w, claim.row[2 + w]);
    if (sink.combines && sink.changed == nullptr) {
      sink.cells[place * sink.cell_words] = group_changed;
      sink.cells[place * sink.cell_words + 1] = sink.accumulators[0].plain(claim.row[3]);
    } else {
      add_terms(sink, claim.row, place);
    }
    store_release(claim.slot, tag | (place + 2));
  }

  XLOG_INLINE static void add_terms(const SinkView& sink, const Value* row, std::uint64_t group) {
    if (sink.form != SinkView::Form::WideSet)
      update_group(
          sink, group, [&](std::uint32_t i) { return row[2 + sink.words + i]; }, row[1]);
  }

  static constexpr std::size_t most_words = 256;

  std::array<Value, most_words> held_;
  std::size_t used_ = 0;
};

}  // namespace xlog::cpu
