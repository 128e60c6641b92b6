// What operators, functors and constraints mean.
#pragma once

#include <string>

#include "tests/oracle/datum.hpp"

namespace oracle {

// No value where an integer divisor is zero. Every argument has a value.
Datum compute(const std::string& name, Type result, const Row& arguments);

// The only patterns that `match` knows are a plain prefix followed by `.*`.
bool holds(const std::string& name, const Datum& left, const Datum& right);

// The values of range(from, to) or range(from, to, step), for small numbers.
Row range(const Row& arguments);
// The distinct values of split(text, separator), for a separator that is not empty.
Row split(const Row& arguments);

}  // namespace oracle
