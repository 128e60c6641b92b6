// Values for the variables of a query, which need no quoting and are never parsed.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <variant>

namespace xlog {

using Parameters = std::map<std::string, std::variant<std::int64_t, std::uint64_t, double, std::string>>;

}  // namespace xlog
