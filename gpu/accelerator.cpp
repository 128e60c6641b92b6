// Makes the CUDA context on a thread of its own, so that it overlaps with loading.
#include <cuda_runtime_api.h>
#include <fmt/format.h>
#include <nvtx3/nvToolsExt.h>

#include <atomic>
#include <mutex>
#include <thread>

#include "gpu/device.hpp"
#include "gpu/device_memory.hpp"
#include "gpu/gpu.hpp"
#include "gpu/gpu_backend.hpp"
#include "gpu/probe.hpp"

namespace xlog::gpu {
namespace {

class CudaAccelerator final : public Accelerator {
 public:
  ~CudaAccelerator() override {
    if (thread_.joinable()) thread_.join();
  }

  void start() override {
    std::call_once(starting_, [this] {
      thread_ = std::thread([this] {
        problem_ = create_context();
        ready_ = true;
        ready_.notify_all();
      });
    });
  }

  bool started() const override { return ready_; }

  std::string wait() override {
    start();
    ready_.wait(false);
    return problem_;
  }

  std::string name() const override {
    cudaDeviceProp properties{};
    return cudaGetDeviceProperties(&properties, device_) == cudaSuccess ? properties.name : "unknown";
  }

  std::unique_ptr<Backend> open(const EvaluationOptions& options) override {
    check(cudaSetDevice(device_));
    return make_gpu_backend(options);
  }

  std::shared_ptr<DeviceMemory> memory() override { return make_device_memory(device_); }

  std::vector<std::string> visible_gpus() override {
    std::vector<std::string> uuids;
    int count = 0;
    if (cudaGetDeviceCount(&count) != cudaSuccess) return uuids;
    for (int device = 0; device < count; ++device) {
      cudaDeviceProp properties{};
      if (cudaGetDeviceProperties(&properties, device) != cudaSuccess) break;
      std::string& uuid = uuids.emplace_back();
      for (const unsigned char byte : properties.uuid.bytes) uuid += fmt::format("{:02x}", byte);
    }
    return uuids;
  }

  void select_gpu(std::size_t device) override { device_ = static_cast<int>(device); }

  void begin_range(const char* name) override { nvtxRangePushA(name); }
  void end_range() override { nvtxRangePop(); }

 private:
  std::string create_context() const {
    cudaError_t status = cudaSetDevice(device_);
    if (status == cudaSuccess) status = cudaFree(nullptr);
    if (status == cudaErrorInsufficientDriver)
      return "no NVIDIA driver was found, or it is older than this build's CUDA";
    if (status != cudaSuccess) return cudaGetErrorString(status);
    status = load_probe_module();
    if (status == cudaSuccess) return {};
    cudaDeviceProp gpu{};
    cudaGetDeviceProperties(&gpu, device_);
    return fmt::format("the {} (sm_{}{}) cannot load this build's kernels: {}", gpu.name, gpu.major, gpu.minor,
                       cudaGetErrorString(status));
  }

  int device_ = 0;
  std::once_flag starting_;
  std::thread thread_;
  std::atomic<bool> ready_ = false;
  std::string problem_;
};

}  // namespace

std::unique_ptr<Accelerator> make_accelerator() { return std::make_unique<CudaAccelerator>(); }

}  // namespace xlog::gpu
