// Operators, functors and constraints, each in its plainest form.
#include "tests/oracle/functions.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <set>
#include <stdexcept>

namespace oracle {
namespace {

// Holds every number and unsigned, and every quotient of two.
using Wide = __int128;

Wide widen(const Datum& datum) { return datum.type() == Type::Number ? Wide{datum.as_number()} : Wide{datum.bits()}; }

[[noreturn]] void unknown(const std::string& name) { throw std::logic_error("the oracle does not know " + name); }

std::uint64_t unary_integer(const std::string& name, std::uint64_t a) {
  if (name == "-") return 0 - a;
  if (name == "bnot") return ~a;
  if (name == "lnot") return a == 0;
  unknown(name);
}

std::uint64_t binary_integer(const std::string& name, const Datum& left, const Datum& right) {
  const std::uint64_t a = left.bits();
  const std::uint64_t b = right.bits();
  if (name == "+") return a + b;
  if (name == "-") return a - b;
  if (name == "*") return a * b;
  if (name == "/") return static_cast<std::uint64_t>(widen(left) / widen(right));
  if (name == "%") return static_cast<std::uint64_t>(widen(left) % widen(right));
  if (name == "band") return a & b;
  if (name == "bor") return a | b;
  if (name == "bxor") return a ^ b;
  if (name == "bshl") return a << (b % 64);
  if (name == "bshr") return static_cast<std::uint64_t>(widen(left) >> (b % 64));
  if (name == "bshru") return a >> (b % 64);
  if (name == "land") return a != 0 && b != 0;
  if (name == "lor") return a != 0 || b != 0;
  if (name == "lxor") return (a != 0) != (b != 0);
  if (name != "^") unknown(name);
  std::uint64_t power = 1;
  for (std::uint64_t i = 0; i < b; ++i) power *= a;
  return power;
}

double real_function(const std::string& name, const Row& arguments) {
  const double a = arguments.front().as_real();
  const double b = arguments.back().as_real();
  if (name == "-") return arguments.size() == 1 ? -a : a - b;
  if (name == "+") return a + b;
  if (name == "*") return a * b;
  if (name == "/") return a / b;
  if (name == "abs") return std::abs(a);
  if (name == "sqrt") return std::sqrt(a);
  if (name == "floor") return std::floor(a);
  if (name == "ceil") return std::ceil(a);
  if (name == "round") return std::round(a);
  unknown(name);
}

// The symbols of the tests are ASCII wherever case matters.
std::string in_case(std::string text, bool upper) {
  for (char& c : text)
    c = static_cast<char>(upper ? std::toupper(static_cast<unsigned char>(c))
                                : std::tolower(static_cast<unsigned char>(c)));
  return text;
}

std::string trimmed(std::string text) {
  while (text.starts_with(' ')) text.erase(0, 1);
  while (text.ends_with(' ')) text.pop_back();
  return text;
}

// The separator is not empty.
std::vector<std::string> pieces(const std::string& text, const std::string& separator) {
  std::vector<std::string> all(1);
  for (const char c : text) {
    all.back() += c;
    if (!all.back().ends_with(separator)) continue;
    all.back().resize(all.back().size() - separator.size());
    all.emplace_back();
  }
  return all;
}

Datum symbol_function(const std::string& name, const Row& arguments) {
  if (name == "to_string") return Datum::symbol(arguments[0].text());
  const std::string& text = arguments[0].as_symbol();
  if (name == "cat") return Datum::symbol(text + arguments[1].as_symbol());
  if (name == "lower" || name == "upper") return Datum::symbol(in_case(text, name == "upper"));
  if (name == "trim") return Datum::symbol(trimmed(text));
  if (name == "replace") return Datum::symbol(join(pieces(text, arguments[1].as_symbol()), arguments[2].as_symbol()));
  if (name != "substr") unknown(name);
  return Datum::symbol(text.substr(std::min<std::size_t>(arguments[1].bits(), text.size()), arguments[2].bits()));
}

// Towards zero, and to the nearest number where there is none so large.
Datum truncate(double real) {
  if (std::isnan(real)) return Datum::number(0);
  const auto whole = static_cast<Wide>(std::clamp(real, -1e30, 1e30));
  return Datum::number(static_cast<std::int64_t>(std::clamp<Wide>(whole, INT64_MIN, INT64_MAX)));
}

Datum convert(Type type, const Datum& from) {
  if (type == Type::Float) return Datum::real(static_cast<double>(widen(from)));
  if (from.type() == Type::Symbol) return Datum::number(std::stoll(from.as_symbol()));
  if (from.type() == Type::Float) return truncate(from.as_real());
  return Datum::integer(type, from.bits());
}

}  // namespace

Datum compute(const std::string& name, Type result, const Row& arguments) {
  if (name == "min") return *std::min_element(arguments.begin(), arguments.end());
  if (name == "max") return *std::max_element(arguments.begin(), arguments.end());
  if (name == "strlen") return Datum::integer(result, arguments[0].as_symbol().size());
  if (name == "index_of") return Datum::integer(result, arguments[0].as_symbol().find(arguments[1].as_symbol()));
  if (name == "abs" && is_integer(result))
    return Datum::integer(result, static_cast<std::uint64_t>(std::max(widen(arguments[0]), -widen(arguments[0]))));
  if (result == Type::Symbol) return symbol_function(name, arguments);
  if (name.starts_with("to_")) return convert(result, arguments[0]);
  if (result == Type::Float) return Datum::real(real_function(name, arguments));
  if (arguments.size() == 1) return Datum::integer(result, unary_integer(name, arguments[0].bits()));
  if ((name == "/" || name == "%") && arguments[1].bits() == 0) return {};
  return Datum::integer(result, binary_integer(name, arguments[0], arguments[1]));
}

bool holds(const std::string& name, const Datum& left, const Datum& right) {
  if (name == "=") return left == right;
  if (name == "!=") return left != right;
  if (name.front() == '!') return !holds(name.substr(1), left, right);
  if (left.type() == Type::Float && std::isunordered(left.as_real(), right.as_real())) return false;
  if (name == "<") return left < right;
  if (name == "<=") return left <= right;
  if (name == ">") return left > right;
  if (name == ">=") return left >= right;
  const std::string& part = left.as_symbol();
  if (name == "contains") return right.as_symbol().find(part) != std::string::npos;
  if (name == "match") return right.as_symbol().starts_with(part.substr(0, part.size() - 2));
  unknown(name);
}

Row split(const Row& arguments) {
  std::set<Datum> distinct;
  for (const std::string& piece : pieces(arguments[0].as_symbol(), arguments[1].as_symbol()))
    distinct.insert(Datum::symbol(piece));
  return {distinct.begin(), distinct.end()};
}

Row range(const Row& arguments) {
  const std::int64_t from = arguments[0].as_number();
  const std::int64_t to = arguments[1].as_number();
  const std::int64_t towards = from <= to ? 1 : -1;
  const std::int64_t step = arguments.size() > 2 ? arguments[2].as_number() : towards;
  Row values;
  for (std::int64_t i = from; step > 0 ? i < to : i > to; i += step) values.push_back(Datum::number(i));
  return values;
}

}  // namespace oracle
