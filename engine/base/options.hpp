// How to evaluate a program. None of it changes a result.
#pragma once

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace xlog {

class Cluster;
class Monitor;

enum class BackendChoice { Auto, Cpu, Gpu };

// Overrides of the cost model, for tests and measurements. Zero and empty leave the choice to the engine.
struct Tuning {
  std::vector<std::string> operators;  // Routes to take wherever they apply, from operator_names().
  std::uint64_t hash_slots = 0;        // The first size of every hash table and output buffer.
  std::uint64_t slice_work = 0;        // The most work in one slice of a join.
  std::uint64_t fail_allocation = 0;   // The backend's n-th allocation fails.
  std::uint64_t parts = 0;             // Whatever can be divided is, into about this many slices or parts.
  bool gpu_model = false;              // The CPU runs the plans that a GPU would.
  bool checks_order = false;           // Each index is checked to be sorted.
};

const std::vector<std::string>& operator_names();

struct EvaluationOptions {
  BackendChoice backend = BackendChoice::Auto;
  std::uint64_t memory = 0;       // Bytes for the backend's own memory. Zero means what the machine has free.
  std::uint64_t host_memory = 0;  // Likewise for the host's.
  Tuning tuning;
  std::vector<std::filesystem::path> library_folders;  // -L
  std::vector<std::string> libraries;                  // -l
  std::function<void(const std::string&)> warn;        // Gets each warning, ready to print.
  // Gets a line for each step and decision that someone who follows the run would want to know of. Never null.
  std::function<void(const std::string&)> log = [](const std::string&) {};
  Monitor* monitor = nullptr;  // If set, it is kept up to date. It must outlive the evaluation.
  Cluster* cluster = nullptr;  // If set, the ranks that evaluate together. All make the same calls, in one order.
  bool profile = false;        // Whether the statistics hold rows and memory for each rule, and each round's delta.
  // Set by any thread or a signal handler to end the evaluation with a LimitError.
  std::shared_ptr<std::atomic<bool>> cancel = std::make_shared<std::atomic<bool>>(false);
};

// Rules and strata run as parallel tasks, but the caller's `warn` and `log` need not be safe for that.
EvaluationOptions with_serial_callbacks(EvaluationOptions options);

}  // namespace xlog
