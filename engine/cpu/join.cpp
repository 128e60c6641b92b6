// The general join on the CPU: depth first, with any long range of candidates opened up to idle threads.
#include <optional>

#include "engine/base/parallel.hpp"
#include "engine/cpu/operators.hpp"
#include "engine/cpu/worker.hpp"

namespace xlog::cpu {
namespace {

// A last level that only copies at most one column, and perhaps its word's bits, into a key of one word.
// Under an aggregate, all its rows bring one term to their groups.
struct Tail {
  bool applies = false;
  FieldMove move{};
  bool reads_bits = false;
  std::vector<Column> fixed;

  explicit Tail(const JoinView& join) {
    const Level& level = join.levels[join.level_count - 1];
    const SinkView& sink = join.sink;
    const bool is_set = sink.form == SinkView::Form::Append || sink.form == SinkView::Form::KeySet ||
                        sink.form == SinkView::Form::Matrix;
    if (level.form != Level::Form::Scan || level.steps != 0 || level.distinct || sink.words != 1) return;
    const bool is_fixed_term = sink.accumulator_count == 1 && sink.accumulators[0].reg < level.own &&
                               sink.accumulators[0].kind != Kind::Symbol &&
                               (sink.weight_reg == no_register || sink.weight_reg < level.own);
    if (!is_set && (sink.form != SinkView::Form::DenseGroups || !is_fixed_term)) return;
    const AccessView& access = join.accesses[level.first_access];
    std::size_t moves = 0;
    for (const Column& column : std::span(sink.columns, sink.key_columns)) {
      const std::span read(access.columns + access.prefix, access.column_count - access.prefix);
      const auto from = std::ranges::find(read, column.reg, &Column::reg);
      if (from == read.end()) {
        fixed.push_back(column);
      } else {
        move = {from->field, column.field};
        ++moves;
      }
    }
    reads_bits = sink.bits_reg != no_register && sink.bits_reg >= level.own;
    applies = moves == 1;
  }
};

constexpr std::int64_t between_polls = 16384;  // Steps.

class Walker {
 public:
  Walker(const Backend& backend, const JoinView& join, const Tail& tail, std::vector<Value> registers,
         std::uint64_t share_from)
      : backend_(backend),
        join_(join),
        tail_(tail),
        bank_(std::move(registers)),
        registers_(bank_.data()),
        share_from_(share_from),
        emitter_(join.sink) {}

  // Waking other threads costs more than a small join. So it takes the first roots alone, which also shows how many are
  // worth a task.
  void run_roots(Range roots) {
    constexpr std::uint64_t task_steps = 384;
    constexpr std::uint64_t largest_grain = 128;
    const std::uint64_t first = roots.begin;
    for (std::uint64_t size = 1; !roots.empty() && steps() < task_steps && !stopped(); size *= 2) {
      const Range part{roots.begin, std::min(roots.begin + size, roots.end)};
      walk(0, part);
      roots.begin = part.end;
    }
    finish();
    if (roots.empty() || stopped_) return;
    const std::uint64_t grain =
        std::clamp<std::uint64_t>(task_steps * (roots.begin - first) / steps(), 1, largest_grain);
    // A few roots leave threads idle, so they share shorter ranges. Bitmaps have 64 members, and are never shared.
    share(0, roots, join_.level_count == 1 ? 4096 : grain, roots.size() <= 64 ? share_from_ : 4096);
  }

 private:
  std::uint64_t steps() const { return earlier_steps_ + (between_polls - patience_); }

  void finish() {
    emitter_.finish();
    if (!stopped_) note_work(join_, between_polls - patience_);
  }

  void share(std::uint32_t depth, Range range, std::uint64_t grain, std::uint64_t share_from) {
    earlier_steps_ += range.size();
    in_parallel(range, grain, [&](Range part) {
      Walker walker(backend_, join_, tail_, bank_, share_from);
      if (!walker.stopped()) walker.walk(depth, part);
      walker.finish();
    });
  }

  bool stopped() {
    if (backend_.stopping()) atomic_or(&join_.sink.control->stop, Control::cancelled);
    return stopped_ = atomic_load(&join_.sink.control->stop) != 0;
  }

