// Evaluates one program on one set of input rows. It reads and writes no files.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "engine/backend/accelerator.hpp"
#include "engine/base/device_table.hpp"
#include "engine/base/host_table.hpp"
#include "engine/base/options.hpp"
#include "engine/base/statistics.hpp"
#include "planner/ir/program.hpp"

namespace xlog {

class Dictionary;
struct PlanDescription;

// Runs on the threads of the caller's TBB arena. The dictionary and the accelerator, which may be null, must outlive
// it.
class Evaluator {
 public:
  Evaluator(Program program, Dictionary& dictionary, Accelerator* accelerator, EvaluationOptions options);
  ~Evaluator();

  const Program& program() const;
  const EvaluationOptions& options() const;

  // Rows in any order, with repeats. May be called several times for a relation, before run().
  // In a cluster all ranks add the same rows, unless all of them say that theirs are a share.
  void add(RelationId relation, HostTable rows, bool is_share = false);

  // Throws ProgramError or LimitError.
  void run();

  // In place of run(): the plan for the rows added so far.
  PlanDescription plan();

  // After run(), calls `read`. In a cluster only the first rank does, while the others send it their rows, and only
  // `read` may ask for sizes and rows.
  void deliver(const std::function<void()>& read);

  // After run(), for a relation that a directive names.
  std::uint64_t size(RelationId relation) const;
  // Hands over its distinct rows in slices, sorted by their encoded values, first column first.
  void scan(RelationId relation, const std::function<void(const HostTable&)>& consume);

  // The same rows in the GPU's memory. Nothing, unless they lie there and are all numbers.
  std::optional<DeviceTable> export_on_gpu(RelationId relation);

  // Also after a run() that threw.
  Statistics statistics() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace xlog
