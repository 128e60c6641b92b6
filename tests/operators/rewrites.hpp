// Each rewrite is taken where it applies, gives the value that a formula gives, and is named by `explain`.
#pragma once

#include <fmt/format.h>

#include "tests/operators/graphs.hpp"
#include "tests/support/catch.hpp"

namespace xlog::test::rewrites {

inline RunOptions forced() { return {.tuning = {{"rewrites"}}}; }

inline bool is_explained_by(const std::string& words, const std::string& program, const Relations& inputs,
                            const RunOptions& options) {
  for (const PlanDescription::Stratum& stratum : explain(program, inputs, options).strata) {
    for (const PlanDescription::Rule& rule : stratum.rules) {
      std::string said = rule.text + rule.pattern + rule.method;
      for (const std::string& reason : rule.reasons) said += reason.starts_with("where ") ? reason : "";
      if (said.find(words) != std::string::npos) return true;
    }
  }
  return false;
}

struct Query {
  std::string rules;
  Relations inputs;
  RunOptions options = forced();

  Outcome expect(const std::string& words, bool is_taken = true) const {
    const std::string program = edge_input("e") + rules;
    CAPTURE(program, words, format_plan(explain(program, inputs, options)));
    CHECK(is_explained_by(words, program, inputs, options) == is_taken);
    return run(program, inputs, options);
  }
};

inline constexpr std::uint64_t n = 12;

inline Rows count_in_complete_graph(const std::string& body, const std::string& words, bool is_taken = true,
                                    const RunOptions& options = forced()) {
  const Query query{".decl r(n: number) .output r\nr(count(a)) :- " + body + ".",
                    {{"e", edges_where(n, std::not_equal_to{})}},
                    options};
  return query.expect(words, is_taken).outputs.at("r");
}

// Node i has an edge to 3i, for i below `count`.
inline Relations triples(std::uint64_t count) {
  Relations inputs;
  for (std::uint64_t i = 0; i < count; ++i) inputs["e"].push_back(fmt::format("{}\t{}", i, 3 * i));
  return inputs;
}

inline Relations chain_of_rings(std::uint64_t rings) { return {{"e", edges_where(4 * rings, is_in_chain_of_rings)}}; }

inline const std::string reach =
    ".decl reach(x: number, y: number)\nreach(x, y) :- e(x, y).  reach(x, z) :- reach(x, y), e(y, z).\n";

}  // namespace xlog::test::rewrites
