#include "planner/check/constants.hpp"

#include <charconv>

namespace xlog::check {

using syntax::Form;

namespace {

int base_of(std::string_view digits) { return digits.starts_with("0x") ? 16 : digits.starts_with("0b") ? 2 : 10; }

std::optional<std::uint64_t> magnitude_of(std::string_view digits) {
  const int base = base_of(digits);
  std::uint64_t magnitude = 0;
  const auto result =
      std::from_chars(digits.data() + (base == 10 ? 0 : 2), digits.data() + digits.size(), magnitude, base);
  return result.ec == std::errc{} ? std::optional(magnitude) : std::nullopt;
}

template <class Float>
std::optional<Value> float_value(const syntax::Term& term) {
  Float number = 0;
  if (base_of(term.text) != 10) {
    const std::optional<std::uint64_t> magnitude = magnitude_of(term.text);
    if (!magnitude) return std::nullopt;
    number = static_cast<Float>(*magnitude);
  } else if (std::from_chars(term.text.data(), term.text.data() + term.text.size(), number).ec != std::errc{}) {
    return std::nullopt;
  }
  return from_float(term.negative ? -number : number);
}

}  // namespace

std::optional<Value> number_value(const syntax::Term& number, Kind kind, int word_size) {
  if (kind == Kind::Float) return word_size == 32 ? float_value<float>(number) : float_value<double>(number);
  const std::optional<std::uint64_t> magnitude = magnitude_of(number.text);
  const std::uint64_t half = std::uint64_t{1} << (word_size - 1);
  if (kind == Kind::Unsigned) return magnitude <= (number.negative ? 0 : 2 * half - 1) ? magnitude : std::nullopt;
  if (!magnitude || *magnitude > (number.negative ? half : half - 1)) return std::nullopt;
  return from_signed(static_cast<std::int64_t>(number.negative ? 0 - *magnitude : *magnitude));
}

std::size_t Constants::FieldsHash::operator()(const std::vector<Value>& fields) const {
  return std::hash<std::string_view>{}({reinterpret_cast<const char*>(fields.data()), fields.size() * sizeof(Value)});
}

Constants::Constants(const Types& types, Schema& schema, const KnownIds* known)
    : types_(types), schema_(schema), known_(known) {
  for (const Type& type : types.all()) {
    if (!type.is_enumeration()) continue;
    for (std::int64_t index = 0; index < std::ssize(type.branches); ++index) record({from_signed(index)});
  }
}

Value Constants::symbol(std::string_view text) {
  if (known_ != nullptr) return known_->symbol(text);
  const auto [entry, is_new] = symbols_.try_emplace(text, schema_.symbols.size());
  if (is_new) schema_.symbols.emplace_back(text);
  return entry->second;
}

Value Constants::record(const std::vector<Value>& fields) {
  if (known_ != nullptr) return known_->record(fields);
  const auto [entry, is_new] = records_.try_emplace(fields, schema_.records.size() + 1);
  if (is_new) schema_.records.push_back(fields);
  return entry->second;
}

std::optional<Value> Constants::plain(const syntax::Term& term, TypeId type, const Scope& scope) {
  const Kind kind = types_[type].kind;
  if (kind == Kind::Record) return plain_record(term, type, scope);
  if (kind == Kind::Symbol) return term.form == Form::String ? std::optional(symbol(term.text)) : std::nullopt;
  const bool fits = term.form == Form::Integer || (term.form == Form::Float && kind == Kind::Float) ||
                    (term.form == Form::Unsigned && kind == Kind::Unsigned);
  return fits ? number_value(term, kind, schema_.word_size) : std::nullopt;
}

std::optional<Value> Constants::plain_record(const syntax::Term& term, TypeId type, const Scope& scope) {
  std::vector<Value> values;
  const std::vector<Attribute>* fields = &types_[type].fields;
  if (!types_[type].branches.empty()) {
    const auto branch = term.form == Form::Branch ? types_.branch_names().find(term.text, scope.prefix) : std::nullopt;
    if (!branch || types_.place(*branch).type != type) return std::nullopt;
    values.push_back(from_signed(types_.place(*branch).index));
    fields = &types_.fields(types_.place(*branch));
  } else if (term.form != Form::Record) {
    return term.form == Form::Nil ? std::optional(nil_record) : std::nullopt;
  }
  return append_plain(term.operands, *fields, scope, values) ? std::optional(record(values)) : std::nullopt;
}

bool Constants::append_plain(std::span<const syntax::Term> terms, const std::vector<Attribute>& attributes,
                             const Scope& scope, std::vector<Value>& values) {
  if (terms.size() != attributes.size()) return false;
  for (std::size_t i = 0; i < terms.size(); ++i) {
    const std::optional<Value> value = plain(terms[i], attributes[i].type, scope);
    if (!value) {
      values.erase(values.end() - static_cast<std::ptrdiff_t>(i), values.end());
      return false;
    }
    values.push_back(*value);
  }
  return true;
}

}  // namespace xlog::check
