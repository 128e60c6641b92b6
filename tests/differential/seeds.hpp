// Runs a random test once for each seed that the environment asks for.
#pragma once

#include <functional>
#include <string>

#include "tests/differential/random.hpp"

namespace oracle {

// What went wrong, or nothing.
using Complaint = std::string;

// Makes one assertion for each seed. A test whose programs are slow takes one `share` of the number of seeds. Several
// threads may call `test` at once, so it must not use Catch2.
void for_each_seed(std::uint64_t share, const std::function<Complaint(Random&)>& test);

}  // namespace oracle
