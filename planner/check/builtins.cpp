#include "planner/check/builtins.hpp"

#include <limits>

namespace xlog::check {

namespace {

constexpr std::size_t any_number = std::numeric_limits<std::size_t>::max();

constexpr Builtin builtin_table[] = {
    {"+", Op::Add, 2, 2, ordered_kinds},
    {"-", Op::Subtract, 2, 2, numeric_kinds},
    {"-", Op::Negate, 1, 1, only(Kind::Signed) | only(Kind::Float)},
    {"*", Op::Multiply, 2, 2, numeric_kinds},
    {"/", Op::Divide, 2, 2, numeric_kinds},
    {"%", Op::Modulo, 2, 2, integer_kinds},
    {"^", Op::Power, 2, 2, numeric_kinds},
    {"band", Op::BitAnd, 2, 2, integer_kinds},
    {"bor", Op::BitOr, 2, 2, integer_kinds},
    {"bxor", Op::BitXor, 2, 2, integer_kinds},
    {"bnot", Op::BitNot, 1, 1, integer_kinds},
    {"bshl", Op::ShiftLeft, 2, 2, integer_kinds},
    {"bshr", Op::ShiftRight, 2, 2, integer_kinds},
    {"bshru", Op::ShiftRightUnsigned, 2, 2, integer_kinds},
    {"land", Op::LogicalAnd, 2, 2, integer_kinds},
    {"lor", Op::LogicalOr, 2, 2, integer_kinds},
    {"lxor", Op::LogicalXor, 2, 2, integer_kinds},
    {"lnot", Op::LogicalNot, 1, 1, integer_kinds},
    {"abs", Op::Abs, 1, 1, numeric_kinds},
    {"sqrt", Op::SquareRoot, 1, 1, only(Kind::Float)},
    {"exp", Op::Exp, 1, 1, only(Kind::Float)},
    {"log", Op::Log, 1, 1, only(Kind::Float)},
    {"sin", Op::Sin, 1, 1, only(Kind::Float)},
    {"cos", Op::Cos, 1, 1, only(Kind::Float)},
    {"floor", Op::Floor, 1, 1, only(Kind::Float)},
    {"ceil", Op::Ceil, 1, 1, only(Kind::Float)},
    {"round", Op::Round, 1, 1, only(Kind::Float)},
    {"min", Op::Min, 2, any_number, all_kinds},
    {"max", Op::Max, 2, any_number, all_kinds},
    {"range", Op::Range, 2, 3, numeric_kinds},
    {"cat", Op::Concatenate, 0, any_number, only(Kind::Symbol), Kind::Symbol},
    {"strlen", Op::Length, 1, 1, only(Kind::Symbol), Kind::Signed},
    {"substr", Op::Substring, 3, 3, only(Kind::Symbol), Kind::Symbol},
    {"lower", Op::Lower, 1, 1, only(Kind::Symbol), Kind::Symbol},
    {"upper", Op::Upper, 1, 1, only(Kind::Symbol), Kind::Symbol},
    {"trim", Op::Trim, 1, 1, only(Kind::Symbol), Kind::Symbol},
    {"replace", Op::Replace, 3, 3, only(Kind::Symbol), Kind::Symbol},
    {"index_of", Op::IndexOf, 2, 2, only(Kind::Symbol), Kind::Signed},
    {"split", Op::Split, 2, 2, only(Kind::Symbol), Kind::Symbol},
    {"ord", Op::Reinterpret, 1, 1, all_kinds, Kind::Signed},
    {"to_number", Op::Convert, 1, 1, ordered_kinds, Kind::Signed},
    {"to_unsigned", Op::Convert, 1, 1, ordered_kinds, Kind::Unsigned},
    {"to_float", Op::Convert, 1, 1, ordered_kinds, Kind::Float},
    {"to_string", Op::Convert, 1, 1, ordered_kinds, Kind::Symbol},
    {"autoinc", Op::Counter, 0, 0, 0, Kind::Signed},
};

}  // namespace

std::span<const Builtin> builtins() { return builtin_table; }

checked::Function aggregate_function(std::string_view name) {
  using enum checked::Function;
  return name == "count"  ? Count
         : name == "sum"  ? Sum
         : name == "mean" ? Mean
         : name == "min"  ? Min
         : name == "max"  ? Max
                          : None;
}

checked::Function head_function(const syntax::Term& argument) {
  using enum checked::Function;
  if (argument.form != syntax::Form::Functor || argument.operands.size() != 1) return None;
  const checked::Function function = aggregate_function(argument.text);
  if (function == Count && argument.operands[0].form == syntax::Form::Distinct) return CountDistinct;
  return function;
}

}  // namespace xlog::check
