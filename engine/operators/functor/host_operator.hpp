// Runs the steps of a program that need the host: strings, records, counters, libraries, equivalence and choice.
#pragma once

#include <memory>
#include <vector>

#include "engine/base/host_table.hpp"
#include "engine/base/options.hpp"
#include "planner/ir/program.hpp"

namespace xlog {

class Dictionary;

// Remembers what it has seen, so one object serves one evaluation. The three arguments must outlive it.
class HostOperators {
 public:
  HostOperators(const Program& program, Dictionary& dictionary, const EvaluationOptions& options);
  ~HostOperators();

  // The rows that `host_relation` gains from rows that are new in its source. These are distinct, in any order, and
  // were never passed before. The result is in no order, may repeat rows, and depends only on the set of rows passed.
  // Throws ProgramError or LimitError.
  HostTable apply(RelationId host_relation, const HostTable& new_source_rows);

  // The step begins again, as if it had seen no row.
  void forget(RelationId host_relation);

  // The rows of a table with the first column of a choice's candidates, in the order in which the choice takes them.
  std::vector<std::uint64_t> choice_order(RelationId host_relation, const HostTable& firsts);

  // From any thread.
  void warn_once(Location location, const std::string& message);

  // How many pairs the classes of an equivalence step stand for. Zero for any other relation.
  std::uint64_t equivalent_pairs(RelationId host_relation) const;
  // For a step whose classes were found elsewhere.
  void note_pairs(RelationId host_relation, std::uint64_t pairs);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace xlog
