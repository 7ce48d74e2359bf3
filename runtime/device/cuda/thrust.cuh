// Thrust is slow to compile, so few files include this.
#pragma once

#include <thrust/execution_policy.h>
#include <thrust/version.h>

#include "runtime/core/arena.hpp"
#include "runtime/device/cuda/calls.cuh"

#ifdef __CUDACC__
#include <thrust/system/cuda/execution_policy.h>
#include <thrust/system_error.h>
#else
#include <thrust/system/cpp/execution_policy.h>
#endif

static_assert(THRUST_VERSION >= 101700, "par_nosync came with Thrust 1.16, and CUDA 12 has 2.0");

namespace sinoflow::inline runtime::inline cuda {

/// Gives Thrust its temporaries from a method's scratch, and so from the device's budget.
class ArenaAllocator {
 public:
  using value_type = char;

  explicit ArenaAllocator(Arena memory) : memory_(memory) {}

  char* allocate(std::ptrdiff_t size) {
    constexpr Bytes alignment = 256;
    char* const start = memory_.take<char>(static_cast<Bytes>(size) + alignment).data();
    const auto address = reinterpret_cast<std::uintptr_t>(start);
    return start + (round_up(address, alignment) - address);
  }
  void deallocate(char* /*memory*/, std::size_t /*size*/) {}

 private:
  Arena memory_;
};

/// Queues `algorithm(policy)`, which calls Thrust with that policy on pointers to device memory. It may run
/// later than this call returns, so it captures by value, and leaves its results on the device.
template <class Algorithm>
void with_thrust(Stream& stream, Arena temporaries, Algorithm algorithm) {
#ifdef __CUDACC__
  ArenaAllocator allocator(temporaries);
  try {
    algorithm(thrust::cuda::par_nosync(allocator).on(native(stream)));
  } catch (const thrust::system_error& error) {
    throw DeviceError(std::string("the GPU failed in Thrust: ") + error.what());
  }
#else
  check(emulator::run_as_kernel(native(stream),
                                [temporaries, algorithm] {
                                  ArenaAllocator allocator(temporaries);
                                  algorithm(thrust::cpp::par(allocator));
                                }),
        "run Thrust");
#endif
}

}  // namespace sinoflow::inline runtime::inline cuda
