// The methods of intersection for a level of the general join. A range that many bindings share, such as the neighbours
// of an outer variable, is put into a bit set, and the other ranges stream past that. The rest is merged by galloping.
#pragma once

#include <array>
#include <bit>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "engine/backend/kernels/join.hpp"
#include "engine/cpu/simd.hpp"

namespace xlog::cpu {

// The values that one access has in a range: a bit for each, or for its hash where they are spread too widely for that.
class ValueFilter {
 public:
  ValueFilter(const AccessView& access, Range range)
      : rows_(access.table.rows), field_(access.columns[access.prefix].field) {
    constexpr std::uint64_t hashed_bits_per_row = 32;
    constexpr std::uint64_t most_exact_bits_per_row = 1 << 13;
    low_ = value_at(range.begin);
    const Value span = value_at(range.end - 1) - low_;
    is_exact_ = span / most_exact_bits_per_row < range.size() && span < (1 << 24);
    last_ = is_exact_ ? span + 1 : std::bit_ceil(hashed_bits_per_row * range.size()) - 1;
    bits_.resize(last_ / 64 + 1);
    for (std::uint64_t row = range.begin; row < range.end; ++row) {
      const Value bit = bit_of(value_at(row));
      bits_[bit / 64] |= Value{1} << (bit % 64);
    }
  }

  bool is_exact() const { return is_exact_; }

  // Without an exact set, a value that passes may still be absent.
  XLOG_INLINE bool passes(Value value) const {
    const Value bit = bit_of(value);
    return (bits_[bit / 64] >> (bit % 64) & 1) != 0;
  }

  // Writes the values of some rows of another access that may be among its own, and returns how many those are.
  XLOG_INLINE std::size_t sift(const AccessView& other, Range range, Value* out) const {
    const RowsView rows = other.table.rows;
    const Field field = other.columns[other.prefix].field;
    if (is_exact_ && rows.stride == 1)
      return simd::sift_rows({rows[range.begin], range.size()}, field, bits_.data(), low_, last_, out);
    std::size_t count = 0;
    for (std::uint64_t row = range.begin; row < range.end; ++row)
      count += passes(out[count] = field.get(rows[row])) ? 1 : 0;
    return count;
  }

 private:
  Value value_at(std::uint64_t row) const { return field_.get(rows_[row]); }

  // The last bit of an exact set is never set, and stands for all values outside it.
  XLOG_INLINE Value bit_of(Value value) const {
    return is_exact_ ? least(value - low_, last_) : (value * 0x9e3779b97f4a7c15 >> 24) & last_;
  }

  RowsView rows_;
  Field field_;
  Value low_ = 0;
  Value last_ = 0;
  bool is_exact_ = false;
  std::vector<Value> bits_;
};

// For one level and one worker.
class Intersection {
 public:
  Intersection(const JoinView& join, const Level& level, std::uint64_t least_filtered)
      : join_(join), level_(level), least_filtered_(least_filtered), seen_(level.accesses) {}

  // Visits the values on which all accesses agree, some at a time, from a whole range that the level has opened. False,
  // with nothing done, where searching suits the ranges better. `goes_on` is told of the work, and may end it.
  template <class Registers, class Visit, class GoesOn>
  XLOG_INLINE bool stream(const Registers& registers, Range proposed, const Visit& visit, const GoesOn& goes_on) {
    const auto range_of = [&](std::uint32_t a) {
      return Range{registers[level_.state + 3 + 2 * a], registers[level_.state + 4 + 2 * a]};
    };
    if (proposed.size() < least_filtered_ / 8 || proposed.size() != range_of(registers[level_.state + 2]).size())
      return false;
    std::uint32_t streamed = level_.accesses;  // The shortest that has no filter.
    std::uint32_t filtered = level_.accesses;  // The shortest of the others that has one.
    const auto keep_shorter = [&](std::uint32_t& best, std::uint32_t a) {
      if (best == level_.accesses || range_of(a).size() < range_of(best).size()) best = a;
    };
    for (std::uint32_t a = 0; a < level_.accesses; ++a)
      keep_shorter(note_use(a, range_of(a), proposed.size()) ? filtered : streamed, a);
    if (filtered == level_.accesses || streamed == level_.accesses ||
        range_of(streamed).size() > streamed_per_search * proposed.size())
      return false;

    const ValueFilter& filter = *seen_[filtered].filter;
    const bool is_decided = level_.accesses == 2 && filter.is_exact();
    std::optional<Value> previous;
    for (Range rest = range_of(streamed); !rest.empty();) {
      const Range part{rest.begin, least<std::uint64_t>(rest.begin + part_rows, rest.end)};
      if (!goes_on(part.size() / 4 + 1)) break;
      rest.begin = part.end;
      std::size_t count = filter.sift(access(streamed), part, kept_.data());
      for (const Value value : std::span(kept_).first(is_decided && !level_.distinct ? 0 : std::exchange(count, 0))) {
        bool agree = std::exchange(previous, value) != value;
        for (std::uint32_t a = 0; !is_decided && agree && a < level_.accesses; ++a)
          agree = a == streamed || holds(a, registers, value);
        if (agree) kept_[count++] = value;
      }
      visit(std::span(kept_).first(count));
    }
    return true;
  }

 private:
  // A search takes as long as so many rows take to pass a filter.
  static constexpr std::uint64_t streamed_per_search = 32;
  static constexpr std::size_t part_rows = 256;

  struct Seen {
    Range range;
    std::uint64_t searches = 0;  // That a filter of it would have spared.
    std::optional<ValueFilter> filter;
  };

  const AccessView& access(std::uint32_t a) const { return join_.accesses[level_.first_access + a]; }

  template <class Registers>
  XLOG_INLINE bool holds(std::uint32_t a, const Registers& registers, Value value) const {
    const std::optional<ValueFilter>& filter = seen_[a].filter;
    if (filter && !filter->passes(value)) return false;
    return (filter && filter->is_exact()) || holds_next<true>(join_, level_, registers, a, value);
  }

  // Whether the range has a filter. It gets one once the searches in it have cost as much as that will.
  XLOG_INLINE bool note_use(std::uint32_t a, Range range, std::uint64_t searches) {
    Seen& seen = seen_[a];
    if (range.begin != seen.range.begin || range.end != seen.range.end) {
      seen = {range};
      return false;
    }
    if (seen.filter) return true;
    seen.searches += searches;
    if (seen.searches < least_filtered_ + range.size() / 4) return false;
    seen.filter.emplace(access(a), range);
    return true;
  }

  const JoinView& join_;
  const Level& level_;
  std::uint64_t least_filtered_;
  std::vector<Seen> seen_;  // By access.
  std::array<Value, part_rows> kept_;
};

}  // namespace xlog::cpu
