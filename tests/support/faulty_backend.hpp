// The backend under test, with a fault at a chosen allocation. To the engine it is an accelerator, whichever it wraps.
#pragma once

#include "engine/backend/accelerator.hpp"
#include "engine/cpu/cpu_backend.hpp"
#include "tests/support/environment.hpp"

namespace xlog::test {

class FaultyBackend : public Accelerator {
 public:
  enum class Fault { None, OneAllocation, AllAllocations, Cancel };

  void start() override {}
  bool started() const override { return true; }
  std::string wait() override { return accelerator() != nullptr ? accelerator()->wait() : ""; }
  std::string name() const override { return "faulty"; }

  std::unique_ptr<Backend> open(const EvaluationOptions& options) override {
    return std::make_unique<Wrapper>(
        *this, accelerator() != nullptr ? accelerator()->open(options) : make_cpu_backend(options));
  }

  // After so many more allocations.
  void arm(Fault fault, std::int64_t allocations) {
    fault_ = fault;
    countdown_ = allocations;
  }
  bool has_struck() const { return fault_ != Fault::None && countdown_ < 0; }

 private:
  class Wrapper final : public Backend {
   public:
    Wrapper(FaultyBackend& owner, std::unique_ptr<Backend> real)
        : Backend(real->is_host(), real->options()), owner_(owner), real_(std::move(real)) {}

    std::uint64_t available() const override { return real_->available(); }
    std::uint64_t peak_bytes() const override { return real_->peak_bytes(); }
    void upload(void* to, const void* from, std::uint64_t bytes) override { real_->upload(to, from, bytes); }
    void download(void* to, const void* from, std::uint64_t bytes) override { real_->download(to, from, bytes); }
    void copy(void* to, const void* from, std::uint64_t bytes) override { real_->copy(to, from, bytes); }
    void wait() override { real_->wait(); }
    void sort(Array<Value>& rows, std::uint64_t count, std::uint32_t stride,
              std::span<const std::uint32_t> bits) override {
      real_->sort(rows, count, stride, bits);
    }
    Scattered scatter(const Address& address, std::size_t destinations) override {
      return real_->scatter(address, destinations);
    }
    void for_each(std::uint64_t items, MapKernel kernel) override { real_->for_each(items, kernel); }
    Counted count(std::uint64_t items, ExpandKernel kernel) override { return real_->count(items, kernel); }
    void count_each(const std::vector<Counting*>& countings) override { real_->count_each(countings); }
    void enter_lane(const void* name) override { real_->enter_lane(name); }
    void leave_lane() override { real_->leave_lane(); }
    void join_lanes() override { real_->join_lanes(); }
    void write(std::uint64_t items, ExpandKernel kernel, const Counted& counted) override {
      real_->write(items, kernel, counted);
    }
    Control launch(ScheduledKernel kernel) override { return real_->launch(kernel); }

   private:
    std::shared_ptr<void> allocate_bytes(std::uint64_t bytes, Fill fill) override {
      const std::int64_t left = owner_.countdown_--;
      const Fault fault = owner_.fault_;
      if (left == 0 && fault == Fault::Cancel) options().cancel->store(true);
      if ((left == 0 && fault == Fault::OneAllocation) || (left <= 0 && fault == Fault::AllAllocations)) return nullptr;
      return real_->allocate<char>(bytes, fill);
    }

    FaultyBackend& owner_;
    std::unique_ptr<Backend> real_;
  };

  Fault fault_ = Fault::None;
  std::atomic<std::int64_t> countdown_ = 0;
};

}  // namespace xlog::test
