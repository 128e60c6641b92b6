// The closure by a search from each source, on the CPU.
#include <mutex>

#include "engine/backend/kernels/closure_kernels.hpp"
#include "engine/base/monitor.hpp"
#include "engine/cpu/operators.hpp"
#include "engine/cpu/worker.hpp"

namespace xlog::cpu {
namespace {

// Hands out the memory that lists lie in.
class ListArenas {
 public:
  ListArenas(Backend& backend, std::vector<std::shared_ptr<void>>& storage) : backend_(backend), storage_(storage) {}

  std::span<NodeId> take(std::uint64_t at_least) {
    const std::lock_guard lock(mutex_);
    const std::uint64_t size = std::max(at_least, std::clamp<std::uint64_t>(taken_ / 16, 1 << 12, 1 << 22));
    taken_ += size;
    return {static_cast<NodeId*>(storage_.emplace_back(backend_.allocate<NodeId>(size)).get()), size};
  }

 private:
  Backend& backend_;
  std::mutex mutex_;
  std::vector<std::shared_ptr<void>>& storage_;
  std::uint64_t taken_ = 0;
};

class Searcher {
 public:
  explicit Searcher(const SourceSearch& search)
      : search_(search),
        registers_(make_registers(search.guard.rest.join)),
        own_seen_(search.result.bits != nullptr ? 0 : divide_up(search.steps.nodes, 64)) {}

  void run(NodeId source, ListArenas& arenas) {
    const ClosureView& result = search_.result;
    Value* seen = result.bits != nullptr ? result.bits + source * result.row_words : own_seen_.data();
    queue_.clear();
    visit(search_.seeds, source, seen, [](NodeId) { return true; });
    const Guard& guard = search_.guard;
    const auto admits = [&](NodeId state) {
      return guard.rest.present() ? guard.admits(registers_.data(), source, state) : guard.in_order(source, state);
    };
    for (std::size_t next = 0; next < queue_.size(); ++next) {
      if (guard.on_origin && !admits(queue_[next])) continue;
      visit(search_.steps, queue_[next], seen, [&](NodeId state) { return guard.on_origin || admits(state); });
    }
    if (result.bits != nullptr) return;
    for (const NodeId state : queue_) seen[state / 64] = 0;
    if (room_.size() < queue_.size()) room_ = arenas.take(queue_.size());
    std::ranges::copy(queue_, room_.begin());
    result.lists[source] = room_.data();
    result.lengths[source] = queue_.size();
    room_ = room_.subspan(queue_.size());
  }

 private:
  template <class Admits>
  XLOG_INLINE void visit(const Csr& graph, NodeId node, Value* seen, const Admits& admits) {
    for (std::uint32_t at = graph.offsets[node], end = graph.offsets[node + 1]; at < end; ++at) {
      const NodeId state = graph.targets[at];
      const Value bit = Value{1} << (state % 64);
      if ((seen[state / 64] & bit) != 0 || !admits(state)) continue;
      seen[state / 64] |= bit;
      queue_.push_back(state);
    }
  }

  const SourceSearch& search_;
  std::vector<Value> registers_;
  std::vector<Value> own_seen_;
  std::vector<NodeId> queue_;
  std::span<NodeId> room_;
};

}  // namespace

Control run(Backend& backend, const SourceSearch& search) {
  ListArenas arenas(backend, *search.storage);
  PerThread<Searcher> searchers;
  const Workload workload(backend.options().monitor, search.seeds.nodes / 16);
  in_parallel({0, search.seeds.nodes}, 1, [&](Range sources) {
    Searcher& searcher = searchers.get(search);
    for (std::uint64_t source = sources.begin; source < sources.end; ++source) {
      if (source % 16 == 0 && backend.stopping()) return;
      searcher.run(source, arenas);
      if (source % 16 == 15) workload.advance(1);
    }
  });
  return {};
}

}  // namespace xlog::cpu
