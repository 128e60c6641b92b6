// What an evaluation did, for `--stats` and `--profile`.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "parser/source.hpp"

namespace xlog {

struct RelationStatistics {
  std::string name;
  std::uint64_t rows = 0;
};

struct RuleStatistics {
  std::uint32_t line = 0;
  std::string head;
  std::string backend;
  std::string operator_name;
  std::uint64_t rounds = 0;
  double seconds = 0;
  Location location;
  bool unfinished = false;  // The evaluation ended inside it.

  // Only with EvaluationOptions::profile.
  std::uint64_t rows = 0;        // That it was the first to derive.
  bool rows_shared = false;      // It ran as one operator with other rules, and one of them counts the rows of all.
  std::uint64_t peak_bytes = 0;  // The most that the backend held while it ran.
};

// The rows that one relation gained, round by round. Long runs of rounds share an entry, so there are few.
struct DeltaSeries {
  std::string relation;
  std::uint64_t rounds_each = 1;
  std::vector<double> rows;  // The sum over each entry's rounds.
};

struct StratumStatistics {
  std::size_t number = 0;
  std::vector<std::string> relations;
  bool finished = false;
  std::uint64_t rounds = 0;  // Zero where it ran without rounds.
  double seconds = 0;
  std::vector<DeltaSeries> deltas;
};

struct Statistics {
  double context_wait_seconds = 0;  // Time inside Evaluator::run spent waiting for the GPU's context.
  std::uint64_t peak_device_bytes = 0;
  std::vector<RelationStatistics> relations;
  std::vector<RuleStatistics> rules;
  std::vector<StratumStatistics> strata;  // Only with EvaluationOptions::profile.
};

}  // namespace xlog
