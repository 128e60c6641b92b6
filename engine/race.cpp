#include "engine/race.hpp"

#include <tbb/global_control.h>
#include <tbb/task_arena.h>

#include <chrono>
#include <mutex>
#include <optional>

#include "engine/cpu/cpu_backend.hpp"

namespace xlog {
namespace {

// A job that ends sooner than this never touches CUDA.
constexpr auto patience = std::chrono::milliseconds(10);

// Making the context keeps one core busy, which it should not have to share.
class Starter {
 public:
  explicit Starter(Accelerator& accelerator) : accelerator_(accelerator) {}

  // From any thread.
  bool gpu_is_ready() {
    if (std::chrono::steady_clock::now() < start_at_) return false;
    std::call_once(starting_, [this] {
      accelerator_.start();
      if (threads_ >= 4) one_core_fewer_.emplace(tbb::global_control::max_allowed_parallelism, threads_ - 1);
    });
    if (!accelerator_.started()) return false;
    std::call_once(ending_, [this] { one_core_fewer_.reset(); });
    return accelerator_.wait().empty();
  }

 private:
  Accelerator& accelerator_;
  std::chrono::steady_clock::time_point start_at_ = std::chrono::steady_clock::now() + patience;
  int threads_ = tbb::this_task_arena::max_concurrency();
  std::once_flag starting_;
  std::once_flag ending_;
  std::optional<tbb::global_control> one_core_fewer_;
};

}  // namespace

// A handover may repeat work, and a user's functor must not be called twice.
bool may_race(const Program& program) { return program.schema.functors.empty(); }

void race(Accelerator& accelerator, const EvaluationOptions& options, const RaceSteps& steps) {
  std::unique_ptr<Backend> owned = make_cpu_backend(options);
  Backend& cpu = *owned;
  cpu.hand_over_when([starter = std::make_shared<Starter>(accelerator)] { return starter->gpu_is_ready(); });
  try {
    steps.begin(std::move(owned));
    cpu.hand_over_when({});
  } catch (const Handover&) {
    cpu.hand_over_when({});
    options.log("the GPU is ready, and takes over");
    steps.take_over(accelerator.open(options));
  }
}

}  // namespace xlog
