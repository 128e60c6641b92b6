// Typed expressions over a rule's variables.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "planner/ir/value.hpp"

namespace xlog {

using VariableId = std::uint32_t;

enum class Op : std::uint8_t {
  Variable,  // `value` is its VariableId.
  Constant,

  // These take one or two operands and run on every backend.
  Add,
  Subtract,
  Multiply,
  Divide,
  Modulo,
  Power,
  Negate,
  Abs,
  SquareRoot,  // From here to Round, the operand is a float.
  Exp,
  Log,
  Sin,
  Cos,
  Floor,
  Ceil,
  Round,
  Min,  // Of numbers. So is Max.
  Max,
  BitAnd,
  BitOr,
  BitXor,
  BitNot,
  ShiftLeft,
  ShiftRight,
  ShiftRightUnsigned,
  LogicalAnd,
  LogicalOr,
  LogicalXor,
  LogicalNot,
  // Of integers. They stop at the ends of the type, so they keep their direction where the others would wrap around.
  SaturatingAdd,
  SaturatingSubtract,
  SaturatingMultiply,
  Differs,        // The number 1 where two values of one kind differ, else 0.
  Convert,        // to_number, to_unsigned and to_float of a number.
  Reinterpret,    // The operand's machine bits or id, read as another kind: `as` and `ord`.
  Reinterpret32,  // The same between a float and an integer, in a 32-bit word.
  Wrap32,         // What a 32-bit word keeps of a number.
  Rank,           // A symbol's place in byte order, as an unsigned. Ranks change when symbols are added.
  Decode,         // The value behind a dense id. `value` is the domain. Only planner/plan/domains makes it.
  // The inverse, by the Comparison that is its second operand. Equal: the value's id, or no value. Less and LessEqual:
  // how many of the domain's values compare so with it. Only the planning of a join makes this and the next.
  Encode,
  Summary,  // An aggregate over a range of an index. `value` is among its query's summaries.
  // A join gives these ids itself, in no fixed order, so they stand only where the program cannot see an id.
  MakeRecord,
  MakeSymbol,  // Of texts and of integers, one after another.

  Less,  // The number 1 or 0. Only a checked rule has it, for a negated comparison of floats. So with LessEqual.
  LessEqual,

  // Tests on strings run on every backend too. They work on texts, which are stretches of a symbol's bytes and have no
  // id.
  Text,        // Of a symbol.
  TextFrom,    // From that place on. Empty if the place is outside the text.
  TextPrefix,  // At most that many bytes. All, if the number is negative.
  TextLength,
  TextContains,  // The number 1 if the first text occurs in the second, else 0.
  TextEquals,    // Likewise.

  // These need the host: its strings, its records or its libraries.
  Concatenate,
  Length,
  Substring,
  Lower,
  Upper,
  Trim,
  Replace,
  IndexOf,
  MinSymbol,
  MaxSymbol,
  MinRecord,  // By content. `value` is the records' type. So with MaxRecord.
  MaxRecord,
  ToString,
  FromString,  // to_number, to_unsigned and to_float of a symbol.
  Contains,    // The number 1 or 0.
  Match,       // The number 1 or 0, or no value where the pattern is bad.
  Pack,        // The record of the operands.
  Fits,        // The number 1 if the operands are equal wherever neither has an Any, else 0.
  Any,         // A `_` in a record of Fits.
  Range,       // Any number of values. So has Split.
  Split,
  Counter,  // autoinc
  Call,     // `value` indexes the program's functors.
  Fold,     // A user-defined aggregate, whose functor is `value`: see planner/rewrite/user_aggregates.cpp.
};

constexpr bool is_text_op(Op op) { return op >= Op::Text && op <= Op::TextEquals; }
constexpr bool is_generator(Op op) { return op == Op::Range || op == Op::Split; }
constexpr bool makes_id(Op op) { return op == Op::MakeRecord || op == Op::MakeSymbol; }
constexpr bool needs_host(Op op) { return op >= Op::Concatenate; }

struct Expression {
  Op op = Op::Constant;
  Kind kind = Kind::Signed;  // Of the result.
  Value value = 0;
  std::vector<Expression> operands;

  static Expression variable(VariableId id, Kind kind) { return {Op::Variable, kind, id, {}}; }
  static Expression constant(Value value, Kind kind) { return {Op::Constant, kind, value, {}}; }
  bool is_variable() const { return op == Op::Variable; }
  bool is_constant() const { return op == Op::Constant; }
  bool operator==(const Expression&) const = default;

  // Calls `visit` with the id of each variable, once for each occurrence.
  template <class Visit>
  void for_each_variable(const Visit& visit) const {
    if (is_variable()) visit(static_cast<VariableId>(value));
    for (const Expression& operand : operands) operand.for_each_variable(visit);
  }
};

enum class Comparison : std::uint8_t { Equal, NotEqual, Less, LessEqual };

// Compares encoded values. An equality with a lone variable on one side may bind that variable.
struct Condition {
  Comparison comparison = Comparison::Equal;
  Expression left;
  Expression right;
  // The planning of a join sets these.
  bool never_wraps = false;   // Its sums are far from overflow, so terms may change sides.
  bool factors_move = false;  // So may factors, which are positive.
  bool comes_last = false;    // It makes an id that only the head needs, so it waits for a whole binding.

  bool operator==(const Condition&) const = default;
};

template <class Visit>
void for_each_variable(const Condition& condition, const Visit& visit) {
  condition.left.for_each_variable(visit);
  condition.right.for_each_variable(visit);
}

}  // namespace xlog
