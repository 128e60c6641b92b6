// What one CPU thread needs to run a join: registers, and a way into the sink.
#pragma once

#include <algorithm>
#include <array>
#include <functional>
#include <utility>
#include <vector>

#include "engine/backend/kernels/batch.hpp"
#include "engine/cpu/wide_rows.hpp"

namespace xlog::cpu {

// Holds keys back until their slots have arrived in the cache, and logs the new ones in batches, so that threads seldom
// meet at the log's counter.
class BatchLog {
 public:
  XLOG_INLINE void add_row(const SinkView& sink, Value key) {
    if (sink.form == SinkView::Form::Append) return append(sink, key);
    __builtin_prefetch(sink.slots + ((mix(key) & sink.slot_mask) >> (sink.narrow ? 1 : 0)));
    hold(sink, {key, 0});
  }

  XLOG_INLINE void add_word(const SinkView& sink, Value key, Value bits) {
    // Neighbouring rows often fall into one word.
    if (held_count_ != 0 && held_[held_count_ - 1].key == (key & ~Value{63})) {
      held_[held_count_ - 1].bits |= bits;
      return;
    }
    Value* cell = sink.matrix.hashed ? nullptr : sink.matrix.cell_to_write(sink.slots, sink.matrix.word_of(key));
    __builtin_prefetch(cell != nullptr ? cell : sink.matrix.home_of(sink.slots, key));
    hold(sink, {key & ~Value{63}, bits, cell});
  }

  // For a word that follows closely on the last in a whole matrix, so that there is nothing to wait for.
  XLOG_INLINE void add_near_word(const SinkView& sink, const MatrixShape& matrix, Value key, Value bits) {
    if (set_bits(matrix.cell_to_write(sink.slots, matrix.word_of(key)), bits)) append(sink, key);
  }

  template <class Key, class ValueOf>
  XLOG_INLINE void add_wide(const SinkView& sink, const Key& key, const ValueOf& value_of, Value weight) {
    wide_.add(sink, key, value_of, weight);
  }

  void flush(const SinkView& sink) {
    enter_held(sink);
    write_batch(sink);
    wide_.flush(sink);
  }

 private:
  struct Held {
    Value key;
    Value bits;
    Value* cell;
  };

  XLOG_INLINE void hold(const SinkView& sink, Held entry) {
    if (held_count_ == held_.size()) enter_held(sink);
    held_[held_count_++] = entry;
  }

  void enter_held(const SinkView& sink) {
    for (std::size_t i = 0; i < held_count_; ++i) {
      const auto [key, bits, cell] = held_[i];
      if (cell != nullptr      ? set_bits(cell, bits)
          : sink.matrix.hashed ? set_hashed_bits(sink, key, bits, new_cells_)
                               : insert_key(sink, key))
        append(sink, key);
    }
    held_count_ = 0;
  }

  XLOG_INLINE void append(const SinkView& sink, Value key) {
    batch_[batch_count_++] = key;
    if (batch_count_ == batch_.size()) write_batch(sink);
  }

  void write_batch(const SinkView& sink) {
    count_cells(sink, std::exchange(new_cells_, 0));
    if (batch_count_ == 0) return;
    const std::uint64_t place = atomic_add(&sink.control->logged, batch_count_);
    const std::uint64_t fitting = std::min(batch_count_, sink.capacity - std::min(sink.capacity, place));
    if (fitting != 0) std::copy_n(batch_.begin(), fitting, sink.log + place);
    if (fitting < batch_count_) log_overflowed(sink);
    batch_count_ = 0;
  }

  WideRows wide_;
  std::array<Held, 64> held_;
  std::array<Value, 512> batch_;
  std::uint64_t held_count_ = 0;
  std::uint64_t batch_count_ = 0;
  std::uint32_t new_cells_ = 0;  // Of a hashed matrix. Each is in the batch.
};

// Whether no other thread writes to the sink.
inline bool works_alone(const SinkView& sink) { return thread_count() == 1 || sink.private_groups != nullptr; }

// Whether one plain accumulator is all that a cell holds, so that a thread which is alone can use add_to_own_groups().
inline bool has_plain_cells(const SinkView& sink) {
  return sink.form == SinkView::Form::DenseGroups && sink.combines && sink.cell_words == 2;
}

// Without another thread there is no need for atomics, nor to combine rows first, which would take a branch that the
// data decides. `for_each` visits each row's key and term.
template <class ForEach>
XLOG_INLINE void add_to_own_groups(const SinkView& sink, const ForEach& for_each) {
  const Accumulator accumulator = sink.accumulators[0];
  const Value bias = accumulator.plain(0);
  Value* const cells = sink.cells;
  Value* const touched = sink.changed;
  std::uint64_t touched_count = sink.control->changed;
  const auto add = [&](const auto& merged) {
    for_each([&](Value key, Value term) {
      Value* cell = cells + 2 * key;
      if (touched != nullptr) {
        touched[touched_count] = key;
        touched_count += cell[0] == 0 ? 1 : 0;
      }
      cell[0] = group_changed;
      cell[1] = merged(cell[1], term ^ bias);
    });
  };
  accumulator.aggregate == Aggregate::Sum ? add(std::plus{}) : add(greatest<Value>);
  sink.control->changed = touched_count;
}

inline std::vector<Value> make_registers(const JoinView& join) {
  std::vector<Value> registers(join.registers);
  load_constants(join, registers.data());
  return registers;
}

// The rows of a register lie together, so that the compiler can vectorise a step.
struct Batch {
  using Mask = Value;
  static constexpr std::uint32_t rows = 64;

  Value* values;

  XLOG_INLINE Value& at(Register reg, std::uint32_t row) const { return values[std::size_t{reg} * rows + row]; }
};

template <class Visit>
XLOG_INLINE void for_each_row(Value rows, const Visit& visit) {
  for (; rows != 0; rows &= rows - 1) visit(first_one(rows));
}

// As rows_where(), in a form that the compiler vectorises.
template <class Test>
XLOG_INLINE Value mask_where(const Test& test) {
  static constexpr std::array<Value, Batch::rows> bits = [] {
    std::array<Value, Batch::rows> each{};
    for (std::size_t i = 0; i < Batch::rows; ++i) each[i] = Value{1} << i;
    return each;
  }();
  Value mask = 0;
  for (std::size_t i = 0; i < Batch::rows; ++i) mask |= bits[i] & (test(i) ? ~Value{0} : 0);
  return mask;
}

class BatchBank {
 public:
  explicit BatchBank(const JoinView& join) : values_(std::size_t{join.registers} * Batch::rows) {
    load_batch_constants(join, batch());
  }

  Batch batch() { return {values_.data()}; }

 private:
  std::vector<Value> values_;
};

}  // namespace xlog::cpu
