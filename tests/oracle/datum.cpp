// Making, ordering and printing the oracle's values.
#include "tests/oracle/datum.hpp"

#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <limits>

namespace oracle {
namespace {

std::vector<std::string> texts(const Row& row) {
  std::vector<std::string> result;
  for (const Datum& datum : row) result.push_back(datum.text());
  return result;
}

// In a record, a symbol that starts with a space needs quotes. The tests have no symbol that needs them otherwise.
std::vector<std::string> field_texts(const Row& fields) {
  std::vector<std::string> result = texts(fields);
  for (std::string& text : result) {
    if (text.starts_with(' ')) text.insert(0, 1, '"').push_back('"');
  }
  return result;
}

std::strong_ordering order_reals(double left, double right) {
  if (std::isnan(left) || std::isnan(right)) return std::isnan(left) <=> std::isnan(right);
  if (left == right) return std::strong_ordering::equal;
  return left < right ? std::strong_ordering::less : std::strong_ordering::greater;
}

}  // namespace

const std::vector<Constructor>& constructors() {
  static const std::vector<Constructor> all = {
      {Type::Pair, "nil", {}},
      {Type::Pair, "", {Type::Number, Type::Symbol}},
      {Type::List, "nil", {}},
      {Type::List, "", {Type::Number, Type::List}},
      {Type::Shape, "$Dot", {}},
      {Type::Shape, "$Line", {Type::Number}},
      {Type::Shape, "$Named", {Type::Symbol}},
      {Type::Shape, "$Pile", {Type::Pair, Type::Shape}},
  };
  return all;
}

std::string Constructor::spell(const std::vector<std::string>& arguments) const {
  if (arguments.empty()) return name;
  return name.empty() ? "[" + join(arguments, ", ") + "]" : name + "(" + join(arguments, ", ") + ")";
}

Datum Datum::integer(Type type, std::uint64_t bits) {
  Datum datum;
  datum.type_ = type;
  datum.bits_ = bits;
  return datum;
}

Datum Datum::real(double value) {
  if (value == 0) value = 0;  // Drops the sign of -0.0.
  if (std::isnan(value)) value = std::numeric_limits<double>::quiet_NaN();
  return integer(Type::Float, std::bit_cast<std::uint64_t>(value));
}

Datum Datum::symbol(std::string text) {
  Datum datum = integer(Type::Symbol, 0);
  datum.parts_ = std::make_shared<Parts>(Parts{std::move(text), {}});
  return datum;
}

Datum Datum::compound(std::size_t constructor, Row fields) {
  Datum datum = integer(constructors()[constructor].type, constructor);
  datum.parts_ = std::make_shared<Parts>(Parts{{}, std::move(fields)});
  return datum;
}

double Datum::as_real() const { return std::bit_cast<double>(bits_); }

std::string Datum::text() const {
  switch (type_) {
    case Type::None: return "?";
    case Type::Number: return std::to_string(as_number());
    case Type::Unsigned: return std::to_string(bits_);
    case Type::Float: {
      std::array<char, 32> digits{};
      return {digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), as_real()).ptr};
    }
    case Type::Symbol: return as_symbol();
    default: return constructors()[constructor()].spell(field_texts(fields()));
  }
}

std::size_t Datum::hash() const {
  return parts_ ? bits_ + std::hash<std::string>()(parts_->text) + RowHash()(parts_->fields) : bits_;
}

std::strong_ordering Datum::operator<=>(const Datum& other) const {
  if (type_ != other.type_) return type_ <=> other.type_;
  switch (type_) {
    case Type::Number: return as_number() <=> other.as_number();
    case Type::Float: return order_reals(as_real(), other.as_real());
    case Type::Symbol: return as_symbol() <=> other.as_symbol();
    default: return bits_ != other.bits_ || !parts_ ? bits_ <=> other.bits_ : fields() <=> other.fields();
  }
}

bool Datum::operator==(const Datum& other) const {
  return type_ == other.type_ && bits_ == other.bits_ && (parts_ == other.parts_ || std::is_eq(*this <=> other));
}

std::size_t RowHash::operator()(const Row& row) const {
  std::size_t hash = 0;
  for (const Datum& datum : row) hash = std::rotl((hash + datum.hash()) * 0x9e3779b97f4a7c15, 29);
  return hash;
}

std::string row_text(const Row& row) { return row.empty() ? "()" : join(texts(row), "\t"); }

std::string join(const std::vector<std::string>& parts, const std::string& separator) {
  std::string text;
  for (std::size_t i = 0; i < parts.size(); ++i) text.append(i == 0 ? "" : separator).append(parts[i]);
  return text;
}

}  // namespace oracle
