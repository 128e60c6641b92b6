// An accelerator for machines without one. The CPU runs its kernels, but the engine plans as for a GPU, and must upload
// to it and download.
#pragma once

#include <cstring>

#include "engine/backend/accelerator.hpp"
#include "engine/base/device_table.hpp"
#include "engine/base/host_memory.hpp"
#include "engine/cpu/cpu_backend.hpp"

namespace xlog::test {

class PretendGpu : public Accelerator {
 public:
  void start() override {}
  bool started() const override { return true; }
  std::string wait() override { return {}; }
  std::string name() const override { return "pretend"; }
  std::unique_ptr<Backend> open(const EvaluationOptions& options) override {
    return std::make_unique<Device>(options, launches_before_failure);
  }

  std::shared_ptr<DeviceMemory> memory() override { return std::make_shared<Memory>(); }

  std::uint64_t launches_before_failure = UINT64_MAX;

 private:
  class Device final : public Backend {
   public:
    Device(const EvaluationOptions& options, std::uint64_t launches)
        : Backend(false, options), cpu_(make_cpu_backend(options)), launches_left_(launches) {}

    std::uint64_t available() const override { return cpu_->available(); }
    std::uint64_t peak_bytes() const override { return cpu_->peak_bytes(); }
    void upload(void* to, const void* from, std::uint64_t bytes) override { cpu_->copy(to, from, bytes); }
    void download(void* to, const void* from, std::uint64_t bytes) override { cpu_->copy(to, from, bytes); }
    void copy(void* to, const void* from, std::uint64_t bytes) override { cpu_->copy(to, from, bytes); }
    void wait() override {}

    void sort(Array<Value>& rows, std::uint64_t count, std::uint32_t stride,
              std::span<const std::uint32_t> bits) override {
      cpu_->sort(rows, count, stride, bits);
    }
    Scattered scatter(const Address& address, std::size_t destinations) override {
      return cpu_->scatter(address, destinations);
    }
    void for_each(std::uint64_t items, MapKernel kernel) override { cpu_->for_each(items, kernel); }
    Counted count(std::uint64_t items, ExpandKernel kernel) override {
      note_launch();
      return cpu_->count(items, kernel);
    }
    void count_each(const std::vector<Counting*>& countings) override { cpu_->count_each(countings); }
    void write(std::uint64_t items, ExpandKernel kernel, const Counted& counted) override {
      cpu_->write(items, kernel, counted);
    }
    Control launch(ScheduledKernel kernel) override {
      if (launches_left_-- == 0) throw DeviceFailure("the GPU failed: the launch timed out");
      note_launch();
      return cpu_->launch(kernel);
    }

   private:
    std::shared_ptr<void> allocate_bytes(std::uint64_t bytes, Fill fill) override {
      return bytes <= available() ? cpu_->allocate<char>(bytes, fill) : nullptr;
    }

    std::unique_ptr<Backend> cpu_;
    std::uint64_t launches_left_;
  };

  class Memory final : public DeviceMemory {
   public:
    int number() const override { return 0; }
    std::shared_ptr<void> allocate(std::uint64_t bytes) override { return allocate_host_bytes(bytes); }
    void download(void* to, const void* from, std::uint64_t bytes) override { std::memcpy(to, from, bytes); }
    void synchronize() override {}
    std::unique_ptr<Backend> open(const EvaluationOptions& options) override {
      return std::make_unique<Device>(options, UINT64_MAX);
    }
  };
};

}  // namespace xlog::test
