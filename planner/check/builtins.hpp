// The built-in functors and operators, with the types that each takes.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "parser/syntax.hpp"
#include "planner/check/checked.hpp"

namespace xlog::check {

using Kinds = std::uint8_t;  // A set, with one bit for each Kind.

constexpr Kinds only(Kind kind) { return 1U << static_cast<unsigned>(kind); }
inline constexpr Kinds integer_kinds = only(Kind::Signed) | only(Kind::Unsigned);
inline constexpr Kinds numeric_kinds = integer_kinds | only(Kind::Float);
inline constexpr Kinds ordered_kinds = numeric_kinds | only(Kind::Symbol);
inline constexpr Kinds all_kinds = ordered_kinds | only(Kind::Record);

struct Builtin {
  std::string_view name;
  Op op;  // On numbers. Symbols may need another.
  std::size_t least_operands;
  std::size_t most_operands;
  Kinds operands;
  std::optional<Kind> result;  // Where there is none, the operands and the result all have one type.

  Kinds operand(std::size_t index) const { return op == Op::Substring && index > 0 ? only(Kind::Signed) : operands; }
};

std::span<const Builtin> builtins();

// The function that `count`, `sum`, `mean`, `min` or `max` names.
checked::Function aggregate_function(std::string_view name);
// For an argument of a head: None, unless it is an aggregate such as `sum(e)` or `count(distinct v)`.
checked::Function head_function(const syntax::Term& argument);

}  // namespace xlog::check
