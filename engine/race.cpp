#include "engine/race.hpp"

#include <chrono>

#include "engine/cpu/cpu_backend.hpp"

namespace xlog {
namespace {

// A job that ends sooner than this never touches CUDA.
constexpr auto patience = std::chrono::milliseconds(15);

}  // namespace

// A handover may repeat work, and a user's functor must not be called twice.
bool may_race(const Program& program) { return program.schema.functors.empty(); }

void race(Accelerator& accelerator, const EvaluationOptions& options, const RaceSteps& steps) {
  std::unique_ptr<Backend> owned = make_cpu_backend(options);
  Backend& cpu = *owned;
  cpu.hand_over_when([&accelerator, start = std::chrono::steady_clock::now()] {
    if (std::chrono::steady_clock::now() - start < patience) return false;
    accelerator.start();
    return accelerator.started() && accelerator.wait().empty();
  });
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
