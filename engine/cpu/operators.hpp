// The parts of the CPU backend. Each run() is described beside its kernel.
#pragma once

#include "engine/backend/backend.hpp"
#include "engine/base/parallel.hpp"

// Compiles a hot loop a second time for processors with AVX2 and the bit instructions of its time, and picks one as the
// program starts. It must not throw, nor allocate from a backend: GCC takes a call of such a function for one that
// cannot.
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__) && !defined(__SANITIZE_ADDRESS__) && \
    defined(NDEBUG)
#define XLOG_CLONED __attribute__((target_clones("arch=x86-64-v3", "default")))
#else
#define XLOG_CLONED
#endif

namespace xlog::cpu {

void for_each(const Backend& backend, std::uint64_t items, MapKernel kernel);
Counted count(Backend& backend, std::uint64_t items, ExpandKernel kernel);
void write(const Backend& backend, std::uint64_t items, ExpandKernel kernel, const Counted& counted);
Scattered scatter(Backend& backend, const Address& address, std::size_t destinations);

Control run(Backend& backend, const Join& join);
Control run(Backend& backend, const JoinGroup& group);
Control run(Backend& backend, const LongTail& tail);
Control run(Backend& backend, const ProductJoin& product);
Control run(Backend& backend, const Propagation& propagation);
Control run(Backend& backend, const GuardFilter& filter);
Control run(Backend& backend, const SourceSearch& search);
Control run(Backend& backend, const Streams& streams);
Control run(Backend& backend, const CycleCount& cycles);
Control run(Backend& backend, const NeighbourhoodJoin& kernel);
Control run(Backend& backend, const LabelSearch& search);

// Calls `body` on parts of the range, from any thread. A part is split no further than `grain`.
void in_parallel(Range range, std::uint64_t grain, const std::function<void(Range)>& body);
// The same for a loop over a table, which is not worth finishing once the backend is interrupted.
void in_parallel_until_interrupted(const Backend& backend, Range range, std::uint64_t grain,
                                   const std::function<void(Range)>& body);
// The same, in parts of at most `size`, so that it soon notices when the work should stop.
void in_parts(const Backend& backend, Range range, std::uint64_t size, const std::function<void(Range)>& body);
// Among the thread_count() that in_parallel() may use.
std::size_t thread_index();

// Scratch space that each thread makes when it first needs it. Its user must not call in_parallel() itself.
template <class T>
class PerThread {
 public:
  template <class... Arguments>
  T& get(const Arguments&... arguments) {
    std::unique_ptr<T>& mine = items_[thread_index()];
    if (!mine) mine = std::make_unique<T>(arguments...);
    return *mine;
  }

  void for_each(const std::function<void(const T&)>& visit) const {
    for (const std::unique_ptr<T>& item : items_) {
      if (item) visit(*item);
    }
  }

 private:
  std::vector<std::unique_ptr<T>> items_ = std::vector<std::unique_ptr<T>>(thread_count());
};

}  // namespace xlog::cpu
