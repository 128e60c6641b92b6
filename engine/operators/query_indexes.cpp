// The indexes that a query's plan reads.
#include <algorithm>

#include "engine/operators/query_runner.hpp"

namespace xlog {

struct QueryRunner::DueIndex {
  IndexedRows* rows = nullptr;
  const IndexKey* key = nullptr;
  bool in_runs = false;
  std::uint64_t backlog = 0;
};

// The join runs once for each choice of runs, so only a few indexes may be read apart. A negation needs all its rows at
// once, and so does an atom whose match must not count twice.
std::size_t QueryRunner::most_apart() const {
  return incremental_ && (query_.uncounted.empty() || !query_.counts_bindings()) ? 3 : 0;
}

QueryRunner::Indexes QueryRunner::indexes_of(const Inputs& inputs) const {
  const std::vector<Reader>& readers = plan_->join.readers;
  Indexes indexes;
  indexes.reserve(readers.size());
  std::size_t apart = most_apart();
  for (std::size_t r = 1; r < readers.size(); ++r) {
    indexes.push_back(inputs[readers[r].input]->index(readers[r].index, apart != 0 && r < query_.atoms.size()));
    if (indexes.back().size() > 1) --apart;
  }
  return indexes;
}

// A half is taken to run as it did last.
void QueryRunner::add_due_indexes(const Inputs& inputs, bool is_split, std::vector<DueIndex>& due) const {
  if (!plan_ || plan_->order.empty()) return;
  if (is_split) {
    for (const QueryRunner* half : {&halves_->first, &halves_->second})
      half->add_due_indexes(inputs, half->runs_split_, due);
    return;
  }
  const std::vector<Reader>& readers = plan_->join.readers;
  for (std::size_t r = 1; r < readers.size(); ++r) {
    IndexedRows* rows = inputs[readers[r].input];
    if (const std::uint64_t backlog = rows->index_backlog(readers[r].index); backlog != 0)
      due.push_back({rows, &readers[r].index, most_apart() != 0 && r < query_.atoms.size(), backlog});
  }
}

void QueryRunner::prepare_indexes(const Inputs& inputs, bool is_split) const {
  std::vector<DueIndex> due;
  add_due_indexes(inputs, is_split, due);
  const CostModel::Rounds& model = context_.backend().model().rounds;
  const auto is_task = [&](const DueIndex& index) {
    return index.backlog * index.key->order.size() >= model.least_index_task_values;
  };
  // A sort this large has work for all threads, and each one that runs beside it needs room of its own.
  const auto needs_all = [&](const DueIndex& index) {
    return index.backlog > model.most_index_task_rows || !index.rows->rows().is_resident();
  };
  const bool parallel =
      model.runs_tasks && std::ranges::count_if(due, is_task) > 1 && std::ranges::none_of(due, needs_all);
  run_tasks(due.size(), parallel, [&](std::size_t i) { due[i].rows->prepare_index(*due[i].key, due[i].in_runs); });
}

}  // namespace xlog
