// The general join, for one binding at a time. Each backend decides who walks which bindings.
//
// open() finds a level's candidates for the binding in the registers, as a range of positions. take() binds one of them
// and runs the level's steps. In an intersection the shortest range proposes and the others are searched, which makes
// the join worst-case optimal.
#pragma once

#include <span>
#include "engine/backend/kernels/hashed_level.hpp"
#include "engine/backend/kernels/intern.hpp"
#include "engine/backend/kernels/segment_tree.hpp"
#include "engine/backend/kernels/sink.hpp"
#include "engine/backend/kernels/text.hpp"
#include "planner/ir/arithmetic.hpp"
#include "planner/plan/join_plan.hpp"

namespace xlog {

struct AccessView {
  SortedView table;
  const Column* columns = nullptr;
  std::uint32_t prefix = 0;
  std::uint32_t column_count = 0;
  Limits limits;
};

struct ConstantView {
  Value value = 0;
  Register reg = 0;
};

// Where a join leaves the bindings that have long ranges at its streamed level. See streams.hpp.
struct Postponing {
  std::uint32_t least_range = 0;
  std::uint32_t most_streamed = 0;
  const Column* columns = nullptr;  // Of a binding's row.
  std::uint32_t column_count = 0;
  std::uint32_t words = 1;
  Value* rows = nullptr;
  Value* ranges = nullptr;  // A word for each side: its begin above its end.
  std::uint64_t capacity = 0;
  Value* further_ranges = nullptr;  // Likewise, for the sides after the first two.
  std::uint8_t sides[8] = {};       // Their accesses in the level.

  template <class Registers>
  XLOG_INLINE static Range range_of(const Level& level, const Registers& registers, std::uint32_t access) {
    return {registers[level.state + 3 + 2 * access], registers[level.state + 4 + 2 * access]};
  }

  // The level has been opened. A further range that is far shorter than the stream had better propose.
  template <class Registers>
  XLOG_INLINE bool wants(const Level& level, const Registers& registers) const {
    constexpr std::uint64_t keys_per_search = 32;
    const Value first = range_of(level, registers, sides[0]).size();
    const Value second = range_of(level, registers, sides[1]).size();
    bool is_wanted = greatest(first, second) >= least_range && least(first, second) <= most_streamed;
    for (std::uint32_t s = 2; s < level.accesses; ++s)
      is_wanted = is_wanted && least(first, second) <= keys_per_search * range_of(level, registers, sides[s]).size();
    return is_wanted;
  }

  // False if there is no such place, and the join must finish the binding itself.
  template <class Registers>
  XLOG_INLINE bool put(std::uint64_t place, const Level& level, const Registers& registers) const {
    if (place >= capacity) return false;
    for (std::uint32_t s = 0; s < level.accesses; ++s) {
      const Range range = range_of(level, registers, sides[s]);
      (s < 2 ? ranges[2 * place + s] : further_ranges[(level.accesses - 2) * place + s - 2]) =
          range.begin << 32 | range.end;
    }
    for (std::uint32_t w = 0, c = 0; w < words; ++w) {
      Value word = 0;
      for (; c < column_count && columns[c].field.word == w; ++c)
        word |= columns[c].field.bits_of(registers[columns[c].reg]);
      rows[place * words + w] = word;
    }
    return true;
  }
};

struct JoinView {
  const Level* levels = nullptr;
  const Step* steps = nullptr;
  const AccessView* accesses = nullptr;
  const ConstantView* constants = nullptr;
  const Operand* operands = nullptr;
  const InternTable* dictionary = nullptr;  // Of the symbols, then of the records.
  const RowsView* domains = nullptr;
  const Postponing* postponing = nullptr;
  std::uint32_t level_count = 0;
  std::uint32_t deciding_levels = 0;
  std::uint32_t constant_count = 0;
  std::uint32_t registers = 0;
  const char* plan = nullptr;  // The arrays of the join and its sink lie together.
  std::uint32_t plan_bytes = 0;
  std::uint32_t streamed_level = 0;  // Never the root's, so zero means none.
  Value* work = nullptr;             // In its control block, unless it shares that with other joins.
  std::uint64_t work_limit = UINT64_MAX;
  SinkView sink;
};

// Adds a worker's steps to the count, and stops the join at its limit.
XLOG_INLINE void note_work(const JoinView& join, std::uint64_t steps) {
  if (atomic_add(join.work, steps) + steps > join.work_limit) atomic_or(&join.sink.control->stop, Control::over_limit);
}

// The join from some rows of its root.
struct Join {
  JoinView view;
  Range root;
};

// Joins into sinks that take a row twice without harm. Those into one sink share its control block.
struct JoinGroup {
  std::span<const Join> joins;
  // The control blocks and the counts of work lie here, followed by two zeros for each join that are the backend's own.
  Value* results = nullptr;
  std::span<Value> received;  // All that, on the host, once the joins have ended.
};

// A join whose root is the log of a hash set that it, or another such join, keeps adding to.
struct TailJoin {
  static constexpr std::size_t most = 32;       // To run together.
  static constexpr std::uint64_t widest = 128;  // More new rows than this at once are work for ordinary rounds.

