// For a program that will run on rows which exist already: its constants must get the ids that those rows use.
#pragma once

#include <functional>
#include <span>
#include <string_view>

#include "planner/ir/value.hpp"

namespace xlog {

// The schema of a program that is compiled with these lists no symbol and no record.
struct KnownIds {
  std::function<Value(std::string_view)> symbol;
  std::function<Value(std::span<const Value>)> record;
};

}  // namespace xlog