  // Whether a row was emitted, which matters only below the deciding levels.
  XLOG_INLINE bool descend(std::uint32_t depth) {
    if (depth == join_.level_count) {
      emitter_.emit(registers_);
      return true;
    }
    const Range range = open(join_, join_.levels[depth], registers_);
    if (range.empty()) return false;
    const std::uint64_t least_shared = depth + 1 == join_.level_count ? 16384 : share_from_;
    if (depth == deepest_call_) return walk_without_calls(depth, range);
    if (range.size() < least_shared || depth >= join_.deciding_levels) return walk(depth, range);
    share(depth, range, depth + 1 == join_.level_count ? 4096 : 16, 4096);
    return true;
  }

  XLOG_INLINE bool tired(std::uint64_t work) {
    patience_ -= static_cast<std::int64_t>(work);
    if (patience_ > 0) return false;
    if (stopped_) return true;
    note_work(join_, between_polls - patience_);
    earlier_steps_ = steps();
    patience_ = stopped() ? 0 : between_polls;
    return stopped_;
  }

  XLOG_CLONED bool walk(std::uint32_t depth, Range range) {
    const Level& level = join_.levels[depth];
    const bool first_will_do = depth >= join_.deciding_levels;
    if (level.form == Level::Form::Bits) {
      if (tired(count_ones(registers_[level.word]) * (2 + level.steps))) return false;
      for (Value bits = registers_[level.word]; bits != 0; bits &= bits - 1) {
        registers_[level.own] = registers_[level.word + 1] + first_one(bits);
        if (run_steps(join_, level, registers_) && descend(depth + 1) && first_will_do) return true;
      }
    } else if (tail_.applies && depth + 1 == join_.level_count) {
      if (!tired(range.size())) copy_tail(join_.accesses[level.first_access].table.rows, range);
    } else if (range.size() >= 2 * Batch::rows && suits_batches(depth)) {
      walk_in_batches(level, range);
    } else {
      const std::uint32_t steps =
          1 + level.steps + (depth + 1 < join_.level_count ? join_.levels[depth + 1].accesses : 0);
      for (; !range.empty() && !tired(steps); range.begin = advance(join_, level, registers_, range)) {
        if (take<true>(join_, level, registers_, range.begin) && descend(depth + 1) && first_will_do) return true;
      }
    }
    return false;
  }

  // As walk(), for this level and all below it.
  __attribute__((noinline)) bool walk_without_calls(std::uint32_t top, Range range) {
    std::vector<Range> ranges{range};  // What is left of each open level, with the candidate that it has taken.
    const auto depth = [&] { return top + static_cast<std::uint32_t>(ranges.size()) - 1; };
    const auto step = [&] { ranges.back().begin = advance(join_, join_.levels[depth()], registers_, ranges.back()); };
    while (!tired(1)) {
      if (ranges.back().empty()) {
        ranges.pop_back();
        if (ranges.empty()) break;
      } else if (take<true>(join_, join_.levels[depth()], registers_, ranges.back().begin)) {
        if (depth() + 1 < join_.level_count) {
          ranges.push_back(open(join_, join_.levels[depth() + 1], registers_));
          continue;
        }
        emitter_.emit(registers_);
        if (top >= join_.deciding_levels) return true;
        ranges.resize(std::min<std::size_t>(ranges.size(), join_.deciding_levels - top));
      }
      step();
    }
    return false;
  }

  bool suits_batches(std::uint32_t depth) const {
    const Level& level = join_.levels[depth];
    return depth + 1 == join_.level_count && depth < join_.deciding_levels && level.form == Level::Form::Scan &&
           !level.distinct && level.steps != 0;
  }

  XLOG_CLONED void walk_in_batches(const Level& level, Range range) {
    if (!batch_bank_) batch_bank_.emplace(join_);
    const Batch batch = batch_bank_->batch();
    for (Register reg = 0; reg < level.own; ++reg) std::fill_n(&batch.at(reg, 0), Batch::rows, registers_[reg]);
    const AccessView access = join_.accesses[level.first_access];
    for (std::uint64_t next = range.begin; next < range.end && !tired(Batch::rows); next += Batch::rows) {
      // The last batch overlaps the one before it.
      const std::uint64_t first = std::min(next, range.end - Batch::rows);
      for (const Column column : std::span(access.columns + access.prefix, access.column_count - access.prefix)) {
        for (std::uint32_t i = 0; i < Batch::rows; ++i)
          batch.at(column.reg, i) = column.field.get(access.table.rows[first + i]);
      }
      emit_batch(join_.sink, emitter_, batch, run_steps_on_batch(join_, level, batch) & ~low_bits(next - first));
    }
  }

