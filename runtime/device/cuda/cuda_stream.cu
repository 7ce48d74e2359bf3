#include "runtime/device/cuda/calls.cuh"
#include "runtime/device/cuda/launch.cuh"
#include "runtime/device/value_counts.hpp"

namespace sinoflow::inline runtime::inline cuda {
namespace {

constexpr unsigned threads = 256;
constexpr unsigned values_per_thread = 8;

/// The y of the grid is the slice, and the threads of its x stride through that.
Launch over_values(const ConstBlock& block) {
  return {.grid = {blocks_for(block.lines * block.columns, threads * values_per_thread),
                   static_cast<unsigned>(block.slices.size())},
          .block = threads};
}

template <class T>
__global__ void convert(const T* input, std::size_t input_stride, float* output, std::size_t output_stride,
                        std::size_t count) {
  for (std::size_t index = std::size_t{blockIdx.x} * threads + threadIdx.x; index < count;
       index += std::size_t{gridDim.x} * threads) {
    output[blockIdx.y * output_stride + index] = static_cast<float>(input[blockIdx.y * input_stride + index]);
  }
}

__global__ void clean(float* values, std::size_t stride, std::size_t count, ValueCounts* value_counts) {
  ValueCounts found;
  for (std::size_t index = std::size_t{blockIdx.x} * threads + threadIdx.x; index < count;
       index += std::size_t{gridDim.x} * threads) {
    float& value = values[blockIdx.y * stride + index];
    if (fabsf(value) < INFINITY) {
      found.zeros += value == 0 ? 1 : 0;
    } else {
      value = 0;
      found.merge({1, 1});
    }
  }
  if (found.non_finite > 0) atomicAdd(&value_counts->non_finite, found.non_finite);
  if (found.zeros > 0) atomicAdd(&value_counts->zeros, found.zeros);
}

class CudaEvent : public Event {
 public:
  explicit CudaEvent(int device) : device_(device) {
    // A waiting thread sleeps: the cores are wanted for reading and writing.
    check(cudaEventCreateWithFlags(&event_, cudaEventBlockingSync), "create an event");
  }
  CudaEvent(const CudaEvent&) = delete;
  CudaEvent& operator=(const CudaEvent&) = delete;
  ~CudaEvent() override { cudaEventDestroy(event_); }

  cudaEvent_t native() const { return event_; }

  bool has_passed() const override {
    const cudaError_t status = cudaEventQuery(event_);
    if (status == cudaErrorNotReady) {
      cudaGetLastError();  // As in `check`.
    } else {
      check(status, "do its work");
    }
    return status == cudaSuccess;
  }

  void wait() const override {
    // A new thread would otherwise start a context on the first card.
    check(cudaSetDevice(device_), "select the device");
    check(cudaEventSynchronize(event_), "do its work");
  }

  double seconds_since(const Event& earlier) const override {
    float milliseconds = 0;
    check(cudaEventElapsedTime(&milliseconds, dynamic_cast<const CudaEvent&>(earlier).event_, event_),
          "time its work");
    return milliseconds / 1000.0;
  }

 private:
  int device_;
  cudaEvent_t event_ = nullptr;
};

class CudaStream : public Stream {
 public:
  explicit CudaStream(int device) : device_(device) {
    check(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking), "create a stream");
  }
  CudaStream(const CudaStream&) = delete;
  CudaStream& operator=(const CudaStream&) = delete;
  ~CudaStream() override {
    cudaStreamSynchronize(stream_);
    cudaStreamDestroy(stream_);
  }

  cudaStream_t native() const { return stream_; }

  void upload(void* to, const void* from, Bytes size) override {
    check(cudaMemcpyAsync(to, from, size, cudaMemcpyHostToDevice, stream_), "copy from the host");
  }
  void download(void* to, const void* from, Bytes size) override {
    check(cudaMemcpyAsync(to, from, size, cudaMemcpyDeviceToHost, stream_), "copy to the host");
  }
  void copy(void* to, const void* from, Bytes size) override {
    check(cudaMemcpyAsync(to, from, size, cudaMemcpyDeviceToDevice, stream_), "copy within its memory");
  }
  void clear(void* to, Bytes size) override { check(cudaMemsetAsync(to, 0, size, stream_), "clear memory"); }

  void convert_to_float(const ConstBlock& input, const Block& output) override {
    with_type(input.dtype, [&]<class T>(T) {
      launch(convert<T>, over_values(input), *this, reinterpret_cast<const T*>(input.data),
             input.slice_stride / sizeof(T), reinterpret_cast<float*>(output.data),
             output.slice_stride / sizeof(float), input.lines * input.columns);
    });
  }

  void zero_non_finite(const Block& block, ValueCounts* value_counts) override {
    launch(clean, over_values(block), *this, reinterpret_cast<float*>(block.data),
           block.slice_stride / sizeof(float), block.lines * block.columns, value_counts);
  }

  void mark(const std::string& method, const ConstBlock& input, const ConstBlock& output) override {
    mark_method(stream_, method, input, output);
  }

  std::unique_ptr<Event> record() override {
    auto event = std::make_unique<CudaEvent>(device_);
    check(cudaEventRecord(event->native(), stream_), "record an event");
    return event;
  }

  void wait_for(const Event& event) override {
    check(cudaStreamWaitEvent(stream_, dynamic_cast<const CudaEvent&>(event).native(), 0),
          "order two streams");
  }

  void finish() override { check(cudaStreamSynchronize(stream_), "do its work"); }

 private:
  int device_;
  cudaStream_t stream_ = nullptr;
};

}  // namespace

void check(cudaError_t status, const char* action) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // Or Thrust would take it for an error of its own.
  throw DeviceError(std::string("the GPU failed to ") + action + ": " + cudaGetErrorString(status),
                    status == cudaErrorMemoryAllocation
                        ? "Another program may have taken its memory. Lower --max-gpu-memory."
                        : "");
}

cudaStream_t native(Stream& stream) { return dynamic_cast<CudaStream&>(stream).native(); }

std::unique_ptr<Stream> make_stream(int device) { return std::make_unique<CudaStream>(device); }

}  // namespace sinoflow::inline runtime::inline cuda
