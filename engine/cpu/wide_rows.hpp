// Holds back rows of several words, and those of groups, until the parts of their table have arrived in the cache.
// Rows of a list go to it in batches, so that threads seldom meet at its counter.
#pragma once

#include <algorithm>
#include <array>

#include "engine/backend/kernels/sink.hpp"
#include "engine/cpu/operators.hpp"

namespace xlog::cpu {

class WideRows {
 public:
  template <class Key, class ValueOf>
  XLOG_INLINE void add(const SinkView& sink, const Key& key, const ValueOf& value_of, Value weight) {
    if (sink.form == SinkView::Form::Append) return append(sink, key);
    if (sink.form == SinkView::Form::DenseGroups || stride(sink) > held_.size())
      return enter_row(sink, key, value_of, weight);
    if (used_ + stride(sink) > held_.size()) flush(sink);
    held_[used_] = wide_slot::hash(key, sink.words) & sink.slot_mask;
    __builtin_prefetch(sink.slots + held_[used_++]);
    held_[used_++] = weight;
    for (std::uint32_t w = 0; w < sink.words; ++w) held_[used_++] = key(w);
    for (std::uint32_t i = 0; i < sink.accumulator_count; ++i) held_[used_++] = value_of(i);
  }

  void flush(const SinkView& sink) {
    if (used_ != 0) sink.form == SinkView::Form::Append ? write(sink) : enter(sink);
    used_ = 0;
  }

 private:
  // A held row is its first slot, its weight, its key and its terms.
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

  XLOG_CLONED void enter(const SinkView& sink) const {
    for (std::size_t at = 0; at < used_; at += stride(sink)) {
      const Value place = (atomic_load(sink.slots + held_[at]) & wide_slot::place_mask) - 2;
      if (place >= sink.capacity) continue;
      __builtin_prefetch(sink.log + place * sink.words);
      if (sink.cells != nullptr) __builtin_prefetch(sink.cells + place * sink.cell_words);
    }
    for (const Value* row = held_.data(); row != held_.data() + used_; row += stride(sink))
      enter_row(
          sink, [&](std::uint32_t w) { return row[2 + w]; }, [&](std::uint32_t i) { return row[2 + sink.words + i]; },
          row[1]);
  }

  std::array<Value, 256> held_;
  std::size_t used_ = 0;
};

}  // namespace xlog::cpu
