// Hands a sink the rows of a batch. Their keys are made by vector instructions, and the sink's form is asked only once.
#pragma once

#include <algorithm>
#include <array>
#include <span>

#include "engine/cpu/worker.hpp"

namespace xlog::cpu {

class BatchKeys {
 public:
  static constexpr std::uint32_t most_words = 4;

  XLOG_INLINE BatchKeys(const SinkView& sink, const Batch& batch) {
    for (std::uint32_t w = 0; w < sink.words; ++w) words_[w].fill(0);
    for (const auto [field, reg] : std::span(sink.columns, sink.key_columns)) {
      for (std::uint32_t i = 0; i < Batch::rows; ++i)
        words_[field.word][i] |= (batch.at(reg, i) - field.low) << field.shift;
    }
  }

  XLOG_INLINE Value at(std::uint32_t row, std::uint32_t word = 0) const { return words_[word][row]; }

 private:
  std::array<std::array<Value, Batch::rows>, most_words> words_;
};

// A list that is full goes on counting.
XLOG_INLINE void append_rows(const SinkView& sink, const BatchKeys& keys, Value rows) {
  const std::uint64_t place = atomic_add(&sink.control->logged, count_ones(rows));
  if (place + count_ones(rows) > sink.capacity) return;
  const std::uint32_t words = sink.words;
  for (std::uint32_t w = 0; w < words; ++w) {
    Value* out = sink.log + place * words + w;
    for_each_row(rows, [&](std::uint32_t i) { *std::exchange(out, out + words) = keys.at(i, w); });
  }
}

inline bool sums_one_float(const SinkView& sink) {
  return sink.form == SinkView::Form::DenseGroups && sink.accumulator_count == 1 &&
         sink.accumulators[0].aggregate == Aggregate::Sum && !sink.accumulators[0].is_plain();
}

// A thread that is alone adds the usual terms without atomic instructions. Returns the other rows.
XLOG_INLINE Value add_own_floats(const SinkView& sink, const BatchKeys& keys, const Batch& batch, Value rows) {
  const Value* terms = &batch.at(sink.accumulators[0].reg, 0);
  Value others = 0;
  if (sink.weight_reg != no_register)
    others = rows & mask_where([&](std::size_t i) { return batch.at(sink.weight_reg, i) != 1; });
  for_each_row(rows & ~others, [&](std::uint32_t i) {
    const std::optional<exact_sum::Limbs> limbs = exact_sum::limbs_of(sink.window, terms[i]);
    if (!limbs) return static_cast<void>(others |= Value{1} << i);
    Value* sum = sink.cells + keys.at(i) * sink.cell_words + sink.accumulators[0].offset;
    exact_sum::add_alone(sum, sink.window, *limbs);
    flag_group(sink, keys.at(i), true);
  });
  return others;
}

inline bool has_several_plain_terms(const SinkView& sink) {
  return sink.words == 1 && sink.accumulator_count > 1 &&
         std::ranges::all_of(std::span(sink.accumulators, sink.accumulator_count), &Accumulator::is_plain);
}

XLOG_INLINE Value merge_plain(const Accumulator& accumulator, Value a, Value b) {
  return accumulator.aggregate == Aggregate::Sum ? a + b : greatest(a, b);
}

// For a thread that is alone with an array of groups whose cells hold only such accumulators. One of those at a time.
XLOG_INLINE void add_own_terms(const SinkView& sink, const BatchKeys& keys, const Batch& batch, Value rows) {
  Value* cells = sink.cells;
  const std::uint64_t cell_words = sink.cell_words;
  for (const Accumulator accumulator : std::span(sink.accumulators, sink.accumulator_count)) {
    const Value* terms = &batch.at(accumulator.reg, 0);
    for_each_row(rows, [&](std::uint32_t i) {
      Value& known = cells[keys.at(i) * cell_words + accumulator.offset];
      known = merge_plain(accumulator, known, accumulator.plain(terms[i]));
    });
  }
  Value* touched = sink.changed;
  std::uint64_t count = sink.control->changed;
  for_each_row(rows, [&](std::uint32_t i) {
    const bool is_first = std::exchange(cells[keys.at(i) * cell_words], group_changed) == 0;
    if (touched == nullptr) return;
    touched[count] = keys.at(i);
    count += is_first ? 1 : 0;
  });
  sink.control->changed = count;
}

// Threads would wait for each other at a group that has many rows, so those are merged first. Returns the other rows.
XLOG_INLINE Value merge_common_groups(const SinkView& sink, BatchLog& log, const BatchKeys& keys, const Batch& batch,
                                      Value rows) {
  constexpr std::uint32_t least_common = 3;
  Value rare = 0;
  while (rows != 0 && count_ones(rare) < least_common) {
    const Value key = keys.at(first_one(rows));
    const Value common = rows & mask_where([&](std::size_t i) { return keys.at(i) == key; });
    rows ^= common;
    if (count_ones(common) < least_common) {
      rare |= common;
      continue;
    }
    const auto merged = [&](std::uint32_t a) {
      const Accumulator accumulator = sink.accumulators[a];
      Value all = 0;
      for_each_row(common, [&](std::uint32_t i) {
        all = merge_plain(accumulator, all, accumulator.plain(batch.at(accumulator.reg, i)));
      });
      return accumulator.plain(all);
    };
    log.add_wide(
        sink, [&](std::uint32_t) { return key; }, merged, 1);
  }
  return rows | rare;
}

XLOG_INLINE void emit_rows(const SinkView& sink, Emitter<BatchLog>& emitter, const Batch& batch, Value rows,
                           bool is_alone) {
  using Form = SinkView::Form;
  if (sink.words > BatchKeys::most_words || count_ones(rows) < 8)
    return for_each_row(rows, [&](std::uint32_t i) { emitter.emit(RowOf<Batch>{batch, i}); });
  const BatchKeys keys(sink, batch);
  if (sink.form == Form::Append && count_ones(rows) >= Batch::rows / 2) {
    emitter.log().flush(sink);  // Rows that stay in order need no sort.
    return append_rows(sink, keys, rows);
  }
  if (sink.form == Form::KeySet) return for_each_row(rows, [&](std::uint32_t i) { emitter.emit_row(keys.at(i)); });
  if (is_alone && has_plain_cells(sink)) {
    const Value* terms = &batch.at(sink.accumulators[0].reg, 0);
    return add_to_own_groups(
        sink, [&](const auto& add) { for_each_row(rows, [&](std::uint32_t i) { add(keys.at(i), terms[i]); }); });
  }
  if (has_several_plain_terms(sink)) {
    if (is_alone && sink.form == Form::DenseGroups && sink.cell_words == 1 + sink.accumulator_count)
      return add_own_terms(sink, keys, batch, rows);
    rows = merge_common_groups(sink, emitter.log(), keys, batch, rows);
  }
  for_each_row(sink.form == Form::DenseGroups ? rows : 0,
               [&](std::uint32_t i) { __builtin_prefetch(sink.cells + keys.at(i) * sink.cell_words, 1); });
  if (is_alone && sums_one_float(sink)) rows = add_own_floats(sink, keys, batch, rows);
  if (sink.words == 1)
    return for_each_row(rows, [&](std::uint32_t i) { emitter.emit_key(keys.at(i), RowOf<Batch>{batch, i}); });
  for_each_row(rows, [&](std::uint32_t i) {
    emitter.log().add_wide(
        sink, [&](std::uint32_t w) { return keys.at(i, w); },
        [&](std::uint32_t a) { return batch.at(sink.accumulators[a].reg, i); },
        sink.weight_reg == no_register ? 1 : batch.at(sink.weight_reg, i));
  });
}

// Rows that all belong to one group's sum are added up first, which needs no branch.
XLOG_INLINE void emit_batch(const SinkView& sink, Emitter<BatchLog>& emitter, const Batch& batch, Value rows,
                            bool is_alone = false) {
  bool is_one_sum = sink.combines && sink.accumulators[0].aggregate == Aggregate::Sum && rows != 0;
  for (std::uint32_t c = 0; c < sink.key_columns && is_one_sum; ++c) {
    const Value* values = &batch.at(sink.columns[c].reg, 0);
    const Value first = values[first_one(rows)];
    is_one_sum = (rows & mask_where([&](std::size_t i) { return values[i] != first; })) == 0;
  }
  if (!is_one_sum) return emit_rows(sink, emitter, batch, rows, is_alone);

  const Accumulator sum = sink.accumulators[0];
  Value total = 0;
  const Value* terms = &batch.at(sum.reg, 0);
  const Value bias = sum.plain(0);
  for (std::size_t i = 0; i < Batch::rows; ++i) total += terms[i] ^ bias;
  for_each_row(~rows, [&](std::uint32_t i) { total -= terms[i] ^ bias; });
  Value key = 0;
  for (const Column& column : std::span(sink.columns, sink.key_columns))
    key |= column.field.bits_of(batch.at(column.reg, first_one(rows)));
  emitter.combine(key, sum.plain(total));
}

}  // namespace xlog::cpu
