// Makes the CUDA context on a thread of its own, so that it overlaps with loading.
#include <cuda_runtime_api.h>
#include <nvtx3/nvToolsExt.h>

#include <atomic>
#include <mutex>
#include <thread>

#include "gpu/gpu.hpp"
#include "gpu/gpu_backend.hpp"
#include "gpu/keeper.hpp"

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
    return cudaGetDeviceProperties(&properties, 0) == cudaSuccess ? properties.name : "unknown";
  }

  std::unique_ptr<Backend> open(const EvaluationOptions& options) override { return make_gpu_backend(options); }

  void leave() override {
    if (thread_.joinable()) start_keeper();
  }

  void begin_range(const char* name) override { nvtxRangePushA(name); }
  void end_range() override { nvtxRangePop(); }

 private:
  static std::string create_context() {
    int major = 0;
    int minor = 0;
    cudaError_t status = cudaSetDevice(0);
    if (status == cudaSuccess) status = cudaFree(nullptr);
    if (status == cudaSuccess) status = cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, 0);
    if (status == cudaSuccess) status = cudaDeviceGetAttribute(&minor, cudaDevAttrComputeCapabilityMinor, 0);
    if (status == cudaErrorInsufficientDriver)
      return "no NVIDIA driver was found, or it is older than this build's CUDA";
    if (status != cudaSuccess) return cudaGetErrorString(status);
    return 10 * major + minor >= 75 ? "" : "its compute capability is below 7.5";
  }

  std::once_flag starting_;
  std::thread thread_;
  std::atomic<bool> ready_ = false;
  std::string problem_;
};

}  // namespace

std::unique_ptr<Accelerator> make_accelerator() { return std::make_unique<CudaAccelerator>(); }

}  // namespace xlog::gpu
