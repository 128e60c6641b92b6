// Ties a join's plan to tables and a sink, in the backend's memory.
#pragma once

#include "engine/backend/kernels/graph.hpp"
#include "engine/operators/context.hpp"
#include "engine/storage/sink.hpp"

namespace xlog {

// What a reader reads.
struct Source {
  const Table* table = nullptr;
  SortedView view;
};

// One run for each reader after the root.
std::vector<Index> whole_indexes(const JoinPlan& plan, const Inputs& inputs);
// They point into the arguments.
std::vector<Source> sources_of(const Table* root, const std::vector<Index>& indexes);

struct BoundJoin {
  Array<char> storage;
  JoinView view;
  Remainder remainder;  // The same join, for an operator that supplies the root's columns itself.
};

// Where a join is to leave bindings. The list's columns lie on the host.
struct PostponedLevel {
  std::uint32_t level = 0;
  Postponing list;
  std::uint64_t count = 0;  // That the list has already.
};

// `sink` is null for a join that only filters. A root without a table is one that an operator supplies.
BoundJoin bind_join(Context& context, const Query& query, const JoinPlan& plan, std::span<const Source> sources,
                    Sink* sink, const PostponedLevel* postponed = nullptr);

// Likewise, for several joins whose plans travel in one transfer. Those into one sink share its control block.
struct JoinToBind {
  const Query* query = nullptr;
  const JoinPlan* plan = nullptr;
  std::vector<Source> sources;
  Sink* sink = nullptr;
  std::uint64_t work_limit = UINT64_MAX;
};
struct BoundJoins {
  Array<char> storage;
  std::vector<Join> joins;
  std::vector<Sink*> sinks;
  // A control block for each sink, a count of work for each join, and the words that JoinGroup asks for.
  Value* results = nullptr;
  std::size_t result_words = 0;
};
// Those into one sink must follow each other.
BoundJoins bind_joins(Context& context, std::span<const JoinToBind> joins);

// For a query whose root binds every variable that the rest needs.
struct RemainderPlan {
  JoinPlan plan;
  std::vector<Source> sources;
  std::vector<Index> indexes;
};
RemainderPlan plan_remainder(const Query& query, const Inputs& inputs);

// Runs `launch` over the range in slices, each until the sink has room for it. The first has `step` items. Unless the
// caller `replans`, it goes on with a sink that has become a bit matrix.
Status run_slices(Backend& backend, Sink& sink, Range range, double step, bool replans, Effort& effort,
                  const std::function<Control(Range)>& launch);

}  // namespace xlog
