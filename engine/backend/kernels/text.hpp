// Tests on the bytes of symbols, inside a join.
#pragma once

#include <string_view>

#include "engine/backend/kernels/portable.hpp"
#include "planner/ir/arithmetic_power.hpp"
#include "planner/ir/expression.hpp"

namespace xlog {

// A text as two words: its address and its length. A number is the first alone.
struct TextValue {
  Value first = 0;
  Value length = 0;

  // NOLINTNEXTLINE(performance-no-int-to-ptr): registers are words.
  XLOG_INLINE const char* bytes() const { return reinterpret_cast<const char*>(first); }
};

XLOG_INLINE bool occurs_at(TextValue part, TextValue whole, Value place) {
  for (Value i = 0; i < part.length; ++i) {
    if (part.bytes()[i] != whole.bytes()[place + i]) return false;
  }
  return true;
}

// The symbols that a join may meet. Those that came after the ranks were made are compared by their bytes.
struct SymbolsView {
  const TextValue* texts = nullptr;
  const std::uint32_t* ranks = nullptr;
  Value ranked = 0;
  Value last = 0;  // A field of some other type of record may be taken for a symbol before the join rejects it.

  XLOG_INLINE TextValue text(Value symbol) const { return texts[least(symbol, last)]; }
};

XLOG_HD XLOG_OUT_OF_LINE inline bool bytes_before(TextValue a, TextValue b) {
  for (Value i = 0; i < least(a.length, b.length); ++i) {
    if (a.bytes()[i] != b.bytes()[i])
      return static_cast<std::uint8_t>(a.bytes()[i]) < static_cast<std::uint8_t>(b.bytes()[i]);
  }
  return a.length < b.length;
}

XLOG_INLINE bool symbol_before(const SymbolsView& symbols, Value a, Value b) {
  if (greatest(a, b) < symbols.ranked) return symbols.ranks[a] < symbols.ranks[b];
  return symbols.texts != nullptr && bytes_before(symbols.text(a), symbols.text(b));
}

// For each operator on texts but Op::Text.
XLOG_HD XLOG_OUT_OF_LINE inline TextValue apply_to_texts(Op op, TextValue a, TextValue b) {
  const Value count = least(b.first ^ sign_bit, a.length);
  if (op == Op::TextFrom) return {a.first + count, a.length - count};
  if (op == Op::TextPrefix) return {a.first, count};
  if (op == Op::TextLength) return {a.length ^ sign_bit};
  // Texts that are compared tend to share their start, so the last byte goes first.
  const bool may_equal = a.length == b.length && (a.length == 0 || a.bytes()[a.length - 1] == b.bytes()[a.length - 1]);
  bool holds = may_equal && occurs_at(a, b, 0);
  for (Value place = 0; op == Op::TextContains && !holds && place + a.length <= b.length; ++place)
    holds = occurs_at(a, b, place);
  return {sign_bit + (holds ? 1 : 0)};
}

}  // namespace xlog
