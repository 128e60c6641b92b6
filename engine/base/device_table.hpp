// Columns of numbers in a GPU's memory, as DLPack passes them between libraries.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "engine/base/number_view.hpp"

namespace xlog {

class Backend;
struct EvaluationOptions;

// The memory of one GPU, outside any job. It is for any thread.
class DeviceMemory {
 public:
  virtual ~DeviceMemory() = default;

  // CUDA's, for the device.
  virtual int number() const = 0;
  // Null if there is no room.
  virtual std::shared_ptr<void> allocate(std::uint64_t bytes) = 0;
  virtual void download(void* to, const void* from, std::uint64_t bytes) = 0;
  // Waits for all work on the device, that of other libraries too.
  virtual void synchronize() = 0;
  // A backend whose kernels can read it.
  virtual std::unique_ptr<Backend> open(const EvaluationOptions& options) = 0;
};

struct DeviceColumn {
  std::string name;  // May be empty.
  std::uint64_t rows = 0;
  NumberView values;
  std::shared_ptr<DeviceMemory> memory;
  std::shared_ptr<const void> owner;  // Keeps the values alive.
};

// It has at least one column, and all are of one length.
struct DeviceTable {
  std::vector<DeviceColumn> columns;

  std::uint64_t rows() const { return columns[0].rows; }
};

}  // namespace xlog
