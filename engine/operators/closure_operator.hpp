// Runs a whole SCC whose recursion has carried columns, without rounds.
#pragma once

#include <memory>
#include <vector>

#include "engine/operators/closure_graph.hpp"
#include "engine/storage/status.hpp"
#include "planner/plan/physical_plan.hpp"

namespace xlog {

struct ClosureResult {
  Status status;
  std::vector<std::shared_ptr<const Rows>> rows;  // Of each member.
  Operator op = Operator::SearchClosure;
};

class ClosureOperator {
 public:
  virtual ~ClosureOperator() = default;
  virtual const ClosureGraph& graph() const = 0;
  // The result refers to this operator.
  virtual ClosureProfile profile() = 0;
  virtual ClosureResult run(const ClosurePlan& plan) = 0;
};

// For a closure with labels.
std::unique_ptr<ClosureOperator> make_label_search(Backend& backend, const Closure& closure, ClosureGraph graph);

// Builds the graph. Null if it is too large.
std::unique_ptr<ClosureOperator> prepare_closure(Context& context, const Closure& closure, InputsOf inputs_of);

}  // namespace xlog
