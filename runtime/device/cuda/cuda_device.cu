
#include <string>

#include "runtime/device/cuda/allowances.cuh"
#include "runtime/device/cuda/calls.cuh"
#include "runtime/device/cuda/card_facts.cuh"
#include "runtime/device/cuda/cufft_library.cuh"

namespace sinoflow::inline runtime::inline cuda {
namespace {

__global__ void nothing() {}

class CudaDevice : public Device {
 public:
  explicit CudaDevice(int number) : number_(number) {
    check(cudaSetDevice(number), "start");
    cudaDeviceProp properties{};
    check(cudaGetDeviceProperties(&properties, number), "give its properties");
    name_ = properties.name;
    for (const int part : {properties.pciDomainID, properties.pciBusID, properties.pciDeviceID})
      place_ += std::to_string(part) + ":";
    place_ += card_uuid(number);
    cudaFuncAttributes attributes{};
    if (const cudaError_t status = cudaFuncGetAttributes(&attributes, nothing); status != cudaSuccess) {
      throw Error(
          "this build has no code that runs on the " + name_ + " (" + cudaGetErrorString(status) + ")",
          "Build with -DCMAKE_CUDA_ARCHITECTURES=" +
              std::to_string(10 * properties.major + properties.minor) +
              ", and for a P100 or V100 with CUDA 12.");
    }
    cufft_library();  // If it is missing, let that be known before a run has begun.
  }

  std::string name() const override { return name_; }
  std::string place() const override { return place_; }

  Bytes free_memory() const override {
    Bytes free = 0;
    Bytes total = 0;
    check(cudaMemGetInfo(&free, &total), "say how much memory it has");
    return free;
  }

  // An error while undoing either of these has been reported, or will be at the next call.
  DeviceMemory allocate(Bytes size) override {
    void* memory = nullptr;
    check(cudaMalloc(&memory, size), "allocate memory");
    return {static_cast<std::byte*>(memory), [](std::byte* allocated) {
              cudaDeviceSynchronize();
              cudaFree(allocated);
            }};
  }

  DeviceMemory pin(std::span<std::byte> memory) override {
    check(cudaHostRegister(memory.data(), memory.size(), cudaHostRegisterDefault), "pin host memory");
    return {memory.data(), [](std::byte* pinned) {
              cudaDeviceSynchronize();
              cudaHostUnregister(pinned);
            }};
  }

  std::unique_ptr<Stream> make_stream() override { return cuda::make_stream(number_); }

 private:
  int number_;
  std::string name_;
  std::string place_;
};

int count_devices() {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaSuccess && count > 0) return count;
  if (status == cudaErrorInsufficientDriver) {
    throw Error("there is no NVIDIA driver for CUDA " + std::to_string(CUDART_VERSION / 1000));
  }
  if (status == cudaSuccess || status == cudaErrorNoDevice) throw Error("the NVIDIA driver shows no card");
  throw Error(std::string("the NVIDIA driver does not start: ") + cudaGetErrorString(status));
}

std::unique_ptr<Device> open_device(int number) {
  const int count = count_devices();
  if (number >= count) {
    throw Error("there is no GPU " + std::to_string(number),
                "Use a --gpu-id from 0 to " + std::to_string(count - 1) + ".");
  }
  return std::make_unique<CudaDevice>(number);
}

const DeviceBackend backend{.host_allowance = host_allowance,
                            .device_margin = device_margin(),
                            .count = count_devices,
                            .open = open_device,
                            .memory_in_use = memory_in_use};

[[maybe_unused]] const DeviceBackend* const registration = DeviceBackend::linked() = &backend;

}  // namespace
}  // namespace sinoflow::inline runtime::inline cuda
