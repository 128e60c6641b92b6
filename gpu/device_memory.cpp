#include "gpu/device_memory.hpp"

#include "gpu/device.hpp"
#include "gpu/gpu_backend.hpp"

namespace xlog::gpu {
namespace {

class CudaMemory final : public DeviceMemory {
 public:
  explicit CudaMemory(int device) : device_(device) {}

  int number() const override { return device_; }

  // cudaFree waits for the kernels that may still read the block, on whatever stream.
  std::shared_ptr<void> allocate(std::uint64_t bytes) override {
    check(cudaSetDevice(device_));
    void* data = nullptr;
    const cudaError_t status = cudaMalloc(&data, bytes);
    if (status == cudaErrorMemoryAllocation) {
      static_cast<void>(cudaGetLastError());
      return nullptr;
    }
    check(status);
    return {data, cudaFree};
  }

  void download(void* to, const void* from, std::uint64_t bytes) override {
    check(cudaSetDevice(device_));
    check(cudaMemcpy(to, from, bytes, cudaMemcpyDeviceToHost));
  }

  void synchronize() override {
    check(cudaSetDevice(device_));
    check(cudaDeviceSynchronize());
  }

  std::unique_ptr<Backend> open(const EvaluationOptions& options) override {
    check(cudaSetDevice(device_));
    return make_gpu_backend(options);
  }

 private:
  int device_;
};

}  // namespace

std::shared_ptr<DeviceMemory> make_device_memory(int device) { return std::make_shared<CudaMemory>(device); }

}  // namespace xlog::gpu
