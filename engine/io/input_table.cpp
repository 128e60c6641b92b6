#include "engine/io/input_table.hpp"

#include <algorithm>
#include <mutex>

#include "engine/base/host_memory.hpp"

namespace xlog {
namespace {

// `locate` gives the numbers, to any thread.
template <class Locate>
InputColumn view_of_numbers(std::uint64_t rows, const Locate& locate) {
  return {.rows = rows,
          .read =
              [locate](std::uint64_t first, std::span<Cell> cells) {
                const NumberView numbers = locate();
                for (Cell& cell : cells) cell = numbers.with_number(first++, [](auto number) { return Cell(number); });
              },
          .numbers =
              [locate](std::uint64_t first, std::uint64_t most) {
                const NumberView numbers = locate();
                return NumberRun{{numbers.address(first), numbers.type, numbers.stride}, most};
              }};
}

// A copy of a device's column that is made when it is first read.
class LateDownload {
 public:
  explicit LateDownload(std::shared_ptr<const DeviceColumn> column) : column_(std::move(column)) {}

  NumberView numbers() {
    const std::scoped_lock lock(mutex_);
    const NumberView& values = column_->values;
    const char* const start = std::min(values.address(0), values.address(column_->rows - 1));
    if (!copy_) {
      const std::uint64_t bytes = (column_->rows - 1) * std::abs(values.stride) + width_of(values.type);
      std::shared_ptr<void> copy = allocate_host_bytes(bytes);
      column_->memory->download(copy.get(), start, bytes);
      copy_ = std::move(copy);
    }
    return {static_cast<const char*>(copy_.get()) + (values.address(0) - start), values.type, values.stride};
  }

 private:
  std::shared_ptr<const DeviceColumn> column_;
  std::mutex mutex_;
  std::shared_ptr<void> copy_;
};

}  // namespace

InputColumn view_of(NumberView numbers, std::uint64_t rows, std::shared_ptr<const void> owner) {
  return view_of_numbers(rows, [numbers, owner = std::move(owner)] { return numbers; });
}

InputColumn view_of(DeviceColumn column) {
  column.memory->synchronize();
  const auto on_gpu = std::make_shared<const DeviceColumn>(std::move(column));
  InputColumn view =
      view_of_numbers(on_gpu->rows, [late = std::make_shared<LateDownload>(on_gpu)] { return late->numbers(); });
  view.name = on_gpu->name;
  view.on_gpu = on_gpu;
  return view;
}

InputTable view_of(const DeviceTable& table) {
  InputTable view{.rows = table.rows()};
  for (const DeviceColumn& column : table.columns) view.columns.push_back(view_of(column));
  return view;
}

}  // namespace xlog
