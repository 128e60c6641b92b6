#include "tests/differential/seeds.hpp"

#include <algorithm>
#include <atomic>
#include <iostream>
#include <optional>
#include <thread>
#include <vector>

#include "tests/support/catch.hpp"
#include "tests/support/environment.hpp"

namespace oracle {
namespace {

using xlog::test::environment_number;

std::string how_to_repeat(std::uint64_t seed) {
  return "XLOG_TEST_SEED=" + std::to_string(seed) + " XLOG_TEST_PROGRAMS=1";
}

Complaint try_seed(std::uint64_t seed, const std::function<Complaint(Random&)>& test) {
  try {
    Random random(Random(seed).bits());
    return test(random);
  } catch (const std::exception& error) {
    return std::string("an exception: ") + error.what();
  }
}

}  // namespace

void for_each_seed(std::uint64_t share, const std::function<Complaint(Random&)>& test) {
  const std::uint64_t first = environment_number("XLOG_TEST_SEED", 1);
  const std::uint64_t programs = environment_number("XLOG_TEST_PROGRAMS", xlog::test::is_light() ? 12 : 120);
  const std::uint64_t allowed = environment_number("XLOG_TEST_FAILURES", 3);
  const std::uint64_t workers = environment_number("XLOG_TEST_WORKERS", 1);
  std::vector<std::optional<Complaint>> complaints(std::max<std::uint64_t>(programs / share, 1));
  std::atomic<std::uint64_t> next = 0;
  std::atomic<std::uint64_t> failures = 0;
  const auto work = [&](const auto& run_seed) {
    for (std::uint64_t index = 0; failures < allowed && (index = next++) < complaints.size();) {
      if (!complaints[index].emplace(run_seed(first + index)).empty()) ++failures;
    }
  };
  if (workers <= 1) {
    work([&](std::uint64_t seed) {
      INFO(how_to_repeat(seed));  // Catch2 prints this after a crash.
      return try_seed(seed, test);
    });
  } else {
    std::vector<std::jthread> threads(workers);
    for (std::jthread& thread : threads)
      thread = std::jthread(work, [&](std::uint64_t seed) { return try_seed(seed, test); });
  }
  for (std::uint64_t index = 0; index < complaints.size() && complaints[index]; ++index) {
    INFO(how_to_repeat(first + index));
    const bool results_agree = complaints[index]->empty();
    CHECK(results_agree);
    // Past Catch2, which would break the program's long lines.
    if (!results_agree) std::cout << *complaints[index] << "\n\n" << std::flush;
  }
}

}  // namespace oracle
