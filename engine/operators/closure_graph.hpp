// The sources, states, seeds and steps of a closure, numbered densely.
#pragma once

#include <functional>
#include <map>
#include "engine/operators/context.hpp"
#include "engine/operators/csr_graph.hpp"
#include "planner/plan/closure.hpp"
#include "planner/plan/query_plan.hpp"

namespace xlog {

struct ClosureGraph {
  Table sources;  // Sorted, so that an id is a place. So are the states.
  Table states;
  Graph seeds;  // From sources to states.
  Graph steps;
  // Under labels: a row for each seed and each step, and the columns that follow its ends.
  struct Payload {
    Table rows;
    Columns columns;
  };
  Payload seed_values;
  Payload step_values;
  bool seeds_are_steps = false;                    // Each source is a state, and has the steps from it as its seeds.
  bool is_symmetric = false;                       // Known only where the steps copy the labels of one source.
  std::map<const Rule*, Operator> seed_operators;  // Of those that ran as a join.
};

using InputsOf = std::function<Inputs(const RuleQuery&)>;

// Nothing, if the graph is too large. Without seeds it is empty.
std::optional<ClosureGraph> build_closure_graph(Context& context, const Closure& closure, const InputsOf& inputs_of);

}  // namespace xlog
