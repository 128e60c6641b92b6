// What the engine asks of a processor: memory, a few primitives, and launches of kernels.
// Calls take effect in order. Only those that return a result wait for it. The CPU takes calls from any thread.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "engine/backend/kernel_list.hpp"
#include "engine/backend/kernels/control.hpp"
#include "engine/backend/kernels/rows.hpp"
#include "engine/base/options.hpp"
#include "parser/error.hpp"
#include "planner/plan/cost_model.hpp"

namespace xlog {

// In the backend's memory.
template <class T>
using Array = std::shared_ptr<T>;

// A limit whose message says only what happened. The evaluator adds where.
struct Halt : LimitError {
  using LimitError::LimitError;
};

struct OutOfMemory : Halt {
  using Halt::Halt;
};

// The device cannot go on, as after a display's watchdog.
struct DeviceFailure : Halt {
  using Halt::Halt;
};

// Whoever called Backend::interrupt_when() wants the work to end, and knows why.
struct Interrupted : std::exception {};

// The first pass of an expanding kernel.
struct Counted {
  std::uint64_t total = 0;
  Array<Value> tiles;  // Where each tile of items starts to write.
};

// A kernel that runs for its count alone.
struct Counting {
  ExpandKernel kernel;
  std::uint64_t items = 0;
  std::uint64_t total = 0;
};

// A column of the host's, and the place for it in a backend's memory.
struct ColumnUpload {
  char* to = nullptr;
  const char* from = nullptr;
  std::uint64_t width = 0;  // Of a row, in bytes.
};

// Rows in the order of their destinations, and else as they were. The last start is the end.
struct Scattered {
  Array<Value> rows;
  std::vector<std::uint64_t> starts;
};

class Backend {
 public:
  enum class Fill { Undefined, Zero };

  Backend(bool is_host, const EvaluationOptions& options);
  virtual ~Backend() = default;

  // Whether the host can read its memory.
  bool is_host() const { return is_host_; }
  const char* name() const { return is_host_ ? "cpu" : "gpu"; }
  const CostModel& model() const { return model_; }
  const EvaluationOptions& options() const { return options_; }

  // Any thread may ask whether the work should end early. poll() then throws Halt, or else Interrupted.
  bool stopping() const { return cancelled() || interrupted(); }
  bool interrupted() const { return interrupts_ && interrupts_(); }
  void poll() const;
  // The test must be safe for any thread, and once true stay true.
  void interrupt_when(std::function<bool()> test) { interrupts_ = std::move(test); }

  // Throws OutOfMemory. The backend must outlive the array.
  template <class T = Value>
  Array<T> allocate(std::uint64_t count, Fill fill = Fill::Undefined) {
    return std::static_pointer_cast<T>(allocate_counted(count, sizeof(T), fill));
  }
  // The bytes that could still be allocated.
  virtual std::uint64_t available() const = 0;
  virtual std::uint64_t peak_bytes() const = 0;
  // So far. The CPU counts what a device would do for the same calls, without the passes that a kernel may add there.
  std::uint64_t launches() const { return launches_; }
  std::uint64_t waits() const { return waits_; }
  void note_launch() { launches_.fetch_add(1, std::memory_order_relaxed); }
  void note_wait() { waits_.fetch_add(1, std::memory_order_relaxed); }
  // The least that was available at any time since the last call.
  std::uint64_t take_least_available();

  template <class T>
  Array<T> to_backend(const std::vector<T>& items) {
    Array<T> array = allocate<T>(items.size());
    upload(array.get(), items.data(), items.size() * sizeof(T));
    return array;
  }
  template <class T>
  std::vector<T> to_host(const T* items, std::uint64_t count) {
    std::vector<T> result(count);
    download(result.data(), items, count * sizeof(T));
    return result;
  }
  virtual void upload(void* to, const void* from, std::uint64_t bytes) = 0;
  // Uploads the rows up to each of the ascending `ends` in turn. The work that `arrived` starts on those that have come
  // runs while the next travel.
  virtual void upload_in_pieces(std::span<const ColumnUpload> columns, std::span<const std::uint64_t> ends,
                                const std::function<void(Range)>& arrived);
  virtual void download(void* to, const void* from, std::uint64_t bytes) = 0;
  virtual void copy(void* to, const void* from, std::uint64_t bytes) = 0;
  virtual void wait() = 0;

