// The general join on the CPU. It walks a few bindings depth first, and many in batches, level by level. Any long range
// of candidates is opened up to idle threads.
#include <memory>

#include "engine/cpu/batch_emit.hpp"
#include "engine/cpu/batch_search.hpp"
#include "engine/cpu/frontier.hpp"
#include "engine/cpu/operators.hpp"
#include "engine/cpu/own_groups.hpp"
#include "engine/cpu/shared_range.hpp"
#include "engine/cpu/tail.hpp"

namespace xlog::cpu {
namespace {

// In steps.
constexpr std::int64_t between_polls = 16384;
constexpr std::uint64_t between_checkpoints = 4096;

// Such a sink stops a join before it loses a row, so the join can go on from its last checkpoint.
bool keeps_rows_when_full(const SinkView& sink) {
  return sink.form == SinkView::Form::KeySet || sink.form == SinkView::Form::WideSet || sink.matrix.hashed;
}

class Walker {
 public:
  Walker(const Backend& backend, const JoinView& join, const Tail& tail, std::vector<Value> registers)
      : backend_(backend), join_(join), tail_(tail), bank_(std::move(registers)), emitter_(join.sink) {}

  // For candidates of one level, under the binding in its registers. `roots` are those of the whole join.
  void run_pieces(std::uint32_t depth, SharedRange& candidates, const SharedRange& roots) {
    roots_ = &roots;
    const bool checkpoints = depth == 0 && keeps_rows_when_full(join_.sink);
    Range piece = candidates.first_piece();
    std::uint64_t unsure_from = piece.begin;
    for (std::uint64_t next_checkpoint = between_checkpoints; !piece.empty() && !stopped();) {
      const std::uint64_t before = steps();
      walk(depth, piece);
      if (before < SharedRange::trial_steps) drain();
      if (checkpoints && steps() >= next_checkpoint) {
        flush();
        if (!stopped()) unsure_from = piece.end;
        next_checkpoint = steps() + between_checkpoints;
      }
      piece = candidates.next_piece(piece, steps() - before, steps() >= SharedRange::trial_steps);
    }
    finish();
    if (stopped()) candidates.leave_from(unsure_from);
  }

  // All their rows are in the sink afterwards.
  void run_alone(Range roots) {
    walk(0, roots);
    flush();
  }

  void finish() {
    flush();
    if (!stopped_) note_work(join_, between_polls - patience_);
  }

 private:
  void flush() {
    drain();
    emitter_.finish();
  }

  std::uint64_t steps() const { return earlier_steps_ + (between_polls - patience_); }
  bool is_last(std::uint32_t depth) const { return depth + 1 == join_.level_count; }

  std::uint32_t steps_per_candidate(std::uint32_t depth) const {
    return 1 + join_.levels[depth].steps + (is_last(depth) ? 0 : join_.levels[depth + 1].accesses);
  }

  // This walker is in the middle of a batch, so its thread takes its pieces with another.
  void share(std::uint32_t depth, Range range) {
    earlier_steps_ += range.size();
    SharedRange::run(range, threads_, [this, depth](SharedRange& candidates) {
      Walker(backend_, join_, tail_, {registers_, registers_ + join_.registers}).run_pieces(depth, candidates, *roots_);
    });
  }

  // The last roots leave threads idle, so they share shorter ranges. Bitmaps have 64 members, and are never shared.
  bool is_shared(std::uint32_t depth, Range range) const {
    return range.size() >= 128 && threads_ > 1 && roots_ != nullptr && depth < join_.deciding_levels &&
           (is_last(depth) ? range.size() >= 8192 : range.size() >= 4096 || roots_->runs_out());
  }