  JoinView join;
  const Control* source = nullptr;
  std::uint64_t next = 0;

  XLOG_INLINE Range unread() const {
    return {next, least(atomic_load(&source->logged), join.accesses[0].table.rows.count)};
  }
};

// Runs the joins in turn without the host, until none has a row to read, one has much to do or a sink is full. The
// result's `logged` says how many turns that took.
struct LongTail {
  std::span<TailJoin> joins;
};

template <class Registers>
XLOG_INLINE void load_constants(const JoinView& join, const Registers& registers) {
  for (std::uint32_t i = 0; i < join.constant_count; ++i) registers[join.constants[i].reg] = join.constants[i].value;
}

// The rows that agree with the registers in the access's prefix.
template <class Registers>
XLOG_INLINE Range find(const AccessView& access, const Registers& registers) {
  Range range{0, access.table.rows.count};
  Value key = 0;
  for (std::uint32_t c = 0; c < access.prefix; ++c) {
    const Column& column = access.columns[c];
    const Value distance = registers[column.reg] - column.field.low;
    if (distance > column.field.mask) return {};
    key |= distance << column.field.shift;
    if (column.field.shift != 0 && c + 1 < access.prefix) continue;
    range = access.table.narrow(range, column.field.word, key, key | low_bits(column.field.shift));
    if (range.empty()) break;
    key = 0;
  }
  return range;
}

XLOG_INLINE Range rows_reaching(const AccessView& access, Range range, Value bound) {
  const SegmentTree ends{access.table.rows, access.columns[access.prefix + 1].field, access.table.tree, Op::Max};
  return {first_reaching(ends, range, bound), range.end};
}

template <class Registers>
XLOG_INLINE Range candidates(const AccessView& access, const Registers& registers) {
  Range range = find(access, registers);
  const RowsView rows = access.table.rows;
  const Limits limits = access.limits;
  if (limits.lower != no_register) {
    const Field field = access.columns[access.prefix].field;
    const Value limit = registers[limits.lower];
    range.begin = search(range.begin, range.end, [&](std::uint64_t row) {
      return limits.strict_lower ? field.get(rows[row]) <= limit : field.get(rows[row]) < limit;
    });
  }
  if (limits.upper != no_register) {
    const Field field = access.columns[access.prefix].field;
    const Value limit = registers[limits.upper];
    const auto within = [&](std::uint64_t row) {
      return limits.strict_upper ? field.get(rows[row]) < limit : field.get(rows[row]) <= limit;
    };
    range.end = gallop(range.begin, range.end, within);
  }
  return limits.reach == no_register ? range : rows_reaching(access, range, registers[limits.reach]);
}

template <class Registers>
XLOG_INLINE Range open(const JoinView& join, const Level& level, const Registers& registers) {
  if (level.form == Level::Form::Bits) return {0, count_ones(registers[level.word])};
  Range shortest;
  for (std::uint32_t i = 0; i < level.accesses; ++i) {
    const Range range = candidates(join.accesses[level.first_access + i], registers);
    if (level.form == Level::Form::Scan || range.empty()) return range;
    registers[level.state + 3 + 2 * i] = range.begin;
    registers[level.state + 4 + 2 * i] = range.end;
    if (i > 0 && range.size() >= shortest.size()) continue;
    shortest = range;
    registers[level.state + 2] = i;
  }
  return shortest;
}

// For a level that has just been opened, and has candidates. Returns whether the binding is left to the streams.
template <class Registers>
XLOG_INLINE bool postpone(const JoinView& join, std::uint32_t depth, const Registers& registers) {
  return depth == join.streamed_level && join.postponing->wants(join.levels[depth], registers) &&
         join.postponing->put(atomic_add(&join.sink.control->postponed, 1), join.levels[depth], registers);
}

// The members of a word that starts at `first` which compare as they should with the value.
XLOG_INLINE Value members_where(const Step& step, Value first, Value value) {
  const Value below = value < first ? 0 : low_bits(least<Value>(value - first, 64));
  const Value equal = value < first ? 0 : (below + 1) & ~below;
  const Value less = step.action == Step::Action::MembersLeft ? below : ~(below | equal);
  if (step.comparison == Comparison::Equal) return equal;
  return step.comparison == Comparison::NotEqual ? ~equal : step.comparison == Comparison::Less ? less : less | equal;
}

// In a bitmap index, whose rows are one word. The access has all its columns.
template <class Registers>
XLOG_INLINE Value bitmap_of(const AccessView& access, const Registers& registers) {
  Value key = 0;
  for (std::uint32_t c = 0; c < access.prefix; ++c)
    key |= bits_or_outside(access.columns[c].field, registers[access.columns[c].reg]);
  const std::uint64_t row = key == outside ? access.table.rows.count : access.table.lower_bound(key);
  return row < access.table.rows.count && access.table.rows[row][0] == key ? access.table.rows[row][1] : 0;
}

template <class Registers>
XLOG_INLINE bool narrow_word(const JoinView& join, const Step& step, const Registers& registers) {
  const SinkView& sink = join.sink;
  const Value first = registers[step.a + 1];
  Value bits = registers[step.a];
  if (step.action == Step::Action::Unknown) {
    Value key = 0;
    for (std::uint32_t c = 0; c < sink.key_columns; ++c) {
      const Column& column = sink.columns[c];
      key |= bits_or_outside(column.field, column.field.shift == 0 ? first : registers[column.reg]);
    }
    bits = unknown_bits(sink, key, bits);
  } else if (step.action >= Step::Action::MembersHeld) {
    const Value held = bitmap_of(join.accesses[step.b], registers);
    bits &= step.action == Step::Action::MembersHeld ? held : ~held;
  } else {
    bits &= members_where(step, first, registers[step.b]);
  }
  registers[step.out] = bits;
  registers[step.out + 1] = first;
  return bits != 0;
}

template <class Registers>
XLOG_INLINE void run_text_step(const SinkView& sink, const Step& step, const Registers& registers) {
  TextValue result;
  if (step.op == Op::Text) {
    result = sink.symbols.text(registers[step.a]);
  } else {
    const TextValue a{registers[step.a], registers[step.a + 1]};
    const TextValue b{registers[step.b], step.op >= Op::TextContains ? registers[step.b + 1] : 0};
    if (step.op == Op::TextFrom && (b.first ^ sign_bit) > a.length) atomic_store(&sink.control->started_outside, 1);
    result = apply_to_texts(step.op, a, b);
  }
  registers[step.out] = result.first;
  registers[step.out + 1] = result.length;
}

// `no_entry` where the value has no id.
XLOG_HD XLOG_OUT_OF_LINE inline Value encode_value(RowsView domain, Comparison comparison, Value value) {
  const auto place = search<std::uint64_t>(0, domain.count, [&](std::uint64_t id) { return domain.data[id] < value; });
  const bool is_there = place < domain.count && domain.data[place] == value;
  if (comparison == Comparison::Equal) return is_there ? place : no_entry;
  return place + (is_there && comparison == Comparison::LessEqual ? 1 : 0);
}

// The steps that search an index.
template <class Registers>
XLOG_INLINE bool run_search(const AccessView& access, const Step& step, const Registers& registers) {
  const Range range = candidates(access, registers);
  if (step.action >= Step::Action::HasBit) {
    const bool has = !range.empty() && ((access.table.rows[range.begin][1] >> (registers[step.b] % 64)) & 1) != 0;
    return has == (step.action == Step::Action::HasBit);
  }
  if (step.action < Step::Action::Count) return range.empty() == (step.action == Step::Action::Absent);
  if (range.empty() && step.comparison != Comparison::LessEqual) return false;
  if (step.action == Step::Action::Count) registers[step.out] = arithmetic::from_machine(step.kind, range.size());
  if (step.action == Step::Action::Summarize) {
    const Field column = access.columns[access.column_count - 1].field;
    registers[step.out] = summarize({access.table.rows, column, access.table.tree, step.op, step.kind}, range);
  }
  return true;
}

template <class Registers>
XLOG_INLINE bool run_step(const JoinView& join, const Step step, const Registers& registers) {
  using Action = Step::Action;
  if (step.action == Action::Compare) return holds(step.comparison, registers[step.a], registers[step.b]);
  if (step.action == Action::Apply) {
    const Value b = registers[step.b];
    if (divides_by_zero(step.op, step.kind, b)) return false;
    registers[step.out] = apply(step.op, step.kind, step.operand_kind, registers[step.a], b);
  } else if (step.action >= Action::Exists && step.action <= Action::LacksBit) {
    return run_search(join.accesses[step.a], step, registers);
  } else if (step.action == Action::Decode) {
    registers[step.out] = join.domains[step.b].data[registers[step.a]];
  } else if (step.action >= Action::MembersLeft) {
    return narrow_word(join, step, registers);
  } else if (step.action == Action::CompareSymbols) {
    const bool strict = step.comparison == Comparison::Less;
    return symbol_before(join.sink.symbols, registers[strict ? step.a : step.b], registers[strict ? step.b : step.a]) ==
           strict;
  } else if (step.action == Action::Text) {
    run_text_step(join.sink, step, registers);
  } else if (step.action == Action::CountMembers) {
    registers[step.out] = count_ones(registers[step.a]);
  } else {
    const bool is_record = step.kind == Kind::Record;
    const Value id =
        step.action == Action::Encode
            ? encode_value(join.domains[step.b], step.comparison, registers[step.a])
            : intern(join.dictionary[is_record ? 1 : 0],
                     Spelling<Registers>{registers, join.operands + step.a, step.b, is_record}, join.sink.control);
    if (id == no_entry) return false;
    registers[step.out] = id;
  }
  return true;
}

template <class Registers>
XLOG_INLINE bool run_steps(const JoinView& join, const Level& level, const Registers& registers) {
  for (std::uint32_t i = 0; i < level.steps; ++i) {
    if (!run_step(join, join.steps[level.first_step + i], registers)) return false;
  }
  return true;
}

// Whether two rows agree in all the columns that the access reads.
XLOG_INLINE bool read_alike(const AccessView& access, std::uint64_t first, std::uint64_t second) {
  const Value* a = access.table.rows[first];
  const Value* b = access.table.rows[second];
  const Field& last = access.columns[access.column_count - 1].field;
  return key_equal(a, b, last.word) && (a[last.word] >> last.shift) == (b[last.word] >> last.shift);
}

// Whether the range of one access of an intersection has the value. A worker that takes a level's candidates in order,
// with registers of its own, `Merges`: it goes on from where the last search ended.
template <bool Merges, class Registers>
XLOG_INLINE bool holds_next(const JoinView& join, const Level& level, const Registers& registers, std::uint32_t i,
                            Value value) {
  const AccessView& access = join.accesses[level.first_access + i];
  const Field field = access.columns[access.prefix].field;
  const RowsView rows = access.table.rows;
  const std::uint64_t end = registers[level.state + 4 + 2 * i];
  Value& begin = registers[level.state + 3 + 2 * i];
  if (access.table.hashed != nullptr) {
    // Limits narrow the range, but the value is within them, and the hash set is that of the whole group.
    const bool is_limited = access.limits.lower != no_register || access.limits.upper != no_register;
    return value - field.low <= field.mask &&
           GroupSlots(access.table.hashed, is_limited ? find(access, registers) : Range{begin, end})
               .has(value - field.low);
  }
  const auto before = [&](std::uint64_t row) { return field.get(rows[row]) < value; };
  const std::uint64_t at = Merges ? begin = gallop(begin, end, before) : search(begin, end, before);
  return at != end && field.get(rows[at]) == value;
}

template <bool Merges, class Registers>
XLOG_INLINE bool others_agree(const JoinView& join, const Level& level, const Registers& registers,
                              std::uint32_t proposer) {
  const Value value = registers[level.own];
  for (std::uint32_t i = 0; i < level.accesses; ++i) {
    if (i != proposer && !holds_next<Merges>(join, level, registers, i, value)) return false;
  }
  return true;
}

// Reads a candidate, and returns whether all the level's accesses have it.
template <bool Merges = false, class Registers>
XLOG_INLINE bool read_candidate(const JoinView& join, const Level& level, const Registers& registers,
                                std::uint64_t position) {
  if (level.form == Level::Form::Bits) {
    registers[level.own] = registers[level.word + 1] + nth_one(registers[level.word], position);
    return true;
  }
  const std::uint32_t proposer = level.form == Level::Form::Scan ? 0 : registers[level.state + 2];
  const AccessView& access = join.accesses[level.first_access + proposer];
  if (level.distinct && position > 0 && read_alike(access, position - 1, position)) return false;
  const Value* row = access.table.rows[position];
  for (std::uint32_t c = access.prefix; c < access.column_count; ++c) {
    registers[access.columns[c].reg] = access.columns[c].field.get(row);
  }
  return level.form == Level::Form::Scan || others_agree<Merges>(join, level, registers, proposer);
}

// Whether the candidate matches.
template <bool Merges = false, class Registers>
XLOG_INLINE bool take(const JoinView& join, const Level& level, const Registers& registers, std::uint64_t position) {
  if (!read_candidate<Merges>(join, level, registers, position)) return false;
  if (level.counts) registers[level.own] = 1;
  return run_steps(join, level, registers);
}

// The next position worth trying. It jumps over rows that only repeat this one.
template <class Registers>
XLOG_INLINE std::uint64_t advance(const JoinView& join, const Level& level, const Registers& registers, Range range) {
  if (!level.distinct) return range.begin + 1;
  const std::uint32_t proposer = level.form == Level::Form::Scan ? 0 : registers[level.state + 2];
  const AccessView& access = join.accesses[level.first_access + proposer];
  return gallop(range.begin + 1, range.end, [&](std::uint64_t row) { return read_alike(access, range.begin, row); });
}

}  // namespace xlog
