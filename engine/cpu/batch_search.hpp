// Searches an index for 64 bindings at once. Their keys are made by vector instructions, and they wait for memory
// together: first for the directory, then for the rows.
#pragma once

#include <array>
#include <bit>
#include <span>
#include <type_traits>

#include "engine/cpu/batch_intern.hpp"
#include "engine/cpu/operators.hpp"
#include "engine/cpu/worker.hpp"

namespace xlog::cpu {

// A range for each row of a batch. Nothing fills those that are not used.
class Ranges {
 public:
  XLOG_INLINE Range operator[](std::uint32_t row) const { return {begins_[row], ends_[row]}; }

  // Returns the row's bit, unless the range is empty.
  XLOG_INLINE Value set(std::uint32_t row, Range range) {
    begins_[row] = range.begin;
    ends_[row] = range.end;
    return static_cast<Value>(!range.empty()) << row;
  }

 private:
  std::array<std::uint64_t, Batch::rows> begins_;
  std::array<std::uint64_t, Batch::rows> ends_;
};

// As search(), but with no branch that the rows decide, so that the searches of several bindings overlap.
template <class Before>
XLOG_INLINE std::uint64_t bisect(Range range, const Before& before) {
  if (range.empty()) return range.begin;
  for (std::uint64_t size = range.size(); size > 1; size -= size / 2)
    range.begin += (size / 2) & (0 - static_cast<std::uint64_t>(before(range.begin + size / 2 - 1)));
  return range.begin + static_cast<std::uint64_t>(before(range.begin));
}

// The rows of the range whose `value` is from `first` to `last`. They are mostly few or all.
template <class ValueOf>
XLOG_INLINE Range rows_between(Range range, Value first, Value last, const ValueOf& value) {
  if (first != 0) range.begin = bisect(range, [&](std::uint64_t row) { return value(row) < first; });
  const auto within = [&](std::uint64_t row) { return value(row) <= last; };
  if (range.empty() || within(range.end - 1)) return range;
  if (!within(range.begin)) return {};
  return {range.begin, within(range.begin + 1) ? bisect({range.begin + 2, range.end}, within) : range.begin + 1};
}

// The same for the leading column of a whole table, which its directory can find.
XLOG_INLINE Range leading_between(const SortedView& table, Field field, Value first, Value last) {
  const auto start_of = [&](Value value) {
    if (value <= field.low) return std::uint64_t{0};
    return field.fits(value) ? table.lower_bound(field.bits_of(value)) : table.rows.count;
  };
  return {start_of(first), last == ~Value{0} ? table.rows.count : start_of(last + 1)};
}

// The buckets from each key to that key with all the `rest` of its bits set, which lie within the table's own keys.
// Returns the rows for which those are not empty.
XLOG_INLINE Value find_buckets(const SortedView& table, const std::array<Value, Batch::rows>& keys, Value rest,
                               Value alive, Ranges& ranges) {
  constexpr std::uint64_t cached_rows = 1 << 12;
  Value found = 0;
  if (table.directory == nullptr) {
    for_each_row(alive, [&](std::uint32_t i) { found |= ranges.set(i, {0, table.rows.count}); });
    return found;
  }
  const auto entry = [&](Value key) {
    return table.directory +
           least(greatest(key >> table.bucket_shift, table.first_bucket) - table.first_bucket, table.buckets - 1);
  };
  const bool is_large = table.rows.count > cached_rows;
  for_each_row(is_large ? alive : 0, [&](std::uint32_t i) { __builtin_prefetch(entry(keys[i])); });
  for_each_row(alive, [&](std::uint32_t i) { found |= ranges.set(i, {entry(keys[i])[0], entry(keys[i] | rest)[1]}); });
  for_each_row(is_large ? found : 0, [&](std::uint32_t i) { __builtin_prefetch(table.rows[ranges[i].begin]); });
  return found;
}

// Moves the start of each range to its first row whose word is at least its key. The searches take turns, so that each
// has its next row fetched while the others go on.
XLOG_INLINE void skip_lesser_rows(RowsView rows, std::uint32_t word, const std::array<Value, Batch::rows>& keys,
                                  Value alive, Ranges& ranges) {
  std::array<std::uint64_t, Batch::rows> sizes;
  std::array<std::uint64_t, Batch::rows> begins;
  std::array<std::uint8_t, Batch::rows> open;
  std::uint32_t count = 0;
  const auto go_on = [&](std::uint32_t i) {
    __builtin_prefetch(rows[begins[i] + (sizes[i] - 1) / 2] + word);
    open[count] = i;
    count += sizes[i] > 1 ? 1 : 0;
  };
  for_each_row(alive, [&](std::uint32_t i) {
    begins[i] = ranges[i].begin;
    sizes[i] = ranges[i].size();
    go_on(i);
  });
  while (count != 0) {
    for (const std::uint32_t i : std::span(open).first(std::exchange(count, 0))) {
      const std::uint64_t half = sizes[i] / 2;
      begins[i] += half & (0 - static_cast<std::uint64_t>(rows[begins[i] + half - 1][word] < keys[i]));
      sizes[i] -= half;
      go_on(i);
    }
  }
  for_each_row(alive, [&](std::uint32_t i) {
    ranges.set(i, {begins[i] + (rows[begins[i]][word] < keys[i] ? 1 : 0), ranges[i].end});
  });
}

// Those at the start of the range that are `within`. They are mostly few or all.
template <class Within>
XLOG_INLINE Range leading_rows(Range range, const Within& within) {
  if (range.empty() || !within(range.begin)) return {};
  if (range.size() == 1 || !within(range.begin + 1)) return {range.begin, range.begin + 1};
  return within(range.end - 1) ? range : Range{range.begin, gallop(range.begin + 2, range.end, within)};
}

// Narrows the ranges of the `alive` rows by the word of the prefix that its `columns` fill. Returns those that are
// left.
XLOG_INLINE Value search_word(const SortedView table, std::span<const Column> columns, const Batch& batch, Value alive,
                              Ranges& ranges) {
  std::array<Value, Batch::rows> keys;
  for (const Column& column : columns) {
    const Field field = column.field;
    const Value* values = &batch.at(column.reg, 0);
    if (&column == columns.data()) {
      for (std::uint32_t i = 0; i < Batch::rows; ++i) keys[i] = (values[i] - field.low) << field.shift;
    } else {
      for (std::uint32_t i = 0; i < Batch::rows; ++i) keys[i] |= (values[i] - field.low) << field.shift;
    }
    alive &= mask_where([&](std::size_t i) { return values[i] - field.low <= field.mask; });
  }
  const Field last = columns.back().field;
  const Value rest = low_bits(last.shift);
  if (last.word == 0) {
    const Value lowest = table.rows[0][0] & ~rest;
    const Value span = table.rows[table.rows.count - 1][0] - lowest;
    alive &= mask_where([&](std::size_t i) { return keys[i] - lowest <= span; });
    alive = find_buckets(table, keys, rest, alive, ranges);
    if (table.directory != nullptr && last.shift >= table.bucket_shift) return alive;
  }
  const auto word = [&](std::uint64_t row) { return table.rows[row][last.word]; };
  Value found = 0;
  // In a smaller table the turns cost more than the waits that they hide.
  constexpr std::uint64_t cached_words = 1 << 22;
  if (table.rows.count * table.rows.stride < cached_words || count_ones(alive) < 4) {
    for_each_row(alive, [&](std::uint32_t i) {
      found |= ranges.set(i, rows_between(ranges[i], keys[i], keys[i] | rest, word));
    });
    return found;
  }
  skip_lesser_rows(table.rows, last.word, keys, alive, ranges);
  for_each_row(alive, [&](std::uint32_t i) {
    const auto within = [&](std::uint64_t row) { return word(row) <= (keys[i] | rest); };
    found |= ranges.set(i, leading_rows(ranges[i], within));
  });
  return found;
}

// As candidates(), for the `alive` rows of the batch. Returns those that have any.
XLOG_CLONED inline Value search_batch(const AccessView& access, const Batch batch, Value alive, Ranges& ranges) {
  const RowsView rows = access.table.rows;
  if (rows.count == 0) return 0;
  for_each_row(access.prefix == 0 ? alive : 0, [&](std::uint32_t i) { ranges.set(i, {0, rows.count}); });
  for (std::uint32_t first = 0, end = 0; first < access.prefix && alive != 0; first = end) {
    while (end < access.prefix && access.columns[end].field.word == access.columns[first].field.word) ++end;
    alive = search_word(access.table, {access.columns + first, end - first}, batch, alive, ranges);
  }
  const Limits limits = access.limits;
  if (limits.lower == no_register && limits.upper == no_register) return alive;
  const Field field = access.columns[access.prefix].field;
  const auto value = [&](std::uint64_t row) { return field.get(rows[row]); };
  Value found = 0;
  for_each_row(alive, [&](std::uint32_t i) {
    const Value lower = limits.lower == no_register ? 0 : batch.at(limits.lower, i);
    const Value upper = limits.upper == no_register ? ~Value{0} : batch.at(limits.upper, i);
    if ((limits.strict_lower && lower == ~Value{0}) || (limits.strict_upper && upper == 0)) return;
    const Value first = lower + (limits.strict_lower ? 1 : 0);
    const Value last = upper - (limits.strict_upper ? 1 : 0);
    const Range range = access.prefix == 0 ? leading_between(access.table, field, first, last)
                                           : rows_between(ranges[i], first, last, value);
    found |=
        ranges.set(i, limits.reach == no_register ? range : rows_reaching(access, range, batch.at(limits.reach, i)));
  });
  return found;
}

// As open(), for the `alive` rows. It leaves each range in the level's state, and returns the rows that have one.
XLOG_INLINE Value open_batch(const JoinView& join, const Level& level, const Batch& batch, Value alive) {
  if (level.form == Level::Form::Bits) return alive;
  Ranges ranges;
  for (std::uint32_t a = 0; a < level.accesses && alive != 0; ++a) {
    alive = search_batch(join.accesses[level.first_access + a], batch, alive, ranges);
    for_each_row(alive, [&](std::uint32_t i) {
      const RowOf<Batch> row{batch, i};
      const Range range = ranges[i];
      if (level.form == Level::Form::Intersect) {
        row[level.state + 3 + 2 * a] = range.begin;
        row[level.state + 4 + 2 * a] = range.end;
        if (a > 0 && range.size() >= row[level.state + 1] - row[level.state]) return;
        row[level.state + 2] = a;
      }
      row[level.state] = range.begin;
      row[level.state + 1] = range.end;
    });
  }
  return alive;
}

// As postpone(), for the `opened` rows. Returns those that it takes.
XLOG_INLINE Value postpone_batch(const JoinView& join, const Level& level, const Batch& batch, Value opened) {
  const Postponing postponing = *join.postponing;
  Value taken = opened & mask_where([&](std::uint32_t i) { return postponing.wants(level, RowOf<Batch>{batch, i}); });
  std::uint64_t place = taken == 0 ? 0 : atomic_add(&join.sink.control->postponed, count_ones(taken));
  for_each_row(taken, [&](std::uint32_t i) {
    if (!postponing.put(place++, level, RowOf<Batch>{batch, i})) taken ^= Value{1} << i;
  });
  return taken;
}

// A lookup by key has one candidate. Where enough of the opened rows have just one, it is read into their own batch,
// which spares them the move to another. Returns those rows.
XLOG_INLINE Value bind_singles(const JoinView& join, const Level& level, const Batch& batch, Value opened) {
  if (level.form != Level::Form::Scan) return 0;
  const Value* begins = &batch.at(level.state, 0);
  const Value* ends = &batch.at(level.state + 1, 0);
  const Value singles = opened & mask_where([&](std::size_t i) { return begins[i] + 1 == ends[i]; });
  if (count_ones(singles) < Batch::rows / 2) return 0;
  const AccessView& access = join.accesses[level.first_access];
  const RowsView rows = access.table.rows;
  for (const Column column : std::span(access.columns + access.prefix, access.column_count - access.prefix)) {
    Value* values = &batch.at(column.reg, 0);
    for_each_row(singles, [&](std::uint32_t i) { values[i] = column.field.get(rows[begins[i]]); });
  }
  return singles;
}

// For MembersHeld and MembersLacking.
XLOG_INLINE Value ask_batch(const AccessView& access, const Step& step, const Batch& batch, Value alive) {
  Ranges ranges;
  const Value found = search_batch(access, batch, alive, ranges);
  const Value flip = step.action == Step::Action::MembersLacking ? ~Value{0} : 0;
  Value left = 0;
  for_each_row(alive, [&](std::uint32_t i) {
    const Value held = (found >> i & 1) != 0 ? access.table.rows[ranges[i].begin][1] : 0;
    batch.at(step.out, i) = batch.at(step.a, i) & (held ^ flip);
    batch.at(step.out + 1, i) = batch.at(step.a + 1, i);
    left |= static_cast<Value>(batch.at(step.out, i) != 0) << i;
  });
  return left;
}

// For the steps from Exists to LacksBit, but not Summarize.
XLOG_INLINE Value probe_batch(const AccessView& access, const Step& step, const Batch& batch, Value alive) {
  using Action = Step::Action;
  const bool counts = step.action == Action::Count;
  if (counts) std::fill_n(&batch.at(step.out, 0), Batch::rows, arithmetic::from_machine(step.kind, 0));
  Ranges ranges;
  Value found = search_batch(access, batch, alive, ranges);
  for_each_row(step.action >= Action::Count ? found : 0, [&](std::uint32_t i) {
    if (counts) {
      batch.at(step.out, i) = arithmetic::from_machine(step.kind, ranges[i].size());
    } else {
      found ^= (~access.table.rows[ranges[i].begin][1] >> (batch.at(step.b, i) % 64) & 1) << i;
    }
  });
  if (step.action == Action::Absent || step.action == Action::LacksBit) return alive & ~found;
  return counts && step.comparison == Comparison::LessEqual ? alive : found;
}

XLOG_INLINE Value compare_registers(Comparison comparison, const Value* a, const Value* b) {
  if (comparison == Comparison::Less) return mask_where([&](std::size_t i) { return a[i] < b[i]; });
  if (comparison == Comparison::LessEqual) return ~mask_where([&](std::size_t i) { return b[i] < a[i]; });
  const Value equal = mask_where([&](std::size_t i) { return a[i] == b[i]; });
  return comparison == Comparison::Equal ? equal : ~equal;
}

// False for an operator that is not among the common ones.
XLOG_INLINE bool apply_to_floats(const Step& step, const Batch& batch, Value alive) {
  if (step.action != Step::Action::Apply || step.kind != Kind::Float) return false;
  const auto each = [&](auto op) {
    for_each_row(alive, [&](std::uint32_t i) {
      const Value a = batch.at(step.a, i);
      batch.at(step.out, i) = op() == Op::Convert
                                  ? arithmetic::convert(Kind::Float, step.operand_kind, a)
                                  : from_float(arithmetic::on_floats(op(), to_float(a), to_float(batch.at(step.b, i))));
    });
    return true;
  };
  switch (step.op) {
    case Op::Add: return each(std::integral_constant<Op, Op::Add>());
    case Op::Subtract: return each(std::integral_constant<Op, Op::Subtract>());
    case Op::Multiply: return each(std::integral_constant<Op, Op::Multiply>());
    case Op::Divide: return each(std::integral_constant<Op, Op::Divide>());
    case Op::Convert: return each(std::integral_constant<Op, Op::Convert>());
    default: return false;
  }
}

// Vector instructions divide only floats, which hold integers below 2^52 exactly. The rounded quotient is at most one
// too large. False if an operand is negative or larger, or a divisor is zero.
XLOG_INLINE bool divide_as_floats(const Step& step, const Batch& batch) {
  constexpr double unit_place = 0x1p52;
  constexpr auto exponent = std::bit_cast<Value>(unit_place);
  const Value bias = step.kind == Kind::Signed ? sign_bit : 0;
  const Value* a = &batch.at(step.a, 0);
  const Value* b = &batch.at(step.b, 0);
  Value all = 0;
  for (std::size_t i = 0; i < Batch::rows; ++i) all |= (a[i] ^ bias) | (b[i] ^ bias) | ((b[i] ^ bias) - 1);
  if (all >> 52 != 0) return false;
  const auto as_float = [&](Value value) { return std::bit_cast<double>(value | exponent) - unit_place; };
  const Value takes_rest = step.op == Op::Modulo ? ~Value{0} : 0;
  fill_register(batch, step.out, [&](std::size_t i) {
    const Value divisor = b[i] ^ bias;
    const Value rounded = std::bit_cast<Value>(as_float(a[i] ^ bias) / as_float(divisor) + unit_place) - exponent;
    const Value rest = (a[i] ^ bias) - rounded * divisor;
    const Value over = rest >> 63;
    return (((rest + (divisor & (0 - over))) & takes_rest) | ((rounded - over) & ~takes_rest)) ^ bias;
  });
  return true;
}

// False if the step must go row by row.
XLOG_INLINE bool apply_at_once(const Step& step, const Batch& batch, Value alive) {
  if (step.action == Step::Action::Apply && step.kind != Kind::Float &&
      (step.op == Op::Divide || step.op == Op::Modulo))
    return divide_as_floats(step, batch);
  if (step.action == Step::Action::Apply && step.op == Op::Convert && step.kind < Kind::Float &&
      step.operand_kind < Kind::Float) {
    const Value flip = arithmetic::convert(step.kind, step.operand_kind, 0);
    fill_register(batch, step.out, [&](std::size_t i) { return batch.at(step.a, i) ^ flip; });
    return true;
  }
  return apply_to_integers(step, batch) || apply_to_floats(step, batch, alive);
}

// Those of the `alive` rows that pass the level's steps. The other rows may hold anything.
XLOG_INLINE Value filter_batch(const JoinView& join, const Level& level, const Batch& batch, Value alive) {
  using Action = Step::Action;
  for (std::uint32_t s = level.first_step; s < level.first_step + level.steps && alive != 0; ++s) {
    const Step step = join.steps[s];
    if (step.action == Action::Compare) {
      alive &= compare_registers(step.comparison, &batch.at(step.a, 0), &batch.at(step.b, 0));
    } else if (step.action == Action::Apply && step.op == Op::Differs) {
      fill_register(batch, step.out,
                    [&](std::uint32_t i) { return from_signed(batch.at(step.a, i) != batch.at(step.b, i) ? 1 : 0); });
    } else if (step.action == Action::Apply && step.op == Op::LogicalOr) {
      apply_to_batch<Op::LogicalOr>(step, batch);
    } else if (step.action == Action::Decode) {
      const Value* values = join.domains[step.b].data;
      for_each_row(alive, [&](std::uint32_t i) { batch.at(step.out, i) = values[batch.at(step.a, i)]; });
    } else if (step.action >= Action::Exists && step.action <= Action::LacksBit && step.action != Action::Summarize) {
      alive = probe_batch(join.accesses[step.a], step, batch, alive);
    } else if (step.action == Action::MembersHeld || step.action == Action::MembersLacking) {
      alive = ask_batch(join.accesses[step.b], step, batch, alive);
    } else if (step.action == Action::CountMembers) {
      fill_register(batch, step.out, [&](std::uint32_t i) { return count_ones(batch.at(step.a, i)); });
    } else if (step.action == Action::Make) {
      alive = intern_batch(join, step, batch, alive);
    } else if (!apply_at_once(step, batch, alive)) {
      for_each_row(alive, [&](std::uint32_t i) {
        if (!run_step(join, step, RowOf<Batch>{batch, i})) alive &= ~(Value{1} << i);
      });
    }
  }
  return alive;
}

}  // namespace xlog::cpu
