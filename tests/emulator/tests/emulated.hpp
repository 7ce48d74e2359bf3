#pragma once

#include <gmock/gmock.h>

#include <iostream>
#include <numeric>
#include <vector>

#include "runtime/device/cuda/launch.cuh"
#include "runtime/device/device_buffer.hpp"
#include "tests/emulator/control.hpp"

namespace sinoflow::emulator {

using cuda::launch;
using cuda::whole_warp;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

/// What poison reads as.
inline constexpr int unset = -1;

/// A sound device, and a stream on it.
class Emulated : public ::testing::Test {
 protected:
  void SetUp() override {
    reset({});
    device = DeviceBackend::linked()->open(0);
    stream = device->make_stream();
  }

  template <class T = int>
  T* allocate(std::size_t count) {
    return reinterpret_cast<T*>(memory_.emplace_back(device->allocate(count * sizeof(T))).get());
  }

  template <class T>
  T* upload(const std::vector<T>& values) {
    T* const to = allocate<T>(values.size());
    stream->upload(to, values.data(), values.size() * sizeof(T));
    stream->finish();
    return to;
  }

  template <class T>
  std::vector<T> download(const T* from, std::size_t count) {
    std::vector<T> values(count);
    stream->download(values.data(), from, count * sizeof(T));
    stream->finish();
    return values;
  }

  /// The message of the DeviceError from `action` or the wait after it, or nothing. The device is then reset.
  template <class Action>
  std::string error_of(const Action& action) {
    try {
      action();
      stream->finish();
      return "";
    } catch (const DeviceError& error) {
      reset({});
      return error.what();
    }
  }

  template <class Function, class... Arguments>
  std::string error_of_launch(Function kernel, const cuda::Launch& shape, const Arguments&... arguments) {
    return error_of([&] { launch(kernel, shape, *stream, arguments...); });
  }

  std::unique_ptr<Device> device;
  std::unique_ptr<Stream> stream;

 private:
  std::vector<DeviceMemory> memory_;
};

/// For the death test of a fault that AddressSanitizer, where it is built in, finds before the emulator does.
[[noreturn]] inline void exit_with(const std::string& error) {
  std::cerr << error << "\n";
  std::_Exit(1);
}

inline std::vector<int> counting(std::size_t count) {
  std::vector<int> values(count);
  std::iota(values.begin(), values.end(), 0);
  return values;
}

}  // namespace sinoflow::emulator
