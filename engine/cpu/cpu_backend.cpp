#include "engine/cpu/cpu_backend.hpp"

#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <cstring>

#include "engine/base/parallel.hpp"
#include "engine/base/radix_sort.hpp"
#include "engine/cpu/memory.hpp"
#include "engine/cpu/operators.hpp"

namespace xlog {
namespace cpu {

void in_parallel(Range range, std::uint64_t grain, const std::function<void(Range)>& body) {
  if (range.size() <= grain) return body(range);
  tbb::parallel_for(tbb::blocked_range<std::uint64_t>(range.begin, range.end, grain),
                    [&](const tbb::blocked_range<std::uint64_t>& part) {
                      body({part.begin(), part.end()});
                    });
}

void in_parallel_until_interrupted(const Backend& backend, Range range, std::uint64_t grain,
                                   const std::function<void(Range)>& body) {
  in_parallel(range, grain, [&](Range part) {
    if (range.size() > 16 * grain && backend.interrupted()) throw Interrupted();
    body(part);
  });
}

std::size_t thread_index() { return std::max(0, tbb::this_task_arena::current_thread_index()); }

}  // namespace cpu

namespace {

class CpuBackend final : public Backend {
 public:
  CpuBackend(const EvaluationOptions& options, std::function<void(std::uint64_t)> before_work)
      : Backend(true, options), memory_(options), before_work_(std::move(before_work)) {}

  std::uint64_t available() const override { return memory_.available(); }
  std::uint64_t peak_bytes() const override { return memory_.peak(); }

  void upload(void* to, const void* from, std::uint64_t bytes) override { copy(to, from, bytes); }
  void download(void* to, const void* from, std::uint64_t bytes) override {
    note_wait();
    copy(to, from, bytes);
  }
  void copy(void* to, const void* from, std::uint64_t bytes) override {
    if (bytes == 0) return;
    cpu::in_parallel({0, bytes}, 1 << 17, [&](Range part) {
      std::memcpy(static_cast<char*>(to) + part.begin, static_cast<const char*>(from) + part.begin, part.size());
    });
  }
  void wait() override {}

  void sort(Array<Value>& rows, std::uint64_t count, std::uint32_t stride,
            std::span<const std::uint32_t> /*bits*/) override {
    if (before_work_) before_work_(peak_bytes());
    note_launch();
    radix_sort({rows.get(), count * stride}, allocate(count * stride).get(), stride, [this] { poll(); });
  }
  Scattered scatter(const Address& address, std::size_t destinations) override {
    return cpu::scatter(*this, address, destinations);
  }

  void for_each(std::uint64_t items, MapKernel kernel) override {
    note_launch();
    cpu::for_each(*this, items, kernel);
  }
  Counted count(std::uint64_t items, ExpandKernel kernel) override {
    note_launch();
    note_wait();
    return cpu::count(*this, items, kernel);
  }
  void count_each(const std::vector<Counting*>& countings) override {
    note_wait();
    run_tasks(countings.size(), true, [&](std::size_t c) {
      note_launch();
      countings[c]->total = cpu::count(*this, countings[c]->items, countings[c]->kernel).total;
    });
  }
  void write(std::uint64_t items, ExpandKernel kernel, const Counted& counted) override {
    note_launch();
    cpu::write(*this, items, kernel, counted);
  }
  Control launch(ScheduledKernel kernel) override {
    note_launch();
    note_wait();
    return kernel.visit([&]<class Kernel>(const Kernel& concrete) {
      if (before_work_ && (std::is_same_v<Kernel, Join> || std::is_same_v<Kernel, ProductJoin>))
        before_work_(peak_bytes());
      return cpu::run(*this, concrete);
    });
  }

 private:
  std::shared_ptr<void> allocate_bytes(std::uint64_t bytes, Fill fill) override {
    return memory_.allocate(bytes, fill == Fill::Zero);
  }

  cpu::Memory memory_;
  std::function<void(std::uint64_t)> before_work_;
};

}  // namespace

std::unique_ptr<Backend> make_cpu_backend(const EvaluationOptions& options,
                                          std::function<void(std::uint64_t)> before_work) {
  return std::make_unique<CpuBackend>(options, std::move(before_work));
}

}  // namespace xlog
