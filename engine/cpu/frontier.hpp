// The candidates of one level of a join, gathered from any number of bindings of the level above until they fill a
// batch.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "engine/cpu/intersection.hpp"
#include "engine/cpu/worker.hpp"

namespace xlog::cpu {

// One binding's registers, in the shape of a batch.
struct SingleRow {
  Value* values;

  XLOG_INLINE Value& at(Register reg, std::uint32_t /*row*/) const { return values[reg]; }
};

class Frontier {
 public:
  Frontier(const JoinView& join, std::uint32_t depth, const CostModel::Kernels& model)
      : level_(join.levels[depth]), bank_(join), inherited_(read_from(join, depth)) {
    if (level_.form == Level::Form::Intersect)
      intersection_ = std::make_unique<Intersection>(join, level_, model.least_filtered_searches);
    if (level_.form != Level::Form::Scan) return;
    const AccessView& access = join.accesses[level_.first_access];
    rows_ = access.table.rows;
    columns_ = {access.columns + access.prefix, access.column_count - access.prefix};
  }

  Batch batch() { return bank_.batch(); }
  Intersection& intersection() { return *intersection_; }
  bool empty() const { return count_ == 0; }

  // A scan's candidate is a position, and any other is a value. Returns whether the batch is now full.
  XLOG_INLINE bool add(std::uint32_t parent, Value candidate) {
    parents_[count_] = parent;
    candidates_[count_] = candidate;
    return ++count_ == Batch::rows;
  }

  // Copies the registers of the candidates that were added since the last call, before their parents are gone.
  template <class Parents>
  XLOG_INLINE void inherit(const Parents& parents) {
    const Batch to = batch();
    const std::uint32_t begin = std::exchange(inheriting_, count_);
    const std::uint32_t end = count_;
    for (const Register reg : inherited_) {
      for (std::uint32_t i = begin; i < end; ++i) to.at(reg, i) = parents.at(reg, parents_[i]);
    }
  }

  // Reads the candidates into their registers, and forgets them. Returns the rows of the batch that they fill.
  XLOG_INLINE Value bind() {
    const Batch to = batch();
    const RowsView rows = rows_;
    const std::uint32_t count = std::exchange(count_, 0);
    inheriting_ = 0;
    if (level_.form != Level::Form::Scan) std::copy_n(candidates_.begin(), count, &to.at(level_.own, 0));
    for (const Column column : columns_) {
      for (std::uint32_t i = 0; i < count; ++i) to.at(column.reg, i) = column.field.get(rows[candidates_[i]]);
    }
    return low_bits(count);
  }

  // A long scan has batches to itself: they inherit once, and then take whole runs of rows.
  template <class Parents>
  XLOG_INLINE void inherit_all(const Parents& parents, std::uint32_t parent) {
    for (const Register reg : inherited_) std::fill_n(&batch().at(reg, 0), Batch::rows, parents.at(reg, parent));
  }

  XLOG_INLINE void bind_run(std::uint64_t first) {
    const Batch to = batch();
    const RowsView rows = rows_;
    for (const Column column : columns_) {
      for (std::uint32_t i = 0; i < Batch::rows; ++i) to.at(column.reg, i) = column.field.get(rows[first + i]);
    }
  }

 private:
  // The registers that the levels above `depth` have bound, and that it, a later level or the sink reads.
  static std::vector<Register> read_from(const JoinView& join, std::uint32_t depth) {
    std::vector<bool> is_read(join.levels[depth].own);
    const auto note = [&](Register reg) {
      if (reg < is_read.size()) is_read[reg] = true;
    };
    for (std::uint32_t d = depth; d < join.level_count; ++d) for_each_read(join, d, d > depth, note);
    const SinkView& sink = join.sink;
    for (const Column& column : std::span(sink.columns, sink.key_columns)) note(column.reg);
    for (const Accumulator& accumulator : std::span(sink.accumulators, sink.accumulator_count)) note(accumulator.reg);
    for (std::uint32_t c = 0; depth < join.streamed_level && c < join.postponing->column_count; ++c)
      note(join.postponing->columns[c].reg);
    note(sink.bits_reg);
    note(sink.weight_reg);
    for (const ConstantView& constant : std::span(join.constants, join.constant_count)) {
      if (constant.reg < is_read.size()) is_read[constant.reg] = false;
    }
    std::vector<Register> read;
    for (Register reg = 0; reg < is_read.size(); ++reg) {
      if (is_read[reg]) read.push_back(reg);
    }
    return read;
  }

  // It may name more registers than are read. Texts and words lie in pairs.
  template <class Note>
  static void for_each_read(const JoinView& join, std::uint32_t depth, bool is_opened, const Note& note) {
    using Action = Step::Action;
    const auto note_pair = [&](Register reg) {
      note(reg);
      note(reg + 1);
    };
    const auto note_search = [&](const AccessView& access) {
      for (const Column& column : std::span(access.columns, access.prefix)) note(column.reg);
      note(access.limits.lower);
      note(access.limits.upper);
      note(access.limits.reach);
    };
    const Level& level = join.levels[depth];
    if (is_opened && level.form == Level::Form::Bits) note_pair(level.word);
    for (std::uint32_t a = 0; is_opened && a < level.accesses; ++a) note_search(join.accesses[level.first_access + a]);
    for (const Step& step : std::span(join.steps + level.first_step, level.steps)) {
      if (step.action >= Action::Exists && step.action <= Action::LacksBit) {
        note_search(join.accesses[step.a]);
        if (step.action >= Action::HasBit) note(step.b);
      } else if (step.action == Action::Make) {
        for (const Operand& operand : std::span(join.operands + step.a, step.b)) note_pair(operand.reg);
      } else if (step.action == Action::MembersHeld || step.action == Action::MembersLacking) {
        note_pair(step.a);
        note_search(join.accesses[step.b]);
      } else if (step.action == Action::Text || step.action >= Action::MembersLeft) {
        note_pair(step.a);
        note_pair(step.b);
      } else {
        note(step.a);
        note(step.b);
      }
    }
  }

  const Level& level_;
  BatchBank bank_;
  std::vector<Register> inherited_;
  std::unique_ptr<Intersection> intersection_;
  RowsView rows_;
  std::span<const Column> columns_;
  std::array<Value, Batch::rows> candidates_{};
  std::array<std::uint32_t, Batch::rows> parents_{};
  std::uint32_t count_ = 0;
  std::uint32_t inheriting_ = 0;  // The first candidate whose registers are yet to be copied.
};

}  // namespace xlog::cpu
