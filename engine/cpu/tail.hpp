// A join's last level, where it only copies one column, and perhaps its word's bits, into a key of one word. Under an
// aggregate, all its rows bring one term to their groups.
#pragma once

#include <optional>
#include <vector>

#include "engine/cpu/operators.hpp"
#include "engine/cpu/partial_sums.hpp"
#include "engine/cpu/worker.hpp"

namespace xlog::cpu {

class Tail {
 public:
  Tail(const Backend& backend, const JoinView& join, std::uint64_t roots)
      : sink_(join.sink), threads_(thread_count()), roots_per_thread_(roots / threads_) {
    const Level& level = join.levels[join.level_count - 1];
    const bool is_set = sink_.form == SinkView::Form::Append || sink_.form == SinkView::Form::KeySet ||
                        sink_.form == SinkView::Form::Matrix;
    if (level.form != Level::Form::Scan || level.steps != 0 || level.distinct || sink_.words != 1) return;
    const AccessView& access = join.accesses[level.first_access];
    const std::span read(access.columns + access.prefix, access.column_count - access.prefix);
    const auto is_fixed = [&](Register reg) { return std::ranges::count(read, reg, &Column::reg) == 0; };
    const bool is_fixed_term = sink_.accumulator_count == 1 && sink_.accumulators[0].kind != Kind::Symbol &&
                               is_fixed(sink_.accumulators[0].reg) && is_fixed(sink_.weight_reg);
    // The rows of a root may repeat a group, and a batch combines those.
    if (!is_set && (sink_.form == SinkView::Form::WideSet || !is_fixed_term || join.level_count == 1)) return;
    std::size_t moves = 0;
    for (const Column& column : std::span(sink_.columns, sink_.key_columns)) {
      last_key_ |= column.field.mask << column.field.shift;
      if (column.field.mask == 0) continue;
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
    if (applies_ && sink_.form == SinkView::Form::DenseGroups && !sink_.accumulators[0].is_plain() &&
        sink_.private_groups == nullptr && last_key_ < backend.model().kernels.most_partial_sums &&
        16 * threads_ * last_key_ * sizeof(PartialSums::Sum) < backend.available())
      partial_sums_.emplace();
  }

  // Once the join has ended.
  void finish() const {
    if (!partial_sums_) return;
    in_parallel({0, last_key_ + 1}, 1 << 14,
                [&](Range groups) { partial_sums_->for_each([&](const PartialSums& sums) { sums.flush(groups); }); });
  }

  std::size_t threads() const { return threads_; }
  bool applies() const { return applies_; }

  template <class Registers>
  XLOG_INLINE void copy(Range range, const Registers& registers, Emitter<BatchLog>& emitter) const {
    const RowsView rows = rows_;
    const FieldMove move = move_;
    Value base = 0;
    for (const Column& column : fixed_) base |= column.field.bits_of(registers[column.reg]);
    const auto key = [&](std::uint64_t row) { return base | move.to.bits_of(move.from.get(rows[row])); };
    if (sink_.accumulator_count != 0) {
      const Value term = registers[sink_.accumulators[0].reg];
      const Value weight = sink_.weight_reg == no_register ? 1 : registers[sink_.weight_reg];
      if (sink_.form == SinkView::Form::DenseGroups) return add_to_groups(range, base, term, weight);
      for (std::uint64_t row = range.begin; row < range.end; ++row)
        emitter.log().add_wide(
            sink_, [&](std::uint32_t) { return key(row); }, [&](std::uint32_t) { return term; }, weight);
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
  // The rows after the range are often the next binding's, so the prefetches run on into them.
  template <class Item, class Visit>
  XLOG_INLINE void for_each_group(Range range, Value base, Item* items, std::uint64_t stride,
                                  const Visit& visit) const {
    constexpr std::uint64_t ahead = 16;
    const std::uint64_t lead = std::min(ahead, rows_.count - range.end);
    const FieldMove move = move_;
    const Value origin = base + ((move.from.low - move.to.low) << move.to.shift);
    // With constants for the usual layout, all that the loop needs stays in registers.
    const auto run = [&](std::uint64_t row_words, std::uint32_t shift) {
      const auto key = [&](const Value* word) {
        return origin + ((*word >> move.from.shift & move.from.mask) << shift);
      };
      const Value* word = rows_[range.begin] + move.from.word;
      for (std::uint64_t left = range.size(); left != 0; --left, word += row_words) {
        __builtin_prefetch(items + key(word + lead * row_words) * stride, 1);
        const Value group = key(word);
        visit(group, items + group * stride);
      }
    };
    rows_.stride == 1 && move.to.shift == 0 && lead == ahead ? run(1, 0) : run(rows_.stride, move.to.shift);
  }

  // A float is taken apart only once.
  XLOG_CLONED void add_to_groups(Range range, Value base, Value term, Value weight) const {
    if (adds_alone_) {
      return add_to_own_groups(sink_, [&](const auto& add) {
        for_each_group(range, base, sink_.cells, 2, [&](Value group, Value* /*cell*/) { add(group, term); });
      });
    }
    const Accumulator accumulator = sink_.accumulators[0];
    const std::optional<exact_sum::Limbs> limbs =
        accumulator.is_plain() || weight != 1 ? std::nullopt : exact_sum::limbs_of(sink_.window, term);
    PartialSums* own = limbs && partial_sums_ ? &partial_sums_->get(sink_, last_key_ + 1, roots_per_thread_) : nullptr;
    if (own != nullptr && own->takes(*limbs, range.size())) {
      const PartialSums::Sum whole = PartialSums::Sum{limbs->high} << 64 | limbs->low;
      return for_each_group(range, base, own->sums(), 1, [own, whole](Value group, PartialSums::Sum* sum) {
        if (__builtin_add_overflow(*sum, whole, sum)) own->carry(group);
      });
    }
    for_each_group(range, base, sink_.cells, sink_.cell_words, [&](Value group, Value* cell) {
      if (limbs) exact_sum::add_limbs(cell + accumulator.offset, sink_.window, *limbs);
      flag_group(sink_, group, limbs || accumulate(sink_, accumulator, cell, term, weight));
    });
  }

  const SinkView& sink_;
  std::size_t threads_;
  std::uint64_t roots_per_thread_;
  RowsView rows_;
  FieldMove move_{};
  std::vector<Column> fixed_;
  bool adds_alone_ = works_alone(sink_) && has_plain_cells(sink_);
  bool applies_ = false;
  bool reads_bits_ = false;
  Value last_key_ = 0;
  mutable std::optional<PerThread<PartialSums>> partial_sums_;
};

}  // namespace xlog::cpu