  // A float is taken apart only once. A thread that is alone needs no atomic instruction.
  template <class Key>
  XLOG_INLINE void add_to_groups(Range range, const Key& key) {
    const SinkView& sink = join_.sink;
    const Accumulator accumulator = sink.accumulators[0];
    const Value term = registers_[accumulator.reg];
    const Value weight = sink.weight_reg == no_register ? 1 : registers_[sink.weight_reg];
    const std::optional<exact_sum::Limbs> limbs =
        accumulator.is_plain() || weight != 1 ? std::nullopt : exact_sum::limbs_of(sink.window, term);
    const std::uint64_t hot = accumulator.offset + (limbs ? limbs->offset : 0);
    for (std::uint64_t row = range.begin; row < range.end; ++row) {
      if (row + 8 < range.end) __builtin_prefetch(sink.cells + key(row + 8) * sink.cell_words + hot, 1);
      const Value group = key(row);
      Value* cell = sink.cells + group * sink.cell_words;
      if (limbs) exact_sum::add_limbs(cell + hot, *limbs, is_alone_);
      flag_group(sink, group, limbs || accumulate(sink, accumulator, cell, term, weight));
    }
  }

  XLOG_INLINE void copy_tail(RowsView rows, Range range) {
    const SinkView& sink = join_.sink;
    const FieldMove move = tail_.move;
    Value base = 0;
    for (const Column& column : tail_.fixed) base |= column.field.bits_of(registers_[column.reg]);
    const auto key = [&](std::uint64_t row) { return base | move.to.bits_of(move.from.get(rows[row])); };
    if (sink.form == SinkView::Form::DenseGroups) {
      add_to_groups(range, key);
    } else if (sink.form != SinkView::Form::Matrix) {
      for (std::uint64_t row = range.begin; row < range.end; ++row) emitter_.emit_row(key(row));
    } else if (tail_.reads_bits) {
      for (std::uint64_t row = range.begin; row < range.end; ++row) emitter_.emit_word(key(row), rows[row][1]);
    } else if (sink.bits_reg != no_register) {
      const Value bits = registers_[sink.bits_reg];
      for (std::uint64_t row = range.begin; row < range.end; ++row) emitter_.emit_word(key(row), bits);
    } else {
      for (std::uint64_t row = range.begin; row < range.end; ++row)
        emitter_.emit_word(key(row), Value{1} << (key(row) & 63));
    }
  }

  const Backend& backend_;
  const JoinView& join_;
  const Tail& tail_;
  std::vector<Value> bank_;
  Value* registers_;
  std::optional<BatchBank> batch_bank_;
  std::uint64_t share_from_;
  // Each level that is walked by a call takes kilobytes of the stack, and a body may have thousands.
  std::uint32_t deepest_call_ = backend_.model().kernels.deepest_call;
  std::int64_t patience_ = between_polls;
  std::uint64_t earlier_steps_ = 0;
  bool stopped_ = false;
  bool is_alone_ = tail_.applies && join_.sink.accumulator_count != 0 && thread_count() == 1;
  Emitter<BatchLog> emitter_;
};

}  // namespace

namespace {

void walk(const Backend& backend, const Join& join) {
  const Tail tail(join.view);
  Walker(backend, join.view, tail, make_registers(join.view), 128).run_roots(join.root);
}

}  // namespace

Control run(Backend& backend, const Join& join) {
  walk(backend, join);
  return *join.view.sink.control;
}

Control run(Backend& backend, const JoinGroup& group) {
  in_parallel({0, group.joins.size()}, 1, [&](Range part) {
    for (const Join& join : group.joins.subspan(part.begin, part.size())) walk(backend, join);
  });
  std::copy_n(group.results, group.received.size(), group.received.begin());
  return {};
}

Control run(Backend& backend, const LongTail& tail) {
  for (Control result;; ++result.logged) {
    bool moved = false;
    for (TailJoin& next : tail.joins) {
      const Range rows = next.unread();
      if (rows.empty()) continue;
      if (rows.size() > TailJoin::widest || run(backend, Join{next.join, rows}).stop != 0) return result;
      next.next = rows.end;
      moved = true;
    }
    if (!moved) return result;
  }
}

}  // namespace xlog::cpu
