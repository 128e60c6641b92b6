#include "engine/operators/functor/calculator.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "engine/base/wording.hpp"
#include "engine/operators/functor/leading_number.hpp"
#include "engine/operators/functor/strings.hpp"
#include "planner/ir/arithmetic.hpp"

namespace xlog::host {
namespace {

void keep_least(std::string& kept, std::string message) {
  if (!message.empty() && (kept.empty() || message < kept)) kept = std::move(message);
}

std::string excerpt(std::string_view text) {
  constexpr std::size_t longest = 80;
  return fmt::format("\"{}{}\"", text.substr(0, longest), text.size() > longest ? "..." : "");
}

bool makes_text(const Expression& expression) {
  return needs_host(expression.op) && expression.op != Op::Call && expression.kind == Kind::Symbol;
}

// The records of a pattern are compared, and never made.
bool pattern_only_reads(const Expression& pattern) {
  if (pattern.op == Op::Pack) return std::ranges::all_of(pattern.operands, pattern_only_reads);
  return pattern.op == Op::Any || Calculator::value_only_reads(pattern);
}

bool operands_only_read(const Expression& call) {
  if (call.op == Op::Fits) return std::ranges::all_of(call.operands, pattern_only_reads);
  if (call.op == Op::Pack || call.op == Op::Counter || call.op == Op::Call) return false;
  return std::ranges::all_of(call.operands, [&](const Expression& operand) {
    return needs_host(call.op) ? Calculator::text_only_reads(operand) : Calculator::value_only_reads(operand);
  });
}

}  // namespace

void Complaints::merge(Complaints other) {
  keep_least(error, std::move(other.error));
  keep_least(bad_substring, std::move(other.bad_substring));
  bad_patterns.merge(other.bad_patterns);
}

bool Calculator::value_only_reads(const Expression& expression) {
  return !makes_text(expression) && operands_only_read(expression);
}

bool Calculator::text_only_reads(const Expression& expression) { return operands_only_read(expression); }

Value Calculator::fail(std::string message) {
  if (has_value_) keep_least(complaints.error, std::move(message));
  has_value_ = false;
  return 0;
}

Value Calculator::value(const Expression& expression) {
  std::string buffer;
  if (makes_text(expression)) return services_.dictionary.symbols.intern(text(expression, buffer));
  const std::vector<Expression>& operands = expression.operands;
  switch (expression.op) {
    case Op::Variable: return rows_.columns[expression.value][row_];
    case Op::Constant: return expression.value;
    case Op::Length: return from_signed(static_cast<std::int64_t>(text(operands[0], buffer).size()));
    case Op::FromString: return from_string(expression);
    case Op::Contains:
    case Op::Match: return search(expression);
    case Op::IndexOf: return index_of(expression);
    case Op::MinRecord:
    case Op::MaxRecord: {
      const Value left = value(operands[0]);
      return better_record(expression, left, value(operands[1]));
    }
    case Op::Fits: return from_signed(fits(operands[0], operands[1]) ? 1 : 0);
    case Op::Pack: return pack(expression);
    case Op::Counter: return arithmetic::convert(expression.kind, Kind::Signed, from_signed(services_.counter++));
    case Op::Call: return call_functor(expression);
    default: break;
  }
  const Value first = value(operands[0]);
  return apply(expression.op, expression.kind, operands[0].kind, first, operands.size() > 1 ? value(operands[1]) : 0);
}

Value Calculator::symbol(const Expression& expression) {
  const Value id = value(expression);
  if (id < services_.dictionary.symbols.size()) return id;
  return fail(fmt::format("the number {} was cast to a symbol, but no symbol has that number", id));
}

std::string_view Calculator::text(const Expression& expression, std::string& buffer) {
  if (makes_text(expression)) {
    append_text(expression, buffer);
    return buffer;
  }
  const Value id = symbol(expression);
  return has_value_ ? services_.dictionary.symbols.text(id) : "";
}

void Calculator::append(std::string_view text, std::string& out) const {
  services_.budget.charge_growth(out, text.size(), "symbols");
  out += text;
}

void Calculator::append_text(const Expression& expression, std::string& out) {
  const std::vector<Expression>& operands = expression.operands;
  std::string first;
  std::string second;
  switch (expression.op) {
    case Op::Concatenate:
      for (const Expression& operand : operands) append_text(operand, out);
      break;
    case Op::Substring: append_substring(expression, out); break;
    case Op::Lower: append(in_case(Case::Lower, text(operands[0], first)), out); break;
    case Op::Upper: append(in_case(Case::Upper, text(operands[0], first)), out); break;
    case Op::Trim: append(trim(text(operands[0], first), " \t\n\v\f\r"), out); break;
    case Op::Replace: append_replaced(expression, out); break;
    case Op::ToString: append_number(operands[0], out); break;
    case Op::MinSymbol:
    case Op::MaxSymbol: {
      const std::string_view left = text(operands[0], first);
      const std::string_view right = text(operands[1], second);
      append((left < right) == (expression.op == Op::MinSymbol) ? left : right, out);
      break;
    }
    default: append(text(expression, first), out);
  }
}

// A negative length takes the rest of the string.
void Calculator::append_substring(const Expression& call, std::string& out) {
  std::string buffer;
  const std::string_view whole = text(call.operands[0], buffer);
  const std::uint64_t start = arithmetic::to_machine(call.operands[1].kind, value(call.operands[1]));
  const std::uint64_t length = arithmetic::to_machine(call.operands[2].kind, value(call.operands[2]));
  if (start <= whole.size()) {
    append(whole.substr(start, length), out);
  } else {
    keep_least(complaints.bad_substring, fmt::format("substr starts at {}, outside {}, and gives the empty string",
                                                     static_cast<std::int64_t>(start), excerpt(whole)));
  }
}

void Calculator::append_replaced(const Expression& call, std::string& out) {
  std::array<std::string, 3> buffers;
  const std::string_view whole = text(call.operands[0], buffers[0]);
  const std::string_view old = text(call.operands[1], buffers[1]);
  const std::string_view replacement = text(call.operands[2], buffers[2]);
  if (old.empty()) return append(whole, out);
  bool is_first = true;
  for_each_piece(whole, old, [&](std::string_view piece) {
    if (!std::exchange(is_first, false)) append(replacement, out);
    append(piece, out);
  });
}

// A float gets six decimals, as in Soufflé.
void Calculator::append_number(const Expression& number, std::string& out) {
  switch (number.kind) {
    case Kind::Symbol: append_text(number, out); break;
    case Kind::Float: out += fmt::format("{:.6f}", to_float(value(number))); break;
    case Kind::Signed: out += std::to_string(to_signed(value(number))); break;
    default: out += std::to_string(value(number));
  }
}

Value Calculator::from_string(const Expression& call) {
  std::string buffer;
  const std::string_view digits = text(call.operands[0], buffer);
  if (const auto number = leading_number(call.kind, digits, services_.schema.word_size)) return *number;
  const char* name = call.kind == Kind::Signed ? "number" : call.kind == Kind::Unsigned ? "unsigned" : "float";
  return fail(fmt::format("to_{0} cannot read {1} as a value of type {0}; rule such strings out with match", name,
                          excerpt(digits)));
}

Value Calculator::search(const Expression& call) {
  std::string first;
  std::string second;
  const std::string_view wanted = text(call.operands[0], first);
  const std::string_view subject = text(call.operands[1], second);
  if (call.op == Op::Contains) return from_signed(subject.find(wanted) != std::string_view::npos ? 1 : 0);

  const Pattern& pattern = matcher_.pattern(wanted);
  if (!pattern.code) {
    complaints.bad_patterns.insert(
        fmt::format("bad regular expression {}: {}; both match and !match fail on it", excerpt(wanted), pattern.fault));
    has_value_ = false;
    return 0;
  }
  if (const std::optional<bool> matches = matcher_.matches(pattern, subject)) return from_signed(*matches ? 1 : 0);
  return fail(fmt::format("the regular expression {} takes too many steps on {}; simplify its nested repeats",
                          excerpt(wanted), excerpt(subject)));
}

Value Calculator::index_of(const Expression& call) {
  std::string first;
  std::string second;
  const std::string_view whole = text(call.operands[0], first);
  const std::size_t place = whole.find(text(call.operands[1], second));
  return from_signed(place == std::string_view::npos ? -1 : static_cast<std::int64_t>(place));
}

Value Calculator::better_record(const Expression& call, Value left, Value right) const {
  const bool is_less = compare_values(services_.schema, services_.dictionary, call.value, left, right) < 0;
  return is_less == (call.op == Op::MinRecord) ? left : right;
}

bool Calculator::fits(const Expression& left, const Expression& right) {
  if (left.op == Op::Any || right.op == Op::Any) return true;
  if (left.op != Op::Pack) return fits(value(left), right);
  if (right.op != Op::Pack) return fits(value(right), left);
  return std::ranges::equal(left.operands, right.operands,
                            [&](const Expression& a, const Expression& b) { return fits(a, b); });
}

bool Calculator::fits(Value whole, const Expression& pattern) {
  if (pattern.op != Op::Pack) return pattern.op == Op::Any || value(pattern) == whole;
  const RecordTable& records = services_.dictionary.records;
  if (!records.contains(whole) || records.fields(whole).size() != pattern.operands.size()) return false;
  // A field of the pattern may make a record, which moves the fields of all.
  for (std::size_t i = 0; i < pattern.operands.size(); ++i) {
    if (!fits(records.fields(whole)[i], pattern.operands[i])) return false;
  }
  return true;
}

Value Calculator::pack(const Expression& call) {
  const std::size_t start = fields_.size();
  for (const Expression& operand : call.operands) {
    const Value field = value(operand);
    fields_.push_back(field);
  }
  const Value id = services_.dictionary.records.intern(std::span(fields_).subspan(start));
  fields_.resize(start);
  return id;
}

Value Calculator::fold(const Expression& aggregate, Value so_far, Value next) {
  if (aggregate.op == Op::MinRecord || aggregate.op == Op::MaxRecord) return better_record(aggregate, so_far, next);
  return call_functor(
      {Op::Call,
       aggregate.kind,
       aggregate.value,
       {Expression::constant(so_far, aggregate.kind), Expression::constant(next, aggregate.operands[1].kind)}});
}

Value Calculator::call_functor(const Expression& call) {
  std::vector<Value> arguments;
  arguments.reserve(call.operands.size());
  for (const Expression& operand : call.operands) {
    arguments.push_back(operand.kind == Kind::Symbol ? symbol(operand) : value(operand));
  }
  return has_value_ ? services_.functors.call(call.value, arguments) : 0;
}

}  // namespace xlog::host
