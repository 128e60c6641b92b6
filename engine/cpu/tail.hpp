// A join's last level, where it only copies one column, and perhaps its word's bits, into a key of one word. Under an
// aggregate, all its rows bring one term to their groups.
#pragma once

#include <optional>
#include <vector>

#include "engine/base/parallel.hpp"
#include "engine/cpu/worker.hpp"

namespace xlog::cpu {

class Tail {
 public:
  explicit Tail(const JoinView& join) : sink_(join.sink) {
    const Level& level = join.levels[join.level_count - 1];
    const bool is_set = sink_.form == SinkView::Form::Append || sink_.form == SinkView::Form::KeySet ||
                        sink_.form == SinkView::Form::Matrix;
    if (level.form != Level::Form::Scan || level.steps != 0 || level.distinct || sink_.words != 1) return;
    const bool is_fixed_term = sink_.accumulator_count == 1 && sink_.accumulators[0].reg < level.own &&
                               sink_.accumulators[0].kind != Kind::Symbol &&
                               (sink_.weight_reg == no_register || sink_.weight_reg < level.own);
    if (!is_set && (sink_.form != SinkView::Form::DenseGroups || !is_fixed_term)) return;
    const AccessView& access = join.accesses[level.first_access];
    std::size_t moves = 0;
    for (const Column& column : std::span(sink_.columns, sink_.key_columns)) {
      const std::span read(access.columns + access.prefix, access.column_count - access.prefix);
      const auto from = std::ranges::find(read, column.reg, &Column::reg);
      if (from == read.end()) {
        fixed_.push_back(column);
      } else {
        move_ = {from->field, column.field};
        ++moves;
      }
    }
    rows_ = access.table.rows;
    reads_bits_ = sink_.bits_reg != no_register && sink_.bits_reg >= level.own;
    applies_ = moves == 1;
    is_alone_ = applies_ && !is_set && thread_count() == 1;
  }

  bool applies() const { return applies_; }

  template <class Registers>
  XLOG_INLINE void copy(Range range, const Registers& registers, Emitter<BatchLog>& emitter) const {
    const RowsView rows = rows_;
    const FieldMove move = move_;
    Value base = 0;
    for (const Column& column : fixed_) base |= column.field.bits_of(registers[column.reg]);
    const auto key = [&](std::uint64_t row) { return base | move.to.bits_of(move.from.get(rows[row])); };
    if (sink_.form == SinkView::Form::DenseGroups) {
      add_to_groups(range, base, registers[sink_.accumulators[0].reg],
                    sink_.weight_reg == no_register ? 1 : registers[sink_.weight_reg]);
    } else if (sink_.form != SinkView::Form::Matrix) {
      for (std::uint64_t row = range.begin; row < range.end; ++row) emitter.emit_row(key(row));
    } else if (reads_bits_) {
      for (std::uint64_t row = range.begin; row < range.end; ++row) emitter.emit_word(key(row), rows[row][1]);
    } else if (sink_.bits_reg != no_register) {
      const Value bits = registers[sink_.bits_reg];
      for (std::uint64_t row = range.begin; row < range.end; ++row) emitter.emit_word(key(row), bits);
    } else {
      for (std::uint64_t row = range.begin; row < range.end; ++row)
        emitter.emit_word(key(row), Value{1} << (key(row) & 63));
    }
  }

 private:
  // The rows after the range are often the next binding's, so the prefetches run on into them. `add` returns whether it
  // has changed the cell.
  template <class Add>
  XLOG_INLINE void for_each_cell(Range range, Value base, const Add& add) const {
    constexpr std::uint64_t ahead = 16;
    const RowsView rows = rows_;
    const FieldMove move = move_;
    Value* const cells = sink_.cells;
    const std::uint64_t cell_words = sink_.cell_words;
    const auto key = [&](std::uint64_t row) {
      return base | (((move.from.get(rows[row]) - move.to.low) & move.to.mask) << move.to.shift);
    };
    for (std::uint64_t row = range.begin; row < range.end; ++row) {
      if (row + ahead < rows.count) __builtin_prefetch(cells + key(row + ahead) * cell_words, 1);
      const Value group = key(row);
      Value* cell = cells + group * cell_words;
      const bool changed = add(cell);
      if ((atomic_load(cell) & group_changed) == 0) flag_group(sink_, group, changed);
    }
  }

  // A float is taken apart only once.
  __attribute__((noinline)) void add_to_groups(Range range, Value base, Value term, Value weight) const {
    const Accumulator accumulator = sink_.accumulators[0];
    const std::optional<exact_sum::Limbs> limbs =
        accumulator.is_plain() || weight != 1 ? std::nullopt : exact_sum::limbs_of(sink_.window, term);
    if (!limbs)
      return for_each_cell(range, base,
                           [&](Value* cell) { return accumulate(sink_, accumulator, cell, term, weight); });
    const auto add_limbs = [&](auto is_alone) {
      for_each_cell(range, base, [&, limbs = *limbs, count = sink_.window.limbs](Value* cell) {
        exact_sum::add_limbs<decltype(is_alone)::value>(cell + accumulator.offset, count, limbs);
        return true;
      });
    };
    is_alone_ ? add_limbs(std::true_type()) : add_limbs(std::false_type());
  }

  const SinkView& sink_;
  RowsView rows_;
  FieldMove move_{};
  std::vector<Column> fixed_;
  bool applies_ = false;
  bool reads_bits_ = false;
  bool is_alone_ = false;
};

}  // namespace xlog::cpu
