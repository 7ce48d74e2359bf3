#pragma once

#include <cstdint>
#include <cstring>
#include <functional>
#include <type_traits>
#include <utility>
#include <vector>

#include "tests/emulator/language/calls.hpp"
#include "tests/emulator/language/vector_types.hpp"

struct cudaLaunchConfig_t {
  dim3 gridDim;
  dim3 blockDim;
  std::size_t dynamicSmemBytes;
  cudaStream_t stream;
};

namespace sinoflow::emulator {

struct Kernel {
  /// Null for work that is no __global__ function.
  const void* address = nullptr;
  /// What each thread does.
  std::function<void()> body;
  /// Whatever among its arguments may be a pointer.
  std::vector<const void*> words;

  template <class T>
  void note_argument([[maybe_unused]] T argument) {
    if constexpr (std::is_pointer_v<T>) {
      words.push_back(reinterpret_cast<const void*>(
          const_cast<const std::remove_cv_t<std::remove_pointer_t<T>>*>(argument)));
    } else if constexpr (std::is_class_v<T> && std::is_trivially_copyable_v<T> &&
                         alignof(T) >= alignof(void*)) {
      // Padding often holds a piece of a stale pointer, so structs are searched only where it can be cleared.
#if __has_builtin(__builtin_clear_padding)
      __builtin_clear_padding(&argument);
      note_words(&argument, sizeof(T));
#endif
    }
  }

  void note_words(const void* object, std::size_t size);
};

cudaError_t queue_kernel(const cudaLaunchConfig_t& config, Kernel kernel);

/// Queues `work` as a kernel of one thread. Its captures count as its arguments.
template <class Work>
cudaError_t run_as_kernel(cudaStream_t stream, const Work& work) {
  Kernel kernel{.body = work};
  kernel.note_argument(work);
  return queue_kernel({.stream = stream}, std::move(kernel));
}

}  // namespace sinoflow::emulator

template <class... Parameters, class... Arguments>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t* config, void (*function)(Parameters...),
                               Arguments&&... arguments) {
  // NOLINTNEXTLINE(bugprone-sizeof-expression): the size of a pointer is what is meant.
  static_assert((sizeof(Parameters) + ... + 0) <= 4096, "a kernel's parameters are limited to 4 KiB");
  static_assert(!(std::is_reference_v<Parameters> || ...), "a reference would be to the host's memory");
  return [&](Parameters... values) {
    sinoflow::emulator::Kernel kernel{reinterpret_cast<const void*>(function), [=] { function(values...); }};
    (kernel.note_argument(values), ...);
    return queue_kernel(*config, std::move(kernel));
  }(std::forward<Arguments>(arguments)...);
}
