// One thread's part of a join into PrivateGroups.
#pragma once

#include <bit>
#include <span>
#include <vector>

#include "engine/backend/backend.hpp"
#include "engine/backend/kernels/join.hpp"
#include "engine/backend/kernels/private_groups.hpp"
#include "engine/cpu/operators.hpp"

namespace xlog::cpu {

class OwnGroups {
 public:
  OwnGroups(Backend* backend, const JoinView& shared)
      : backend_(*backend), all_(*shared.sink.private_groups), shared_(*shared.sink.control), join_(shared) {
    SinkView& sink = join_.sink;
    const Field dropped = sink.columns[all_.key_column].field;
    const auto without_dropped = [&](Field field) {
      if (field.shift > dropped.shift) field.shift -= std::bit_width(dropped.mask);
      return field;
    };
    Value last = 0;
    for (std::uint32_t c = 0; c < sink.key_columns; ++c) {
      if (c == all_.key_column) continue;
      const Field field = keys_.emplace_back(without_dropped(sink.columns[c].field), sink.columns[c].reg).field;
      last |= field.mask << field.shift;
    }
    for (std::uint32_t key = 0; GroupColumn & column : columns_) {
      if (column.accumulator.aggregate != Aggregate::None) continue;
      if (key++ == all_.key_column) own_column_ = &column;
      column.key = own_column_ == &column ? Field{} : without_dropped(column.key);
    }
    cells_ = backend_.allocate((last + 1) * sink.cell_words, Backend::Fill::Zero);
    touched_ = backend_.allocate(last + 2);
    sink.form = SinkView::Form::DenseGroups;
    sink.columns = keys_.data();
    sink.key_columns = keys_.size();
    sink.cells = cells_.get();
    sink.changed = touched_.get();
    sink.control = &control_;
  }

  // Its sink is this thread's cells.
  const JoinView& join() const { return join_; }

  // Hands on why the join has stopped, if it has, and returns whether any thread's has.
  bool stopped() {
    if (control_.started_outside != 0) atomic_store(&shared_.started_outside, 1);
    if (control_.stop != 0) atomic_or(&shared_.stop, control_.stop);
    return atomic_load(&shared_.stop) != 0;
  }

  // Turns the cells into the rows of that value, and empties them.
  void drain(Value value) {
    const std::span touched(touched_.get(), std::exchange(control_.changed, 0));
    if (used_ + touched.size() > capacity_) start_block(touched.size());
    own_column_->key.low = value;
    write_rows(touched);
  }

  void hand_over() const {
    const std::lock_guard lock(all_.mutex);
    if (used_ != 0) all_.blocks.emplace_back(block_, used_);
  }

 private:
  // A column at a time, where GroupRows goes a row at a time, so that each loop can use vector instructions.
  XLOG_CLONED void write_rows(std::span<const Value> touched) {
    Value* out = block_.get() + used_ * all_.words;
    used_ += touched.size();
    std::fill_n(out, touched.size() * all_.words, 0);
    const GroupRows rows{.sink = join_.sink};
    const std::uint32_t words = all_.words;
    const std::uint32_t cell_words = join_.sink.cell_words;
    Value* cells = cells_.get();
    for (const GroupColumn column : columns_) {
      const auto fill = [&](const auto& value_of) {
        for (std::size_t i = 0; i < touched.size(); ++i)
          out[i * words + column.to.word] |= column.to.bits_of(value_of(touched[i]));
      };
      if (column.accumulator.aggregate == Aggregate::None) {
        fill([&](Value group) { return column.key.get(&group); });
      } else {
        fill([&](Value group) { return rows.result(column.accumulator, cells + group * cell_words); });
      }
    }
    for (std::uint32_t w = 0; w < cell_words; ++w) {
      for (const Value group : touched) cells[group * cell_words + w] = 0;
    }
  }

  // Blocks grow, so that little of the last is wasted.
  void start_block(std::uint64_t rows) {
    constexpr std::uint64_t most_rows = 1 << 20;
    hand_over();
    capacity_ = std::max(rows, std::min(2 * capacity_, most_rows));
    block_ = backend_.allocate(capacity_ * all_.words);
    used_ = 0;
  }

  Backend& backend_;
  PrivateGroups& all_;
  Control& shared_;
  Control control_;
  JoinView join_;
  std::vector<Column> keys_;
  std::vector<GroupColumn> columns_ = all_.columns;
  GroupColumn* own_column_ = nullptr;
  Array<Value> cells_;
  Array<Value> touched_;
  Array<Value> block_;
  std::uint64_t capacity_ = 0;
  std::uint64_t used_ = 0;
};

}  // namespace xlog::cpu
