#include "gpu/gpu_backend.hpp"

#include <algorithm>
#include <cstdlib>
#include <thread>
#include <utility>

#include "engine/backend/kernels/partition_kernels.hpp"
#include "engine/backend/kernels/table_kernels.hpp"
#include "gpu/lanes.hpp"
#include "gpu/memory_pool.hpp"
#include "gpu/operators.hpp"
#include "gpu/upload.hpp"

namespace xlog::gpu {
namespace {

class GpuBackend final : public Backend {
 public:
  explicit GpuBackend(const EvaluationOptions& options)
      : Backend(false, options),
        pool_(options.memory, std::getenv("XLOG_GPU_EXACT_BLOCKS") != nullptr),
        device_(*this) {}

  std::uint64_t available() const override { return pool_.available(); }
  std::uint64_t peak_bytes() const override { return pool_.peak(); }

  void upload(void* to, const void* from, std::uint64_t bytes) override { gpu::upload(device_, to, from, bytes); }
  void upload_in_pieces(std::span<const ColumnUpload> columns, std::span<const std::uint64_t> ends,
                        const std::function<void(Range)>& arrived) override {
    gpu::upload_in_pieces(ready(), columns, ends, arrived);
  }
  void download(void* to, const void* from, std::uint64_t bytes) override { ready().download(to, from, bytes); }
  void copy(void* to, const void* from, std::uint64_t bytes) override {
    if (bytes != 0 && !lanes_.hold_copy(to, from, bytes))
      check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice, ready().stream()));
  }
  void wait() override { check(cudaStreamSynchronize(ready().stream())); }
  void enter_lane(const void* name) override { lanes_.enter(name); }
  void leave_lane() override { lanes_.leave(); }
  void join_lanes() override { ready(); }

  // Rows of several words are sorted by a permutation, least significant word first.
  void sort(Array<Value>& rows, std::uint64_t count, std::uint32_t stride,
            std::span<const std::uint32_t> bits) override {
    const RowsView view{rows.get(), count, static_cast<std::uint32_t>(bits.size()), stride};
    if (count <= RankRows::most_tiles * model().kernels.ranked_tile) return sort_by_rank(rows, view);
    if (stride == 1) return sort_keys(ready(), rows, count, bits[0]);
    Array<Value> order = allocate(count);
    Array<Value> keys = allocate(count);
    for (std::uint32_t word = view.words; word-- > 0;) {
      for_each(count, SortKeys{view, word, word + 1 == view.words, order.get(), keys.get()});
      sort_pairs(ready(), keys, order, count, bits[word]);
    }
    keys = nullptr;
    rows = gathered(view, order);
  }

  Scattered scatter(const Address& address, std::size_t destinations) override {
    const RowsView rows = address.rows;
    Array<Value> sorted = allocate(rows.count);
    Array<Value> order = allocate(rows.count);
    Address writing = address;
    writing.destinations = sorted.get();
    writing.order = order.get();
    for_each(rows.count, writing);
    sort_pairs(ready(), sorted, order, rows.count, bit_length(destinations - 1));
    const Array<std::uint32_t> directory = allocate<std::uint32_t>(destinations + 1);
    for_each(destinations + 1, FillDirectory{{sorted.get(), rows.count}, destinations, 0, 1, directory.get()});
    const std::vector<std::uint32_t> starts = to_host(directory.get(), destinations + 1);
    sorted = nullptr;
    return {rows.stride == 1 ? order : gathered(rows, order), {starts.begin(), starts.end()}};
  }

  void for_each(std::uint64_t items, MapKernel kernel) override {
    if (items != 0 && !lanes_.hold(items, kernel)) gpu::for_each(ready(), items, kernel);
  }
  Counted count(std::uint64_t items, ExpandKernel kernel) override { return gpu::count(ready(), items, kernel); }
  void count_each(const std::vector<Counting*>& countings) override { gpu::count_each(ready(), countings); }
  void write(std::uint64_t items, ExpandKernel kernel, const Counted& counted) override {
    gpu::write(ready(), items, kernel, counted);
  }
  Control launch(ScheduledKernel kernel) override {
    return kernel.visit([&](const auto& concrete) { return run(ready(), concrete); });
  }

 private:
  // For any work that may read what the lanes write.
  const Device& ready() {
    if (!lanes_.holds_work()) return device_;
    lanes_.flush();
    for (const auto& [block, bytes] : retired_) pool_.free(block, bytes);
    retired_.clear();
    return device_;
  }

  void sort_by_rank(Array<Value>& rows, RowsView view) {
    if (!lanes_.in_use()) ready();
    const std::uint32_t tile = model().kernels.ranked_tile;
    for (const bool merges : {false, true}) {
      if (merges && view.count <= tile) break;
      const Array<Value> before = std::exchange(rows, allocate(view.count * view.stride));
      view.data = before.get();
      lanes_.hold(RankRows{view, tile, merges, rows.get()});
    }
    if (!lanes_.in_use()) ready();
  }

  Array<Value> gathered(RowsView rows, const Array<Value>& order) {
    Array<Value> result = allocate(rows.count * rows.stride);
    for_each(rows.count, Gather{rows, order.get(), result.get()});
    return result;
  }

  std::shared_ptr<void> allocate_bytes(std::uint64_t bytes, Fill fill) override {
    void* data = pool_.allocate(bytes);
    if (data == nullptr && !retired_.empty()) {
      ready();
      data = pool_.allocate(bytes);
    }
    if (data == nullptr) return nullptr;
    std::shared_ptr<void> block(data, [this, bytes](void* freed) {
      lanes_.holds_work() ? retired_.push_back({freed, bytes}) : pool_.free(freed, bytes);
    });
    if (fill == Fill::Zero && !lanes_.hold_copy(data, nullptr, bytes)) device_.clear(data, bytes);
    return block;
  }

  // It works while the pool is made and the input is uploaded.
  std::jthread loader_ = on_current_device(load_common_module);
  MemoryPool pool_;
  Device device_;
  Lanes lanes_{device_};
  std::vector<std::pair<void*, std::uint64_t>> retired_;  // Freed, but held work may still use them.
};

}  // namespace

std::unique_ptr<Backend> make_gpu_backend(const EvaluationOptions& options) {
  return std::make_unique<GpuBackend>(options);
}

}  // namespace xlog::gpu
