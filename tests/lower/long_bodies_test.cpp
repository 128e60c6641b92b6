// Bodies as long as the limit allows give their answers, in whatever order they are written.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <random>

#include "tests/lower/results.hpp"

namespace xlog::test {
namespace {

// The edges are a ring of three nodes. In a link, {0} is its number and {1} the next.
std::string rows_of_chain(const std::string& head, const std::string& link, int links) {
  std::vector<std::string> body{"e(x0, _)"};
  for (int i = 0; i < links; ++i) body.push_back(fmt::format(fmt::runtime(link), i, i + 1));
  std::shuffle(body.begin(), body.end(), std::mt19937(links));
  return rows_of_r(fmt::format(R"(.decl e(x: number, y: number) e(1, 2). e(2, 3). e(3, 1).
                                  .decl far(x: number) far(7).
                                  .decl r(x: number, y: number) r({}) :- {}.)",
                               fmt::format(fmt::runtime(head), links), fmt::join(body, ", ")));
}

TEST_CASE("a join of thousands of levels ends, with its filters and negations", "[heavy]") {
  const auto [link, links] = GENERATE(table<std::string, int>({
      {"e(x{0}, x{1})", 3901},
      {"e(x{0}, x{1}), x{0} != x{1}", 1951},
      {"e(x{0}, x{1}), x{0} < x{1} + 5", 1951},
      {"e(x{0}, x{1}), !far(x{1})", 1951},
      {"e(x{0} + 0, x{1})", 1951},
  }));
  CAPTURE(link);
  CHECK(rows_of_chain("x0, x{}", link, links) == "1 2; 2 3; 3 1");
}

TEST_CASE("a long chain of equalities binds its variables in any order") {
  CHECK(rows_of_chain("x0, x{}", "x{1} = x{0} + 1", 500) == "1 501; 2 502; 3 503");
}

TEST_CASE("each of a hundred divisors is checked") {
  CHECK(rows_of_chain("x0, x{}", "e(x{0}, x{1}), x{0} / x{1} < 9", 100) == "1 2; 2 3; 3 1");
  CHECK_THROWS_WITH(rows_of_chain("x0, x{}", "e(x{0}, x{1}), x{0} / (x{1} + {0} - 100) < 9", 100),
                    has_text("division by zero"));
}

TEST_CASE("a divisor that needs many other quotients is checked") {
  CHECK(rows_of_chain("x0, x{}", "x{1} = 6 / x{0}", 11) == "1 6; 2 3; 3 2");
  CHECK_THROWS_WITH(rows_of_chain("x0, x{}", "x{1} = x{0} * x{0} / x{0} - 1", 11), has_text("division by zero"));
  CHECK_THROWS_WITH(rows_of_chain("x0, x{}", "x{1} = 6 / x{0}", 102), has_text("more than 100 divisors"));
}

TEST_CASE("a rule with more than a thousand steps is refused") {
  CHECK_THROWS_WITH(rows_of_chain("x0, x{}", "x{1} = strlen(to_string(x{0}))", 1001),
                    has_text("more than 1000 aggregates"));
}

TEST_CASE("many functors and aggregates may hang on one variable") {
  CHECK(rows_of_chain("x0, x{}", "x{1} = strlen(to_string(x0 * 40 + {0}))", 60) == "1 2; 2 3; 3 3");
  CHECK(rows_of_chain("x0, x{}", "x{1} = count : {{ e(x0, y{0}), y{0} < {0} - 56 }}", 60) == "1 1; 2 0; 3 1");
}

}  // namespace
}  // namespace xlog::test