  bool stopped() {
    if (backend_.stopping()) atomic_or(&join_.sink.control->stop, Control::cancelled);
    return stopped_ = atomic_load(&join_.sink.control->stop) != 0;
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

  // This and the next three return whether a row was emitted, which matters only below the deciding levels.
  XLOG_INLINE bool descend(std::uint32_t depth) {
    if (depth == join_.level_count) {
      emitter_.emit(registers_);
      return true;
    }
    const Range range = open(join_, join_.levels[depth], registers_);
    return !range.empty() && !postpone(join_, depth, registers_) && enter(depth, range);
  }

  XLOG_INLINE bool enter(std::uint32_t depth, Range range) {
    if (depth == deepest_call_) return walk_without_calls(depth, range);
    if (!is_shared(depth, range)) return walk(depth, range);
    share(depth, range);
    return true;
  }

  XLOG_CLONED bool walk(std::uint32_t depth, Range range) {
    const Level& level = join_.levels[depth];
    const bool first_will_do = depth >= join_.deciding_levels;
    if (tail_.applies() && is_last(depth)) {
      if (!tired(range.size())) tail_.copy(range, registers_, emitter_);
    } else if (!first_will_do && suits_batches(range)) {
      const SingleRow binding{registers_};
      Frontier& frontier = frontier_at(depth);
      add_candidates(depth, frontier, binding, 0, range);
      frontier.inherit(binding);
    } else if (level.form == Level::Form::Bits) {
      if (tired(count_ones(registers_[level.word]) * (2 + level.steps))) return false;
      for (Value bits = registers_[level.word]; bits != 0; bits &= bits - 1) {
        registers_[level.own] = registers_[level.word + 1] + first_one(bits);
        if (run_steps(join_, level, registers_) && descend(depth + 1) && first_will_do) return true;
      }
    } else {
      const std::uint32_t steps = steps_per_candidate(depth);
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

  // Batches take a microsecond to set up, and 512 bytes for each register of each level.
  bool suits_batches(Range range) const {
    constexpr std::uint32_t most_registers = 512;
    constexpr std::uint64_t least_rows = 16;
    return (range.size() >= least_rows || steps() >= 32 * least_rows) && join_.registers <= most_registers;
  }

  Frontier& frontier_at(std::uint32_t depth) {
    if (frontiers_.empty()) frontiers_.resize(join_.level_count);
    if (!frontiers_[depth]) frontiers_[depth] = std::make_unique<Frontier>(join_, depth, backend_.model().kernels);
    return *frontiers_[depth];
  }

  template <class Parents>
  XLOG_INLINE void add_candidates(std::uint32_t depth, Frontier& frontier, const Parents& parents, std::uint32_t parent,
                                  Range range) {
    const Level& level = join_.levels[depth];
    const RowOf<Parents> registers{parents, parent};
    const auto run_gathered = [&] {
      frontier.inherit(parents);
      run_batch(depth, frontier.batch(), frontier.bind());
    };
    const auto add = [&](Value candidate) {
      if (frontier.add(parent, candidate)) run_gathered();
    };
    if (level.form == Level::Form::Bits) {
      for (Value bits = registers[level.word]; bits != 0; bits &= bits - 1)
        add(registers[level.word + 1] + first_one(bits));
    } else if (level.form == Level::Form::Intersect) {
      std::uint64_t count = 0;
      const auto visit = [&](std::span<const Value> values) {
        count += values.size();
        for (const Value value : values.first(level.counts ? 0 : values.size())) add(value);
      };
      if (frontier.intersection().stream(registers, range, visit, [&](std::uint64_t work) { return !tired(work); }))
        range = {};
      for (; !range.empty() && !tired(1); range.begin = advance(join_, level, registers, range)) {
        if (read_candidate<true>(join_, level, registers, range.begin)) visit({&registers[level.own], 1});
      }
      if (level.counts && count != 0) add(count);
    } else if (level.distinct) {
      const AccessView& access = join_.accesses[level.first_access];
      for (; !range.empty() && !stopped_; range.begin = advance(join_, level, registers, range)) {
        if (range.begin == 0 || !read_alike(access, range.begin - 1, range.begin)) add(range.begin);
      }
    } else {
      if (range.size() >= 2 * Batch::rows) {
        if (!frontier.empty()) run_gathered();
        frontier.inherit_all(parents, parent);
        for (; range.size() >= Batch::rows && !stopped_; range.begin += Batch::rows) {
          frontier.bind_run(range.begin);
          run_batch(depth, frontier.batch(), ~Value{0});
        }
      }
      for (; !range.empty() && !stopped_; ++range.begin) add(range.begin);
    }
  }

  // The `alive` rows hold candidates of the level.
  XLOG_CLONED void run_batch(std::uint32_t depth, Batch batch, Value alive) {
    if (tired(std::uint64_t{count_ones(alive)} * steps_per_candidate(depth))) return;
    alive = filter_batch(join_, join_.levels[depth], batch, alive);
    if (is_last(depth)) return emit_batch(join_.sink, emitter_, batch, alive, is_alone_);
    const Level& level = join_.levels[++depth];
    const bool is_tail = tail_.applies() && is_last(depth);
    const bool goes_on_alone = depth >= join_.deciding_levels || depth == deepest_call_;
    Frontier* frontier = is_tail || goes_on_alone ? nullptr : &frontier_at(depth);
    alive = open_batch(join_, level, batch, alive);
    if (depth == join_.streamed_level) alive &= ~postpone_batch(join_, level, batch, alive);
    const Value singles = depth == deepest_call_ ? 0 : bind_singles(join_, level, batch, alive);
    for (alive &= ~singles; alive != 0 && !stopped_; alive &= alive - 1) {
      const RowOf<Batch> row{batch, first_one(alive)};
      const Range range = level.form == Level::Form::Bits ? Range{0, count_ones(row[level.word])}
                                                          : Range{row[level.state], row[level.state + 1]};
      if (goes_on_alone || is_shared(depth, range)) {
        enter_alone(depth, row, range);
      } else if (frontier != nullptr) {
        add_candidates(depth, *frontier, batch, row.row, range);
      } else if (!tired(range.size())) {
        tail_.copy(range, row, emitter_);
      }
    }
    if (frontier != nullptr) frontier->inherit(batch);
    if (singles != 0) run_batch(depth, batch, singles);
  }

  // The binding that fills the batches keeps its registers. The spare ones never start a batch of this walker.
  __attribute__((noinline)) void enter_alone(std::uint32_t depth, const RowOf<Batch>& row, Range range) {
    if (spare_.empty()) spare_ = bank_;
    registers_ = spare_.data();
    for (Register reg = 0; reg < join_.levels[depth].own; ++reg) registers_[reg] = row[reg];
    enter(depth, range);
    registers_ = bank_.data();
  }

  void drain() {
    for (std::uint32_t depth = 0; depth < frontiers_.size() && !stopped_; ++depth) {
      const std::unique_ptr<Frontier>& frontier = frontiers_[depth];
      if (frontier && !frontier->empty()) run_batch(depth, frontier->batch(), frontier->bind());
    }
  }

  const Backend& backend_;
  const JoinView& join_;
  const Tail& tail_;
  std::vector<Value> bank_;
  std::vector<Value> spare_;
  Value* registers_ = bank_.data();
  std::vector<std::unique_ptr<Frontier>> frontiers_;
  const SharedRange* roots_ = nullptr;  // Null while it works alone.
  std::size_t threads_ = tail_.threads();
  bool is_alone_ = works_alone(join_.sink);
  // Each level that is walked by a call takes kilobytes of the stack, and a body may have thousands.
  std::uint32_t deepest_call_ = backend_.model().kernels.deepest_call;
  std::int64_t patience_ = between_polls;
  std::uint64_t earlier_steps_ = 0;
  bool stopped_ = false;
  Emitter<BatchLog> emitter_;
};

// Returns how many of the first roots it has finished.
std::uint64_t walk(const Backend& backend, const Join& join) {
  const Tail tail(backend, join.view, join.root.size());
  const auto work = [&](SharedRange& roots) {
    Walker(backend, join.view, tail, make_registers(join.view)).run_pieces(0, roots, roots);
  };
  const std::uint64_t end = SharedRange::run(join.root, tail.threads(), std::cref(work));
  tail.finish();
  return end - join.root.begin;
}

// A value belongs to the part, and to the launch, that has its first root.
void walk_by_value(Backend& backend, const Join& join) {
  const AccessView& root = join.view.accesses[0];
  const RowsView roots = root.table.rows;
  const Register reg = join.view.sink.columns[join.view.sink.private_groups->key_column].reg;
  const std::span read(root.columns, root.column_count);
  const auto found = std::ranges::find(read, reg, &Column::reg);
  XLOG_ASSERT(found != read.end());
  const Field column = found->field;
  const auto end_of_value = [&](std::uint64_t row) {
    return gallop(row, roots.count, [&](std::uint64_t i) { return column.get(roots[i]) == column.get(roots[row]); });
  };
  PerThread<OwnGroups> all;
  in_parallel(join.root, join.root.size() / 256 / thread_count() + 1, [&](Range part) {
    OwnGroups& groups = all.get(&backend, join.view);
    const Tail tail(backend, groups.join(), 0);
    Walker walker(backend, groups.join(), tail, make_registers(groups.join()));
    for (std::uint64_t at = part.begin == 0 ? 0 : end_of_value(part.begin - 1); at < part.end && !groups.stopped();) {
      const Range alike{at, end_of_value(at)};
      walker.run_alone(alike);
      groups.drain(column.get(roots[std::exchange(at, alike.end)]));
    }
    walker.finish();
    groups.stopped();
  });
  all.for_each(&OwnGroups::hand_over);
}

}  // namespace

Control run(Backend& backend, const Join& join) {
  if (join.view.sink.private_groups != nullptr) {
    walk_by_value(backend, join);
    return *join.view.sink.control;
  }
  const std::uint64_t roots_done = walk(backend, join);
  Control control = *join.view.sink.control;
  if (keeps_rows_when_full(join.view.sink)) control.roots_done = roots_done;
  return control;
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
