#include "engine/operators/join_batch.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <set>
#include <utility>

#include "engine/operators/bound_join.hpp"

namespace xlog {
// A warning about a substring must find its rule.
bool JoinBatch::takes(const QueryPlan& plan, const Table& root, const Sink& out) const {
  const CostModel::Joins& model = context_.backend().model().joins;
  const bool is_small = root.count != 0 && root.count <= model.most_batched_roots &&
                        static_cast<double>(root.count) * plan.work_per_root <= model.slice_work / 16;
  return is_small && out.takes_repeats() && std::ranges::count(plan.join.steps, Op::TextFrom, &Step::op) == 0;
}

// A GPU counts work only under a limit.
void JoinBatch::add(Job job) {
  job.work_limit = std::min(job.work_limit, UINT64_MAX - 1);
  jobs_.push_back(std::move(job));
  work_.push_back(1);
}

Status JoinBatch::run_alone(const Job& job) {
  Backend& backend = context_.backend();
  Effort effort;
  return run_slices(
      backend, *job.sink, {0, job.root.count}, static_cast<double>(job.root.count), false, effort, [&](Range slice) {
        const BoundJoin bound =
            bind_join(context_, job.plan->query, job.plan->join, sources_of(&job.root, job.indexes), job.sink);
        return backend.launch(Join{bound.view, slice});
      });
}

Status JoinBatch::run() {
  constexpr std::ptrdiff_t most_in_a_launch = 4096;
  std::vector<std::size_t> waiting(jobs_.size());
  std::iota(waiting.begin(), waiting.end(), 0);
  Status status;
  while (!waiting.empty() && status.done()) {
    const auto end = waiting.begin() + std::min(std::ssize(waiting), most_in_a_launch);
    std::vector<std::size_t> next(waiting.begin(), end);
    waiting.erase(waiting.begin(), end);
    status = run_once(next);
    waiting.insert(waiting.begin(), next.begin(), next.end());
  }
  for (const std::size_t j : waiting) {
    for (WorkAccount* account = jobs_[j].account.get(); account != nullptr; account = account->whole.get())
      account->was_stopped = true;
  }
  return status;
}

// Leaves waiting the joins into each sink that was full or stopped. Sorted runs append, and take one join at a time.
Status JoinBatch::run_once(std::vector<std::size_t>& waiting) {
  Backend& backend = context_.backend();
  std::vector<JoinToBind> joins;
  std::vector<std::size_t> launched;
  for (const std::size_t j : std::exchange(waiting, {})) {
    const Job& job = jobs_[j];
    if (job.sink->form() != Operator::SortedRuns) {
      joins.push_back(
          {&job.plan->query, &job.plan->join, sources_of(&job.root, job.indexes), job.sink, job.work_limit});
      launched.push_back(j);
    } else {
      Status status = run_alone(job);
      while (status.code == Status::Code::NeedsIds && context_.dictionary().grow()) status = run_alone(job);
      if (!status.done()) return status;
    }
  }
  if (joins.empty()) return {};
  const BoundJoins bound = bind_joins(context_, joins);
  std::vector<Value> results(bound.result_words);
  backend.launch(JoinGroup{bound.joins, bound.results, results});
  backend.poll();

  Status outcome;
  std::set<const Sink*> unfinished;
  bool needs_ids = false;
  for (std::size_t s = 0; s < bound.sinks.size(); ++s) {
    Control control;
    std::memcpy(static_cast<void*>(&control), &results[s * sizeof control / sizeof(Value)], sizeof control);
    const Status status = bound.sinks[s]->settle(control, false);
    if (status.code == Status::Code::NeedsMemory) return status;
    if ((control.stop & Control::over_limit) != 0) outcome = {Status::Code::OverLimit};
    needs_ids = needs_ids || (control.stop & Control::needs_ids) != 0;
    if (control.stop != 0) unfinished.insert(bound.sinks[s]);
  }
  if (needs_ids && !context_.dictionary().grow()) outcome = {Status::Code::NeedsIds};
  const std::span<const Value> work = std::span(results).last(3 * launched.size());
  for (std::size_t i = 0; i < launched.size(); ++i) {
    const Job& job = jobs_[launched[i]];
    work_[launched[i]] += static_cast<double>(work[i]);
    for (WorkAccount* account = job.account.get(); account != nullptr; account = account->whole.get())
      account->steps += static_cast<double>(work[i]);
    if (unfinished.contains(job.sink)) waiting.push_back(launched[i]);
  }
  return outcome;
}

}  // namespace xlog