  // Sorts rows of `stride` words by their first words, of which only the given numbers of low bits are set. It may
  // replace the array.
  virtual void sort(Array<Value>& rows, std::uint64_t count, std::uint32_t stride,
                    std::span<const std::uint32_t> bits) = 0;
  virtual Scattered scatter(const Address& address, std::size_t destinations) = 0;

  virtual void for_each(std::uint64_t items, MapKernel kernel) = 0;
  virtual Counted count(std::uint64_t items, ExpandKernel kernel) = 0;
  virtual void count_each(const std::vector<Counting*>& countings) = 0;
  virtual void write(std::uint64_t items, ExpandKernel kernel, const Counted& counted) = 0;
  // See Lane.
  virtual void enter_lane(const void* /*name*/) {}
  virtual void leave_lane() {}
  virtual void join_lanes() {}

  // Returns the control block as the kernel left it.
  virtual Control launch(ScheduledKernel kernel) = 0;

 protected:
  // Null if there is no room.
  virtual std::shared_ptr<void> allocate_bytes(std::uint64_t bytes, Fill fill) = 0;

 private:
  bool cancelled() const { return options_.cancel->load(std::memory_order_relaxed); }
  std::shared_ptr<void> allocate_counted(std::uint64_t count, std::size_t size, Fill fill);

  bool is_host_;
  const EvaluationOptions& options_;
  CostModel model_;
  std::function<bool()> interrupts_;
  std::atomic<std::uint64_t> allocations_ = 0;
  std::atomic<std::uint64_t> launches_ = 0;
  std::atomic<std::uint64_t> waits_ = 0;
  std::atomic<std::uint64_t> least_available_ = UINT64_MAX;
};

// While it lives, the calls concern only tables that no other lane writes. A GPU holds such work back until some other
// call comes, and then shares each launch among all lanes. One that begins inside another is a part of that.
class Lane {
 public:
  Lane(Backend& backend, const void* name) : backend_(backend) { backend.enter_lane(name); }
  Lane(const Lane&) = delete;
  Lane& operator=(const Lane&) = delete;
  ~Lane() { backend_.leave_lane(); }

 private:
  Backend& backend_;
};

// Each item gets a lane. Those may read what earlier lanes wrote, and later ones what they write.
template <class Items, class Work>
void in_lanes(Backend& backend, Items& items, const Work& work) {
  backend.join_lanes();
  for (auto& item : items) {
    const Lane lane(backend, &item);
    work(item);
  }
  backend.join_lanes();
}

// What an expanding kernel wrote: `count` entries of `stride` words.
struct Expanded {
  Array<Value> data;
  std::uint64_t count = 0;
};

template <class Kernel>
Expanded expand(Backend& backend, std::uint64_t items, Kernel kernel, std::uint32_t stride) {
  const Counted counted = backend.count(items, kernel);
  Expanded result{backend.allocate(counted.total * stride), counted.total};
  kernel.out = result.data.get();
  backend.write(items, kernel, counted);
  return result;
}

// Fills the array. The result must live until the kernel has been called.
template <class T, std::uint32_t Capacity>
Array<T> fill_small_array(Backend& backend, SmallArray<T, Capacity>& array, const std::vector<T>& items) {
  array.size = items.size();
  if (items.size() <= Capacity) {
    for (std::size_t i = 0; i < items.size(); ++i) array.items[i] = items[i];
    return nullptr;
  }
  Array<T> spilled = backend.to_backend(items);
  array.spilled = spilled.get();
  return spilled;
}

}  // namespace xlog
