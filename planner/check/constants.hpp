// The values of constants. Symbols and records are numbered in the order in which they are met.
#pragma once

#include <optional>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "planner/check/known_ids.hpp"
#include "planner/check/types.hpp"

namespace xlog::check {

// The value of a written number as that kind, unless it is out of range.
std::optional<Value> number_value(const syntax::Term& number, Kind kind, int word_size);

class Constants {
 public:
  // The first records are the branches of the enumerations, so that a cast can compute their ids.
  Constants(const Types& types, Schema& schema, const KnownIds* known);

  Value symbol(std::string_view text);  // The text must outlive this table.
  Value record(const std::vector<Value>& fields);

  // The value of a term that is a plain constant of that type. This is all the checking that most facts need, and
  // anything else is left to the general way, with its errors.
  std::optional<Value> plain(const syntax::Term& term, TypeId type, const Scope& scope);
  // Appends one value for each attribute, or returns false and leaves `values` as it was.
  bool append_plain(std::span<const syntax::Term> terms, const std::vector<Attribute>& attributes, const Scope& scope,
                    std::vector<Value>& values);

 private:
  struct FieldsHash {
    std::size_t operator()(const std::vector<Value>& fields) const;
  };

  std::optional<Value> plain_record(const syntax::Term& term, TypeId type, const Scope& scope);

  const Types& types_;
  Schema& schema_;
  const KnownIds* known_;
  std::unordered_map<std::string_view, Value> symbols_;
  std::unordered_map<std::vector<Value>, Value, FieldsHash> records_;
};

}  // namespace xlog::check
